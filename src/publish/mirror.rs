//! The bundle that copies a published folder, or one release of it.

use std::collections::HashSet;

use super::Stopped;
use super::bundle::{Bundle, Item, Phase, Spot, companion};
use super::index::{Claim, Index, Purpose};
use super::survey::look;
use super::verify::{fetch, judge};
use crate::limits;
use crate::manifest::manifest_key;
use crate::model::{Content, Finding, Key, Severity, Version};
use crate::store::ObjectStore;

impl Bundle<'static> {
    /// Reads and verifies all of `from`. The findings are about that folder.
    pub async fn of_folder(
        from: &ObjectStore,
        to: &ObjectStore,
        release: Option<Version>,
    ) -> Result<(Self, Vec<Finding>), Stopped> {
        let index = match release {
            Some(version) => Index::of_release(from, version).await,
            None => Index::read(from).await,
        };
        let mut claims = index.claims();
        claims.retain(|claim| claim.purpose != Purpose::Companion);
        let found = fetch(from, &claims, |bytes| bytes).await;
        // What the source has lost of earlier publishes need not keep the rest from being copied.
        let (earlier, needed): (Vec<_>, Vec<_>) = claims.iter().partition(|claim| claim.purpose == Purpose::Earlier);
        let lost = judge(from, earlier, &found).into_iter().map(|finding| finding.severity(Severity::Warning));
        let mut findings: Vec<_> = judge(from, needed, &found).into_iter().chain(lost).collect();

        let read = |key: &str| found.get(key)?.as_ref().ok();
        let intact = |key: &str, claim: &Claim| read(key).filter(|(digest, _)| *digest == claim.digest);
        let mut taken = if index.manifest.is_some() { HashSet::new() } else { plain_keys(to).await? };
        let mut items = Vec::new();
        for claim in &claims {
            let (copy, phase) = match &claim.purpose {
                Purpose::Pinned(_) | Purpose::Earlier => (intact(&claim.key, claim), Phase::Content),
                Purpose::Plain | Purpose::Companion => (intact(&claim.key, claim), Phase::Scripts),
                // Staged alone, a release gets its helper as it was, if a content key has kept that.
                Purpose::Helper(_) => {
                    let original = content_key(claim).filter(|_| index.manifest.is_none() && index.releases.len() == 1);
                    (original.and_then(|key| intact(&key, claim)).or_else(|| read(&claim.key)), Phase::Scripts)
                }
            };
            if let Some((_, bytes)) = copy.filter(|_| taken.insert(claim.key.clone())) {
                items.push(Item { spot: Spot::new(to, &claim.key), bytes: bytes.clone().into(), phase });
            }
        }
        for script in index.manifest.iter().flat_map(|manifest| &manifest.published.scripts) {
            let (spot, bytes) = (Spot::new(to, &*script.key).companion(), companion(&script.key, script.sha256).into());
            items.extend(taken.insert(spot.key.clone()).then_some(Item { spot, bytes, phase: Phase::Companions }));
        }
        findings.extend(index.findings);
        let Index { manifest, releases, .. } = index;
        Ok((Self { home: to.clone(), manifest, releases, items, obsolete: Vec::new(), local: None }, findings))
    }
}

fn content_key(claim: &Claim) -> Option<String> {
    Some(Content { key: Key::parse(&claim.key).ok()?, sha256: claim.digest }.content_key())
}

/// The keys that belong to a folder's own manifest, which staging a release must leave alone.
async fn plain_keys(shelf: &ObjectStore) -> Result<HashSet<String>, Stopped> {
    let manifest = look(&Spot::new(shelf, manifest_key(None)), limits::MANIFEST_BYTES).await?.manifest();
    Ok(manifest.iter().flat_map(|manifest| manifest.published.plain()).map(|file| file.key.to_string()).collect())
}
