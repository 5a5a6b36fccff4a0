//! One resource on both sides: its properties, and what the update does to its attributes.

use std::rc::Rc;

use indexmap::IndexSet;

use super::changes::{Change, Changes, Prospect};
use super::dependencies::Name;
use super::inputs::Inputs;
use super::pair::Pair;
use super::replacement::{LAUNCH_TEMPLATE, ResourceType};
use super::side::Stack;
use super::unknowns::Unknowns;
use super::verdict::Verdict;
use crate::template::{Condition, Cursor, INCLUDE, Node, Resource, SymbolicValue, macro_call};

pub const LATEST_VERSION: &str = "LatestVersionNumber";

/// A resource that both sides define.
pub struct ResourcePair<'a> {
    pub changes: &'a Changes<'a>,
    pub old: &'a Resource,
    pub new: &'a Resource,
    /// When both sides create it, in joint variables.
    when: Condition,
    pub inputs_of_condition: Inputs,
}

impl<'a> ResourcePair<'a> {
    pub fn new(changes: &'a Changes, old: &'a Resource, new: &'a Resource) -> Self {
        let mut after = Unknowns::after(changes);
        let when = Unknowns::before(changes).condition(&old.when()).and(&after.condition(&new.when()));
        Self { changes, old, new, when, inputs_of_condition: after.inputs }
    }

    /// The resource with this logical id in the stack at this path, if both sides have it.
    pub fn find(changes: &'a Changes, stack: &str, name: &str) -> Option<Self> {
        Some(Self::new(changes, changes.old.resource(stack, name)?, changes.new.resource(stack, name)?))
    }

    /// The properties that either side states. A function that adds to them, such as `Fn::Transform`, counts as one.
    pub fn property_names(&self) -> IndexSet<Rc<str>> {
        let mut names = IndexSet::new();
        for resource in [self.new, self.old] {
            let sets = resource.at.get("Properties").map(|properties| properties.leaves()).unwrap_or_default();
            for set in sets.iter().filter(|set| !set.is_no_value()) {
                names.extend(set.entries().into_iter().map(|(name, _)| name));
            }
            names.extend(resource.at.entries().into_iter().map(|(key, _)| key).filter(|key| is_function(key)));
        }
        names
    }

    /// Evaluates a property on both sides, and adds what it rests on to `inputs`.
    pub fn property(&self, name: &str, inputs: &mut Inputs) -> Pair<'a> {
        Pair::new(self.changes, [&property(self.old, name), &property(self.new, name)], &self.when, inputs)
    }
}

fn is_function(key: &str) -> bool {
    key == "Ref" || key.starts_with("Fn::")
}

pub fn property(resource: &Resource, name: &str) -> SymbolicValue {
    let at = if is_function(name) { Some(calls(resource, name)) } else { resource.property(name) };
    at.map_or(SymbolicValue::Absent, |at| SymbolicValue::with_variables(&at, &resource.scope))
}

/// A list of the calls of a function beside a resource's `Properties` and among them.
fn calls(resource: &Resource, function: &str) -> Cursor {
    let call = |owner: &Cursor| match owner.node.get(function) {
        Some(_) if function == INCLUDE => macro_call(owner),
        Some(argument) => Node::call(function, argument.clone()),
        None => Node::no_value(),
    };
    let among_properties = resource.at.get("Properties").map(|properties| properties.map_leaves(&mut |set| call(set)));
    resource.at.holding(Node::list([call(&resource.at)].into_iter().chain(among_properties)))
}

/// Splits `Resource.Attribute`. A name with no attribute is what `Ref` gives.
pub fn split_attribute(name: &str) -> (&str, Option<&str>) {
    name.split_once('.').map_or((name, None), |(resource, attribute)| (resource, Some(attribute)))
}

