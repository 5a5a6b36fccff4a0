//! `event`: the request that CloudFormation would send to the macro.

use std::path::PathBuf;

use clap::Args;

use super::flags::SharedOptions;
use super::outcome::{Outcome, Status};
use super::{io, parameters};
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
    let deployment = shared.deployment()?;
    parameters::tell_unused(&deployment, &template);
    io::print_json(&Request::sample(&Scope::new(&template.document.root, &deployment)))?;
    Ok(Status::Passed)
}
