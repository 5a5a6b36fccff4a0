//! What a user's rules are shown, and where their findings point.

use super::{GROUPS, check, for_each_action, lines, of_rule, prepend, with_rules};
use crate::support::project::Project;

const RULES: &str = "--rules site.guard";

/// A template of node groups, each with these many actions behind conditions of their own.
pub fn conditional_groups(project: &Project, groups: usize, actions: usize) {
    let (mut parameters, mut conditions, mut resources) = (String::new(), String::new(), String::new());
    for group in 0..groups {
        resources += &format!("  G{group}:\n    Type: AWS::PCS::ComputeNodeGroup\n    Properties:\n");
        resources += "      NodeLifecycleActions:\n        - needrestart-guard\n";
        for id in (0..actions).map(|action| format!("G{group}A{action}")) {
            parameters += &format!("  {id}: {{Type: String, Default: 'no'}}\n");
            conditions += &format!("  Has{id}: !Equals [!Ref {id}, 'yes']\n");
            resources += &format!("        - {{Script: needrestart-guard, Name: {id}, If: Has{id}}}\n");
        }
    }
    let head =
        "Transform: PcsLifecycle\nMetadata: {PcsLifecycle: {Source: 's3://example-hpc-assets/templates/aws-pcs/'}}";
    let template = format!("{head}\nParameters:\n{parameters}Conditions:\n{conditions}Resources:\n{resources}");
    project.write("shorthand.yaml", template);
}

