//! Expands, verifies and pins the node lifecycle actions of AWS PCS node groups in CloudFormation templates.
//!
//! The library serves two programs, and has one entry point for each. Its interface is theirs: the
//! commands of `pcs-lifecycle`, and the macro `Transform: PcsLifecycle`.

// The futures of the AWS SDK nest deeper than the usual limit.
#![recursion_limit = "256"]

mod cli;
mod cloudformation;
mod diff;
mod engine;
mod expand;
mod files;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod lambda;
mod limits;
mod manifest;
mod migrate;
mod model;
mod native;
mod password;
mod pattern;
mod pcs;
mod policy;
mod problem;
mod publish;
mod rehearse;
mod report;
mod rules;
#[cfg(test)]
mod schemas;
mod shell;
mod shorthand;
mod status;
mod store;
mod template;
#[cfg(test)]
mod testing;

pub use cli::run_command_line;
pub use lambda::run_lambda;
