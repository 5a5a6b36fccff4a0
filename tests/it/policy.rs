//! Guard rules: the built-in ones, a user's on the command line, and a deployer's in the function.

mod built_in;
mod cases;
mod deployer;
mod unseen;
mod unusable;

use crate::support::cli::{Finding, Run};
use crate::support::project::Project;

const GROUPS: &str = "Resources.*[ Type == 'AWS::PCS::ComputeNodeGroup' ]";

/// The rule `site`, with these clauses for each action.
fn for_each_action(clauses: &str) -> String {
    format!("rule site {{\n  {GROUPS}.Properties.NodeLifecycleActions.Stages.*[*] {{\n    {clauses}\n  }}\n}}\n")
}

/// The acceptance project, with `site.guard`.
fn with_rules(rules: &str) -> Project {
    let project = Project::acceptance();
    project.write("site.guard", rules);
    project
}

fn check(project: &Project, flags: &str) -> Run {
    project.run(&format!("check shorthand.yaml --format json {flags}"))
}

/// Puts an item at the head of the acceptance template's actions.
fn prepend(project: &Project, item: &str) {
    project.edit("shorthand.yaml", "NodeLifecycleActions:\n", &format!("NodeLifecycleActions:\n        - {item}\n"));
}

fn of_rule(run: &Run, name: &str) -> Vec<Finding> {
    run.findings().into_iter().filter(|finding| finding.rule == format!("guard:{name}")).collect()
}

/// The text of the line of each finding of a rule.
fn lines(project: &Project, run: &Run, name: &str) -> Vec<String> {
    let line = |finding: Finding| {
        project.read(&finding.file.unwrap()).lines().nth(finding.line.unwrap() - 1).unwrap().trim().to_owned()
    };
    of_rule(run, name).into_iter().map(line).collect()
}
