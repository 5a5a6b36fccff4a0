//! What follows a backslash.

use super::{ParseResult, Parser, property, stop_parsing};
use crate::pattern::node::Regex;
use crate::pattern::set::CharSet;

/// An escape that may also stand in a class.
pub enum Escaped {
    Char(char),
    CharSet(CharSet),
}

impl Parser {
    pub(super) fn escape(&mut self) -> ParseResult<Regex> {
        let letter = self.escaped_letter()?;
        match letter {
            'A' | 'G' => self.text_start(),
            'Z' => self.line_end(false),
            'z' => Ok(Regex::End),
            'b' if self.is_grapheme_boundary() => stop_parsing("a grapheme boundary"),
            'b' | 'B' => self.word_boundary(letter == 'B'),
            'R' => self.line_break(),
            'X' => Ok(self.cannot_analyse("a grapheme cluster")),
            '1'..='9' => Ok(self.cannot_analyse("a back-reference")),
            'k' => self.named_reference(),
            _ => Ok(Regex::Char(match self.escaped(letter)? {
                Escaped::Char(c) => self.range(c, c),
                Escaped::CharSet(set) => set,
            })),
        }
    }

    pub(super) fn escaped_letter(&mut self) -> ParseResult<char> {
        self.source.advance().map_or_else(|| self.invalid("a backslash with nothing after it"), Ok)
    }

    pub(super) fn escaped(&mut self, letter: char) -> ParseResult<Escaped> {
        if let Some(set) = property::shorthand(letter.to_ascii_lowercase()) {
            return Ok(Escaped::CharSet(set.negated_if(letter.is_ascii_uppercase())));
        }
        let code = match letter {
            'p' | 'P' => return Ok(Escaped::CharSet(self.property()?.negated_if(letter == 'P'))),
            'N' if self.peek() == Some('{') => return stop_parsing("a character by its Unicode name"),
            'a' => 0x07,
            't' => 0x09,
            'n' => 0x0A,
            'f' => 0x0C,
            'r' => 0x0D,
            'e' => 0x1B,
            'c' => self.control()?,
            '0' => self.octal()?,
            'x' => self.hexadecimal()?,
            'u' => self.utf16()?,
            _ if letter.is_ascii_alphanumeric() => return self.invalid("an escape that Java does not allow there"),
            _ => letter.into(),
        };
        char::from_u32(code).map_or_else(|| stop_parsing("half of a surrogate pair"), |c| Ok(Escaped::Char(c)))
    }

    fn is_grapheme_boundary(&mut self) -> bool {
        self.skip_blanks();
        (self.source.peek(0), self.source.peek(1)) == (Some('{'), Some('g'))
    }

    fn named_reference(&mut self) -> ParseResult<Regex> {
        if self.eat('<') {
            let name = self.name()?;
            if self.names.contains(&name) {
                return Ok(self.cannot_analyse("a back-reference"));
            }
        }
        self.invalid("a back-reference that names no earlier group")
    }

    fn control(&mut self) -> ParseResult<u32> {
        self.take().map_or_else(|| self.invalid("an unfinished control escape"), |c| Ok(u32::from(c) ^ 0x40))
    }

    fn octal(&mut self) -> ParseResult<u32> {
        let most = if matches!(self.peek(), Some('0'..='3')) { 3 } else { 2 };
        match self.number(8, most) {
            (0, _) => self.invalid("an octal escape with no digits"),
            (_, code) => Ok(code),
        }
    }

    fn hexadecimal(&mut self) -> ParseResult<u32> {
        if !self.eat('{') {
            return self.hex_digits(2);
        }
        match self.number(16, usize::MAX) {
            (1.., code @ ..=0x10_FFFF) if self.eat('}') => Ok(code),
            _ => self.invalid("a hexadecimal escape that names no character"),
        }
    }

    fn utf16(&mut self) -> ParseResult<u32> {
        let high = self.hex_digits(4)?;
        if (0xD800..0xDC00).contains(&high) && self.eat('\\') && self.eat('u') {
            let low = self.hex_digits(4)?;
            if (0xDC00..0xE000).contains(&low) {
                return Ok(0x1_0000 + ((high - 0xD800) << 10) + (low - 0xDC00));
            }
        }
        Ok(high)
    }

    fn hex_digits(&mut self, count: usize) -> ParseResult<u32> {
        let (found, code) = self.number(16, count);
        if found == count { Ok(code) } else { self.invalid("an escape with too few hexadecimal digits") }
    }
}
