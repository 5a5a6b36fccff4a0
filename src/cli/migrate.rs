//! `migrate`: native blocks as shorthand that expands to the same blocks.

use std::path::PathBuf;

use clap::Args;

use super::error::CommandError;
use super::flags::SharedOptions;
use super::outcome::{Outcome, Status};
use super::{io, parameters};
use crate::files;
use crate::migrate::{self, Migration};
use crate::report::printable;

#[derive(Args)]
pub struct Arguments {
    /// The template, or - for standard input
    template: PathBuf,
    /// Replace the file instead of printing
    #[arg(long)]
    write: bool,
    #[command(flatten)]
    shared: SharedOptions,
}

pub async fn run(Arguments { template: path, write, shared }: Arguments) -> Outcome {
    if write && io::is_standard_input(&path) {
        return Err(CommandError::cannot_run("--write needs a file", "name the template, or leave --write out"));
    }
    let template = io::read_template(&path)?;
    shared.check_parameters([&template])?;
    shared.tell_rules_are_unused();
    let engine = shared.for_comparing().engine(Some(&path)).await?;
    parameters::tell_unused(&engine.deployment, &template);
    let migration = migrate::migrate(&engine, &template).await.map_err(CommandError::Findings)?;
    let file = &template.document.file;
    if !write {
        io::print_template(&migration.text, file.encoding)?;
    } else if migration.text != file.text {
        files::write_atomically(&path, &file.encoding.encode(&migration.text)).map_err(|error| {
            let message = format!("cannot write {}: {error}", path.display());
            CommandError::cannot_run(message, "leave --write out to print it")
        })?;
    }
    for line in summary(&migration) {
        io::tell(printable(&line));
    }
    Ok(Status::Passed)
}

/// A line for each node group that had a native block, then the notes.
fn summary(migration: &Migration) -> Vec<String> {
    let mut lines = Vec::new();
    for name in &migration.shortened {
        lines.push(format!("{name}: shortened, and expands to the same block"));
    }
    for (name, reason) in &migration.kept {
        lines.push(format!("{name}: stays native: {reason}"));
    }
    if lines.is_empty() {
        lines.push("no node group has a native block, so nothing changes".into());
    }
    let mut notes = Vec::new();
    if !migration.shortened.is_empty() {
        notes.push("deploy the macro first, or deploy what `pcs-lifecycle expand` prints");
        if migration.uses_source {
            notes.push("the macro needs the source published: run `pcs-lifecycle publish` before the next update");
        }
        notes
            .push("`Pin: None` keeps the blocks as they are; removing it pins the scripts, and drains each group once");
    }
    notes.extend(migration.notes.iter().map(String::as_str));
    lines.extend(notes.iter().map(|note| format!("note: {note}")));
    lines
}
