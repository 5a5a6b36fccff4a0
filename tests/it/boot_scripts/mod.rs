//! Runs the scripts of `manifest/` on a pretend node, for what a rehearsal cannot arrange: a filesystem that is
//! replaced, a mount that lies, five faults in a row, another partition. `rehearse/shipped.rs` has the rest.

mod install_monitoring;
mod mount_lustre_fsx;
mod mount_openzfs_home;
mod mounts;
mod node;

use std::fs;

/// A contract looser than its script's own check would pass a value that fails at boot.
#[test]
fn each_contract_has_the_patterns_that_its_script_enforces() {
    let manifest = fs::read_to_string(node::manifest_path("publish-manifest.yml")).unwrap();
    let entries: Vec<&str> = manifest.split("- source: ").skip(1).collect();
    assert_eq!(entries.len(), 4);
    for entry in entries {
        let source = entry.lines().next().unwrap();
        let script = fs::read_to_string(node::manifest_path(source)).unwrap();
        assert_eq!(quoted_on_lines(entry, "- {name: "), quoted_on_lines(&script, "require "), "{source}");
    }
}

fn quoted_on_lines<'a>(text: &'a str, start: &str) -> Vec<&'a str> {
    text.lines()
        .filter(|line| line.trim_start().starts_with(start))
        .map(|line| line.split('\'').nth(1).unwrap())
        .collect()
}
