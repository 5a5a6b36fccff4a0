//! Bytes into a tree, whichever of YAML and JSON they hold.

use std::rc::Rc;

use super::cursor::Cursor;
use super::file::{File, Span};
use super::node::{Map, MapEntry, Node};
use super::{json, yaml};
use crate::limits;

#[derive(Clone)]
pub struct Document {
    pub file: Rc<File>,
    pub root: Cursor,
    pub is_json: bool,
}

/// Why a file could not be read.
#[derive(Debug)]
pub struct Unreadable {
    pub span: Span,
    pub message: String,
    pub help: String,
    /// The file may be well formed, but is past a limit.
    pub over_limit: bool,
}

impl Document {
    pub fn read(name: &str, bytes: &[u8], limit: usize) -> Result<Self, Unreadable> {
        if bytes.len() > limit {
            let message = format!("the file is larger than the limit of {} MiB", limit >> 20);
            return Err(Unreadable::limit(Span::whole(name), message, "split it into smaller files"));
        }
        let file = File::decode(name, bytes).map_err(|span| {
            Unreadable::new(span, "the file is neither UTF-8 nor UTF-16 from here on", "save it as UTF-8")
        })?;
        Self::parse(file)
    }

    pub fn parse(file: Rc<File>) -> Result<Self, Unreadable> {
        let (node, is_json) = if file.text.trim_start().starts_with(['{', '[']) {
            match json::parse(&file) {
                Ok(node) => (node, true),
                // Read as YAML, broken JSON could come out as something else without a word.
                Err(fault) if fault.over_limit || file.name.ends_with(".json") => return Err(fault),
                Err(fault) => (yaml::parse(&file).map_err(|_| fault)?, false),
            }
        } else {
            (yaml::parse(&file)?, false)
        };
        Ok(Self { file, root: Cursor::root(node), is_json })
    }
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

/// Adds an entry, refusing a second one of that key: parsers disagree on which would win.
pub(super) fn insert(map: &mut Map, name: Rc<str>, key: Span, value: Node) -> Result<(), Unreadable> {
    if let Some(first) = map.get(&name) {
        let message = format!("the key `{name}` stands twice, first on line {}", first.key.position().0);
        return Err(Unreadable::new(key, message, "remove or rename one of them"));
    }
    map.insert(name, MapEntry { key, value });
    Ok(())
}
