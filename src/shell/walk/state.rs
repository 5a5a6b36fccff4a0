//! Variables and arguments, and what is known of them after a branch.

use std::collections::BTreeMap;

use super::{End, Outcome, STEP, Walk};
use crate::shell::trace::Context;
use crate::shell::value::{Origin, Value};

/// A variable, and its items if it is set.
pub type Binding = (String, Option<Vec<Value>>);

/// One way through a choice, with what it changed.
pub struct Branch {
    pub outcome: Outcome,
    pub arguments: Vec<Value>,
    changed: BTreeMap<String, Option<Vec<Value>>>,
}

pub fn weight(values: &[Value]) -> usize {
    values.iter().map(Value::weight).sum()
}

impl Walk<'_> {
    pub(super) fn set(&mut self, name: &str, value: Value) {
        self.bind(name, Some(vec![value]));
    }

    pub(super) fn bind(&mut self, name: &str, items: Option<Vec<Value>>) {
        self.spend(STEP + name.len());
        let old = self.replace(name, items);
        self.journal.push((name.into(), old));
    }

    fn replace(&mut self, name: &str, items: Option<Vec<Value>>) -> Option<Vec<Value>> {
        match items {
            Some(items) => self.variables.insert(name.into(), items),
            None => self.variables.remove(name),
        }
    }

    pub(super) fn items(&mut self, name: &str) -> Option<Vec<Value>> {
        if self.unfollowed.contains(name) {
            return Some(vec![Value::unknown()]);
        }
        let cost = weight(self.variables.get(name)?);
        if self.spend(cost) { self.variables.get(name).cloned() } else { Some(Vec::new()) }
    }

    pub(super) fn copy_arguments(&mut self) -> Vec<Value> {
        if self.spend(weight(&self.arguments)) { self.arguments.clone() } else { Vec::new() }
    }

    /// Keeps a variable's value, to be put back when the scope ends.
    pub(super) fn hide(&mut self, name: &str) {
        let items = self.items(name);
        self.hidden.push((name.into(), items));
    }

    pub(super) fn scope<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.hidden.len();
        let result = step(self);
        for (name, items) in self.hidden.split_off(mark).into_iter().rev() {
            self.bind(&name, items);
        }
        result
    }

    /// After code that cannot be read, a variable may hold what it held or anything else.
    pub(super) fn blur(&mut self) {
        self.sourced = true;
        if self.spend(self.variables.values().map(|items| weight(items)).sum()) {
            for value in self.variables.values_mut().flatten().filter(|value| value.sole_input().is_some()) {
                *value = Value::one_of([value.clone(), Value::unknown()]);
            }
        }
    }

    /// Walks what may not run, and undoes its changes.
    pub(super) fn branch(&mut self, step: impl FnOnce(&mut Self) -> Outcome) -> Branch {
        let (mark, arguments) = (self.journal.len(), self.copy_arguments());
        let outcome = self.within(Context { conditional: true, ..self.context }, step);
        let mut changed = BTreeMap::new();
        for (name, old) in self.journal.split_off(mark).into_iter().rev() {
            let new = self.replace(&name, old);
            changed.entry(name).or_insert(new);
        }
        Branch { outcome, changed, arguments: std::mem::replace(&mut self.arguments, arguments) }
    }

    /// Walks what may or may not run, and keeps both results.
    pub(super) fn maybe(&mut self, step: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let both = [self.branch(|_| Outcome::default()), self.branch(step)];
        self.join(&both);
        let [_, taken] = both;
        taken.outcome
    }

    /// Goes on after exactly one of these has run.
    pub(super) fn join(&mut self, branches: &[Branch]) -> End {
        let live: Vec<_> = branches.iter().filter(|branch| branch.outcome.end != End::Fails).collect();
        let Some(first) = live.first() else { return End::Fails };
        let same = live.iter().all(|branch| branch.arguments == first.arguments);
        self.arguments = if same { first.arguments.clone() } else { self.lost_arguments() };
        let names: std::collections::BTreeSet<_> = live.iter().flat_map(|branch| branch.changed.keys()).collect();
        for name in names {
            let old = self.items(name);
            if !self.spend(live.len() * (STEP + old.as_deref().map_or(0, weight))) {
                break;
            }
            let results: Vec<_> =
                live.iter().map(|branch| branch.changed.get(name).unwrap_or(&old).as_deref()).collect();
            let merged = self.merge(name, &results);
            self.bind(name, merged);
        }
        End::GoesOn
    }

    fn merge(&self, name: &str, results: &[Option<&[Value]>]) -> Option<Vec<Value>> {
        let longest = results.iter().flatten().map(|items| items.len()).max()?;
        let may_be_inherited = self.sourced || self.inherited.contains_key(name);
        let unset = if may_be_inherited { Value::unknown() } else { Value::default() };
        let item = |index: usize| {
            let each = results.iter().map(|items| items.map_or(Some(&unset), |items| items.get(index)));
            Value::one_of(each.map(|value| value.cloned().unwrap_or_default()))
        };
        Some((0..longest).map(item).collect())
    }

    /// The arguments, once it is not known how many have been shifted.
    pub(super) fn lost_arguments(&self) -> Vec<Value> {
        match self.arguments.iter().any(Value::is_rest) {
            true => vec![Origin::Rest(None).into()],
            false => vec![Value::unknown(); self.arguments.len()],
        }
    }
}
