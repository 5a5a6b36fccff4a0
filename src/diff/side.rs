//! One side of a comparison: a template as CloudFormation would hold it, in one deployment.

use std::rc::Rc;

use indexmap::IndexMap;

use super::unread::Unread;
use crate::engine::{self, Engine, Template};
use crate::expand::PinStyle;
use crate::manifest::LocalManifest;
use crate::model::{Digest, Report, encode_key};
use crate::native::PROPERTY;
use crate::shorthand::{SETTINGS, is_shorthand};
use crate::template::{Cursor, Node, Resource, Scope};

pub struct Side {
    pub(super) scope: Scope,
    pub(super) unread: Unread,
    local: Option<Rc<LocalManifest>>,
}

impl Side {
    /// The error says why the template does not expand.
    pub async fn expand(engine: &Engine, template: &Template) -> Result<Self, Report> {
        let root = &template.document.root;
        if Self::is_plain(template) {
            return Ok(Self::of(engine, root.node.clone(), Unread::default()));
        }
        let scope = Scope::new(root, &engine.deployment);
        let resolution = engine::resolve(engine, template, &scope).await;
        let output = resolution.emit(&scope, PinStyle::Literal).map_err(Report::of)?;
        let is_offline = !resolution.objects.were_requested();
        let unread = if is_offline { Unread::of(&resolution.resolved.groups) } else { Unread::default() };
        Ok(Self::of(engine, output, unread))
    }

    /// Whether expanding would leave its node groups as they are.
    pub fn is_plain(template: &Template) -> bool {
        let root = &template.document.root;
        let states_pin = |owner: &Cursor| owner.dig(&["Metadata", SETTINGS, "Pin"]).is_some();
        let has_list = |group: &Resource| group.property(PROPERTY).is_some_and(|at| is_shorthand(&at));
        let groups = groups(&Scope::new(root, &Default::default()));
        !states_pin(root) && !groups.values().any(|group| states_pin(&group.at) || has_list(group))
    }

    fn of(engine: &Engine, tree: Node, unread: Unread) -> Self {
        Self { scope: Scope::new(&Cursor::root(tree), &engine.deployment), unread, local: engine.local.clone() }
    }

    pub(super) fn groups(&self) -> IndexMap<Rc<str>, Resource> {
        groups(&self.scope)
    }

    pub(super) fn stacks(&self) -> Vec<Rc<str>> {
        self.scope.nested_stacks().map(|stack| stack.name).collect()
    }

    /// The bytes that this side's manifest publishes at a plain location, in any copy of its folder.
    pub(super) fn bytes_at(&self, url: &str) -> Option<Digest> {
        let keys = self.local.iter().flat_map(|local| &local.entries).filter_map(|entry| {
            let key = entry.relative.as_ref()?;
            let is_there = [key.to_string(), encode_key(key)]
                .iter()
                .any(|key| url.strip_suffix(key).is_some_and(|folder| folder.ends_with(['/', '}'])));
            is_there.then_some((key.len(), entry.digest))
        });
        keys.max().map(|(_, digest)| digest)
    }
}

fn groups(scope: &Scope) -> IndexMap<Rc<str>, Resource> {
    scope.node_groups().map(|group| (group.name.clone(), group)).collect()
}
