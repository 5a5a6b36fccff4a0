//! `pattern-mismatch`: parameter values that the template's own `Rules` refuse.

use std::rc::Rc;

use super::context::RuleContext;
use crate::model::{Family, Finding, Rule, Severity, Unchecked};
use crate::template::names;
use crate::template::{Answer, Assertion, Parameter, Scope};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let scope = context.scope;
    let mut findings = Vec::new();
    for assertion in scope.assertions() {
        let parameters = parameters_of(&assertion, scope);
        // What a parent passes is as good as given.
        let is_given = |parameter: &&Rc<Parameter>| scope.is_nested() || scope.deployment().given(parameter).is_some();
        let given: Vec<_> = parameters.iter().filter(is_given).collect();
        match assertion.holds.known() {
            Some(true) => {}
            Some(false) if !given.is_empty() => findings.push(refusal(&assertion, &parameters, &given, scope)),
            // Defaults that a rule refuses are no fault, as long as the deployer can give other values.
            _ if matches!(scope.can_hold(&assertion.holds), Answer::No) => findings.push(impossible(&assertion)),
            None if scope.is_nested() || !scope.deployment().parameters.is_empty() => {
                let what = format!("the rule `{}`", assertion.rule);
                context.not_checked(Unchecked::new(what, "it needs a value that is not known", &[Family::Patterns]));
            }
            Some(false) | None => {}
        }
    }
    findings
}

/// The template's own parameters that an assertion, or its rule's condition, names.
fn parameters_of(assertion: &Assertion, scope: &Scope) -> Vec<Rc<Parameter>> {
    let rule_condition = scope.template().dig(&["Rules", &assertion.rule, "RuleCondition"]);
    let mut parameters = Vec::new();
    for at in rule_condition.iter().chain([&assertion.at]) {
        names::each(at, &mut |used| parameters.extend(scope.parameter(&used.name).cloned()));
    }
    parameters.sort_by_key(|parameter| parameter.name.clone());
    parameters.dedup_by_key(|parameter| parameter.name.clone());
    parameters
}

fn finding_at(assertion: &Assertion, message: String) -> Finding {
    let description = assertion.at.node.get("AssertDescription").and_then(|description| description.as_str());
    let help = description.map_or("give values that the rule admits, or change the rule", str::trim);
    let site = assertion.at.get("Assert").unwrap_or_else(|| assertion.at.clone());
    Finding::new(Rule::PatternMismatch, &site, message, help).note("CloudFormation would refuse the stack")
}

fn impossible(assertion: &Assertion) -> Finding {
    let message = format!("no values that the parameters admit satisfy the rule `{}` here", assertion.rule);
    finding_at(assertion, message).severity(Severity::Warning)
}

fn refusal(assertion: &Assertion, parameters: &[Rc<Parameter>], given: &[&Rc<Parameter>], scope: &Scope) -> Finding {
    let names: Vec<_> = given.iter().map(|parameter| format!("`{}`", parameter.name)).collect();
    let mut message = format!("the rule `{}` refuses what is given for {}", assertion.rule, names.join(" and "));
    // The deployment may well give other values than the defaults, and this run was only told some.
    let variables = assertion.holds.variables();
    let mut sources = variables.iter().flat_map(|variable| variable.parameters());
    let defaulted = sources.find(|parameter| scope.deployment().given(parameter).is_none());
    if let Some(parameter) = defaulted
        && !scope.is_nested()
    {
        message += &format!(", with `{}` at its default", parameter.name);
    }
    let is_certain = defaulted.is_none() && scope.created().known() == Some(true);
    let mut finding =
        finding_at(assertion, message).severity(if is_certain { Severity::Error } else { Severity::Warning });
    for parameter in parameters {
        finding = finding.parameter(&parameter.name);
    }
    finding
}
