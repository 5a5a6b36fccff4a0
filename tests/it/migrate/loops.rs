//! Node groups in `Fn::ForEach`.

use super::{action, group, project, round_trip};

const TRANSFORM: &str = "Transform: AWS::LanguageExtensions\n";

/// A loop of node groups named `Group${Id}`, whose first stage has these lines.
fn in_loop(name: &str, items: &str, actions: &str) -> String {
    let body: String = group("Group${Id}", actions).lines().map(|line| format!("    {line}\n")).collect();
    format!("  Fn::ForEach::{name}:\n    - Id\n    - {items}\n    - {}", body.trim_start())
}

#[test]
fn a_loops_body_is_shortened_in_place() {
    let opening = format!("{TRANSFORM}Parameters: {{Ids: {{Type: CommaDelimitedList}}}}\n");
    for items in ["[A, B]", "!Ref Ids"] {
        let groups = [in_loop("Groups", items, &(action("a") + "  Arguments: [!Ref Id]"))];
        round_trip(&project(&opening, &groups)).says("Group${Id}: shortened").says("a.sh: [!Ref Id]");
    }
}

#[test]
fn loops_that_spell_their_groups_alike_are_each_shortened() {
    let groups = [in_loop("First", "[A]", &action("a")), in_loop("Second", "[B]", &action("b"))];
    let run = round_trip(&project(TRANSFORM, &groups));
    assert_eq!(run.stderr.matches("Group${Id}: shortened").count(), 2, "{run}");
}

#[test]
fn a_condition_that_is_named_after_the_item_becomes_an_option() {
    let opening = format!(
        "{TRANSFORM}Parameters: {{P: {{Type: String}}}}\nConditions: {{HasA: !Equals [!Ref P, a], HasB: !Equals [!Ref P, b]}}\n"
    );
    let optional =
        "- !If ['Has${Id}', {Name: b, ScriptSource: {ScriptLocation: 'https://example.org/b.sh'}}, !Ref AWS::NoValue]";
    let project = project(&opening, &[in_loop("Groups", "[A, B]", &(action("a") + optional))]);
    let run = project.run("migrate native.yaml").exits(0).says("Group${Id}: shortened").says("If: Has${Id}");
    project.write("short.yaml", &run.stdout).run("diff native.yaml short.yaml --parameter P=a").exits(0);
}

#[test]
fn an_error_in_one_round_keeps_the_loop_native() {
    let groups = [in_loop("Groups", "[A, B]", &(action("a") + "  Arguments: [0770]"))];
    let project = project(TRANSFORM, &groups);
    let run = project.run("migrate native.yaml").exits(0).says("Group${Id}: stays native").says("quote it");
    assert_eq!(run.stdout, project.read("native.yaml"));
}
