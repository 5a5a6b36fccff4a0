//! Reads a YAML or JSON file into a tree.

use std::rc::Rc;

use super::cursor::Cursor;
use super::file::{File, Span};
use super::unreadable::Unreadable;
use super::{json, yaml};

/// A parsed file: its text and its tree.
#[derive(Clone)]
pub struct Document {
    pub file: Rc<File>,
    pub root: Cursor,
    pub is_json: bool,
}

impl Document {
    /// Decodes and parses a file of at most `limit` bytes.
    pub fn read(name: &str, bytes: &[u8], limit: usize) -> Result<Self, Unreadable> {
        if bytes.len() > limit {
            let message = format!("the file is larger than the limit of {} MiB", limit >> 20);
            return Err(Unreadable::limit(Span::whole(name), message, "split it into smaller files"));
        }
        Self::parse(File::decode(name, bytes)?)
    }

    /// Parses text as JSON if it starts with a bracket, and otherwise as YAML.
    pub fn parse(file: Rc<File>) -> Result<Self, Unreadable> {
        let (node, is_json) = if file.text.trim_start().starts_with(['{', '[']) {
            match json::parse(&file) {
                Ok(node) => (node, true),
                // Broken JSON may be valid YAML with another meaning, so a `.json` file is never read as YAML.
                Err(error) if error.over_limit || file.name.ends_with(".json") => return Err(error),
                Err(json_error) => (yaml::parse(&file).map_err(|_| json_error)?, false),
            }
        } else {
            (yaml::parse(&file)?, false)
        };
        Ok(Self { file, root: Cursor::root(node), is_json })
    }
}
