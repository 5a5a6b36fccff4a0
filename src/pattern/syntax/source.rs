//! The characters of a pattern, and the parser's ways of reading them.

use super::{ParseError, ParseResult, Parser};
use crate::pattern::Invalid;

#[derive(Default)]
pub struct PatternChars {
    /// Each character, with its position as written, counted from 1.
    chars: Vec<(char, usize)>,
    next: usize,
}

impl PatternChars {
    /// Java turns `\Q..\E` into escapes before it parses, so a quotation works anywhere.
    pub fn new(text: &str) -> Self {
        let mut chars = Vec::with_capacity(text.len());
        let mut input = text.chars().zip(1..).peekable();
        let mut quotation = None;
        while let Some((c, position)) = input.next() {
            let mut escapes = |letter| c == '\\' && input.next_if(|(next, _)| *next == letter).is_some();
            match quotation {
                None if escapes('Q') => quotation = Some(position + 2),
                None => {
                    chars.push((c, position));
                    chars.extend(input.next_if(|_| c == '\\'));
                }
                Some(_) if escapes('E') => quotation = None,
                Some(start) => {
                    let prefix = match c {
                        // A first digit must not lengthen an escape before the quotation.
                        '0'..='9' if position == start => r"\x3",
                        _ if c.is_ascii() && !c.is_ascii_alphanumeric() => r"\",
                        _ => "",
                    };
                    chars.extend(prefix.chars().chain([c]).map(|c| (c, position)));
                }
            }
        }
        Self { chars, next: 0 }
    }

    pub fn peek(&self, ahead: usize) -> Option<char> {
        self.chars.get(self.next + ahead).map(|(c, _)| *c)
    }

    pub fn advance(&mut self) -> Option<char> {
        let c = self.peek(0)?;
        self.next += 1;
        Some(c)
    }

    /// The position of the character read last.
    pub fn position(&self) -> usize {
        self.chars[..self.next].last().map_or(1, |(_, position)| *position)
    }
}

fn starts_blank(c: char) -> bool {
    matches!(c, '\t'..='\r' | ' ' | '#')
}

pub fn invalid_at<T>(position: usize, reason: &'static str) -> ParseResult<T> {
    Err(ParseError::Invalid(Invalid { reason, position }))
}

impl Parser {
    pub(super) fn invalid<T>(&self, reason: &'static str) -> ParseResult<T> {
        invalid_at(self.source.position(), reason)
    }

    pub(super) fn peek(&mut self) -> Option<char> {
        let c = self.source.peek(0)?;
        self.blank_in_token |= self.flags.comments && starts_blank(c);
        Some(c)
    }

    pub(super) fn take_if(&mut self, test: impl FnOnce(&char) -> bool) -> Option<char> {
        self.peek().filter(test).and_then(|_| self.source.advance())
    }

    pub(super) fn take(&mut self) -> Option<char> {
        self.take_if(|_| true)
    }

    pub(super) fn take_while(&mut self, test: impl Fn(&char) -> bool) -> String {
        std::iter::from_fn(|| self.take_if(&test)).collect()
    }

    pub(super) fn eat(&mut self, expected: char) -> bool {
        self.take_if(|c| *c == expected).is_some()
    }

    /// Reads up to `most` digits, and gives how many there were and their value, which saturates.
    pub(super) fn number(&mut self, radix: u32, most: usize) -> (usize, u32) {
        let digits = std::iter::from_fn(|| self.take_if(|c| c.is_digit(radix))?.to_digit(radix)).take(most);
        digits.fold((0, 0), |(count, value), digit| (count + 1, value.saturating_mul(radix).saturating_add(digit)))
    }

    pub(super) fn skip_blanks(&mut self) {
        while self.flags.comments && self.source.peek(0).is_some_and(starts_blank) {
            if self.source.advance() == Some('#') {
                // Java ends a comment at a NUL too.
                while self.source.peek(0).is_some_and(|c| c != '\0' && !self.line_terminators().contains(c)) {
                    self.source.advance();
                }
            }
        }
    }
}
