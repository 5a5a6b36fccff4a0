//! The error that the YAML and JSON readers share, and the checks that both make.

use std::rc::Rc;

use super::file::{DecodeError, Span};
use super::node::{Map, MapEntry, Node};
use crate::limits;

/// Why a file could not be read.
#[derive(Debug)]
pub struct Unreadable {
    pub span: Span,
    pub message: String,
    pub help: String,
    /// The file may be well formed, but is past a limit.
    pub over_limit: bool,
}

impl Unreadable {
    pub(super) fn new(span: Span, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: help.into(), over_limit: false }
    }

    pub(super) fn limit(span: Span, message: String, help: &str) -> Self {
        Self { over_limit: true, ..Self::new(span, message, help) }
    }

    pub(super) fn too_deep(span: Span) -> Self {
        let message = format!("values are nested deeper than the limit of {} levels", limits::TREE_DEPTH);
        Self::limit(span, message, "flatten the structure")
    }
}

impl From<DecodeError> for Unreadable {
    fn from(error: DecodeError) -> Self {
        Self::new(error.span.clone(), error.to_string(), DecodeError::REMEDY)
    }
}

/// Adds an entry to a mapping. A key that is already there is an error, since parsers disagree on which would win.
pub(super) fn insert_unique(map: &mut Map, name: Rc<str>, key: Span, value: Node) -> Result<(), Unreadable> {
    if let Some(first) = map.get(&name) {
        let message = format!("the key `{name}` stands twice, first on line {}", first.key.position().0);
        return Err(Unreadable::new(key, message, "remove or rename one of them"));
    }
    map.insert(name, MapEntry { key, value });
    Ok(())
}
