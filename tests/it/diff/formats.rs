//! The three formats, and users' text in each.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

use super::between;
use crate::support::cli::Run;

/// Two groups, of which one has this key name and a tag on the new side.
fn with_key(name: &str, key: &str, format: &str) -> Run {
    let template = |properties| {
        let group = |properties| json!({"Type": "AWS::PCS::ComputeNodeGroup", "Properties": properties});
        let quiet = group(json!({"AmiId": {"Fn::ImportValue": "Image"}}));
        json!({"Resources": {"Login": quiet, name: group(properties)}}).to_string()
    };
    let new = template(json!({"SshKeyName": key, "Tags": {"Team": "ml"}}));
    between(&template(json!({"SshKeyName": "old", "Tags": {"Team": "hpc"}})), &new, &format!("--format {format}"))
        .exits(1)
}

#[test]
fn text_keeps_reasons_apart_from_remarks() {
    let run = with_key("Compute", "new", "text");
    let lines = [
        "Login: does not drain",
        "Compute: drains",
        "  - SshKeyName changes from old to new",
        "  note: Tags.Team changes from hpc to ml",
    ];
    assert_eq!(run.stdout.lines().collect::<Vec<_>>(), lines);
    assert!(run.stderr.ends_with("\n1 would drain, 0 unknown, 1 would not drain\n"), "{run}");
}

#[test]
fn json_has_the_whole_result() {
    let expected = json!({
        "format": 1,
        "groups": [
            {"group": "Login", "verdict": "unchanged", "reasons": [], "remarks": []},
            {
                "group": "Compute",
                "verdict": "drains",
                "reasons": [{"property": "SshKeyName", "message": "SshKeyName changes from old to new"}],
                "remarks": [{"property": "Tags", "message": "Tags.Team changes from hpc to ml"}],
            },
        ],
        "assumed": ["the export `Image`"],
        "notes": [],
    });
    assert_eq!(with_key("Compute", "new", "json").json(), expected);
}

#[test]
fn markdown_puts_the_worst_group_first() {
    let expected = r#"### What this update does to running nodes

1 would drain, 0 unknown, 1 would not drain.

- `Compute`: **drains**
  - SshKeyName changes from old to `key-2`
  - *Note:* `Tags.Team` changes from hpc to ml
- `Login`: does not drain

Assumed unchanged:

- the export `Image`
"#;
    assert_eq!(with_key("Compute", "key-2", "markdown").stdout, expected);
}

/// The elements of a document, and its text outside and inside code spans.
fn parsed(markdown: &str) -> (Vec<String>, String, String) {
    let (mut elements, mut prose, mut whole) = (Vec::new(), String::new(), String::new());
    for event in Parser::new_ext(markdown, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        match event {
            Event::Text(text) => {
                prose += &text;
                whole += &text;
            }
            Event::Code(text) => whole += &text,
            Event::Start(Tag::Item) => elements.push("item".into()),
            Event::End(_) => {}
            other => elements.push(format!("{other:?}")),
        }
    }
    (elements, prose, whole)
}

#[test]
fn users_text_makes_no_markup() {
    const PIECES: [&str; 24] = [
        "`",
        "``",
        " ",
        "  ",
        "*",
        "_",
        "[a](b)",
        "![a](b)",
        "<b>",
        "<!--",
        "&amp;",
        "\\",
        "|",
        "#1",
        "@team",
        ":smile:",
        "https://example.com",
        "$x$",
        "~~",
        "word",
        "(",
        ":",
        ",",
        "- ",
    ];
    let (plain_elements, ..) = parsed(&with_key("Compute", "new", "markdown").stdout);
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..60 {
        let text: String = (0..rng.usize(1..8)).map(|_| rng.choice(PIECES).unwrap()).collect();
        let run = with_key(&text, &text, "markdown");
        let (elements, prose, whole) = parsed(&run.stdout);
        assert_eq!(elements, plain_elements, "{text:?}: {run}");
        // GitHub acts on these wherever they are outside of code.
        assert!(!["@", "#", ":smile", "://", "$"].iter().any(|mark| prose.contains(mark)), "{text:?}: {run}");
        let visible = |text: &str| text.replace(' ', "");
        let value = if text.contains('`') { format!("\"{text}\"") } else { text.clone() };
        assert!(visible(&whole).contains(&format!("oldto{}", visible(&value))), "{text:?}: {run}");
    }
}

#[test]
fn users_text_stays_on_its_line() {
    for format in ["text", "markdown", "json"] {
        let run =
            with_key("Compute\nLogin: drains", "\u{1b}[2J\u{202e}\r::error::https://me:hush@example.com/", format);
        assert!(!run.stdout.contains(['\u{1b}', '\u{202e}', '\r']) && !run.stdout.contains("hush"), "{run}");
        assert!(!run.stdout.contains("\nLogin: drains"), "{run}");
    }
}
