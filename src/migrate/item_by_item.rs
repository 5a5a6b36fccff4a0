//! Compares two expressions that have too many conditions for the solver.
//!
//! It walks both together, and splits on a condition only where they are written differently. The work then grows
//! with the length of a list, and not with the combinations of its items' conditions.

use super::arguments::quoted;
use crate::model::Gate;
use crate::template::{Answer, Cursor, Node, Scope, Value};

/// How many comparisons one block may take. Past it, nothing is proved.
const MOST_STEPS: usize = 200_000;

/// Whether the two are proved to evaluate the same for all parameter values.
pub fn are_equivalent(scope: &Scope, left: &Cursor, right: &Cursor) -> bool {
    Comparison { scope, steps: 0 }.same_values(left, right, &Gate::default())
}

/// Each of its methods compares in the deployments that pass a gate.
struct Comparison<'a> {
    scope: &'a Scope,
    steps: usize,
}

impl Comparison<'_> {
    fn same_values(&mut self, left: &Cursor, right: &Cursor, gate: &Gate) -> bool {
        let (left, right) = (branch_taken(left, gate), branch_taken(right, gate));
        if left.node == right.node {
            return true;
        }
        if !self.take_step() {
            return false;
        }
        if let Some(undecided) = left.branches().or_else(|| right.branches()) {
            return both_sides(gate, &undecided.condition).all(|gate| self.same_values(&left, &right, &gate));
        }
        if left.as_list().is_some() && right.as_list().is_some() {
            return self.same_lists(&left.items(), &right.items(), gate);
        }
        if is_plain_mapping(&left) && is_plain_mapping(&right) {
            return self.same_mappings(&left, &right, gate);
        }
        self.same_scalars(&left, &right) || self.is_impossible(gate)
    }

    fn same_mappings(&mut self, left: &Cursor, right: &Cursor, gate: &Gate) -> bool {
        let absent = Cursor::root(Node::no_value());
        for (key, value) in left.entries() {
            if !self.same_values(&value, right.get(&key).as_ref().unwrap_or(&absent), gate) {
                return false;
            }
        }
        for (key, value) in right.entries() {
            if left.get(&key).is_none() && !self.same_values(&absent, &value, gate) {
                return false;
            }
        }
        true
    }

    /// Passes over the items that agree, and splits on the condition of the first one that does not.
    fn same_lists(&mut self, left: &[Cursor], right: &[Cursor], gate: &Gate) -> bool {
        let (left, right) = (present_items(left, gate), present_items(right, gate));
        let agreeing = left.iter().zip(&right).take_while(|(left, right)| self.same_values(left, right, gate)).count();
        let (left, right) = (&left[agreeing..], &right[agreeing..]);
        if left.is_empty() && right.is_empty() {
            return true;
        }
        let first_branches = |items: &[Cursor]| items.first().and_then(Cursor::branches);
        let Some(undecided) = first_branches(left).or_else(|| first_branches(right)) else {
            return self.is_impossible(gate);
        };
        self.take_step() && both_sides(gate, &undecided.condition).all(|gate| self.same_lists(left, right, &gate))
    }

    /// Parameters count by name, whatever values they have in this run.
    fn same_scalars(&self, left: &Cursor, right: &Cursor) -> bool {
        if left.as_call().is_some() && quoted(left) == quoted(right) {
            return true;
        }
        self.as_text(left).is_some_and(|text| Some(text) == self.as_text(right))
    }

    fn as_text(&self, at: &Cursor) -> Option<String> {
        match &self.scope.evaluate(at).0[..] {
            [case] if let Value::Text(text) = &case.value => Some(text.to_string()),
            _ => None,
        }
    }

    fn is_impossible(&self, gate: &Gate) -> bool {
        matches!(self.scope.can_hold(&gate.formula(self.scope)), Answer::No)
    }

    /// Returns false once the steps are used up.
    fn take_step(&mut self) -> bool {
        self.steps += 1;
        self.steps < MOST_STEPS
    }
}

fn is_plain_mapping(at: &Cursor) -> bool {
    at.as_map().is_some() && at.as_call().is_none()
}

/// The gate with the condition true, and with it false.
fn both_sides(gate: &Gate, condition: &Cursor) -> impl Iterator<Item = Gate> {
    [true, false].into_iter().filter_map(|holds| gate.and(condition, holds))
}

fn present_items(items: &[Cursor], gate: &Gate) -> Vec<Cursor> {
    items.iter().map(|item| branch_taken(item, gate)).filter(|item| !item.is_no_value()).collect()
}

/// The value inside the `Fn::If`s that the gate decides.
fn branch_taken(at: &Cursor, gate: &Gate) -> Cursor {
    let Some(branches) = at.branches() else { return at.clone() };
    match gate.0.iter().find(|test| test.condition.node == branches.condition.node) {
        Some(test) if test.holds => branch_taken(&branches.then, gate),
        Some(_) => branch_taken(&branches.otherwise, gate),
        None => at.clone(),
    }
}
