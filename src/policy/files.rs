//! Files of Guard rules, from a disk or a bucket.

use std::path::Path;

use futures::future::try_join_all;

use super::unchecked;
use crate::limits;
use crate::model::Finding;
use crate::store::{ObjectStore, ReadOptions, StoreError};
use crate::template::{File, NODE_GROUP, Span};

/// The extensions that the cfn-guard program reads in a folder.
const EXTENSIONS: [&str; 2] = [".guard", ".ruleset"];
/// A resource type within this many edits of a node group's counts as a typo.
const MAX_TYPO_EDITS: usize = 3;

/// Where rules are.
pub struct RuleLocation {
    pub folder: ObjectStore,
    /// One file in that folder. `None` means all its files of rules, at any depth.
    pub file: Option<String>,
}

impl RuleLocation {
    /// The rules in a local file or folder.
    pub fn on_disk(path: &Path) -> Self {
        // A store follows no link out of its folder, so a link that the user names is followed here.
        let path = match path.canonicalize() {
            Ok(real) if path.is_symlink() => real,
            _ => path.into(),
        };
        if !path.is_dir()
            && let Some(folder) = path.parent()
            && let Some(file) = path.file_name()
        {
            let folder = if folder == Path::new("") { Path::new(".") } else { folder };
            return Self { folder: ObjectStore::on_disk(folder.into()), file: Some(file.to_string_lossy().into()) };
        }
        Self { folder: ObjectStore::on_disk(path), file: None }
    }
}

pub struct RuleFile {
    pub name: String,
    pub text: String,
}

/// The finding for rules that cannot be applied. `fault` completes "the rules in FILE ...".
pub fn unusable(name: &str, fault: &str) -> Finding {
    let help = "whoever set these rules must fix them; nothing passes until then";
    unchecked(Span::whole(name), format!("the rules in {name} {fault}"), help).outage()
}

/// Reads every file of rules. The first that cannot be used is the error.
pub async fn read(locations: &[RuleLocation]) -> Result<Vec<RuleFile>, Box<Finding>> {
    let files_by_location = try_join_all(locations.iter().map(read_location)).await?;
    Ok(files_by_location.into_iter().flatten().collect())
}

async fn read_location(location: &RuleLocation) -> Result<Vec<RuleFile>, Box<Finding>> {
    let keys = match &location.file {
        Some(file) => vec![file.clone()],
        None => list_rule_files(&location.folder).await?,
    };
    try_join_all(keys.iter().map(|key| read_file(&location.folder, key))).await
}

async fn list_rule_files(folder: &ObjectStore) -> Result<Vec<String>, Box<Finding>> {
    let refuse = |fault: String| Box::new(unusable(&folder.url(""), &fault));
    let mut keys = folder.list("").await.map_err(|error| refuse(format!("cannot be listed: the folder {error}")))?;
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
    let read = folder.get(key, ReadOptions::whole(limits::RULE_FILE_BYTES)).await.map_err(|error| match error {
        StoreError::TooLarge => refuse(format!("are larger than the limit of {} KiB", limits::RULE_FILE_BYTES >> 10)),
        error => refuse(format!("cannot be read: the file {error}")),
    })?;
    let file = File::decode(&name, &read.fetched.bytes)
        .map_err(|_| refuse("cannot be decoded: save the file as UTF-8".into()))?;
    match mistyped_resource_type(&file.text) {
        Some(typo) => Err(refuse(format!("name the type {typo}, which matches nothing; write {NODE_GROUP}"))),
        None => Ok(RuleFile { text: file.text.to_string(), name }),
    }
}

/// Finds a misspelling of the node group's type. Guard would silently skip a rule that filters on it.
fn mistyped_resource_type(rules: &str) -> Option<&str> {
    let code = rules.lines().filter_map(|line| line.split('#').next());
    // A word with a `/` is in a regular expression, which may rightly hold only a part of the name.
    let mut words = code.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && !":/".contains(c)));
    words.find(|word| {
        !word.contains('/')
            && word.trim_end_matches(':') != NODE_GROUP
            && word.len().abs_diff(NODE_GROUP.len()) <= MAX_TYPO_EDITS
            && strsim::levenshtein(&word.to_lowercase(), &NODE_GROUP.to_lowercase()) <= MAX_TYPO_EDITS
    })
}
