//! Whether two expressions evaluate the same for all parameter values, and so under every assignment of conditions.

use crate::model::Gate;
use crate::template::{Answer, Cursor, Node, Scope, Value};

/// How many comparisons one block may take. Past it, nothing is proved.
const EFFORT: usize = 200_000;

/// `scope` must define the conditions of both.
pub fn same(scope: &Scope, left: &Cursor, right: &Cursor) -> bool {
    Prover { scope, effort: EFFORT }.values(left, right, &Gate::default())
}

struct Prover<'a> {
    scope: &'a Scope,
    effort: usize,
}

impl Prover<'_> {
    fn values(&mut self, left: &Cursor, right: &Cursor, gate: &Gate) -> bool {
        let (left, right) = (taken(left, gate), taken(right, gate));
        if left.node == right.node {
            return true;
        }
        self.effort = self.effort.saturating_sub(1);
        let is_mapping = |at: &Cursor| at.as_map().is_some() && at.as_call().is_none();
        match left.branches().or_else(|| right.branches()) {
            _ if self.effort == 0 => false,
            Some(open) => sides(gate, &open.condition).all(|gate| self.values(&left, &right, &gate)),
            None if left.as_list().and(right.as_list()).is_some() => self.lists(&left.items(), &right.items(), gate),
            None if is_mapping(&left) && is_mapping(&right) => {
                let field = |at: &Cursor, key: &str| at.get(key).unwrap_or_else(|| Cursor::root(Node::no_value()));
                let only_right = right.entries().into_iter().filter(|(key, _)| left.get(key).is_none());
                let mut keys = left.entries().into_iter().chain(only_right).map(|(key, _)| key);
                keys.all(|key| self.values(&field(&left, &key), &field(&right, &key), gate))
            }
            None => self.texts(&left, &right) || self.is_impossible(gate),
        }
    }

    /// Items that agree are passed over without a case for each of their conditions.
    fn lists(&mut self, left: &[Cursor], right: &[Cursor], gate: &Gate) -> bool {
        let present = |items: &[Cursor]| -> Vec<_> {
            items.iter().map(|item| taken(item, gate)).filter(|item| !item.is_no_value()).collect()
        };
        let (left, right) = (present(left), present(right));
        let agreed = left.iter().zip(&right).take_while(|(a, b)| self.values(a, b, gate)).count();
        let (left, right) = (&left[agreed..], &right[agreed..]);
        self.effort = self.effort.saturating_sub(1);
        match left.first().into_iter().chain(right.first()).find_map(Cursor::branches) {
            _ if left.is_empty() && right.is_empty() => true,
            Some(open) => self.effort > 0 && sides(gate, &open.condition).all(|gate| self.lists(left, right, &gate)),
            None => self.is_impossible(gate),
        }
    }

    /// Parameters count by name, whatever values they have in this run.
    fn texts(&self, left: &Cursor, right: &Cursor) -> bool {
        let spelt = |at| match &self.scope.evaluate(at).0[..] {
            [case] if let Value::Text(text) = &case.value => Some(text.to_string()),
            _ => None,
        };
        let has_same_parts = || match (left.call(), right.call()) {
            (Some((a, _)), Some((b, _))) => a == b && super::arguments::quoted(left) == super::arguments::quoted(right),
            _ => false,
        };
        spelt(left).is_some_and(|text| Some(text) == spelt(right)) || has_same_parts()
    }

    fn is_impossible(&self, gate: &Gate) -> bool {
        matches!(self.scope.can_hold(&gate.formula(self.scope)), Answer::No)
    }
}

fn sides(gate: &Gate, condition: &Cursor) -> impl Iterator<Item = Gate> {
    [true, false].into_iter().filter_map(|holds| gate.and(condition, holds))
}

/// The value, past the `Fn::If`s that the gate decides.
fn taken(at: &Cursor, gate: &Gate) -> Cursor {
    let decided = at.branches().and_then(|branches| {
        let test = gate.0.iter().find(|test| test.condition.node == branches.condition.node)?;
        Some(if test.holds { branches.then } else { branches.otherwise })
    });
    decided.map_or_else(|| at.clone(), |branch| taken(&branch, gate))
}
