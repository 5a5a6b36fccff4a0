//! Carries a plan out. Wherever it stops, every pin still works, and a new plan holds what is left to do.

use super::bundle::{BundleObject, Phase};
use super::plan::Plan;
use super::progress;
use super::remote::ObjectState;
use super::step::{Change, Step};
use crate::limits;
use crate::problem::Problem;
use crate::store::{Precondition, PutOutcome, StoreError, Upload};

impl Plan<'_> {
    /// Writes phase by phase, reads every object back, and only then deletes.
    pub async fn apply(&self) -> Result<(), Problem> {
        let first_deletion = self.steps.partition_point(|step| step.object.phase < Phase::Deletion);
        let (kept, deletions) = self.steps.split_at(first_deletion);
        for phase in kept.chunk_by(|a, b| a.object.phase == b.object.phase) {
            if phase.iter().any(|step| step.object.phase == Phase::Scripts && step.writes()) {
                self.ensure_not_overtaken().await?;
            }
            let changes = phase.iter().filter(|step| step.changes_anything());
            progress::try_all("Writing", changes.map(|step| self.apply_step(step))).await?;
        }
        progress::try_all("Reading back", kept.iter().map(|step| self.read_back(&step.object))).await?;
        progress::try_all("Deleting", deletions.iter().map(|step| self.apply_step(step))).await?;
        Ok(())
    }

    /// Fails if another publisher has written `manifest.json` since the plan was made.
    ///
    /// This run's own write of it would then fail, so going on would only overwrite the other's plain keys.
    async fn ensure_not_overtaken(&self) -> Result<(), Problem> {
        let Some(step) = self.steps.iter().find(|step| step.object.phase == Phase::Manifest) else { return Ok(()) };
        let now = ObjectState::read(&step.object.target, limits::MANIFEST_BYTES).await?.precondition();
        match &step.change {
            Some(Change::Create) if now == Precondition::Absent => Ok(()),
            Some(Change::Replace(planned)) if now == *planned => Ok(()),
            _ => ensure_same_bytes(&step.object).await,
        }
    }

    async fn apply_step(&self, step: &Step<'_>) -> Result<(), Problem> {
        let target = &step.object.target;
        match &step.change {
            Some(Change::Create) => self.write(&step.object, &Precondition::Absent).await?,
            Some(Change::Replace(precondition)) => self.write(&step.object, precondition).await?,
            Some(Change::Delete) => {
                let deleted = target.store.delete(&target.key).await;
                deleted.map_err(|error| target.cannot("delete", "s3:DeleteObject", &error))?;
            }
            Some(Change::Restore(_)) | None => {}
        }

        // Only a bucket has delete markers and ACLs.
        let Some(bucket) = target.store.bucket() else { return Ok(()) };
        if let Some(Change::Restore(markers)) = &step.change {
            for marker in markers {
                let removed = bucket.delete(&target.key, Some(marker)).await;
                removed.map_err(|error| target.cannot("restore", "s3:DeleteObjectVersion", &error))?;
            }
        }
        if step.makes_public {
            let shared = bucket.make_public(&target.key).await;
            shared.map_err(|error| target.cannot("make public", "s3:PutObjectAcl", &error))?;
        }
        Ok(())
    }

    async fn write(&self, object: &BundleObject<'_>, precondition: &Precondition) -> Result<(), Problem> {
        let BundleObject { target, bytes, .. } = object;
        match target.store.put(&Upload { key: &target.key, bytes, precondition, public: self.public }).await {
            Ok(PutOutcome::Written) => Ok(()),
            // The same bytes may be there, from an attempt whose answer was lost or from another publisher.
            Ok(PutOutcome::PreconditionFailed) => ensure_same_bytes(object).await,
            Err(error) if self.public => {
                let permission = "s3:PutObject, s3:PutObjectAcl and public ACLs in the bucket's Block Public Access";
                Err(target.cannot("write", permission, &error))
            }
            Err(error) => Err(target.cannot("write", "s3:PutObject", &error)),
        }
    }

    /// Fails unless the object has its bytes and, if it is to be public, can be read anonymously.
    async fn read_back(&self, object: &BundleObject<'_>) -> Result<(), Problem> {
        ensure_same_bytes(object).await?;
        if !self.public {
            return Ok(());
        }
        let target = &object.target;
        let Some(bucket) = target.store.bucket() else { return Ok(()) };
        match bucket.get_anonymously(&target.key, object.bytes.len()).await {
            Ok(_) => Ok(()),
            Err(StoreError::Denied { code, .. }) => Err(Problem::new(
                format!("{} is written, but cannot be read anonymously ({code})", target.url()),
                "look at the bucket's policy and Block Public Access; an object under SSE-KMS is never public",
            )),
            Err(error) => Err(target.cannot("read back", "s3:GetObject", &error)),
        }
    }
}

/// Fails unless the destination holds exactly this object's bytes.
async fn ensure_same_bytes(object: &BundleObject<'_>) -> Result<(), Problem> {
    let BundleObject { target, bytes, .. } = object;
    match target.store.get(&target.key, bytes.len()).await {
        Ok(found) if found.fetched.bytes == **bytes => Ok(()),
        Ok(_) | Err(StoreError::Missing | StoreError::TooLarge) => Err(Problem::new(
            format!("another publisher got there first: {} changed during this run", target.url()),
            "let it finish, then publish the revision that should stand, which sets every key right",
        )),
        Err(error) => Err(target.cannot("read back", "s3:GetObject", &error)),
    }
}
