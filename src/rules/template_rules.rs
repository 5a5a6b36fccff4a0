//! `pattern-mismatch`: parameter values that the template's own `Rules` refuse.

use std::rc::Rc;

use super::context::RuleContext;
use crate::model::{Family, Finding, Rule, Severity, Unchecked};
use crate::template::{Assertion, Deployment, Parameter};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let deployment = context.scope.deployment();
    let mut findings = Vec::new();
    for assertion in context.scope.assertions() {
        let parameters = parameters_of(&assertion);
        // Defaults that a rule refuses are no fault: they make the deployer give a value.
        if parameters.iter().all(|parameter| deployment.given(parameter).is_none()) {
            continue;
        }
        match assertion.holds.known() {
            Some(true) => {}
            Some(false) => findings.push(refusal(&assertion, &parameters, deployment)),
            None => {
                let what = format!("the rule `{}`", assertion.rule);
                context.not_checked(Unchecked::new(what, "it needs a value that is not known", &[Family::Patterns]));
            }
        }
    }
    findings
}

fn parameters_of(assertion: &Assertion) -> Vec<Rc<Parameter>> {
    let variables = assertion.holds.variables();
    let mut parameters: Vec<_> = variables.iter().flat_map(|variable| variable.parameters()).cloned().collect();
    parameters.sort_by_key(|parameter| parameter.name.clone());
    parameters.dedup_by_key(|parameter| parameter.name.clone());
    parameters
}

fn refusal(assertion: &Assertion, parameters: &[Rc<Parameter>], deployment: &Deployment) -> Finding {
    let (given, defaulted): (Vec<_>, Vec<_>) =
        parameters.iter().partition(|parameter| deployment.given(parameter).is_some());
    let names = |parameters: &[&Rc<Parameter>]| {
        parameters.iter().map(|parameter| format!("`{}`", parameter.name)).collect::<Vec<_>>().join(" and ")
    };
    let mut message = format!("the rule `{}` refuses what is given for {}", assertion.rule, names(&given));
    if !defaulted.is_empty() {
        message += &format!(", with {} at the default", names(&defaulted));
    }
    let description = assertion.at.node.get("AssertDescription").and_then(|description| description.as_str());
    let help = description.map_or("give values that the rule admits", str::trim);
    let site = assertion.at.get("Assert").unwrap_or_else(|| assertion.at.clone());
    let mut finding =
        Finding::new(Rule::PatternMismatch, &site, message, help).note("CloudFormation would refuse the stack");
    for parameter in parameters {
        finding = finding.parameter(&parameter.name);
    }
    // The deployment may well give the other values, and this run was only told some.
    if defaulted.is_empty() { finding } else { finding.severity(Severity::Warning) }
}
