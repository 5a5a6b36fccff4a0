//! Local files: reading with a limit, staying inside a folder, and replacing a file in one step.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// Reads one byte past `limit` at most, so that the caller can tell a file that is too large.
pub fn read_limited(reader: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads a regular file as [`read_limited`] does. A device or a pipe is refused, since reading one may never end.
pub fn read_regular(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    read_limited(File::open(path)?, limit)
}

/// The real path of an existing file or folder, or `None` if it is outside `folder`.
///
/// Links are followed first, so that none leads out. The empty path is the working folder.
pub fn resolve_inside(folder: &Path, path: &Path) -> io::Result<Option<PathBuf>> {
    let real = Path::new(".").join(path).canonicalize()?;
    let real_folder = Path::new(".").join(folder).canonicalize()?;
    Ok(real.starts_with(real_folder).then_some(real))
}

/// Replaces a file's content, so that a reader sees either the old bytes or the new ones.
///
/// A link goes on leading to the file, and the file keeps its permissions.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let real = path.canonicalize()?;
    let mut file = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(fs::metadata(&real)?.permissions())?;
    file.as_file().sync_all()?;
    file.persist(real)?;
    Ok(())
}
