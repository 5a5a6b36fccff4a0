//! `explain`: what a rule means and what to do about it, or the list of rules.

use clap::builder::PossibleValuesParser;
use clap::{Args, Command};

use super::error::CommandError;
use super::io;
use super::outcome::{Outcome, Status};
use crate::model::Rule;
use crate::report::explain;
use crate::template::suggest;

#[derive(Args)]
pub struct Arguments {
    /// A rule's id, as a finding shows it [default: list the rules]
    rule: Option<String>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    io::print(match &arguments.rule {
        Some(id) => explain::page(&Rule::parse(id).ok_or_else(|| unknown_rule(id))?),
        None => explain::list(),
    })?;
    Ok(Status::Passed)
}

fn unknown_rule(id: &str) -> CommandError {
    let ids = || Rule::ids().chain([explain::ANY_GUARD_RULE]);
    let containing_it: Vec<_> = ids().filter(|known| known.contains(id)).map(|known| format!("`{known}`")).collect();
    let remedy = match containing_it.len() {
        1..=8 => format!("did you mean {}?", containing_it.join(" or ")),
        _ => suggest::did_you_mean(id, ids(), "`pcs-lifecycle explain` lists them"),
    };
    CommandError::cannot_run(format!("there is no rule `{id}`"), remedy)
}

/// Limits the argument to the ids of the built-in rules, so that a shell can complete them. The real command has no
/// such limit, since it also takes the ids of Guard rules.
pub fn with_rule_ids(command: Command) -> Command {
    command.mut_arg("rule", |rule| rule.value_parser(PossibleValuesParser::new(Rule::ids())))
}
