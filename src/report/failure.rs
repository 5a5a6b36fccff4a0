//! The macro's `errorMessage`: all that a person sees of a failure in the stack's events.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::escape::printable;
use super::{place, summary};
use crate::limits::FAILURE_LINE_BYTES;
use crate::model::{Finding, Report};

const SEPARATOR: &str = " | ";
const REMEDY: &str = ". Fix: ";
const ELLIPSIS: &str = "...";
/// The most that a rule's id, a node group or an action may take.
const NAME_BYTES: usize = 80;
/// What the first message keeps beside the longest of remedies.
const LEAST_MESSAGE_BYTES: usize = 100;

/// The count, the worst failing findings with their remedies, and how many more the log has.
pub fn failure_line(report: &Report) -> String {
    let failing = worst_first(report);
    let Some((first, others)) = failing.split_first() else { return "no findings".into() };
    let more = |count: usize| format!("{SEPARATOR}{count} more in the macro's log");
    let room = FAILURE_LINE_BYTES - more(report.findings.len()).len();

    let mut line = format!("{}: ", summary::tally(&failing).unwrap_or_default());
    line += &entry(first, room - line.len());
    let mut left = report.findings.len() - 1;
    for whole in others.iter().map(|finding| entry(finding, usize::MAX)) {
        if line.len() + SEPARATOR.len() + whole.len() > room {
            break;
        }
        line.extend([SEPARATOR, &whole]);
        left -= 1;
    }
    if left > 0 { line + &more(left) } else { line }
}

/// One fault that many node groups share must not crowd the others out.
fn worst_first(report: &Report) -> Vec<&Finding> {
    let mut seen = HashSet::new();
    let failing = report.findings.iter().filter(|finding| finding.fails() || finding.outage);
    let mut ranked: Vec<_> =
        failing.map(|finding| (!seen.insert((&finding.rule, &finding.message)), finding)).collect();
    ranked.sort_by_key(|(repeat, finding)| (*repeat, Reverse((finding.severity, finding.outage, finding.blocking))));
    ranked.into_iter().map(|(_, finding)| finding).collect()
}

/// `[rule] Group/action: message. Fix: remedy`. The message gives way to the remedy.
fn entry(finding: &Finding, room: usize) -> String {
    let head = format!("[{}] {}", shorten(finding.rule.id(), NAME_BYTES), subject(finding));
    let room = room - head.len() - REMEDY.len();
    let remedy = shorten(&finding.help, room - LEAST_MESSAGE_BYTES);
    format!("{head}{}{REMEDY}{remedy}", shorten(&finding.message, room - remedy.len()))
}

fn subject(finding: &Finding) -> String {
    let owner = finding.group.as_deref().map(String::from).or_else(|| place::path(&finding.site));
    let names = owner.as_deref().into_iter().chain(finding.action.as_deref());
    let names: Vec<_> = names.map(|name| shorten(name, NAME_BYTES)).collect();
    if names.is_empty() { String::new() } else { format!("{}: ", names.join("/")) }
}

/// Cuts the middle out, since the end of a key or of a sentence says as much as its start.
fn shorten(text: &str, bytes: usize) -> String {
    let text = printable(text);
    if text.len() <= bytes {
        return text;
    }
    let half = (bytes - ELLIPSIS.len()) / 2;
    let (start, end) = (text.floor_char_boundary(half), text.ceil_char_boundary(text.len() - half));
    format!("{}{ELLIPSIS}{}", &text[..start], &text[end..])
}
