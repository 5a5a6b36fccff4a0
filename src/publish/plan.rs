//! What has to change at a destination. Making a plan writes nothing.

use super::bundle::{Bundle, BundleObject, Phase};
use super::effects::{self, Effect};
use super::history::History;
use super::object_ref::ObjectRef;
use super::obsolete::Deletions;
use super::remote::{ObjectState, RemoteState};
use super::step::{Change, Step};
use super::{helpers, lost, progress, release};
use crate::limits;
use crate::manifest::{Published, manifest_key};
use crate::model::{Family, Finding, Rule, Unchecked};
use crate::problem::Problem;
use crate::store::{ReadOptions, StoreError, WriteOptions};

pub struct Plan {
    /// One for each object, unchanged ones included, in the order of their phases.
    pub steps: Vec<Step>,
    pub effects: Vec<Effect>,
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
    pub(super) options: WriteOptions,
}

impl Plan {
    /// Compares a bundle with its destination. See [`Deletions::plan`] for `delete_in_use`.
    pub async fn make(mut bundle: Bundle<'_>, options: WriteOptions, delete_in_use: bool) -> Result<Self, Problem> {
        let remote = RemoteState::read(&bundle.destination, bundle.releases.keys().cloned().collect()).await?;
        let history = History::read(&bundle, &remote).await?;
        let deletions = Deletions::plan(&bundle, &remote, &history, delete_in_use).await?;
        let findings = release::conflicts(&bundle, &remote);
        let mut plan =
            Self { steps: Vec::new(), effects: Vec::new(), findings, unchecked: remote.unchecked(), options };
        plan.add_manifests(&bundle, &remote, &history);
        plan.findings.extend(history.lost);
        plan.steps.extend(history.kept);
        plan.add_objects(std::mem::take(&mut bundle.objects), &remote).await?;
        if plan.options.public {
            plan.mark_private_objects().await?;
        }
        if plan.options.encryption.is_some() && plan.steps.iter().any(|step| !step.writes()) {
            let why = "they are not written again, since new version ids would drain node groups";
            plan.unchecked.push(Unchecked::new("the encryption of the unchanged objects", why, &[Family::Bucket]));
        }
        plan.findings.extend(helpers::changed(&bundle, &remote, &plan.steps));
        plan.unchecked.extend(helpers::unchecked_in_copy(&bundle));
        plan.findings.extend(lost::findings(&bundle, &remote, &plan.steps));
        plan.effects = effects::of_plan(&bundle, &remote, &plan.steps);
        plan.effects.extend(effects::of_deletions(&bundle, &remote, &deletions));
        plan.add_deletions(deletions);
        plan.steps.sort_by_cached_key(|step| (step.object.phase, step.object.target.url()));
        Ok(plan)
    }

    fn add_manifests(&mut self, bundle: &Bundle<'_>, remote: &RemoteState, history: &History) {
        for (version, new) in &bundle.releases {
            let current = remote.releases.get(version).unwrap_or(&ObjectState::Absent);
            // A release that is there keeps its bytes. A difference that matters is reported as a conflict.
            let bytes = current.manifest().map_or_else(|| new.bytes.clone(), |existing| existing.bytes);
            let target = ObjectRef::new(&bundle.destination, manifest_key(Some(version)));
            self.add_manifest(target, bytes, Phase::Release, current);
        }
        if let Some(new) = &bundle.manifest {
            let target = ObjectRef::new(&bundle.destination, manifest_key(None));
            self.add_manifest(target, history.added_to(new).bytes, Phase::Manifest, &remote.manifest);
        }
    }

    /// Adds the step for a manifest, with a finding if it must not be written.
    fn add_manifest(&mut self, target: ObjectRef, bytes: Vec<u8>, phase: Phase, current: &ObjectState) {
        if let Some(existing) = current.found()
            && Published::is_newer(&existing.bytes)
            && let Err((what_is_wrong, help)) = Published::parse(&existing.bytes)
        {
            self.findings.push(target.finding(Rule::InvalidManifest, what_is_wrong, help).blocking());
        } else if bytes.len() > limits::MANIFEST_BYTES {
            let too_large = format!("would be larger than the limit of {} MiB", limits::MANIFEST_BYTES >> 20);
            let help = "split the manifest into projects";
            self.findings.push(target.finding(Rule::LimitExceeded, too_large, help).blocking());
        }
        self.steps.push(Step::new(BundleObject::of_bytes(target, bytes, phase), current));
    }

    async fn add_objects(&mut self, objects: Vec<BundleObject>, remote: &RemoteState) -> Result<(), Problem> {
        let steps = objects.into_iter().map(async |object| {
            let options = ReadOptions::digest(limits::FETCHED_BYTES);
            let current = match object.phase {
                Phase::Content => remote.read_with_deleted(&object.target.key, options).await?,
                _ => ObjectState::read(&object.target, options).await?,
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
            step.makes_public = match bucket.try_anonymously(&target.key).await {
                Err(error @ StoreError::Unreachable(_)) => return Err(target.cannot("read", "s3:GetObject", &error)),
                Err(StoreError::Denied { .. } | StoreError::Missing) => true,
                _ => false,
            };
            Ok(())
        });
        progress::try_all("Reading anonymously", reads).await?;
        Ok(())
    }

    fn add_deletions(&mut self, Deletions { targets, findings, .. }: Deletions) {
        self.findings.extend(findings);
        for target in targets {
            let object = BundleObject::of_bytes(target, Vec::new(), Phase::Deletion);
            self.steps.push(Step { object, change: Some(Change::Delete), makes_public: false });
        }
    }
}
