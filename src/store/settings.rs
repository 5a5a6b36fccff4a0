//! Where the AWS clients get their Region, endpoint, credentials and retry settings.

use std::num::NonZeroU32;
use std::time::Duration;

use aws_config::SdkConfig;
use aws_credential_types::credential_feature::AwsCredentialFeature;
use aws_credential_types::provider::error::CredentialsError;
use aws_sdk_s3::config::retry::{RetryConfig, RetryMode, RetryPartition, TokenBucket};
use aws_sdk_s3::config::timeout::TimeoutConfig;
use aws_sdk_s3::config::{
    BehaviorVersion, Builder, Credentials, IdentityCache, ProvideCredentials, Region, RequestChecksumCalculation,
    ResponseChecksumValidation, SharedCredentialsProvider, StalledStreamProtectionConfig,
};
use aws_smithy_http_client::tls::Provider;
use aws_types::os_shim_internal::{Env, Fs};
use aws_types::service_config::ServiceConfigKey;
use futures::future::LocalBoxFuture;
use tracing::debug;

use super::crypto::crypto_mode;
use super::retry::{DEFAULT_MAX_ATTEMPTS, MAX_SILENCE, root_cause};
use super::s3_error::ExtraRetries;
use super::tls;
use crate::model::StoreError;
use crate::problem::Problem;

/// Where to ask first if no Region is set. S3 redirects from there.
const DEFAULT_REGION: &str = "us-east-1";
/// The SDK's own is a second, which would add up to 15 seconds to each of the macro's rounds of requests.
const FIRST_BACKOFF: Duration = Duration::from_millis(200);
/// For one attempt at a request to another service than S3.
const ATTEMPT_TIME: Duration = Duration::from_secs(30);

/// A way to load the settings.
///
/// It holds a function, where an enum would do, so that a program links only the ways that it uses. The default chain
/// brings the clients of STS and SSO with it, which the Lambda does not need.
pub struct SettingsSource(Box<dyn Fn() -> LoadingSettings>);

type LoadingSettings = LocalBoxFuture<'static, Result<Settings, StoreError>>;

impl SettingsSource {
    /// The environment, profiles and roles, as for the AWS CLI. A Region given here overrides theirs.
    pub fn default_chain(region: Option<&str>) -> Self {
        let region = region.map(String::from);
        Self(Box::new(move || Box::pin(Settings::from_default_chain(region.clone()))))
    }

    /// Only the variables that Lambda sets, which spares a cold start the search for the rest.
    pub fn lambda_environment() -> Self {
        Self(Box::new(|| Box::pin(async { Ok(Settings::from_lambda_environment()) })))
    }
}

pub struct Settings {
    pub region: String,
    /// The error says why there are none, and what to do.
    pub credentials: Result<SharedCredentialsProvider, StoreError>,
    pub retry: RetryConfig,
    /// All the other settings of a client.
    pub base: Builder,
}

impl Settings {
    pub async fn load(source: &SettingsSource) -> Result<Self, StoreError> {
        let mut settings = (source.0)().await?;
        settings.retry = settings.retry.with_initial_backoff(FIRST_BACKOFF);
        debug!(mode = ?settings.retry.mode(), max_attempts = settings.retry.max_attempts(), "retry settings");

        // The SDK's quota allows some 35 retries at a time, and one hiccup can fail 128 requests together.
        let no_quota = RetryPartition::custom("s3").token_bucket(TokenBucket::unlimited()).build();
        let stalls = StalledStreamProtectionConfig::enabled().upload_enabled(false).grace_period(MAX_SILENCE).build();
        settings.base = settings
            .base
            .retry_partition(no_quota)
            .retry_classifier(ExtraRetries)
            .stalled_stream_protection(stalls)
            // Each request sets a time limit of its own, which covers connecting too.
            .timeout_config(TimeoutConfig::disabled())
            // Every write gives its SHA-256, and every reader hashes the bytes itself.
            .request_checksum_calculation(RequestChecksumCalculation::WhenRequired)
            .response_checksum_validation(ResponseChecksumValidation::WhenRequired);
        Ok(settings)
    }

