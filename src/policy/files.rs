//! Files of Guard rules, from a disk or a bucket.

use std::path::Path;

use futures::future::try_join_all;

use super::unchecked;
use crate::limits;
use crate::model::Finding;
use crate::store::{ObjectStore, StoreError};
use crate::template::{File, NODE_GROUP, Span};

/// As for the cfn-guard program.
const EXTENSIONS: [&str; 2] = [".guard", ".ruleset"];
/// A type that is this many edits from a node group's is taken for a slip.
const SLIP: usize = 3;

/// Where rules are.
pub struct RuleLocation {
    pub folder: ObjectStore,
    /// One file in it, or else all its files of rules, at any depth.
    pub file: Option<String>,
}

impl RuleLocation {
    pub fn on_disk(path: &Path) -> Self {
        // A shelf follows no link that leads out of it.
        let path = path.canonicalize().ok().filter(|_| path.is_symlink()).unwrap_or_else(|| path.into());
        match path.parent().zip(path.file_name()).filter(|_| !path.is_dir()) {
            Some((folder, file)) => Self {
                folder: ObjectStore::on_disk(if folder == Path::new("") { ".".into() } else { folder.into() }),
                file: Some(file.to_string_lossy().into()),
            },
            None => Self { folder: ObjectStore::on_disk(path), file: None },
        }
    }
}

pub struct RuleFile {
    pub name: String,
    pub text: String,
}

/// `fault` completes "the rules in FILE ...".
pub fn unusable(name: &str, fault: &str) -> Finding {
    let help = "whoever set these rules must mend them; nothing passes until then";
    unchecked(Span::whole(name), format!("the rules in {name} {fault}"), help).outage()
}

pub async fn read(origins: &[RuleLocation]) -> Result<Vec<RuleFile>, Box<Finding>> {
    let of_origin = async |origin: &RuleLocation| {
        try_join_all(keys(origin).await?.iter().map(|key| read_file(&origin.folder, key))).await
    };
    Ok(try_join_all(origins.iter().map(of_origin)).await?.into_iter().flatten().collect())
}

async fn keys(RuleLocation { folder, file }: &RuleLocation) -> Result<Vec<String>, Box<Finding>> {
    if let Some(file) = file {
        return Ok(vec![file.clone()]);
    }
    let refuse = |fault: String| Box::new(unusable(&folder.url(""), &fault));
    let mut keys = folder.list("").await.map_err(|fault| refuse(format!("cannot be listed: the folder {fault}")))?;
    keys.retain(|key| EXTENSIONS.iter().any(|extension| key.ends_with(extension)));
    keys.sort();
    match keys.len() {
        0 => Err(refuse("are missing: the folder has no .guard file".into())),
        1..=limits::RULE_FILES => Ok(keys),
        count => Err(refuse(format!("are {count} files, and the limit is {}", limits::RULE_FILES))),
    }
}

async fn read_file(folder: &ObjectStore, key: &str) -> Result<RuleFile, Box<Finding>> {
    let name = folder.url(key);
    let refuse = |fault: String| Box::new(unusable(&name, &fault));
    let read = folder.get(key, limits::RULE_FILE_BYTES).await.map_err(|fault| match fault {
        StoreError::TooLarge => refuse(format!("are larger than the limit of {} KiB", limits::RULE_FILE_BYTES >> 10)),
        fault => refuse(format!("cannot be read: the file {fault}")),
    })?;
    let file = File::decode(&name, &read.fetched.bytes)
        .map_err(|_| refuse("cannot be decoded: save the file as UTF-8".into()))?;
    match mistyped_kind(&file.text) {
        Some(kind) => Err(refuse(format!("name the type {kind}, which matches nothing; write {NODE_GROUP}"))),
        None => Ok(RuleFile { text: file.text.to_string(), name }),
    }
}

/// Guard skips a rule whose filter matches no resource, and says nothing.
fn mistyped_kind(rules: &str) -> Option<&str> {
    let code = rules.lines().filter_map(|line| line.split('#').next());
    // A pattern may well hold only a part of the name.
    let mut words = code.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && !":/".contains(c)));
    words.find(|word| {
        !word.contains('/')
            && word.trim_end_matches(':') != NODE_GROUP
            && word.len().abs_diff(NODE_GROUP.len()) <= SLIP
            && strsim::levenshtein(&word.to_lowercase(), &NODE_GROUP.to_lowercase()) <= SLIP
    })
}
