//! A file's text as people save it, and places within it.

use std::cell::OnceCell;
use std::fmt;
use std::ops::Range;
use std::rc::Rc;

/// Decoded text under the name that messages give it. Line ends stay as they were.
pub struct File {
    pub name: String,
    pub text: String,
    pub encoding: Encoding,
    line_starts: OnceCell<Vec<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    /// What Windows PowerShell writes for `>`.
    Utf16Le,
    Utf16Be,
}

impl File {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Rc<Self> {
        Self::encoded(name.into(), text.into(), Encoding::Utf8)
    }

    fn encoded(name: String, text: String, encoding: Encoding) -> Rc<Self> {
        Rc::new(Self { name, text, encoding, line_starts: OnceCell::new() })
    }

    /// Decodes UTF-8 or UTF-16. The error is the place of the first byte that is neither.
    pub fn decode(name: &str, bytes: &[u8]) -> Result<Rc<Self>, Span> {
        let (encoding, body) = match bytes {
            [0xEF, 0xBB, 0xBF, body @ ..] => (Encoding::Utf8WithBom, body),
            [0xFF, 0xFE, body @ ..] => (Encoding::Utf16Le, body),
            [0xFE, 0xFF, body @ ..] => (Encoding::Utf16Be, body),
            [1..=127, 0, _, 0, ..] => (Encoding::Utf16Le, bytes),
            [0, 1..=127, 0, _, ..] => (Encoding::Utf16Be, bytes),
            _ => (Encoding::Utf8, bytes),
        };
        let text = match encoding {
            Encoding::Utf16Le => utf16(body, u16::from_le_bytes),
            Encoding::Utf16Be => utf16(body, u16::from_be_bytes),
            Encoding::Utf8 | Encoding::Utf8WithBom => String::from_utf8(body.to_vec())
                .map_err(|bad| String::from_utf8_lossy(&body[..bad.utf8_error().valid_up_to()]).into()),
        };
        match text {
            Ok(text) => Ok(Self::encoded(name.into(), text, encoding)),
            Err(start) => {
                let end = start.len();
                Err(Span::new(&Self::new(name, start), end..end))
            }
        }
    }

    pub fn line_end(&self) -> &'static str {
        match self.text.find('\n') {
            Some(at) if self.text[..at].ends_with('\r') => "\r\n",
            _ => "\n",
        }
    }

    /// The line and column of a byte offset, both from 1. Columns count characters.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            let after_breaks = self.text.match_indices('\n').map(|(at, _)| at + 1);
            std::iter::once(0).chain(after_breaks).collect()
        });
        let offset = self.text.floor_char_boundary(offset);
        let line = starts.partition_point(|start| *start <= offset);
        (line, self.text[starts[line - 1]..offset].chars().count() + 1)
    }
}

impl Encoding {
    pub fn encode(self, text: &str) -> Vec<u8> {
        let marked = || std::iter::once(0xFEFF).chain(text.encode_utf16());
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithBom => format!("\u{feff}{text}").into(),
            Self::Utf16Le => marked().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => marked().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

/// The text, or as the error the part before the first fault.
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (pairs, odd) = bytes.as_chunks::<2>();
    let mut text = String::with_capacity(pairs.len());
    for decoded in char::decode_utf16(pairs.iter().copied().map(unit)) {
        match decoded {
            Ok(character) => text.push(character),
            Err(_) => return Err(text),
        }
    }
    if odd.is_empty() { Ok(text) } else { Err(text) }
}

/// A range of bytes in a file. The default is nowhere, for values that this tool made.
#[derive(Clone, Default)]
pub struct Span {
    pub file: Option<Rc<File>>,
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(file: &Rc<File>, range: Range<usize>) -> Self {
        let text = &file.text;
        let start = text.floor_char_boundary(range.start);
        Self { file: Some(file.clone()), start, end: text.floor_char_boundary(range.end).max(start) }
    }

    /// A file that has no text to show.
    pub fn whole(name: &str) -> Self {
        Self::new(&File::new(name, ""), 0..0)
    }

    /// The text that the span covers.
    pub fn text(&self) -> &str {
        self.file.as_ref().and_then(|file| file.text.get(self.start..self.end)).unwrap_or_default()
    }

    pub fn file_name(&self) -> &str {
        self.file.as_ref().map_or("", |file| &file.name)
    }

    /// The line and column of the start, both from 1.
    pub fn position(&self) -> (usize, usize) {
        self.file.as_ref().map_or((1, 1), |file| file.position(self.start))
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (line, column) = self.position();
        write!(f, "{}:{line}:{column}", self.file_name())
    }
}
