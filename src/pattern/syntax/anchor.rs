//! Anchors and boundaries, each defined as the look-around that it stands for.

use std::mem::{replace, take};

use super::source::Source;
use super::{Parsed, Parser};
use crate::pattern::node::Node;

impl Parser {
    pub(super) fn text_start(&mut self) -> Parsed<Node> {
        self.defined_as(r"(?<![\s\S])")
    }

    /// In multiline mode no line starts at the end of the text, or between CR and LF.
    pub(super) fn line_start(&mut self) -> Parsed<Node> {
        match (self.flags.multiline, self.flags.unix_lines) {
            (false, _) => self.text_start(),
            (true, false) => self.defined_as(r"(?!\z)(?:(?<![^\n\x85\u2028\u2029])|(?<=\r)(?!\n))"),
            (true, true) => self.defined_as(r"(?!\z)(?<![^\n])"),
        }
    }

    /// Outside multiline mode this is the end of the text, or the place before a final terminator.
    pub(super) fn line_end(&mut self, multiline: bool) -> Parsed<Node> {
        self.defined_as(match (multiline, self.flags.unix_lines) {
            (false, false) => r"(?=(?:\r\n|[\r\x85\u2028\u2029]|(?<!\r)\n)?\z)",
            (false, true) => r"(?=\n?\z)",
            (true, false) => r"(?=\z|[\r\x85\u2028\u2029]|(?<!\r)\n)",
            (true, true) => r"(?=\z|\n)",
        })
    }

    /// Versions of Java differ on which characters beyond ASCII make a word.
    pub(super) fn word_boundary(&mut self, negated: bool) -> Parsed<Node> {
        self.ascii_only.get_or_insert("a word boundary");
        self.defined_as(if negated { r"(?<=\w)(?=\w)|(?<!\w)(?!\w)" } else { r"(?<=\w)(?!\w)|(?<!\w)(?=\w)" })
    }

    pub(super) fn line_break(&mut self) -> Parsed<Node> {
        self.line_breaks += 1;
        self.defined_as(r"\r\n|\v")
    }

    fn defined_as(&mut self, definition: &str) -> Parsed<Node> {
        let outer = (replace(&mut self.source, Source::new(definition)), take(&mut self.flags), self.ascii_only);
        let node = self.alternatives();
        (self.source, self.flags, self.ascii_only) = outer;
        node
    }
}
