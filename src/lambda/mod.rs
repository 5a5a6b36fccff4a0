//! The Lambda function. Whatever goes wrong, it answers in a form that its caller shows to a person.

mod event;
mod guard;
mod log;
mod setup;
mod transform;

use std::convert::Infallible;
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use lambda_runtime::{LambdaEvent, service_fn};
use serde_json::value::RawValue;

pub use event::Request;
pub use transform::{Reply, respond};

use crate::limits;
use setup::Setup;

/// The time kept back from Lambda's own deadline, for sending the reply.
const MARGIN: Duration = Duration::from_millis(500);

/// Serves invocations of the function until Lambda ends the process.
pub fn run_lambda() -> ExitCode {
    if std::env::var_os("AWS_LAMBDA_RUNTIME_API").is_none() {
        eprintln!(
            "pcs-lifecycle-macro runs inside AWS Lambda. To try an event here, use `pcs-lifecycle invoke EVENT`."
        );
        return ExitCode::from(2);
    }
    log::hide_panic_messages();
    let served =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Into::into).and_then(|runtime| {
            let setup = Setup::from_environment();
            runtime.block_on(lambda_runtime::run(service_fn(|event| handle(&setup, event))))
        });
    served.map_or_else(
        |error| {
            log::error(&format!("the function cannot run: {error}"));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

async fn handle(setup: &Setup, event: LambdaEvent<Box<RawValue>>) -> Result<Reply, Infallible> {
    let left = event.context.deadline().duration_since(SystemTime::now()).unwrap_or_default();
    let time = left.saturating_sub(MARGIN).min(limits::INVOCATION);
    let (reply, report) = respond(event.payload.get(), time, async || setup.engine().await).await;
    log::invocation(&reply, &report);
    Ok(reply)
}
