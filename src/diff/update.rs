//! The two sides of a comparison, with what is worked out once for all their node groups.

use super::changes::Changes;
use super::side::Side;
use super::unknowns::Unknowns;
use crate::template::Condition;

/// An update of one stack.
pub struct Update<'a> {
    pub old: &'a Side,
    pub new: &'a Side,
    pub changes: Changes,
    /// What the `Rules` of both templates assert, in their joint variables.
    pub rules: Vec<Condition>,
}

impl<'a> Update<'a> {
    pub fn new(old: &'a Side, new: &'a Side) -> Self {
        let changes = Changes::between(&old.scope, &new.scope);
        let mut rules = Vec::new();
        for (side, mut unknowns) in [(old, Unknowns::before(&changes)), (new, Unknowns::after(&changes))] {
            for assertion in side.scope.assertions() {
                rules.push(unknowns.condition(&assertion.holds));
            }
        }
        Self { old, new, changes, rules }
    }
}
