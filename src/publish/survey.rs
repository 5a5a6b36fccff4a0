//! What a destination holds before anything is written, deleted objects included.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::bundle::{Manifest, Spot};
use super::{Stopped, progress};
use crate::limits;
use crate::manifest::{OWN_FOLDER, Published, manifest_key, release_at};
use crate::model::Version;
use crate::store::{Deleted, ObjectStore, Precondition, StoreError};

/// What is at one key.
#[derive(Clone)]
pub enum Held {
    Present {
        bytes: Vec<u8>,
        precondition: Precondition,
    },
    /// Larger than what belongs there, or archived.
    Unusable,
    /// Only these delete markers hide it.
    Deleted {
        bytes: Vec<u8>,
        markers: Vec<String>,
    },
    Absent,
}

impl Held {
    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Present { bytes, .. } | Self::Deleted { bytes, .. } => Some(bytes),
            Self::Unusable | Self::Absent => None,
        }
    }

    pub fn exists(&self) -> bool {
        matches!(self, Self::Present { .. } | Self::Unusable)
    }

    /// What makes a write fail if someone else has been there since.
    pub fn precondition(&self) -> Precondition {
        match self {
            Self::Present { precondition, .. } => precondition.clone(),
            Self::Unusable => Precondition::None,
            Self::Deleted { .. } | Self::Absent => Precondition::Absent,
        }
    }

    /// The manifest there, unless it is damaged.
    pub fn manifest(&self) -> Option<Manifest> {
        let bytes = self.bytes()?;
        Some(Manifest { published: Published::parse(bytes).ok()?, bytes: bytes.into() })
    }
}

pub async fn look(spot: &Spot, limit: usize) -> Result<Held, Stopped> {
    match spot.shelf.get(&spot.key, limit).await {
        Ok(found) => {
            let precondition = found.etag.map_or(Precondition::None, Precondition::Tag);
            Ok(Held::Present { bytes: found.fetched.bytes, precondition })
        }
        Err(StoreError::Missing) => Ok(Held::Absent),
        Err(StoreError::TooLarge | StoreError::Archived) => Ok(Held::Unusable),
        // Without the second, S3 answers alike for an object that is missing and one that is denied.
        Err(fault) => Err(Stopped::by(&fault, "read", &spot.url(), "s3:GetObject and s3:ListBucket")),
    }
}

pub struct Survey {
    home: ObjectStore,
    /// Among this tool's own objects. There is no answer if listing versions is denied.
    deleted: Option<HashMap<String, Deleted>>,
    pub manifest: Held,
    pub previous: Option<Published>,
    /// Every release that the folder has or had, and those that are to be written.
    pub releases: BTreeMap<Version, Held>,
}

impl Survey {
    pub async fn of(home: &ObjectStore, mut versions: BTreeSet<Version>) -> Result<Self, Stopped> {
        let (keys, deleted) = futures::join!(home.list(OWN_FOLDER), home.deleted(OWN_FOLDER));
        let keys = keys.map_err(|fault| Stopped::by(&fault, "list", &home.url(""), "s3:ListBucket"))?;
        let deleted = match deleted {
            Err(StoreError::Denied { .. }) => None,
            Err(fault) => {
                return Err(Stopped::by(&fault, "list the versions in", &home.url(""), "s3:ListBucketVersions"));
            }
            Ok(deleted) => Some(deleted),
        };
        let mut survey =
            Self { home: home.clone(), deleted, manifest: Held::Absent, previous: None, releases: BTreeMap::new() };
        survey.manifest = survey.look(&manifest_key(None), limits::MANIFEST_BYTES).await?;
        survey.previous = survey.manifest.manifest().map(|manifest| manifest.published);
        versions.extend(keys.iter().filter_map(|key| release_at(key)));
        versions.extend(survey.previous.iter().flat_map(|previous| previous.releases.iter().cloned()));
        let keys: Vec<_> = versions.iter().map(|version| manifest_key(Some(version))).collect();
        let held = keys.iter().map(|key| survey.look(key, limits::MANIFEST_BYTES));
        survey.releases = versions.into_iter().zip(progress::try_all("Reading releases", held).await?).collect();
        Ok(survey)
    }

    /// Looks at one of this tool's own keys, under delete markers too.
    pub async fn look(&self, key: &str, limit: usize) -> Result<Held, Stopped> {
        let deleted = self.deleted.as_ref().and_then(|deleted| deleted.get(key));
        let Some((Deleted { markers, version_id }, bucket)) = deleted.zip(self.home.bucket()) else {
            return look(&Spot::new(&self.home, key), limit).await;
        };
        match bucket.get(key, Some(version_id), limit).await {
            Ok(found) => Ok(Held::Deleted { bytes: found.fetched.bytes, markers: markers.clone() }),
            Err(StoreError::Missing | StoreError::TooLarge | StoreError::Archived) => Ok(Held::Absent),
            Err(fault) => Err(Stopped::by(&fault, "read the deleted", &self.home.url(key), "s3:GetObjectVersion")),
        }
    }

    pub fn sees_deleted(&self) -> bool {
        self.deleted.is_some()
    }

    /// The releases that can be read.
    pub fn released(&self) -> BTreeMap<Version, Published> {
        let readable = |(version, held): (&Version, &Held)| Some((version.clone(), held.manifest()?.published));
        self.releases.iter().filter_map(readable).collect()
    }
}