/// The prospect of an id of a resource that the update creates. `None` for any other attribute.
pub fn prospect_of_new_id(changes: &Changes, stack: &str, name: &str) -> Option<Prospect> {
    let (id, _) = split_attribute(name);
    if !changes.new.is_id(stack, name) || changes.old.may_create(stack, id) {
        return None;
    }
    let noun = ResourceType::named(changes.new.resource(stack, id)?.kind())?.noun;
    let change = Change { is_certain: true, causes: vec![format!("{noun} `{stack}{id}` is new")] };
    Some(Prospect { change: Some(change), inputs: Inputs::default() })
}

/// What the update does to `Resource` or `Resource.Attribute` in a stack that both sides have.
pub fn prospect_of_attribute(changes: &Changes, name: &str, old: &Stack, new: &Stack) -> Prospect {
    let (path, (id, attribute)) = (new.scope.path(), split_attribute(name));
    let resource = match (old.resources.get(id), new.resources.get(id)) {
        (None, None) => return changes.of_names(path, Name::undefined(id, "Resources")),
        (Some(old), Some(new)) => ResourcePair::new(changes, old, new),
        _ => return Prospect::may_change(format!("only one side shows `{path}{id}`")),
    };
    let child: Rc<str> = format!("{path}{id}/").into();
    if changes.new.stacks.contains_key(&child) {
        // The outputs that a child's template spells out are evaluated, so this is one that it does not.
        return changes.of_names(&child, [Name::Unlisted("Outputs"), Name::AnyInput, Name::AnyResource]);
    }
    if [changes.old, changes.new].iter().any(|side| side.unseen.contains_key(child.trim_end_matches('/'))) {
        return Prospect::may_change(format!("the template of `{path}{id}` was not read"));
    }
    if resource.old.kind() != resource.new.kind() || resource.when.is_false() {
        return Prospect::may_change(format!("`{path}{id}` is not the same resource on both sides"));
    }

    let known_type = ResourceType::named(resource.new.kind());
    let subject = match known_type {
        Some(known_type) => format!("{} `{path}{id}`", known_type.noun),
        None => format!("`{path}{id}`"),
    };
    let (mut differences, mut inputs) = (Vec::new(), Inputs::default());
    for property in resource.property_names() {
        let Some((effect, event)) = effect_on_attribute(known_type, attribute, &property) else { continue };
        let in_place = known_type.map_or(&[][..], |known_type| known_type.fields_in_place(&property));
        let pair = resource.property(&property, &mut inputs).without(in_place);
        for difference in pair.differences(&property, Verdict::Replaced) {
            let event = if difference.verdict == Verdict::Replaced { event } else { "may change" };
            // A type that is not known may have a password among its properties.
            let detail = if known_type.is_some() { difference.message } else { format!("see its {property}") };
            let difference = difference.verdict.min(effect).because(format!("{subject} {event}: {detail}"));
            if !differences.contains(&difference) {
                differences.push(difference);
            }
        }
    }
    inputs.resources.insert((path.clone(), id.into()));
    if known_type.is_none() && differences.is_empty() {
        inputs.assumed.insert(format!("{path}{name}"));
    }
    Prospect::of(differences, inputs)
}

/// Whether a change of a property is certain to change an attribute or only may, and what happens to the resource.
/// `None` if the attribute stays.
fn effect_on_attribute(
    known_type: Option<&ResourceType>,
    attribute: Option<&str>,
    property: &str,
) -> Option<(Verdict, &'static str)> {
    const MAY_CHANGE: Option<(Verdict, &str)> = Some((Verdict::Unknown, "is edited"));
    let Some(known_type) = known_type else { return MAY_CHANGE };
    if known_type.name == LAUNCH_TEMPLATE && attribute == Some(LATEST_VERSION) {
        return match property {
            "LaunchTemplateData" => Some((Verdict::Replaced, "gets a new version")),
            _ => Some((Verdict::Unknown, "may get a new version")),
        };
    }
    if !known_type.is_id(attribute) {
        MAY_CHANGE
    } else if known_type.replacing.contains(&property) {
        Some((Verdict::Replaced, "is replaced"))
    } else if known_type.in_place.contains(&property) {
        None
    } else {
        MAY_CHANGE
    }
}
