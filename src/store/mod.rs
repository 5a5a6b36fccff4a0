//! Reading and writing objects in S3 and local folders, and reading scripts on the web.
//!
//! [`Store`] reads one object by its URL, which is all that checking a template needs. [`ObjectStore`] is a folder,
//! in a bucket or on a disk, that can also be listed and written. Both reach S3 through the same [`S3`] client.

mod attempts;
mod bucket;
mod crypto;
mod disk;
mod expiry;
mod object;
mod object_store;
mod pace;
mod retry;
mod s3;
mod s3_error;
mod settings;
mod tls;
mod versions;
mod web;

use std::rc::Rc;

use futures::future::LocalBoxFuture;

pub use crypto::prepare_tls;
pub use expiry::ExpiryRule;
pub use object::{Encryption, Payload, Precondition, PutOutcome, Upload, WriteOptions};
pub use object_store::{Address, ObjectStore};
pub use pace::paced;
pub use retry::root_cause;
pub use s3::S3;
pub use settings::{lambda_endpoint, lambda_sdk_config, regional_sdk_config, variable};
pub use versions::KeyVersions;

pub use crate::model::{Fetched, ReadOptions, Request, StoreError};
use crate::model::{Location, Principal, Reader};
use s3::{Auth, Operation};
use settings::SettingsSource;
use web::Web;

type Read<'a> = LocalBoxFuture<'a, Result<Fetched, StoreError>>;

/// Reads objects by their location.
pub trait Store {
    fn get<'a>(&'a self, request: &'a Request, options: ReadOptions<'a>) -> Read<'a>;
}

impl Store for S3 {
    fn get<'a>(&'a self, request: &'a Request, options: ReadOptions<'a>) -> Read<'a> {
        Box::pin(async move {
            let object = request.location.object().ok_or(StoreError::NotContacted)?;
            let (auth, region) = match &request.reader {
                Reader::Caller => (self.auth_for(matches!(request.location, Location::S3Https(_))).await, None),
                Reader::Node(host) => (Auth::Anonymous, host.region.as_deref()),
            };
            let operation = Operation { region, ..Operation::new("GetObject", object, auth) };
            Ok(self.get_object(operation, request.version_id.as_deref(), options).await?.fetched)
        })
    }
}

/// A store that reads from S3 and from the web.
pub struct Online {
    pub s3: Rc<S3>,
    web: Web,
}

impl Store for Online {
    fn get<'a>(&'a self, request: &'a Request, options: ReadOptions<'a>) -> Read<'a> {
        match &request.location {
            Location::Web(url) => Box::pin(self.web.get(url, options)),
            Location::S3(_) | Location::S3Https(_) => self.s3.get(request, options),
        }
    }
}

/// A store with the usual AWS settings, which are not looked for until the first request.
pub fn for_command_line(region: Option<&str>) -> Rc<Online> {
    let source = SettingsSource::default_chain(region);
    Rc::new(Online { s3: Rc::new(S3::new(source, Principal::User)), web: Web::default() })
}

/// A store that contacts no host but S3. It holds only clients, so it can be kept across invocations.
pub fn for_macro() -> Rc<S3> {
    Rc::new(S3::new(SettingsSource::lambda_environment(), Principal::MacroRole))
}

/// A store that answers as the macro's does, with the usual AWS settings in place of Lambda's.
pub fn for_trying_macro(region: Option<&str>) -> Rc<S3> {
    Rc::new(S3::new(SettingsSource::default_chain(region), Principal::MacroRole))
}
