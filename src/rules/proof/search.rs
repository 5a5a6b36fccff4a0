//! Looks for a witness under one assignment, and makes sure that what it finds is real.

use std::rc::Rc;

use super::question::Question;
use super::witness::Witness;
use crate::pattern::{Language, Pattern, RegexSolver};
use crate::template::{Assignment, Choice, Part, Pseudo, Setting, Text, Undecided, Unknown, Variable};

/// Each pseudo parameter's values are among these, whatever its stack.
const PSEUDO: [(Pseudo, &str); 5] = [
    (Pseudo::AccountId, "[0-9]{12}"),
    (Pseudo::Partition, "aws(-[a-z]+)*"),
    (Pseudo::Region, "[a-z]+(-[a-z]+)+-[0-9]+"),
    (Pseudo::StackName, "[A-Za-z][A-Za-z0-9-]*"),
    (Pseudo::UrlSuffix, r"[a-z0-9-]+(\.[a-z0-9-]+)+"),
];

/// Stands for an unknown value while the parameters beside it are searched.
const STAND_IN: &str = "a";

/// A value for each place where a variable stands.
type Values = Vec<(Rc<Variable>, String)>;

/// Looks for a bad value among those that one assignment allows.
pub fn witness_in(
    solver: &RegexSolver,
    question: Question,
    assignment: &Assignment,
) -> Result<Option<Witness>, Undecided> {
    let Question { text, bad, .. } = question;
    let Some(mut values) = example(solver, text, bad, |variable| possible_values(variable, assignment))? else {
        return Ok(None);
    };
    let unknown = text.variables().find(|variable| is_free(variable, assignment));
    if let Some(unknown) = unknown {
        let doubt = || Undecided::Unknown(unknown.describe());
        let with_stand_ins = |variable: &Variable| {
            if is_free(variable, assignment) {
                Ok(Language::literal(variable.known().unwrap_or(STAND_IN)))
            } else {
                possible_values(variable, assignment)
            }
        };
        values = example(solver, text, bad, with_stand_ins)?.ok_or_else(doubt)?;
        values.retain(|(variable, _)| !is_free(variable, assignment) || variable.known().is_some());
        if values.iter().all(|(variable, _)| variable.declarations.is_empty()) {
            return Err(doubt());
        }
    }
    // Where a variable stands twice, the search gave each place a value of its own.
    let mut attempts = [values.clone(), values.into_iter().rev().collect()].into_iter().map(once_each);
    let certain =
        attempts.find(|values| is_certain(solver, question, values, assignment)).ok_or_else(|| match unknown {
            Some(unknown) => Undecided::Unknown(unknown.describe()),
            None => Undecided::Other("it uses one parameter twice".into()),
        })?;
    confirm(&certain, assignment)?;
    Ok(Some(witness(text, certain, assignment)))
}

/// A value for each place where a variable stands, such that the text is in `target`.
pub fn example(
    solver: &RegexSolver,
    text: &Text,
    target: &Language,
    language: impl Fn(&Variable) -> Result<Language, Undecided>,
) -> Result<Option<Values>, Undecided> {
    let parts = text.parts().iter().map(|part| match part {
        Part::Literal(text) => Ok(Language::literal(text)),
        Part::Variable(variable) => language(variable),
    });
    let Some(strings) = solver.witness(&parts.collect::<Result<Vec<_>, _>>()?, target)? else {
        return Ok(None);
    };
    let values = text.parts().iter().zip(strings).filter_map(|(part, value)| match part {
        Part::Variable(variable) => Some((variable.clone(), value)),
        Part::Literal(_) => None,
    });
    Ok(Some(values.collect()))
}

/// Whether these values make the text bad, whatever the rest of it turns out to be.
fn is_certain(solver: &RegexSolver, question: Question, values: &Values, assignment: &Assignment) -> bool {
    if values.len() == question.text.variables().count() {
        return true;
    }
    let language = |variable: &Variable| match value_of(variable, values) {
        Some(value) => Ok(Language::literal(value)),
        None => possible_values(variable, assignment),
    };
    matches!(example(solver, question.text, &question.bad.complement(), language), Ok(None))
}

/// All that a variable can be under an assignment, and perhaps more.
pub fn possible_values(variable: &Variable, assignment: &Assignment) -> Result<Language, Undecided> {
    if let Some(broken) = variable.declarations.iter().find(|each| matches!(each.pattern(), Some(Err(_)))) {
        return Err(Undecided::Other(format!("the AllowedPattern of `{}` is not valid", broken.name)));
    }
    let language = assignment.language(variable)?;
    let pseudo = PSEUDO.iter().find(|(pseudo, _)| variable.kind == Unknown::Pseudo(*pseudo));
    Ok(match pseudo.and_then(|(_, pattern)| Pattern::parse(pattern).ok()) {
        Some(pattern) => language.and(&pattern.language()?),
        None => language,
    })
}

/// Whether no deployer chooses its value, and no condition has fixed it.
fn is_free(variable: &Variable, assignment: &Assignment) -> bool {
    variable.declarations.is_empty() && !matches!(assignment.choice(variable), Some(Choice::Equal(_)))
}

fn value_of<'a>(variable: &Variable, values: &'a Values) -> Option<&'a str> {
    values.iter().find(|(other, _)| other.id == variable.id).map(|(_, value)| value.as_str())
}

/// Keeps the first value of each variable.
fn once_each(mut values: Values) -> Values {
    let mut seen = std::collections::HashSet::new();
    values.retain(|(variable, _)| seen.insert(variable.id.clone()));
    values
}

/// Checks the values against what languages cannot say: a range of numbers, and a test that was not taken apart.
fn confirm(values: &Values, assignment: &Assignment) -> Result<(), Undecided> {
    for (variable, value) in values {
        for parameter in &variable.declarations {
            let is_tied = |setting: &Rc<Setting>| {
                let tested = &setting.variable;
                tested.id != variable.id && parameter.is_among(&tested.inputs)
            };
            if assignment.settings().any(is_tied) {
                let reason = format!("a condition tests `{}` in a way that is not analysed", parameter.name);
                return Err(Undecided::Other(reason));
            }
            if parameter.breach(value)?.is_some() {
                return Err(Undecided::Other(format!("the range of `{}` is not analysed", parameter.name)));
            }
        }
    }
    Ok(())
}

fn witness(text: &Text, mut values: Values, assignment: &Assignment) -> Witness {
    let parts = text.parts().iter().map(|part| match part {
        Part::Literal(text) => text.as_str(),
        Part::Variable(variable) => value_of(variable, &values).unwrap_or("<any>"),
    });
    let text = parts.collect();
    values.retain(|(variable, _)| !variable.declarations.is_empty());
    let changes = assignment
        .changes()
        .filter(|setting| value_of(&setting.variable, &values).is_none())
        .map(|setting| (setting.variable.clone(), setting.choice.clone()))
        .collect();
    Witness { text, values, changes }
}
