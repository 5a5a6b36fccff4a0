//! Carries a plan out. Stopped anywhere, it leaves every pin working, and a new plan holds what is left.

use super::bundle::{Item, Phase};
use super::plan::{Change, Plan, Step};
use super::survey::look;
use super::{Stopped, progress};
use crate::limits;
use crate::store::{Precondition, Put, StoreError, Upload};

impl Plan<'_> {
    pub async fn apply(&self) -> Result<(), Stopped> {
        let (kept, deleted) = self.steps.split_at(self.steps.partition_point(|step| step.item.phase < Phase::Deletion));
        for phase in kept.chunk_by(|a, b| a.item.phase == b.item.phase) {
            if phase.iter().any(|step| step.item.phase == Phase::Scripts && step.writes()) {
                self.ensure_not_overtaken().await?;
            }
            let steps = phase.iter().filter(|step| step.change.is_some() || step.makes_public);
            progress::try_all("Writing", steps.map(|step| self.take(step))).await?;
        }
        progress::try_all("Reading back", kept.iter().map(|step| self.read_back(&step.item))).await?;
        progress::try_all("Deleting", deleted.iter().map(|step| self.take(step))).await.map(drop)
    }

    /// A publisher that has lost already would only spoil the winner's plain keys.
    async fn ensure_not_overtaken(&self) -> Result<(), Stopped> {
        let Some(step) = self.steps.iter().find(|step| step.item.phase == Phase::Manifest) else { return Ok(()) };
        let now = look(&step.item.spot, limits::MANIFEST_BYTES).await?.precondition();
        match &step.change {
            Some(Change::Create) if now == Precondition::Absent => Ok(()),
            Some(Change::Replace(planned)) if now == *planned => Ok(()),
            _ => holds(&step.item).await,
        }
    }

    async fn take(&self, step: &Step<'_>) -> Result<(), Stopped> {
        let spot = &step.item.spot;
        let stopped = |attempt, permission| move |fault| Stopped::by(&fault, attempt, &spot.url(), permission);
        match (&step.change, spot.shelf.bucket()) {
            (Some(Change::Create), _) => self.write(&step.item, &Precondition::Absent).await?,
            (Some(Change::Replace(precondition)), _) => self.write(&step.item, precondition).await?,
            (Some(Change::Delete), _) => {
                spot.shelf.delete(&spot.key).await.map_err(stopped("delete", "s3:DeleteObject"))?;
            }
            (Some(Change::Restore(markers)), Some(bucket)) => {
                for marker in markers {
                    let removed = bucket.delete(&spot.key, Some(marker)).await;
                    removed.map_err(stopped("restore", "s3:DeleteObjectVersion"))?;
                }
            }
            (Some(Change::Restore(_)), None) | (None, _) => {}
        }
        match spot.shelf.bucket().filter(|_| step.makes_public) {
            Some(bucket) => bucket.make_public(&spot.key).await.map_err(stopped("make public", "s3:PutObjectAcl")),
            None => Ok(()),
        }
    }

    async fn write(&self, item: &Item<'_>, precondition: &Precondition) -> Result<(), Stopped> {
        let Item { spot, bytes, .. } = item;
        let permission = match self.public {
            true => "s3:PutObject, s3:PutObjectAcl and public ACLs in the bucket's Block Public Access",
            false => "s3:PutObject",
        };
        let put = spot.shelf.put(&Upload { key: &spot.key, bytes, precondition, public: self.public }).await;
        match put.map_err(|fault| Stopped::by(&fault, "write", &spot.url(), permission))? {
            Put::Written => Ok(()),
            // An attempt whose answer was lost has written it, or another publisher has, with the same bytes.
            Put::PreconditionFailed => holds(item).await,
        }
    }

    async fn read_back(&self, item: &Item<'_>) -> Result<(), Stopped> {
        holds(item).await?;
        let Some(bucket) = item.spot.shelf.bucket().filter(|_| self.public) else { return Ok(()) };
        let url = item.spot.url();
        match bucket.get_anonymously(&item.spot.key, item.bytes.len()).await {
            Ok(_) => Ok(()),
            Err(StoreError::Denied { code, .. }) => Err(Stopped {
                cause: format!("{url} is written, but cannot be read anonymously ({code})"),
                remedy: "look at the bucket's policy and Block Public Access; an object under SSE-KMS is never public"
                    .into(),
            }),
            Err(fault) => Err(Stopped::by(&fault, "read back", &url, "s3:GetObject")),
        }
    }
}

async fn holds(Item { spot, bytes, .. }: &Item<'_>) -> Result<(), Stopped> {
    match spot.shelf.get(&spot.key, bytes.len()).await {
        Ok(found) if found.fetched.bytes == **bytes => Ok(()),
        Ok(_) | Err(StoreError::Missing | StoreError::TooLarge) => Err(Stopped {
            cause: format!("another publisher got there first: {} changed during this run", spot.url()),
            remedy: "let it finish, then publish the revision that should stand, which sets every key right".into(),
        }),
        Err(fault) => Err(Stopped::by(&fault, "read back", &spot.url(), "s3:GetObject")),
    }
}
