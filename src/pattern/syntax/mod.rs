//! Reads Java's syntax. regex-syntax cannot: it has no look-around, and gives other meanings to the same text.

mod anchor;
mod class;
mod escape;
mod group;
mod property;
mod repeat;
mod source;

use std::collections::HashSet;

use super::node::{Node, Tree};
use super::set::{FIRST_BEYOND_ASCII, Set};
use super::{DEPTH, Invalid, Obstacle, PATTERN_CHARS};
use source::Source;

pub enum Stop {
    Invalid(Invalid),
    Unchecked(Obstacle),
}

type Parsed<T> = Result<T, Stop>;

/// Gives up on a feature after which it is not known how Java reads on.
fn unreadable<T>(feature: &'static str) -> Parsed<T> {
    Err(Stop::Unchecked(Obstacle::Feature(feature)))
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
    source: Source,
    flags: Flags,
    depth: usize,
    names: HashSet<String>,
    behinds: Vec<Node>,
    /// How many of each have been read.
    line_breaks: usize,
    atomic_groups: usize,
    properties: usize,
    /// The first feature that cannot be analysed. Reading goes on, since the rest may be invalid.
    unsupported: Option<&'static str>,
    ascii_only: Option<&'static str>,
    /// In comments mode Java skips blanks inside some tokens and not inside others.
    blank_in_token: bool,
}

pub fn parse(text: &str) -> Parsed<Tree> {
    if text.chars().nth(PATTERN_CHARS).is_some() {
        return Err(Stop::Unchecked(Obstacle::Length));
    }
    let mut parser = Parser { source: Source::new(text), ..Parser::default() };
    let root = parser.whole();
    if parser.blank_in_token {
        return unreadable("a blank or comment inside a token under the flag x");
    }
    let root = root?;
    if let Some(feature) = parser.unsupported {
        return unreadable(feature);
    }
    // A pattern that consumes only ASCII refuses every other value, whatever its assertions make of it.
    let ascii_only = parser.ascii_only.filter(|_| root.consumes_from(FIRST_BEYOND_ASCII));
    Ok(Tree { root, behinds: parser.behinds, ascii_only })
}

impl Parser {
    fn whole(&mut self) -> Parsed<Node> {
        let root = self.alternatives()?;
        if self.eat(')') { self.invalid("a `)` that closes no group") } else { Ok(root) }
    }

    fn alternatives(&mut self) -> Parsed<Node> {
        let mut options = vec![self.sequence()?];
        while self.eat('|') {
            options.push(self.sequence()?);
        }
        Ok(Node::either(options))
    }

    fn sequence(&mut self) -> Parsed<Node> {
        let mut items = Vec::new();
        loop {
            self.skip_blanks();
            let line_breaks = self.line_breaks;
            let atom = match self.peek() {
                None | Some('|' | ')') => return Ok(Node::sequence(items)),
                // Java repeats the empty string where a count has nothing else to repeat, as in `a{2}{3}`.
                Some('{') => Some(Node::EMPTY),
                Some(c) => {
                    self.source.advance();
                    self.atom(c, items.is_empty())?
                }
            };
            if let Some(atom) = atom {
                let item = self.repetition(atom, self.line_breaks > line_breaks)?;
                items.extend((item != Node::EMPTY).then_some(item));
            }
        }
    }

    /// What starts with `c`, which has been read. A group that only sets flags is no atom.
    fn atom(&mut self, c: char, is_first: bool) -> Parsed<Option<Node>> {
        let is_outermost = self.depth == 0;
        Ok(Some(match c {
            '(' => return self.nested(Self::group),
            '[' => Node::Char(self.class()?),
            '\\' => self.escape()?,
            '.' => Node::Char(self.dot()),
            // The whole value must match, so the usual anchors add nothing but work.
            '^' if is_outermost && is_first && !self.flags.multiline => Node::EMPTY,
            '$' if is_outermost && matches!(self.source.peek(0), None | Some('|')) => Node::EMPTY,
            '^' => self.line_start()?,
            '$' => self.line_end(self.flags.multiline)?,
            '*' | '+' | '?' => return self.invalid("a quantifier with nothing to repeat"),
            _ => Node::Char(self.range(c, c)),
        }))
    }

    fn dot(&self) -> Set {
        if self.flags.dot_all { Set::all() } else { Set::of_chars(self.line_terminators()).negated_if(true) }
    }

    fn line_terminators(&self) -> &'static str {
        if self.flags.unix_lines { "\n" } else { "\n\r\u{85}\u{2028}\u{2029}" }
    }

    fn range(&mut self, first: char, last: char) -> Set {
        let set = Set::of_ranges([(first, last)]);
        if self.flags.ignore_case && self.flags.unicode_case {
            self.cannot_analyse("Unicode case folding");
        }
        if self.flags.ignore_case { set.in_either_ascii_case() } else { set }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == DEPTH {
            return Err(Stop::Unchecked(Obstacle::Depth));
        }
        self.depth += 1;
        let inner = read(self);
        self.depth -= 1;
        inner
    }

    /// Notes the feature, and gives a node to read on with.
    fn cannot_analyse(&mut self, feature: &'static str) -> Node {
        self.unsupported.get_or_insert(feature);
        Node::EMPTY
    }
}
