//! Where S3's clients get their Region, endpoint and credentials.

use aws_config::SdkConfig;
use aws_credential_types::provider::error::CredentialsError;
use aws_sdk_s3::config::retry::RetryConfig;
use aws_sdk_s3::config::timeout::TimeoutConfig;
use aws_sdk_s3::config::{
    BehaviorVersion, Builder, Credentials, IdentityCache, ProvideCredentials, Region, RequestChecksumCalculation,
    ResponseChecksumValidation, SharedCredentialsProvider, StalledStreamProtectionConfig,
};
use aws_smithy_http_client::tls::{Provider, rustls_provider::CryptoMode};
use aws_types::service_config::ServiceConfigKey;

use super::retry::root_cause;

/// Where to ask first if no Region is set. S3 redirects from there.
const FIRST_REGION: &str = "us-east-1";

pub enum Origin {
    /// The environment, profiles and roles, as for the AWS CLI. The Region beats theirs.
    Usual { region: Option<String> },
    /// Only the variables that Lambda sets, which spares a cold start the search for the rest.
    Lambda,
}

pub struct Settings {
    pub region: String,
    /// All but the Region and the credentials.
    pub base: Builder,
    /// The error says why there are none, and what to do.
    pub credentials: Result<SharedCredentialsProvider, String>,
}

impl Settings {
    pub async fn load(origin: &Origin) -> Self {
        let mut settings = match origin {
            Origin::Usual { region } => Box::pin(Self::usual(region.clone())).await,
            Origin::Lambda => Self::lambda(),
        };
        // Retries and time limits are in `retry`, and every reader hashes the bytes itself.
        settings.base = (settings.base)
            .retry_config(RetryConfig::disabled())
            .timeout_config(TimeoutConfig::disabled())
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
            .request_checksum_calculation(RequestChecksumCalculation::WhenRequired)
            .response_checksum_validation(ResponseChecksumValidation::WhenRequired);
        settings
    }

    async fn usual(region: Option<String>) -> Self {
        let mut loader = aws_config::defaults(BehaviorVersion::latest());
        if let Some(region) = region {
            loader = loader.region(Region::new(region));
        }
        let found = loader.load().await;
        let mut unsigned = found.to_builder();
        unsigned.set_credentials_provider(None);
        Self {
            region: found.region().map_or(FIRST_REGION.into(), Region::to_string),
            base: Builder::from(&unsigned.build()).force_path_style(has_own_endpoint(&found)),
            credentials: working_credentials(&found).await,
        }
    }

    fn lambda() -> Self {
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
        let keys = variable("AWS_ACCESS_KEY_ID").zip(variable("AWS_SECRET_ACCESS_KEY"));
        let credentials =
            keys.map(|(id, key)| Credentials::new(id, key, variable("AWS_SESSION_TOKEN"), None, "Lambda"));
        Self {
            region: variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION")).unwrap_or(FIRST_REGION.into()),
            base,
            credentials: (credentials.map(SharedCredentialsProvider::new))
                .ok_or_else(|| "the function has no AWS credentials in its environment".into()),
        }
    }
}

/// SAM passes a variable with no value as an empty one.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The server that the function uses in place of S3, if any.
pub fn lambda_endpoint() -> Option<String> {
    variable("AWS_ENDPOINT_URL_S3").or_else(|| variable("AWS_ENDPOINT_URL"))
}

/// Such a server rarely has a host name for each bucket.
fn has_own_endpoint(found: &SdkConfig) -> bool {
    let key = ServiceConfigKey::builder().service_id("S3").env("AWS_ENDPOINT_URL").profile("endpoint_url").build();
    let for_s3 = found.service_config().zip(key.ok()).and_then(|(services, key)| services.load_config(key));
    found.endpoint_url().is_some() || for_s3.is_some()
}

/// Asks once, so that having none is not mistaken for a fault of the network.
async fn working_credentials(found: &SdkConfig) -> Result<SharedCredentialsProvider, String> {
    const REMEDY: &str = "set AWS_PROFILE or AWS_ACCESS_KEY_ID, or sign in with `aws sso login`";
    let none = || format!("there are no AWS credentials; {REMEDY}");
    let provider = found.credentials_provider().ok_or_else(none)?;
    match provider.provide_credentials().await {
        Ok(_) => Ok(provider),
        Err(CredentialsError::CredentialsNotLoaded(_)) => Err(none()),
        Err(error) => Err(format!("the AWS credentials cannot be loaded ({}); {REMEDY}", root_cause(&error))),
    }
}
