//! Arguments that are missing, extra, misspelt, packed together, or in a place that moves.

use std::collections::HashMap;

use super::invocation::{Invocation, title};
use super::parse::{ArgumentProblem, ParsedArguments};
use crate::model::{Contract, Finding, Rule, Severity};
use crate::template::{Answer, Undecided, suggest};

pub fn check(invocation: &Invocation, all_parsed: &[ParsedArguments]) -> Vec<Finding> {
    let mut findings = Vec::from_iter(shifting(invocation, all_parsed));
    for parsed in all_parsed.iter().filter(|parsed| !parsed.problems.is_empty()) {
        match invocation.scope.can_hold(&parsed.variant.when) {
            Answer::Yes => findings.extend(parsed.problems.iter().map(|problem| describe(invocation, problem))),
            Answer::No => {}
            Answer::Unknown(reason) => {
                findings.push(invocation.unchecked(invocation.site(), "the argument list", &reason))
            }
        }
    }
    findings
}

fn describe(invocation: &Invocation, problem: &ArgumentProblem) -> Finding {
    let usage = || format!("the script takes {}", invocation.contract().map(Contract::usage).unwrap_or_default());
    let is_inferred = invocation.contract().is_none_or(|contract| contract.inferred);
    match problem {
        ArgumentProblem::Missing(argument) => {
            let name = argument.flag.clone().unwrap_or_else(|| title(argument));
            invocation.failure(Rule::ArgumentCount, invocation.site(), format!("is not given its {name}"), usage())
        }
        ArgumentProblem::NoValue(word, flag) => {
            invocation.failure(Rule::ArgumentCount, &word.at, format!("is given `{flag}` with no value"), usage())
        }
        ArgumentProblem::Extra(word)
            if is_inferred || invocation.contract().is_some_and(|stated| stated.arguments.is_empty()) =>
        {
            let help = format!("remove it: {}", usage());
            invocation.finding(Rule::UnusedArgument, &word.at, "is given an argument that its script never reads", help)
        }
        ArgumentProblem::Extra(word) => {
            invocation.failure(Rule::ArgumentCount, &word.at, "is given too many arguments", usage())
        }
        ArgumentProblem::UnknownFlag(word, flag) => {
            let help =
                suggest::did_you_mean(flag, invocation.contract().into_iter().flat_map(Contract::flags), &usage());
            let finding = invocation.failure(Rule::UnknownFlag, &word.at, format!("has no flag `{flag}`"), help);
            // The text shows which flags a script knows, and not what it does with others.
            if is_inferred { finding.severity(Severity::Warning) } else { finding }
        }
        ArgumentProblem::Packed(word, flag) => {
            let help = format!("make them two items of the list: [{flag}, VALUE]");
            invocation
                .failure(
                    Rule::PackedArgument,
                    &word.at,
                    format!("is given `{flag}` and its value as one argument"),
                    help,
                )
                .label("PCS does not split an argument")
        }
        ArgumentProblem::Unreadable(word) => invocation.unchecked(
            &word.at,
            "the argument list",
            &Undecided::Other("this argument may be any flag".into()),
        ),
    }
}

/// Reports the first item that lands at one position in some deployments and at another in others.
fn shifting(invocation: &Invocation, all_parsed: &[ParsedArguments]) -> Option<Finding> {
    // Past its named arguments a script takes a plain list, if anything, in which positions mean nothing.
    let named = invocation.contract().map_or(usize::MAX, |contract| contract.positionals().count());
    let mut first_seen = HashMap::new();
    for parsed in all_parsed {
        for (index, word) in parsed.positional.iter().enumerate() {
            let position = index + 1;
            let other = *first_seen.entry(word.item).or_insert(position);
            let (low, high) = (position.min(other), position.max(other));
            if low != high && low <= named {
                let predicate = format!("gets this argument as ${high} in some deployments and as ${low} in others");
                let help = "write '' in place of AWS::NoValue, or put the conditional argument last";
                let finding = invocation.failure(Rule::ShiftingArgument, &word.at, predicate, help);
                return Some(finding.label("an argument before it can be left out"));
            }
        }
    }
    None
}
