//! The macro's `errorMessage`: all that a person sees of a failure in the stack's events.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::escape::printable;
use super::{location, summary};
use crate::limits::FAILURE_LINE_BYTES;
use crate::model::{Finding, Report};

const SEPARATOR: &str = " | ";
const REMEDY: &str = ". Fix: ";
const ELLIPSIS: &str = "...";
/// The most that a rule's id, a node group or an action may take.
const NAME_BYTES: usize = 80;
/// The room that the first message keeps, however long its remedy is.
const LEAST_MESSAGE_BYTES: usize = 100;

/// One line that counts the failing findings, gives the worst of them with their remedies, and says how many of
/// them are only in the log. Findings that do not fail are neither shown nor counted.
pub fn failure_line(report: &Report) -> String {
    let failing = worst_first(report);
    let Some((first, others)) = failing.split_first() else { return "no findings".into() };
    let more = |count: usize| format!("{SEPARATOR}{count} more in the macro's log");
    let room = FAILURE_LINE_BYTES - more(failing.len()).len();

    let mut line = format!("{}: ", summary::tally(&failing).unwrap_or_default());
    line += &describe(first, room - line.len());
    for (index, finding) in others.iter().enumerate() {
        let description = describe(finding, usize::MAX);
        if line.len() + SEPARATOR.len() + description.len() > room {
            return line + &more(others.len() - index);
        }
        line.extend([SEPARATOR, &description]);
    }
    line
}

/// The failing findings, worst first. Repeats come last, so that one mistake in many node groups hides no other.
fn worst_first(report: &Report) -> Vec<&Finding> {
    let mut seen = HashSet::new();
    let mut ranked = Vec::new();
    for finding in report.findings.iter().filter(|finding| finding.fails() || finding.outage) {
        let is_repeat = !seen.insert((&finding.rule, &finding.message));
        ranked.push((is_repeat, finding));
    }
    ranked.sort_by_key(|(is_repeat, finding)| {
        (*is_repeat, Reverse((finding.severity, finding.outage, finding.blocking)))
    });
    ranked.into_iter().map(|(_, finding)| finding).collect()
}

/// A finding as `[rule] Group/action: message. Fix: remedy`, in at most `room` bytes. The message is shortened first.
fn describe(finding: &Finding, room: usize) -> String {
    let head = format!("[{}] {}", shorten(finding.rule.id(), NAME_BYTES), owner_prefix(finding));
    let room = room - head.len() - REMEDY.len();
    let remedy = shorten(&finding.help, room - LEAST_MESSAGE_BYTES);
    format!("{head}{}{REMEDY}{remedy}", shorten(&finding.message, room - remedy.len()))
}

/// `Group/action: `, with the path of keys in place of the group where the finding is about none.
fn owner_prefix(finding: &Finding) -> String {
    let mut names = Vec::new();
    if let Some(group) = &finding.group {
        names.push(shorten(group, NAME_BYTES));
    } else if let Some(path) = location::path(&finding.site) {
        names.push(shorten(&path, NAME_BYTES));
    }
    if let Some(action) = &finding.action {
        names.push(shorten(action, NAME_BYTES));
    }
    if names.is_empty() { String::new() } else { format!("{}: ", names.join("/")) }
}

/// Makes text printable and at most `bytes` long. The middle is cut, since the end of a key says as much as its start.
fn shorten(text: &str, bytes: usize) -> String {
    let text = printable(text);
    if text.len() <= bytes {
        return text;
    }
    let half = (bytes - ELLIPSIS.len()) / 2;
    let (start, end) = (text.floor_char_boundary(half), text.ceil_char_boundary(text.len() - half));
    format!("{}{ELLIPSIS}{}", &text[..start], &text[end..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Rule, Severity};
    use crate::template::Site;

    fn line(errors: usize, warnings: usize) -> String {
        let finding = |number| Finding::new(Rule::InvalidTemplate, Site::default(), format!("m{number}"), "h");
        let mut findings: Vec<_> = (0..errors).map(finding).collect();
        findings.extend((0..warnings).map(|number| finding(number).severity(Severity::Warning)));
        failure_line(&Report::of(findings))
    }

    #[test]
    fn findings_that_do_not_fail_are_not_counted() {
        assert_eq!(line(1, 3), "1 error: [invalid-template] m0. Fix: h");
        let long = line(90, 3);
        let left_out = 90 - long.matches("Fix: ").count();
        assert!(long.starts_with("90 errors: ") && long.ends_with(&format!("| {left_out} more in the macro's log")));
    }
}
