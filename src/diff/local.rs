//! Makes a side of local files: expands a template, and the templates of the stacks below it.

use std::path::{Path, PathBuf};

use super::pair::open_names;
use super::side::{Parent, Side, Stack, children_in_order};
use super::unread::Unread;
use crate::engine::{self, Engine, Template};
use crate::expand::{PinStyle, transform_entries};
use crate::model::{Digest, Finding, Group, Location, Publication, Report, Request, Route, Target};
use crate::native::PROPERTY;
use crate::rules::Linted;
use crate::rules::nested::{Address, passed_to};
use crate::shorthand::{SETTINGS, is_shorthand};
use crate::template::{
    Case, Cursor, Deployment, Node, NodeKind, Parameter, Pseudo, Resource, Scope, Text, Unknown, Value,
    is_plain_include,
};
use crate::{files, limits};

/// What stands for a child that is not a local file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RemoteChildren {
    /// Nothing. What a URL holds today need not be what was deployed from it.
    Unknown,
    /// What its bucket holds, if the engine is online.
    FromBucket,
}

struct Loader<'a> {
    engine: &'a Engine,
    remote_children: RemoteChildren,
    side: Side,
    /// The size of the children so far.
    bytes: usize,
}

impl Side {
    /// Resolves and emits a template and its children. The error says why one of them does not expand.
    pub async fn expand(engine: &Engine, template: &Template, remote_children: RemoteChildren) -> Result<Self, Report> {
        let side = Self { local: engine.local.clone(), ..Self::default() };
        let mut loader = Loader { engine, remote_children, side, bytes: 0 };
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
                    self.side.unseen.insert(format!("{}{}", scope.path(), child.name), why);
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
            if resolution.objects.were_requested() {
                self.side.is_pinned_online = true;
                self.note_unpublished_scripts(&resolution.resolved.groups);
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

    fn note_unpublished_scripts(&mut self, groups: &[Group]) {
        let Some(local) = &self.engine.local else { return };
        for action in groups.iter().flat_map(|group| &group.actions) {
            if let Target::Listed { released: false, .. } = action.script.target
                && let Some(Publication { content, .. }) = action.script.publication()
                && let Some(entry) = local.entries.iter().find(|entry| entry.relative.as_ref() == Some(&content.key))
                && entry.digest != content.sha256
                && action.when.known() != Some(false)
            {
                self.side.unpublished.insert(entry.file_name());
            }
        }
    }

    /// The template of a nested stack in this deployment. The error says why there is none, and what to do.
    async fn template_of(&mut self, stack: &Resource, parent: &Template) -> Result<Template, String> {
        self.check_limits(stack)?;
        let location = stack.template_location().ok_or("it does not say where its template is")?;
        let mut cases = stack.scope.evaluate(&location).0;
        cases.retain(|case| stack.when().and(&case.when).known() != Some(false));
        let (mut files, mut linted) = (Vec::<Option<PathBuf>>::new(), Linted::default());
        for case in &cases {
            let address = Address::of(stack, case.clone(), None, self.engine.local.as_deref(), &mut linted);
            files.push(address.file(parent.folder()).map(|path| path.canonicalize().unwrap_or(path)));
        }
        files.dedup();
        let name = format!("{}{}", stack.scope.path(), stack.name);
        match (&files[..], &cases[..]) {
            ([Some(path)], _) => {
                let urls: Vec<_> = cases.iter().filter_map(url_in).collect();
                let is_guess = !linted.unchecked.is_empty() || urls.iter().any(|url| !names_one_object(url));
                if is_guess || (!urls.is_empty() && self.engine.is_online()) {
                    let what = format!("the published template of `{name}`, for which the local file stood in");
                    self.side.assumed.push(what);
                }
                if is_guess {
                    self.side.guessed.insert(name);
                }
                self.read_file(path)
            }
            ([None], [case]) if let Some(template) = self.read_from_bucket(case).await => template,
            ([None], _) => {
                let why = linted.unchecked.first().map_or("its template is no local file", |item| &item.why);
                Err(format!("{why}; {}", self.remedy()))
            }
            _ => {
                let choices: Vec<_> = cases.iter().map(|case| case.when.given_values()).collect();
                let open = open_names(&Vec::from_iter(&choices));
                Err(format!("which template it is made from depends on {open}; give that a value"))
            }
        }
    }

    fn remedy(&self) -> &'static str {
        match self.remote_children {
            RemoteChildren::Unknown => "pass --old-manifest, or --stack to read what is deployed",
            RemoteChildren::FromBucket => "pass the manifest that publishes it, or --online to read it from S3",
        }
    }

    fn check_limits(&self, stack: &Resource) -> Result<(), String> {
        let limit = if stack.scope.path().matches('/').count() >= limits::NESTING_DEPTH {
            format!("{} levels", limits::NESTING_DEPTH)
        } else if self.side.stacks.len() > limits::NESTED_STACKS {
            format!("{} stacks", limits::NESTED_STACKS)
        } else if self.bytes > limits::NESTED_BYTES {
            format!("{} MiB of templates", limits::NESTED_BYTES >> 20)
        } else {
            return Ok(());
        };
        Err(format!("the nested stacks are past the limit of {limit}; run `check`, in case they nest without end"))
    }

    fn read_file(&mut self, path: &Path) -> Result<Template, String> {
        let child = self.engine.children.get(path, self.engine.local.as_deref());
        let child = child.map_err(|error| format!("{} cannot be read: {error}", path.display()))?;
        self.bytes += child.size;
        child.template.clone().map_err(|fault| unreadable(&fault))
    }

    /// `None` unless this side may read the bucket and the URL is known to be in one.
    async fn read_from_bucket(&mut self, case: &Case) -> Option<Result<Template, String>> {
        let store = self.engine.store().filter(|_| self.remote_children == RemoteChildren::FromBucket)?;
        let Value::Text(text) = &case.value else { return None };
        let url = text.known()?;
        // CloudFormation reads a template with the deployer's credentials, whatever the form of its URL.
        let location = Location::S3(Location::parse(&url).ok()?.object()?.clone());
        let template = match store.get(&Request { location, version_id: None }, limits::TEMPLATE_BYTES).await {
            Ok(fetched) => {
                self.bytes += fetched.bytes.len();
                Template::read(&url, None, &fetched.bytes).map_err(|fault| unreadable(&fault))
            }
            Err(error) => Err(format!("{url} {error}")),
        };
        Some(template.map(|template| Template { route: Route::Macro, ..template }))
    }
}

fn url_in(case: &Case) -> Option<&Text> {
    let Value::Text(text) = &case.value else { return None };
    Some(text).filter(|text| text.as_literal().is_none_or(|path| path.contains("://")))
}

/// Whether all is known of a URL but what the stack's Region decides.
fn names_one_object(url: &Text) -> bool {
    let is_regional = |kind: &Unknown| matches!(kind, Unknown::Pseudo(Pseudo::Region | Pseudo::UrlSuffix));
    url.variables().all(|variable| variable.known().is_some() || is_regional(&variable.kind))
}

/// Adds its digest to the `Location` of each include that is a local file, so that an edit of the file is a change.
fn with_digests_of_includes(node: &Node, folder: &Path) -> Node {
    let mut node = node.map_children(|child| with_digests_of_includes(child, folder));
    if node.get("Name").is_some()
        && is_plain_include(&node)
        && let Some(location) = node.get_mut("Parameters").and_then(|parameters| parameters.get_mut("Location"))
        && let Some(path) = location.as_str().filter(|path| !path.contains("://"))
        && let Ok(bytes) = files::read_regular(&folder.join(path), limits::TEMPLATE_BYTES)
    {
        *location = Node::text(format!("{path} with SHA-256 {}", Digest::of(&bytes).short()));
    }
    node
}

/// The file is not quoted: a `TemplateURL` can name any file on the machine, and a report may be public.
fn unreadable(fault: &Finding) -> String {
    format!("{}, line {}: {}", fault.site.span.file_name(), fault.site.span.position().0, fault.message)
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
