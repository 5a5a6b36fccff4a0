//! `invoke`: runs the macro's handler on one event, without Lambda.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::value::RawValue;

use super::error::CommandError;
use super::flags::SharedOptions;
use super::outcome::{self, Outcome};
use super::{io, parameters};
use crate::engine::{NetworkMode, Template};
use crate::lambda::{EventKind, Request, UnknownEvent};
use crate::template::{DecodeError, Deployment, File};
use crate::{lambda, limits, store};

#[derive(Args)]
#[command(after_help = "--parameter, --parameters and --region take the place of the event's own values.")]
pub struct Arguments {
    /// The event, as `pcs-lifecycle event` prints it, or - for standard input
    event: PathBuf,
    #[command(flatten)]
    shared: SharedOptions,
}

pub async fn run(Arguments { event: path, shared }: Arguments) -> Outcome {
    let event = read_event(&path)?;
    let mut engine = shared.engine(Some(&path)).await?;
    if shared.online {
        // As in Lambda, there is then no local manifest, and no host but S3.
        engine.local = None;
        engine.network = NetworkMode::Online(store::for_trying_macro(shared.region.as_deref()));
    }
    let event = apply_flags(event, &shared, &engine.deployment)?;
    let (reply, report) = lambda::respond(&event, limits::INVOCATION, async || Ok(engine)).await;
    io::print_json(&reply)?;
    Ok(outcome::show(report))
}

/// Reads an event, and refuses one that is not for the macro.
fn read_event(path: &Path) -> Result<String, CommandError> {
    const MAKE_ONE: &str = "make one with `pcs-lifecycle event TEMPLATE`";
    let (name, bytes) = (io::name(path), io::read(path, limits::EVENT_BYTES)?);
    if bytes.len() > limits::EVENT_BYTES {
        let cause = format!("{name} is larger than the {} MiB that Lambda takes", limits::EVENT_BYTES >> 20);
        return Err(CommandError::cannot_run(cause, MAKE_ONE));
    }
    let file = File::decode(&name, &bytes)
        .map_err(|error| CommandError::cannot_run(format!("{name}: {error}"), DecodeError::REMEDY))?;
    if let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(&file.text) {
        return Err(CommandError::cannot_run(format!("{name} is not JSON: {error}"), MAKE_ONE));
    }
    match EventKind::of(&file.text) {
        Ok(EventKind::Transform) => Ok(file.text.clone()),
        Ok(EventKind::Watch(_)) => Err(CommandError::cannot_run(
            format!("{name} is an event for the watch, which only the deployed function has sources for"),
            "run `pcs-lifecycle verify SOURCE`, which is what the watch does",
        )),
        Err(unknown) => Err(CommandError::cannot_run(format!("{name}: {unknown}"), UnknownEvent::REMEDY)),
    }
}

/// Puts the parameter values and the Region from the command line in place of the event's own.
///
/// A malformed request or fragment is no error here, so that the macro answers it as it would in Lambda.
fn apply_flags(event: String, shared: &SharedOptions, given: &Deployment) -> Result<String, CommandError> {
    if given.parameters.is_empty() && given.region.is_none() {
        return Ok(event);
    }
    let Ok(mut request) = serde_json::from_str::<Request<&RawValue>>(&event) else { return Ok(event) };
    if let Ok(template) = Template::read("fragment", None, request.fragment.get().as_bytes()) {
        shared.check_parameters([&template])?;
        parameters::tell_unused(given, &template);
    }
    let values = request.template_parameter_values.get_or_insert_default();
    for (name, value) in &given.parameters {
        tracing::debug!("the command line sets the event's parameter {name}");
        values.insert(name.clone(), value.as_str().into());
    }
    if given.region.is_some() {
        request.region.clone_from(&given.region);
    }
    Ok(serde_json::to_string(&request).expect("every key of a request is a string"))
}
