//! Remedies for a value that can be bad. Each is proved to work before it is offered.

use std::fmt;
use std::rc::Rc;

use super::prove::prove;
use super::question::Question;
use super::search::{example, possible_values};
use super::witness::Witness;
use crate::pattern::{Language, Pattern, RegexSolver};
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

/// Finds a pattern for one of the witness's parameters, or else for all of them. `hints` are tried first.
pub fn suggest_pattern(
    solver: &RegexSolver,
    question: Question,
    witness: &Witness,
    hints: &[&str],
) -> Option<SuggestedFix> {
    let candidates: Vec<_> = witness.values.iter().filter_map(|(variable, _)| candidate(question, variable)).collect();
    let mut groups: Vec<_> = candidates.chunks(1).collect();
    if candidates.len() > 1 {
        groups.push(&candidates);
    }
    for group in groups {
        let keeps_empty = group.iter().any(|candidate| candidate.keeps.iter().any(String::is_empty));
        for pattern in hints.iter().map(ToString::to_string).chain(usual_patterns(solver, group[0].parameter)) {
            let mut attempts = vec![pattern.clone()];
            if keeps_empty {
                attempts.push(format!("^$|{pattern}"));
            }
            // A pattern that cannot be proved to work is not offered.
            let works = |attempt: &String| is_fix(solver, question, group, attempt).unwrap_or(false);
            if let Some(pattern) = attempts.into_iter().find(works) {
                let parameters = group.iter().map(|candidate| candidate.parameter.clone()).collect();
                return Some(SuggestedFix { parameters, pattern });
            }
        }
    }
    None
}

/// Finds a condition of the template that holds for good values alone.
pub fn guarding_condition(solver: &RegexSolver, question: Question) -> Option<Rc<str>> {
    for (name, condition) in question.scope.conditions() {
        let when = question.when.and(&condition);
        if question.text.variables().any(|variable| condition.tests(variable, ""))
            && let Ok(None) = prove(solver, Question { when: &when, ..question })
            && let Answer::Yes = question.scope.can_hold(&when)
        {
            return Some(name);
        }
    }
    None
}

/// The parameter behind a variable, if it can be given a pattern.
fn candidate<'a>(question: Question, variable: &'a Variable) -> Option<Candidate<'a>> {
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
fn usual_patterns(solver: &RegexSolver, parameter: &Parameter) -> impl Iterator<Item = String> {
    let present = parameter.pattern().and_then(|pattern| pattern.as_ref().ok()?.language().ok());
    let narrows = move |text: &String| {
        let Some((new, present)) = language(text).zip(present.as_ref()) else { return true };
        matches!(solver.common(&new, &present.complement()), Ok(None))
    };
    let plain = [".+".into(), SEGMENTS.into(), format!("/{SEGMENTS}"), format!("({SEGMENTS}/)?")];
    let guarded = GUARDS.map(|guard| match parameter.pattern_text() {
        Some(present) if present.contains('|') => format!("{guard}(?:{present})"),
        present => format!("{guard}{}", present.unwrap_or(".*")),
    });
    plain.into_iter().filter(narrows).chain(guarded)
}

/// Whether a pattern on these parameters rules out every bad value, and keeps the values that they need.
fn is_fix(solver: &RegexSolver, question: Question, group: &[Candidate], text: &str) -> Result<bool, Undecided> {
    let Ok(pattern) = Pattern::parse(text) else { return Ok(false) };
    for candidate in group {
        // A pattern that shares no value with the present one means that the wrong parameter is passed.
        let admitted = candidate.parameter.language_under(Some(&pattern))?.and(&candidate.parameter.language()?);
        let is_kept = |value: &String| solver.matches(&pattern, value).unwrap_or(false);
        if !candidate.keeps.iter().all(is_kept) || solver.common(&admitted, &not_empty())?.is_none() {
            return Ok(false);
        }
    }
    let with_pattern = |variable: &Variable| {
        let language = match group.iter().find(|candidate| candidate.variable.id == variable.id) {
            Some(candidate) => candidate.parameter.language_under(Some(&pattern))?,
            None => possible_values(variable, &Assignment::default())?,
        };
        let is_gated = question.when.supposing(variable, "").is_false();
        Ok(if is_gated { language.and(&not_empty()) } else { language })
    };
    Ok(example(solver, question.text, question.bad, with_pattern)?.is_none())
}

fn language(pattern: &str) -> Option<Language> {
    Pattern::parse(pattern).ok()?.language().ok()
}

fn not_empty() -> Language {
    Language::length(1, None)
}
