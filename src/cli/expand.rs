//! `expand`: a template as plain CloudFormation.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::flags::SharedOptions;
use super::outcome::{self, Outcome};
use super::{io, parameters};
use crate::engine;

#[derive(Args)]
pub struct Arguments {
    /// The template, or - for standard input
    template: PathBuf,
    /// How to print it
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    shared: SharedOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// The template's own text, changed only where it is expanded
    #[value(alias = "yaml")]
    Text,
    /// The fragment that the macro returns
    Json,
}

pub async fn run(Arguments { template: path, format, shared }: Arguments) -> Outcome {
    let template = io::read_template(&path)?;
    shared.check_parameters([&template])?;
    let engine = shared.engine(Some(&path)).await?;
    let mut expansion = engine::expand(&engine, &template).await;
    expansion.report.unchecked.extend(parameters::unused(&engine.deployment, template.parameter_names()));
    if let Some(output) = &expansion.output {
        match format {
            Format::Text => io::print_template(&template.text_of(output), template.document.file.encoding)?,
            Format::Json => io::print_json(output)?,
        }
    }
    Ok(outcome::show(expansion.report))
}
