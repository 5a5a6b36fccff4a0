//! A folder on a disk that stands for one in a bucket.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use super::{Fetched, Precondition, Put, StoreError, Tagged, Upload};
use crate::files::read_limited;
use crate::limits;
use crate::model::Digest;

#[derive(Clone)]
pub struct Disk {
    pub(super) root: PathBuf,
}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self::Missing,
            _ => Self::Unreachable(error.to_string()),
        }
    }
}

impl Disk {
    /// A key has no `..`, but a link could lead out of the folder.
    fn path(&self, key: &str) -> io::Result<PathBuf> {
        let root = self.root.canonicalize()?;
        let path = root.join(key);
        let existing = path.ancestors().find_map(|ancestor| ancestor.canonicalize().ok());
        let inside = existing.is_some_and(|real| real.starts_with(&root));
        inside.then_some(path).ok_or_else(|| io::Error::other("a link leads out of the folder"))
    }

    pub(super) fn get(&self, key: &str, limit: usize) -> Result<Tagged, StoreError> {
        let path = self.path(key)?;
        if !fs::metadata(&path)?.is_file() {
            return Err(StoreError::Unreachable("it is not a regular file".into()));
        }
        let bytes = read_limited(File::open(path)?, limit)?;
        if bytes.len() > limit {
            return Err(StoreError::TooLarge);
        }
        let etag = Some(Digest::of(&bytes).to_string());
        Ok(Tagged { fetched: Fetched { bytes, version_id: None, region: None }, etag })
    }

    pub(super) fn put(&self, upload: &Upload<'_>) -> Result<Put, StoreError> {
        fs::create_dir_all(&self.root)?;
        let lock = File::open(&self.root)?;
        lock.lock()?;
        let path = self.path(upload.key)?;
        let holds = match upload.precondition {
            Precondition::Absent => !path.exists(),
            Precondition::Tag(tag) => {
                self.get(upload.key, limits::FETCHED_BYTES).is_ok_and(|found| found.etag.as_ref() == Some(tag))
            }
            Precondition::None => true,
        };
        if !holds {
            return Ok(Put::PreconditionFailed);
        }
        let folder = path.parent().unwrap_or(&self.root);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(upload.bytes)?;
        file.persist(&path).map_err(|refusal| refusal.error)?;
        Ok(Put::Written)
    }

    pub(super) fn delete(&self, key: &str) -> Result<(), StoreError> {
        Ok(fs::remove_file(self.path(key)?)?)
    }

    pub(super) fn list(&self, folder: &str) -> Result<Vec<String>, StoreError> {
        let entries = match self.path(folder).and_then(fs::read_dir) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut keys = Vec::new();
        for entry in entries {
            let entry = entry?;
            let key = format!("{folder}{}", entry.file_name().to_string_lossy());
            match entry.file_type()?.is_dir() {
                true => keys.extend(self.list(&format!("{key}/"))?),
                false => keys.push(key),
            }
        }
        keys.sort();
        Ok(keys)
    }
}
