//! S3, local files and HTTPS behind one trait.

use futures::future::LocalBoxFuture;

use crate::model::Location;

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

pub trait Store {
    /// Reads at most `limit` bytes.
    fn get<'a>(&'a self, request: &'a Request, limit: usize) -> LocalBoxFuture<'a, Result<Fetched, Fault>>;
}
