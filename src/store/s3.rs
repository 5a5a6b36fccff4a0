//! The S3 client: it sends each request to its bucket's Region, and reads objects.

use std::cell::RefCell;
use std::collections::HashMap;

use aws_sdk_s3::Client;
use aws_sdk_s3::config::timeout::TimeoutConfig;
use aws_sdk_s3::config::{Builder, Region};
use tokio::sync::{OnceCell, Semaphore};

use super::attempts::Attempts;
use super::object::TaggedObject;
use super::retry::{Failure, read_body, time_limit, with_retries};
use super::s3_error::{bucket_region, is_region_name};
use super::settings::{Settings, SettingsSource};
use crate::model::{Object, Principal, ReadOptions, StoreError};

/// Each request in flight holds a socket, and a process may have as few as 256 files open.
const MAX_IN_FLIGHT: usize = 128;

/// Whether a request is sent with credentials.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Auth {
    Signed,
    Anonymous,
}

/// What [`S3::send`] must know about a request.
pub struct Operation<'a> {
    /// As S3's API names it.
    pub name: &'static str,
    /// The object, or the prefix, that it is about.
    pub object: &'a Object,
    pub auth: Auth,
    /// How many bytes the SDK sends or receives before it returns, which lengthens the time limit.
    pub bytes: usize,
    /// The one Region to ask. With none, the request follows its bucket.
    pub region: Option<&'a str>,
}

impl<'a> Operation<'a> {
    pub fn new(name: &'static str, object: &'a Object, auth: Auth) -> Self {
        Self { name, object, auth, bytes: 0, region: None }
    }
}

pub struct S3 {
    source: SettingsSource,
    principal: Principal,
    settings: OnceCell<Result<Settings, StoreError>>,
    /// The SDK's clients, by Region.
    clients: RefCell<HashMap<(String, Auth), Client>>,
    /// The Region of each bucket that redirected a request.
    bucket_regions: RefCell<HashMap<String, String>>,
    in_flight: Semaphore,
}

impl S3 {
    pub(super) fn new(source: SettingsSource, principal: Principal) -> Self {
        Self {
            source,
            principal,
            settings: OnceCell::new(),
            clients: RefCell::default(),
            bucket_regions: RefCell::default(),
            in_flight: Semaphore::new(MAX_IN_FLIGHT),
        }
    }

    async fn settings(&self) -> Result<&Settings, StoreError> {
        let settings = self.settings.get_or_init(|| Settings::load(&self.source)).await;
        settings.as_ref().map_err(Clone::clone)
    }

    /// Requests are signed, except that an HTTPS location is read anonymously by a user who has no credentials.
    /// That is how a node reads it.
    pub(super) async fn auth_for(&self, is_https: bool) -> Auth {
        let lacks_credentials = self.settings().await.is_ok_and(|settings| settings.credentials.is_err());
        if is_https && lacks_credentials { Auth::Anonymous } else { Auth::Signed }
    }

    fn region_of(&self, bucket: &str, settings: &Settings) -> String {
        self.bucket_regions.borrow().get(bucket).unwrap_or(&settings.region).clone()
    }

    fn client(&self, settings: &Settings, operation: &Operation<'_>) -> Result<Client, StoreError> {
        let region = operation.region.map_or_else(|| self.region_of(&operation.object.bucket, settings), String::from);
        let auth = operation.auth;
        if let Some(client) = self.clients.borrow().get(&(region.clone(), auth)) {
            return Ok(client.clone());
        }
        let config = settings.base.clone().region(Region::new(region.clone()));
        let config = match auth {
            Auth::Signed => config.credentials_provider(settings.credentials.clone()?),
            Auth::Anonymous => config.allow_no_auth(),
        };
        let client = Client::from_conf(config.build());
        self.clients.borrow_mut().insert((region, auth), client.clone());
        Ok(client)
    }

