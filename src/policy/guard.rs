//! Runs one file of rules on JSON documents, with the cfn-guard crate.

use std::io::Cursor;

use cfn_guard::commands::Executable;
use cfn_guard::commands::validate::{OutputFormatType, ShowSummaryType};
use cfn_guard::utils::reader::{ReadBuffer, Reader};
use cfn_guard::utils::writer::{WriteBuffer, Writer};
use cfn_guard::{CommandBuilder, ValidateBuilder};
use serde::Deserialize;
use serde_json::{Value, json};

use super::violation::Violation;
use crate::password::hide_passwords;

const PASSED: i32 = 0;
const FAILED: i32 = 19;
/// The most of Guard's own words that a message quotes.
const QUOTED_CHARS: usize = 200;

/// The violations in each document. The error completes "the rules in FILE ...".
pub type GuardResult = Result<Vec<Vec<Violation>>, String>;

#[derive(Deserialize)]
struct GuardReport {
    not_compliant: Vec<Value>,
    not_applicable: Vec<String>,
    compliant: Vec<String>,
}

/// Runs the rules in this process. Rules that nobody has vetted can panic, loop or overflow the stack, so they
/// go through the sandbox.
pub fn run(rules: &str, documents: &[String]) -> GuardResult {
    let failed = |error: &dyn std::fmt::Display| format!("cannot be evaluated: {}", truncate(&error.to_string()));
    // `run_checks` would be shorter, but returns only the tail of a long report.
    let command = ValidateBuilder::default()
        .payload(true)
        .structured(true)
        .output_format(OutputFormatType::JSON)
        .show_summary(vec![ShowSummaryType::None])
        .try_build()
        .map_err(|error| failed(&error))?;
    let data: Vec<_> = documents.iter().map(|document| escape_for_yaml(document)).collect();
    // With a second file of rules, a failure in one would hide that the other does not parse.
    let payload = json!({"rules": [rules], "data": data}).to_string();
    let mut input = Reader::new(ReadBuffer::Cursor(Cursor::new(payload.into_bytes())));
    let mut output = Writer::new_with_err(WriteBuffer::Vec(Vec::new()), WriteBuffer::Vec(Vec::new()))
        .map_err(|error| failed(&error))?;
    let status = command.execute(&mut output, &mut input).map_err(|error| failed(&error))?;
    if status != PASSED && status != FAILED {
        return Err(format!("do not parse{}", error_position(&output.err_to_stripped().unwrap_or_default())));
    }
    let text = output.into_string().map_err(|error| failed(&error))?;
    let reports: Vec<GuardReport> = serde_json::from_str(&text).map_err(|error| failed(&error))?;
    reports.iter().map(violations).collect()
}

fn violations(report: &GuardReport) -> Result<Vec<Violation>, String> {
    if report.not_compliant.is_empty() && report.not_applicable.is_empty() && report.compliant.is_empty() {
        return Err("are empty".into());
    }
    Ok(report.not_compliant.iter().flat_map(Violation::of_rule).collect())
}

/// Escapes the characters that JSON takes as they are and YAML refuses or folds, since Guard reads JSON as YAML.
fn escape_for_yaml(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                escaped += &format!("\\u{:04x}", u32::from(character));
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

/// The line and column in a parser's error. The rest of that quotes the file, which the template's author may
/// have no right to read.
fn error_position(error: &str) -> String {
    let Some((_, rest)) = error.split_once(" at line ") else { return String::new() };
    let position = rest.split(',').next().unwrap_or(rest);
    format!(" at line {}", truncate(&position.replace(" at column", ", column")))
}

fn truncate(text: &str) -> String {
    hide_passwords(text).chars().take(QUOTED_CHARS).collect()
}
