//! Carries a plan out. Wherever it stops, every pin still works, and a new plan holds what is left to do.

use tempfile::{NamedTempFile, TempPath};
use tokio::sync::Semaphore;

use super::bundle::{BundleObject, ByteSource, Phase};
use super::object_ref::ObjectRef;
use super::plan::Plan;
use super::progress;
use super::remote::ObjectState;
use super::step::{Change, Step};
use crate::limits;
use crate::model::Digest;
use crate::problem::Problem;
use crate::store::{Payload, Precondition, PutOutcome, ReadOptions, StoreError, Upload};

/// Each copy passes through a temporary file, so this bounds the room that those take.
const LARGE_COPIES_AT_ONCE: usize = 2;

impl Plan {
    /// Writes phase by phase, reads every object back, and only then deletes.
    pub async fn apply(&self) -> Result<(), Problem> {
        let first_deletion = self.steps.partition_point(|step| step.object.phase < Phase::Deletion);
        let (kept, deletions) = self.steps.split_at(first_deletion);
        let large_copies = Semaphore::new(LARGE_COPIES_AT_ONCE);
        for phase in kept.chunk_by(|a, b| a.object.phase == b.object.phase) {
            if phase.iter().any(|step| step.object.phase == Phase::Scripts && step.writes()) {
                self.ensure_not_overtaken().await?;
            }
            // Deployed scripts get a helper's new bytes at once, so any new key that those fetch must come first.
            let changes = phase.iter().filter(|step| step.changes_anything());
            let (new, others): (Vec<_>, Vec<_>) = changes.partition(|step| step.change == Some(Change::Create));
            for steps in [new, others] {
                progress::try_all("Writing", steps.into_iter().map(|step| self.apply_step(step, &large_copies)))
                    .await?;
            }
        }
        progress::try_all("Reading back", kept.iter().map(|step| self.read_back(&step.object))).await?;
        if deletions.is_empty() {
            return Ok(());
        }
        progress::try_all("Deleting", deletions.iter().map(|step| self.apply_step(step, &large_copies))).await?;
        self.ensure_deletions_were_safe().await
    }

    fn manifest_step(&self) -> Option<&Step> {
        self.steps.iter().find(|step| step.object.phase == Phase::Manifest)
    }

    /// Fails if another publisher has written `manifest.json` during the deletions, as its revision may need them.
    ///
    /// One that writes it after this check reads its objects back after the deletions, and so fails by itself.
    async fn ensure_deletions_were_safe(&self) -> Result<(), Problem> {
        let Some(step) = self.manifest_step() else { return Ok(()) };
        ensure_same_bytes(&step.object).await.map_err(|Problem { cause, remedy }| {
            Problem::new(format!("{cause}; this run has deleted obsolete keys that a newer revision may need"), remedy)
        })
    }

    /// Fails if another publisher has written `manifest.json` since the plan was made.
    ///
    /// This run's own write of it would then fail, so going on would only overwrite the other's plain keys.
    async fn ensure_not_overtaken(&self) -> Result<(), Problem> {
        let Some(step) = self.manifest_step() else { return Ok(()) };
        let now =
            ObjectState::read(&step.object.target, ReadOptions::digest(limits::MANIFEST_BYTES)).await?.precondition();
        match &step.change {
            Some(Change::Create) if now == Precondition::Absent => Ok(()),
            Some(Change::Replace(planned)) if now == *planned => Ok(()),
            _ => ensure_same_bytes(&step.object).await,
        }
    }

