//! Character classes: union binds tightest, then `&&`, then the `^` of the whole class.

use super::escape::Escaped;
use super::source::invalid_at;
use super::{ParseResult, Parser, stop_parsing};
use crate::pattern::set::CharSet;

/// What Java makes of these follows no rule, and differs between its versions.
const ODD_INTERSECTION: &str = "`&&` with a missing operand or a stray `&`";

impl Parser {
    /// What follows a `[`.
    pub(super) fn class(&mut self) -> ParseResult<CharSet> {
        let start = self.source.position();
        let negated = self.eat('^');
        let set = self.nested(|parser| parser.members(start))?;
        self.source.advance();
        Ok(set.negated_if(negated))
    }

    /// Reads up to the closing `]`. A `]` that comes first is a member.
    fn members(&mut self, start: usize) -> ParseResult<CharSet> {
        let mut sets = Vec::new();
        loop {
            if !sets.is_empty() && self.peek() == Some(']') {
                return Ok(CharSet::union(&sets));
            }
            match self.take() {
                None => return invalid_at(start, "an unclosed character class"),
                Some('[') => sets.push(self.class()?),
                Some('&') if self.eat('&') => {
                    let right = self.right_operand(start)?;
                    if sets.is_empty() {
                        return stop_parsing(ODD_INTERSECTION);
                    }
                    sets = vec![CharSet::union(&sets).intersection(&right)];
                }
                Some(c) => sets.push(self.member(c)?),
            }
        }
    }

    /// Nested classes and then, from the first plain member on, all that is left of the class.
    fn right_operand(&mut self, start: usize) -> ParseResult<CharSet> {
        let mut sets = Vec::new();
        while self.eat('[') {
            sets.push(self.class()?);
        }
        match self.peek() {
            Some(']' | '&') if sets.is_empty() => return stop_parsing(ODD_INTERSECTION),
            Some('&') if self.source.peek(1) != Some('&') => return stop_parsing(ODD_INTERSECTION),
            Some(']' | '&') => {}
            _ => sets.push(self.nested(|parser| parser.members(start))?),
        }
        Ok(CharSet::union(&sets))
    }

    fn member(&mut self, c: char) -> ParseResult<CharSet> {
        let starts_range = self.source.peek(1) == Some('-');
        let first = match self.class_char(c, starts_range)? {
            Escaped::Char(first) => first,
            Escaped::CharSet(set) => return Ok(set),
        };
        if matches!(self.source.peek(1), None | Some('[' | ']')) || !self.eat('-') {
            return Ok(self.range(first, first));
        }
        match self.take().map(|c| self.class_char(c, true)).transpose()? {
            Some(Escaped::Char(last)) if first <= last => Ok(self.range(first, last)),
            _ => self.invalid("a range that does not end in a later character"),
        }
    }

    fn class_char(&mut self, c: char, in_range: bool) -> ParseResult<Escaped> {
        if c != '\\' {
            return Ok(Escaped::Char(c));
        }
        match self.escaped_letter()? {
            // Next to a `-` it keeps its old meaning, the vertical tab.
            'v' if in_range => Ok(Escaped::Char('\x0B')),
            letter => self.escaped(letter),
        }
    }
}
