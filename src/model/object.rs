//! One read of an object: what is asked for, and what comes of it.

use std::fmt;

use super::location::Location;

/// What to read: the current object, or one version of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub location: Location,
    pub version_id: Option<String>,
}

/// The answer to one GET, so that the bytes and the version id belong together.
pub struct Fetched {
    pub bytes: Vec<u8>,
    /// Never the id `null`, which can be overwritten.
    pub version_id: Option<String>,
    /// The bucket's Region, if it was found to differ from the client's.
    pub region: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Missing,
    NoBucket,
    /// A 403, with S3's error code. Without `s3:ListBucket` this is also how a missing key is answered.
    Denied(String),
    /// In a storage class that must be restored first.
    Archived,
    TooLarge,
    /// No answer, or none that held, after retries.
    Unreachable(String),
    /// This store does not contact such a host.
    NotContacted,
}

/// Completes "the object ...".
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("does not exist"),
            Self::NoBucket => f.write_str("is in a bucket that does not exist"),
            Self::Denied(code) => write!(f, "is denied to these credentials ({code})"),
            Self::Archived => f.write_str("is archived"),
            Self::TooLarge => f.write_str("is too large"),
            Self::Unreachable(cause) => write!(f, "cannot be reached: {cause}"),
            Self::NotContacted => f.write_str("is not in S3"),
        }
    }
}
