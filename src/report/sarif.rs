//! SARIF 2.1.0, which code scanning services read.

use indexmap::IndexSet;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::escape::{self, printable};
use super::explain::Text;
use super::location::{self, FileLocation, Region};
use super::text;
use crate::model::{Finding, Report, Rule};
use crate::password::hide_passwords;
use crate::template::Site;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn render(report: &Report) -> String {
    let mut rules = IndexSet::new();
    let results: Vec<_> =
        report.findings.iter().map(|finding| result(finding, rules.insert_full(&finding.rule).0)).collect();
    let driver = json!({
        "name": env!("CARGO_PKG_NAME"),
        "semanticVersion": env!("CARGO_PKG_VERSION"),
        "rules": rules.into_iter().map(descriptor).collect::<Value>(),
    });
    let run = json!({
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": !report.has_outage()}],
        "columnKind": "unicodeCodePoints",
        "results": results,
        "properties": {"bucketChecked": report.bucket_checked, "unchecked": super::json::unchecked(report)},
    });
    escape::json(&json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))
}

fn descriptor(rule: &Rule) -> Value {
    let text = Text::of(rule);
    json!({
        "id": rule.id(),
        "shortDescription": message(&[text.summary()]),
        "fullDescription": message(&[text.meaning()]),
        "help": message(&[text.meaning(), text.remedy()]),
        "defaultConfiguration": {"level": rule.severity()},
    })
}

fn result(finding: &Finding, rule_index: usize) -> Value {
    let mut lines = vec![text::headline(finding)];
    lines.extend(text::advice(finding));
    let related = finding.related.iter().enumerate().map(|(id, (site, label))| {
        let mut location = location(site);
        location["message"] = message(&[label]);
        location["id"] = id.into();
        location
    });
    json!({
        "ruleId": finding.rule.id(),
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": message(&lines),
        "locations": [location(&finding.site)],
        "relatedLocations": related.collect::<Value>(),
    })
}

fn location(site: &Site) -> Value {
    let mut location = json!({});
    if let Some(FileLocation { file, region }) = FileLocation::of(site) {
        location["physicalLocation"] = json!({"artifactLocation": artifact(&hide_passwords(file))});
        if let Some(Region { line, column, end_column }) = region {
            location["physicalLocation"]["region"] =
                json!({"startLine": line, "startColumn": column, "endColumn": end_column});
        }
    }
    if let Some(path) = location::path(site) {
        location["logicalLocations"] = json!([{"fullyQualifiedName": path}]);
    }
    location
}

/// Where a file is. GitHub refuses a whole report over one URI of another scheme than its checkout's, so an object in a
/// bucket or on the web gets a relative one, and its URL as the description.
fn artifact(file: &str) -> Value {
    let encoded = |path: &str| utf8_percent_encode(path.trim_start_matches("./"), NOT_IN_A_PATH).to_string();
    match file.split_once("://") {
        Some((_, path)) => json!({"uri": encoded(path.trim_start_matches('/')), "description": message(&[file])}),
        None if file.starts_with('/') => json!({"uri": format!("file://{}", encoded(file))}),
        None => json!({"uri": encoded(file)}),
    }
}

/// In SARIF's plain text, `{0}` is a placeholder and `[text](target)` is a link.
fn message(lines: &[impl AsRef<str>]) -> Value {
    let lines: Vec<_> = lines.iter().map(|line| printable(line.as_ref())).collect();
    let mut text = lines.join("\n").replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    }
    json!({"text": text})
}
