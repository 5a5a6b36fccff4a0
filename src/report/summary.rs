//! The line that ends a report.

use crate::model::{Finding, Keyword, Report, Severity};

/// As in `failed: 1 error, 2 notes in 1 template, 5 actions; the bucket was not checked`.
pub fn line(report: &Report) -> String {
    let verdict = match (report.has_outage(), report.failed()) {
        (true, _) => "could not finish",
        (false, true) => "failed",
        (false, false) => "passed",
    };
    let found = tally(&report.findings.iter().collect::<Vec<_>>()).unwrap_or_else(|| "no findings".into());
    let seen = counts([(report.templates, "template"), (report.actions, "action"), (report.objects, "object")]);
    let seen = seen.map(|seen| format!(" in {seen}")).unwrap_or_default();
    let bucket = if report.bucket_checked { "" } else { "; the bucket was not checked" };
    format!("{verdict}: {found}{seen}{bucket}\n")
}

/// How many there are of each severity, the worst first.
pub fn tally(findings: &[&Finding]) -> Option<String> {
    let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
    counts(Severity::ALL.iter().rev().map(|severity| (count(*severity), severity.word())))
}

fn counts(counts: impl IntoIterator<Item = (usize, &'static str)>) -> Option<String> {
    let some = counts.into_iter().filter(|(count, _)| *count > 0);
    let words: Vec<_> =
        some.map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" })).collect();
    (!words.is_empty()).then(|| words.join(", "))
}
