//! Counts and logs the attempts at one request.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use aws_sdk_s3::config::interceptors::FinalizerInterceptorContextRef;
use aws_sdk_s3::config::{ConfigBag, Intercept, RuntimeComponents};
use aws_sdk_s3::error::BoxError;

/// The attempts at one request, whether the SDK repeats it or `with_retries` does. Clones share the count.
#[derive(Clone, Debug)]
pub struct Attempts {
    operation: &'static str,
    /// It is logged, so it has no query string and no user.
    url: Arc<str>,
    made: Arc<AtomicU32>,
}

impl Attempts {
    pub fn new(operation: &'static str, url: &str) -> Self {
        Self { operation, url: url.into(), made: Arc::default() }
    }

    pub fn made(&self) -> u32 {
        self.made.load(Ordering::Relaxed)
    }

    pub fn add_one(&self) {
        self.made.fetch_add(1, Ordering::Relaxed);
    }

    /// Logs what came of the latest attempt.
    pub fn log(&self, outcome: std::fmt::Arguments<'_>) {
        tracing::debug!(operation = self.operation, url = &*self.url, attempt = self.made(), "{outcome}");
    }
}

impl Intercept for Attempts {
    fn name(&self) -> &'static str {
        "Attempts"
    }

    fn read_after_attempt(
        &self,
        context: &FinalizerInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        self.add_one();
        match context.response() {
            Some(response) if response.status().is_success() => {}
            Some(response) => self.log(format_args!("S3 answered {}", response.status())),
            None => self.log(format_args!("S3 did not answer")),
        }
        Ok(())
    }
}
