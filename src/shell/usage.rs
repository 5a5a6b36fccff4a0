//! The arguments that a script takes, from its trace.

use std::collections::HashSet;

use super::trace::{Flag, Trace};
use super::value::Origin;
use super::{Input, Need, Usage};
use crate::limits::pcs::ARGUMENTS;

pub fn usage(trace: &Trace) -> Option<Usage> {
    let demanded = trace.demands.iter().filter_map(|demand| match demand.origin {
        Origin::Argument(position) => Some(position),
        _ => None,
    });
    // What looks at an argument before the loop over flags does is looking at a flag.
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
            need: need(trace, &Origin::Argument(position)).max(least),
        });
    }
    let flags = trace.flags.iter().enumerate();
    inputs.extend(flags.filter_map(|(index, flag)| input(flag, need(trace, &Origin::Flag(index)), &mut names)));

    let unsure = trace.flags.iter().any(|flag| !flag.spellings.is_empty() && flag.takes_value.is_none());
    let open = trace.open || unsure || positions > ARGUMENTS || (trace.counts && inputs.is_empty());
    (!(open && inputs.is_empty())).then_some(Usage { inputs, open })
}

fn need(trace: &Trace, origin: &Origin) -> Need {
    let demands = trace.demands.iter().filter(|demand| demand.origin == *origin);
    demands.map(|demand| demand.need).max().unwrap_or(Need::Optional)
}

fn input(flag: &Flag, need: Need, names: &mut Names) -> Option<Input> {
    let takes_value = flag.takes_value?;
    let longest = flag.spellings.iter().rev().max_by_key(|spelling| spelling.len())?;
    let name = flag.variable.as_ref().filter(|_| longest.len() == 2).unwrap_or(longest);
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
