//! The two sides of a comparison, with what is worked out once for all their node groups.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::changes::Changes;
use super::side::Side;
use super::unknowns::Unknowns;
use crate::native::PROPERTY;
use crate::template::names::{self, NameKind};
use crate::template::{Assertion, Condition, Resource, search_widely};

/// An update of one stack.
pub struct Update<'a> {
    pub old: &'a Side,
    pub new: &'a Side,
    pub changes: Changes,
    /// What the `Rules` of both templates assert, in their joint variables.
    pub rules: Vec<Condition>,
    /// The parameters that a new assertion does not let keep their values.
    forced: BTreeSet<Rc<str>>,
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
        let forced = forced_parameters(old, new, &changes, &rules);
        Self { old, new, changes, rules, forced }
    }

    /// A reason for each parameter that a group's actions use and that the new `Rules` force to change.
    pub fn forced_changes(&self, group: &Resource) -> Vec<String> {
        let Some(at) = group.property(PROPERTY).filter(|_| !self.forced.is_empty()) else { return Vec::new() };
        let mut used = BTreeSet::new();
        names::each(&at, &mut |name| match name.kind {
            NameKind::Condition => used.extend(parameter_names(&group.scope.condition(&name.name))),
            NameKind::Value | NameKind::Resource => used.extend([Rc::from(name.name)]),
        });
        let reason = |name| format!("the new `Rules` refuse the value of {name}: give the one that it will have");
        used.intersection(&self.forced).map(reason).collect()
    }
}

fn forced_parameters(old: &Side, new: &Side, changes: &Changes, rules: &[Condition]) -> BTreeSet<Rc<str>> {
    let (before, mut forced) = (old.scope.assertions(), BTreeSet::new());
    for assertion in new.scope.assertions() {
        // Where both sides refuse a default, the stack has some other value, which it can keep.
        let is_refused_before = |old: &Assertion| old.at.node == assertion.at.node && old.holds.known() == Some(false);
        let joint = Unknowns::after(changes).condition(&assertion.holds);
        let is_impossible = matches!(search_widely(&joint, rules, |_| Ok(Some(()))), Ok(None));
        if is_impossible && !before.iter().any(is_refused_before) {
            forced.extend(parameter_names(&assertion.holds));
        }
    }
    forced
}

fn parameter_names(condition: &Condition) -> Vec<Rc<str>> {
    let variables = condition.variables();
    variables.iter().flat_map(|variable| variable.parameters()).map(|parameter| parameter.name.clone()).collect()
}
