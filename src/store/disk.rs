//! A local folder that stands for one in a bucket. An object's ETag is its SHA-256.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::object::{Payload, Precondition, PutOutcome, TaggedObject, Upload};
use crate::model::{Digest, Fetched, ReadOptions, StoreError};
use crate::{files, limits};

#[derive(Clone)]
pub struct Disk {
    pub(super) root: PathBuf,
}

impl Disk {
    /// The path of a key, which need not exist. A key has no `..`, but a link could lead out of the folder.
    fn path(&self, key: &str) -> io::Result<PathBuf> {
        let path = self.root.join(key);
        let existing_part = path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&self.root);
        match files::resolve_inside(&self.root, existing_part)? {
            Some(_) => Ok(path),
            None => Err(io::Error::other("a link leads out of the folder")),
        }
    }

    pub(super) fn get(&self, key: &str, options: ReadOptions<'_>) -> Result<TaggedObject, StoreError> {
        let fetched = Fetched::of_file(&self.path(key)?, options)?;
        Ok(TaggedObject { etag: Some(fetched.digest.to_string()), fetched })
    }

    pub(super) fn put(&self, upload: &Upload<'_>) -> Result<PutOutcome, StoreError> {
        fs::create_dir_all(&self.root)?;
        // The lock keeps another publisher from writing between the check and the write.
        let lock = File::open(&self.root)?;
        lock.lock()?;
        let path = self.path(upload.key)?;
        let is_met = match upload.precondition {
            Precondition::Absent => !path.exists(),
            Precondition::ETag(etag) => {
                let found = self.get(upload.key, ReadOptions::digest(limits::FETCHED_BYTES));
                found.is_ok_and(|found| found.etag.as_ref() == Some(etag))
            }
            Precondition::None => true,
        };
        if !is_met {
            return Ok(PutOutcome::PreconditionFailed);
        }
        // Writing through a link would change another key too, and a pin may depend on that one.
        if path.is_symlink() {
            fs::remove_file(&path)?;
        }
        fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        match upload.payload {
            Payload::Bytes(bytes) => files::write_atomically(&path, bytes)?,
            Payload::File(source) => files::fill_atomically(&path, |file| copy(source, file.path(), upload.digest))?,
        }
        Ok(PutOutcome::Written)
    }

    pub(super) fn delete(&self, key: &str) -> Result<(), StoreError> {
        Ok(fs::remove_file(self.path(key)?)?)
    }

    pub(super) fn list(&self, subfolder: &str) -> Result<Vec<String>, StoreError> {
        match self.walk(subfolder) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            keys => Ok(keys?),
        }
    }

    fn walk(&self, subfolder: &str) -> io::Result<Vec<String>> {
        let mut keys = Vec::new();
        for entry in WalkDir::new(self.path(subfolder)?) {
            let entry = entry?;
            if entry.depth() > 0
                && !entry.file_type().is_dir()
                && let Ok(key) = entry.path().strip_prefix(&self.root)
            {
                keys.push(key.to_string_lossy().into_owned());
            }
        }
        keys.sort();
        Ok(keys)
    }
}

/// Copies a file that must have this digest.
fn copy(from: &Path, to: &Path, digest: Digest) -> io::Result<()> {
    match Fetched::of_file(from, ReadOptions { copy_to: Some(to), ..ReadOptions::digest(limits::FETCHED_BYTES) }) {
        Ok(copied) if copied.digest == digest => Ok(()),
        Ok(_) => Err(io::Error::other(format!("{} changed during this run", from.display()))),
        Err(error) => Err(io::Error::other(format!("{} {error}", from.display()))),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    fn put(disk: &Disk, key: &str, text: &str, precondition: Precondition) -> Result<PutOutcome, StoreError> {
        let (payload, digest) = (&Payload::Bytes(text.into()), Digest::of(text.as_bytes()));
        disk.put(&Upload { key, payload, digest, precondition: &precondition, options: &Default::default() })
    }

    #[test]
    fn a_listing_has_the_keys_at_any_depth_in_order() {
        let folder = tempfile::tempdir().unwrap();
        let disk = Disk { root: folder.path().join("new") };
        assert_eq!(disk.list(""), Ok(Vec::new()));
        for key in ["b", "a/x/y", "a/b", "a.sh"] {
            put(&disk, key, "", Precondition::Absent).unwrap();
        }
        assert_eq!(disk.list("").unwrap(), ["a.sh", "a/b", "a/x/y", "b"]);
        assert_eq!(disk.list("a/").unwrap(), ["a/b", "a/x/y"]);
        assert_eq!(disk.list("absent/"), Ok(Vec::new()));
    }

    #[test]
    fn a_write_needs_its_precondition() {
        let folder = tempfile::tempdir().unwrap();
        let disk = Disk { root: folder.path().into() };
        put(&disk, "key", "first", Precondition::Absent).unwrap();
        let first = Precondition::ETag(disk.get("key", ReadOptions::whole(9)).unwrap().etag.unwrap());
        assert_eq!(put(&disk, "key", "second", Precondition::Absent), Ok(PutOutcome::PreconditionFailed));
        assert_eq!(put(&disk, "key", "second", first.clone()), Ok(PutOutcome::Written));
        assert_eq!(put(&disk, "key", "third", first), Ok(PutOutcome::PreconditionFailed));
    }

    #[test]
    fn a_file_that_has_changed_since_it_was_hashed_is_not_written() {
        let folder = tempfile::tempdir().unwrap();
        let (disk, source) = (Disk { root: folder.path().join("out") }, folder.path().join("source"));
        fs::write(&source, "edited").unwrap();
        let (payload, digest) = (&Payload::File(source), Digest::of(b"hashed"));
        let upload =
            Upload { key: "key", payload, digest, precondition: &Precondition::None, options: &Default::default() };
        assert!(disk.put(&upload).unwrap_err().to_string().contains("changed during this run"));
        assert_eq!(disk.list(""), Ok(Vec::new()));
    }

    #[test]
    fn a_write_to_a_link_leaves_the_key_that_it_led_to() {
        let folder = tempfile::tempdir().unwrap();
        let disk = Disk { root: folder.path().into() };
        put(&disk, "pinned", "old", Precondition::Absent).unwrap();
        symlink("pinned", folder.path().join("plain")).unwrap();
        put(&disk, "plain", "new", Precondition::None).unwrap();
        assert_eq!(disk.get("pinned", ReadOptions::whole(9)).unwrap().fetched.bytes, b"old");
        assert_eq!(disk.get("plain", ReadOptions::whole(9)).unwrap().fetched.bytes, b"new");
    }
}
