//! All that a destination is to hold, and how it is made from a local manifest.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use super::object_ref::{ObjectRef, companion_key};
use crate::engine::Checked;
use crate::manifest::{self, LocalManifest, ManifestEntry, Published, PublishedBody, Role};
use crate::model::{Content, Digest, Version, file_name};
use crate::shell;
use crate::store::ObjectStore;
use crate::template::Site;

/// A published manifest with its exact bytes, which may hold keys that this version skips.
#[derive(Clone)]
pub struct ManifestFile {
    pub published: Published,
    pub bytes: Vec<u8>,
}

impl From<Published> for ManifestFile {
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
    /// If these were written with their scripts, two publishers could each win one of a pair, and both would stop.
    Companions,
    Manifest,
    Templates,
    Deletion,
}

/// The bytes that one key is to hold.
pub struct BundleObject<'a> {
    pub target: ObjectRef,
    pub bytes: Cow<'a, [u8]>,
    pub phase: Phase,
}

impl BundleObject<'_> {
    /// The companion of a script that has this digest.
    pub fn companion_of(script: &ObjectRef, digest: Digest) -> Self {
        Self {
            target: script.companion(),
            bytes: companion_bytes(&script.key, digest).into(),
            phase: Phase::Companions,
        }
    }
}

/// What a script's companion holds: a line as `sha256sum` prints it.
pub fn companion_bytes(script_key: &str, digest: Digest) -> Vec<u8> {
    format!("{digest}  {}\n", file_name(script_key)).into_bytes()
}

/// All that a destination is to hold.
pub struct Bundle<'a> {
    /// The project's folder at the destination.
    pub destination: ObjectStore,
    /// The new `manifest.json`. There is none when only releases are mirrored.
    pub manifest: Option<ManifestFile>,
    pub releases: BTreeMap<Version, ManifestFile>,
    /// Every object but the manifests.
    pub objects: Vec<BundleObject<'a>>,
    /// The objects to delete, each with its place in `obsolete_keys`.
    pub obsolete: Vec<(ObjectRef, Site)>,
    /// The manifest that it was made from. A mirror has none.
    pub local: Option<&'a LocalManifest>,
}

impl<'a> Bundle<'a> {
    /// The bundle that publishes a local manifest.
    ///
    /// Keys outside the project's folder go under `base`, and are left out if there is none.
    pub fn of_local(
        local: &'a LocalManifest,
        checked: &'a Checked,
        destination: &ObjectStore,
        base: Option<&ObjectStore>,
    ) -> Self {
        let target_of = |key: &str| match key.strip_prefix(&local.project) {
            Some(relative) => Some(ObjectRef::new(destination, relative)),
            None => base.map(|base| ObjectRef::new(base, key)),
        };
        let published = published_manifest(local, checked);
        let mut releases = BTreeMap::new();
        if let Some(version) = &local.version {
            releases.insert(version.clone(), Published { files: Vec::new(), ..published.clone() }.into());
        }
        let mut bundle = Self {
            destination: destination.clone(),
            manifest: Some(published.into()),
            releases,
            objects: Vec::new(),
            obsolete: Vec::new(),
            local: Some(local),
        };

        let obsolete_list = local.at.get("obsolete_keys").map(|list| list.items()).unwrap_or_default();
        for (key, at) in local.obsolete.iter().zip(&obsolete_list) {
            if let Some(target) = target_of(key) {
                bundle.obsolete.push((target, at.site()));
            }
        }
        for entry in &local.entries {
            let key = &entry.stated.key;
            let Some(target) = target_of(key) else { continue };
            let lists_own_companion = local.entry(&companion_key(key)).is_some();
            if entry.role == Role::Script && !lists_own_companion {
                bundle.objects.push(BundleObject::companion_of(&target, entry.digest));
            }
            bundle.add_entry(entry, target, checked.expanded.get(key).unwrap_or(&entry.bytes));
        }
        for body in &checked.bodies {
            bundle.add_content(&body.content, &body.bytes);
        }
        let mut seen = HashSet::new();
        bundle.objects.retain(|object| seen.insert(object.target.url()));
        bundle
    }

    fn add_entry(&mut self, entry: &ManifestEntry, target: ObjectRef, bytes: &'a [u8]) {
        if let (Role::Script, Some(key)) = (entry.role, &entry.relative) {
            self.add_content(&Content { key: key.clone(), sha256: entry.digest }, bytes);
        }
        let phase = if entry.role == Role::Template { Phase::Templates } else { Phase::Scripts };
        self.objects.push(BundleObject { target, bytes: bytes.into(), phase });
    }

    fn add_content(&mut self, content: &Content, bytes: &'a [u8]) {
        let target = ObjectRef::new(&self.destination, content.content_key());
        self.objects.push(BundleObject { target, bytes: bytes.into(), phase: Phase::Content });
    }
}

/// The published form of a local manifest, with the bodies and the digests of the templates that were expanded.
fn published_manifest(local: &LocalManifest, checked: &Checked) -> Published {
    let mut published = local.published();
    let helpers = published.scripts.iter_mut().flat_map(|script| &mut Rc::make_mut(script).helpers);
    for file in published.files.iter_mut().chain(helpers) {
        if let Some(entry) = local.entry_in_project(&file.key)
            && let Some(expanded) = checked.expanded.get(&entry.stated.key)
        {
            file.sha256 = Digest::of(expanded);
        }
    }
    for body in &checked.bodies {
        let Content { key, sha256 } = body.content.clone();
        let contract = manifest::infer(&shell::analyse(&body.bytes)).map(Rc::new);
        published.bodies.push(PublishedBody { key, sha256, contract });
    }
    published
}
