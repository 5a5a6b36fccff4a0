//! All that a destination is to hold, and how it is made from a local manifest.

use std::collections::{BTreeMap, HashSet};

use super::object_ref::{ObjectRef, companion_key};
use crate::engine::Checked;
use crate::manifest::{LocalManifest, ManifestEntry, Pinned, Published, Role};
use crate::model::{Content, Digest, Fetched, Version, file_name};
use crate::problem::Problem;
use crate::store::{ObjectStore, Payload};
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

/// The bytes that one key is to hold. Only those that this tool made are in memory.
pub struct BundleObject {
    pub target: ObjectRef,
    pub digest: Digest,
    pub source: ByteSource,
    pub phase: Phase,
}

pub enum ByteSource {
    Local(Payload),
    /// An object of this size in a published folder.
    Object(ObjectRef, usize),
}

impl BundleObject {
    pub fn of_bytes(target: ObjectRef, bytes: Vec<u8>, phase: Phase) -> Self {
        Self { target, digest: Digest::of(&bytes), source: ByteSource::Local(Payload::Bytes(bytes)), phase }
    }

    /// A copy of the object `from`, as it was `found`.
    pub fn copy_of(from: ObjectRef, found: &Fetched, target: ObjectRef, phase: Phase) -> Self {
        Self { target, digest: found.digest, source: ByteSource::Object(from, found.size), phase }
    }

    /// The companion of a script that has this digest.
    pub fn companion_of(script: &ObjectRef, digest: Digest) -> Self {
        Self::of_bytes(script.companion(), companion_bytes(&script.key, digest), Phase::Companions)
    }

    fn of_file(entry: &ManifestEntry, target: ObjectRef, phase: Phase) -> Result<Self, Problem> {
        Ok(Self {
            target,
            digest: entry.digest()?,
            source: ByteSource::Local(Payload::File(entry.path.clone())),
            phase,
        })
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
    pub objects: Vec<BundleObject>,
    /// The scripts and bodies among those that are there only because a template is pinned to them.
    pub template_pins: Vec<Pinned>,
    /// The objects to delete, each with its place in `obsolete_keys`.
    pub obsolete: Vec<(ObjectRef, Site)>,
    /// The manifest that it was made from. A mirror has none.
    pub local: Option<&'a LocalManifest>,
}

impl<'a> Bundle<'a> {
    pub(super) fn empty(destination: &ObjectStore) -> Self {
        Self {
            destination: destination.clone(),
            manifest: None,
            releases: BTreeMap::new(),
            objects: Vec::new(),
            template_pins: Vec::new(),
            obsolete: Vec::new(),
            local: None,
        }
    }

    /// The bundle that publishes a local manifest.
    ///
    /// Keys outside the project's folder go under `base`, and are left out if there is none.
    pub fn of_local(
        local: &'a LocalManifest,
        checked: &Checked,
        destination: &ObjectStore,
        base: Option<&ObjectStore>,
    ) -> Result<Self, Problem> {
        let target_of = |key: &str| match key.strip_prefix(&local.project) {
            Some(relative) => Some(ObjectRef::new(destination, relative)),
            None => base.map(|base| ObjectRef::new(base, key)),
        };
        let mut bundle = Self { local: Some(local), ..Self::empty(destination) };
        let published = local.published(&checked.expanded, &checked.bodies)?;
        for body in &checked.bodies {
            let target = ObjectRef::new(destination, body.content.content_key());
            bundle.objects.push(BundleObject::of_bytes(target, body.bytes.clone(), Phase::Content));
        }
        if let Some(version) = &local.version {
            bundle.releases.insert(version.clone(), Published { files: Vec::new(), ..published.clone() }.into());
        }
        bundle.manifest = Some(published.into());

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
                bundle.objects.push(BundleObject::companion_of(&target, entry.digest()?));
            }
            match checked.expanded.get(key) {
                Some(bytes) => bundle.objects.push(BundleObject::of_bytes(target, bytes.clone(), Phase::Templates)),
                None => bundle.add_file(entry, target)?,
            }
        }
        let mut seen = HashSet::new();
        bundle.objects.retain(|object| seen.insert(object.target.url()));
        Ok(bundle)
    }

    fn add_file(&mut self, entry: &ManifestEntry, target: ObjectRef) -> Result<(), Problem> {
        if let (Role::Script, Some(key)) = (entry.role, &entry.relative) {
            let content_key = Content { key: key.clone(), sha256: entry.digest()? }.content_key();
            let target = ObjectRef::new(&self.destination, content_key);
            self.objects.push(BundleObject::of_file(entry, target, Phase::Content)?);
        }
        let phase = if entry.role == Role::Template { Phase::Templates } else { Phase::Scripts };
        self.objects.push(BundleObject::of_file(entry, target, phase)?);
        Ok(())
    }
}
