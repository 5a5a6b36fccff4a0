//! What the tests share: the built programs, folders to run them in, and real servers to run them against.
//!
//! A constructor that needs an outside tool returns `None` without it, having said so:
//! `let Some(minio) = Minio::shared() else { return };`

pub mod cli;
pub mod emulator;
pub mod evaluate;
pub mod images;
pub mod lint;
pub mod minio;
pub mod pcs;
pub mod process;
pub mod project;
pub mod publisher;
pub mod site;
pub mod stub;
pub mod tools;

use std::path::{Path, PathBuf};

/// A path in this repository.
pub fn repository(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}
