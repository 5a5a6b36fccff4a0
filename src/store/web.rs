//! Scripts on the web, which only the command line reads.

use std::cell::OnceCell;

use reqwest::redirect::Policy;
use reqwest::{Client, Url};

use super::attempts::Attempts;
use super::retry::{DEFAULT_MAX_ATTEMPTS, Failure, MAX_SILENCE, read_body, root_cause, with_retries};
use crate::model::{Fetched, ReadOptions, StoreError};

const MAX_REDIRECTS: usize = 5;
const USER_AGENT: &str = concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"));

/// An HTTPS client, which is built when it is first needed.
#[derive(Default)]
pub struct Web(OnceCell<reqwest::Result<Client>>);

impl Web {
    pub async fn get(&self, url: &str, options: ReadOptions<'_>) -> Result<Fetched, StoreError> {
        let client = match self.0.get_or_init(build_client) {
            Ok(client) => client,
            Err(error) => return Err(StoreError::Unreachable(format!("HTTPS cannot be set up: {error}"))),
        };
        let url = Url::parse(url).map_err(|error| StoreError::Unreachable(error.to_string()))?;
        let attempts = Attempts::new("GET", &without_secrets(&url));
        let request = async || get_once(client, &url, options, &attempts).await;
        with_retries(&attempts, DEFAULT_MAX_ATTEMPTS, request).await
    }
}

fn build_client() -> reqwest::Result<Client> {
    Client::builder()
        .https_only(true)
        .redirect(Policy::limited(MAX_REDIRECTS))
        .read_timeout(MAX_SILENCE)
        .user_agent(USER_AGENT)
        .build()
}

async fn get_once(
    client: &Client,
    url: &Url,
    options: ReadOptions<'_>,
    attempts: &Attempts,
) -> Result<Fetched, Failure> {
    attempts.add_one();
    let sent = client.get(url.clone()).send().await;
    let mut response = sent.map_err(|error| Failure::Transient(root_cause(&error.without_url())))?;
    if without_secrets(response.url()) != without_secrets(url) {
        // A server may redirect to a URL that is signed in its path, so only the host is logged.
        attempts.log(format_args!("redirected to {}", response.url().origin().ascii_serialization()));
    }
    let status = response.status();
    let answered = format!("the server answered {status}");
    match status.as_u16() {
        200 => read_body(response.content_length(), options, async || response.chunk().await).await,
        404 | 410 => Err(StoreError::Missing.into()),
        401 | 403 => Err(StoreError::denied(status.to_string()).into()),
        408 | 429 | 500.. => Err(Failure::Transient(answered)),
        _ => Err(StoreError::Unreachable(answered).into()),
    }
}

/// A URL with no user, password, query string or fragment, any of which may hold a token.
fn without_secrets(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_logged_url_keeps_only_its_host_and_path() {
        let url = Url::parse("https://user:hunter2@example.org:8443/a/b.sh?token=hunter2#hunter2").unwrap();
        assert_eq!(without_secrets(&url), "https://example.org:8443/a/b.sh");
    }
}
