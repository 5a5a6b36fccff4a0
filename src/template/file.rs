//! The decoded text of a file, and spans within it.

use std::cell::OnceCell;
use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

/// A file's decoded text, and the name that messages give it. Line ends stay as they were.
pub struct File {
    pub name: String,
    pub text: String,
    pub encoding: Encoding,
    line_starts: OnceCell<Vec<usize>>,
}

/// How a file was saved, so that it can be written back in the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    /// What Windows PowerShell writes for `>`.
    Utf16Le,
    Utf16Be,
}

/// A file's bytes are not text in an encoding that is read.
#[derive(Debug, thiserror::Error)]
#[error("the file is neither UTF-8 nor UTF-16 with a byte order mark")]
pub struct DecodeError {
    /// The first character that could not be decoded.
    pub span: Span,
}

impl DecodeError {
    pub const REMEDY: &str = "save it as UTF-8";
}

impl File {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Rc<Self> {
        Self::encoded(name.into(), text.into(), Encoding::Utf8)
    }

    fn encoded(name: String, text: String, encoding: Encoding) -> Rc<Self> {
        Rc::new(Self { name, text, encoding, line_starts: OnceCell::new() })
    }

    /// Decodes UTF-8, or UTF-16 if the bytes start with its byte order mark.
    pub fn decode(name: &str, bytes: &[u8]) -> Result<Rc<Self>, DecodeError> {
        let (text, encoding, is_malformed) = UTF_8.decode(bytes);
        // UTF-16 without a byte order mark can be well-formed UTF-8, but is then full of NULs, which no text has.
        if is_malformed || text.contains('\0') {
            let first_bad = text.find(['\0', char::REPLACEMENT_CHARACTER]).unwrap_or(0);
            let before_nul = text.split('\0').next().unwrap_or_default();
            return Err(DecodeError { span: Span::new(&Self::new(name, before_nul), first_bad..first_bad) });
        }
        let encoding = if encoding == UTF_16LE {
            Encoding::Utf16Le
        } else if encoding == UTF_16BE {
            Encoding::Utf16Be
        } else if bytes.starts_with("\u{feff}".as_bytes()) {
            Encoding::Utf8WithBom
        } else {
            Encoding::Utf8
        };
        Ok(Self::encoded(name.into(), text.into_owned(), encoding))
    }

    /// The line ending of the first line, which new lines copy.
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
        let units_with_bom = || std::iter::once(0xFEFF).chain(text.encode_utf16());
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithBom => format!("\u{feff}{text}").into(),
            Self::Utf16Le => units_with_bom().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => units_with_bom().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

/// A range of bytes in a file. The default has no file, and is for values that this tool made.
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

    /// A span that names a file and has no text to show, as for an object in a bucket.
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

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "a: caf\u{e9} \u{1f600} \u{fffd}\r\n";

    #[test]
    fn each_encoding_is_read_and_written_back_as_it_was() {
        for encoding in [Encoding::Utf8, Encoding::Utf8WithBom, Encoding::Utf16Le, Encoding::Utf16Be] {
            let file = File::decode("", &encoding.encode(TEXT)).unwrap();
            assert_eq!((file.text.as_str(), file.encoding), (TEXT, encoding));
        }
    }

    #[test]
    fn the_error_points_at_the_first_character_that_cannot_be_decoded() {
        let position = |bytes: &[u8]| File::decode("", bytes).err().map(|error| error.span.position());
        assert_eq!(position(b"a: b\nc: caf\xe9\n"), Some((2, 7)));
        assert_eq!(position(b"\xff\xfea\0b"), Some((1, 2)));
        assert_eq!(position(b"a\0:\0"), Some((1, 2)));
        assert_eq!(position(b"\0a\0:"), Some((1, 1)));
    }
}
