//! What an expression depends on in its stack.

use std::rc::Rc;

use super::side::Stack;
use crate::template::names::{self, NameKind};
use crate::template::{Cursor, INCLUDE, NODE_GROUP, Node};

/// Something that an expression can depend on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Name {
    /// What `${name}` evaluates to, which may be made of the next two.
    Value(Rc<str>),
    /// What a parameter is given.
    Parameter(Rc<str>),
    /// `Resource` or `Resource.Attribute`, as CloudFormation gives it.
    Attribute(Rc<str>),
    Condition(Rc<str>),
    Mapping(Rc<str>),
    /// What includes, modules, and loops that are not unrolled, add to this section.
    Unlisted(&'static str),
    AnyMapping,
    /// Any parameter, condition or mapping.
    AnyInput,
    /// Any resource but a node group.
    AnyResource,
}

/// Stands for an attribute whose name is computed. No resource has it, so it depends on every property.
const ANY_ATTRIBUTE: &str = "*";

impl Name {
    /// What may define a name that a section of the template does not list.
    pub fn undefined(name: &str, section: &'static str) -> Vec<Self> {
        let has_loop_variable = name.contains('{');
        if has_loop_variable {
            vec![Self::Unlisted(section), Self::AnyInput, Self::AnyResource]
        } else {
            vec![Self::Unlisted(section)]
        }
    }

    /// The names that one of the last three kinds covers. An unchanged text cannot use what only one side defines.
    pub fn members(&self, old: &Stack, new: &Stack) -> Vec<Self> {
        let mut before = self.members_in(old);
        let after: std::collections::HashSet<_> = self.members_in(new).into_iter().collect();
        before.retain(|name| after.contains(name));
        before
    }

    fn members_in(&self, stack: &Stack) -> Vec<Self> {
        let scope = &stack.scope;
        let mut names = Vec::new();
        if *self == Self::AnyResource {
            for resource in stack.resources.values().filter(|resource| resource.kind() != NODE_GROUP) {
                names.push(Self::Attribute(format!("{}.{ANY_ATTRIBUTE}", resource.name).into()));
            }
            return names;
        }
        let mappings = scope.template().get("Mappings").map(|section| section.entries()).unwrap_or_default();
        names.extend(mappings.into_iter().filter(|(name, _)| &**name != INCLUDE).map(|(name, _)| Self::Mapping(name)));
        if *self == Self::AnyInput {
            names.extend(scope.parameters().map(|parameter| Self::Value(parameter.name.clone())));
            names.extend(scope.condition_names().filter(|name| &***name != INCLUDE).cloned().map(Self::Condition));
        }
        names
    }
}

/// What an expression depends on directly.
pub fn of(at: &Cursor) -> Vec<Name> {
    let mut found = Vec::new();
    names::each(at, &mut |used| {
        found.push(match used.kind {
            NameKind::Condition => Name::Condition(used.name.into()),
            NameKind::Value => Name::Value(used.name.into()),
            NameKind::Resource => {
                Name::Value(format!("{}.{}", used.name, used.attribute.as_deref().unwrap_or(ANY_ATTRIBUTE)).into())
            }
        });
    });
    add_other_names(at, &mut found);
    found
}

/// Adds the conditions under `Condition`, the mappings, and what includes and computed names may stand for.
fn add_other_names(at: &Cursor, found: &mut Vec<Name>) {
    if let Some(name) = at.node.get("Condition").and_then(Node::as_str) {
        found.push(Name::Condition(name.into()));
    }
    if at.get(INCLUDE).is_some() {
        found.extend([Name::AnyInput, Name::AnyResource]);
    }
    if let Some((function, argument)) = at.as_call() {
        let first = argument.as_list().and_then(<[_]>::first).unwrap_or(argument);
        match (function, first.as_str()) {
            ("Fn::FindInMap", Some(name)) => found.extend([Name::Mapping(name.into()), Name::Unlisted("Mappings")]),
            ("Fn::FindInMap", None) => found.extend([Name::AnyMapping, Name::Unlisted("Mappings")]),
            ("Ref" | "Fn::GetAtt" | "Fn::If", None) => found.extend([Name::AnyInput, Name::AnyResource]),
            _ => {}
        }
    }
    for child in at.children() {
        add_other_names(&child, found);
    }
}
