//! S3, local files and HTTPS behind one trait.

mod answer;
mod bucket;
mod disk;
mod expiry;
mod retry;
mod s3;
mod settings;
mod shelf;
mod web;

use std::fmt;
use std::rc::Rc;

use futures::future::LocalBoxFuture;

pub use expiry::Expiry;
pub use s3::{S3, Tagged};
pub use shelf::{Address, Deleted, Precondition, Put, Shelf, Upload};

use crate::model::Location;
use settings::Origin;
use web::Web;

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

pub trait Store {
    /// Reads at most `limit` bytes.
    fn get<'a>(&'a self, request: &'a Request, limit: usize) -> LocalBoxFuture<'a, Result<Fetched, Fault>>;
}

/// S3 and the web.
pub struct Online {
    pub s3: Rc<S3>,
    web: Web,
}

impl Store for Online {
    fn get<'a>(&'a self, request: &'a Request, limit: usize) -> LocalBoxFuture<'a, Result<Fetched, Fault>> {
        match &request.location {
            Location::Web(url) => Box::pin(self.web.get(url, limit)),
            Location::S3(_) | Location::S3Https(_) => self.s3.get(request, limit),
        }
    }
}

/// A store with the usual AWS settings, which are not looked for until the first request.
pub async fn for_command_line(region: Option<&str>) -> Rc<Online> {
    Rc::new(Online { s3: Rc::new(S3::new(Origin::Usual { region: region.map(Into::into) })), web: Web::default() })
}

/// A store that contacts no host but S3. It holds only clients, so it can be kept across invocations.
pub fn for_macro() -> Rc<S3> {
    Rc::new(S3::new(Origin::Lambda))
}
