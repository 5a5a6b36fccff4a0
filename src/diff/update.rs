//! The two sides of a comparison, with what is worked out once for all their node groups.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::changes::Changes;
use super::inputs::Inputs;
use super::properties::CLUSTER_ID;
use super::replacement::CLUSTER;
use super::resource::{self, ResourcePair};
use super::side::Side;
use super::term::Term;
use super::unknowns::{Unknowns, are_identical, spelling};
use super::verdict::Verdict;
use crate::template::{Assertion, Condition, Resource, SymbolicValue, search_widely};

/// An update of one stack and those below it.
pub struct Update<'a> {
    pub changes: Changes<'a>,
    /// The parameters that a new assertion does not let keep their values.
    pub forced_parameters: BTreeSet<Rc<str>>,
    /// Each `AWS::SSM::Parameter` whose value the update may change: its logical id, and its name in Parameter Store.
    changed_parameter_resources: Vec<(String, Term)>,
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
            changed_parameter_resources: changed_parameter_resources(&changes),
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

    /// The resource, if there is one, through which the update may write another value under a name in Parameter Store.
    pub fn changed_parameter_resource(&self, name: &str) -> Option<&str> {
        let name = Term::with_unknowns(name);
        let found = self.changed_parameter_resources.iter().find(|(_, written)| written.equals(&name) != Some(false));
        found.map(|(id, _)| id.as_str())
    }
}

fn changed_parameter_resources(changes: &Changes) -> Vec<(String, Term)> {
    let mut changed = Vec::new();
    for (id, parameter) in changes.new.resources_of_type("AWS::SSM::Parameter") {
        let pair = ResourcePair::find(changes, parameter.scope.path(), &parameter.name);
        let stays = pair.is_some_and(|pair| {
            let stays =
                |name| pair.property(name, &mut Inputs::default()).differences(name, Verdict::Unknown).is_empty();
            stays("Name") && stays("Value")
        });
        if !stays && parameter.when().known() != Some(false) {
            let name = Unknowns::after(changes).value(&resource::property(parameter, "Name"));
            changed.push((id, Term::with_unknowns(&spelling(&name))));
        }
    }
    changed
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
    forced
}

fn parameter_names(condition: &Condition) -> Vec<Rc<str>> {
    let variables = condition.variables();
    variables.iter().flat_map(|variable| variable.parameters()).map(|parameter| parameter.name.clone()).collect()
}