    async fn from_default_chain(given_region: Option<String>) -> Result<Self, StoreError> {
        let config = load_sdk_config(given_region.as_deref()).await?;
        let region = config.region().map_or(DEFAULT_REGION.into(), Region::to_string);
        let region_source = if given_region.is_some() {
            "--region"
        } else if region_variable().is_some() {
            "the environment"
        } else if config.region().is_some() {
            "the profile or the instance"
        } else {
            "the default"
        };
        debug!(region, from = region_source, "Region");

        let base = without_credentials(&config);
        Ok(Self { region, credentials: working_credentials(&config).await, retry: retry_config(&config), base })
    }

    fn from_lambda_environment() -> Self {
        let config = lambda_sdk_config("S3");
        let region = config.region().map_or(DEFAULT_REGION.into(), Region::to_string);
        let credentials = config
            .credentials_provider()
            .ok_or_else(|| StoreError::Unreachable("the function has no AWS credentials in its environment".into()));
        debug!(region, has_credentials = credentials.is_ok(), "settings from Lambda's environment");
        Self { region, credentials, retry: retry_config(&config), base: without_credentials(&config) }
    }
}

/// The settings of an S3 client, which gets credentials only for the requests that are to be signed.
fn without_credentials(config: &SdkConfig) -> Builder {
    let mut unsigned = config.to_builder();
    unsigned.set_credentials_provider(None);
    // A server that stands in for S3 rarely has a host name for each bucket.
    Builder::from(&unsigned.build()).force_path_style(has_custom_endpoint(config))
}

/// The function's settings for a service, such as `S3`, from its environment alone.
pub fn lambda_sdk_config(service: &str) -> SdkConfig {
    let endpoint = lambda_endpoint(service);
    let http = aws_smithy_http_client::Builder::new();
    let http = match &endpoint {
        Some(url) if url.starts_with("http://") => http.build_http(),
        _ => http.tls_provider(Provider::Rustls(crypto_mode())).build_https(),
    };
    let is_on = |name| variable(name).is_some_and(|value| value.eq_ignore_ascii_case("true"));
    let mut config = SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::new(region_variable().unwrap_or(DEFAULT_REGION.into())))
        .http_client(http)
        .identity_cache(IdentityCache::no_cache())
        .retry_config(RetryConfig::standard().with_max_attempts(DEFAULT_MAX_ATTEMPTS))
        .use_fips(is_on("AWS_USE_FIPS_ENDPOINT"))
        .use_dual_stack(is_on("AWS_USE_DUALSTACK_ENDPOINT"));
    config.set_endpoint_url(endpoint);
    if let (Some(id), Some(secret)) = (variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY")) {
        let credentials = Credentials::new(id, secret, variable("AWS_SESSION_TOKEN"), None, "Lambda");
        config.set_credentials_provider(Some(SharedCredentialsProvider::new(credentials)));
    }
    config.build()
}

/// An environment variable, unless it is empty. SAM passes a variable with no value as an empty one.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The server that the function uses in place of a service, if any.
pub fn lambda_endpoint(service: &str) -> Option<String> {
    variable(&format!("AWS_ENDPOINT_URL_{service}")).or_else(|| variable("AWS_ENDPOINT_URL"))
}

fn region_variable() -> Option<String> {
    variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION"))
}

/// The usual AWS settings for a service that is asked in one Region, which must be set, as credentials must.
pub async fn regional_sdk_config(service: &str, region: Option<&str>) -> Result<SdkConfig, Problem> {
    let unusable = |error: StoreError| Problem::new(format!("{service} {error}"), "then run this again");
    let config = load_sdk_config(region).await.map_err(unusable)?;
    if config.region().is_none() {
        let cause = format!("no Region is set, and {service} is asked in one");
        return Err(Problem::new(cause, "pass --region, or set AWS_REGION"));
    }
    working_credentials(&config).await.map_err(unusable)?;
    let timeouts = TimeoutConfig::builder().operation_attempt_timeout(ATTEMPT_TIME).build();
    Ok(config.to_builder().timeout_config(timeouts).build())
}

