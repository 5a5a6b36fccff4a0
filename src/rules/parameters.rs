//! Checks each parameter's pattern, and its default and given value against its constraints.

use super::context::RuleContext;
use super::proof::quoted;
use super::undecided::{KNOWN_AT_DEPLOYMENT, SECRET};
use crate::model::{Family, Finding, Rule, Unchecked};
use crate::template::{Parameter, Site};

const HIDES: &[Family] = &[Family::Patterns];

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mut findings = Vec::new();
    for parameter in context.scope.parameters() {
        let found = [invalid_pattern(parameter), check_default(context, parameter), check_given(context, parameter)];
        findings.extend(found.into_iter().flatten().map(|finding| finding.parameter(&parameter.name)));
    }
    findings
}

fn invalid_pattern(parameter: &Parameter) -> Option<Finding> {
    let Some(Err(error)) = parameter.pattern() else { return None };
    let message = format!("the AllowedPattern of `{}` is not valid: {error}", parameter.name);
    let help = "write it in Java's syntax, which CloudFormation uses; a backslash makes a sign literal";
    Some(Finding::new(Rule::InvalidPattern, &parameter.at.get("AllowedPattern")?, message, help))
}

fn check_default(context: &RuleContext, parameter: &Parameter) -> Option<Finding> {
    let (value, at) = (parameter.default()?, parameter.at.get("Default")?);
    let what = format!("the default of `{}`", parameter.name);
    if parameter.is_secret() {
        note_if_constrained(context, parameter, &what, SECRET);
        return None;
    }
    let help = "correct or remove the default: CloudFormation checks it even when a value is given";
    mismatch(parameter, value, &what, &at.site(), help)
}

fn check_given(context: &RuleContext, parameter: &Parameter) -> Option<Finding> {
    let deployment = context.scope.deployment();
    if !deployment.parameters.contains_key(&*parameter.name) {
        return None;
    }
    let what = format!("the value given for `{}`", parameter.name);
    let why = match deployment.given(parameter) {
        None if parameter.is_secret() => SECRET,
        None => KNOWN_AT_DEPLOYMENT,
        Some(value) if Some(value) == parameter.default() => return None,
        // The constraints are on the name in Parameter Store.
        Some(_) if parameter.is_stored() && deployment.from_cloudformation => "it may be a stored value, not its name",
        Some(value) => {
            let help = "give a value that the constraint admits, or change the constraint";
            return mismatch(parameter, value, &what, &parameter.site, help);
        }
    };
    note_if_constrained(context, parameter, &what, why);
    None
}

/// Names a value in the summary, unless there is nothing to check it against.
fn note_if_constrained(context: &RuleContext, parameter: &Parameter, what: &str, why: &str) {
    if parameter.constraints().next().is_some() || parameter.is_number() {
        context.not_checked(Unchecked::new(what, why, HIDES));
    }
}

/// Checks a value against the constraints. `what` says which value it is.
fn mismatch(parameter: &Parameter, value: &str, what: &str, site: &Site, help: &str) -> Option<Finding> {
    let is_list = parameter.is_list() && !parameter.is_stored();
    let items = if is_list { parameter.split(value) } else { vec![value.into()] };
    for item in items {
        let breach = match parameter.breach(&item) {
            Ok(None) => continue,
            Ok(Some(_)) if item.contains("{{resolve:") => {
                return Some(unchecked(what, site, "it is a dynamic reference"));
            }
            Ok(Some(breach)) => breach,
            Err(reason) => return Some(unchecked(what, site, &reason.to_string())),
        };
        let start = if is_list { "an item of " } else { "" };
        let message = format!("{start}{what}, {}, {}", quoted(&item), breach.reason);
        let finding = Finding::new(Rule::PatternMismatch, site, message, help);
        return Some(
            finding.related(&breach.constraint, "the constraint").note("CloudFormation would refuse the stack"),
        );
    }
    None
}

fn unchecked(what: &str, site: &Site, why: &str) -> Finding {
    let message = format!("{what} was not checked against its constraints: {why}");
    Finding::new(Rule::UncheckedPattern, site, message, "CloudFormation checks it when the stack is deployed")
        .not_checked(Unchecked::new(what, why, HIDES))
}
