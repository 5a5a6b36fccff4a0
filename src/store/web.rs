//! Scripts on the web, which only the command line reads.

use std::cell::OnceCell;

use reqwest::Client;
use reqwest::redirect::Policy;

use super::retry::{self, Failure, in_time};
use super::{Fetched, StoreError};

const REDIRECTS: usize = 5;

#[derive(Default)]
pub struct Web(OnceCell<reqwest::Result<Client>>);

impl Web {
    pub async fn get(&self, url: &str, limit: usize) -> Result<Fetched, StoreError> {
        let client = self.0.get_or_init(|| {
            let agent = concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"));
            Client::builder().https_only(true).redirect(Policy::limited(REDIRECTS)).user_agent(agent).build()
        });
        let client =
            client.as_ref().map_err(|error| StoreError::Unreachable(format!("HTTPS cannot be set up: {error}")))?;
        let bytes = retry::persist(async || attempt(client, url, limit).await).await?;
        Ok(Fetched { bytes, version_id: None, region: None })
    }
}

async fn attempt(client: &Client, url: &str, limit: usize) -> Result<Vec<u8>, Failure> {
    let mut answer = in_time(0, client.get(url).send()).await?.map_err(|error| Failure::passing(&error))?;
    let status = answer.status();
    let answered = format!("the server answered {status}");
    match status.as_u16() {
        200 => retry::collect(answer.content_length(), limit, async || answer.chunk().await).await,
        404 | 410 => Err(StoreError::Missing.into()),
        401 | 403 => Err(StoreError::denied(status.to_string()).into()),
        408 | 429 | 500.. => Err(Failure::Passing(answered)),
        _ => Err(StoreError::Unreachable(answered).into()),
    }
}
