//! Reads Java's syntax. regex-syntax cannot: it has no look-around, and gives other meanings to the same text.

mod anchor;
mod class;
mod escape;
mod group;
mod property;
mod repeat;
mod source;

use std::collections::HashSet;

use super::node::{Regex, Tree};
use super::set::{CharSet, FIRST_BEYOND_ASCII};
use super::{AnalysisLimit, Invalid, MAX_DEPTH, MAX_PATTERN_CHARS};
use source::PatternChars;

/// Why there is no tree: Java refuses the pattern, or it cannot be analysed.
pub enum ParseError {
    Invalid(Invalid),
    Unanalysable(AnalysisLimit),
}

type ParseResult<T> = Result<T, ParseError>;

/// Gives up at a feature that cannot be analysed, and whose end in the text is not known.
fn stop_parsing<T>(feature: &'static str) -> ParseResult<T> {
    Err(ParseError::Unanalysable(AnalysisLimit::Feature(feature)))
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    multiline: bool,
    dot_all: bool,
    unix_lines: bool,
    comments: bool,
    unicode_case: bool,
}

#[derive(Default)]
struct Parser {
    source: PatternChars,
    flags: Flags,
    depth: usize,
    names: HashSet<String>,
    look_behinds: Vec<Regex>,
    /// How many `\R`, atomic groups and Unicode properties have been read.
    line_breaks: usize,
    atomic_groups: usize,
    properties: usize,
    /// The first feature that cannot be analysed. Reading goes on, since the rest may be invalid.
    unsupported: Option<&'static str>,
    ascii_only: Option<&'static str>,
    /// Whether a token holds a blank or a comment under the flag `x`. Java skips those only in some tokens.
    blank_in_token: bool,
}

pub fn parse(text: &str) -> ParseResult<Tree> {
    if text.chars().nth(MAX_PATTERN_CHARS).is_some() {
        return Err(ParseError::Unanalysable(AnalysisLimit::Length));
    }
    let mut parser = Parser { source: PatternChars::new(text), ..Parser::default() };
    let root = parser.whole();
    if parser.blank_in_token {
        return stop_parsing("a blank or comment inside a token under the flag x");
    }
    let root = root?;
    if let Some(feature) = parser.unsupported {
        return stop_parsing(feature);
    }
    // A pattern that consumes only ASCII refuses every other value, whatever its assertions make of it.
    let ascii_only = parser.ascii_only.filter(|_| root.consumes_from(FIRST_BEYOND_ASCII));
    Ok(Tree { root, look_behinds: parser.look_behinds, ascii_only })
}

impl Parser {
    fn whole(&mut self) -> ParseResult<Regex> {
        let root = self.alternatives()?;
        if self.eat(')') { self.invalid("a `)` that closes no group") } else { Ok(root) }
    }

    fn alternatives(&mut self) -> ParseResult<Regex> {
        let mut options = vec![self.sequence()?];
        while self.eat('|') {
            options.push(self.sequence()?);
        }
        Ok(Regex::either(options))
    }

    fn sequence(&mut self) -> ParseResult<Regex> {
        let mut items = Vec::new();
        loop {
            self.skip_blanks();
            let line_breaks = self.line_breaks;
            let atom = match self.peek() {
                None | Some('|' | ')') => return Ok(Regex::sequence(items)),
                // Java repeats the empty string where a count has nothing else to repeat, as in `a{2}{3}`.
                Some('{') => Some(Regex::EMPTY),
                Some(c) => {
                    self.source.advance();
                    self.atom(c, items.is_empty())?
                }
            };
            if let Some(atom) = atom {
                let item = self.repetition(atom, self.line_breaks > line_breaks)?;
                if item != Regex::EMPTY {
                    items.push(item);
                }
            }
        }
    }

    /// What starts with `c`, which has been read. A group that only sets flags is no atom.
    fn atom(&mut self, c: char, is_first: bool) -> ParseResult<Option<Regex>> {
        let is_outermost = self.depth == 0;
        Ok(Some(match c {
            '(' => return self.nested(Self::group),
            '[' => Regex::Char(self.class()?),
            '\\' => self.escape()?,
            '.' => Regex::Char(self.dot()),
            // The whole value must match, so the usual anchors add nothing but work.
            '^' if is_outermost && is_first && !self.flags.multiline => Regex::EMPTY,
            '$' if is_outermost && matches!(self.source.peek(0), None | Some('|')) => Regex::EMPTY,
            '^' => self.line_start()?,
            '$' => self.line_end(self.flags.multiline)?,
            '*' | '+' | '?' => return self.invalid("a quantifier with nothing to repeat"),
            _ => Regex::Char(self.range(c, c)),
        }))
    }

    fn dot(&self) -> CharSet {
        if self.flags.dot_all { CharSet::all() } else { CharSet::of_chars(self.line_terminators()).negated_if(true) }
    }

    fn line_terminators(&self) -> &'static str {
        if self.flags.unix_lines { "\n" } else { "\n\r\u{85}\u{2028}\u{2029}" }
    }

    fn range(&mut self, first: char, last: char) -> CharSet {
        let set = CharSet::of_ranges([(first, last)]);
        if self.flags.ignore_case && self.flags.unicode_case {
            self.cannot_analyse("Unicode case folding");
        }
        if self.flags.ignore_case { set.in_either_ascii_case() } else { set }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        if self.depth == MAX_DEPTH {
            return Err(ParseError::Unanalysable(AnalysisLimit::Depth));
        }
        self.depth += 1;
        let inner = read(self);
        self.depth -= 1;
        inner
    }

    /// Records a feature that cannot be analysed. It gives a placeholder, so that parsing can go on to find errors.
    fn cannot_analyse(&mut self, feature: &'static str) -> Regex {
        self.unsupported.get_or_insert(feature);
        Regex::EMPTY
    }
}
