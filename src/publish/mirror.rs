//! The bundle that copies a published folder, or one release of it.

use std::collections::HashSet;

use super::bundle::{Bundle, BundleObject, Phase};
use super::index::{ExpectedObject, FolderIndex, ObjectRole};
use super::object_ref::ObjectRef;
use super::remote::ObjectState;
use super::verify::{FoundObjects, compare, read_objects};
use crate::limits;
use crate::manifest::manifest_key;
use crate::model::{Content, Fetched, Finding, Key, Severity, Version};
use crate::problem::Problem;
use crate::store::{ObjectStore, ReadOptions};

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
        let found = read_objects(from, &expected).await;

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
            let Some((key, original)) = original_of(object, &found, is_single_release) else { continue };
            let phase = match object.role {
                ObjectRole::CurrentPin | ObjectRole::ReleasePin(_) | ObjectRole::EarlierPin => Phase::Content,
                ObjectRole::Plain
                | ObjectRole::Companion
                | ObjectRole::ReleaseHelper(_)
                | ObjectRole::EarlierHelper => Phase::Scripts,
            };
            if taken.insert(object.key.clone()) {
                let target = ObjectRef::new(to, &object.key);
                objects.push(BundleObject::copy_of(ObjectRef::new(from, key), original, target, phase));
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
        Ok((Self { manifest: index.manifest, releases: index.releases, objects, ..Self::empty(to) }, findings))
    }
}

/// The key in the source from which an object is copied, or `None` if the source has no bytes that are fit.
fn original_of<'a>(
    object: &ExpectedObject,
    found: &'a FoundObjects,
    is_single_release: bool,
) -> Option<(String, &'a Fetched)> {
    let read = |key: &str| found.get(key)?.as_ref().ok();
    let is_helper = matches!(object.role, ObjectRole::ReleaseHelper(_) | ObjectRole::EarlierHelper);

    // A release that is copied alone gets its helper as it was published, if a content key has kept those bytes.
    if is_helper
        && is_single_release
        && let Ok(key) = Key::parse(&object.key)
    {
        let content_key = Content { key, sha256: object.digest }.content_key();
        if let Some(original) = read(&content_key).filter(|original| original.digest == object.digest) {
            return Some((content_key, original));
        }
    }
    // A later publish may have changed a helper, so that is copied as it is now.
    let current = read(&object.key)?;
    (is_helper || current.digest == object.digest).then(|| (object.key.clone(), current))
}

/// The plain keys that a folder's manifest lists.
async fn plain_keys(store: &ObjectStore) -> Result<HashSet<String>, Problem> {
    let state =
        ObjectState::read(&ObjectRef::new(store, manifest_key(None)), ReadOptions::whole(limits::MANIFEST_BYTES))
            .await?;
    let Some(manifest) = state.manifest() else { return Ok(HashSet::new()) };
    Ok(manifest.published.plain().map(|file| file.key.to_string()).collect())
}
