//! What has to change at a destination. Making a plan writes nothing.

use std::collections::HashSet;

use super::bundle::{Bundle, BundleObject, Phase};
use super::history::History;
use super::object_ref::ObjectRef;
use super::remote::{ObjectState, RemoteState};
use super::step::{Change, Step};
use super::{pins, progress, release};
use crate::limits;
use crate::manifest::{Published, manifest_key};
use crate::model::{Finding, Rule, Unchecked};
use crate::problem::Problem;
use crate::store::StoreError;

pub struct Plan<'a> {
    /// One for each object, unchanged ones included, in the order of their phases.
    pub steps: Vec<Step<'a>>,
    /// A line for each script whose pin would move.
    pub moved_pins: Vec<String>,
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
    /// Whether anyone is to be able to read every object.
    pub(super) public: bool,
}

impl<'a> Plan<'a> {
    /// Compares a bundle with its destination. With `public`, anyone is to be able to read every object.
    pub async fn make(mut bundle: Bundle<'a>, public: bool) -> Result<Self, Problem> {
        let remote = RemoteState::read(&bundle.destination, bundle.releases.keys().cloned().collect()).await?;
        let history = History::read(&bundle, &remote).await?;
        let findings = release::findings(&bundle, &remote);
        let mut plan =
            Self { steps: Vec::new(), moved_pins: Vec::new(), findings, unchecked: remote.unchecked(), public };
        plan.add_manifests(&bundle, &remote, &history);
        plan.findings.extend(history.lost);
        plan.steps.extend(history.kept);
        plan.add_objects(std::mem::take(&mut bundle.objects), &remote).await?;
        if public {
            plan.mark_private_objects().await?;
        }
        plan.add_deletions(&bundle).await?;
        plan.steps.sort_by_cached_key(|step| (step.object.phase, step.object.target.url()));
        plan.moved_pins = pins::moved(&bundle, &remote, &plan.steps);
        Ok(plan)
    }

    fn add_manifests(&mut self, bundle: &Bundle<'_>, remote: &RemoteState, history: &History) {
        for (version, new) in &bundle.releases {
            let current = remote.releases.get(version).unwrap_or(&ObjectState::Absent);
            // A release that is there keeps its bytes. A difference that matters is reported as a conflict.
            let bytes = current.manifest().map_or_else(|| new.bytes.clone(), |existing| existing.bytes);
            let target = ObjectRef::new(&bundle.destination, manifest_key(Some(version)));
            self.add_manifest(BundleObject { target, bytes: bytes.into(), phase: Phase::Release }, current);
        }
        if let Some(new) = &bundle.manifest {
            let bytes = history.added_to(new).bytes.into();
            let target = ObjectRef::new(&bundle.destination, manifest_key(None));
            self.add_manifest(BundleObject { target, bytes, phase: Phase::Manifest }, &remote.manifest);
        }
    }

    /// Adds the step for a manifest, with a finding if it must not be written.
    fn add_manifest(&mut self, manifest: BundleObject<'a>, current: &ObjectState) {
        if let Some(existing) = current.bytes()
            && Published::is_newer(existing)
            && let Err((what_is_wrong, help)) = Published::parse(existing)
        {
            self.findings.push(manifest.target.finding(Rule::InvalidManifest, what_is_wrong, help).blocking());
        } else if manifest.bytes.len() > limits::MANIFEST_BYTES {
            let too_large = format!("would be larger than the limit of {} MiB", limits::MANIFEST_BYTES >> 20);
            let help = "split the manifest into projects";
            self.findings.push(manifest.target.finding(Rule::LimitExceeded, too_large, help).blocking());
        }
        self.steps.push(Step::new(manifest, current));
    }

    async fn add_objects(&mut self, objects: Vec<BundleObject<'a>>, remote: &RemoteState) -> Result<(), Problem> {
        let steps = objects.into_iter().map(async |object| {
            let limit = object.bytes.len().max(limits::SCRIPT_BYTES);
            let current = match object.phase {
                Phase::Content => remote.read_with_deleted(&object.target.key, limit).await?,
                _ => ObjectState::read(&object.target, limit).await?,
            };
            Ok::<_, Problem>(Step::new(object, &current))
        });
        self.steps.extend(progress::try_all("Comparing", steps).await?);
        Ok(())
    }

    /// Sets `makes_public` for each object that is not written and cannot be read anonymously.
    async fn mark_private_objects(&mut self) -> Result<(), Problem> {
        let unwritten = self.steps.iter_mut().filter(|step| !step.writes());
        let reads = unwritten.map(async |step| {
            let target = &step.object.target;
            let Some(bucket) = target.store.bucket() else { return Ok(()) };
            // Only the answer's status matters, so the limit of 0 bytes spares the download.
            step.makes_public = match bucket.get_anonymously(&target.key, 0).await {
                Err(error @ StoreError::Unreachable(_)) => return Err(target.cannot("read", "s3:GetObject", &error)),
                Err(StoreError::Denied { .. } | StoreError::Missing) => true,
                _ => false,
            };
            Ok(())
        });
        progress::try_all("Reading anonymously", reads).await?;
        Ok(())
    }

    /// Adds a step for each obsolete object that exists, and for its companion.
    async fn add_deletions(&mut self, bundle: &Bundle<'_>) -> Result<(), Problem> {
        let mut planned: HashSet<_> = self.steps.iter().map(|step| step.object.target.url()).collect();
        let mut targets = Vec::new();
        for (obsolete, _) in &bundle.obsolete {
            for target in [obsolete.clone(), obsolete.companion()] {
                if planned.insert(target.url()) {
                    targets.push(target);
                }
            }
        }
        let reads = targets.iter().map(|target| ObjectState::read(target, 0));
        let states = progress::try_all("Looking for obsolete keys", reads).await?;
        for (target, state) in targets.into_iter().zip(states) {
            if state.exists() {
                let object = BundleObject { target, bytes: Vec::new().into(), phase: Phase::Deletion };
                self.steps.push(Step { object, change: Some(Change::Delete), makes_public: false });
            }
        }
        Ok(())
    }
}
