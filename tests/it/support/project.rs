//! A temporary folder of templates, scripts and a manifest, to edit and to run commands in.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::cli::{Cli, Run};
use super::repository;

/// The bucket that the fixtures and examples name.
pub const EXAMPLE_BUCKET: &str = "example-hpc-assets";

pub struct Project {
    folder: TempDir,
}

impl Project {
    pub fn empty() -> Self {
        Self { folder: TempDir::new().unwrap() }
    }

    /// A copy of `tests/fixtures/acceptance`.
    pub fn acceptance() -> Self {
        let project = Self::empty();
        project.copy("tests/fixtures/acceptance", "");
        project
    }

    /// Copies a file or a folder of this repository into the project.
    pub fn copy(&self, from: &str, to: &str) -> &Self {
        let source = repository(from);
        let files = if source.is_dir() { files_under(&source) } else { vec![source.clone()] };
        for file in files {
            // Collecting drops the final slash that joining an empty path leaves.
            let target: PathBuf = self.path(to).join(file.strip_prefix(&source).unwrap()).components().collect();
            fs::create_dir_all(target.parent().unwrap()).unwrap();
            fs::copy(file, target).unwrap();
        }
        self
    }

    /// `path("")` is the folder itself.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        match fs::read_to_string(self.path(relative)) {
            Ok(text) => text,
            Err(error) => panic!("{relative}: {error}"),
        }
    }

    pub fn write(&self, relative: &str, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    /// Replaces every `old` in the file, which must hold at least one.
    #[track_caller]
    pub fn edit(&self, relative: &str, old: &str, new: &str) -> &Self {
        let text = self.read(relative);
        assert!(text.contains(old), "{relative} does not hold {old:?}:\n{text}");
        self.write(relative, text.replace(old, new))
    }

    /// Makes every file that names the example bucket name this one.
    pub fn use_bucket(&self, name: &str) -> &Self {
        for file in files_under(self.folder.path()) {
            if let Ok(text) = fs::read_to_string(&file) {
                fs::write(file, text.replace(EXAMPLE_BUCKET, name)).unwrap();
            }
        }
        self
    }

    /// `pcs-lifecycle` in this folder, to be given an endpoint or input before it runs.
    pub fn cli(&self, words: &str) -> Cli {
        Cli::new(words).folder(&self.folder)
    }

    #[track_caller]
    pub fn run(&self, words: &str) -> Run {
        self.cli(words).run()
    }
}

/// Every file at any depth, sorted.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect();
    files.sort();
    files
}
