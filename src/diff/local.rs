//! Makes a side of local files: expands a template, and the templates of the stacks below it.

use std::path::Path;

use super::side::{Parent, Side, Stack};
use super::unread::Unread;
use crate::engine::stack_template::{self, ChildOrigin, FromBucket, children_in_order};
use crate::engine::{self, Engine, Template};
use crate::expand::{PinStyle, transform_entries};
use crate::model::{Digest, Finding, ManifestOrigin, Report, Route, Rule};
use crate::native::PROPERTY;
use crate::rules::nested::passed_to;
use crate::rules::unpublished;
use crate::shorthand::{Resolved, SETTINGS, is_shorthand};
use crate::template::{Cursor, Deployment, Node, NodeKind, Parameter, Resource, Scope, is_plain_include};
use crate::{files, limits};

struct Loader<'a> {
    engine: &'a Engine,
    from_bucket: FromBucket,
    side: Side,
    /// The size of the children so far.
    bytes: usize,
}

impl Side {
    /// Resolves and emits a template and its children. The error says why one of them does not expand.
    pub async fn expand(engine: &Engine, template: &Template, from_bucket: FromBucket) -> Result<Self, Report> {
        let side = Self { local: engine.local.clone(), ..Self::default() };
        let mut loader = Loader { engine, from_bucket, side, bytes: 0 };
        loader.add(template, &Parent::Deployer(&engine.deployment)).await?;
        Ok(loader.side)
    }

    /// Whether expanding would leave a template's node groups as they are.
    pub fn is_plain(template: &Template) -> bool {
        let root = &template.document.root;
        let states_pin = |owner: &Cursor| owner.dig(&["Metadata", SETTINGS, "Pin"]).is_some();
        let has_list = |group: &Resource| group.property(PROPERTY).is_some_and(|at| is_shorthand(&at));
        let scope = Scope::new(root, &Deployment::default());
        !states_pin(root) && !scope.written_node_groups().iter().any(|group| states_pin(&group.at) || has_list(group))
    }
}

impl Loader<'_> {
    /// Adds a stack and all that are below it, and returns its scope.
    async fn add(&mut self, template: &Template, parent: &Parent<'_>) -> Result<Scope, Report> {
        let stack = self.expand(template, parent).await?;
        let scope = stack.scope.clone();
        self.side.stacks.insert(scope.path().clone(), stack);
        for child in children_in_order(&scope) {
            match self.template_of(&child, template).await {
                Ok(template) => {
                    let passed = |parameter: &Parameter| passed_to(&child, &parameter.name);
                    let inner = Box::pin(self.add(&template, &Parent::Stack(&child, &passed))).await?;
                    scope.link_outputs(&child.name, &inner);
                }
                Err(why) => {
                    self.side.unseen.insert(child.full_name(), why);
                }
            }
        }
        Ok(scope)
    }

    async fn expand(&mut self, template: &Template, parent: &Parent<'_>) -> Result<Stack, Report> {
        let root = &template.document.root;
        let (mut tree, mut unread) = (root.node.clone(), Unread::default());
        // Such a child is deployed as `publish` expanded it, and the macro never sees it.
        let is_published_expanded = template.route == Route::Expand;
        if !Side::is_plain(template) {
            let scope = parent.scope_of(root);
            let resolution = engine::resolve(self.engine, template, &scope).await;
            let style = if is_published_expanded { PinStyle::Portable } else { PinStyle::Literal };
            tree = resolution.emit(&scope, style).map_err(Report::of)?;
            self.note_manifests(&resolution.resolved);
            if resolution.objects.were_requested() {
                self.side.is_pinned_online = true;
            } else {
                self.side.pins_local_scripts = true;
                unread = Unread::of(&resolution.resolved.groups, style);
            }
        }
        if !transform_entries(if is_published_expanded { &tree } else { root }).is_empty() {
            tree = retyped(&tree);
        }
        if template.path.is_some() {
            tree = with_digests_of_includes(&tree, template.folder());
        }
        let file = template.path.as_ref().and_then(|path| path.canonicalize().ok());
        Ok(Stack { unread, file, ..Stack::new(&Cursor::root(tree), parent) })
    }

    /// Notes where the manifests that were used may not be those that the user means, or that the macro will read.
    fn note_manifests(&mut self, resolved: &Resolved) {
        for open in resolved.manifests.iter().filter(|open| open.catalog.origin == ManifestOrigin::Lock) {
            self.side.assumed.push(format!("the latest manifest of {}, as the lock has it", open.source.url));
        }
        let stale = resolved.findings.iter().filter(|finding| finding.rule == Rule::StaleLock).cloned();
        let unpublished = self.engine.local.iter().flat_map(|local| unpublished::in_sources(local, resolved));
        for Finding { rule, message, help, .. } in stale.chain(unpublished) {
            self.side.notes_on_manifests.insert(format!("{rule}: {message}. NEW uses what is published: {help}"));
        }
    }

    /// The template of a nested stack in this deployment. The error says why there is none, and what to do.
    async fn template_of(&mut self, stack: &Resource, parent: &Template) -> Result<Template, String> {
        let depth = stack.scope.path().matches('/').count();
        if let Some(limit) = limits::passed_by_nesting(self.side.stacks.len(), self.bytes, depth) {
            return Err(format!(
                "the nested stacks are past the limit of {limit}; run `check`, in case they nest without end"
            ));
        }
        let child = stack_template::find(self.engine, stack, parent.folder(), self.from_bucket).await?;
        self.bytes += child.size;
        let name = stack.full_name();
        self.side.has_stand_ins |= child.origin != ChildOrigin::Named;
        let is_unconfirmed = child.origin == ChildOrigin::Manifest && self.from_bucket == FromBucket::IfPossible;
        if is_unconfirmed || child.origin == ChildOrigin::Guessed {
            self.side.assumed.push(format!("the published template of `{name}`, for which the local file stood in"));
        }
        if child.origin == ChildOrigin::Guessed {
            self.side.guessed.insert(name);
        }
        Ok(child.template)
    }
}

/// Adds its digest to the `Location` of each include that is a local file, so that an edit of the file is a change.
fn with_digests_of_includes(node: &Node, folder: &Path) -> Node {
    let mut node = node.map_children(|child| with_digests_of_includes(child, folder));
    if is_plain_include(&node)
        && let Some(location) = node.get_mut("Parameters").and_then(|parameters| parameters.get_mut("Location"))
        && let Some(path) = location.as_str().filter(|path| !path.contains("://"))
        && let Ok(bytes) = files::read_regular(&folder.join(path), limits::TEMPLATE_BYTES)
    {
        *location = Node::text(format!("{path} with SHA-256 {}", Digest::of(&bytes).short()));
    }
    node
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
