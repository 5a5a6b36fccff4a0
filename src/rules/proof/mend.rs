//! Remedies for a value that can be bad. Each is proved to work before it is offered.

use std::fmt;
use std::rc::Rc;

use super::assignment::possible;
use super::{Prover, Question, Witness};
use crate::pattern::{Language, Pattern};
use crate::template::{Answer, Assignment, Parameter, Undecided, Variable};

const SEGMENTS: &str = "[A-Za-z0-9][A-Za-z0-9._-]*(/[A-Za-z0-9][A-Za-z0-9._-]*)*";
/// What to put before a pattern to rule out the empty string, `..`, or both.
const GUARDS: [&str; 3] = ["(?!$)", r"(?!.*\.\.)", r"(?!$|.*\.\.)"];

/// A pattern that leaves no bad value when these parameters have it.
pub struct SuggestedFix {
    parameters: Vec<Rc<Parameter>>,
    pattern: String,
}

/// As a finding's help.
impl fmt::Display for SuggestedFix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.parameters.iter().map(|parameter| format!("`{}`", parameter.name)).collect();
        write!(f, "give {} AllowedPattern: '{}'", names.join(" and "), self.pattern.replace('\'', "''"))
    }
}

/// A parameter in the text, and what a new pattern must do for it.
struct Candidate<'a> {
    variable: &'a Variable,
    parameter: &'a Rc<Parameter>,
    /// Its default, and the empty string if a condition relies on it.
    keeps: Vec<String>,
}

impl Prover {
    /// A pattern for one of the witness's parameters, or else for all. `hints` are tried first.
    pub fn mend(&self, question: Question, witness: &Witness, hints: &[&str]) -> Option<SuggestedFix> {
        let candidates: Vec<_> =
            witness.values.iter().filter_map(|(variable, _)| self.candidate(question, variable)).collect();
        let together = (candidates.len() > 1).then_some(&candidates[..]);
        candidates.chunks(1).chain(together).find_map(|group| {
            let keeps_empty = group.iter().any(|candidate| candidate.keeps.iter().any(String::is_empty));
            let candidates = hints.iter().map(ToString::to_string).chain(self.usual(group.first()?.parameter));
            let pattern = candidates
                .flat_map(|pattern| [keeps_empty.then(|| format!("^$|{pattern}")), Some(pattern)].into_iter().rev())
                .flatten()
                .find(|pattern| self.mends(question, group, pattern).unwrap_or(false))?;
            Some(SuggestedFix {
                parameters: group.iter().map(|candidate| candidate.parameter.clone()).collect(),
                pattern,
            })
        })
    }

    /// A condition of the template that holds for good values alone.
    pub fn guard(&self, question: Question) -> Option<Rc<str>> {
        question.scope.conditions().find_map(|(name, condition)| {
            let when = question.when.and(&condition);
            let works = question.text.variables().any(|variable| condition.tests(variable, ""))
                && matches!(self.prove(Question { when: &when, ..question }), Ok(None))
                && matches!(question.scope.can_hold(&when), Answer::Yes);
            works.then_some(name)
        })
    }

    fn candidate<'a>(&self, question: Question, variable: &'a Variable) -> Option<Candidate<'a>> {
        let parameter = variable.declarations.first()?;
        let default = parameter.default().filter(|_| !parameter.is_secret());
        let mut keeps = default.map(|default| parameter.split(default)).unwrap_or_default();
        let is_relied_on = question.when.tests(variable, "")
            || question.scope.conditions().any(|(_, condition)| condition.tests(variable, ""));
        if is_relied_on && matches!(parameter.breach(""), Ok(None)) {
            keeps.push(String::new());
        }
        let takes_pattern = matches!(parameter.kind(), "String" | "CommaDelimitedList");
        (takes_pattern && parameter.allowed_values().is_none()).then_some(Candidate { variable, parameter, keeps })
    }

    /// Patterns for a value that is not empty or stays inside its folder. None admits more than the present one.
    fn usual(&self, parameter: &Parameter) -> impl Iterator<Item = String> {
        let present = parameter.pattern().and_then(|pattern| pattern.as_ref().ok()?.language().ok());
        let narrows = move |text: &String| {
            let Some((new, present)) = language(text).zip(present.as_ref()) else { return true };
            matches!(self.solver.common(&new, &present.complement()), Ok(None))
        };
        let plain = [".+".into(), SEGMENTS.into(), format!("/{SEGMENTS}"), format!("({SEGMENTS}/)?")];
        let guarded = GUARDS.map(|guard| match parameter.pattern_text() {
            Some(present) if present.contains('|') => format!("{guard}(?:{present})"),
            present => format!("{guard}{}", present.unwrap_or(".*")),
        });
        plain.into_iter().filter(narrows).chain(guarded)
    }

    fn mends(&self, question: Question, group: &[Candidate], text: &str) -> Result<bool, Undecided> {
        let Ok(pattern) = Pattern::parse(text) else { return Ok(false) };
        for candidate in group {
            // A pattern that shares no value with the present one means that the wrong parameter is passed.
            let admitted = candidate.parameter.language_under(Some(&pattern))?.and(&candidate.parameter.language()?);
            let is_kept = |value: &String| self.solver.matches(&pattern, value).unwrap_or(false);
            if !candidate.keeps.iter().all(is_kept) || self.solver.common(&admitted, &not_empty())?.is_none() {
                return Ok(false);
            }
        }
        let mended = |variable: &Variable| {
            let language = match group.iter().find(|candidate| candidate.variable.id == variable.id) {
                Some(candidate) => candidate.parameter.language_under(Some(&pattern))?,
                None => possible(variable, &Assignment::default())?,
            };
            let is_gated = question.when.supposing(variable, "").is_false();
            Ok(if is_gated { language.and(&not_empty()) } else { language })
        };
        Ok(self.example(question.text, question.bad, mended)?.is_none())
    }
}

fn language(pattern: &str) -> Option<Language> {
    Pattern::parse(pattern).ok()?.language().ok()
}

fn not_empty() -> Language {
    Language::length(1, None)
}
