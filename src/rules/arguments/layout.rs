//! Arguments that are missing, extra, misspelt, packed together, or in a place that moves.

use std::collections::HashMap;

use super::reading::{ArgumentProblem, ParsedArguments};
use super::shape::Word;
use super::{Call, title};
use crate::model::{Contract, Finding, Rule, Severity};
use crate::template::{Answer, suggest};

impl Call<'_> {
    pub(super) fn layout(&self, readings: &[ParsedArguments]) -> Vec<Finding> {
        let mut findings = Vec::from_iter(self.shifting(readings));
        for reading in readings.iter().filter(|reading| !reading.faults.is_empty()) {
            match self.scope.can_hold(&reading.shape.when) {
                Answer::Yes => findings.extend(reading.faults.iter().map(|fault| self.describe(fault))),
                Answer::No => {}
                Answer::Unknown(reason) => findings.push(self.unchecked(self.site(), "the argument list", reason)),
            }
        }
        findings
    }

    fn describe(&self, fault: &ArgumentProblem) -> Finding {
        let usage = || format!("the script takes {}", self.contract().map(Contract::usage).unwrap_or_default());
        let is_inferred = self.contract().is_none_or(|contract| contract.inferred);
        match fault {
            ArgumentProblem::Missing(argument) => {
                let name = argument.flag.clone().unwrap_or_else(|| title(argument));
                self.failure(Rule::ArgumentCount, self.site(), format!("is not given its {name}"), usage())
            }
            ArgumentProblem::NoValue(word, flag) => {
                self.failure(Rule::ArgumentCount, &word.at, format!("is given `{flag}` with no value"), usage())
            }
            ArgumentProblem::Extra(word)
                if is_inferred || self.contract().is_some_and(|stated| stated.arguments.is_empty()) =>
            {
                let help = format!("remove it: {}", usage());
                self.finding(Rule::UnusedArgument, &word.at, "is given an argument that its script never reads", help)
            }
            ArgumentProblem::Extra(word) => {
                self.failure(Rule::ArgumentCount, &word.at, "is given too many arguments", usage())
            }
            ArgumentProblem::UnknownFlag(word, flag) => {
                let help = suggest::did_you_mean(flag, self.contract().into_iter().flat_map(Contract::flags), &usage());
                let finding = self.failure(Rule::UnknownFlag, &word.at, format!("has no flag `{flag}`"), help);
                // The text shows which flags a script knows, and not what it does with others.
                if is_inferred { finding.severity(Severity::Warning) } else { finding }
            }
            ArgumentProblem::Packed(word, flag) => {
                let help = format!("make them two items of the list: [{flag}, VALUE]");
                self.failure(
                    Rule::PackedArgument,
                    &word.at,
                    format!("is given `{flag}` and its value as one argument"),
                    help,
                )
                .label("PCS does not split an argument")
            }
            ArgumentProblem::Unreadable(word) => {
                self.unchecked(&word.at, "the argument list", "this argument may be any flag")
            }
        }
    }

    /// The first item that lands at one position in some deployments and at another in others.
    fn shifting(&self, readings: &[ParsedArguments]) -> Option<Finding> {
        // Past its named arguments a script takes a plain list, if anything, in which places mean nothing.
        let named = self.contract().map_or(usize::MAX, |contract| contract.positionals().count());
        let mut first_seen = HashMap::new();
        let mut places = readings.iter().flat_map(|reading| reading.positional.iter().zip(1..));
        places.find_map(|(word, place): (&&Word, usize)| {
            let other = *first_seen.entry(word.item).or_insert(place);
            let (low, high) = (place.min(other), place.max(other));
            (low != high && low <= named).then(|| {
                let predicate = format!("gets this argument as ${high} in some deployments and as ${low} in others");
                let help = "write '' in place of AWS::NoValue, or put the conditional argument last";
                self.failure(Rule::ShiftingArgument, &word.at, predicate, help)
                    .label("an argument before it can be left out")
            })
        })
    }
}
