//! Pins and the native form. What this module emits for an input must never change: a change drains fleets.

mod choice;
mod group;
mod hold;
mod objects;
mod pin;
mod presence;
mod warnings;

pub use objects::{FetchedObjects, ObjectInfo, companion_of, helpers_of, object_of, wanted};
pub use pin::Pins;
pub use warnings::list_warnings;

use crate::model::Group;
use crate::shorthand::SETTINGS;
use crate::template::{Cursor, Node, Scope};
use presence::Conditions;

pub const TRANSFORM: &str = "PcsLifecycle";

/// The template as plain CloudFormation.
pub fn template(scope: &Scope, groups: &[Group], pins: Pins) -> Node {
    let root = scope.template();
    let (mut output, mut conditions) = (root.node.clone(), Conditions::default());
    for group in groups {
        if let Some(value) = group.at.path.follow_mut(&mut output) {
            *value = group::property(group, pins, &mut conditions);
        }
    }
    for resource in scope.node_groups() {
        remove_settings(&resource.at, &mut output);
    }
    remove_settings(root, &mut output);
    remove_transform(&mut output);
    for (name, condition) in conditions.made {
        set_in(&mut output, "Conditions", &name, condition);
    }
    hold::add_rule(&mut output, scope, groups.iter().flat_map(|group| pins.frozen(group)));
    output
}

pub fn has_transform(template: &Node) -> bool {
    template.get("Transform").is_some_and(|all| transforms(all).iter().any(is_ours))
}

pub fn transforms(section: &Node) -> &[Node] {
    section.as_list().unwrap_or(std::slice::from_ref(section))
}

fn is_ours(transform: &Node) -> bool {
    transform.get("Name").unwrap_or(transform).as_str() == Some(TRANSFORM)
}

fn remove_transform(template: &mut Node) {
    let Some(section) = template.get("Transform").filter(|_| has_transform(template)) else { return };
    let others: Vec<_> = transforms(section).iter().filter(|transform| !is_ours(transform)).cloned().collect();
    if others.is_empty() { template.remove("Transform") } else { template.set("Transform", Node::list(others)) }
}

fn remove_settings(owner: &Cursor, output: &mut Node) {
    let Some(mut metadata) = owner.node.get("Metadata").filter(|metadata| metadata.get(SETTINGS).is_some()).cloned()
    else {
        return;
    };
    metadata.remove(SETTINGS);
    match owner.path.follow_mut(output) {
        Some(owner) if metadata.as_map().is_some_and(|rest| rest.is_empty()) => owner.remove("Metadata"),
        Some(owner) => owner.set("Metadata", metadata),
        None => {}
    }
}

/// Sets an entry of a section, which may not exist yet.
fn set_in(template: &mut Node, section: &str, name: &str, value: Node) {
    match template.get_mut(section) {
        Some(entries) => entries.set(name, value),
        None => template.set(section, Node::map([(name, value)])),
    }
}
