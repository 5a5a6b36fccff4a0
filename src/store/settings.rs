//! Where the S3 client gets its Region, endpoint, credentials and retry settings.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use aws_config::SdkConfig;
use aws_credential_types::credential_feature::AwsCredentialFeature;
use aws_credential_types::provider::error::CredentialsError;
use aws_sdk_s3::config::retry::{RetryConfig, RetryPartition, TokenBucket};
use aws_sdk_s3::config::timeout::TimeoutConfig;
use aws_sdk_s3::config::{
    BehaviorVersion, Builder, Credentials, IdentityCache, ProvideCredentials, Region, RequestChecksumCalculation,
    ResponseChecksumValidation, SharedCredentialsProvider, StalledStreamProtectionConfig,
};
use aws_smithy_http_client::tls::{Provider, rustls_provider::CryptoMode};
use aws_types::origin::Origin;
use aws_types::service_config::ServiceConfigKey;
use futures::FutureExt;
use tracing::debug;

use super::retry::{DEFAULT_MAX_ATTEMPTS, MAX_SILENCE, root_cause};
use super::s3_error::ExtraRetries;
use crate::model::StoreError;

/// Where to ask first if no Region is set. S3 redirects from there.
const DEFAULT_REGION: &str = "us-east-1";
/// The SDK's own is a second, which would add up to 15 seconds to each of the macro's rounds of requests.
const FIRST_BACKOFF: Duration = Duration::from_millis(200);

pub enum SettingsSource {
    /// The environment, profiles and roles, as for the AWS CLI. A Region given here overrides theirs.
    DefaultChain { region: Option<String> },
    /// Only the variables that Lambda sets, which spares a cold start the search for the rest.
    LambdaEnvironment,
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
        let mut settings = match source {
            SettingsSource::DefaultChain { region } => Box::pin(Self::from_default_chain(region.as_deref())).await?,
            SettingsSource::LambdaEnvironment => Self::from_lambda_environment(),
        };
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

    async fn from_default_chain(given_region: Option<&str>) -> Result<Self, StoreError> {
        let config = load_sdk_config(given_region).await?;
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

        let mut unsigned = config.to_builder();
        unsigned.set_credentials_provider(None);
        // A server that stands in for S3 rarely has a host name for each bucket.
        let base = Builder::from(&unsigned.build()).force_path_style(has_custom_endpoint(&config));
        Ok(Self { region, credentials: working_credentials(&config).await, retry: retry_config(&config), base })
    }

    fn from_lambda_environment() -> Self {
        let endpoint = lambda_endpoint();
        let http = aws_smithy_http_client::Builder::new();
        let http = match &endpoint {
            Some(url) if url.starts_with("http://") => http.build_http(),
            _ => http.tls_provider(Provider::Rustls(CryptoMode::AwsLc)).build_https(),
        };
        let mut base = Builder::new()
            .behavior_version(BehaviorVersion::latest())
            .http_client(http)
            .identity_cache(IdentityCache::no_cache())
            .force_path_style(endpoint.is_some());
        base.set_endpoint_url(endpoint);

        let credentials = match (variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY")) {
            (Some(id), Some(secret)) => {
                let credentials = Credentials::new(id, secret, variable("AWS_SESSION_TOKEN"), None, "Lambda");
                Ok(SharedCredentialsProvider::new(credentials))
            }
            _ => Err(StoreError::Unreachable("the function has no AWS credentials in its environment".into())),
        };
        let region = region_variable().unwrap_or(DEFAULT_REGION.into());
        debug!(region, has_credentials = credentials.is_ok(), "settings from Lambda's environment");
        Self { region, credentials, retry: RetryConfig::standard().with_max_attempts(DEFAULT_MAX_ATTEMPTS), base }
    }
}

/// An environment variable, unless it is empty. SAM passes a variable with no value as an empty one.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The server that the function uses in place of S3, if any.
pub fn lambda_endpoint() -> Option<String> {
    variable("AWS_ENDPOINT_URL_S3").or_else(|| variable("AWS_ENDPOINT_URL"))
}

fn region_variable() -> Option<String> {
    variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION"))
}

/// The usual AWS settings. A Region given here overrides theirs.
pub async fn load_sdk_config(region: Option<&str>) -> Result<SdkConfig, StoreError> {
    let mut loader = aws_config::defaults(BehaviorVersion::latest());
    if let Some(region) = region {
        loader = loader.region(Region::new(region.to_owned()));
    }
    // The SDK panics at a retry setting that it does not know, such as the AWS CLI's mode `legacy`.
    AssertUnwindSafe(loader.load()).catch_unwind().await.map_err(|_| {
        let remedy = "set AWS_RETRY_MODE to `standard` or `adaptive`, and AWS_MAX_ATTEMPTS to 1 or more";
        StoreError::Unreachable(format!("the AWS SDK refuses its settings; {remedy}"))
    })
}

/// The user's retry settings, or else more attempts than the SDK makes by default.
pub fn retry_config(config: &SdkConfig) -> RetryConfig {
    let retry = config.retry_config().cloned().unwrap_or_else(RetryConfig::standard);
    let set_by_user = [Origin::shared_environment_variable(), Origin::shared_profile_file()];
    if set_by_user.contains(&config.get_origin("retry_config")) {
        retry
    } else {
        retry.with_max_attempts(DEFAULT_MAX_ATTEMPTS)
    }
}

/// Whether the settings name an endpoint, for all services or for S3 alone.
fn has_custom_endpoint(config: &SdkConfig) -> bool {
    if config.endpoint_url().is_some() {
        return true;
    }
    let key = ServiceConfigKey::builder().service_id("S3").env("AWS_ENDPOINT_URL").profile("endpoint_url").build();
    match (config.service_config(), key) {
        (Some(services), Ok(key)) => services.load_config(key).is_some(),
        _ => false,
    }
}

/// Loads the credentials once, so that having none is not mistaken for a failure of the network.
pub async fn working_credentials(config: &SdkConfig) -> Result<SharedCredentialsProvider, StoreError> {
    let unusable = |cause: &str| {
        debug!("no usable credentials");
        StoreError::Unreachable(format!(
            "{cause}; set AWS_PROFILE or AWS_ACCESS_KEY_ID, or sign in with `aws sso login`"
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
