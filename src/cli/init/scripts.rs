//! The scripts in a folder, each with a name of its own and what its text says about it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::files::read_limited;
use crate::limits;
use crate::manifest::{OWN_FOLDER, infer, is_script_name};
use crate::model::{Contract, Key, Name, Stage, file_name};
use crate::shell::{self, Analysis, Piece, Risk};

pub struct Script {
    /// Its path in the folder, which is also its key.
    pub key: Key,
    pub name: Name,
    pub contract: Option<Contract>,
    analysis: Analysis,
}

impl Script {
    /// Slurm's commands work only once the node is ready.
    pub fn stage(&self) -> Stage {
        let uses_slurm = self.analysis.observations.iter().any(|seen| seen.risk == Risk::SlurmCommand);
        if uses_slurm { Stage::Ready } else { Stage::Bootstrapped }
    }

    pub fn fetches(&self, other: &Self) -> bool {
        let mut ends = self.analysis.fetches.iter().filter_map(|fetch| fetch.url.last());
        self.key != other.key
            && ends.any(|end| matches!(end, Piece::Text(end) if file_name(end) == file_name(&other.key)))
    }
}

/// In the order of their paths. `notes` gets the scripts that had to be left out.
pub fn find(folder: &Path, notes: &mut Vec<String>) -> io::Result<Vec<Script>> {
    let (mut scripts, mut taken) = (Vec::new(), HashSet::new());
    let real = folder.canonicalize()?;
    for path in files(&real)? {
        let relative = path.strip_prefix(&real).unwrap_or(&path);
        match read(&path, relative, &real) {
            Ok(Some(_)) if scripts.len() == limits::MANIFEST_ENTRIES => {
                return Err(io::Error::other(format!("it has more than {} scripts", limits::MANIFEST_ENTRIES)));
            }
            Ok(Some((key, bytes))) => {
                let analysis = shell::analyse(&bytes);
                scripts.push(Script { name: free_name(&key, &mut taken), contract: infer(&analysis), key, analysis });
            }
            Ok(None) => {}
            Err(fault) => notes.push(format!("`{}` is left out: {fault}", relative.display())),
        }
    }
    Ok(scripts)
}

/// Hidden files, and folders behind links, are passed over.
fn files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        match entry.path() {
            _ if entry.file_name().as_encoded_bytes().starts_with(b".") => {}
            path if entry.file_type()?.is_dir() => found.extend(files(&path)?),
            path => found.extend(path.is_file().then_some(path)),
        }
    }
    found.sort();
    Ok(found)
}

/// Nothing if the file is no script.
fn read(path: &Path, relative: &Path, root: &Path) -> Result<Option<(Key, Vec<u8>)>, String> {
    let bytes = File::open(path).and_then(|file| read_limited(file, limits::SCRIPT_BYTES));
    let bytes = bytes.map_err(|error| error.to_string())?;
    if !bytes.starts_with(b"#!") && !is_script_name(&relative.to_string_lossy()) {
        return Ok(None);
    }
    let segments: Option<Vec<_>> = relative.iter().map(|segment| segment.to_str()).collect();
    let key = Key::parse(&segments.ok_or("its name is not UTF-8")?.join("/"))?;
    match () {
        () if key.starts_with(OWN_FOLDER) => Err(format!("`{OWN_FOLDER}` is kept for pins and releases")),
        () if bytes.len() > limits::SCRIPT_BYTES => Err("it is larger than PCS allows".into()),
        () if !path.canonicalize().is_ok_and(|real| real.starts_with(root)) => Err("it leads out of the folder".into()),
        () => Ok(Some((key, bytes))),
    }
}

fn free_name(key: &Key, taken: &mut HashSet<Name>) -> Name {
    let first = Name::of_file(key);
    // The number has to fit within the longest name.
    let stem: String = first.chars().take(limits::pcs::NAME_CHARS - 5).collect();
    let mut numbered = (2..).map(|number| Name::of_file(&format!("{stem}-{number}")));
    if taken.insert(first.clone()) { first } else { numbered.find(|name| taken.insert(name.clone())).unwrap_or(first) }
}
