//! Finds the manifest that belongs to a folder.

use std::path::{Path, PathBuf};

const NAMES: [&str; 3] =
    ["publish-manifest.yml", "manifest/publish-manifest.yml", ".github/template-publish-manifest.yml"];

/// The nearest manifest at or above `folder`, relative to the working folder if it is under it.
pub fn find(folder: &Path) -> Option<PathBuf> {
    let folder = Path::new(".").join(folder).canonicalize().ok()?;
    let found =
        folder.ancestors().flat_map(|folder| NAMES.map(|name| folder.join(name))).find(|path| path.is_file())?;
    let here = Path::new(".").canonicalize().unwrap_or_default();
    Some(found.strip_prefix(here).map_or_else(|_| found.clone(), PathBuf::from))
}
