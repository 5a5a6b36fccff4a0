//! Finds the URLs of scripts in text that may be shell, cloud-init or anything else. It parses none of them.

use crate::manifest::{GAP, is_script_name};

const SCHEMES: [&str; 2] = ["s3://", "https://"];
const PRINTERS: [&str; 3] = ["echo ", "printf ", "logger "];
/// How far before a URL its command is looked for, and how long a URL can be.
const REACH: usize = 2_048;

pub fn of_scripts(text: &str) -> Vec<String> {
    if !text.contains("://") {
        return Vec::new();
    }
    let starts = code_lines(text).flat_map(|(_, line)| {
        let starts = SCHEMES.iter().flat_map(move |scheme| line.match_indices(scheme));
        starts.map(move |(at, _)| line.split_at(at))
    });
    let urls = starts.filter(|(before, _)| !is_only_shown(before)).map(|(_, rest)| url_at_start(rest));
    urls.filter(|url| is_script_name(url) && !url.contains('*')).collect()
}

/// Where a file's name first stands outside comments.
pub fn position(text: &str, name: &str) -> Option<usize> {
    code_lines(text).find_map(|(start, line)| {
        Some(start + line.match_indices(name).find(|(at, _)| !is_only_shown(&line[..*at]))?.0)
    })
}

/// The lines outside here-documents, each with its offset. One that feeds a shell is code too.
fn code_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (mut next, mut delimiter) = (0, None);
    text.split_inclusive('\n').filter_map(move |line| {
        let start = next;
        next += line.len();
        if let Some(end) = delimiter {
            delimiter = (line.trim() != end).then_some(end);
            return None;
        }
        delimiter = here_document(line);
        Some((start, line))
    })
}

fn here_document(line: &str) -> Option<&str> {
    let (command, rest) = line.split_once("<<")?;
    let word = rest.trim_start_matches(['-', ' ', '\'', '"', '\\']);
    let word = word.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    let feeds_shell = command.split_whitespace().any(|program| matches!(program, "bash" | "sh" | "su"));
    (word.starts_with(char::is_alphabetic) && !feeds_shell && !command.contains('#')).then_some(word)
}

/// Whether what follows this much of a line is in a comment, or is printed.
fn is_only_shown(before: &str) -> bool {
    let near = &before[before.floor_char_boundary(before.len().saturating_sub(REACH))..];
    let mut quote = None;
    let mut command_start = 0;
    for (at, c) in near.char_indices() {
        match (quote, c) {
            (None | Some('"'), '(') if near[..at].ends_with('$') => (quote, command_start) = (None, at),
            (Some(open), _) => quote = quote.filter(|_| c != open),
            (None, '"' | '\'') => quote = Some(c),
            (None, '#') if at == 0 || near[..at].ends_with(char::is_whitespace) => return true,
            (None, ';' | '|' | '&') if !near[..at].ends_with('>') => command_start = at,
            _ => {}
        }
    }
    PRINTERS.iter().any(|printer| near[command_start..].contains(printer))
}

/// A shell's variables become gaps.
fn url_at_start(text: &str) -> String {
    let (mut url, mut rest) = (String::new(), &text[..text.floor_char_boundary(REACH)]);
    loop {
        let end = rest.find(|c: char| c.is_whitespace() || "\"'`;,|&<>()[]\\?#${".contains(c)).unwrap_or(rest.len());
        url.push_str(&rest[..end]);
        let mut enclosed = [("${", "}"), ("$(", ")"), ("{{", "}}")].into_iter();
        let after = enclosed.find_map(|(open, close)| Some(rest[end..].strip_prefix(open)?.split_once(close)?.1));
        let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let Some(after) = after.or_else(|| Some(rest[end..].strip_prefix('$')?.trim_start_matches(is_name))) else {
            return url;
        };
        url.push(GAP);
        rest = after;
    }
}