    /// Makes a request in its bucket's Region, with retries.
    ///
    /// `request` gets the client, and the settings for this one request, which it passes to `config_override`.
    pub(super) async fn send<T>(
        &self,
        operation: Operation<'_>,
        request: impl AsyncFn(Client, Builder) -> Result<T, Failure>,
    ) -> Result<T, StoreError> {
        let settings = self.settings().await?;
        let attempts = Attempts::new(operation.name, &operation.object.to_string());
        let send_once = async || {
            let client = self.client(settings, &operation)?;
            match request(client.clone(), overrides(settings, &operation, &attempts)).await {
                Err(Failure::Redirected(region)) => Err(self.redirect(&operation, region)),
                Err(Failure::Moved(error)) => match ask_for_region(&client, settings, operation.object).await {
                    Some(region) => Err(self.redirect(&operation, region)),
                    None => Err(error.into()),
                },
                Err(Failure::Final(StoreError::Denied { code, reason, .. })) => {
                    let to = if operation.auth == Auth::Anonymous { Principal::Anonymous } else { self.principal };
                    Err(StoreError::Denied { code, reason, to }.into())
                }
                other => other,
            }
        };
        let _permit = self.in_flight.acquire().await;
        // The SDK's futures are large and thousands of requests may be waiting, so each is boxed once it may start.
        Box::pin(with_retries(&attempts, settings.retry.max_attempts(), send_once)).await
    }

    /// Notes a bucket's Region for the next attempt, unless the request must not follow it there.
    fn redirect(&self, operation: &Operation<'_>, region: String) -> Failure {
        if operation.region.is_some() {
            return StoreError::OtherRegion(region).into();
        }
        self.bucket_regions.borrow_mut().insert(operation.object.bucket.clone(), region.clone());
        Failure::Redirected(region)
    }

    /// Reads the current object, or one version of it.
    pub(super) async fn get_object(
        &self,
        operation: Operation<'_>,
        version_id: Option<&str>,
        options: ReadOptions<'_>,
    ) -> Result<TaggedObject, StoreError> {
        let Object { bucket, key } = operation.object;
        if key.is_empty() {
            return Err(StoreError::Missing);
        }
        let read = self.send(operation, async |client, overrides| {
            let request = client.get_object().bucket(bucket).key(key).set_version_id(version_id.map(Into::into));
            let mut response = request.customize().config_override(overrides).send().await?;
            let length = response.content_length.and_then(|length| u64::try_from(length).ok());
            let mut fetched = read_body(length, options, async || response.body.try_next().await).await?;
            fetched.version_id = response.version_id.filter(|id| id != "null");
            Ok(TaggedObject { fetched, etag: response.e_tag })
        });
        let mut found = read.await?;

        let settings = self.settings().await?;
        let region = self.region_of(bucket, settings);
        found.fetched.region = (region != settings.region).then_some(region);
        Ok(found)
    }
}

/// Asks for a bucket's Region with `HeadBucket`, whose answer names it even when it is a denial.
async fn ask_for_region(client: &Client, settings: &Settings, object: &Object) -> Option<String> {
    let operation = Operation::new("HeadBucket", object, Auth::Signed);
    let overrides = overrides(settings, &operation, &Attempts::new(operation.name, &object.bucket));
    match client.head_bucket().bucket(&object.bucket).customize().config_override(overrides).send().await {
        Ok(answer) => answer.bucket_region.filter(|region| is_region_name(region)),
        Err(error) => bucket_region(error.raw_response()?).map(String::from),
    }
}

/// The SDK's settings for one request: the attempts that it has left, and how long each may take.
fn overrides(settings: &Settings, operation: &Operation<'_>, attempts: &Attempts) -> Builder {
    let attempts_left = settings.retry.max_attempts().saturating_sub(attempts.made()).max(1);
    Builder::new()
        .retry_config(settings.retry.clone().with_max_attempts(attempts_left))
        .timeout_config(TimeoutConfig::builder().operation_attempt_timeout(time_limit(operation.bytes)).build())
        .interceptor(attempts.clone())
}
