//! `rehearse`. Every script here runs in a container with no network, or on an internal one that its test makes.

mod agent;
mod cases;
mod faults;
mod limits;
mod network;
mod plan;
mod repeats;
mod shipped;
mod stand_ins;

use serde_json::{Value, json};

use crate::support::cli::{Cli, Run};
use crate::support::images;
use crate::support::project::Project;

const MOUNT_DATA: &str = "mkdir -p /data
for _ in 1 2 3; do mountpoint -q /data || mount -t nfs files.example.com:/data /data || sleep 5; done
mountpoint -q /data";

/// A project with one node group, which runs its scripts in the order that they were added.
struct Boots {
    project: Project,
    image: &'static str,
    entries: Vec<Value>,
    actions: Vec<Value>,
}

impl Boots {
    fn new() -> Option<Self> {
        Some(Self { project: Project::empty(), image: images::node()?, entries: Vec::new(), actions: Vec::new() })
    }

    /// Adds a bash script that stops at its first error.
    fn script(self, name: &str, commands: &str) -> Self {
        self.script_with(name, commands, json!({}))
    }

    /// `keys` are more keys of its manifest entry.
    fn script_with(self, name: &str, commands: &str, keys: Value) -> Self {
        self.file(name, &format!("#!/bin/bash\nset -euo pipefail\n{commands}\n"), keys)
    }

    fn file(mut self, name: &str, text: &str, keys: Value) -> Self {
        self.actions.push(name.into());
        self.helper(&format!("{name}.sh"), text, keys)
    }

    /// Adds a file that is published, and that no action runs.
    fn helper(mut self, key: &str, text: &str, mut keys: Value) -> Self {
        self.project.write(key, text);
        (keys["source"], keys["key"]) = (key.into(), key.into());
        self.entries.push(keys);
        self
    }

    fn cli(&self, flags: &str) -> Cli {
        let manifest = json!({"bucket": "example-hpc-assets", "prefix": "boot/", "entries": self.entries});
        let group = json!({"Type": "AWS::PCS::ComputeNodeGroup", "Properties": {"NodeLifecycleActions": self.actions}});
        let settings = json!({"PcsLifecycle": {"Source": "s3://example-hpc-assets/boot/"}});
        let template = json!({"Transform": "PcsLifecycle", "Metadata": settings, "Resources": {"Compute": group}});
        self.project
            .write("publish-manifest.yml", format!("{manifest:#}"))
            .write("template.json", format!("{template:#}"));
        self.project.cli(&format!("rehearse template.json --image {} {flags}", self.image))
    }

    /// Rehearses, with the report as JSON.
    #[track_caller]
    fn run(&self, flags: &str) -> Run {
        self.cli(&format!("--format json {flags}")).run()
    }

    #[track_caller]
    fn first_boot(&self) -> Run {
        self.run("--scenario boot")
    }
}

fn every_boot() -> Value {
    json!({"execution_policy": "EVERY_BOOT"})
}

/// Asserts that a rehearsal has findings of just these rules.
#[track_caller]
fn finds(run: Run, rules: &[&str]) -> Run {
    assert_eq!(run.faults(), rules, "{run}");
    run.exits(i32::from(rules.contains(&"boot-fails")))
}

/// What the table says of each action in one scenario.
#[track_caller]
fn column(run: &Run, scenario: &str) -> Vec<String> {
    let words =
        |cell: &Value| Vec::from_iter(cell.as_array().unwrap().iter().map(|word| word.as_str().unwrap())).join(", ");
    run.json()["actions"].as_array().unwrap().iter().map(|action| words(&action["scenarios"][scenario])).collect()
}

fn docker(words: &str) -> Run {
    Cli::program("docker", words).run()
}
