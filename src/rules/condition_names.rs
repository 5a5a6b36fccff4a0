//! `invalid-shorthand`: a function where `Fn::If` needs the name of a condition.

use super::context::RuleContext;
use crate::model::{Finding, Rule, Severity};

/// Resolving refuses this outside loops. Inside one, `AWS::LanguageExtensions` is reported to refuse it too.
pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mut findings = Vec::new();
    for group in context.resolved.written_groups().filter(|group| group.resource.scope.in_loop()) {
        for test in group.actions.iter().flat_map(|action| &action.gate.0) {
            if test.condition.as_call().is_some() {
                let message = "CloudFormation evaluates no function in the name of a condition";
                let help = "write the name as plain text, such as `Has${Item}`, which the loop fills in";
                findings.push(
                    Finding::new(Rule::InvalidShorthand, &test.condition, message, help).severity(Severity::Warning),
                );
            }
        }
    }
    findings
}
