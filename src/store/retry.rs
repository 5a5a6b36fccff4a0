//! The retries that the AWS SDK does not make, and the time that a request may take.
//!
//! The SDK repeats a request until the response's headers arrive. That leaves a body that breaks off, a bucket in
//! another Region, and requests to the web.

use std::error::Error;
use std::time::Duration;

use super::attempts::Attempts;
use crate::model::{Collector, Fetched, ReadOptions, StoreError};

/// How often a request is made, unless the AWS settings give a number.
pub const DEFAULT_MAX_ATTEMPTS: u32 = 5;
/// How long a server may say nothing. The macro's two rounds of five attempts fit in its deadline.
pub const MAX_SILENCE: Duration = Duration::from_secs(6);
/// The slowest transfer that is waited for.
const MIN_BYTES_PER_SECOND: usize = 32 * 1024;
const MAX_REDIRECTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// Why an attempt failed.
pub enum Failure {
    /// Another attempt may succeed. The text is the cause.
    Transient(String),
    /// The bucket is in this Region.
    Redirected(String),
    /// The bucket is in a Region that the answer does not name. The error is for when it cannot be found.
    Moved(StoreError),
    Final(StoreError),
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::Final(error)
    }
}

/// The innermost error's message. The outer ones say only that a request failed.
pub fn root_cause(mut error: &(dyn Error + 'static)) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}

/// Repeats `request` after a transient failure or a redirect, and logs the outcome.
///
/// `request` counts its own `attempts`, since the SDK may make several in one call. A redirect is followed even when
/// no attempt is left, so that `AWS_MAX_ATTEMPTS=1` still finds a bucket's Region.
pub async fn with_retries<T>(
    attempts: &Attempts,
    max_attempts: u32,
    request: impl AsyncFn() -> Result<T, Failure>,
) -> Result<T, StoreError> {
    let mut redirects = 0;
    let mut pause = FIRST_PAUSE;
    let mut error = loop {
        match request().await {
            Ok(value) => {
                attempts.log(format_args!("done"));
                return Ok(value);
            }
            Err(Failure::Transient(cause)) if attempts.made() < max_attempts => {
                attempts.log(format_args!("trying again: {cause}"));
                tokio::time::sleep(pause).await;
                pause = LONGEST_PAUSE.min(pause * 2);
            }
            Err(Failure::Redirected(region)) if redirects < MAX_REDIRECTS => {
                attempts.log(format_args!("redirected to {region}"));
                redirects += 1;
            }
            Err(Failure::Transient(cause)) => break StoreError::Unreachable(cause),
            Err(Failure::Redirected(region)) => {
                break StoreError::Unreachable(format!("S3 keeps redirecting, last to {region}"));
            }
            Err(Failure::Final(error) | Failure::Moved(error)) => break error,
        }
    };
    if let StoreError::Unreachable(cause) = &mut error
        && attempts.made() > 1
    {
        *cause = format!("{cause}, after {} attempts", attempts.made());
    }
    attempts.log(format_args!("failed: it {error}"));
    Err(error)
}

/// How long it may take to move this many bytes.
pub fn time_limit(bytes: usize) -> Duration {
    MAX_SILENCE + Duration::from_secs((bytes / MIN_BYTES_PER_SECOND) as u64)
}

/// Reads a response's body.
///
/// The HTTP clients give up on a body that stalls. The time limit here is for one that trickles.
pub async fn read_body<B: AsRef<[u8]>, E: Error + 'static>(
    content_length: Option<u64>,
    options: ReadOptions<'_>,
    mut next_chunk: impl AsyncFnMut() -> Result<Option<B>, E>,
) -> Result<Fetched, Failure> {
    let mut collector = Collector::new(options, content_length)?;
    let read = async {
        while let Some(chunk) = next_chunk().await.map_err(|error| Failure::Transient(root_cause(&error)))? {
            collector.push(chunk.as_ref())?;
        }
        Ok(collector.finish())
    };
    let time = time_limit(content_length.map_or(options.limit, |length| length as usize));
    match tokio::time::timeout(time, read).await {
        Ok(result) => result,
        Err(_) => Err(Failure::Transient(format!("the answer did not end within {} seconds", time.as_secs()))),
    }
}
