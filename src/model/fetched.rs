//! The bytes of an object, taken chunk by chunk so that a large one is never in memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::Path;

use sha2::{Digest as _, Sha256};

use super::digest::Digest;
use super::object::StoreError;
use crate::files;

/// Enough for a `.sha256` companion, and to tell text from other data.
const HEAD_BYTES: usize = 2048;
const CHUNK_BYTES: usize = 64 * 1024;

/// An object that was read. Its digest and version id come from one GET, so they belong together.
#[derive(Clone)]
pub struct Fetched {
    pub digest: Digest,
    pub size: usize,
    /// As many of its first bytes as [`ReadOptions::keep`] asked for.
    pub bytes: Vec<u8>,
    /// Never the id `null`, which can be overwritten.
    pub version_id: Option<String>,
    /// The bucket's Region, if it was found to differ from the client's.
    pub region: Option<String>,
}

/// How large an object may be, and what becomes of its bytes.
#[derive(Clone, Copy)]
pub struct ReadOptions<'a> {
    /// A larger object is [`StoreError::TooLarge`].
    pub limit: usize,
    /// How many bytes stay in memory.
    pub keep: usize,
    /// A file that gets all of them.
    pub copy_to: Option<&'a Path>,
}

impl ReadOptions<'_> {
    pub fn whole(limit: usize) -> Self {
        Self { limit, keep: limit, copy_to: None }
    }

    /// Hashes the object, and keeps only its start.
    pub fn digest(limit: usize) -> Self {
        Self { limit, keep: HEAD_BYTES, copy_to: None }
    }
}

/// Makes a [`Fetched`] of the chunks of one attempt at reading.
pub struct Collector<'a> {
    options: ReadOptions<'a>,
    hasher: Sha256,
    size: usize,
    kept: Vec<u8>,
    copy: Option<File>,
}

impl<'a> Collector<'a> {
    /// `length` is the size that the source has announced, if any.
    pub fn new(options: ReadOptions<'a>, length: Option<u64>) -> Result<Self, StoreError> {
        if length.is_some_and(|length| length > options.limit as u64) {
            return Err(StoreError::TooLarge);
        }
        let kept = Vec::with_capacity(options.keep.min(length.unwrap_or_default() as usize));
        let copy = options.copy_to.map(File::create).transpose()?;
        Ok(Self { options, hasher: Sha256::new(), size: 0, kept, copy })
    }

    pub fn push(&mut self, chunk: &[u8]) -> Result<(), StoreError> {
        self.size += chunk.len();
        if self.size > self.options.limit {
            return Err(StoreError::TooLarge);
        }
        self.hasher.update(chunk);
        let room = self.options.keep - self.kept.len();
        self.kept.extend_from_slice(&chunk[..chunk.len().min(room)]);
        if let Some(copy) = &mut self.copy {
            copy.write_all(chunk)?;
        }
        Ok(())
    }

    pub fn finish(self) -> Fetched {
        let digest = Digest(self.hasher.finalize().into());
        Fetched { digest, size: self.size, bytes: self.kept, version_id: None, region: None }
    }
}

impl Fetched {
    #[cfg(test)]
    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        Self { digest: Digest::of(&bytes), size: bytes.len(), bytes, version_id: None, region: None }
    }

    pub fn of_file(path: &Path, options: ReadOptions<'_>) -> Result<Self, StoreError> {
        let file = files::open_regular(path)?;
        let mut collector = Collector::new(options, Some(file.metadata()?.len()))?;
        let mut reader = BufReader::with_capacity(CHUNK_BYTES, file);
        loop {
            let chunk = reader.fill_buf()?;
            if chunk.is_empty() {
                return Ok(collector.finish());
            }
            collector.push(chunk)?;
            let length = chunk.len();
            reader.consume(length);
        }
    }
}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self::Missing,
            _ => Self::Unreachable(error.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_of_many_chunks_is_hashed_and_copied_whole_while_only_its_start_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let (file, copy) = (folder.path().join("file"), folder.path().join("copy"));
        let bytes: Vec<u8> = (0..3 * CHUNK_BYTES + 1).map(|index| (index % 251) as u8).collect();
        std::fs::write(&file, &bytes).unwrap();
        let options = ReadOptions { copy_to: Some(&copy), ..ReadOptions::digest(bytes.len()) };
        let fetched = Fetched::of_file(&file, options).unwrap();
        assert_eq!((fetched.digest, fetched.size), (Digest::of(&bytes), bytes.len()));
        assert_eq!(fetched.bytes, bytes[..HEAD_BYTES]);
        assert_eq!(std::fs::read(copy).unwrap(), bytes);
        assert_eq!(Fetched::of_file(&file, ReadOptions::digest(bytes.len() - 1)).err(), Some(StoreError::TooLarge));
    }
}
