//! One entry of the local manifest, with its file read.

use std::cell::OnceCell;
use std::io;
use std::path::{Path, PathBuf};

use super::schema;
use crate::model::{Digest, Finding, Key, Name, Rule};
use crate::problem::Problem;
use crate::shell::{self, Analysis};
use crate::template::{Cursor, Document};
use crate::{files, limits};

pub struct ManifestEntry {
    /// Where the manifest lists it.
    pub at: Cursor,
    /// What the manifest says about it.
    pub stated: schema::StatedEntry,
    pub path: PathBuf,
    /// Its key relative to the project's folder, if it is inside.
    pub relative: Option<Key>,
    pub role: Role,
    pub bytes: Vec<u8>,
    pub digest: Digest,
    analysis: OnceCell<Analysis>,
}

/// What a file is, which decides how it is checked and published.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Script,
    Template,
    Other,
}

fn has_extension(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.').is_some_and(|(_, end)| extensions.iter().any(|known| end.eq_ignore_ascii_case(known)))
}

pub fn is_script_name(path: &str) -> bool {
    has_extension(path, &["sh", "bash", "py", "pl", "rb"])
}

impl ManifestEntry {
    pub(super) fn load(
        at: Cursor,
        stated: schema::StatedEntry,
        root: &Path,
        project: &str,
    ) -> Result<Self, Box<Finding>> {
        let path = root.join(&stated.source);
        let bytes = read_inside(root, &path).map_err(|(rule, Problem { cause, remedy })| {
            let site = at.get("source").unwrap_or_else(|| at.clone());
            Finding::new(rule, &site, format!("the source `{}` {cause}", stated.source), remedy).blocking()
        })?;
        let relative = stated.key.strip_prefix(project).and_then(|key| Key::parse(key).ok());
        let (role, digest) = (role(&stated, &bytes), Digest::of(&bytes));
        tracing::debug!(?role, bytes = bytes.len(), "the manifest lists {}", path.display());
        Ok(Self { at, stated, path, relative, role, bytes, digest, analysis: OnceCell::new() })
    }

    pub fn name(&self) -> Name {
        self.stated.name.clone().unwrap_or_else(|| Name::of_file(&self.stated.key))
    }

    /// The file, as messages name it.
    pub fn file_name(&self) -> String {
        self.path.display().to_string()
    }

    /// What the script's text shows. `None` for another kind of file, and for a script that is too large for PCS.
    pub fn analysis(&self) -> Option<&Analysis> {
        if self.role != Role::Script || self.bytes.len() > limits::SCRIPT_BYTES {
            return None;
        }
        Some(self.analysis.get_or_init(|| shell::analyse(&self.bytes)))
    }
}

fn role(stated: &schema::StatedEntry, bytes: &[u8]) -> Role {
    let names = [stated.source.as_str(), &stated.key];
    if stated.expand {
        Role::Template
    } else if stated.has_script_keys() || bytes.starts_with(b"#!") || names.into_iter().any(is_script_name) {
        Role::Script
    } else if has_extension(&stated.source, &["yaml", "yml", "json", "template"])
        && has_resources(&stated.source, bytes)
    {
        Role::Template
    } else {
        Role::Other
    }
}

/// Whether a file has a top-level `Resources` key.
///
/// A file that cannot be decoded or parsed is judged by its lines, so that a broken template is still reported.
fn has_resources(name: &str, bytes: &[u8]) -> bool {
    // The key is ASCII, so dropping the other bytes finds it in any encoding, and after a byte order mark.
    let ascii: String = bytes.iter().filter(|byte| (1..128).contains(*byte)).map(|byte| char::from(*byte)).collect();
    if !ascii.contains("Resources") {
        return false;
    }
    // This is how nearly every template has it, and it saves parsing each one that the manifest lists.
    if ascii.lines().any(|line| line.starts_with("Resources: ") || line == "Resources:") {
        return true;
    }
    if let Ok(document) = Document::read(name, bytes, limits::TEMPLATE_BYTES) {
        return document.root.get("Resources").is_some();
    }
    // Indentation says nothing in JSON, and in a template it may be the very mistake.
    if ascii.trim_start().starts_with('{') || ascii.contains("AWS::") {
        ascii.split(['\n', '{', ',']).any(|part| starts_with_resources_key(part.trim_start()))
    } else {
        ascii.lines().any(starts_with_resources_key)
    }
}

fn starts_with_resources_key(text: &str) -> bool {
    text.split_once(':').is_some_and(|(key, _)| matches!(key.trim_end(), "Resources" | "\"Resources\"" | "'Resources'"))
}

/// Reads a file that must be inside `root`. The cause of an error completes "the source ...".
fn read_inside(root: &Path, path: &Path) -> Result<Vec<u8>, (Rule, Problem)> {
    let unreadable = |error: io::Error| {
        let help = "give the path of a file, relative to the manifest's folder (its parent, for `.github`)";
        (Rule::InvalidManifest, Problem::new(format!("cannot be read: {error}"), help))
    };
    let Some(real) = files::resolve_inside(root, path).map_err(unreadable)? else {
        return Err((
            Rule::InvalidManifest,
            Problem::new("is outside the manifest's tree", "move the file into the tree"),
        ));
    };
    let bytes = files::read_regular(&real, limits::FETCHED_BYTES).map_err(unreadable)?;
    if bytes.len() > limits::FETCHED_BYTES {
        let cause = format!("is larger than the limit of {} MiB", limits::FETCHED_BYTES >> 20);
        return Err((Rule::LimitExceeded, Problem::new(cause, "publish it by other means")));
    }
    Ok(bytes)
}
