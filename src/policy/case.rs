//! The deployments that a part of a template tells apart.
//!
//! An update that reuses a processed template skips the macro, so a case counts even where today's parameters
//! rule it out.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::template::{Assignment, Choice, Condition, Scope, Undecided};

/// How many departures from this deployment a message names.
const NAMED: usize = 3;

/// How an assignment departs from this deployment, in the template's own words. `among` narrows that to its variables.
pub fn departures(assignment: &Assignment, among: Option<&Condition>) -> Option<String> {
    let among = among.map(Condition::variables);
    let mut all = Vec::new();
    for setting in assignment.changes() {
        let variable = &setting.variable;
        let is_among = among.as_ref().is_none_or(|among| among.iter().any(|other| other.id == variable.id));
        let Some(parameter) = variable.declarations.first() else { continue };
        if !is_among || variable.secret_parameter().is_some() {
            continue;
        }
        all.push(match &setting.choice {
            Choice::Equal(value) => format!("{} is {value:?}", parameter.name),
            Choice::NoneOf(values) => {
                let values: Vec<_> = values.iter().map(|value| format!("{value:?}")).collect();
                format!("{} is not {}", parameter.name, values.join(" or "))
            }
        });
    }
    all.sort();
    let more = if all.len() > NAMED { " and more differs" } else { "" };
    (!all.is_empty()).then(|| format!("{}{more}", all[..all.len().min(NAMED)].join(" and ")))
}

pub type Cases = Rc<[Assignment]>;

/// Finds cases, once for each question, as node groups tend to share their conditions.
pub struct Explorer<'a> {
    scope: &'a Scope,
    found: RefCell<HashMap<String, Result<Cases, Undecided>>>,
}

impl<'a> Explorer<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        Self { scope, found: RefCell::default() }
    }

    /// Each way for `goal` to hold, this deployment's first.
    pub fn cases(&self, goal: &Condition) -> Result<Cases, Undecided> {
        let goal = goal.given_fixed_values();
        let mut question = String::new();
        spell(&goal, &mut question);
        self.found.borrow_mut().entry(question).or_insert_with(|| self.search(&goal)).clone()
    }

    fn search(&self, goal: &Condition) -> Result<Cases, Undecided> {
        let mut cases = Vec::new();
        self.scope.search(goal, &[], |assignment| {
            cases.push(assignment.clone());
            Ok(None::<()>)
        })?;
        // A finding then names no more departures than it takes.
        cases.sort_by_cached_key(|case| case.changes().count());
        Ok(cases.into())
    }
}

fn spell(condition: &Condition, text: &mut String) {
    match condition {
        Condition::Constant(holds) => text.push(if *holds { 'T' } else { 'F' }),
        Condition::Is(variable, value) => text.push_str(&format!("{:?}={value:?}", variable.id)),
        Condition::Not(inner) => {
            text.push('!');
            spell(inner, text);
        }
        Condition::AtLeast(count, parts) => {
            text.extend([&count.to_string(), "("]);
            parts.iter().for_each(|part| spell(part, text));
            text.push(')');
        }
    }
}

/// Whole deployments that between them take each case of each part. Parts share them, so cases do not multiply.
pub fn cover(parts: &[Cases]) -> impl Iterator<Item = Assignment> {
    let mut seen = HashSet::new();
    let distinct = parts.iter().filter(|cases| seen.insert(Rc::as_ptr(cases)));
    let mut parts: Vec<_> = distinct.map(|cases| (cases, cases.iter().collect::<Vec<_>>())).collect();
    let mut is_first = true;
    std::iter::from_fn(move || {
        if !std::mem::take(&mut is_first) && parts.iter().all(|(_, waiting)| waiting.is_empty()) {
            return None;
        }
        let (mut whole, mut others) = (Assignment::default(), Vec::new());
        for (all, waiting) in &mut parts {
            match waiting.iter().position(|case| whole.merge(case)) {
                Some(index) => _ = waiting.remove(index),
                None => others.push(*all),
            }
        }
        others.iter().for_each(|all| _ = all.iter().find(|case| whole.merge(case)));
        Some(whole)
    })
}
