//! The parts of a template that only CloudFormation can read, and that may make node groups or change their actions:
//! includes, other transforms, modules, and loops that are not unrolled.
//!
//! A part that the update leaves alone is named among what is assumed. Any other makes a verdict "cannot tell".

use std::collections::BTreeSet;
use std::rc::Rc;

use super::changes::{Changes, normalized};
use super::update::Update;
use super::verdict::Group;
use crate::expand::{TRANSFORM, transform_entries};
use crate::template::{Cursor, INCLUDE, Node, Resource, Scope, Step};

/// What a hidden part can do.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// It can make node groups, and change any.
    Template,
    /// It can make node groups.
    Resources,
    /// It is a loop that makes the node groups in its body.
    Loop,
    /// It can give actions to the node group that it is in.
    Group,
}

struct Part {
    /// What tells it from the other parts, and heads its verdict if it has one.
    name: Rc<str>,
    /// What it is, for a message.
    what: String,
    reach: Reach,
    definition: Node,
}

/// The hidden parts outside of node groups that the update may change.
pub struct HiddenParts<'a> {
    changes: &'a Changes,
    old: Vec<Part>,
    new: Vec<Part>,
}

impl<'a> HiddenParts<'a> {
    /// Finds the parts, and adds those that stay the same to `assumed`.
    pub fn of(update: &'a Update, assumed: &mut BTreeSet<String>) -> Self {
        let (mut old, mut new) = (template_parts(&update.old.scope), template_parts(&update.new.scope));
        remove_unchanged(&mut old, &mut new, &update.changes, assumed);
        Self { changes: &update.changes, old, new }
    }

    /// The reason, if there is one, why a group cannot be paired with its counterpart on the other side.
    pub fn obstacle_to_pairing(&self, old: Option<&Resource>, new: Option<&Resource>) -> Option<String> {
        let (group, other_side) = match (old, new) {
            (Some(_), Some(group)) => {
                let name = open_loop_around(group)?;
                let part = self.new.iter().find(|part| part.name == name)?;
                return Some(format!("`{}` cannot be unrolled, and the update changes it or what it uses", part.name));
            }
            (Some(group), None) => (group, &self.new),
            (None, Some(group)) => (group, &self.old),
            (None, None) => return None,
        };
        if group.scope.in_loop() {
            return Some("only one side has this `Fn::ForEach` loop, so its groups cannot be paired".into());
        }
        let part = other_side.first()?;
        Some(format!("only one side shows this group, and on the other it may be in {}", part.what))
    }

    /// Why a group's actions may change out of sight. Its own parts that stay the same are added to `assumed`.
    pub fn doubts_about(
        &self,
        old: Option<&Resource>,
        new: Option<&Resource>,
        assumed: &mut BTreeSet<String>,
    ) -> Vec<String> {
        let (Some(old), Some(new)) = (old, new) else { return Vec::new() };
        let (mut old, mut new) = (group_parts(old), group_parts(new));
        remove_unchanged(&mut old, &mut new, self.changes, assumed);
        let transforms = self.new.iter().chain(&self.old).filter(|part| part.reach == Reach::Template);
        let doubts: BTreeSet<_> = new.iter().chain(&old).chain(transforms).map(Part::doubt).collect();
        doubts.into_iter().collect()
    }

    /// A verdict for each part that may hold node groups which are not seen here.
    pub fn unseen_groups(&self) -> impl Iterator<Item = Group> {
        let parts = self.new.iter().chain(&self.old).filter(|part| part.reach != Reach::Loop);
        parts.map(|part| Group::unknown(&part.name, part.doubt()))
    }
}

impl Part {
    /// The part that a key such as `Fn::Transform` stands for.
    fn under_key(owner: &Cursor, key: &str, reach: Reach, name: String) -> Option<Self> {
        let definition = Node::call(key, normalized(owner.node.get(key)?));
        let place = if owner.path.steps().is_empty() { "the template".into() } else { owner.path.to_string() };
        Some(Self { name: name.into(), what: format!("what `{key}` adds to {place}"), reach, definition })
    }

    fn doubt(&self) -> String {
        format!("{} may change, and only CloudFormation can read it", self.what)
    }
}