/// The usual AWS settings. A Region given here overrides theirs.
async fn load_sdk_config(region: Option<&str>) -> Result<SdkConfig, StoreError> {
    let mut loader = aws_config::defaults(BehaviorVersion::latest());
    if let Some(region) = region {
        loader = loader.region(Region::new(region.to_owned()));
    }
    if let Some(client) = tls::client_for_ca_bundle().await? {
        loader = loader.http_client(client);
    }
    Ok(loader.retry_config(user_retry_config().await?).load().await)
}

/// A setting from the environment, or else from the profile.
pub(super) async fn user_setting(variable_name: &str, profile_key: &str) -> Option<String> {
    if let Some(value) = variable(variable_name) {
        return Some(value);
    }
    let profiles = aws_config::profile::load(&Fs::real(), &Env::real(), &Default::default(), None).await.ok()?;
    profiles.get(profile_key).map(String::from)
}

/// The SDK would read these settings itself, but it panics at one that it does not know, such as the AWS CLI's `legacy`.
async fn user_retry_config() -> Result<RetryConfig, StoreError> {
    let mode = match user_setting("AWS_RETRY_MODE", "retry_mode").await.as_deref() {
        None | Some("legacy") => RetryMode::Standard,
        Some(mode) => mode.parse().map_err(|_| {
            let remedy = "set AWS_RETRY_MODE, or the profile's `retry_mode`, to `standard` or `adaptive`";
            StoreError::Unreachable(format!("there is no retry mode `{mode}`; {remedy}"))
        })?,
    };
    let attempts = match user_setting("AWS_MAX_ATTEMPTS", "max_attempts").await {
        None => DEFAULT_MAX_ATTEMPTS,
        Some(attempts) => attempts.parse().map(NonZeroU32::get).map_err(|_| {
            let remedy = "set AWS_MAX_ATTEMPTS, or the profile's `max_attempts`, to 1 or more";
            StoreError::Unreachable(format!("a request cannot be made `{attempts}` times; {remedy}"))
        })?,
    };
    Ok(RetryConfig::standard().with_retry_mode(mode).with_max_attempts(attempts))
}

fn retry_config(config: &SdkConfig) -> RetryConfig {
    config.retry_config().cloned().unwrap_or_else(RetryConfig::standard)
}

/// Whether the settings name an endpoint, for all services or for S3 alone.
fn has_custom_endpoint(config: &SdkConfig) -> bool {
    let key = ServiceConfigKey::builder().service_id("S3").env("AWS_ENDPOINT_URL").profile("endpoint_url").build();
    let for_s3 = config.service_config().zip(key.ok()).and_then(|(services, key)| services.load_config(key));
    config.endpoint_url().is_some() || for_s3.is_some()
}

/// Loads the credentials once, so that having none is not mistaken for a failure of the network.
async fn working_credentials(config: &SdkConfig) -> Result<SharedCredentialsProvider, StoreError> {
    let unusable = |cause: &str| {
        debug!("no usable credentials");
        StoreError::Unreachable(format!(
            "{cause}; set AWS_PROFILE or AWS_ACCESS_KEY_ID, or sign in with `aws login` or `aws sso login`"
        ))
    };
    let Some(provider) = config.credentials_provider() else { return Err(unusable("there are no AWS credentials")) };
    match provider.provide_credentials().await {
        Ok(credentials) => {
            // These name the kinds of provider, such as `CredentialsEnvVars`, and hold nothing of the credentials.
            let providers = credentials.get_property::<Vec<AwsCredentialFeature>>();
            debug!(from = ?providers.map(Vec::as_slice).unwrap_or_default(), "credentials");
            Ok(provider)
        }
        Err(CredentialsError::CredentialsNotLoaded(_)) => Err(unusable("there are no AWS credentials")),
        Err(error) => Err(unusable(&format!("the AWS credentials cannot be loaded ({})", root_cause(&error)))),
    }
}
