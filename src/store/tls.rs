//! `AWS_CA_BUNDLE` and a profile's `ca_bundle`, which the AWS CLI reads and the Rust SDK does not.

use std::error::Error;

use aws_sdk_s3::config::SharedHttpClient;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore, rustls_provider::CryptoMode};
use aws_smithy_http_client::{Builder, Connector};
use rustls::RootCertStore;
use rustls::pki_types::{CertificateDer, pem::PemObject};

use super::settings::user_setting;
use crate::model::StoreError;

/// A client that trusts the user's bundle in place of the system's certificates, if a bundle is set.
pub async fn client_for_ca_bundle() -> Result<Option<SharedHttpClient>, StoreError> {
    let Some(path) = user_setting("AWS_CA_BUNDLE", "ca_bundle").await else { return Ok(None) };
    tracing::debug!("trusting the certificates in {path}");
    let context = read_bundle(&path).map_err(|error| {
        let remedy = "set AWS_CA_BUNDLE, or the profile's `ca_bundle`, to a file of PEM certificates";
        StoreError::Unreachable(format!("the CA bundle {path} cannot be used ({error}); {remedy}"))
    })?;
    // This is the SDK's default client with other certificates. `build_https` would ignore HTTPS_PROXY.
    Ok(Some(Builder::new().build_with_connector_fn(move |settings, components| {
        let mut connector = Connector::builder().proxy_config(ProxyConfig::from_env());
        connector.set_connector_settings(settings.cloned());
        connector.set_sleep_impl(components.and_then(|components| components.sleep_impl()));
        connector.tls_provider(Provider::Rustls(CryptoMode::AwsLc)).tls_context(context.clone()).build()
    })))
}

fn read_bundle(path: &str) -> Result<TlsContext, Box<dyn Error>> {
    let pem = std::fs::read(path)?;
    // The SDK panics at a certificate that it cannot parse, so each is tried here first.
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(&pem) {
        roots.add(certificate?)?;
    }
    if roots.is_empty() {
        return Err("it contains no certificate".into());
    }
    Ok(TlsContext::builder().with_trust_store(TrustStore::empty().with_pem_certificate(pem)).build()?)
}
