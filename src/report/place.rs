//! Where a finding points, as far as that is known.

use std::fmt;

use super::escape::printable;
use crate::template::{Site, Span};

/// More than this of one value is not worth underlining.
const MARKED_BYTES: usize = 160;

pub struct Place<'a> {
    pub file: &'a str,
    /// None in a file with no text, such as an object in a bucket.
    pub region: Option<Region>,
}

/// Part of one line. Columns count characters from 1, and `end_column` is the one after the last.
#[derive(Clone, Copy)]
pub struct Region {
    pub line: usize,
    pub column: usize,
    pub end_column: usize,
}

impl<'a> Place<'a> {
    pub fn of(site: &'a Site) -> Option<Self> {
        let file = site.span.file.as_ref().filter(|file| !file.name.is_empty())?;
        let region = (!file.text.is_empty()).then(|| {
            let (line, column) = site.span.position();
            Region { line, column, end_column: column + marked(&site.span).chars().count() }
        });
        Some(Self { file: &file.name, region })
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(self.file))?;
        self.region.map_or(Ok(()), |Region { line, column, .. }| write!(f, ":{line}:{column}"))
    }
}

/// The part of a span that is underlined: the start of its first line.
pub fn marked(span: &Span) -> &str {
    let text = span.file.as_ref().and_then(|file| file.text.get(span.start..span.end)).unwrap_or_default();
    text[..text.floor_char_boundary(MARKED_BYTES)].lines().next().unwrap_or_default().trim_end()
}

/// The place in words, for a format that cannot point at it.
pub fn describe(site: &Site) -> Option<String> {
    Place::of(site).map(|place| place.to_string()).or_else(|| path(site))
}

/// The keys that lead to it, if it is within a tree.
pub fn path(site: &Site) -> Option<String> {
    Some(printable(&site.path.to_string())).filter(|path| !path.is_empty())
}
