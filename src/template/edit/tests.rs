//! Every kind of edit at every place of documents in every notation.

use super::rewrite;
use crate::template::{Cursor, Document, File, Node, NodeKind, Step, write};

/// Each opens with a line that only a rewrite of the whole document would lose.
const DOCUMENTS: [&str; 8] = [
    "# top\na: 1 # one\n\n# two\nb:\n  c: [x, y]   # three\n  d:\n  - p\n  - q: r\n    s: t\n  - - u\n    - v\ne: 'é'\n",
    "# top\na: {b: [1, {c: d}], e: 'f', g: [h: i]}\nj: [\n  k, # one\n  l,\n]\nm: {}\nn: []\n",
    "# top\na: |\n  one\n  # text\n\nb: >-\n  two\n  three\nc: |+\n  four\n\n\nd:\n  - | # one\n    five\n  - e: !Sub |\n      six",
    "# top\na: !Ref x\nb: !If\n  - c\n  - d: e\n  - !Ref AWS::NoValue\nf: !If [g, [h], !GetAtt i.j]\nk:\n  - !Sub\n    - l\n    - m: n\n",
    "# top\na: &one\n  b: c\n  d: &two-b [e]\nf: *one\ng:\n  <<: *one\n  h: i # one\nj:\n  - &three-c k\n  - *three-c\n  - *two-b\n",
    "# top\n---\na:\nb:\n  -\n  - c\n  - # one - two\n    d: e\nf: {g: , h: ~}\n\"i\" : \"j\n  k\"\nl: m\n  n\no:\n...\n",
    " \t\n{\n\t\"a\": {\n\t\t\"b\": [1.10, \"c\"],\n\t\t\"d\": {}\n\t},\n\t\"e\": [\n\t\t{\"f\": null},\n\t\t\"g\"\n\t]\n}\n",
    " {\"a\":{\"b\":[1,2]},\"c\":\"d\"}",
];

fn read(text: &str) -> Document {
    Document::parse(File::new("", text)).unwrap_or_else(|fault| panic!("{}:\n{text}", fault.message))
}

fn tree(text: &str) -> Node {
    read(text).root.node
}

fn places(at: &Cursor) -> Vec<Cursor> {
    at.children().iter().flat_map(places).chain([at.clone()]).collect()
}

/// The node replaced, with a child added at each place, and with each child removed.
fn variants(at: &Cursor) -> Vec<Node> {
    let values = ["new", "[x, !Ref y]", "{x: [{y: z, w: \"a\\nb\"}], v: '1'}"].map(tree);
    let mut all = if at.path.steps().is_empty() { Vec::new() } else { values.to_vec() };
    let children = at.children().into_iter().map(|child| match child.path.steps().last() {
        Some(Step::Key(key)) => (key.clone(), child.node.clone()),
        _ => ("".into(), child.node.clone()),
    });
    let children: Vec<_> = children.collect();
    let rebuild = |children: Vec<(_, Node)>| match at.kind {
        NodeKind::Map(_) => Some(Node::map(children)),
        NodeKind::List(_) => Some(Node::list(children.into_iter().map(|(_, item)| item))),
        _ => None,
    };
    for index in 0..=children.len() {
        let (before, after) = children.split_at(index);
        all.extend(after.split_first().and_then(|(_, rest)| rebuild([before, rest].concat())));
        let with = |value: &Node| rebuild([before, &[("added".into(), value.clone())], after].concat());
        all.extend(values.iter().filter_map(with));
    }
    all
}

