//! The two sides of a comparison, with what is worked out once for all their node groups.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::changes::Changes;
use super::inputs::Inputs;
use super::resource::{self, ResourcePair};
use super::side::Side;
use super::term::Term;
use super::unknowns::{Unknowns, spelling};
use super::verdict::Verdict;
use crate::template::{Assertion, Condition, search_widely};

/// An update of one stack and those below it.
pub struct Update<'a> {
    pub changes: Changes<'a>,
    /// The parameters that a new assertion does not let keep their values.
    pub forced_parameters: BTreeSet<Rc<str>>,
    /// Each `AWS::SSM::Parameter` whose value the update may change: its logical id, and its name in Parameter Store.
    changed_parameter_resources: Vec<(String, Term)>,
}

impl<'a> Update<'a> {
    pub fn new(old: &'a Side, new: &'a Side) -> Self {
        let changes = Changes::between(old, new);
        let (forced_parameters, changed_parameter_resources) =
            (forced_parameters(&changes), changed_parameter_resources(&changes));
        Self { changes, forced_parameters, changed_parameter_resources }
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
