//! The stages, in order: read, fetch manifests, resolve, fetch objects, pin, check, render.

mod read;

use std::collections::HashMap;
use std::rc::Rc;

pub use read::Template;

use crate::manifest::Local;
use crate::model::{Body, Key, Report, Severity};
use crate::store::Store;
use crate::template::Deployment;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Host {
    Macro,
    CommandLine,
}

/// What the engine may read beyond local files.
#[derive(Clone)]
pub enum Reach {
    /// The local manifest stands in for its source.
    Offline,
    Online(Rc<dyn Store>),
    /// The local manifest stands in for the source that it is about to become. Others are read.
    Publishing(Rc<dyn Store>),
}

pub struct Engine {
    pub host: Host,
    pub reach: Reach,
    pub local: Option<Rc<Local>>,
    pub deployment: Deployment,
    /// Beats each template's `FailOn`.
    pub fail_on: Option<Severity>,
}

/// What is needed to publish the local manifest.
#[derive(Default)]
pub struct Checked {
    pub report: Report,
    /// The `Inline` and `File` bodies of its specs and templates, and of the further templates.
    pub bodies: Vec<Rc<Body>>,
    /// What to publish for each entry with `expand`, by its key.
    pub expanded: HashMap<Key, Vec<u8>>,
}

impl Engine {
    pub fn new(host: Host, reach: Reach) -> Self {
        Self { host, reach, local: None, deployment: Deployment::default(), fail_on: None }
    }

    /// Every rule, through nested stacks.
    pub async fn check(&self, _templates: &[Template]) -> Report {
        todo!()
    }

    /// Checks all that the local manifest publishes, and further templates.
    pub async fn check_manifest(&self, _further: &[Template]) -> Checked {
        todo!()
    }
}
