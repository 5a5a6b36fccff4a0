//! What is read from and written to a folder, whether it is in a bucket or on a disk.

use std::path::PathBuf;

use crate::model::{Digest, Fetched};

/// An object that was read, with the ETag that a conditional write names.
pub struct TaggedObject {
    pub fetched: Fetched,
    pub etag: Option<String>,
}

/// What must be at a key for a write to go ahead.
#[derive(Clone, PartialEq, Eq)]
pub enum Precondition {
    Absent,
    ETag(String),
    None,
}

/// Where the bytes of an upload are.
pub enum Payload {
    Bytes(Vec<u8>),
    /// It is streamed.
    File(PathBuf),
}

/// One object to write.
pub struct Upload<'a> {
    pub key: &'a str,
    pub payload: &'a Payload,
    /// The write fails if the payload has other bytes, as when a file is edited during a publish.
    pub digest: Digest,
    pub precondition: &'a Precondition,
    pub options: &'a WriteOptions,
}

/// How a bucket is to store what is written.
#[derive(Default)]
pub struct WriteOptions {
    /// Whether objects get the ACL `public-read`.
    pub public: bool,
    /// `None` leaves it to the bucket's default.
    pub encryption: Option<Encryption>,
}

pub enum Encryption {
    S3Managed,
    /// With no key, S3 uses the one that AWS manages.
    Kms {
        key_id: Option<String>,
    },
}

#[derive(Debug, PartialEq, Eq)]
pub enum PutOutcome {
    Written,
    PreconditionFailed,
}
