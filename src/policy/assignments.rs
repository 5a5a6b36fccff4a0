//! Finds the assignments that rules are tried under.
//!
//! An update that reuses a processed template skips the macro, so an assignment counts even where today's
//! parameters rule it out.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::template::{Assignment, Choice, Condition, Scope, Undecided};

/// How many changed parameters a message names.
const MOST_NAMED: usize = 3;

pub type Assignments = Rc<[Assignment]>;

/// Asks the solver each question once, since node groups tend to share their conditions.
pub struct CachedSolver<'a> {
    scope: &'a Scope,
    answers: RefCell<HashMap<String, Result<Assignments, Undecided>>>,
}

impl<'a> CachedSolver<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        Self { scope, answers: RefCell::default() }
    }

    /// Each assignment under which `goal` holds, starting with those nearest to this deployment.
    pub fn satisfying(&self, goal: &Condition) -> Result<Assignments, Undecided> {
        let goal = goal.given_fixed_values();
        let mut key = String::new();
        write_key(&goal, &mut key);
        self.answers.borrow_mut().entry(key).or_insert_with(|| self.search(&goal)).clone()
    }

    fn search(&self, goal: &Condition) -> Result<Assignments, Undecided> {
        let mut assignments = Vec::new();
        self.scope.search(goal, &[], |assignment| {
            assignments.push(assignment.clone());
            Ok(None::<()>)
        })?;
        // A finding describes the first assignment that shows it, which should change as little as possible.
        assignments.sort_by_cached_key(|assignment| assignment.changes().count());
        Ok(assignments.into())
    }
}

/// Writes a text that is the same for equal formulas.
fn write_key(condition: &Condition, key: &mut String) {
    match condition {
        Condition::Constant(holds) => key.push(if *holds { 'T' } else { 'F' }),
        Condition::Is(variable, value) => key.push_str(&format!("{:?}={value:?}", variable.id)),
        Condition::Not(inner) => {
            key.push('!');
            write_key(inner, key);
        }
        Condition::AtLeast(count, parts) => {
            key.push_str(&count.to_string());
            key.push('(');
            for part in parts.iter() {
                write_key(part, key);
            }
            key.push(')');
        }
    }
}

/// Says how an assignment differs from this deployment, as in `Mode is "fast"`. `None` if it does not.
/// With `only_in`, the variables that this condition does not test are left out.
pub fn describe_changes(assignment: &Assignment, only_in: Option<&Condition>) -> Option<String> {
    let relevant = only_in.map(Condition::variables);
    let mut changes = Vec::new();
    for setting in assignment.changes() {
        let variable = &setting.variable;
        let is_relevant = relevant.as_ref().is_none_or(|all| all.iter().any(|other| other.id == variable.id));
        let Some(parameter) = variable.declarations.first() else { continue };
        if !is_relevant || variable.secret_parameter().is_some() {
            continue;
        }
        changes.push(match &setting.choice {
            Choice::Equal(value) => format!("{} is {value:?}", parameter.name),
            Choice::NoneOf(values) => {
                let values: Vec<_> = values.iter().map(|value| format!("{value:?}")).collect();
                format!("{} is not {}", parameter.name, values.join(" or "))
            }
        });
    }
    if changes.is_empty() {
        return None;
    }
    changes.sort();
    if changes.len() > MOST_NAMED {
        changes.truncate(MOST_NAMED);
        changes.push("more differs".into());
    }
    Some(changes.join(" and "))
}

/// Assignments for a whole template that between them include each assignment of each of its parts.
/// Every one of them serves all parts at once, so that the parts' numbers do not multiply.
pub struct Covering<'a> {
    parts: Vec<Part<'a>>,
    has_started: bool,
}

struct Part<'a> {
    all: &'a [Assignment],
    uncovered: Vec<&'a Assignment>,
}

impl<'a> Covering<'a> {
    pub fn of(assignments_by_part: &'a [Assignments]) -> Self {
        let mut seen = HashSet::new();
        let mut parts = Vec::new();
        for all in assignments_by_part {
            // Parts with the same conditions got the same list from the cache.
            if seen.insert(Rc::as_ptr(all)) {
                parts.push(Part { all, uncovered: all.iter().collect() });
            }
        }
        Self { parts, has_started: false }
    }
}

impl Iterator for Covering<'_> {
    type Item = Assignment;

    fn next(&mut self) -> Option<Assignment> {
        // Even a template with no parts is tried once.
        if self.has_started && self.parts.iter().all(|part| part.uncovered.is_empty()) {
            return None;
        }
        self.has_started = true;

        let mut whole = Assignment::default();
        let mut unassigned = Vec::new();
        for part in &mut self.parts {
            match merge_first_that_fits(&mut whole, part.uncovered.iter().copied()) {
                Some(index) => _ = part.uncovered.remove(index),
                None => unassigned.push(part.all),
            }
        }
        // A part that has nothing new to add still needs its conditions decided.
        for all in unassigned {
            merge_first_that_fits(&mut whole, all);
        }
        Some(whole)
    }
}

/// Adds to `whole` the first candidate that does not contradict it, and returns that candidate's position.
fn merge_first_that_fits<'a>(
    whole: &mut Assignment,
    candidates: impl IntoIterator<Item = &'a Assignment>,
) -> Option<usize> {
    candidates.into_iter().position(|candidate| whole.merge(candidate))
}
