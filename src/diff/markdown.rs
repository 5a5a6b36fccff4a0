//! A comparison as Markdown, for a pull request.
//!
//! Messages hold users' text. GitHub makes links, mentions and emoji of text even where it is escaped, so everything
//! but plain words goes in code spans.

use super::verdict::{Comparison, Verdict};
use crate::report::printable;

impl Comparison {
    pub fn to_markdown(&self) -> String {
        let mut lines = vec!["### What this update does to running nodes".into(), String::new(), self.summary() + "."];
        let mut groups: Vec<_> = self.groups.iter().collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.verdict));
        if !groups.is_empty() {
            lines.push(String::new());
        }
        for group in groups {
            let emphasis = if group.verdict > Verdict::Added { "**" } else { "" };
            let name = code_span(&printable(&group.name));
            lines.push(format!("- {name}: {emphasis}{}{emphasis}", group.verdict.words()));
            lines.extend(group.reasons.iter().map(|reason| format!("  - {}", inert(&reason.message))));
            lines.extend(group.remarks.iter().map(|remark| format!("  - *Note:* {}", inert(&remark.message))));
        }
        for (heading, items) in [("Assumed unchanged:", &self.assumed), ("Notes:", &self.notes)] {
            if !items.is_empty() {
                lines.extend([String::new(), heading.into(), String::new()]);
                lines.extend(items.iter().map(|item| format!("- {}", inert(item))));
            }
        }
        lines.join("\n") + "\n"
    }
}

/// A message in which nothing is markup but the code spans that this makes.
fn inert(message: &str) -> String {
    let message = printable(message);
    let mut pieces = Vec::new();
    for run in words_of(&message).chunk_by(|left, right| is_code(left) && is_code(right)) {
        let text = run.join(" ");
        let without_punctuation = text.trim_end_matches(PUNCTUATION);
        let punctuation = &text[without_punctuation.len()..];
        pieces.push(match quoted(without_punctuation) {
            _ if is_plain_word(&text) => text.clone(),
            Some(inner) => code_span(inner) + punctuation,
            None if without_punctuation.is_empty() => code_span(&text),
            None => code_span(without_punctuation) + punctuation,
        });
    }
    pieces.join(" ")
}

/// Splits a message at its spaces, except those inside a phrase that it quotes.
fn words_of(mut message: &str) -> Vec<&str> {
    let mut words = Vec::new();
    loop {
        let closing_quote = match message.split_at_checked(1) {
            Some(("`", rest)) => rest.find('`').map_or(0, |index| index + 1),
            // A value may have double quotes of its own, so only the last one is sure to be past it.
            Some(("\"", rest)) => rest.rfind('"').map_or(0, |index| index + 1),
            _ => 0,
        };
        let Some(space) = message[closing_quote..].find(' ').map(|index| index + closing_quote) else {
            words.push(message);
            return words;
        };
        words.push(&message[..space]);
        message = &message[space + 1..];
    }
}

/// What stands between a pair of backticks that are the whole of a text.
fn quoted(text: &str) -> Option<&str> {
    text.strip_prefix('`')?.strip_suffix('`').filter(|inner| !inner.is_empty() && !inner.contains('`'))
}

/// Whether a word needs a code span, and can share one with its neighbours.
fn is_code(word: &str) -> bool {
    !is_plain_word(word) && quoted(word.trim_end_matches(PUNCTUATION)).is_none()
}

/// The marks that are harmless at the end of a word.
const PUNCTUATION: [char; 3] = [',', ';', ':'];

fn is_plain_word(word: &str) -> bool {
    let letters = word.trim_start_matches('(').trim_end_matches(PUNCTUATION).trim_end_matches(')');
    !letters.is_empty() && letters.chars().all(|character| character.is_ascii_alphabetic() || character == '\'')
}

fn code_span(text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    // Markdown takes one space off each end of a span, which keeps the text's own backticks from joining the fence.
    let needs_padding = text.is_empty() || text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']);
    let padding = if needs_padding { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}
