//! The parts of a template that only CloudFormation can read, and that may make node groups or change them:
//! includes, other transforms, modules, stack sets, and loops that are not unrolled.
//!
//! A part that the update leaves alone is named among what is assumed. Any other makes a verdict "cannot tell".

use std::collections::BTreeSet;
use std::rc::Rc;

use super::changes::{Changes, normalized};
use super::side::Side;
use super::verdict::{Group, Reason, Verdict};
use crate::expand::{is_opaque_transform, transform_entries};
use crate::template::{Cursor, INCLUDE, Node, Resource, Scope, Step, is_plain_include, macro_call};

/// The types of resource that make stacks which are not nested ones.
const DEPLOYERS: [&str; 2] = ["AWS::CloudFormation::StackSet", "AWS::ServiceCatalog::CloudFormationProvisionedProduct"];

/// What a hidden part can do.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// It can make node groups, and change any.
    Template,
    /// It can make node groups.
    Resources,
    /// It is a loop that makes the node groups in its body.
    Loop,
}

struct Part {
    /// The path of its stack.
    stack: Rc<str>,
    /// What tells it from the other parts of its stack, and heads its verdict if it has one.
    name: Rc<str>,
    /// What it is, for a message.
    what: String,
    reach: Reach,
    definition: Node,
}

/// The hidden parts outside of node groups that the update may change.
pub struct HiddenParts {
    old: Vec<Part>,
    new: Vec<Part>,
    /// Why any group may change out of sight.
    pub doubts: Vec<Reason>,
}

impl HiddenParts {
    /// Finds the parts, and adds those that stay the same to `assumed`.
    pub fn of(changes: &Changes, assumed: &mut BTreeSet<String>) -> Self {
        let parts = |side: &Side| side.stacks.values().flat_map(|stack| template_parts(&stack.scope)).collect();
        let (mut old, mut new) = (parts(changes.old), parts(changes.new));
        remove_unchanged(&mut old, &mut new, changes, assumed);
        // Through parameters and outputs, a macro in one stack can reach the groups of any other.
        let mut doubts = BTreeSet::new();
        for part in new.iter().chain(&old).filter(|part| part.reach == Reach::Template) {
            if changes.old.stacks.contains_key(&part.stack) && changes.new.stacks.contains_key(&part.stack) {
                doubts.insert(part.doubt());
            }
        }
        Self { old, new, doubts: doubts.into_iter().map(|doubt| Verdict::Unknown.because(doubt)).collect() }
    }

