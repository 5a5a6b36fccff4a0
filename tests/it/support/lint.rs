//! cfn-lint, as the judge of plain CloudFormation and the source of AWS's resource schemas.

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

/// AWS's schema for each of these types of resource, by type.
pub fn schemas(types: &[&str]) -> Option<serde_json::Value> {
    const SCRIPT: &str = "
import json, sys
from cfnlint.schema import PROVIDER_SCHEMA_MANAGER as schemas
json.dump({name: schemas.get_resource_schema('us-east-1', name).schema for name in sys.argv[1:]}, sys.stdout)";
    let python = Cli::program(tools::find("python-boto3")?, "-c").arg(SCRIPT);
    Some(types.iter().fold(python, Cli::arg).run().exits(0).json())
}
