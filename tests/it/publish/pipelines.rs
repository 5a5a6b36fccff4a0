//! The pre-commit hook and the example workflow.

use std::fs;

use crate::support::cli::Cli;
use crate::support::publisher::{Publisher, SCRIPT};
use crate::support::{repository, tools};

const WORKFLOW: &str = "examples/github-workflow.yml";

#[test]
fn the_workflow_passes_actionlint() {
    let Some(actionlint) = tools::find("actionlint") else { return };
    Cli::program(actionlint, "").arg(repository(WORKFLOW)).run().exits(0);
}

#[test]
fn their_commands_pass_a_sound_project_and_fail_a_faulty_one() {
    let Some(site) = Publisher::versioned() else { return };
    let text = [WORKFLOW, ".pre-commit-hooks.yaml"].map(|file| fs::read_to_string(repository(file)).unwrap()).concat();
    let after = |line: &'_ str, key| Some(line.split_once(key)?.1.to_owned());
    let command = |line| after(line, "run: pcs-lifecycle ").or_else(|| after(line, "entry: pcs-lifecycle "));
    let commands: Vec<_> = text.lines().filter_map(command).collect();
    assert_eq!(commands.len(), 3);
    for status in [0, 1] {
        for command in &commands {
            site.run(command).exits(status);
        }
        site.project.write(SCRIPT, "#!/bin/bash\nif true; then\n");
    }
}