    /// The reason, if there is one, why a group cannot be paired with its counterpart on the other side.
    pub fn obstacle_to_pairing(&self, old: Option<&Resource>, new: Option<&Resource>) -> Option<String> {
        let (group, other_side) = match (old, new) {
            (Some(_), Some(group)) => {
                let name = open_loop_around(group)?;
                let part = self.new.iter().find(|part| part.name == name && part.stack == *group.scope.path())?;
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
        Some(format!("only one side shows this group, and on the other it may be in {}", part.describe()))
    }

    /// A verdict for each part that may hold node groups which are not seen here.
    pub fn unseen_groups(&self) -> impl Iterator<Item = Group> {
        let parts = self.new.iter().chain(&self.old).filter(|part| part.reach != Reach::Loop);
        parts.map(|part| Group::unknown(&format!("{}{}", part.stack, part.name), part.doubt()))
    }
}

impl Part {
    /// The part that a `Fn::Transform` among the keys of a mapping stands for.
    fn include_in(owner: &Cursor, scope: &Scope, name: String) -> Option<Self> {
        owner.get(INCLUDE)?;
        let definition = normalized(&macro_call(owner));
        let place = if owner.path.steps().is_empty() { "the template".into() } else { owner.path.to_string() };
        let what = format!("what `{INCLUDE}` adds to {place}");
        Some(Self { stack: scope.path().clone(), name: name.into(), what, reach: Reach::Template, definition })
    }

    fn describe(&self) -> String {
        match self.stack.strip_suffix('/') {
            Some(stack) => format!("{} in `{stack}`", self.what),
            None => self.what.clone(),
        }
    }

    fn doubt(&self) -> String {
        format!("{} may change, and only CloudFormation can read it", self.describe())
    }
}

/// Takes out the parts that are the same on both sides and use nothing that changes, and adds them to `assumed`.
fn remove_unchanged(old: &mut Vec<Part>, new: &mut Vec<Part>, changes: &Changes, assumed: &mut BTreeSet<String>) {
    new.retain(|after| {
        let is_same = |before: &Part| {
            before.stack == after.stack && before.name == after.name && before.definition == after.definition
        };
        let Some(index) = old.iter().position(is_same) else { return true };
        if changes.of_expression(&after.stack, &after.definition).change.is_some() {
            return true;
        }
        old.remove(index);
        assumed.insert(after.describe());
        false
    });
}

fn template_parts(scope: &Scope) -> Vec<Part> {
    let template = scope.template();
    let part = |name, what, reach, definition| Part { stack: scope.path().clone(), name, what, reach, definition };
    let mut parts = Vec::from_iter(Part::include_in(template, scope, INCLUDE.into()));
    for entry in transform_entries(template) {
        let name = entry.get("Name").unwrap_or(entry).as_str().unwrap_or_default();
        if is_opaque_transform(name) {
            // A macro is sent the whole template, and like an include it may use any parameter.
            let definition = Node::call(INCLUDE, normalized(if is_plain_include(entry) { entry } else { template }));
            parts.push(part(name.into(), format!("what the transform `{name}` makes"), Reach::Template, definition));
        }
    }
    for section in ["Parameters", "Mappings", "Conditions"].into_iter().filter_map(|name| template.get(name)) {
        add_macros_beside_values(&section, scope, &mut parts);
    }
    for resource in scope.resources() {
        let (name, at) = (&resource.name, &resource.at);
        let (what, definition) = if &**name == INCLUDE {
            let section = template.node.get("Resources").filter(|section| section.get(INCLUDE).is_some());
            let call = section.map_or_else(|| Node::call(INCLUDE, at.node.clone()), macro_call);
            (format!("what `{INCLUDE}` adds to Resources"), normalized(&call))
        } else if resource.is_module() || DEPLOYERS.contains(&resource.kind()) {
            let fields = ["Type", "Properties"].map(|key| (key, at.node.get(key).map(normalized)));
            let what =
                if resource.is_module() { format!("the module `{name}`") } else { format!("what `{name}` deploys") };
            (what, Node::fields(fields))
        } else if resource.kind().is_empty() && at.get(INCLUDE).is_some() {
            (format!("what `{INCLUDE}` adds to Resources/{name}"), normalized(at))
        } else {
            continue;
        };
        parts.push(part(name.clone(), what, Reach::Resources, definition));
    }
    // The groups in a loop's own body stand for it in the report. Those of its nested stacks cannot.
    let stacks = scope.nested_stacks().map(|stack| (stack, Reach::Resources));
    for (resource, reach) in stacks.chain(scope.node_groups().map(|group| (group, Reach::Loop))) {
        if let Some(name) = open_loop_around(&resource)
            && parts.iter().all(|part| part.name != name)
            && let Some(at) = template.dig(&["Resources", &name])
        {
            parts.push(part(name.clone(), format!("the rounds of `{name}`"), reach, normalized(&at)));
        }
    }
    parts
}

/// An include only adds to a mapping, but any other macro is sent the values beside it, and can change them.
fn add_macros_beside_values(at: &Cursor, scope: &Scope, parts: &mut Vec<Part>) {
    let is_other_macro = at.get(INCLUDE).is_some_and(|call| !is_plain_include(&call));
    let children = at.children();
    if is_other_macro && children.len() > 1 {
        parts.extend(Part::include_in(at, scope, format!("{}/{INCLUDE}", at.path)));
    }
    for child in &children {
        add_macros_beside_values(child, scope, parts);
    }
}

/// The name of the outermost loop around a resource, if any loop around it is not unrolled.
fn open_loop_around(resource: &Resource) -> Option<Rc<str>> {
    match resource.at.path.steps()[..] {
        [_, Step::Key(name), ..] if resource.scope.in_loop() => Some(name.clone()),
        _ => None,
    }
}
