//! The floor: a Rust function that makes the same reads as the macro and hashes them, and checks and expands nothing.
//!
//! It is `reads.py` on the macro's own runtime and S3 client, set up as cheaply as they allow.

#[path = "../../src/store/crypto.rs"]
mod crypto;
#[path = "../../src/store/pace.rs"]
mod pace;

use std::env;

use aws_sdk_s3::Client;
use aws_sdk_s3::config::{BehaviorVersion, Credentials, IdentityCache, Region, ResponseChecksumValidation};
use aws_smithy_http_client::tls::Provider;
use futures::{StreamExt, TryStreamExt};
use lambda_runtime::{Error, LambdaEvent, service_fn};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

#[derive(Deserialize)]
struct Manifest {
    scripts: Vec<Script>,
}

#[derive(Deserialize)]
struct Script {
    name: String,
    key: String,
    sha256: String,
    #[serde(default)]
    helpers: Vec<Helper>,
}

#[derive(Deserialize)]
struct Helper {
    key: String,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    crypto::prepare_tls();
    let (id, secret) = (env::var("AWS_ACCESS_KEY_ID")?, env::var("AWS_SECRET_ACCESS_KEY")?);
    let http =
        aws_smithy_http_client::Builder::new().tls_provider(Provider::Rustls(crypto::crypto_mode())).build_https();
    let config = aws_sdk_s3::Config::builder()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::new(env::var("AWS_REGION")?))
        .endpoint_url(env::var("AWS_ENDPOINT_URL")?)
        .force_path_style(true)
        .credentials_provider(Credentials::new(id, secret, None, None, "Lambda"))
        .identity_cache(IdentityCache::no_cache())
        .response_checksum_validation(ResponseChecksumValidation::WhenRequired)
        .http_client(http);
    let s3 = Client::from_conf(config.build());
    lambda_runtime::run(service_fn(|event: LambdaEvent<Value>| handle(&s3, event.payload))).await
}

async fn handle(s3: &Client, mut event: Value) -> Result<Value, Error> {
    let values = &event["templateParameterValues"];
    let bucket = values["S3BucketName"].as_str().ok_or("the event names no bucket")?;
    let prefix = values["S3KeyPrefix"].as_str().ok_or("the event names no prefix")?;
    let read = async |key: &str| {
        let response = s3.get_object().bucket(bucket).key(format!("{prefix}{key}")).send().await?;
        Ok::<_, Error>(response.body.collect().await?.into_bytes())
    };

    let manifest: Manifest = serde_json::from_slice(&read("pcs-lifecycle/manifest.json").await?)?;
    let actions = &event["fragment"]["Resources"]["Compute"]["Properties"]["NodeLifecycleActions"];
    let actions = actions.as_array().ok_or("the template has no actions")?;
    let mut keys = Vec::new();
    for Script { name, key, sha256, helpers } in manifest.scripts {
        if actions.iter().any(|action| *action == name || action.get(&name).is_some()) {
            let file = key.rsplit('/').next().unwrap_or(&key);
            keys.push(format!("pcs-lifecycle/sha256/{sha256}/{file}"));
            keys.extend(helpers.into_iter().map(|helper| helper.key));
        }
    }
    let reads = pace::paced(&keys).map(|key| read(key)).buffer_unordered(keys.len());
    for body in reads.try_collect::<Vec<_>>().await? {
        std::hint::black_box(Sha256::digest(body));
    }
    Ok(json!({"requestId": event["requestId"].take(), "status": "success", "fragment": event["fragment"].take()}))
}
