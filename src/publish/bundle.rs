//! All that a destination is to hold, and how a local manifest gives it.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use crate::engine::Checked;
use crate::manifest::{LocalManifest, ManifestEntry, Published, Role};
use crate::model::{Content, Digest, Version, file_name};
use crate::store::ObjectStore;
use crate::template::Site;

/// A published manifest with its exact bytes, which may hold keys that this version skips.
#[derive(Clone)]
pub struct Manifest {
    pub published: Published,
    pub bytes: Vec<u8>,
}

impl From<Published> for Manifest {
    fn from(published: Published) -> Self {
        Self { bytes: published.to_bytes(), published }
    }
}

/// When an object is written. Each phase ends before the next begins, so nothing names what is not there yet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Content,
    Release,
    Scripts,
    /// Apart from their scripts, or else two publishers could each win one of a pair and both stop.
    Companions,
    Manifest,
    Templates,
    Deletion,
}

/// A key, and the folder that it is in.
#[derive(Clone)]
pub struct Spot {
    pub shelf: ObjectStore,
    pub key: String,
}

impl Spot {
    pub fn new(shelf: &ObjectStore, key: impl Into<String>) -> Self {
        Self { shelf: shelf.clone(), key: key.into() }
    }

    pub fn url(&self) -> String {
        self.shelf.url(&self.key)
    }

    pub fn companion(&self) -> Self {
        Self::new(&self.shelf, companion_key(&self.key))
    }
}

pub fn companion_key(key: &str) -> String {
    format!("{key}.sha256")
}

/// As `sha256sum` prints it.
pub fn companion(key: &str, digest: Digest) -> Vec<u8> {
    format!("{digest}  {}\n", file_name(key)).into_bytes()
}

pub struct Item<'a> {
    pub spot: Spot,
    pub bytes: Cow<'a, [u8]>,
    pub phase: Phase,
}

pub struct Bundle<'a> {
    /// The project's folder at the destination.
    pub home: ObjectStore,
    /// There is none where only a release is staged.
    pub manifest: Option<Manifest>,
    pub releases: BTreeMap<Version, Manifest>,
    /// All but the manifests.
    pub items: Vec<Item<'a>>,
    pub obsolete: Vec<(Spot, Site)>,
    /// What it was made from, unless that is another published folder.
    pub local: Option<&'a LocalManifest>,
}

impl<'a> Bundle<'a> {
    /// Keys outside the project's folder go under `base`, and are left out if there is none.
    pub fn of_local(
        local: &'a LocalManifest,
        checked: &'a Checked,
        home: &ObjectStore,
        base: Option<&ObjectStore>,
    ) -> Self {
        let spot = |key: &str| match key.strip_prefix(&local.project) {
            Some(relative) => Some(Spot::new(home, relative)),
            None => base.map(|base| Spot::new(base, key)),
        };
        let published = published(local, checked);
        let release = |version| (version, Published { files: Vec::new(), ..published.clone() }.into());
        let sites = local.at.get("obsolete_keys").map(|list| list.items()).unwrap_or_default();
        let obsolete = local.obsolete.iter().zip(&sites).filter_map(|(key, at)| Some((spot(key)?, at.site())));
        let mut bundle = Self {
            home: home.clone(),
            releases: local.version.clone().map(release).into_iter().collect(),
            manifest: Some(published.into()),
            items: Vec::new(),
            obsolete: obsolete.collect(),
            local: Some(local),
        };
        for (entry, spot) in local.entries.iter().filter_map(|entry| Some((entry, spot(&entry.stated.key)?))) {
            let has_companion = entry.role == Role::Script && local.entry(&companion_key(&entry.stated.key)).is_none();
            if has_companion {
                let bytes = companion(&spot.key, entry.digest).into();
                bundle.items.push(Item { spot: spot.companion(), bytes, phase: Phase::Companions });
            }
            bundle.add_entry(entry, spot, checked.expanded.get(&entry.stated.key).unwrap_or(&entry.bytes));
        }
        checked.bodies.iter().for_each(|body| bundle.add_content(&body.content, &body.bytes));
        let mut seen = HashSet::new();
        bundle.items.retain(|item| seen.insert(item.spot.url()));
        bundle
    }

    fn add_entry(&mut self, entry: &ManifestEntry, spot: Spot, bytes: &'a [u8]) {
        if let (Role::Script, Some(key)) = (entry.role, &entry.relative) {
            self.add_content(&Content { key: key.clone(), sha256: entry.digest }, bytes);
        }
        let phase = if entry.role == Role::Template { Phase::Templates } else { Phase::Scripts };
        self.items.push(Item { spot, bytes: bytes.into(), phase });
    }

    fn add_content(&mut self, content: &Content, bytes: &'a [u8]) {
        let spot = Spot::new(&self.home, content.content_key());
        self.items.push(Item { spot, bytes: bytes.into(), phase: Phase::Content });
    }
}

/// Completes the published form with what only expanding could tell.
fn published(local: &LocalManifest, checked: &Checked) -> Published {
    let mut published = local.published();
    let helpers = published.scripts.iter_mut().flat_map(|script| &mut Rc::make_mut(script).helpers);
    for file in published.files.iter_mut().chain(helpers) {
        let expanded = local.entry_in_project(&file.key).and_then(|entry| checked.expanded.get(&entry.stated.key));
        file.sha256 = expanded.map_or(file.sha256, |bytes| Digest::of(bytes));
    }
    published.bodies = checked.bodies.iter().map(|body| body.content.clone()).collect();
    published
}
