//! Turns a panic or a deadline into a finding.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures::FutureExt;

use crate::model::{Finding, Rule};
use crate::template::Span;

/// Runs `work`, and gives a finding instead if it panics or takes longer than `time`.
///
/// The deadline only interrupts waiting. Computation is bounded by the limits on input and on proofs.
pub async fn guarded<T>(time: Duration, work: impl Future<Output = T>) -> Result<T, Box<Finding>> {
    let (rule, message, help) = match tokio::time::timeout(time, AssertUnwindSafe(work).catch_unwind()).await {
        Ok(Ok(result)) => return Ok(result),
        Ok(Err(_)) => (
            Rule::InvalidTemplate,
            "PcsLifecycle met a bug of its own".into(),
            "run `pcs-lifecycle check` on the template for details, and please report it",
        ),
        Err(_) => (
            Rule::LimitExceeded,
            format!("PcsLifecycle did not finish within {} s", time.as_secs_f32().round()),
            "try again; if it recurs, check that the function can reach S3",
        ),
    };
    Err(Finding::new(rule, Span::whole("event"), message, help).outage().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_becomes_a_finding_that_does_not_quote_it() {
        let finding = guarded::<()>(Duration::from_secs(60), async { panic!("hunter2") }).await.unwrap_err();
        assert!(finding.fails() && finding.message.contains("bug") && !format!("{finding:?}").contains("hunter2"));
    }

    #[tokio::test]
    async fn work_that_never_ends_becomes_a_finding() {
        let finding = guarded(Duration::ZERO, std::future::pending::<()>()).await.unwrap_err();
        assert!(finding.fails() && finding.message.contains("did not finish"));
    }
}
