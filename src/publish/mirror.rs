//! The bundle that copies a published folder, or one release of it.

use std::collections::HashSet;

use super::bundle::{Bundle, BundleObject, Phase};
use super::index::{ExpectedObject, FolderIndex, ObjectRole};
use super::object_ref::ObjectRef;
use super::remote::ObjectState;
use super::verify::{FoundObject, FoundObjects, compare, read_objects};
use crate::limits;
use crate::manifest::manifest_key;
use crate::model::{Content, Finding, Key, Severity, Version};
use crate::problem::Problem;
use crate::store::ObjectStore;

impl Bundle<'static> {
    /// The bundle that copies `from`, or one release of it, to `to`, and the findings of verifying `from`.
    pub async fn of_folder(
        from: &ObjectStore,
        to: &ObjectStore,
        release: Option<Version>,
    ) -> Result<(Self, Vec<Finding>), Problem> {
        let index = match release {
            Some(version) => FolderIndex::read_release(from, version).await,
            None => FolderIndex::read(from).await,
        };
        let mut expected = index.expected_objects();
        // Companions are made anew from the manifest, so the source's are not needed.
        expected.retain(|object| object.role != ObjectRole::Companion);
        let found = read_objects(from, &expected, |bytes| bytes).await;

        // What the source has lost of earlier publishes need not keep the rest from being copied.
        let (earlier, needed): (Vec<_>, Vec<_>) =
            expected.iter().partition(|object| object.role == ObjectRole::EarlierPin);
        let mut findings = compare(from, needed, &found);
        findings.extend(compare(from, earlier, &found).into_iter().map(|finding| finding.severity(Severity::Warning)));
        findings.extend(index.findings);

        // Copying releases alone leaves the destination's manifest, so it must leave that manifest's keys too.
        let mut taken = if index.manifest.is_some() { HashSet::new() } else { plain_keys(to).await? };
        let is_single_release = index.manifest.is_none() && index.releases.len() == 1;
        let mut objects = Vec::new();
        for object in &expected {
            let Some(bytes) = bytes_to_copy(object, &found, is_single_release) else { continue };
            let phase = match object.role {
                ObjectRole::CurrentPin | ObjectRole::ReleasePin(_) | ObjectRole::EarlierPin => Phase::Content,
                ObjectRole::Plain | ObjectRole::Companion | ObjectRole::ReleaseHelper(_) => Phase::Scripts,
            };
            if taken.insert(object.key.clone()) {
                objects.push(BundleObject { target: ObjectRef::new(to, &object.key), bytes: bytes.into(), phase });
            }
        }
        if let Some(manifest) = &index.manifest {
            for script in &manifest.published.scripts {
                let companion = BundleObject::companion_of(&ObjectRef::new(to, &*script.key), script.sha256);
                if taken.insert(companion.target.key.clone()) {
                    objects.push(companion);
                }
            }
        }
        let bundle = Self {
            destination: to.clone(),
            manifest: index.manifest,
            releases: index.releases,
            objects,
            obsolete: Vec::new(),
            local: None,
        };
        Ok((bundle, findings))
    }
}

/// The bytes that the copy of an object gets, or `None` if the source has none that are fit.
fn bytes_to_copy(object: &ExpectedObject, found: &FoundObjects<Vec<u8>>, is_single_release: bool) -> Option<Vec<u8>> {
    let read = |key: &str| found.get(key)?.as_ref().ok();
    let is_intact = |found: &FoundObject<_>| found.digest == object.digest;
    let is_helper = matches!(object.role, ObjectRole::ReleaseHelper(_));

    // A release that is copied alone gets its helper as it was published, if a content key has kept those bytes.
    if is_helper
        && is_single_release
        && let Ok(key) = Key::parse(&object.key)
        && let Some(original) = read(&Content { key, sha256: object.digest }.content_key())
        && is_intact(original)
    {
        return Some(original.kept.clone());
    }
    // A later publish may have changed a helper, so that is copied as it is now.
    let current = read(&object.key)?;
    (is_helper || is_intact(current)).then(|| current.kept.clone())
}

/// The plain keys that a folder's manifest lists.
async fn plain_keys(store: &ObjectStore) -> Result<HashSet<String>, Problem> {
    let state = ObjectState::read(&ObjectRef::new(store, manifest_key(None)), limits::MANIFEST_BYTES).await?;
    let Some(manifest) = state.manifest() else { return Ok(HashSet::new()) };
    Ok(manifest.published.plain().map(|file| file.key.to_string()).collect())
}
