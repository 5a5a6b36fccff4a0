//! `Without` and `Replaces`.

use serde_json::Value;

use crate::support::evaluate;
use crate::support::project::Project;
use crate::support::site::{Site, script};

const MANIFEST: &str = "bucket: assets
entries:
  - {source: s.sh, key: a.sh}
  - {source: s.sh, key: b.sh}
  - {source: s.sh, key: c.sh, stage: NodeReady}
  - {source: s.sh, key: x.sh}
  - {source: s.sh, key: y.sh}
specs:
  base: [a, b, c]
  gated: [a, {Script: b, If: A}, c]
  outer: [x, base]
  hooked: [a, b, {Script: x, Before: b}, {Script: y, After: b}]
  patched: [base, {Script: x, Replaces: b}]
  needy: [a, {Script: b, Name: b, OnError: !Ref Undeclared, If: Unheard}]
";

fn project(actions: &str, settings: &str) -> Project {
    let project = Project::empty();
    let template = format!(
        "Transform: PcsLifecycle\nMetadata: {{PcsLifecycle: {{Source: 's3://assets/', {settings}}}}}\n\
         Parameters: {{P: {{Type: String}}, Q: {{Type: String}}, Skip: {{Type: String, Default: b}},\n  \
         Many: {{Type: CommaDelimitedList, Default: 'a, b'}}, None: {{Type: CommaDelimitedList, Default: ''}}}}\n\
         Conditions: {{A: !Equals [!Ref P, a], B: !Equals [!Ref Q, b]}}\n\
         Resources: {{G: {{Type: 'AWS::PCS::ComputeNodeGroup', Properties: {{NodeLifecycleActions: [{actions}]}}}}}}\n"
    );
    project.write("s.sh", script("s")).write("publish-manifest.yml", MANIFEST).write("t.yaml", template);
    project
}

/// The names that run where neither of A and B holds, where A does, where B does and where both do.
#[track_caller]
fn orders(actions: &str, settings: &str) -> [String; 4] {
    let project = project(actions, settings);
    let expansion = project.run("expand t.yaml --format json").exits(0).json();
    let event = project.run("event t.yaml --parameter P=a --parameter Q=b").exits(0).stdout;
    let reply = project.cli("invoke -").stdin(event).run().exits(0).json();
    assert_eq!(reply["fragment"]["Resources"], expansion["Resources"]);
    ["", "A", "B", "AB"].map(|holding| evaluate::names(&expansion, "G", &|name| holding.contains(name)).join(" "))
}

#[test]
fn an_action_is_left_out_or_replaced_where_it_stood() {
    for (actions, expected) in [
        ("{base: , Without: [b]}", "a c"),
        ("{Script: base, Without: [a, c]}", "b"),
        ("{base: , Without: b}", "a c"),
        ("{base: , Without: []}", "a b c"),
        ("{base: , Without: [!Ref Skip]}", "a c"),
        ("{base: , Without: !Ref Many}", "c"),
        ("{base: , Without: !Ref None}", "a b c"),
        ("{base: , Without: !Split [' ', a c]}", "b"),
        ("{outer: , Without: [b]}", "x a c"),
        ("{outer: , Without: [base]}", "x"),
        ("{base: , Without: [a]}, a", "b a c"),
        ("{hooked: , Without: [b]}", "a x y"),
        ("{needy: , Without: [b]}", "a"),
        ("{patched: , Without: [x]}", "a c"),
        ("base, {x: , Replaces: a}", "x b c"),
        ("{x: , Replaces: a}, base", "x b c"),
        ("base, y, {x: , Replaces: c}", "a b y x"),
        ("base, {x: , Replaces: a}, {y: , Replaces: b}", "x y c"),
        ("hooked, {c: , Replaces: b}", "a x c y"),
        ("hooked, {c: , Replaces: x}", "a c b y"),
        ("patched, {y: , Replaces: x}", "a y c"),
        ("base, {x: , Replaces: a}, {y: , After: x}", "x y b c"),
    ] {
        assert_eq!(orders(actions, ""), [expected; 4], "{actions}");
    }
    assert_eq!(orders("y, {x: , Replaces: a}", "Defaults: [a, b]"), ["x b y"; 4]);
}

