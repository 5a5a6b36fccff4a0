//! Text into `syntax`. Only this folder knows the parser.

mod commands;
mod expressions;
mod words;

use std::ops::Range;

use shuck_parser::Error;
use shuck_parser::parser::Parser;

use super::syntax::Command;
use super::{Observation, Risk};

/// Bounds the parser's work and the size of its tree. A script of 10,000 lines needs a third of it.
const FUEL: usize = 100_000;
/// How the parser's messages tell of its own limits.
const LIMITS: [&str; 4] = ["fuel exhausted", "too deep", "too long", "too large"];

/// Turns the parser's tree into ours. It holds the text that the parser's spans refer to.
#[derive(Clone, Copy)]
struct Lower<'a>(&'a str);

pub fn parse(text: &str) -> Result<Command, Observation> {
    let parsed = Parser::with_fuel(text, FUEL).parse();
    if parsed.is_ok() {
        return Ok(Lower(text).sequence(&parsed.file.body));
    }
    let Error::Parse { message, line, column } = parsed.strict_error();
    let span = place(text, line, column);
    if LIMITS.iter().any(|limit| message.contains(limit)) {
        return Err(Observation::new(Risk::Unread, &span, "it is too long or too deeply nested"));
    }
    before_payload(text, span.start).ok_or_else(|| Observation::new(Risk::Syntax, &span, message))
}

/// Bash reads no further than a top-level `exit`, and self-extracting scripts keep their data there.
fn before_payload(text: &str, fault: usize) -> Option<Command> {
    let start = text.get(..fault)?.find("\nexit")? + 1;
    let head = &text[..start + text[start..].find('\n')?];
    let parsed = Parser::with_fuel(head, FUEL).parse();
    let script = parsed.is_ok().then(|| Lower(head).sequence(&parsed.file.body))?;
    (head.len() < fault && script.statements().last()?.call_of("exit").is_some()).then_some(script)
}

/// The character at a line and column, or the last one that shows if that is past the end.
fn place(text: &str, line: usize, column: usize) -> Range<usize> {
    let line_start: usize = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    let within: usize = text[line_start..].chars().take(column.saturating_sub(1)).map(char::len_utf8).sum();
    let start = text.floor_char_boundary((line_start + within).min(text.trim_end().len().saturating_sub(1)));
    start..text.ceil_char_boundary(start + 1)
}

fn range(span: shuck_ast::Span) -> Range<usize> {
    span.start.offset()..span.end.offset()
}
