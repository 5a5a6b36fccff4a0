//! GitHub's workflow commands, which put each finding on its line of a pull request.

use super::escape::printable;
use super::location::{self, FileLocation, Region};
use super::{summary, text};
use crate::model::{Finding, Report, Severity};

pub fn render(report: &Report) -> String {
    report.findings.iter().map(annotation).chain([summary::lines(report)]).collect()
}

fn annotation(finding: &Finding) -> String {
    let command = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let mut properties = vec![format!("title={}", property(finding.rule.id()))];
    if let Some(FileLocation { file, region }) = FileLocation::of(&finding.site) {
        properties.push(format!("file={}", property(file.trim_start_matches("./"))));
        properties.extend(
            region
                .map(|Region { line, column, end_column }| format!("line={line},col={column},endColumn={end_column}")),
        );
    }
    let lines: Vec<_> = body(finding).iter().map(|line| data(line)).collect();
    format!("::{command} {}::{}\n", properties.join(","), lines.join("%0A"))
}

/// The job's log shows nothing but this, so it names the place again.
fn body(finding: &Finding) -> Vec<String> {
    let at = |site, words: &str| location::describe(site).map_or_else(|| words.into(), |at| format!("{at}: {words}"));
    let mut lines = vec![at(&finding.site, &text::headline(finding))];
    lines.extend(finding.related.iter().map(|(site, label)| at(site, label)));
    lines.extend(text::advice(finding));
    lines
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
