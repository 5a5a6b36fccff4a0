//! `explain` and `completions`, the rules' examples, and the manual's page that is made from the same texts.

mod example;
mod manual;

use self::example::{Example, Side};
use crate::support::cli::Cli;

/// A line of the list that `explain` prints.
struct Row {
    family: String,
    id: String,
    severity: String,
    summary: String,
}

fn rows() -> Vec<Row> {
    let list = Cli::new("explain").run().exits(0).stdout;
    let rows = list.split("\n\n").flat_map(|group| {
        let (family, lines) = group.split_once('\n').unwrap();
        lines.lines().map(move |line| {
            let mut words = line.split_whitespace().map(String::from);
            let (id, severity) = (words.next().unwrap(), words.next().unwrap());
            Row { family: family.into(), id, severity, summary: words.collect::<Vec<_>>().join(" ") }
        })
    });
    rows.collect()
}

fn page(id: &str) -> String {
    Cli::new("explain").arg(id).run().exits(0).stdout
}

#[test]
fn every_rule_has_a_text() {
    let rows = rows();
    assert!(rows.iter().any(|row| row.id == "guard:NAME"));
    for Row { id, summary, .. } in rows {
        assert!(summary.ends_with('.'), "{id} has no summary in src/report/explain");
        let page = page(&id);
        assert!(page.contains("**What to do.** "), "{id} has no remedy");
        let example = Example::parse(&page);
        assert!(example.side(Side::Failing) != example.side(Side::Passing), "{id} has no example");
    }
}

#[test]
fn each_example_fails_and_passes_as_it_says() {
    let mut wrong = Vec::new();
    for Row { id, .. } in rows() {
        let example = Example::parse(&page(&id));
        let rule = id.trim_end_matches("NAME");
        for side in [Side::Failing, Side::Passing] {
            let Some(run) = example.run(side) else { continue };
            let is_right = match side {
                Side::Failing => run.found(rule),
                Side::Passing => run.is_clean() && !run.found(rule),
            };
            if !is_right {
                wrong.push(format!("=== {id}, {side:?}: {}", run.0));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_built_in_guard_rule_is_explained_with_its_own_severity() {
    for (name, severity) in
        [("mount_before_ready", "note"), ("logs_before_terminate", "note"), ("script_has_checksum", "error")]
    {
        assert!(page(&format!("guard:{name}")).starts_with(&format!("# guard:{name} ({severity})\n")), "{name}");
    }
}

#[test]
fn any_guard_rule_is_explained_by_its_family() {
    assert_eq!(page("guard:pinned").replacen("guard:pinned", "guard:NAME", 1), page("guard:NAME"));
}

#[test]
fn an_unknown_rule_gets_a_suggestion() {
    Cli::new("explain emtpy-argument").run().exits(2).says("did you mean `empty-argument`?");
    Cli::new("explain EmptyArgument").run().exits(2).says("did you mean `empty-argument`?");
    Cli::new("explain secret").run().exits(2).says("did you mean `secret-argument` or `script-secret` or");
    Cli::new("explain guard").run().exits(2).says("did you mean `guard:NAME`?");
    Cli::new("explain E3002").run().exits(2).says("`pcs-lifecycle explain` lists them");
}

#[test]
fn bash_completes_commands_flags_and_rules() {
    let script = Cli::new("completions bash").run().exits(0).stdout;
    let complete = |words: &str| {
        let ask = format!(
            r#"COMP_WORDS=(pcs-lifecycle {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            $(complete -p pcs-lifecycle | grep -o '_pcs[^ ]*') pcs-lifecycle \
                "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"
            echo "${{COMPREPLY[*]}}""#
        );
        Cli::program("bash", "").stdin(format!("{script}\n{ask}\n")).run().exits(0).stdout
    };
    assert_eq!(complete("chec"), "check\n");
    assert_eq!(complete("check --fail"), "--fail-on\n");
    assert_eq!(complete("check --format s"), "sarif\n");
    assert_eq!(complete("explain empty"), "empty-argument\n");
}

#[test]
fn other_shells_have_completions() {
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        Cli::new("completions").arg(shell).run().exits(0).says("fail-on");
    }
    Cli::new("completions csh").run().exits(2).says("bash");
}
