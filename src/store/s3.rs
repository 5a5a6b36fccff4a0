//! S3: a client for each bucket's Region, and reading objects.

use std::cell::RefCell;
use std::collections::HashMap;

use aws_sdk_s3::Client;
use aws_sdk_s3::config::Region;
use futures::future::LocalBoxFuture;
use tokio::sync::{OnceCell, Semaphore};

use super::retry::{self, Failure, in_time};
use super::settings::{Origin, Settings};
use super::{Fetched, Request, Store, StoreError};
use crate::model::Principal;
use crate::model::{Location, Object};

/// Each request in flight holds a socket, and a process may have as few as 256 files open.
const IN_FLIGHT: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Caller {
    Signed,
    Anonymous,
}

pub struct S3 {
    origin: Origin,
    principal: Principal,
    settings: OnceCell<Settings>,
    clients: RefCell<HashMap<(String, Caller), Client>>,
    /// The Region of each bucket that redirected a request.
    regions: RefCell<HashMap<String, String>>,
    in_flight: Semaphore,
}

/// An object, with the tag that a conditional write names.
pub struct Tagged {
    pub fetched: Fetched,
    pub etag: Option<String>,
}

impl S3 {
    pub(super) fn new(origin: Origin, principal: Principal) -> Self {
        let (clients, regions) = Default::default();
        Self { origin, principal, settings: OnceCell::new(), clients, regions, in_flight: Semaphore::new(IN_FLIGHT) }
    }

    async fn settings(&self) -> &Settings {
        self.settings.get_or_init(|| Settings::load(&self.origin)).await
    }

    /// A node reads an HTTPS location without credentials, so whoever has none can too.
    pub(super) async fn caller(&self, is_https: bool) -> Caller {
        if is_https && self.settings().await.credentials.is_err() { Caller::Anonymous } else { Caller::Signed }
    }

    fn client(&self, settings: &Settings, bucket: &str, caller: Caller) -> Result<Client, StoreError> {
        let region = self.regions.borrow().get(bucket).unwrap_or(&settings.region).clone();
        let key = (region, caller);
        if let Some(client) = self.clients.borrow().get(&key) {
            return Ok(client.clone());
        }
        let config = settings.base.clone().region(Region::new(key.0.clone()));
        let config = match caller {
            Caller::Signed => {
                config.credentials_provider(settings.credentials.clone().map_err(StoreError::Unreachable)?)
            }
            Caller::Anonymous => config.allow_no_auth(),
        };
        let client = Client::from_conf(config.build());
        self.clients.borrow_mut().insert(key, client.clone());
        Ok(client)
    }

    /// Makes a request in the bucket's Region, with retries.
    pub(super) async fn call<T>(
        &self,
        bucket: &str,
        caller: Caller,
        request: impl AsyncFn(Client) -> Result<T, Failure>,
    ) -> Result<T, StoreError> {
        let settings = self.settings().await;
        let _turn = self.in_flight.acquire().await;
        // Boxed, since the SDK's futures are large and thousands of calls may be waiting their turn.
        Box::pin(retry::persist(async || {
            let result = request(self.client(settings, bucket, caller)?).await;
            if let Err(Failure::Moved(region)) = &result {
                self.regions.borrow_mut().insert(bucket.into(), region.clone());
            }
            result
        }))
        .await
        .map_err(|error| match error {
            StoreError::Denied { code, .. } => StoreError::Denied { code, to: self.principal },
            other => other,
        })
    }

    pub(super) async fn read(
        &self,
        Object { bucket, key }: &Object,
        version_id: Option<&str>,
        caller: Caller,
        limit: usize,
    ) -> Result<Tagged, StoreError> {
        if key.is_empty() {
            return Err(StoreError::Missing);
        }
        let read = self.call(bucket, caller, async |client| {
            let request = client.get_object().bucket(bucket).key(key).set_version_id(version_id.map(Into::into));
            let mut answer = in_time(0, request.send()).await??;
            let length = answer.content_length.and_then(|length| length.try_into().ok());
            let bytes = retry::collect(length, limit, async || answer.body.try_next().await).await?;
            Ok((bytes, answer.version_id, answer.e_tag))
        });
        let (bytes, version_id, etag) = read.await?;
        let own_region = &self.settings().await.region;
        let region = self.regions.borrow().get(bucket).filter(|region| *region != own_region).cloned();
        Ok(Tagged { fetched: Fetched { bytes, version_id: version_id.filter(|id| id != "null"), region }, etag })
    }
}

impl Store for S3 {
    fn get<'a>(&'a self, request: &'a Request, limit: usize) -> LocalBoxFuture<'a, Result<Fetched, StoreError>> {
        Box::pin(async move {
            let object = request.location.object().ok_or(StoreError::NotContacted)?;
            let caller = self.caller(matches!(request.location, Location::S3Https(_))).await;
            Ok(self.read(object, request.version_id.as_deref(), caller, limit).await?.fetched)
        })
    }
}