/// Takes out the parts that are the same on both sides and use nothing that changes, and adds them to `assumed`.
fn remove_unchanged(old: &mut Vec<Part>, new: &mut Vec<Part>, changes: &Changes, assumed: &mut BTreeSet<String>) {
    new.retain(|after| {
        let same = old.iter().position(|before| before.name == after.name && before.definition == after.definition);
        let Some(index) = same else { return true };
        if changes.affect(&Cursor::root(after.definition.clone())) {
            return true;
        }
        old.remove(index);
        assumed.insert(after.what.clone());
        false
    });
}

fn template_parts(scope: &Scope) -> Vec<Part> {
    let template = scope.template();
    let mut parts = Vec::from_iter(Part::under_key(template, INCLUDE, Reach::Template, INCLUDE.into()));
    for entry in transform_entries(template) {
        let name = entry.get("Name").unwrap_or(entry).as_str().unwrap_or_default();
        // AWS's other transforms add no node group, and change none in a way that is not followed.
        if name == "AWS::Include" || (name != TRANSFORM && !name.starts_with("AWS::")) {
            // Like an include, a transform may use any parameter.
            let definition = Node::call(INCLUDE, normalized(entry));
            let what = format!("what the transform `{name}` makes");
            parts.push(Part { name: name.into(), what, reach: Reach::Template, definition });
        }
    }
    for section in ["Parameters", "Mappings", "Conditions"].into_iter().filter_map(|name| template.get(name)) {
        add_macros_beside_values(&section, &mut parts);
    }
    for resource in scope.resources() {
        let name = resource.name.clone();
        if &*name == INCLUDE {
            let definition = Node::call(INCLUDE, normalized(&resource.at));
            let what = format!("what `{INCLUDE}` adds to Resources");
            parts.push(Part { name, what, reach: Reach::Resources, definition });
        } else if resource.kind().ends_with("::MODULE") {
            let definition =
                Node::fields(["Type", "Properties"].map(|key| (key, resource.at.node.get(key).map(normalized))));
            parts.push(Part { what: format!("the module `{name}`"), name, reach: Reach::Resources, definition });
        } else if resource.kind().is_empty() && resource.at.get(INCLUDE).is_some() {
            let what = format!("what `{INCLUDE}` adds to Resources/{name}");
            parts.push(Part { name, what, reach: Reach::Resources, definition: normalized(&resource.at) });
        }
    }
    for group in scope.node_groups() {
        if let Some(name) = open_loop_around(&group)
            && parts.iter().all(|part| part.name != name)
            && let Some(at) = template.dig(&["Resources", &name])
        {
            let what = format!("the rounds of `{name}`");
            parts.push(Part { name, what, reach: Reach::Loop, definition: normalized(&at) });
        }
    }
    parts
}

/// An include only adds to a mapping, but any other macro is sent the values beside it, and can change them.
fn add_macros_beside_values(at: &Cursor, parts: &mut Vec<Part>) {
    let is_other_macro = at.get(INCLUDE).is_some_and(|call| call.node.get("Name") != Some(&Node::text("AWS::Include")));
    let children = at.children();
    if is_other_macro && children.len() > 1 {
        parts.extend(Part::under_key(at, INCLUDE, Reach::Template, format!("{}/{INCLUDE}", at.path)));
    }
    for child in &children {
        add_macros_beside_values(child, parts);
    }
}

/// The name of the outermost loop around a group, if any loop around it is not unrolled.
fn open_loop_around(group: &Resource) -> Option<Rc<str>> {
    match group.at.path.steps()[..] {
        [_, Step::Key(name), ..] if group.scope.in_loop() => Some(name.clone()),
        _ => None,
    }
}

/// The functions that make a group's properties, or add to them or to the group.
fn group_parts(group: &Resource) -> Vec<Part> {
    let mut owners = vec![group.at.clone()];
    owners.extend(group.at.get("Properties").map(|properties| properties.leaves()).unwrap_or_default());
    let mut parts = Vec::new();
    for owner in owners.iter().filter(|owner| !owner.is_no_value()) {
        for (key, _) in owner.entries() {
            if key.starts_with("Fn::") {
                parts.extend(Part::under_key(owner, &key, Reach::Group, format!("{}/{key}", owner.path)));
            }
        }
    }
    // Which set of properties is chosen decides whether a part takes effect.
    if group.has_conditional_properties()
        && let Some(properties) = group.at.get("Properties")
    {
        let choice = properties.map_leaves(&mut |_| Node::no_value());
        for part in &mut parts {
            part.definition = Node::list([part.definition.clone(), choice.clone()]);
        }
    }
    parts
}
