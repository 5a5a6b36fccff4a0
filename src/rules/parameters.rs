//! Each parameter against its own constraints: the pattern, the default and the value that was given.

use super::RuleContext;
use super::proof::quoted;
use crate::model::{Finding, Rule};
use crate::template::{Deployment, Parameter, Site};

pub fn check(subject: &RuleContext) -> Vec<Finding> {
    let of_parameter = |parameter: &Parameter| {
        let values = values(parameter, subject.scope.deployment());
        let findings = invalid_pattern(parameter).into_iter().chain(values.iter().filter_map(Held::mismatch));
        findings.map(|finding| finding.parameter(&parameter.name)).collect::<Vec<_>>()
    };
    subject.scope.parameters().flat_map(|parameter| of_parameter(parameter)).collect()
}

fn invalid_pattern(parameter: &Parameter) -> Option<Finding> {
    let fault = parameter.pattern()?.as_ref().err()?;
    let message = format!("the AllowedPattern of `{}` is not valid: {fault}", parameter.name);
    let help = "write it in Java's syntax, which CloudFormation uses; a backslash makes a sign literal";
    Some(Finding::new(Rule::InvalidPattern, &parameter.at.get("AllowedPattern")?, message, help))
}

/// A value that CloudFormation will hold against a parameter's constraints.
struct Held<'a> {
    parameter: &'a Parameter,
    value: &'a str,
    /// As in "the ... `Name`".
    role: &'static str,
    site: Site,
    help: &'static str,
}

fn values<'a>(parameter: &'a Parameter, deployment: &'a Deployment) -> Vec<Held<'a>> {
    if parameter.is_secret() {
        return Vec::new();
    }
    let default = parameter.default().zip(parameter.at.get("Default")).map(|(value, at)| {
        let help = "correct or remove the default: CloudFormation checks it even when a value is given";
        Held { parameter, value, role: "default of", site: at.site(), help }
    });
    // Constraints are on a Parameter Store key, and CloudFormation hands a macro what the key holds.
    let is_looked_up = parameter.is_stored() && deployment.from_cloudformation;
    let given = deployment.given(parameter).filter(|value| !is_looked_up && Some(*value) != parameter.default());
    let given = given.map(|value| {
        let help = "give a value that the constraint admits, or change the constraint";
        Held { parameter, value, role: "value given for", site: parameter.site.clone(), help }
    });
    default.into_iter().chain(given).collect()
}

impl Held<'_> {
    fn mismatch(&self) -> Option<Finding> {
        let is_list = self.parameter.is_list() && !self.parameter.is_stored();
        let items = if is_list { self.parameter.split(self.value) } else { vec![self.value.into()] };
        let whole = format!("the {} `{}`", self.role, self.parameter.name);
        items.iter().find_map(|item| match self.parameter.breach(item).transpose()? {
            Ok(_) if item.contains("{{resolve:") => Some(self.unchecked(&whole, "it is a dynamic reference")),
            Ok(breach) => {
                let subject = if is_list { format!("an item of {whole}") } else { whole.clone() };
                let message = format!("{subject}, {}, {}", quoted(item), breach.reason);
                let finding = Finding::new(Rule::PatternMismatch, &self.site, message, self.help);
                Some(
                    finding.related(&breach.constraint, "the constraint").note("CloudFormation would refuse the stack"),
                )
            }
            Err(reason) => Some(self.unchecked(&whole, &reason.to_string())),
        })
    }

    fn unchecked(&self, subject: &str, reason: &str) -> Finding {
        let message = format!("{subject} was not checked against its constraints: {reason}");
        Finding::new(Rule::UncheckedPattern, &self.site, message, "CloudFormation checks it when the stack is deployed")
    }
}
