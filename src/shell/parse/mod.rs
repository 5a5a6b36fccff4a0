//! Text into `syntax`. Only this folder knows the parser.

mod commands;
mod expressions;
mod quirks;
mod words;

use std::cell::Cell;
use std::ops::Range;

use shuck_parser::Error;
use shuck_parser::parser::Parser;

use super::syntax::Command;
use super::{Observation, Risk};

/// Bounds the parser's work and the size of its tree.
const FUEL: usize = 100_000;
/// How the parser's messages tell of its own limits.
const LIMITS: [&str; 3] = ["fuel exhausted", "too deep", "too long"];

/// Turns the parser's tree into ours.
#[derive(Clone, Copy)]
struct Lower<'a> {
    /// What the parser's spans refer to.
    text: &'a str,
    /// A `]]` that runs on into a command, which bash refuses and the parser lets pass.
    fault: &'a Cell<Option<usize>>,
}

pub fn parse(text: &str) -> Result<Command, Observation> {
    let retry = |fault| quirks::without_lone_braces(text).and_then(|text| attempt(&text).ok()).ok_or(fault);
    attempt(text).or_else(retry).or_else(|fault| before_payload(text).ok_or(fault))
}

fn attempt(text: &str) -> Result<Command, Observation> {
    let unread = || Observation::new(Risk::Unread, &(0..0), "it is too long or too deeply nested");
    if quirks::is_too_much(text) {
        return Err(unread());
    }
    let parsed = Parser::with_fuel(text, FUEL).parse();
    if parsed.is_err() {
        let Error::Parse { message, line, column } = parsed.strict_error();
        return Err(match LIMITS.iter().any(|limit| message.contains(limit)) {
            true => unread(),
            false => invalid(text, offset(text, line, column), message.trim_start_matches("syntax error: ")),
        });
    }
    let fault = Cell::new(None);
    let script = Lower { text, fault: &fault }.sequence(&parsed.file.body);
    fault.get().map_or(Ok(script), |at| Err(invalid(text, at, "expected an operator after ']]'")))
}

/// Bash reads no further than a top-level `exit`, and self-extracting scripts keep their data there.
fn before_payload(text: &str) -> Option<Command> {
    let start = text.find("\nexit")? + 1;
    let script = attempt(&text[..start + text[start..].find('\n')?]).ok()?;
    script.statements().last()?.call_of("exit").is_some().then_some(script)
}

fn offset(text: &str, line: usize, column: usize) -> usize {
    let start: usize = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    start + text[start..].chars().take(column.saturating_sub(1)).map(char::len_utf8).sum::<usize>()
}

/// A fault past the end is put on the last character that shows.
fn invalid(text: &str, at: usize, cause: &str) -> Observation {
    let start = text.floor_char_boundary(at.min(text.trim_end().len().saturating_sub(1)));
    Observation::new(Risk::Syntax, &(start..text.ceil_char_boundary(start + 1)), cause)
}

fn range(span: shuck_ast::Span) -> Range<usize> {
    span.start.offset()..span.end.offset()
}
