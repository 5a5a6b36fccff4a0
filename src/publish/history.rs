//! What earlier publishes left at a destination, which deployed stacks may still be pinned to.

use std::collections::{BTreeSet, HashSet};

use super::bundle::{Bundle, BundleObject, ManifestFile, Phase};
use super::object_ref::ObjectRef;
use super::progress;
use super::remote::{ObjectState, RemoteState};
use super::step::Step;
use crate::limits;
use crate::manifest::{Pinned, Published, manifest_key};
use crate::model::{Content, Digest, Finding, Rule, Severity, Version};
use crate::problem::Problem;

/// How many earlier scripts and bodies `manifest.json` names. Older ones stay, and are found by listing.
const MAX_EARLIER: usize = 5_000;

/// The content keys and releases of earlier publishes that the new bundle does not have.
#[derive(Default)]
pub struct History {
    /// A step for each that the destination still has. It restores one that is under a delete marker.
    pub kept: Vec<Step<'static>>,
    /// A warning for each that is gone or changed.
    pub lost: Vec<Finding>,
    /// The new manifest's `earlier`: the content that neither it nor a release pins, oldest first.
    earlier: Vec<Pinned>,
    /// The new manifest's `releases`.
    releases: BTreeSet<Version>,
}

impl History {
    pub async fn read(bundle: &Bundle<'_>, remote: &RemoteState) -> Result<Self, Problem> {
        let mut history = Self::default();
        let Some(ManifestFile { published: new, .. }) = &bundle.manifest else { return Ok(history) };

        // Each content key counts once: for the new manifest, or else for a release, or else as an earlier one.
        let mut seen: HashSet<_> = new.pinned().map(|content| content.content_key()).collect();
        let releases = remote.released.values().chain(bundle.releases.values().map(|release| &release.published));
        let mut of_releases: Vec<_> = releases.flat_map(Published::pinned).collect();
        of_releases.retain(|content| seen.insert(content.content_key()));
        history.earlier = new.earlier.clone();
        if let Some(previous) = &remote.previous {
            history.earlier.extend(previous.earlier.iter().cloned());
            history.earlier.extend(previous.current());
        }
        history.earlier.retain(|pinned| seen.insert(pinned.content().content_key()));

        history.check_content(bundle, remote, of_releases).await?;
        history.check_releases(bundle, remote);
        Ok(history)
    }

    /// Reads the content keys of earlier publishes and of releases, and marks each as kept or lost.
    async fn check_content(
        &mut self,
        bundle: &Bundle<'_>,
        remote: &RemoteState,
        of_releases: Vec<Content>,
    ) -> Result<(), Problem> {
        let in_bundle: HashSet<_> = bundle.objects.iter().map(|object| &object.target.key).collect();
        let mut contents = Vec::from_iter(self.earlier.iter().map(Pinned::content).chain(of_releases));
        contents.retain(|content| !in_bundle.contains(&content.content_key()));
        let keys: Vec<_> = contents.iter().map(Content::content_key).collect();
        let reads = keys.iter().map(|key| remote.read_with_deleted(key, limits::SCRIPT_BYTES));
        let states = progress::try_all("Reading earlier scripts", reads).await?;

        for (content, state) in contents.iter().zip(states) {
            let target = ObjectRef::new(&bundle.destination, content.content_key());
            if state.bytes().is_some_and(|bytes| Digest::of(bytes) == content.sha256) {
                self.add_kept(target, Phase::Content, &state);
                continue;
            }
            // One that has gone for good is reported this once, and the new manifest no longer names it.
            if !state.exists() {
                self.earlier.retain(|earlier| earlier.content() != *content);
            }
            self.add_lost(&target, &state);
        }
        Ok(())
    }

    /// Marks each of the destination's other releases as kept or lost.
    fn check_releases(&mut self, bundle: &Bundle<'_>, remote: &RemoteState) {
        self.releases.extend(bundle.releases.keys().cloned());
        for (version, state) in &remote.releases {
            if bundle.releases.contains_key(version) {
                continue;
            }
            if !matches!(state, ObjectState::Absent) {
                self.releases.insert(version.clone());
            }
            let target = ObjectRef::new(&bundle.destination, manifest_key(Some(version)));
            if state.bytes().is_some() {
                self.add_kept(target, Phase::Release, state);
            } else {
                self.add_lost(&target, state);
            }
        }
    }

    fn add_kept(&mut self, target: ObjectRef, phase: Phase, state: &ObjectState) {
        let bytes = state.bytes().unwrap_or_default().to_vec().into();
        self.kept.push(Step::new(BundleObject { target, bytes, phase }, state));
    }

    fn add_lost(&mut self, object: &ObjectRef, state: &ObjectState) {
        let help = "publish the revision that had it once more, or update the stacks that use it";
        let finding = if state.exists() {
            object.finding(Rule::StaleObject, "no longer holds what was published, and no copy is at hand", help)
        } else {
            object.finding(Rule::MissingObject, "was published earlier, and has gone for good", help)
        };
        self.lost.push(finding.severity(Severity::Warning));
    }

    /// The manifest to write: the new one, with this history's earlier content and releases.
    pub fn added_to(&self, new: &ManifestFile) -> ManifestFile {
        let earlier = self.earlier[self.earlier.len().saturating_sub(MAX_EARLIER)..].to_vec();
        if earlier.iter().map(Pinned::content).eq(new.published.earlier.iter().map(Pinned::content))
            && self.releases == new.published.releases
        {
            return new.clone();
        }
        Published { earlier, releases: self.releases.clone(), ..new.published.clone() }.into()
    }
}