    async fn apply_step(&self, step: &Step, large_copies: &Semaphore) -> Result<(), Problem> {
        let target = &step.object.target;
        match &step.change {
            Some(Change::Create) => self.write(&step.object, &Precondition::Absent, large_copies).await?,
            Some(Change::Replace(precondition)) => self.write(&step.object, precondition, large_copies).await?,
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

    async fn write(
        &self,
        object: &BundleObject,
        precondition: &Precondition,
        large_copies: &Semaphore,
    ) -> Result<(), Problem> {
        match &object.source {
            ByteSource::Local(payload) => self.upload(object, payload, precondition).await,
            ByteSource::Object(original, size) => {
                let _permit = if *size > limits::SCRIPT_BYTES { large_copies.acquire().await.ok() } else { None };
                let file = download(original, object.digest).await?;
                self.upload(object, &Payload::File(file.to_path_buf()), precondition).await
            }
        }
    }

    async fn upload(
        &self,
        object: &BundleObject,
        payload: &Payload,
        precondition: &Precondition,
    ) -> Result<(), Problem> {
        let target = &object.target;
        let upload = Upload { key: &target.key, payload, digest: object.digest, precondition, options: &self.options };
        match target.store.put(&upload).await {
            Ok(PutOutcome::Written) => Ok(()),
            // The same bytes may be there, from an attempt whose answer was lost or from another publisher.
            Ok(PutOutcome::PreconditionFailed) => ensure_same_bytes(object).await,
            Err(error) if self.options.public => {
                let permission = "s3:PutObject, s3:PutObjectAcl and public ACLs in the bucket's Block Public Access";
                Err(target.cannot("write", permission, &error))
            }
            Err(error) if self.options.encryption.is_some() => {
                Err(target.cannot("write", "s3:PutObject, and kms:GenerateDataKey if a KMS key is used", &error))
            }
            Err(error) => Err(target.cannot("write", "s3:PutObject, or pass --sse if the bucket demands it", &error)),
        }
    }

    /// Fails unless the object has its bytes and, if it is to be public, can be read anonymously.
    async fn read_back(&self, object: &BundleObject) -> Result<(), Problem> {
        ensure_same_bytes(object).await?;
        if !self.options.public {
            return Ok(());
        }
        let target = &object.target;
        let Some(bucket) = target.store.bucket() else { return Ok(()) };
        match bucket.try_anonymously(&target.key).await {
            Ok(()) => Ok(()),
            Err(StoreError::Denied { code, .. }) => Err(Problem::new(
                format!("{} is written, but cannot be read anonymously ({code})", target.url()),
                "look at the bucket's policy and Block Public Access; an object under SSE-KMS is never public",
            )),
            Err(error) => Err(target.cannot("read back", "s3:GetObject", &error)),
        }
    }
}

/// Reads an object that must have this digest into a temporary file.
async fn download(original: &ObjectRef, digest: Digest) -> Result<TempPath, Problem> {
    let file = NamedTempFile::new().map(NamedTempFile::into_temp_path).map_err(|error| {
        Problem::new(format!("cannot make a temporary file: {error}"), "set TMPDIR to a folder with room")
    })?;
    let options = ReadOptions { copy_to: Some(&file), ..ReadOptions::digest(limits::FETCHED_BYTES) };
    match original.store.get(&original.key, options).await {
        Ok(found) if found.fetched.digest == digest => Ok(file),
        Ok(_) => Err(Problem::new(format!("{} changed during this run", original.url()), "run the same command again")),
        Err(error) => Err(original.cannot("copy", "s3:GetObject", &error)),
    }
}

/// Fails unless the destination holds exactly this object's bytes.
async fn ensure_same_bytes(object: &BundleObject) -> Result<(), Problem> {
    let target = &object.target;
    match target.store.get(&target.key, ReadOptions::digest(limits::FETCHED_BYTES)).await {
        Ok(found) if found.fetched.digest == object.digest => Ok(()),
        Ok(_) | Err(StoreError::Missing | StoreError::TooLarge) => Err(Problem::new(
            format!("another publisher got there first: {} changed during this run", target.url()),
            "let it finish, then publish the revision that should stand, which sets every key right",
        )),
        Err(error) => Err(target.cannot("read back", "s3:GetObject", &error)),
    }
}
