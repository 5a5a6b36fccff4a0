//! `event`: the request that CloudFormation would send to the macro.

use std::path::PathBuf;

use clap::Args;

use super::flags::SharedOptions;
use super::io;
use super::outcome::{Outcome, Status};
use crate::lambda::Request;
use crate::template::Scope;

#[derive(Args)]
pub struct Arguments {
    /// The template, or - for standard input
    template: PathBuf,
    #[command(flatten)]
    shared: SharedOptions,
}

pub fn run(Arguments { template, shared }: &Arguments) -> Outcome {
    let template = io::read_template(template)?;
    shared.check_parameters([&template])?;
    io::print_json(&Request::sample(&Scope::new(&template.document.root, &shared.deployment()?)))?;
    Ok(Status::Passed)
}
