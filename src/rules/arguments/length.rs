//! Arguments whose stated bounds let them grow past what PCS accepts.

use std::collections::HashSet;

use super::invocation::Invocation;
use super::variants::{Alternative, Variant};
use crate::limits::pcs::ARGUMENT_CHARS;
use crate::model::{Finding, Rule};
use crate::pattern::Language;
use crate::rules::proof::{Question, prove};
use crate::template::{Condition, Part, Variable};

pub fn check(invocation: &Invocation, variants: &[Variant]) -> Vec<Finding> {
    let (mut findings, mut reported) = (Vec::new(), HashSet::new());
    for variant in variants {
        for alternative in variant.words.iter().flat_map(|word| &word.alternatives[..]) {
            if !reported.contains(&std::ptr::from_ref(alternative))
                && let Some(finding) = too_long(invocation, alternative, &variant.when)
            {
                reported.insert(std::ptr::from_ref(alternative));
                findings.push(finding);
            }
        }
    }
    findings
}

/// Reports an argument that can be too long. A parameter with no bound
/// counts for nothing, or every plain `String` would be reported.
fn too_long(invocation: &Invocation, alternative: &Alternative, when: &Condition) -> Option<Finding> {
    let bounded: Vec<_> =
        alternative.text.variables().filter_map(|variable| Some((longest(invocation, variable)?, variable))).collect();
    let &(widest, variable) = bounded.iter().max_by_key(|(most, _)| *most)?;
    let literal = |part: &Part| if let Part::Literal(text) = part { text.chars().count() } else { 0 };
    let fixed: usize = alternative.text.parts().iter().map(literal).sum();
    let total = bounded.iter().fold(fixed, |total, (most, _)| total.saturating_add(*most));
    let is_known_too_long = alternative.text.known().is_some_and(|text| text.chars().count() > ARGUMENT_CHARS);
    if total <= ARGUMENT_CHARS || is_known_too_long || alternative.is_secret() {
        return None;
    }
    let (when, bad) = (when.and(&alternative.when), Language::length(ARGUMENT_CHARS + 1, None));
    match prove(
        invocation.solver,
        Question { scope: invocation.scope, when: &when, text: &alternative.text, bad: &bad },
    ) {
        Ok(Some(_)) => {}
        Ok(None) => return None,
        Err(reason) => return Some(invocation.unchecked(&alternative.at, "the length of an argument", &reason)),
    }
    let parameter = variable.declarations.first()?;
    let help = match ARGUMENT_CHARS.checked_sub(total - widest).filter(|room| *room > 0 && !parameter.is_list()) {
        Some(room) => format!("give `{}` MaxLength: {room}", parameter.name),
        None => format!("narrow its parameters until they come to at most {ARGUMENT_CHARS} characters"),
    };
    let predicate = format!("can be given an argument of more than {ARGUMENT_CHARS} characters");
    let finding = invocation
        .finding(Rule::LoosePattern, &alternative.at, predicate, help)
        .note("PCS would refuse the node group");
    Some(finding.related(&parameter.site, format!("admits up to {widest} characters")).parameter(&parameter.name))
}

/// The most characters that a variable's constraints admit, if they set a bound.
fn longest(invocation: &Invocation, variable: &Variable) -> Option<usize> {
    let mut bounds = Vec::new();
    for parameter in &variable.declarations {
        match parameter.language() {
            Ok(language) => bounds.extend(language.longest()),
            Err(reason) => invocation.not_checked("the length of an argument", reason),
        }
    }
    bounds.into_iter().min()
}
