//! What is read from and written to a folder, whether it is in a bucket or on a disk.

use crate::model::Fetched;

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

/// One object to write.
pub struct Upload<'a> {
    pub key: &'a str,
    pub bytes: &'a [u8],
    pub precondition: &'a Precondition,
    /// Whether the object gets the ACL `public-read`.
    pub public: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum PutOutcome {
    Written,
    PreconditionFailed,
}
