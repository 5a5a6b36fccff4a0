//! The named conditions that stand between a list and one of its actions.

use crate::limits;
use crate::template::{Condition, Cursor, Node, Scope};

/// A condition's name where it was written, and the branch that was taken.
#[derive(Clone)]
pub struct Test {
    pub condition: Cursor,
    pub holds: bool,
}

impl Test {
    pub fn same_condition(&self, other: &Self) -> bool {
        self.condition.node == other.condition.node
    }

    pub fn opposite(&self) -> Self {
        Self { condition: self.condition.clone(), holds: !self.holds }
    }

    /// `Fn::If` with `inside` on this test's side.
    pub fn choose(&self, inside: Node, outside: Node) -> Node {
        let (then, otherwise) = if self.holds { (inside, outside) } else { (outside, inside) };
        Node::call("Fn::If", Node::list([self.condition.node.clone(), then, otherwise]))
    }
}

impl PartialEq for Test {
    fn eq(&self, other: &Self) -> bool {
        self.same_condition(other) && self.holds == other.holds
    }
}

/// Tests that must all pass, outermost first. No condition stands in it twice.
#[derive(Clone, Default)]
pub struct Gate(pub Vec<Test>);

impl Gate {
    /// The gate with one more test, unless it already takes the other branch.
    pub fn and(&self, condition: &Cursor, holds: bool) -> Option<Self> {
        let test = Test { condition: condition.clone(), holds };
        match self.0.iter().find(|known| known.same_condition(&test)) {
            Some(known) => (known.holds == holds).then(|| self.clone()),
            None => Some(Self(self.0.iter().cloned().chain([test]).collect())),
        }
    }

    /// Both gates as one, unless they contradict each other.
    pub fn with(&self, other: &Self) -> Option<Self> {
        other.0.iter().try_fold(self.clone(), |gate, test| gate.and(&test.condition, test.holds))
    }

    /// Gates that between them cover where this one passes and the other does not.
    pub fn without(&self, other: &Self) -> Vec<Self> {
        let (mut parts, mut passed) = (Vec::new(), self.clone());
        for test in &other.0 {
            parts.extend(passed.and(&test.condition, !test.holds));
            match passed.and(&test.condition, test.holds) {
                Some(gate) => passed = gate,
                None => break,
            }
        }
        parts
    }

    /// Each value that nested `Fn::If`s choose from, behind its gate. `AWS::NoValue` is one of them.
    pub fn branches(&self, at: &Cursor) -> Vec<(Self, Cursor)> {
        let Some(branches) = at.branches() else { return vec![(self.clone(), at.clone())] };
        let side = |holds, branch: &Cursor| self.and(&branches.condition, holds).map(|gate| gate.branches(branch));
        side(true, &branches.then).into_iter().chain(side(false, &branches.otherwise)).flatten().collect()
    }

    /// The branches that are not `AWS::NoValue`.
    pub fn values(&self, at: &Cursor) -> Vec<(Self, Cursor)> {
        self.branches(at).into_iter().filter(|(_, value)| !value.is_no_value()).collect()
    }

    /// The statement in force behind each gate: the first of the statements that is not `AWS::NoValue` there.
    pub fn first_stated(&self, statements: &[Cursor]) -> Vec<(Self, Option<Cursor>)> {
        let Some((nearest, others)) = statements.split_first() else { return vec![(self.clone(), None)] };
        if self.0.len() > limits::IF_DEPTH {
            // The caller refuses a gate this deep, and splitting it further could take very long.
            return vec![(self.clone(), None)];
        }
        let mut stated = Vec::new();
        for (gate, value) in self.branches(nearest) {
            if value.is_no_value() {
                stated.extend(gate.first_stated(others));
            } else {
                stated.push((gate, Some(value)));
            }
        }
        stated
    }

    pub fn formula(&self, scope: &Scope) -> Condition {
        Condition::all(self.0.iter().map(|test| {
            let condition = scope.condition_at(&test.condition);
            if test.holds { condition } else { condition.negated() }
        }))
    }
}
