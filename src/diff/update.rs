//! The two sides of a comparison, with what is worked out once for all their node groups.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::changes::Changes;
use super::inputs::StoredValue;
use super::properties::CLUSTER_ID;
use super::replacement::CLUSTER;
use super::resource;
use super::side::Side;
use super::unknowns::{Unknowns, are_identical};
use super::writes::Write;
use crate::template::{Assertion, Condition, MASKED, Resource, SymbolicValue, search_widely};

/// An update of one stack and those below it.
pub struct Update<'a> {
    pub changes: Changes<'a>,
    /// The parameters that a new assertion or constraint does not let keep their values.
    pub forced_parameters: BTreeSet<Rc<str>>,
    writes: Vec<Write>,
    /// The clusters of the new side, each with its `Name`, which a group may give as its `ClusterId`.
    named_clusters: Vec<(SymbolicValue, &'a Resource)>,
}

impl<'a> Update<'a> {
    pub fn new(old: &'a Side, new: &'a Side) -> Self {
        let changes = Changes::between(old, new);
        let name_of = |cluster| Unknowns::after(&changes).value(&resource::property(cluster, "Name"));
        let clusters = new.resources_of_type(CLUSTER).into_values();
        Self {
            forced_parameters: forced_parameters(&changes),
            writes: Write::all(&changes),
            named_clusters: clusters.map(|cluster| (name_of(cluster), cluster)).collect(),
            changes,
        }
    }

    /// The cluster whose `Name` a group has as its `ClusterId`, in place of a reference.
    pub fn cluster_named_by(&self, group: &Resource) -> Option<&Resource> {
        let id = Unknowns::after(&self.changes).value(&resource::property(group, CLUSTER_ID));
        let found = self.named_clusters.iter().find(|(name, _)| are_identical(name, &id));
        found.filter(|_| !matches!(id, SymbolicValue::Absent)).map(|(_, cluster)| *cluster)
    }

    /// The resource or the output, if there is one, through which the update may change a stored value.
    pub fn writer_of(&self, value: &StoredValue) -> Option<&str> {
        self.writes.iter().find(|write| write.may_reach(value)).map(|write| write.writer.as_str())
    }
}

fn forced_parameters(changes: &Changes) -> BTreeSet<Rc<str>> {
    let (before, mut forced) = (changes.old.root().scope.assertions(), BTreeSet::new());
    for assertion in changes.new.root().scope.assertions() {
        // Where both sides refuse a default, the stack has some other value, which it can keep.
        let is_refused_before = |old: &Assertion| old.at.node == assertion.at.node && old.holds.known() == Some(false);
        let joint = Unknowns::after(changes).condition(&assertion.holds);
        let is_impossible = matches!(search_widely(&joint, &changes.rules, |_| Ok(Some(()))), Ok(None));
        if is_impossible && !before.iter().any(is_refused_before) {
            forced.extend(parameter_names(&assertion.holds));
        }
    }
    for after in changes.new.root().scope.parameters() {
        let value = changes.new.given("", &after.name).and_then(|given| given.known.as_deref());
        let (Some(before), Some(value)) = (changes.old.root().scope.parameter(&after.name), value) else { continue };
        if value != MASKED && before.at.node != after.at.node && after.refuses(value) && !before.refuses(value) {
            forced.insert(after.name.clone());
        }
    }
    forced
}

fn parameter_names(condition: &Condition) -> Vec<Rc<str>> {
    let variables = condition.variables();
    variables.iter().flat_map(|variable| variable.parameters()).map(|parameter| parameter.name.clone()).collect()
}