#[test]
fn a_violation_is_one_finding_at_the_shorthand_with_the_rules_message() {
    let project = with_rules(&for_each_action("OnError != 'CONTINUE' <<it hides failures. Fix: use TERMINATE>>"));
    let run = check(&project, RULES).exits(1);
    let found = lines(&project, &run, "site");
    let names = ["- needrestart-guard", "- setup-directory:", "- install-monitoring:"];
    assert!(found.len() == 3 && found.iter().zip(names).all(|(line, name)| line.starts_with(name)), "{run}");
    let findings = of_rule(&run, "site");
    assert_eq!(findings[0].message, "`needrestart-guard`: it hides failures");
    assert_eq!(findings[0].help.as_deref(), Some("use TERMINATE"));
    assert_eq!(findings[1].message, r#"`setup-directory`: it hides failures (when DirectoryRole is not "none")"#);

    let run = project.run("check native.yaml --format json --rules site.guard").exits(1);
    assert_eq!(lines(&project, &run, "site").len(), 3);
}

#[test]
fn values_are_filled_in_and_fit_their_case() {
    let clauses = "when Name == 'mount-lustre-fsx' { Arguments[0] == /^fs-/\n Arguments[1] == 'fsx' }";
    let project = with_rules(&for_each_action(clauses));
    check(&project, RULES).exits(0);
    check(&project, "--rules site.guard --parameter LustreMountName=other").exits(1).says("EQUALS");
}

#[test]
fn an_unknown_value_does_not_pass() {
    let project = with_rules(&for_each_action("when Name == 'mount-openzfs-home' { Arguments[0] != 'fs-00000000' }"));
    project.run("check shorthand.yaml --rules site.guard").exits(1).says("not known here");
    check(&project, "--rules site.guard --parameter HomeId=fs-0123abcd").exits(0);
}

#[test]
fn a_case_that_cannot_occur_is_not_judged() {
    let project = with_rules(&for_each_action("Name != 'never'"));
    project.edit("shorthand.yaml", "Conditions:\n", "Conditions:\n  Odd: !Equals [!Ref DirectoryRole, peer]\n");
    prepend(&project, "{Script: needrestart-guard, Name: never, If: Odd}");
    check(&project, RULES).exits(0);
    project.edit("shorthand.yaml", "DirectoryRole, peer", "'AWS::Region', eu-west-1");
    check(&project, "--rules site.guard --region us-east-1").exits(0);
    check(&project, RULES).exits(1);
}

#[test]
fn other_properties_and_resources_are_there_in_plain_values() {
    let size = format!("rule size {{ {GROUPS}.Properties.ScalingConfiguration.MaxInstanceCount <= 16 }}\n");
    let queue =
        "rule queue {\n let queues = Resources.*[ Type == 'AWS::PCS::Queue' ]\n %queues !empty <<no queue>>\n}\n";
    let project = with_rules(&(size + queue));
    project.edit("shorthand.yaml", "MaxInstanceCount: 8", "MaxInstanceCount: !If [HasImage, !Ref Most, 8]");
    project.edit("shorthand.yaml", "Parameters:\n", "Parameters:\n  Most: {Type: Number, Default: 16}\n");
    project.edit("shorthand.yaml", "Resources:\n", "Resources:\n  Queue: {Type: 'AWS::PCS::Queue'}\n");
    check(&project, RULES).exits(0);

    project.edit("shorthand.yaml", "Queue'}", "Queue', Condition: HasLustre}");
    let run = check(&project, "--rules site.guard --parameter Most=17").exits(1);
    assert!(lines(&project, &run, "size")[0].starts_with("ScalingConfiguration:"), "{run}");
    assert_eq!(run.faults(), ["guard:queue", "guard:size"]);
}

#[test]
fn each_turn_of_a_loop_is_judged() {
    let project = with_rules(&for_each_action("Arguments[0] != 'fs-22222222'"));
    let template = "\
Transform: [PcsLifecycle, 'AWS::LanguageExtensions']
Metadata: {PcsLifecycle: {Source: 's3://example-hpc-assets/templates/aws-pcs/'}}
Resources:
  Fn::ForEach::Groups:
    - Id
    - ['11111111', '22222222']
    - Group${Id}:
        Type: AWS::PCS::ComputeNodeGroup
        Properties:
          NodeLifecycleActions:
            - mount-openzfs-home: [!Sub 'fs-${Id}']
";
    let run = check(project.write("shorthand.yaml", template), RULES).exits(1);
    assert_eq!(lines(&project, &run, "site"), ["- mount-openzfs-home: [!Sub 'fs-${Id}']"]);
    check(project.edit("shorthand.yaml", "22222222", "33333333"), RULES).exits(0);
}

/// Guard's simpler entry point would lose the head of this report, which is far over 8 KiB.
#[test]
fn the_cases_of_many_groups_do_not_multiply_and_none_is_lost() {
    let project = with_rules(&format!("rule site {{ {GROUPS}.Properties.NodeLifecycleActions.Stages.*[3] !exists }}"));
    conditional_groups(&project, 30, 3);
    let run = check(&project, RULES).exits(1);
    let found = lines(&project, &run, "site");
    assert!(found.len() == 30 && found.iter().all(|line| line.contains("A2, If")), "{run}");
}

#[test]
fn past_the_proof_limit_a_users_rule_is_unchecked_and_production_still_decides() {
    let project = with_rules(&for_each_action("Name exists"));
    conditional_groups(&project, 1, 17);
    let finding = check(&project, RULES).exits(1).finding("guard:unchecked");
    assert!(finding.severity == "error" && finding.message.contains("16 variables"), "{finding:?}");
    check(&project, "--rules production").exits(0);
}

#[test]
fn no_secret_reaches_guard() {
    let found = "Parameters.Word.Default !exists\n Resources.Compute.Properties.Name.Ref == 'Word'";
    let project =
        with_rules(&format!("rule site {{\n {found}\n}}\n{}", for_each_action("Name != 'x'").replace("site", "x")));
    project.edit(
        "shorthand.yaml",
        "Parameters:\n",
        "Parameters:\n  Word: {Type: String, NoEcho: true, Default: hunter2}\n",
    );
    project.edit("shorthand.yaml", "Conditions:\n", "Conditions:\n  Weak: !Equals [!Ref Word, hunter2]\n");
    project.edit("shorthand.yaml", "      ClusterId: !Ref", "      Name: !Ref Word\n      ClusterId: !Ref");
    prepend(&project, "{Script: needrestart-guard, Name: x, If: Weak}");
    let run = check(&project, "--rules site.guard --parameter Word=hunter3").exits(1);
    assert!(run.faults() == ["guard:x"] && !run.to_string().replace("Word=hunter3", "").contains("hunter"), "{run}");
}

#[test]
fn characters_that_yaml_refuses_reach_guard() {
    let project = with_rules("Description == /^a\\x7f\\x85\\x{2028}\\x{ffff}😀$/\n");
    project.edit("shorthand.yaml", "Transform:", "Description: \"a\\x7f\\x85\\u2028\\uffff😀\"\nTransform:");
    check(&project, RULES).exits(0);
    check(project.edit("shorthand.yaml", "😀", "b"), RULES).exits(1).finding("guard:default");
}

#[test]
fn a_folder_gives_its_guard_files_at_any_depth() {
    let project = Project::acceptance();
    project
        .write("rules/a.guard", "rule a { Outputs exists }")
        .write("rules/more/b.guard", "rule b { Outputs exists }");
    project.write("rules/README.md", "Not rules.");
    assert_eq!(check(&project, "--rules rules").exits(1).faults(), ["guard:a", "guard:b"]);
}
