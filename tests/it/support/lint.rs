//! cfn-lint, as the judge of plain CloudFormation.

use super::cli::Cli;
use super::tools;

/// Asserts that cfn-lint finds no error and no warning in a YAML or JSON template.
#[track_caller]
pub fn assert_clean(template: &str) {
    if let Some(matches) = matches(template) {
        assert!(matches.is_empty(), "cfn-lint found {matches:#?} in:\n{template}");
    }
}

/// What cfn-lint finds, each as `RULE: MESSAGE`.
#[track_caller]
pub fn matches(template: &str) -> Option<Vec<String>> {
    let report = Cli::program(tools::find("cfn-lint")?, "--format json -").stdin(template).run().json();
    let describe = |found: &serde_json::Value| {
        format!("{}: {}", found["Rule"]["Id"].as_str().unwrap(), found["Message"].as_str().unwrap())
    };
    Some(report.as_array().unwrap().iter().map(describe).collect())
}
