//! The arguments that a script takes, from its trace.

use std::collections::HashSet;

use super::trace::{Flag, Trace};
use super::value::RuntimeValue;
use super::{Input, Need, Usage};
use crate::limits::pcs::ARGUMENTS;

pub fn usage(trace: &Trace) -> Option<Usage> {
    let demanded = trace.requirements.iter().filter_map(|requirement| match requirement.input {
        RuntimeValue::Argument(position) => Some(position),
        _ => None,
    });
    // A position that the loop over flags reads holds a flag, even if other code reads it too.
    let before_flags = trace.flags_after.unwrap_or(usize::MAX);
    let last_needed = demanded.filter(|position| *position <= before_flags).max().unwrap_or(0);
    let positions = trace.positions.max(last_needed).min(before_flags);

    let mut names = Names::default();
    let mut inputs = Vec::new();
    for position in 1..=positions.min(ARGUMENTS) {
        let least = if position <= last_needed { Need::Present } else { Need::Optional };
        inputs.push(Input {
            name: names.unique(trace.names.get(&position).map_or(&format!("argument-{position}"), |name| name)),
            flag: None,
            aliases: Vec::new(),
            takes_value: true,
            need: need(trace, &RuntimeValue::Argument(position)).max(least),
        });
    }
    let flags = trace.flags.iter().enumerate();
    inputs.extend(
        flags.filter_map(|(index, flag)| flag_input(flag, need(trace, &RuntimeValue::Flag(index)), &mut names)),
    );

    let unsure = trace.flags.iter().any(|flag| !flag.spellings.is_empty() && flag.takes_value.is_none());
    let open = trace.open || unsure || positions > ARGUMENTS || (trace.counts && inputs.is_empty());
    if open && inputs.is_empty() { None } else { Some(Usage { inputs, open }) }
}

fn need(trace: &Trace, input: &RuntimeValue) -> Need {
    let requirements = trace.requirements.iter().filter(|requirement| requirement.input == *input);
    requirements.map(|requirement| requirement.need).max().unwrap_or(Need::Optional)
}

fn flag_input(flag: &Flag, need: Need, names: &mut Names) -> Option<Input> {
    let takes_value = flag.takes_value?;
    let longest = flag.spellings.iter().rev().max_by_key(|spelling| spelling.len())?;
    // A single letter makes a poor name, so the variable that takes its value is preferred.
    let name = match &flag.variable {
        Some(variable) if longest.len() == 2 => variable,
        _ => longest,
    };
    Some(Input {
        name: names.unique(name),
        flag: Some(longest.clone()),
        aliases: flag.spellings.iter().filter(|spelling| *spelling != longest).cloned().collect(),
        takes_value,
        need: if takes_value { need } else { Need::Optional },
    })
}

#[derive(Default)]
struct Names(HashSet<String>);

impl Names {
    fn unique(&mut self, written: &str) -> String {
        let mut name = kebab(written);
        while !self.0.insert(name.clone()) {
            name = format!("{name}-{}", self.0.len() + 1);
        }
        name
    }
}

fn kebab(written: &str) -> String {
    let mut spaced = String::new();
    for (before, c) in [' '].into_iter().chain(written.chars()).zip(written.chars()) {
        if before.is_ascii_lowercase() && c.is_ascii_uppercase() {
            spaced.push('-');
        }
        spaced.push(c.to_ascii_lowercase());
    }
    let words: Vec<_> = spaced.split(['-', '_']).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "argument".into() } else { words.join("-") }
}
