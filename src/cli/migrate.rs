//! `migrate`: native blocks as shorthand that expands to the same blocks.

use std::path::PathBuf;

use clap::Args;

use super::flags::SharedOptions;
use super::io;
use super::outcome::{CommandError, Outcome, Status};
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
    let engine = shared.for_comparing().engine(Some(&path)).await?;
    let migration = migrate::migrate(&engine, &template).await.map_err(CommandError::Findings)?;
    let file = &template.document.file;
    match (write, file.encoding) {
        (true, _) if migration.text == file.text => {}
        (true, encoding) => files::write_atomically(&path, &encoding.encode(&migration.text)).map_err(|error| {
            CommandError::cannot_run(
                format!("cannot write {}: {error}", path.display()),
                "leave --write out to print it",
            )
        })?,
        (false, encoding) => io::print_template(&migration.text, encoding)?,
    }
    summary(&migration).iter().for_each(|line| io::tell(printable(line)));
    Ok(Status::Passed)
}

fn summary(Migration { shortened, kept, uses_source, notes, .. }: &Migration) -> Vec<String> {
    let mut lines: Vec<_> =
        shortened.iter().map(|name| format!("{name}: shortened, and expands to the same block")).collect();
    lines.extend(kept.iter().map(|(name, reason)| format!("{name}: stays native: {reason}")));
    if lines.is_empty() {
        lines.push("no node group has a native block, so nothing changes".into());
    }
    let advice = [
        (true, "deploy the macro first, or deploy what `pcs-lifecycle expand` prints"),
        (*uses_source, "the macro needs the source published: run `pcs-lifecycle publish` before the next update"),
        (true, "`Pin: None` keeps the blocks as they are; removing it pins the scripts, and drains each group once"),
    ];
    let advice = advice.into_iter().filter(|(applies, _)| *applies && !shortened.is_empty()).map(|(_, text)| text);
    lines.extend(advice.chain(notes.iter().map(String::as_str)).map(|note| format!("note: {note}")));
    lines
}
