//! The cfn-guard crate: one file of rules on JSON documents.

use std::io::Cursor;

use cfn_guard::commands::Executable;
use cfn_guard::commands::validate::{OutputFormatType, ShowSummaryType};
use cfn_guard::utils::reader::{ReadBuffer, Reader};
use cfn_guard::utils::writer::{WriteBuffer, Writer};
use cfn_guard::{CommandBuilder, ValidateBuilder};
use serde::Deserialize;
use serde_json::{Value, json};

use super::violation::Violation;

const PASSED: i32 = 0;
const FAILED: i32 = 19;
/// The most of Guard's own words that a message quotes.
const QUOTED_CHARS: usize = 200;

/// The violations in each document. The error completes "the rules in FILE ...".
pub type Verdict = Result<Vec<Vec<Violation>>, String>;

#[derive(Deserialize)]
struct Report {
    not_compliant: Vec<Value>,
    not_applicable: Vec<String>,
    compliant: Vec<String>,
}

/// Rules that nobody has vetted can panic, loop or overflow the stack here.
pub fn run(rules: &str, documents: &[String]) -> Verdict {
    let failed = |error: &dyn std::fmt::Display| format!("cannot be evaluated: {}", quote(&error.to_string()));
    // `run_checks` would be shorter, but returns only the tail of a long report.
    let command = ValidateBuilder::default()
        .payload(true)
        .structured(true)
        .output_format(OutputFormatType::JSON)
        .show_summary(vec![ShowSummaryType::None])
        .try_build()
        .map_err(|error| failed(&error))?;
    let data: Vec<_> = documents.iter().map(|document| for_yaml(document)).collect();
    // With a second file of rules, a failure in one would hide that the other does not parse.
    let payload = json!({"rules": [rules], "data": data}).to_string();
    let mut input = Reader::new(ReadBuffer::Cursor(Cursor::new(payload.into_bytes())));
    let mut output = Writer::new_with_err(WriteBuffer::Vec(Vec::new()), WriteBuffer::Vec(Vec::new()))
        .map_err(|error| failed(&error))?;
    let status = command.execute(&mut output, &mut input).map_err(|error| failed(&error))?;
    if status != PASSED && status != FAILED {
        return Err(format!("do not parse{}", position(&output.err_to_stripped().unwrap_or_default())));
    }
    let text = output.into_string().map_err(|error| failed(&error))?;
    let reports: Vec<Report> = serde_json::from_str(&text).map_err(|error| failed(&error))?;
    reports.iter().map(violations).collect()
}

fn violations(report: &Report) -> Result<Vec<Violation>, String> {
    if report.not_compliant.is_empty() && report.not_applicable.is_empty() && report.compliant.is_empty() {
        return Err("are empty".into());
    }
    Ok(report.not_compliant.iter().flat_map(Violation::of_rule).collect())
}

/// Guard reads JSON as YAML, which refuses or folds some characters that JSON takes as they are.
fn for_yaml(json: &str) -> String {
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

/// The rest of the parser's message is the rest of the file, which is its owner's.
fn position(complaint: &str) -> String {
    let place = complaint.split_once(" at line ").and_then(|(_, rest)| rest.split(',').next());
    place.map(|place| format!(" at line {}", quote(&place.replace(" at column", ", column")))).unwrap_or_default()
}

fn quote(text: &str) -> String {
    text.chars().take(QUOTED_CHARS).collect()
}
