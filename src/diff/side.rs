//! One side of a comparison: a tree of stacks as CloudFormation would hold them, in one deployment.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::rc::Rc;

use indexmap::IndexMap;

use super::replacement::ResourceType;
use super::resource::split_attribute;
use super::unread::{Unread, UnreadFields};
use crate::manifest::LocalManifest;
use crate::model::{Digest, encode_key};
use crate::template::{
    Case, Cases, Cursor, Deployment, INCLUDE, NODE_GROUP, Node, Parameter, Resource, Scope, SymbolicValue, Text, Value,
};

/// The stacks before the update, or those after it.
#[derive(Default)]
pub struct Side {
    /// By their paths. The outermost stack comes first, and its path is empty.
    pub(super) stacks: IndexMap<Rc<str>, Stack>,
    /// The nested stacks and groups that this side may create and that could not be read, each with the reason.
    pub(super) unseen: IndexMap<String, String>,
    /// The nested stacks whose files may not be what their URLs hold.
    pub(super) guessed: BTreeSet<String>,
    /// What a deployed stack tells of the values that its templates leave unknown, by the variables' ids.
    pub(super) deployed_values: HashMap<Rc<str>, String>,
    /// What was taken for granted in finding the templates.
    pub(super) assumed: Vec<String>,
    /// Whether any script was pinned to what its bucket holds now.
    pub is_pinned_online: bool,
    /// Whether any template was expanded with the local manifest's scripts.
    pub(super) pins_local_scripts: bool,
    /// Whether any nested template was read from a local file in place of its URL.
    pub has_stand_ins: bool,
    /// How the published manifests that were used differ from the local manifest and from the lock.
    pub(super) notes_on_manifests: BTreeSet<String>,
    pub(super) local: Option<Rc<LocalManifest>>,
}

pub struct Stack {
    /// The scope of its expanded template.
    pub scope: Scope,
    pub resources: IndexMap<Rc<str>, Resource>,
    /// By parameter. One that is left to the deployer and has no default is missing.
    pub given: HashMap<Rc<str>, Given>,
    pub unread: Unread,
    /// The real path of its template, if that is a local file.
    pub file: Option<PathBuf>,
}

/// What a parameter is given, even if that is a secret or a name in Parameter Store.
pub struct Given {
    pub value: SymbolicValue,
    pub known: Option<String>,
}

/// Where a stack's parameters get their values.
pub enum Parent<'a> {
    Deployer(&'a Deployment),
    /// The stack's resource in its parent, and what that passes to a parameter.
    Stack(&'a Resource, &'a dyn Fn(&Parameter) -> Cases),
}

impl Parent<'_> {
    pub fn scope_of(&self, template: &Cursor) -> Scope {
        match self {
            Self::Deployer(deployment) => Scope::new(template, deployment),
            Self::Stack(stack, passed) => stack.scope.nested(&stack.name, &stack.when(), template, passed),
        }
    }

    fn given_to(&self, parameter: &Parameter) -> Option<Given> {
        match self {
            Self::Deployer(deployment) => {
                let stated = deployment.parameters.get(&*parameter.name).map(String::as_str).or(parameter.default())?;
                Some(Given { value: SymbolicValue::Plain(Node::text(stated)), known: Some(stated.into()) })
            }
            Self::Stack(stack, passed) => {
                let with_default = |case: Case| match (&case.value, parameter.default()) {
                    (Value::Absent, Some(default)) => Case { value: Value::Text(Text::literal(default)), ..case },
                    _ => case,
                };
                let cases = Cases(passed(parameter).0.into_iter().map(with_default).collect());
                Some(Given { value: SymbolicValue::cases_with_variables(&cases, &stack.scope), known: cases.known() })
            }
        }
    }
}

impl Stack {
    /// A stack of a template that needs no more expanding.
    pub fn new(template: &Cursor, parent: &Parent) -> Self {
        let scope = parent.scope_of(template);
        let resources = scope.resources().map(|resource| (resource.name.clone(), resource)).collect();
        let mut given = HashMap::new();
        for parameter in scope.parameters() {
            given.extend(parent.given_to(parameter).map(|value| (parameter.name.clone(), value)));
        }
        Self { scope, resources, given, unread: Unread::default(), file: None }
    }
}

/// Whether a path of logical ids is another, or lies below it.
pub fn is_within(name: &str, outer: &str) -> bool {
    name.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Side {
    pub(super) fn root(&self) -> &Stack {
        &self.stacks[0]
    }

    /// Whether this is a parameter of the outermost stack.
    pub(super) fn declares(&self, parameter: &Rc<Parameter>) -> bool {
        self.root().scope.parameter(&parameter.name).is_some_and(|own| Rc::ptr_eq(own, parameter))
    }

    pub(super) fn resource(&self, stack: &str, name: &str) -> Option<&Resource> {
        self.stacks.get(stack)?.resources.get(name)
    }

    /// Whether this side may have a resource with this logical id, also where that cannot be seen.
    pub(super) fn may_create(&self, stack: &str, name: &str) -> bool {
        let Some(found) = self.stacks.get(stack) else {
            return self.unseen.keys().any(|unseen| is_within(stack, unseen));
        };
        match found.resources.get(name) {
            Some(resource) => resource.when().known() != Some(false),
            None => found.resources.contains_key(INCLUDE) || !found.scope.open_loops().is_empty(),
        }
    }

    pub(super) fn given(&self, stack: &str, parameter: &str) -> Option<&Given> {
        self.stacks.get(stack)?.given.get(parameter)
    }

    /// Whether `Resource` or `Resource.Attribute` is known to be an id.
    pub(super) fn is_id(&self, stack: &str, name: &str) -> bool {
        let (name, attribute) = split_attribute(name);
        let known_type = self.resource(stack, name).and_then(|resource| ResourceType::named(resource.kind()));
        known_type.is_some_and(|known_type| known_type.is_id(attribute))
    }

    /// The resources of one type in all the stacks, each under its stack's path and its logical id.
    pub(super) fn resources_of_type(&self, kind: &str) -> IndexMap<String, &Resource> {
        let resources = self.stacks.values().flat_map(|stack| stack.resources.values());
        let of_type = resources.filter(|resource| resource.kind() == kind);
        of_type.map(|resource| (resource.full_name(), resource)).collect()
    }

    pub(super) fn groups(&self) -> IndexMap<String, &Resource> {
        self.resources_of_type(NODE_GROUP)
    }

    /// The fields that were not read for a group's actions.
    pub(super) fn unread(&self, group: &Resource) -> &UnreadFields {
        self.stacks[&**group.scope.path()].unread.in_group(&group.name)
    }

    /// The bytes that this side's manifest publishes at a plain location, in any copy of its folder.
    pub(super) fn bytes_at(&self, url: &str) -> Option<Digest> {
        let ends_with = |key: &str| url.strip_suffix(key).is_some_and(|folder| folder.ends_with(['/', '}']));
        let mut longest_match = None;
        for entry in &self.local.as_ref()?.entries {
            if let Some(key) = &entry.relative
                && (ends_with(key) || ends_with(&encode_key(key)))
            {
                longest_match = longest_match.max(Some((key.len(), entry.digest().ok())));
            }
        }
        longest_match?.1
    }
}
