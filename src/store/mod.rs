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

use std::rc::Rc;

use futures::future::LocalBoxFuture;

pub use expiry::Expiry;
pub use s3::{S3, Tagged};
pub use settings::{lambda_endpoint, variable};
pub use shelf::{Address, Deleted, ObjectStore, Precondition, Put, Upload};

pub use crate::model::{Fetched, Request, StoreError};
use crate::model::{Location, Principal};
use settings::Origin;
use web::Web;

pub trait Store {
    /// Reads at most `limit` bytes.
    fn get<'a>(&'a self, request: &'a Request, limit: usize) -> LocalBoxFuture<'a, Result<Fetched, StoreError>>;
}

/// S3 and the web.
pub struct Online {
    pub s3: Rc<S3>,
    web: Web,
}

impl Store for Online {
    fn get<'a>(&'a self, request: &'a Request, limit: usize) -> LocalBoxFuture<'a, Result<Fetched, StoreError>> {
        match &request.location {
            Location::Web(url) => Box::pin(self.web.get(url, limit)),
            Location::S3(_) | Location::S3Https(_) => self.s3.get(request, limit),
        }
    }
}

/// A store with the usual AWS settings, which are not looked for until the first request.
pub fn for_command_line(region: Option<&str>) -> Rc<Online> {
    Rc::new(Online {
        s3: Rc::new(S3::new(Origin::Usual { region: region.map(Into::into) }, Principal::User)),
        web: Web::default(),
    })
}

/// A store that contacts no host but S3. It holds only clients, so it can be kept across invocations.
pub fn for_macro() -> Rc<S3> {
    Rc::new(S3::new(Origin::Lambda, Principal::MacroRole))
}

/// A store that answers as the macro's does, with the usual AWS settings in place of Lambda's.
pub fn for_trying_macro(region: Option<&str>) -> Rc<S3> {
    Rc::new(S3::new(Origin::Usual { region: region.map(Into::into) }, Principal::MacroRole))
}
