//! Time limits and retries. The SDK's own end with a response's headers, and a body can fail too.

use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use super::StoreError;

const ATTEMPTS: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// How long a server may say nothing. Two rounds of five attempts fit in the macro's deadline.
const SILENCE: Duration = Duration::from_secs(6);
/// The slowest transfer that is waited for.
const BYTES_PER_SECOND: usize = 32 * 1024;

/// Why one attempt failed.
pub enum Failure {
    /// Another attempt may do better.
    Passing(String),
    /// The bucket is in this Region.
    Moved(String),
    Final(StoreError),
}

impl Failure {
    pub fn passing(error: &(dyn Error + 'static)) -> Self {
        Self::Passing(root_cause(error))
    }
}

/// The outer causes say only that a request failed.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

impl From<StoreError> for Failure {
    fn from(fault: StoreError) -> Self {
        Self::Final(fault)
    }
}

/// Repeats an attempt that fails in passing, and at once one that has learnt the bucket's Region.
pub async fn persist<T>(attempt: impl AsyncFn() -> Result<T, Failure>) -> Result<T, StoreError> {
    let mut made = 1;
    loop {
        let (cause, pauses) = match attempt().await {
            Ok(value) => return Ok(value),
            Err(Failure::Final(fault)) => return Err(fault),
            Err(Failure::Passing(cause)) => (cause, true),
            Err(Failure::Moved(region)) => (format!("S3 keeps redirecting, last to {region}"), false),
        };
        if made == ATTEMPTS {
            return Err(StoreError::Unreachable(format!("{cause}, after {ATTEMPTS} attempts")));
        }
        if pauses {
            tokio::time::sleep(pause(made)).await;
        }
        made += 1;
    }
}

/// It doubles, and is partly random so that requests that were throttled together do not return together.
fn pause(attempts_made: u32) -> Duration {
    let percent = 50 + (RandomState::new().hash_one(attempts_made) % 50) as u32;
    FIRST_PAUSE * (1 << (attempts_made - 1)) * percent / 100
}

/// Waits for a step that moves this many bytes.
pub async fn in_time<T>(bytes: usize, step: impl Future<Output = T>) -> Result<T, Failure> {
    let limit = SILENCE + Duration::from_secs((bytes / BYTES_PER_SECOND) as u64);
    let late = |_| Failure::Passing(format!("no answer came within {} seconds", limit.as_secs()));
    tokio::time::timeout(limit, step).await.map_err(late)
}

/// Collects a body of at most `limit` bytes that neither stalls nor trickles.
pub async fn collect<B: AsRef<[u8]>, E: Error + 'static>(
    declared: Option<u64>,
    limit: usize,
    mut next: impl AsyncFnMut() -> Result<Option<B>, E>,
) -> Result<Vec<u8>, Failure> {
    if declared.is_some_and(|length| length > limit as u64) {
        return Err(StoreError::TooLarge.into());
    }
    let whole = async {
        let mut bytes = Vec::with_capacity(declared.unwrap_or_default() as usize);
        while let Some(chunk) = in_time(0, next()).await?.map_err(|error| Failure::passing(&error))? {
            if bytes.len() + chunk.as_ref().len() > limit {
                return Err(StoreError::TooLarge.into());
            }
            bytes.extend_from_slice(chunk.as_ref());
        }
        Ok(bytes)
    };
    in_time(declared.map_or(limit, |length| length as usize), whole).await?
}
