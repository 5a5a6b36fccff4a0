//! What a published folder says that it holds.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::bundle::{Manifest, companion, companion_key};
use super::verify::unreadable;
use super::{about, progress};
use crate::limits;
use crate::manifest::{OWN_FOLDER, Published, manifest_key, release_at};
use crate::model::{Content, Digest, Finding, Rule, Severity, Version};
use crate::store::{ObjectStore, StoreError};

#[derive(Default)]
pub struct Index {
    pub manifest: Option<Manifest>,
    pub releases: BTreeMap<Version, Manifest>,
    /// The content keys that listing the folder found.
    listed: Vec<Content>,
    /// About the manifests, and what could not be seen.
    pub findings: Vec<Finding>,
}

/// Why an object must be there.
#[derive(Clone, PartialEq, Eq)]
pub enum Purpose {
    /// A content key of the manifest, or of this release.
    Pinned(Option<Version>),
    /// A content key that only stacks deployed from an earlier publish use.
    Earlier,
    Plain,
    Companion,
    /// A plain key that a script of this release fetches. A later publish may have changed it.
    Helper(Version),
}

pub struct Claim {
    pub key: String,
    pub digest: Digest,
    pub purpose: Purpose,
}

impl Index {
    pub async fn read(shelf: &ObjectStore) -> Self {
        let mut index = Self::default();
        let (manifest, keys) = futures::join!(load(shelf, None), shelf.list(OWN_FOLDER));
        let mut versions: BTreeSet<_> = keys.iter().flatten().filter_map(|key| release_at(key)).collect();
        match manifest {
            Ok(manifest) => index.manifest = Some(manifest),
            // A folder that `mirror --release` has filled has releases alone.
            Err(fault) if fault.rule == Rule::UnpublishedSource && has_only_releases(shelf, &versions).await => {}
            Err(fault) => index.findings.push(*fault),
        }
        versions.extend(index.manifest.iter().flat_map(|manifest| manifest.published.releases.iter().cloned()));
        index.add_releases(shelf, versions).await;
        match keys {
            Ok(keys) => index.listed = keys.iter().filter_map(|key| content_at(key)).collect(),
            Err(fault) if index.manifest.is_some() => index.findings.push(unlisted(shelf, &fault)),
            Err(_) => {}
        }
        index
    }

    pub async fn of_release(shelf: &ObjectStore, version: Version) -> Self {
        let mut index = Self::default();
        index.add_releases(shelf, [version].into()).await;
        index
    }

    async fn add_releases(&mut self, shelf: &ObjectStore, versions: BTreeSet<Version>) {
        let loaded = progress::all("Reading releases", versions.iter().map(|version| load(shelf, Some(version)))).await;
        for (version, loaded) in versions.into_iter().zip(loaded) {
            match loaded {
                Ok(release) => drop(self.releases.insert(version, release)),
                Err(fault) => self.findings.push(*fault),
            }
        }
    }

    /// Each key once, for its weightiest purpose, and then each release's helpers.
    pub fn claims(&self) -> Vec<Claim> {
        let current = self.manifest.as_ref().map(|manifest| &manifest.published);
        let releases = || self.releases.iter().map(|(version, release)| (version, &release.published));
        let pinned = |content: Content, purpose| Claim { key: content.content_key(), digest: content.sha256, purpose };
        let plain =
            |content: &Content, purpose| Claim { key: content.key.to_string(), digest: content.sha256, purpose };

        let mut claims = Vec::new();
        if let Some(current) = current {
            claims.extend(current.pinned().map(|content| pinned(content, Purpose::Pinned(None))));
            claims.extend(current.plain().map(|content| plain(&content, Purpose::Plain)));
            claims.extend(current.scripts.iter().map(|script| Claim {
                key: companion_key(&script.key),
                digest: Digest::of(&companion(&script.key, script.sha256)),
                purpose: Purpose::Companion,
            }));
        }
        for (version, release) in releases() {
            claims.extend(release.pinned().map(|content| pinned(content, Purpose::Pinned(Some(version.clone())))));
        }
        let earlier = current.iter().flat_map(|current| &current.earlier).chain(&self.listed);
        claims.extend(earlier.map(|content| pinned(content.clone(), Purpose::Earlier)));
        let mut seen = HashSet::new();
        claims.retain(|claim| seen.insert(claim.key.clone()));
        for (version, release) in releases() {
            let helpers: BTreeSet<_> = release.helpers().map(|(helper, _)| helper).collect();
            claims.extend(helpers.into_iter().map(|helper| plain(helper, Purpose::Helper(version.clone()))));
        }
        claims
    }
}

/// `publish` leaves a companion beside each script, and staging a release does not.
async fn has_only_releases(shelf: &ObjectStore, versions: &BTreeSet<Version>) -> bool {
    let Some(version) = versions.last() else { return false };
    let Ok(release) = load(shelf, Some(version)).await else { return true };
    let Some(script) = release.published.scripts.first() else { return true };
    matches!(shelf.get(&companion_key(&script.key), 0).await, Err(StoreError::Missing))
}

fn content_at(key: &str) -> Option<Content> {
    Content::of_content_key(key).filter(|content| content.content_key() == key)
}

async fn load(shelf: &ObjectStore, version: Option<&Version>) -> Result<Manifest, Box<Finding>> {
    let key = manifest_key(version);
    let bytes = match shelf.get(&key, limits::MANIFEST_BYTES).await {
        Ok(found) => found.fetched.bytes,
        Err(fault @ (StoreError::Missing | StoreError::NoBucket)) => {
            let help = "name the project's folder, which holds `pcs-lifecycle/`, or run `pcs-lifecycle publish`";
            return Err(match version {
                Some(_) => about(Rule::MissingObject, shelf, &key, fault, "check the version, or publish it again"),
                None => about(Rule::UnpublishedSource, shelf, &key, fault, help),
            }
            .into());
        }
        Err(fault) => return Err(unreadable(shelf, &key, &fault).into()),
    };
    let published = Published::parse(&bytes);
    let published = published.map_err(|(fault, help)| about(Rule::InvalidManifest, shelf, &key, fault, help))?;
    Ok(Manifest { published, bytes })
}

fn unlisted(shelf: &ObjectStore, fault: &StoreError) -> Finding {
    let fault = format!("was not listed, as it {fault}; a release or content key that no manifest names was not seen");
    about(Rule::UnverifiedScript, shelf, OWN_FOLDER, fault, "allow s3:ListBucket").severity(Severity::Note)
}
