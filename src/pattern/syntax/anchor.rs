//! Anchors and boundaries, each defined as the look-around that it stands for.

use std::mem::{replace, take};

use super::source::PatternChars;
use super::{ParseResult, Parser};
use crate::pattern::node::Regex;

impl Parser {
    pub(super) fn text_start(&mut self) -> ParseResult<Regex> {
        self.defined_as(r"(?<![\s\S])")
    }

    /// In multiline mode no line starts at the end of the text, or between CR and LF.
    pub(super) fn line_start(&mut self) -> ParseResult<Regex> {
        match (self.flags.multiline, self.flags.unix_lines) {
            (false, _) => self.text_start(),
            (true, false) => self.defined_as(r"(?!\z)(?:(?<![^\n\x85\u2028\u2029])|(?<=\r)(?!\n))"),
            (true, true) => self.defined_as(r"(?!\z)(?<![^\n])"),
        }
    }

    /// Outside multiline mode this is the end of the text, or the place before a final terminator.
    pub(super) fn line_end(&mut self, multiline: bool) -> ParseResult<Regex> {
        self.defined_as(match (multiline, self.flags.unix_lines) {
            (false, false) => r"(?=(?:\r\n|[\r\x85\u2028\u2029]|(?<!\r)\n)?\z)",
            (false, true) => r"(?=\n?\z)",
            (true, false) => r"(?=\z|[\r\x85\u2028\u2029]|(?<!\r)\n)",
            (true, true) => r"(?=\z|\n)",
        })
    }

    /// Versions of Java differ on which characters beyond ASCII make a word.
    pub(super) fn word_boundary(&mut self, negated: bool) -> ParseResult<Regex> {
        self.ascii_only.get_or_insert("a word boundary");
        self.defined_as(if negated { r"(?<=\w)(?=\w)|(?<!\w)(?!\w)" } else { r"(?<=\w)(?!\w)|(?<!\w)(?=\w)" })
    }

    pub(super) fn line_break(&mut self) -> ParseResult<Regex> {
        self.line_breaks += 1;
        self.defined_as(r"\r\n|\v")
    }

    fn defined_as(&mut self, definition: &str) -> ParseResult<Regex> {
        let outer = (replace(&mut self.source, PatternChars::new(definition)), take(&mut self.flags), self.ascii_only);
        let node = self.alternatives();
        (self.source, self.flags, self.ascii_only) = outer;
        node
    }
}
