//! The parts of a file that the text format shows. Each is small, however large the file.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::escape::is_unsafe;
use crate::password::url_passwords;
use crate::shell;
use crate::template::{Document, File, Parameter};

/// How much of a line is shown on each side of what is underlined.
const MARGIN_BYTES: usize = 120;
/// How much is kept of a line that is longer than that.
const CUT_MARGIN_BYTES: usize = 30;
/// Places that lie within this of each other share an excerpt.
const JOINED_BYTES: usize = 8 * 1024;
const ELLIPSIS: &str = "...";

/// The text of each file as it may be shown, masked once however many findings are in it.
#[derive(Default)]
pub struct MaskedTexts(HashMap<*const File, Option<Rc<str>>>);

impl MaskedTexts {
    /// The file's masked text, or `None` if it has no text or must not be quoted.
    pub fn get(&mut self, file: &Rc<File>) -> Option<Rc<str>> {
        self.0.entry(Rc::as_ptr(file)).or_insert_with(|| mask(file)).clone()
    }
}

/// Replaces secrets by `*` and unsafe characters by `?`, byte for byte, so that spans stay valid.
fn mask(file: &Rc<File>) -> Option<Rc<str>> {
    if file.text.is_empty() {
        return None;
    }
    let mut secrets = secrets(file)?.into_iter().peekable();
    let mut shown = String::with_capacity(file.text.len());
    for (at, character) in file.text.char_indices() {
        while secrets.next_if(|secret| secret.end <= at).is_some() {}
        let is_secret = secrets.peek().is_some_and(|secret| secret.contains(&at));
        match character {
            '\n' | '\r' | '\t' => shown.push(character),
            _ if is_secret => shown.extend(std::iter::repeat_n('*', character.len_utf8())),
            _ if is_unsafe(character) => shown.extend(std::iter::repeat_n('?', character.len_utf8())),
            _ => shown.push(character),
        }
    }
    Some(shown.into())
}

/// The ranges of a file's secrets, in order: passwords in URLs, credentials in `Inline` bodies, and the values of
/// `NoEcho` parameters. `None` if the file may have such a parameter and does not parse.
fn secrets(file: &Rc<File>) -> Option<Vec<Range<usize>>> {
    let mut ranges = url_passwords(&file.text);
    if file.text.contains("Inline") {
        ranges.extend(shell::credentials(&file.text));
    }
    if file.text.contains("NoEcho") {
        let document = Document::parse(file.clone()).ok()?;
        for parameter in Parameter::all(&document.root).iter().filter(|parameter| parameter.is_secret()) {
            for key in ["Default", "AllowedValues"] {
                if let Some(value) = parameter.at.get(key) {
                    ranges.push(value.span.start..value.span.end);
                }
            }
        }
    }
    ranges.sort_by_key(|range| range.start);
    Some(ranges)
}

/// Whole lines of a source, or a piece of one long line.
pub struct Excerpt {
    source: Rc<str>,
    range: Range<usize>,
    pub first_line: usize,
    cut_before: bool,
    cut_after: bool,
}

impl Excerpt {
    /// The lines that hold `mark`, which starts on `line`. A line that reaches far beyond the mark is cut.
    pub fn around(source: Rc<str>, mark: &Range<usize>, line: usize) -> Self {
        let before_mark = |bytes| source.floor_char_boundary(mark.start.saturating_sub(bytes));
        let after_mark = |bytes| source.floor_char_boundary(mark.end + bytes);
        let (earliest, latest) = (before_mark(MARGIN_BYTES), after_mark(MARGIN_BYTES));
        let (start, cut_before) = match source[earliest..mark.start].rfind('\n') {
            Some(offset) => (earliest + offset + 1, false),
            None if earliest == 0 => (0, false),
            None => (before_mark(CUT_MARGIN_BYTES), true),
        };
        let (end, cut_after) = match source[mark.end..latest].find('\n') {
            Some(offset) => (mark.end + offset + 1, false),
            None if latest == source.len() => (latest, false),
            None => (after_mark(CUT_MARGIN_BYTES), true),
        };
        Self { source, range: start..end, first_line: line, cut_before, cut_after }
    }

    /// Grows to cover another excerpt that is near in the same file, and says whether it did.
    pub fn try_merge(&mut self, other: &Self) -> bool {
        let both = self.range.start.min(other.range.start)..self.range.end.max(other.range.end);
        let is_cut = self.cut_before || self.cut_after || other.cut_before || other.cut_after;
        if !Rc::ptr_eq(&self.source, &other.source) || is_cut || both.len() > JOINED_BYTES {
            return false;
        }
        self.range = both;
        self.first_line = self.first_line.min(other.first_line);
        true
    }

    pub fn text(&self) -> String {
        [ellipsis(self.cut_before), &self.source[self.range.clone()], ellipsis(self.cut_after)].concat()
    }

    /// A range of the source as a range of [`Self::text`].
    pub fn within(&self, mark: &Range<usize>) -> Range<usize> {
        let start = mark.start - self.range.start + ellipsis(self.cut_before).len();
        start..start + mark.len()
    }
}

fn ellipsis(is_cut: bool) -> &'static str {
    if is_cut { ELLIPSIS } else { "" }
}
