//! The first stage: bytes into a template.

use std::path::{Path, PathBuf};

use crate::limits;
use crate::model::{Finding, Rule};
use crate::template::{Document, Node, rewrite};

#[derive(Clone)]
pub struct Template {
    pub document: Document,
    /// Where it is on disk, for the files that it names.
    pub path: Option<PathBuf>,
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
        Ok(Self { document, path: path.map(PathBuf::from) })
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
