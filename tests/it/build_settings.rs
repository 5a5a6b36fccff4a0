//! What Cargo makes of the release settings. The real programs take too long to build, so an empty one stands in.

use std::fs;
use std::process::Command;

use crate::support::project::Project;
use crate::support::repository;

/// The compiler's command line for a release of an empty package that has this project's name and profiles.
fn compiler_command(options: &[&str]) -> String {
    let manifest = fs::read_to_string(repository("Cargo.toml")).unwrap();
    let profiles = &manifest[manifest.find("[profile.").unwrap()..];
    let project = Project::empty();
    project
        .write("Cargo.toml", format!("[package]\nname = 'pcs-lifecycle'\nedition = '2024'\n{profiles}"))
        .write("src/main.rs", "fn main() {}")
        .write("function.toml", fs::read(repository(".cargo/function.toml")).unwrap());
    let build = Command::new(env!("CARGO"))
        .args(["build", "--release", "--offline", "--verbose", "--target-dir", "target"])
        .args(options)
        .current_dir(project.path(""))
        .output()
        .unwrap();
    let log = String::from_utf8(build.stderr).unwrap();
    assert!(build.status.success(), "{log}");
    log
}

/// With its symbols, the function is over its limit of 16 MB.
#[test]
fn both_programs_are_stripped_and_only_the_function_is_optimised_for_size() {
    for (options, level) in [(&[][..], "opt-level=3"), (&["--config", "function.toml"], "opt-level=s")] {
        let command = compiler_command(options);
        assert!(command.contains("strip=symbols") && command.contains(level), "{command}");
    }
}
