//! A template, and how it gets to CloudFormation.

use std::path::{Path, PathBuf};

use crate::manifest::ManifestEntry;
use crate::model::{Finding, Route, Rule};
use crate::template::{Document, Node, rewrite};
use crate::{expand, limits};

#[derive(Clone)]
pub struct Template {
    pub document: Document,
    /// Where it is on disk, for the files that it names.
    pub path: Option<PathBuf>,
    pub route: Route,
    /// Whether it names this macro under `Transform`.
    pub names_transform: bool,
}

impl Template {
    pub fn read(name: &str, path: Option<&Path>, bytes: &[u8]) -> Result<Self, Box<Finding>> {
        let document = Document::read(name, bytes, limits::TEMPLATE_BYTES);
        let document = document.map_err(|fault| Finding::unreadable(Rule::InvalidTemplate, fault))?;
        let root = &document.root;
        if root.get("Resources").is_none_or(|resources| resources.as_map().is_none()) {
            let site = root.get("Resources").unwrap_or_else(|| root.clone());
            let (message, help) =
                ("this is no CloudFormation template", "give a mapping that has a mapping of `Resources`");
            return Err(Finding::new(Rule::InvalidTemplate, &site, message, help).blocking().into());
        }
        Ok(Self::new(document, path))
    }

    pub(super) fn new(document: Document, path: Option<&Path>) -> Self {
        let names_transform = expand::has_transform(&document.root);
        Self { document, path: path.map(PathBuf::from), route: Route::Either, names_transform }
    }

    /// The template as CloudFormation sends it to the macro, which is without its `Transform` section.
    pub fn sent_to_macro(self) -> Self {
        Self { route: Route::Macro, names_transform: true, ..self }
    }

    /// The template as a manifest publishes it: expanded, or else byte for byte.
    pub(super) fn published_as(self, entry: &ManifestEntry) -> Self {
        Self { route: if entry.stated.expand { Route::Expand } else { Route::Macro }, ..self }
    }

    /// The names under its `Parameters`.
    pub fn parameter_names(&self) -> impl Iterator<Item = &str> {
        let section = self.document.root.node.get("Parameters").and_then(Node::as_map);
        section.into_iter().flat_map(|section| section.keys()).map(|name| &**name)
    }

    /// Its text, changed to hold `tree`. What the two have in common stays byte for byte.
    pub fn text_of(&self, tree: &Node) -> String {
        rewrite(&self.document, tree)
    }

    /// What a relative path in it starts from.
    pub fn folder(&self) -> &Path {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }
}