#[test]
fn no_edit_makes_the_whole_document_be_written_anew() {
    let mut faults = Vec::new();
    for (text, line_end) in DOCUMENTS.iter().flat_map(|text| [(text, "\n"), (text, "\r\n")]) {
        let document = read(&text.replace('\n', line_end));
        for at in places(&document.root) {
            for variant in variants(&at) {
                let mut new = document.root.node.clone();
                *at.path.follow_mut(&mut new).unwrap() = variant.clone();
                let edited = rewrite(&document, &new);
                assert!(tree(&edited) == new, "{edited}");
                assert_eq!(
                    edited.matches(document.file.line_end()).count(),
                    edited.matches('\n').count(),
                    "{edited:?}"
                );
                if !edited.starts_with(&text[..2]) {
                    faults.push(format!("{:?} {} = {}", &text[..14], at.path, variant.to_json()));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[track_caller]
fn assert_edit(before: &str, after: &str) {
    for line_end in ["\n", "\r\n"] {
        let (before, after) = (before.replace('\n', line_end), after.replace('\n', line_end));
        assert_eq!(rewrite(&read(&before), &tree(&after)), after);
    }
}

#[test]
fn what_is_not_edited_stays_byte_for_byte() {
    assert_edit(
        "a:   1 # one\nb: old # two\n\n# three\nc:  \"x\"\n",
        "a:   1 # one\nb: new # two\n\n# three\nc:  \"x\"\n",
    );
    assert_edit("a: 1 # one\nb: 2 # two\n# three\nc: 3\n", "a: 1 # one\n# three\nc: 3\n");
    assert_edit("a: 1\nb: 2\n\nc:\n  d: 3\n\ne: 4\n", "a: 1\n\ne: 4\n");
    assert_edit("a: { b:  1, c: 2 }\n", "a: { b:  1, d: e, c: 2 }\n");
    assert_edit("a:\n- b # one\n", "a:\n- c\n- b # one\n- d\n");
    assert_edit("a: |\n  text\n\nc: 1\n", "a: |\n  text\nb: x\n\nc: 1\n");
}

#[test]
fn a_block_scalar_that_ends_the_file_keeps_its_value_when_text_is_added() {
    // What PyYAML reads for `|`, `|-`, `|+`, `>`, `>-` and `>+`.
    let endings = [
        ("", ["x\ny", "x\ny", "x\ny", "x y", "x y", "x y"]),
        ("\n", ["x\ny\n", "x\ny", "x\ny\n", "x y\n", "x y", "x y\n"]),
        ("\n  ", ["x\ny\n", "x\ny", "x\ny\n", "x y\n", "x y", "x y\n"]),
        ("\n\n", ["x\ny\n", "x\ny", "x\ny\n\n", "x y\n", "x y", "x y\n\n"]),
    ];
    for (ending, values) in endings {
        for (header, value) in ["|", "|-", "|+", ">", ">-", ">+"].into_iter().zip(values) {
            for line_end in ["\n", "\r\n"] {
                let scalar = format!("{header}\n  x\n  y{ending}").replace('\n', line_end);
                let document = read(&format!("# top{line_end}a:{line_end}- {scalar}"));
                assert_eq!(document.root.node, Node::map([("a", Node::list([Node::text(value)]))]), "{scalar:?}");

                let mut with_section = document.root.node.clone();
                with_section.set("b", tree("c: d"));
                let edited = rewrite(&document, &with_section);
                assert!(tree(&edited) == with_section && edited.contains(scalar.trim_end()), "{edited:?}");

                let with_item = Node::map([("a", Node::list([Node::text(value), Node::text("e")]))]);
                let edited = rewrite(&document, &with_item);
                assert!(tree(&edited) == with_item && edited.starts_with("# top"), "{edited:?}");
            }
        }
    }
}

#[test]
fn only_the_aliases_of_an_edited_anchor_are_written_out() {
    assert_edit("a: &x [b]\nc: *x\nd: &y e\nf: *y\n", "a: &x [g]\nc: [b]\nd: &y e\nf: *y\n");
}

#[test]
fn a_mapping_with_a_merge_key_is_edited_in_place() {
    assert_edit("a: &x {b: c}\nd:\n  <<: *x # one\n  e: f\n", "a: &x {b: c}\nd:\n  <<: *x # one\n  e: g\n");
}

#[test]
fn json_keeps_its_own_indentation() {
    assert_edit("{\n\t\"a\": 1\n}\n", "{\n\t\"a\": {\n\t\t\"b\": [\n\t\t\t2\n\t\t]\n\t},\n\t\"c\": 3\n}\n");
    assert_edit("{\"a\":1,\"b\":2}", "{\"a\":{\"c\":[3]},\"b\":2}");
}

#[test]
fn any_string_reads_back_as_it_was_written() {
    let parts = [
        "a", " ", ":", "#", "-", "'", "\"", "\\", "\n", "\t", "\r", ",", "[", "}", "?", "!", "&", "*", "|", "%", "0",
        "1.0", "yes", "null", "~", "é", "\u{85}", "\u{a0}", "\u{2028}", "\u{7f}", "${x}", "=", "<", "😀", "",
    ];
    for text in parts.iter().flat_map(|a| parts.iter().flat_map(move |b| ["", "z"].map(|end| format!("{a}{b}{end}")))) {
        let string = Node::text(text.as_str());
        let inside = Node::list([string.clone(), Node::call("Fn::Sub", string.clone())]);
        let key = if text == "<<" { "key" } else { &text };
        let marked = write::one_line_within(Node::map([(key, inside.clone())]), usize::MAX);
        let node = Node::map([(key, string.clone()), ("list", Node::list([string, inside, marked]))]);
        assert!(tree(&write::document(&node)) == node, "{text:?}");
    }
}
