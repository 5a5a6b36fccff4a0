//! What has to change at a destination. Making a plan writes nothing.

use std::collections::HashSet;

use super::bundle::{Bundle, Item, Phase, Spot};
use super::history::History;
use super::survey::{Held, Survey, look};
use super::{Stopped, about, pins, progress, release};
use crate::limits;
use crate::manifest::{Published, manifest_key};
use crate::model::{Finding, Rule};
use crate::store::{Precondition, StoreError};

pub enum Change {
    Create,
    Replace(Precondition),
    /// Removes these delete markers, which brings the object back with its version id.
    Restore(Vec<String>),
    Delete,
}

pub struct Step<'a> {
    pub item: Item<'a>,
    pub change: Option<Change>,
    /// The object stays, but is not yet readable by anyone.
    pub makes_public: bool,
}

pub struct Plan<'a> {
    /// One for each object, unchanged ones included, in the order of their phases.
    pub steps: Vec<Step<'a>>,
    /// A line for each script whose pin would move.
    pub moved_pins: Vec<String>,
    pub findings: Vec<Finding>,
    pub(super) public: bool,
}

impl<'a> Step<'a> {
    fn new(item: Item<'a>, held: &Held) -> Self {
        let same = held.bytes() == Some(&item.bytes);
        let change = match held {
            Held::Deleted { markers, .. } if same && item.phase <= Phase::Release => {
                Some(Change::Restore(markers.clone()))
            }
            Held::Present { .. } if same => None,
            Held::Present { .. } | Held::Unusable => Some(Change::Replace(held.precondition())),
            Held::Deleted { .. } | Held::Absent => Some(Change::Create),
        };
        Self { item, change, makes_public: false }
    }

    pub fn writes(&self) -> bool {
        matches!(self.change, Some(Change::Create | Change::Replace(_)))
    }
}

impl<'a> Plan<'a> {
    /// With `public`, anyone is to be able to read every object.
    pub async fn make(mut bundle: Bundle<'a>, public: bool) -> Result<Self, Stopped> {
        let survey = Survey::of(&bundle.home, bundle.releases.keys().cloned().collect()).await?;
        let released = survey.released();
        let history = History::of(&bundle, &survey, &released).await?;
        let mut plan = Self { steps: Vec::new(), moved_pins: Vec::new(), findings: Vec::new(), public };
        plan.findings.extend(release::findings(&bundle, &survey, &released));
        plan.add_manifests(&bundle, &survey, &history);
        plan.findings.extend(history.lost);
        plan.steps.extend(history.kept.into_iter().map(|(item, held)| Step::new(item, &held)));
        plan.add_items(std::mem::take(&mut bundle.items), &survey).await?;
        plan.find_private().await?;
        plan.add_deletions(&bundle).await?;
        plan.steps.sort_by_cached_key(|step| (step.item.phase, step.item.spot.url()));
        plan.moved_pins = pins::moved(&bundle, &survey, &plan.steps);
        Ok(plan)
    }

    fn add_manifests(&mut self, bundle: &Bundle<'_>, survey: &Survey, history: &History) {
        let mut wanted = Vec::new();
        for (version, new) in &bundle.releases {
            let held = survey.releases.get(version).unwrap_or(&Held::Absent);
            // One that is there stays as it was written. Any difference that matters is a conflict.
            wanted.push((Some(version), held.manifest().unwrap_or_else(|| new.clone()), held, Phase::Release));
        }
        wanted
            .extend(bundle.manifest.iter().map(|new| (None, history.added_to(new), &survey.manifest, Phase::Manifest)));
        for (version, manifest, held, phase) in wanted {
            let spot = Spot::new(&bundle.home, manifest_key(version));
            self.findings.extend(refusal(&spot, &manifest.bytes, held));
            self.steps.push(Step::new(Item { spot, bytes: manifest.bytes.into(), phase }, held));
        }
    }

    async fn add_items(&mut self, items: Vec<Item<'a>>, survey: &Survey) -> Result<(), Stopped> {
        let steps = items.into_iter().map(async |item| {
            let limit = item.bytes.len().max(limits::SCRIPT_BYTES);
            let held = match item.phase {
                Phase::Content => survey.look(&item.spot.key, limit).await?,
                _ => look(&item.spot, limit).await?,
            };
            Ok(Step::new(item, &held))
        });
        self.steps.extend(progress::try_all("Comparing", steps).await?);
        Ok(())
    }

    async fn find_private(&mut self) -> Result<(), Stopped> {
        let public = self.public;
        let kept = self.steps.iter_mut().filter(|step| public && !step.writes());
        let tries = kept.map(async |step| {
            let spot = &step.item.spot;
            let Some(bucket) = spot.shelf.bucket() else { return Ok(()) };
            step.makes_public = match bucket.get_anonymously(&spot.key, 0).await {
                Err(fault @ StoreError::Unreachable(_)) => {
                    return Err(Stopped::by(&fault, "read", &spot.url(), "s3:GetObject"));
                }
                answer => matches!(answer, Err(StoreError::Denied { .. } | StoreError::Missing)),
            };
            Ok(())
        });
        progress::try_all("Reading anonymously", tries).await.map(drop)
    }

    /// A companion goes with its file.
    async fn add_deletions(&mut self, bundle: &Bundle<'_>) -> Result<(), Stopped> {
        let mut taken: HashSet<_> = self.steps.iter().map(|step| step.item.spot.url()).collect();
        let spots = bundle.obsolete.iter().flat_map(|(spot, _)| [spot.clone(), spot.companion()]);
        let steps = spots.filter(|spot| taken.insert(spot.url())).map(async |spot| {
            let exists = look(&spot, 0).await?.exists();
            let item = Item { spot, bytes: Vec::new().into(), phase: Phase::Deletion };
            Ok(exists.then_some(Step { item, change: Some(Change::Delete), makes_public: false }))
        });
        self.steps.extend(progress::try_all("Looking for obsolete keys", steps).await?.into_iter().flatten());
        Ok(())
    }
}

/// Why a manifest must not be written.
fn refusal(spot: &Spot, bytes: &[u8], held: &Held) -> Option<Finding> {
    let (rule, fault, help) = match held.bytes().filter(|old| Published::is_newer(old)).map(Published::parse) {
        Some(Err((fault, help))) => (Rule::InvalidManifest, fault, help),
        _ if bytes.len() > limits::MANIFEST_BYTES => {
            let fault = format!("would be larger than the limit of {} MiB", limits::MANIFEST_BYTES >> 20);
            (Rule::LimitExceeded, fault, "split the manifest into projects")
        }
        _ => return None,
    };
    Some(about(rule, &spot.shelf, &spot.key, fault, help).blocking())
}
