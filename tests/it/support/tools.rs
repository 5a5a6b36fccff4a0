//! Finds the outside programs that `scripts/install-tools` provides, or skips the test by name.

use std::io::{self, Write};
use std::path::PathBuf;
use std::{env, thread};

use super::repository;

/// The program in `.tools/bin` or on `PATH`. Without it the test is skipped, and should return.
pub fn find(name: &str) -> Option<PathBuf> {
    let found = search_path().into_iter().map(|folder| folder.join(name)).find(|path| path.is_file());
    if found.is_none() {
        skip(&format!("`{name}` is not installed; see scripts/install-tools"));
    }
    found
}

/// Says that the running test is skipped. Under `CI=true`, fails it.
pub fn skip(reason: &str) {
    assert!(env::var("CI").as_deref() != Ok("true"), "CI may skip no test, but {reason}");
    let line = format!("SKIPPED {}: {reason}\n", thread::current().name().unwrap_or("a test"));
    // The test runner hides what a passing test gives to `eprintln!`, but not this.
    io::stderr().write_all(line.as_bytes()).unwrap();
}

/// `.tools/bin`, then the folders of `PATH`.
pub fn search_path() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    [repository(".tools/bin")].into_iter().chain(env::split_paths(&path)).collect()
}
