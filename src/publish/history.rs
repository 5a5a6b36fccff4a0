//! What earlier publishes left at a destination, which deployed stacks may still be pinned to.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::bundle::{Bundle, Item, Manifest, Phase, Spot};
use super::survey::{Held, Survey};
use super::{Stopped, about, progress};
use crate::limits;
use crate::manifest::{Published, manifest_key};
use crate::model::{Content, Digest, Finding, Rule, Severity, Version};

/// How many earlier scripts and bodies `manifest.json` names. Older ones stay, and are found by listing.
const REMEMBERED: usize = 5_000;

#[derive(Default)]
pub struct History {
    /// What the bundle lacks and the destination has, if only under a delete marker.
    pub kept: Vec<(Item<'static>, Held)>,
    /// What neither has.
    pub lost: Vec<Finding>,
    earlier: Vec<Content>,
    releases: BTreeSet<Version>,
}

impl History {
    pub async fn of(
        bundle: &Bundle<'_>,
        survey: &Survey,
        released: &BTreeMap<Version, Published>,
    ) -> Result<Self, Stopped> {
        let Some(new) = bundle.manifest.as_ref().map(|manifest| &manifest.published) else {
            return Ok(Self::default());
        };
        let mut seen: HashSet<_> = new.pinned().map(|content| content.content_key()).collect();
        let mut is_unseen = |content: &Content| seen.insert(content.content_key());
        let releases = released.values().chain(bundle.releases.values().map(|release| &release.published));
        let of_releases: Vec<_> = releases.flat_map(Published::pinned).filter(&mut is_unseen).collect();
        let of_previous = survey.previous.iter().flat_map(|old| old.earlier.iter().cloned().chain(old.pinned()));
        let earlier = new.earlier.iter().cloned().chain(of_previous).filter(is_unseen).collect();

        let mut history = Self { earlier, ..Self::default() };
        history.keep_content(bundle, survey, &of_releases).await?;
        history.keep_releases(bundle, survey);
        Ok(history)
    }

    async fn keep_content(&mut self, bundle: &Bundle<'_>, survey: &Survey, more: &[Content]) -> Result<(), Stopped> {
        let at_hand: HashSet<_> = bundle.items.iter().map(|item| &item.spot.key).collect();
        let keys = self.earlier.iter().chain(more).map(|content| (content.content_key(), content.sha256));
        let keys: Vec<_> = keys.filter(|(key, _)| !at_hand.contains(key)).collect();
        let held = keys.iter().map(|(key, _)| survey.look(key, limits::SCRIPT_BYTES));
        for ((key, digest), held) in keys.iter().zip(progress::try_all("Reading earlier scripts", held).await?) {
            if held.bytes().is_some_and(|bytes| Digest::of(bytes) == *digest) {
                self.keep(Spot::new(&bundle.home, key), Phase::Content, held);
                continue;
            }
            if !held.exists() {
                self.earlier.retain(|content| content.sha256 != *digest || content.content_key() != *key);
            }
            self.lose(bundle, key, &held);
        }
        Ok(())
    }

    fn keep_releases(&mut self, bundle: &Bundle<'_>, survey: &Survey) {
        self.releases.extend(bundle.releases.keys().cloned());
        for (version, held) in survey.releases.iter().filter(|(version, _)| !bundle.releases.contains_key(*version)) {
            let key = manifest_key(Some(version));
            if held.exists() || held.bytes().is_some() {
                self.releases.insert(version.clone());
            }
            match held.bytes() {
                Some(_) => self.keep(Spot::new(&bundle.home, key), Phase::Release, held.clone()),
                None => self.lose(bundle, &key, held),
            }
        }
    }

    fn keep(&mut self, spot: Spot, phase: Phase, held: Held) {
        let bytes = held.bytes().unwrap_or_default().to_vec().into();
        self.kept.push((Item { spot, bytes, phase }, held));
    }

    fn lose(&mut self, bundle: &Bundle<'_>, key: &str, held: &Held) {
        let (rule, fault) = match held.exists() {
            true => (Rule::StaleObject, "no longer holds what was published, and no copy is at hand"),
            false => (Rule::MissingObject, "was published earlier, and has gone for good"),
        };
        let help = "publish the revision that had it once more, or update the stacks that use it";
        self.lost.push(about(rule, &bundle.home, key, fault, help).severity(Severity::Warning));
    }

    /// The manifest to write: the new one, naming all that is kept.
    pub fn added_to(&self, new: &Manifest) -> Manifest {
        let earlier = self.earlier[self.earlier.len().saturating_sub(REMEMBERED)..].to_vec();
        if earlier == new.published.earlier && self.releases == new.published.releases {
            return new.clone();
        }
        Published { earlier, releases: self.releases.clone(), ..new.published.clone() }.into()
    }
}
