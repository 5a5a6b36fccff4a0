//! Findings as text, with a file for each format.

mod escape;
mod excerpt;
pub mod explain;
mod failure;
mod github;
mod json;
mod location;
mod sarif;
mod summary;
mod text;

pub use escape::{json as printable_json, printable};
pub use failure::failure_line;
pub use json::{findings, to_json, unchecked};
pub use summary::unchecked_line;

use crate::model::Report;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Github,
}

/// The whole report with its summary, ending in a line break.
pub fn render(report: &Report, format: Format, colour: bool) -> String {
    match format {
        Format::Text => text::render(report, colour),
        Format::Json => json::render(report),
        Format::Sarif => sarif::render(report),
        Format::Github => github::render(report),
    }
}
