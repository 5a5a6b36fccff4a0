//! `invoke`: the macro's handler on one event, with no Lambda.

use std::path::PathBuf;

use clap::Args;

use super::flags::SharedOptions;
use super::io;
use super::outcome::{self, CommandError, Outcome};
use crate::engine::NetworkMode;
use crate::lambda::{EventKind, UnknownEvent};
use crate::template::File;
use crate::{lambda, limits, store};

#[derive(Args)]
pub struct Arguments {
    /// The event, as `pcs-lifecycle event` prints it, or - for standard input
    event: PathBuf,
    #[command(flatten)]
    shared: SharedOptions,
}

pub async fn run(Arguments { event: path, shared }: Arguments) -> Outcome {
    let (name, bytes) = (io::name(&path), io::read(&path, limits::EVENT_BYTES)?);
    let unfit = |fault: String| {
        CommandError::cannot_run(format!("{name} {fault}"), "make one with `pcs-lifecycle event TEMPLATE`")
    };
    if bytes.len() > limits::EVENT_BYTES {
        return Err(unfit(format!("is larger than the {} MiB that Lambda takes", limits::EVENT_BYTES >> 20)));
    }
    let event = File::decode(&name, &bytes).map_err(|_| unfit("is neither UTF-8 nor UTF-16".into()))?;
    serde_json::from_str::<serde::de::IgnoredAny>(&event.text)
        .map_err(|error| unfit(format!("is not JSON: {error}")))?;
    match EventKind::of(&event.text) {
        Ok(EventKind::Transform) => {}
        Ok(EventKind::Watch(_)) => {
            let cause = format!("{name} is an event for the watch, which only the deployed function has sources for");
            return Err(CommandError::cannot_run(
                cause,
                "run `pcs-lifecycle verify SOURCE`, which is what the watch does",
            ));
        }
        Err(unknown) => return Err(CommandError::cannot_run(format!("{name}: {unknown}"), UnknownEvent::REMEDY)),
    }
    let mut engine = shared.engine(Some(&path)).await?;
    if shared.online {
        // As in Lambda, there is then no local manifest, and no host but S3.
        engine.local = None;
        engine.network = NetworkMode::Online(store::for_trying_macro(shared.region.as_deref()));
    }
    let (reply, report) = lambda::respond(&event.text, limits::INVOCATION, async || Ok(engine)).await;
    io::print_json(&reply)?;
    Ok(outcome::show(report))
}
