//! Action lists, references and specs into actions. Native blocks are read into the same actions.

mod arguments;
mod body;
mod budget;
mod declared;
mod item;
mod library;
mod list;
mod locate;
mod named;
mod native;
mod options;
mod place;
mod rebind;
mod reference;
mod resolver;
mod settings;
mod sources;

use std::rc::Rc;

pub use library::{Fault, Library};
#[cfg(test)]
pub use settings::Stated as StatedSettings;
pub use settings::{Ignore, SETTINGS, Suppressions};

use crate::manifest::Catalog;
use crate::model::{Finding, Group, Source};
use crate::template::{Cursor, NODE_GROUP, Scope};
use resolver::{Resolver, Shared};
use settings::Settings;

pub const PROPERTY: &str = "NodeLifecycleActions";

/// A template's node groups, as far as the manifests at hand allow.
pub struct Resolved {
    pub groups: Vec<Group>,
    pub sources: Vec<(Rc<Source>, Rc<Catalog>)>,
    pub findings: Vec<Finding>,
    pub suppressions: Suppressions,
}

/// Whether the value of the property is a list, in at least one branch of its `Fn::If`s.
pub fn is_shorthand(value: &Cursor) -> bool {
    value.leaves().iter().any(|leaf| leaf.as_list().is_some())
}

pub fn resolve(scope: &Scope, library: &dyn Library) -> Resolved {
    let resources = scope.resources();
    let mut shared = Shared::new(library, scope, &resources);
    let mut suppressions = Suppressions::default();
    let outer = Settings::default().add(scope.template(), None, &mut suppressions, &mut shared.findings);
    let mut groups = Vec::new();
    for resource in resources.into_iter().filter(|resource| resource.kind() == NODE_GROUP) {
        let settings = outer.add(&resource.at, Some(&resource.name), &mut suppressions, &mut shared.findings);
        if let Some(at) = resource.property(PROPERTY) {
            groups.push(Resolver::new(&mut shared, resource, settings).group(at));
        }
        if shared.budget.is_spent() {
            // A part of an expansion would only give findings that mislead.
            groups.clear();
            break;
        }
    }
    Resolved { groups, sources: shared.sources.opened(), findings: shared.findings, suppressions }
}
