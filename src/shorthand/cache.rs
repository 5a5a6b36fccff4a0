//! What the node groups of one template share, so that each source is opened and each body is read once.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use indexmap::IndexMap;

use super::error::ResolveError;
use super::provider::OpenSource;
use crate::model::{Body, Contract, Source, Version};
use crate::template::{Cursor, Path};

/// A body, and the contract that its text implies.
pub type ReadBody = (Rc<Body>, Option<Rc<Contract>>);

#[derive(Default)]
pub struct Cache {
    /// By the place of the expression and its JSON, since a loop makes several expressions of one place.
    pub sources: HashMap<(Path, String), Result<Rc<Source>, ResolveError>>,
    pub manifests: IndexMap<(*const Source, Option<Version>), Result<OpenSource, ResolveError>>,
    /// The errors of sources that have been reported. The two maps above keep them alive.
    pub reported: HashSet<*const ResolveError>,
    /// By the address of the text, which the cursor keeps alive.
    pub inline_bodies: HashMap<*const u8, (Cursor, ReadBody)>,
    pub file_bodies: HashMap<String, ReadBody>,
}

impl Cache {
    /// The sources as last published. A release says nothing about what else is in its folder.
    pub fn latest_manifests(&self) -> Vec<OpenSource> {
        self.manifests.values().flatten().filter(|open| open.release.is_none()).cloned().collect()
    }
}
