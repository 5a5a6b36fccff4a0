//! A folder that is published to, in a bucket or on a disk. Keys are relative to it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use super::bucket::Bucket;
use super::disk::Disk;
use super::{Expiry, S3, StoreError, Tagged};
use crate::model::Folder;

/// Where a folder is.
#[derive(Clone)]
pub enum Address {
    S3(Folder),
    /// In S3, by a URL that may be read without credentials.
    Https(Folder),
    Disk(PathBuf),
}

impl Address {
    /// A URL, with or without its final `/`, or else a path. The error completes "the folder ...".
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        // With one slash it is a mistyped URL, and no folder that anyone wants made.
        if !text.contains("://") && !text.starts_with("s3:") {
            return if text.is_empty() { Err("is empty") } else { Ok(Self::Disk(text.into())) };
        }
        let folder = Folder::parse_typed(text)?;
        Ok(if text.starts_with("https://") { Self::Https(folder) } else { Self::S3(folder) })
    }

    pub fn folder(&self) -> Option<&Folder> {
        match self {
            Self::S3(folder) | Self::Https(folder) => Some(folder),
            Self::Disk(_) => None,
        }
    }
}

/// What must be at a key for a write to go ahead.
#[derive(Clone, PartialEq, Eq)]
pub enum Precondition {
    Absent,
    Tag(String),
    None,
}

pub struct Upload<'a> {
    pub key: &'a str,
    pub bytes: &'a [u8],
    pub precondition: &'a Precondition,
    pub public: bool,
}

#[derive(PartialEq, Eq)]
pub enum Put {
    Written,
    PreconditionFailed,
}

/// An object that only delete markers hide.
#[derive(Clone)]
pub struct Deleted {
    pub markers: Vec<String>,
    pub version_id: String,
}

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

    /// For what only S3 has: versions, access lists and lifecycle rules.
    pub fn bucket(&self) -> Option<&Bucket> {
        match self {
            Self::Bucket(bucket) => Some(bucket),
            Self::Disk(_) => None,
        }
    }

    /// A key as messages name it. The empty key is the folder.
    pub fn url(&self, key: &str) -> String {
        match self {
            Self::Bucket(bucket) => bucket.folder.join(key).to_string(),
            Self::Disk(disk) => disk.root.join(key).display().to_string(),
        }
    }

    pub async fn get(&self, key: &str, limit: usize) -> Result<Tagged, StoreError> {
        match self {
            Self::Bucket(bucket) => bucket.get(key, None, limit).await,
            Self::Disk(disk) => disk.get(key, limit),
        }
    }

    pub async fn put(&self, upload: &Upload<'_>) -> Result<Put, StoreError> {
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

    /// The keys in a folder of this one, at any depth.
    pub async fn list(&self, folder: &str) -> Result<Vec<String>, StoreError> {
        match self {
            Self::Bucket(bucket) => bucket.list(folder).await,
            Self::Disk(disk) => disk.list(folder),
        }
    }

    /// The deleted objects in a folder of this one that can be brought back, by key.
    pub async fn deleted(&self, folder: &str) -> Result<HashMap<String, Deleted>, StoreError> {
        match self {
            Self::Bucket(bucket) => bucket.deleted(folder).await,
            Self::Disk(_) => Ok(HashMap::new()),
        }
    }

    pub async fn expiries(&self) -> Result<Vec<Expiry>, StoreError> {
        match self {
            Self::Bucket(bucket) => bucket.expiries().await,
            Self::Disk(_) => Ok(Vec::new()),
        }
    }
}
