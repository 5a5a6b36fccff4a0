//! Secrets among the arguments, which anyone who can describe the node group can read.

use super::invocation::{HIDES, Invocation};
use crate::model::{Finding, Rule};
use crate::rules::undecided;
use crate::template::{Answer, Cases, Condition, Cursor, Value, Variable};

/// Reports each secret in an expression that is passed where `when` holds.
pub fn check(invocation: &Invocation, cases: &Cases, when: &Condition) -> Vec<Finding> {
    let mut findings = Vec::new();
    for case in &cases.0 {
        let when = when.and(&case.when);
        match &case.value {
            Value::List(items) => findings.extend(items.iter().flat_map(|item| check(invocation, item, &when))),
            Value::Text(text) => {
                findings.extend(text.variables().filter_map(|variable| secret(invocation, variable, &case.at, &when)))
            }
            Value::Items(variable) => findings.extend(secret(invocation, variable, &case.at, &when)),
            Value::Absent | Value::Other => {}
        }
    }
    findings
}

fn secret(invocation: &Invocation, variable: &Variable, at: &Cursor, when: &Condition) -> Option<Finding> {
    let parameter = variable.secret_parameter();
    let what = match parameter {
        Some(parameter) => format!("the NoEcho parameter `{}`", parameter.name),
        None if variable.refers_to_secret() => "a dynamic reference to a secret".into(),
        None => return None,
    };
    let doubt = match invocation.scope.can_hold(when) {
        Answer::Yes => None,
        Answer::No => return None,
        Answer::Unknown(reason) => Some(reason),
    };
    let help = "pass the ARN of a secret instead, and have the script read it with the node's role";
    let mut finding = invocation
        .finding(Rule::SecretArgument, at, format!("is given {what} as an argument"), help)
        .note("PCS shows arguments in its API and console");
    // The declaration is not cited, since a report would print its line, and any default with it.
    if let Some(parameter) = parameter {
        finding = finding.parameter(&parameter.name);
    }
    Some(undecided::soften(finding, doubt.as_ref(), invocation.describe("the arguments"), HIDES))
}
