//! What rules see through, and what the summary names because they could not.

use super::{GROUPS, check, for_each_action, lines, of_rule, with_rules};
use crate::support::cli::Run;

const ENFORCED: [&str; 2] = ["--rules production", "--rules site.guard"];
const INCLUDE: &str = "{'Fn::Transform': {Name: 'AWS::Include', Parameters: {Location: 's3://example/a.yaml'}}}";
const OPENING: &str = "\
Transform: [PcsLifecycle, 'AWS::LanguageExtensions']
Metadata: {PcsLifecycle: {Source: 's3://example-hpc-assets/templates/aws-pcs/'}}
Parameters: {Size: {Type: String, Default: small}, Ids: {Type: CommaDelimitedList}}
Conditions: {Small: !Equals [!Ref Size, small]}
Resources:
";

fn group_with(properties: &str) -> String {
    format!("{OPENING}  Compute:\n    Type: AWS::PCS::ComputeNodeGroup\n    Properties: {properties}\n")
}

fn loop_over(items: &str, actions: &str) -> String {
    let group = format!("{{Type: 'AWS::PCS::ComputeNodeGroup', Properties: {{NodeLifecycleActions: {actions}}}}}");
    format!("{OPENING}  Fn::ForEach::Groups:\n    - Id\n    - {items}\n    - Group${{Id}}: {group}\n")
}

/// Why the summary says that `what` was not checked.
#[track_caller]
fn why_unchecked(run: &Run, what: &str) -> String {
    let report = run.json();
    let entry = report["summary"]["unchecked"].as_array().unwrap().iter().find(|entry| entry["what"] == what);
    entry.unwrap_or_else(|| panic!("{what} is not named: {run}"))["why"].as_str().unwrap().into()
}

#[test]
fn each_set_of_conditional_properties_is_judged() {
    let project = with_rules(&for_each_action("ScriptSource.Checksum exists"));
    let unpinned = "NodeLifecycleActions: [{Script: needrestart-guard, Pin: None}]";
    let sets = format!("!If\n      - Small\n      - NodeLifecycleActions: [needrestart-guard]\n      - {unpinned}");
    project.write("shorthand.yaml", group_with(&sets));
    for (flags, rule) in ENFORCED.into_iter().zip(["script_has_checksum", "site"]) {
        let run = check(&project, flags).exits(1).says(r#"when Size is not \"small\""#);
        assert_eq!(lines(&project, &run, rule), [format!("- {unpinned}")]);
    }
}

#[test]
fn properties_that_are_included_pass_and_are_named() {
    let project = with_rules(&format!("rule site {{ {GROUPS}.Properties exists }}"));
    for properties in [INCLUDE.to_owned(), format!("!If [Small, {{Name: a}}, {INCLUDE}]")] {
        project.write("shorthand.yaml", group_with(&properties));
        for flags in ENFORCED {
            let why = why_unchecked(&check(&project, flags).exits(0), "the policy on `Compute`");
            assert_eq!(why, "some of its properties cannot be read");
        }
    }
}

#[test]
fn actions_that_cannot_be_read_are_named_and_fail_unless_the_properties_are_conditional() {
    let project = with_rules(&format!("rule site {{ {GROUPS}.Properties exists }}"));
    let properties = format!("{{NodeLifecycleActions: {{Stages: {INCLUDE}}}}}");
    for (properties, status) in [(format!("!If [Small, {properties}, {{Name: a}}]"), 0), (properties, 1)] {
        project.write("shorthand.yaml", group_with(&properties));
        for flags in ENFORCED {
            let run = check(&project, flags).exits(status);
            assert_eq!(why_unchecked(&run, "the policy on `Compute`"), "some of its actions cannot be read");
            assert_eq!(of_rule(&run, "unchecked").len(), status as usize);
        }
    }
}

#[test]
fn a_loop_that_is_not_unrolled_is_named_and_its_body_is_still_judged() {
    let project = with_rules(&for_each_action("ScriptSource.Checksum exists"));
    for flags in ENFORCED {
        project.write("shorthand.yaml", loop_over("!Ref Ids", "[needrestart-guard]"));
        let why = why_unchecked(&check(&project, flags).exits(0), "the policy on `Group${Id}`");
        assert_eq!(why, "its loop is not unrolled");
        project.write("shorthand.yaml", loop_over("!Ref Ids", "[{Script: needrestart-guard, Pin: None}]"));
        check(&project, flags).exits(1).says("hecksum");
    }
}

#[test]
fn rules_see_the_resources_that_a_loop_makes_by_their_names() {
    let project = with_rules("rule site { Resources.GroupA exists\n Resources.GroupB exists }");
    project.write("shorthand.yaml", loop_over("!Ref Ids", "[needrestart-guard]"));
    check(&project, "--rules site.guard --parameter Ids=A,B").exits(0);
    check(&project, "--rules site.guard --parameter Ids=A,C").exits(1).finding("guard:site");
}

#[test]
fn a_loop_that_is_too_large_to_unroll_once_expanded_is_named_and_moves_no_finding() {
    let project = with_rules("rule site { Resources.Queue.Properties.Name != 'bad' }");
    let items: Vec<_> = (0..1200).map(|index| format!("N{index}")).collect();
    let actions: Vec<_> = (0..10).map(|index| format!("{{Script: needrestart-guard, Name: a{index}}}")).collect();
    let groups = loop_over("!Ref Ids", &format!("[{}]", actions.join(", ")));
    let queue = "  Queue:\n    Type: AWS::PCS::Queue\n    Properties:\n      Name: bad\n";
    project.write("shorthand.yaml", groups + queue);
    let run = check(&project, &format!("--rules site.guard --parameter Ids={}", items.join(","))).exits(1);
    assert_eq!(why_unchecked(&run, "the policy on the rounds of `Fn::ForEach::Groups`"), "it is too large to unroll");
    assert_eq!(lines(&project, &run, "site"), ["Name: bad"]);
}

#[test]
fn advice_that_the_solver_gave_up_on_is_named_even_if_its_note_is_ignored() {
    let project = with_rules("");
    super::cases::conditional_groups(&project, 1, 17);
    let last = "        - mount-openzfs-home: [fs-11111111]\n";
    project.write("shorthand.yaml", project.read("shorthand.yaml") + last);
    assert_eq!(check(&project, "").exits(0).finding("guard:unchecked").severity, "note");

    project.edit("shorthand.yaml", "{Source:", "{Ignore: [{Rule: 'guard:unchecked', Reason: known}], Source:");
    let run = check(&project, "").exits(0);
    assert_eq!(of_rule(&run, "unchecked"), []);
    assert!(why_unchecked(&run, "`guard:logs_before_terminate` on `G0`").contains("16 variables"));
}
