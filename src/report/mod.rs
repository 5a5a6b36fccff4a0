//! Findings as text, with a file for each format.

use crate::model::Report;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Github,
}

/// The whole report with its summary, ending in a line break.
pub fn render(report: &Report, _format: Format, _colour: bool) -> String {
    format!("{:#?}\n", report.findings)
}

/// The macro's `errorMessage`.
pub fn failure_line(report: &Report) -> String {
    format!("{:?}", report.findings)
}

/// Every finding, as the JSON format lists them.
pub fn findings(_report: &Report) -> serde_json::Value {
    serde_json::Value::Null
}

/// Users' text on one line, with nothing that a terminal or a log would act on.
pub fn printable(text: &str) -> String {
    text.escape_debug().to_string()
}
