//! `incomplete-contract`: a stated contract takes the place of what a script's text shows, so it must ask for as much.

use crate::manifest::{self, LocalManifest};
use crate::model::{Argument, Contract, Finding, Rule};

pub fn check(local: &LocalManifest) -> Vec<Finding> {
    let mut findings = Vec::new();
    for entry in &local.entries {
        let (Some(stated), Some(at)) = (&entry.stated.arguments, entry.at.get("arguments")) else { continue };
        let Some(inferred) = entry.analysis().and_then(manifest::infer) else { continue };
        for needed in unstated(&Contract::stated(stated.clone()), &inferred) {
            let message = format!("`{}` stops without {needed}, which its contract does not require", entry.name());
            let help = "list it under `arguments` with no `optional`, or give it a default in the script";
            let finding = Finding::new(Rule::IncompleteContract, &at, message, help);
            findings.push(finding.note("an action that leaves it out would pass here, and fail on the node"));
        }
    }
    findings
}

/// Describes each argument that the script requires, and the stated contract does not.
fn unstated(stated: &Contract, inferred: &Contract) -> Vec<String> {
    let (has_flags, reads_flags) = (stated.flags().next().is_some(), inferred.flags().next().is_some());
    let mut unstated = Vec::new();
    // A script can read `--name VALUE` as `$1` and `$2`, so positions say nothing unless both sides see the flags.
    if reads_flags || !has_flags {
        let required = stated.positionals().filter(|argument| argument.is_required()).count();
        for (index, argument) in inferred.positionals().enumerate().skip(required) {
            if argument.is_required() {
                unstated.push(format!("its argument {}", index + 1));
            }
        }
    }
    // Likewise a contract with no flags may have the template write them as plain arguments.
    if has_flags || stated.arguments.is_empty() {
        for argument in inferred.arguments.iter().filter(|argument| argument.is_required()) {
            if let Some(flag) = &argument.flag
                && !argument.spellings().filter_map(|spelling| stated.by_flag(spelling)).any(Argument::is_required)
            {
                unstated.push(format!("the flag `{flag}`"));
            }
        }
    }
    unstated
}
