//! The arguments of each action against what its script accepts, in every deployment where it runs.

mod layout;
mod length;
mod reading;
mod secret;
mod shape;
mod value;

use std::collections::HashSet;
use std::fmt::Display;

use super::RuleContext;
use super::proof::Prover;
use crate::model::{Action, Argument, Contract, Finding, Rule};
use crate::template::{Cases, Scope, Site, Value};
use reading::ParsedArguments;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let prover = Prover::default();
    context.actions().flat_map(|(action, scope)| Call { action, scope, prover: &prover }.check()).collect()
}

/// An argument's name in a message. One that the script's text gives no name is known by its place.
fn title(argument: &Argument) -> String {
    let place = argument.name.strip_prefix("argument-").filter(|place| place.parse::<u8>().is_ok());
    place.map_or_else(|| argument.name.clone(), |place| format!("${place}"))
}

/// One action's call of its script.
struct Call<'a> {
    action: &'a Action,
    scope: &'a Scope,
    prover: &'a Prover,
}

impl<'a> Call<'a> {
    fn check(&self) -> Vec<Finding> {
        let arguments = match &self.action.arguments {
            Some(at) => self.scope.evaluate(at),
            None => Cases::always(Value::Absent, &self.action.name),
        };
        let (shapes, doubts) = self.shapes(&arguments);
        let anything = Contract { open: true, inferred: true, ..Contract::default() };
        let contract = self.contract().unwrap_or(&anything);
        let readings: Vec<_> =
            shapes.iter().map(|shape| ParsedArguments::of(shape, contract, &self.prover.solver)).collect();
        let mut findings = self.secrets(&arguments);
        findings.extend(doubts.iter().map(|reason| self.unchecked(self.site(), "the argument list", reason)));
        findings.extend(self.layout(&readings));
        findings.extend(self.values(&readings));
        findings.extend(self.lengths(&shapes));
        let mut seen = HashSet::new();
        findings.retain(|finding| seen.insert((finding.site.span.start, finding.message.clone())));
        findings.into_iter().map(|finding| finding.about(self.action)).collect()
    }

    fn contract(&self) -> Option<&'a Contract> {
        self.action.script.contract.as_deref()
    }

    /// The argument list, or the action where it has none.
    fn site(&self) -> Site {
        self.action.arguments.as_ref().map_or_else(|| self.action.site.clone(), Site::from)
    }

    /// A finding whose message goes on from the action's name.
    fn finding(&self, rule: Rule, site: impl Into<Site>, predicate: impl Display, help: impl Into<String>) -> Finding {
        Finding::new(rule, site, format!("`{}` {predicate}", self.action.label), help)
    }

    /// As [`Self::finding`], for something that makes the script fail.
    fn failure(&self, rule: Rule, site: impl Into<Site>, predicate: impl Display, help: impl Into<String>) -> Finding {
        self.finding(rule, site, predicate, help).note(self.action.consequence(self.scope))
    }

    fn unchecked(&self, site: impl Into<Site>, what: &str, reason: impl Display) -> Finding {
        let message = format!("{what} of `{}` was not checked: {reason}", self.action.label);
        let help = "make sure of it yourself; it can be proved for literals and for parameters with plain constraints";
        Finding::new(Rule::UncheckedPattern, site, message, help)
    }
}
