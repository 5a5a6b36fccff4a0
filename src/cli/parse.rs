//! Parses the command line. An argument in the wrong place may hold a secret, so no error repeats one.

use std::ffi::OsString;
use std::path::Path;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgMatches, Command, Parser};

use super::error::CommandError;
use crate::password::hide_passwords;

/// How the help names the value of `--parameter` and of the flags like it.
const PAIR: &str = "KEY=VALUE";

/// Parses the arguments of this process. As with clap's own `parse`, help and most usage errors end the process.
pub fn parse<Cli: Parser>() -> Result<Cli, CommandError> {
    refuse_detached_values(&Vec::from_iter(std::env::args_os()))?;
    let mut command = Cli::command();
    let matches = command.try_get_matches_from_mut(std::env::args_os()).map_err(usage_error)?;
    if let Some((name, arguments)) = matches.subcommand()
        && let Some(subcommand) = command.find_subcommand(name)
    {
        refuse_stray_pairs(subcommand, arguments)?;
    }
    Cli::from_arg_matches(&matches).map_err(usage_error)
}

/// Refuses `--parameter KEY VALUE` and `--parameter KEY= VALUE`, where clap would take the value for a file.
fn refuse_detached_values(arguments: &[OsString]) -> Result<(), CommandError> {
    for [flag, pair, next] in arguments.array_windows() {
        let (flag, pair) = (flag.to_string_lossy(), pair.to_string_lossy());
        let is_parameter = matches!(&*flag, "--parameter" | "--old-parameter" | "--new-parameter");
        if !is_parameter || next.to_string_lossy().starts_with('-') || Path::new(next).exists() {
            continue;
        }
        match pair.split_once('=') {
            None => return Err(not_a_pair(&flag)),
            Some((_, "")) => {
                return Err(CommandError::cannot_run(
                    format!("a value of {flag} is empty, and the argument after it names no file"),
                    format!("write {flag} {PAIR} with no space after the `=`, or correct the file's name"),
                ));
            }
            Some(_) => {}
        }
    }
    Ok(())
}

fn not_a_pair(flag: &str) -> CommandError {
    CommandError::cannot_run(format!("a value of {flag} is not {PAIR}"), format!("write {flag} {PAIR}"))
}

/// Words the error anew if clap's message could repeat a secret. Otherwise lets clap print it and exit.
fn usage_error(error: clap::Error) -> CommandError {
    let context = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let argument = context(ContextKind::InvalidArg);
    if error.kind() == ErrorKind::ValueValidation && argument.contains(PAIR) {
        return not_a_pair(argument.split(' ').next().unwrap_or_default());
    }
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand] {
        if let Some(stray) = stray_pair_error(&context(kind)) {
            return stray;
        }
    }
    let message = error.to_string();
    let hidden = hide_passwords(&message);
    if hidden == message {
        error.exit();
    }
    let cause = hidden.lines().next().unwrap_or_default().trim_start_matches("error: ");
    CommandError::cannot_run(cause, "leave the user and the password out of the URL")
}

/// Refuses a `KEY=VALUE`, or JSON, that clap took for a path or another value, unless a file of that name exists.
fn refuse_stray_pairs(command: &Command, matches: &ArgMatches) -> Result<(), CommandError> {
    for argument in command.get_arguments().filter(|argument| !may_hold_equals_sign(argument)) {
        let Ok(Some(values)) = matches.try_get_raw(argument.get_id().as_str()) else { continue };
        for value in values {
            let text = value.to_string_lossy();
            if let Some(stray) = inline_json_error(&text).or_else(|| stray_pair_error(&text))
                && !Path::new(value).exists()
            {
                return Err(stray);
            }
        }
    }
    Ok(())
}

/// Whether the argument takes a pair, or a destination such as `env=prod/site`, which need not exist yet.
fn may_hold_equals_sign(argument: &Arg) -> bool {
    argument.get_id() == "to" || argument.get_value_names().unwrap_or_default().iter().any(|name| name == PAIR)
}

/// The error for JSON in place of a file's name. The AWS CLI takes parameter values so.
fn inline_json_error(argument: &str) -> Option<CommandError> {
    if !argument.trim_start().starts_with(['[', '{']) {
        return None;
    }
    Some(CommandError::cannot_run(
        "an argument is JSON, where a file's name belongs",
        "save it in a file, and name that",
    ))
}

/// The error for an argument that looks like `KEY=VALUE`, which names only the key.
fn stray_pair_error(argument: &str) -> Option<CommandError> {
    let (key, value) = argument.split_once('=')?;
    if !key.chars().all(|character| character.is_alphanumeric() || "_-".contains(character)) {
        return None;
    }
    // In Base64, what stands before the final `=` is the secret itself.
    let key = if value.trim_matches('=').is_empty() { "..." } else { key };
    Some(CommandError::cannot_run(
        format!("`{key}=...` looks like a parameter, but does not follow --parameter and names no file"),
        "repeat the flag for each one, as in `--parameter A=1 --parameter B=2`",
    ))
}
