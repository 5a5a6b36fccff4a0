//! `yaml-alias`: CloudFormation's own YAML has no aliases and no merge keys.

use super::context::RuleContext;
use crate::model::{Finding, Rule};
use crate::template::aliases;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let sites = aliases(context.scope.template());
    let Some((first, others)) = sites.split_first() else { return Vec::new() };
    let more = if others.is_empty() { String::new() } else { format!(", and the template has {} more", others.len()) };
    let message = format!("CloudFormation takes no YAML alias or merge key{more}");
    let help = "write it out, or use a spec; or deploy what `aws cloudformation package`, `sam deploy` or \
                `pcs-lifecycle expand --format json` makes of the template";
    vec![Finding::new(Rule::YamlAlias, first, message, help)]
}
