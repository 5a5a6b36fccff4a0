//! One interface to a folder of objects, in a bucket or on a disk.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use super::bucket::Bucket;
use super::disk::Disk;
use super::expiry::ExpiryRule;
use super::object::{PutOutcome, TaggedObject, Upload};
use super::s3::S3;
use super::versions::KeyVersions;
use crate::model::{Folder, ReadOptions, StoreError};

/// Where a folder is.
#[derive(Clone)]
pub enum Address {
    S3(Folder),
    /// In S3, by a URL that may be read without credentials.
    Https(Folder),
    Disk(PathBuf),
}

impl Address {
    /// Parses a URL, with or without its final `/`, or else a path. The error completes "the folder ...".
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        if text.is_empty() {
            return Err("is empty");
        }
        // `s3:/bucket` is a mistyped URL. Taken as a path, it would make a local folder named `s3:`.
        let is_url = text.contains("://") || text.starts_with("s3:");
        if !is_url {
            return Ok(Self::Disk(text.into()));
        }
        let folder = Folder::parse_typed(text)?;
        Ok(if text.starts_with("https://") { Self::Https(folder) } else { Self::S3(folder) })
    }

    /// The folder, if it is in S3.
    pub fn folder(&self) -> Option<&Folder> {
        match self {
            Self::S3(folder) | Self::Https(folder) => Some(folder),
            Self::Disk(_) => None,
        }
    }
}

/// A folder of objects. Keys are relative to it.
#[derive(Clone)]
pub enum ObjectStore {
    Bucket(Bucket),
    Disk(Disk),
}

impl ObjectStore {
    pub fn new(s3: &Rc<S3>, address: Address) -> Self {
        match address {
            Address::S3(folder) => Self::Bucket(Bucket { s3: s3.clone(), folder, is_https: false }),
            Address::Https(folder) => Self::Bucket(Bucket { s3: s3.clone(), folder, is_https: true }),
            Address::Disk(root) => Self::on_disk(root),
        }
    }

    pub fn on_disk(root: PathBuf) -> Self {
        Self::Disk(Disk { root })
    }

    /// The folder as part of a bucket, for what only S3 has: versions and ACLs.
    pub fn bucket(&self) -> Option<&Bucket> {
        match self {
            Self::Bucket(bucket) => Some(bucket),
            Self::Disk(_) => None,
        }
    }

    /// The URL or path by which messages name a key. The empty key is the folder itself.
    pub fn url(&self, key: &str) -> String {
        match self {
            Self::Bucket(bucket) => bucket.folder.join(key).to_string(),
            Self::Disk(disk) => disk.root.join(key).display().to_string(),
        }
    }

    pub async fn get(&self, key: &str, options: ReadOptions<'_>) -> Result<TaggedObject, StoreError> {
        match self {
            Self::Bucket(bucket) => bucket.get(key, None, options).await,
            Self::Disk(disk) => disk.get(key, options),
        }
    }

    pub async fn put(&self, upload: &Upload<'_>) -> Result<PutOutcome, StoreError> {
        match self {
            Self::Bucket(bucket) => bucket.put(upload).await,
            Self::Disk(disk) => disk.put(upload),
        }
    }

    pub async fn delete(&self, key: &str) -> Result<(), StoreError> {
        match self {
            Self::Bucket(bucket) => bucket.delete(key, None).await,
            Self::Disk(disk) => disk.delete(key),
        }
    }

    /// The keys under a subfolder, at any depth. `subfolder` is empty or ends in `/`.
    pub async fn list(&self, subfolder: &str) -> Result<Vec<String>, StoreError> {
        match self {
            Self::Bucket(bucket) => bucket.list(subfolder).await,
            Self::Disk(disk) => disk.list(subfolder),
        }
    }

    /// The versions of each key under a subfolder, deleted keys included. A disk has none.
    pub async fn list_versions(&self, subfolder: &str) -> Result<BTreeMap<String, KeyVersions>, StoreError> {
        match self {
            Self::Bucket(bucket) => bucket.list_versions(subfolder).await,
            Self::Disk(_) => Ok(BTreeMap::new()),
        }
    }

    /// The lifecycle rules that would delete or archive objects in this folder.
    pub async fn expiry_rules(&self) -> Result<Vec<ExpiryRule>, StoreError> {
        match self {
            Self::Bucket(bucket) => bucket.expiry_rules().await,
            Self::Disk(_) => Ok(Vec::new()),
        }
    }
}
