//! The Lambda function. Whatever goes wrong, it answers in a form that its caller shows to a person.

mod event;
mod guard;
mod kind;
mod log;
mod setup;
mod transform;
mod watch;

use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use lambda_runtime::{Diagnostic, LambdaEvent, service_fn};
use serde::Serialize;
use serde_json::value::RawValue;

pub use event::Request;
pub use kind::{EventKind, UnknownEvent};
pub use transform::{Reply, respond};

use crate::{limits, policy, store};
use setup::{Setup, WATCH};
use watch::Watched;

/// The time kept back from Lambda's own deadline, for sending the reply.
const MARGIN: Duration = Duration::from_millis(500);

#[derive(Serialize)]
#[serde(untagged)]
enum Response {
    Transform(Reply),
    Watch(Watched),
}

/// Serves invocations of the function until Lambda ends the process.
pub fn run_lambda() -> ExitCode {
    if let Some(status) = policy::serve_if_asked() {
        return status;
    }
    if std::env::var_os("AWS_LAMBDA_RUNTIME_API").is_none() {
        eprintln!(
            "pcs-lifecycle-macro runs inside AWS Lambda. To try an event here, use `pcs-lifecycle invoke EVENT`."
        );
        return ExitCode::from(2);
    }
    log::hide_panic_messages();
    store::prepare_tls();
    let served =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Into::into).and_then(|runtime| {
            let setup = Setup::from_environment();
            runtime.block_on(lambda_runtime::run(service_fn(|event| handle(&setup, event))))
        });
    served.map_or_else(
        |error| {
            // `sam local` stops the runtime under the function after each invocation.
            if !setup::is_sam_local() {
                log::error(&format!("the function cannot run: {error}"));
            }
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

async fn handle(setup: &Setup, event: LambdaEvent<Box<RawValue>>) -> Result<Response, Diagnostic> {
    let LambdaEvent { payload, context } = event;
    let left = context.deadline().duration_since(SystemTime::now()).unwrap_or_default();
    let time = left.saturating_sub(MARGIN).min(limits::INVOCATION);
    match EventKind::of(payload.get()) {
        Ok(EventKind::Transform) => {
            let (reply, report) = respond(payload.get(), time, async || setup.engine()).await;
            log::invocation(&reply, &report);
            Ok(Response::Transform(reply))
        }
        Ok(EventKind::Watch(_)) if setup.watched().is_empty() && !setup.watches_node_groups => Err(refusal(
            "NothingToWatch",
            format!("no source is watched; set WatchSources, which is {WATCH}, or WatchNodeGroups"),
        )),
        Ok(EventKind::Watch(trigger)) => {
            let (watched, report) = watch::run(setup, &trigger, time).await;
            log::watch(&context, &watched, &report);
            Ok(Response::Watch(watched))
        }
        Err(unknown) => Err(refusal("UnknownEvent", format!("{unknown}; {}", UnknownEvent::REMEDY))),
    }
}

/// Nobody reads the answer to an event that was sent without waiting, so the log has it too.
fn refusal(kind: &str, message: String) -> Diagnostic {
    log::error(&message);
    Diagnostic { error_type: kind.into(), error_message: message }
}
