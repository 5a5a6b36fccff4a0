//! The whole template as plain CloudFormation.

use super::pin::{PinStyle, Pins};
use super::presence::Conditions;
use super::transform::remove_transform;
use super::verify::object_problem;
use super::{group, hold};
use crate::model::{Finding, Pin};
use crate::native::PROPERTY;
use crate::shorthand::{Resolved, SETTINGS};
use crate::template::{Cursor, Node, Scope};

/// The template as plain CloudFormation, or all that keeps it from being expanded.
pub fn emit(scope: &Scope, resolved: &Resolved, pins: Pins) -> Result<Node, Vec<Finding>> {
    let blockers = blockers(resolved, pins);
    if !blockers.is_empty() {
        return Err(blockers);
    }
    let root = scope.template();
    let (mut output, mut conditions) = (root.node.clone(), Conditions::default());
    for group in resolved.written_groups() {
        let value = group::property(group, pins, &mut conditions);
        if let Some(resource) = group.resource.at.path.follow_mut(&mut output)
            && let Some(properties) = resource.get_mut("Properties")
        {
            set_property(properties, &value);
        }
    }
    for resource in scope.written_node_groups() {
        remove_settings(&resource.at, &mut output);
    }
    remove_settings(root, &mut output);
    remove_transform(&mut output);
    for (name, condition) in conditions.made {
        output.set_in("Conditions", &name, condition);
    }
    hold::add_rule(&mut output, scope, resolved.written_groups().flat_map(|group| pins.frozen(group)));
    Ok(output)
}

fn blockers(resolved: &Resolved, pins: Pins) -> Vec<Finding> {
    let mut blockers: Vec<_> = resolved.findings.iter().filter(|finding| finding.blocking).cloned().collect();
    if pins.style != PinStyle::Preview {
        blockers.extend(resolved.not_given.iter().cloned().map(Finding::blocking));
    }
    // Without its object a pin would be left out or wrong, and either drains the fleet.
    for group in resolved.written_groups() {
        for action in group.actions.iter().filter(|action| action.pin != Pin::None) {
            blockers.extend(object_problem(action, &group.resource.scope, pins.objects).map(Finding::blocking));
        }
    }
    blockers
}

/// Where `Fn::If` chooses among sets of properties, `value` has the same `Fn::If`, and each set gets its branch.
fn set_property(properties: &mut Node, value: &Node) {
    if properties.get(PROPERTY).is_some() {
        return properties.set(PROPERTY, value.clone());
    }
    let (Some(sets), Some(values)) = (properties.get_mut("Fn::If"), value.get("Fn::If").and_then(Node::as_list)) else {
        return;
    };
    for (index, value) in values.iter().enumerate().skip(1) {
        if let Some(properties) = sets.item_mut(index) {
            set_property(properties, value);
        }
    }
}

fn remove_settings(owner: &Cursor, output: &mut Node) {
    if owner.dig(&["Metadata", SETTINGS]).is_none() {
        return;
    }
    let Some(owner) = owner.path.follow_mut(output) else { return };
    let Some(metadata) = owner.get_mut("Metadata") else { return };
    metadata.remove(SETTINGS);
    if metadata.as_map().is_some_and(|rest| rest.is_empty()) {
        owner.remove("Metadata");
    }
}
