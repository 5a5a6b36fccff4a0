//! The templates of nested stacks, each read once.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Template;
use crate::files::read_limited;
use crate::limits;
use crate::manifest::{LocalManifest, ManifestEntry};
use crate::model::Finding;

#[derive(Default)]
pub struct Children {
    read: RefCell<HashMap<PathBuf, Rc<Child>>>,
    /// The templates that this command also checks by themselves.
    expected: RefCell<HashSet<PathBuf>>,
    /// The position of each manifest entry, by its real path.
    entries: OnceCell<HashMap<PathBuf, usize>>,
}

pub struct Child {
    pub template: Result<Template, Box<Finding>>,
    pub size: usize,
    /// It is published as plain CloudFormation.
    pub is_expanded: bool,
    pub is_checked_alone: bool,
    /// What is found in it with no parent, once that has been asked.
    pub own_findings: RefCell<Option<Rc<[Finding]>>>,
}

impl Children {
    pub fn expect<'a>(&self, paths: impl Iterator<Item = &'a Path>) {
        self.expected.borrow_mut().extend(paths.filter_map(|path| path.canonicalize().ok()));
    }

    pub fn get(&self, path: &Path, local: Option<&LocalManifest>) -> io::Result<Rc<Child>> {
        let real = path.canonicalize()?;
        if let Some(child) = self.read.borrow().get(&real) {
            return Ok(child.clone());
        }
        let entry = local.and_then(|local| self.entry(&real, local));
        let (path, bytes) = match entry {
            Some(entry) => (entry.path.clone(), entry.bytes.clone()),
            None if real.is_file() => (
                path.strip_prefix(".").unwrap_or(path).components().collect(),
                read_limited(File::open(&real)?, limits::TEMPLATE_BYTES)?,
            ),
            None => return Err(io::Error::other("it is not a file")),
        };
        let child = Rc::new(Child {
            template: Template::read(&path.display().to_string(), Some(&path), &bytes),
            size: bytes.len(),
            is_expanded: entry.is_some_and(|entry| entry.stated.expand),
            is_checked_alone: self.expected.borrow().contains(&real),
            own_findings: RefCell::default(),
        });
        self.read.borrow_mut().insert(real, child.clone());
        Ok(child)
    }

    fn entry<'a>(&self, real: &Path, local: &'a LocalManifest) -> Option<&'a ManifestEntry> {
        let index = |(position, entry): (usize, &ManifestEntry)| Some((entry.path.canonicalize().ok()?, position));
        let entries = self.entries.get_or_init(|| local.entries.iter().enumerate().filter_map(index).collect());
        local.entries.get(*entries.get(real)?)
    }
}
