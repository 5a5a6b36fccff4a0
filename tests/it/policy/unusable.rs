//! Rules that cannot be applied fail the run, and are named.

use super::{check, for_each_action, with_rules};
use crate::support::project::Project;

const THREE_PARAMETERS: &str = "
Parameters: {A: {Type: String}, B: {Type: String}, C: {Type: String}}
Resources:
  Group:
    Type: AWS::PCS::ComputeNodeGroup
    Properties: {Name: !Sub '${A}${B}${C}'}
";

/// Files that Guard cannot get through at once, each with what is said of it.
pub fn broken() -> Vec<(String, &'static str)> {
    let backtracks = format!("let text = '{}'\nrule a {{ %text == /(a|aa)+(?=b)\\1/ }}", "a".repeat(60));
    let longer: String = (1..12).map(|n| format!("let s{n} = join(Parameters.*.Type, %s{})\n", n - 1)).collect();
    vec![
        ("\nrule a { Resources == }".into(), "do not parse at line 2"),
        ("rule a {\n b\n}\nrule b {\n a\n}\n".into(), "overflow the stack"),
        (backtracks, "Guard panic"),
        (format!("let s0 = 'x'\n{longer}rule a {{ %s11 exists }}"), "MiB of memory"),
        ("# To be written.\n".into(), "are empty"),
        (for_each_action("Name !exists").replace("NodeGroup", "Nodegroup"), "ComputeNodegroup, which matches nothing"),
    ]
}

/// Each rule calls the one before it twice.
pub fn endless() -> String {
    let call = |n| format!("r{n}(%x)\n");
    let rules: String = (1..40).map(|n| format!("rule r{n}(x) {{\n{}}}\n", call(n - 1).repeat(2))).collect();
    format!("rule r0(x) {{ %x != /\\w{{20}}!/ }}\n{rules}rule a {{\nr39(Parameters.*.Type)\n}}\n")
}

#[track_caller]
fn assert_unusable(project: &Project, rules: &str, words: &[&str]) {
    let finding = check(project, &format!("--rules {rules}")).exits(2).finding("guard:unchecked");
    assert!(words.iter().all(|word| finding.message.contains(word)), "{words:?}: {finding:?}");
}

#[test]
fn each_way_to_break_guard_is_told() {
    for (rules, words) in broken() {
        assert_unusable(&with_rules(&rules), "site.guard", &["site.guard", words]);
    }
}

/// With three parameters each string is twice the one before it, and together they take about a third of the limit.
#[test]
fn rules_may_use_much_memory_within_the_limit() {
    let doublings: String = (1..=22).map(|n| format!("let s{n} = join(Parameters.*.Type, %s{})\n", n - 1)).collect();
    let project = with_rules(&format!("let s0 = 'x'\n{doublings}rule a {{ %s22 exists }}"));
    project.write("shorthand.yaml", THREE_PARAMETERS);
    check(&project, "--rules site.guard").exits(0);
}

/// Given both at once, Guard's status would say only that a rule failed.
#[test]
fn a_failing_file_does_not_hide_one_that_does_not_parse() {
    let project = Project::acceptance();
    project.write("rules/a.guard", "rule a { Outputs exists }").write("rules/b.guard", "rule b {");
    assert_unusable(&project, "rules", &["b.guard", "do not parse"]);
}

#[test]
fn rules_that_cannot_be_read_are_no_pass() {
    let project = Project::acceptance();
    project.write("large.guard", "#".repeat(300_000)).write("binary.guard", [0xc3, 0x28]);
    assert_unusable(&project, "prodution", &["prodution", "does not exist"]);
    assert_unusable(&project, "scripts", &["scripts", "no .guard file"]);
    assert_unusable(&project, "large.guard", &["large.guard", "256 KiB"]);
    assert_unusable(&project, "binary.guard", &["binary.guard", "UTF-8"]);
    project.run("publish --to out --rules absent.guard").exits(2).says("absent.guard");
}