#[test]
fn conditions_on_either_side_are_kept() {
    for (actions, expected) in [
        ("base, {x: , Replaces: b, If: B}", ["a b c", "a b c", "a x c", "a x c"]),
        ("gated, {x: , Replaces: b}", ["a c", "a x c", "a c", "a x c"]),
        ("gated, {x: , Replaces: b, If: B}", ["a c", "a b c", "a c", "a x c"]),
        ("gated, {Script: !If [A, x, y], Replaces: b}", ["a c", "a x c", "a c", "a x c"]),
        ("base, {x: , Name: b, Replaces: b, If: B}", ["a b c"; 4]),
        ("base, {x: , Replaces: !If [A, a, !Ref AWS::NoValue]}", ["a b x c", "x b c", "a b x c", "x b c"]),
        ("hooked, {c: , Replaces: b, If: A}", ["a x b y", "a x c y", "a x b y", "a x c y"]),
        ("{gated: , Without: [!If [B, b, !Ref AWS::NoValue]]}", ["a c", "a b c", "a c", "a c"]),
        ("{hooked: , Without: !If [A, [b], [a]]}", ["x b y", "a x y", "x b y", "a x y"]),
    ] {
        assert_eq!(orders(actions, ""), expected, "{actions}");
    }
}

#[test]
fn a_mistake_is_an_error_with_its_remedy() {
    for (actions, rule, words) in [
        ("{outer: , Without: [bsae]}", "undefined-reference", "did you mean `base`?"),
        ("x, {base: , Without: [x]}", "undefined-reference", "this spec has no action named `x`"),
        ("{a: , Name: mount}, {x: , Replaces: muont}", "undefined-reference", "did you mean `mount`?"),
        ("{x: , Replaces: x}", "undefined-reference", "no action named `x`"),
        ("{base: , Without: [a]}, {x: , Replaces: a}", "undefined-reference", "no action named `a`"),
        ("{a: , Without: [b]}", "invalid-shorthand", "`Without` is for a spec"),
        ("x, {base: , Replaces: x}", "invalid-shorthand", "a spec cannot replace"),
        ("base, {x: , Replaces: a, After: b}", "invalid-shorthand", "both `Replaces` and `After`"),
        ("base, {x: , Replaces: a, Stage: NodeReady}", "invalid-shorthand", "remove `Stage`"),
        ("base, {x: , Replaces: [a]}", "invalid-shorthand", "write a string"),
        ("base, {x: , Replaces: !Ref Many}", "invalid-shorthand", "is a list"),
        ("{Script: !Ref Many}", "invalid-shorthand", "is a list"),
        ("base, {x: , Replace: a}", "invalid-shorthand", "did you mean `Replaces`?"),
        ("{base: {Without: [a]}}", "invalid-shorthand", "Without"),
    ] {
        project(actions, "").run("check t.yaml --format json").exits(1).says(words).finding(rule);
    }
}

#[test]
fn a_replacement_that_runs_in_no_deployment_is_a_warning() {
    for (actions, never_runs) in [
        ("{base: , Without: !If [A, [b], []]}, {x: , Replaces: b, If: A}", true),
        ("!If [A, base, {x: , Replaces: b}]", true),
        ("{base: , If: NotA}, {x: , Replaces: b, If: A}", true),
        ("base, {x: , Name: b, Replaces: b, If: A}, {y: , Name: b, Replaces: b}", true),
        ("base, {y: , Name: b, Replaces: b}, {x: , Name: b, Replaces: b, If: A}", false),
        ("gated, {Script: !If [A, x, y], Replaces: b}", false),
        ("patched, {y: , Replaces: x}", false),
    ] {
        let project = project(actions, "");
        project.edit("t.yaml", "Conditions: {", "Conditions: {NotA: !Not [!Condition A], ");
        let faults = project.run("check t.yaml --format json").exits(0).faults();
        assert_eq!(faults.contains(&"unused-replacement".into()), never_runs, "{actions}");
    }
}

#[test]
fn a_list_parameter_that_chooses_what_to_leave_out_is_held_at_its_value() {
    let project = project("{base: , Without: !Ref Many}", "");
    project.write("expanded.yaml", project.run("expand t.yaml").exits(0).stdout);
    project.run("check expanded.yaml").exits(0);
    project.run("check expanded.yaml --parameter Many=c").exits(1).says("pattern-mismatch");
}

#[test]
fn one_script_of_a_release_is_rolled_back_and_the_others_keep_their_pins() {
    let Some(site) = Site::versioned() else { return };
    site.add_to_manifest("specs: {node: [{Script: tune, Stage: NodeBootstrapped}, setup]}");
    site.release("1.0.0");
    let old = site.expand("node");
    site.project.write("setup.sh", script("newer"));
    site.release("1.1.0");
    let new = site.expand("node");
    let mixed: Vec<Value> = site.expand("'node:1.1.0', {Script: 'tune:1.0.0', Replaces: tune}");
    assert_eq!(mixed, [old[0].clone(), new[1].clone()]);
}
