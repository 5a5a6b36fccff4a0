//! What resolving needs from outside a template. The engine provides it, so no I/O happens here.

use std::rc::Rc;

use crate::manifest::{Catalog, LocalManifest};
use crate::model::{Finding, Source, Version};
use crate::template::Site;

pub trait Library {
    /// The manifest of a source, or of one of its releases. `site` is what asks for it.
    fn catalog(&self, source: &Source, release: Option<&Version>, site: &Site) -> Result<Rc<Catalog>, Fault>;

    /// Whether the objects of a source are read from its bucket.
    fn reads(&self, source: &Source) -> bool;

    /// The name and bytes of the file that a `File` action names.
    fn file(&self, path: &str, site: &Site) -> Result<(String, Vec<u8>), Fault>;

    fn local(&self) -> Option<&LocalManifest>;

    /// Whether the template is only checked. Then an unknown value stops nothing, and script text is read.
    fn only_checks(&self) -> bool;
}

/// Why an action is left out.
pub enum Fault {
    Found(Box<Finding>),
    /// The cause has been reported, or is a manifest that has yet to be fetched.
    Silent,
}

impl From<Finding> for Fault {
    fn from(finding: Finding) -> Self {
        Self::Found(Box::new(finding))
    }
}
