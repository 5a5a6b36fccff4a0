//! One side of a comparison: a template as CloudFormation would hold it, in one deployment.

use std::rc::Rc;

use indexmap::IndexMap;

use super::unread::Unread;
use crate::engine::{self, Engine, Template};
use crate::expand::{PinStyle, transform_entries};
use crate::manifest::LocalManifest;
use crate::model::{Digest, Report, encode_key};
use crate::native::PROPERTY;
use crate::shorthand::{SETTINGS, is_shorthand};
use crate::template::{Cursor, Deployment, Node, NodeKind, Resource, Scope};

/// The template before the update, or the one after it.
pub struct Side {
    pub(super) scope: Scope,
    pub(super) unread: Unread,
    local: Option<Rc<LocalManifest>>,
}

impl Side {
    /// Resolves and emits a template. The error says why the template does not expand.
    pub async fn expand(engine: &Engine, template: &Template) -> Result<Self, Report> {
        let root = &template.document.root;
        let side = |tree: &Node, unread| {
            let tree = if transform_entries(root).is_empty() { tree.clone() } else { retyped(tree) };
            Self { scope: Scope::new(&Cursor::root(tree), &engine.deployment), unread, local: engine.local.clone() }
        };
        if Self::is_plain(template) {
            return Ok(side(root, Unread::default()));
        }
        let scope = Scope::new(root, &engine.deployment);
        let resolution = engine::resolve(engine, template, &scope).await;
        let output = resolution.emit(&scope, PinStyle::Literal).map_err(Report::of)?;
        let is_offline = !resolution.objects.were_requested();
        let unread = if is_offline { Unread::of(&resolution.resolved.groups) } else { Unread::default() };
        Ok(side(&output, unread))
    }

    /// Whether expanding would leave its node groups as they are.
    pub fn is_plain(template: &Template) -> bool {
        let root = &template.document.root;
        let states_pin = |owner: &Cursor| owner.dig(&["Metadata", SETTINGS, "Pin"]).is_some();
        let has_list = |group: &Resource| group.property(PROPERTY).is_some_and(|at| is_shorthand(&at));
        let scope = Scope::new(root, &Deployment::default());
        !states_pin(root) && !scope.written_node_groups().iter().any(|group| states_pin(&group.at) || has_list(group))
    }

    /// The node groups by their logical ids, with loops unrolled.
    pub(super) fn groups(&self) -> IndexMap<Rc<str>, Resource> {
        self.scope.node_groups().map(|group| (group.name.clone(), group)).collect()
    }

    /// The bytes that this side's manifest publishes at a plain location, in any copy of its folder.
    pub(super) fn bytes_at(&self, url: &str) -> Option<Digest> {
        let ends_with = |key: &str| url.strip_suffix(key).is_some_and(|folder| folder.ends_with(['/', '}']));
        let mut longest_match = None;
        for entry in &self.local.as_ref()?.entries {
            if let Some(key) = &entry.relative
                && (ends_with(key) || ends_with(&encode_key(key)))
            {
                longest_match = longest_match.max(Some((key.len(), entry.digest)));
            }
        }
        longest_match.map(|(_, digest)| digest)
    }
}

/// A tree as CloudFormation reads it in a template with any transform: an unquoted `0770` is `504`, and `25.10` is `25.1`.
fn retyped(node: &Node) -> Node {
    match &node.kind {
        NodeKind::Typed { json, .. } => {
            Node { kind: NodeKind::Typed { spelling: json.clone(), json: json.clone() }, ..node.clone() }
        }
        _ => node.map_children(retyped),
    }
}
