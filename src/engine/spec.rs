//! A spec apart from any template: it is tried in a template of its own.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::expand::{self, FetchedObjects, PinStyle, Pins};
use crate::manifest::{Catalog, LocalManifest};
use crate::model::{Finding, Folder, ManifestOrigin, Rule, Source, Version};
use crate::native::PROPERTY;
use crate::shorthand::{self, ManifestProvider, SETTINGS, SOURCE};
use crate::template::{Cursor, Deployment, NODE_GROUP, Node, Scope, Site};

/// What a spec gives a node group that states nothing else.
pub struct SpecPreview {
    /// The expanded template. `None` if that takes more than the spec's own source, such as a parameter's value.
    pub expansion: Option<Node>,
    /// The names of its actions, and of the specs inside it.
    pub names: BTreeSet<Rc<str>>,
    /// The parameters, resources and conditions that a template must declare for it.
    pub needs: BTreeSet<Rc<str>>,
}

/// A template with one node group, which runs the spec of this name from the source `home`.
pub(super) fn template_that_uses(name: &str, spec: &Cursor, home: &Folder) -> Cursor {
    let actions = spec.holding(Node::list([spec.holding(Node::text(name)).node])).node;
    let group = Node::map([("Type", Node::text(NODE_GROUP)), ("Properties", Node::map([(PROPERTY, actions)]))]);
    let settings = Node::map([(SETTINGS, Node::map([(SOURCE, Node::text(home.to_string()))]))]);
    Cursor::root(Node::map([("Metadata", settings), ("Resources", Node::map([(name, group)]))]))
}

/// Expands a spec. `manifests` gives its source's latest manifest, or that of a release.
pub fn preview_spec(name: &str, manifests: &dyn Fn(Option<&Version>) -> Option<Rc<Catalog>>) -> Option<SpecPreview> {
    let anywhere = Folder { bucket: "source".into(), prefix: String::new() };
    let template = template_that_uses(name, manifests(None)?.spec(name)?, &anywhere);
    let scope = Scope::new(&template, &Deployment::default());
    let resolved = shorthand::resolve(&scope, &OneSource(manifests));
    let pins = Pins { objects: &FetchedObjects::default(), style: PinStyle::Portable };
    let actions = resolved.groups.iter().flat_map(|group| &group.actions);
    let undeclared = resolved.findings.iter().filter(|finding| finding.rule == Rule::UndefinedReference);
    Some(SpecPreview {
        expansion: expand::emit(&scope, &resolved, pins).ok(),
        names: actions.flat_map(|action| action.names_below(1)).collect(),
        needs: undeclared.flat_map(|finding| finding.parameters.iter().cloned()).collect(),
    })
}

struct OneSource<'a>(&'a dyn Fn(Option<&Version>) -> Option<Rc<Catalog>>);

impl ManifestProvider for OneSource<'_> {
    fn catalog(&self, _: &Source, release: Option<&Version>, site: &Site) -> Result<Rc<Catalog>, Box<Finding>> {
        self.0(release).ok_or_else(|| unavailable(site))
    }

    fn origin(&self, _: &Source) -> ManifestOrigin {
        ManifestOrigin::Bucket
    }

    fn file(&self, _: &str, site: &Site) -> Result<(String, Vec<u8>), Box<Finding>> {
        Err(unavailable(site))
    }

    fn local(&self) -> Option<&LocalManifest> {
        None
    }
}

fn unavailable(site: &Site) -> Box<Finding> {
    Finding::new(Rule::UnresolvedSource, site, "this is not in the spec's source", "publish it there").into()
}
