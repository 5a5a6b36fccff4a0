//! `init`: the manifest and the template that it writes for a folder of scripts.

use std::os::unix::fs::symlink;

use crate::support::lint;
use crate::support::project::Project;

const SCRIPT: &str = "#!/bin/bash\nset -euo pipefail\necho \"${1:?}\"\n";

/// Asserts that the starter has no error or warning, and gives its expansion.
#[track_caller]
fn passes(project: &Project) -> String {
    let check = project.run("check boot/node-group.yaml --format json").exits(0);
    assert!(check.faults().is_empty(), "{check}");
    let expanded = project.run("expand boot/node-group.yaml").exits(0).stdout;
    lint::assert_clean(&expanded);
    expanded
}

#[test]
fn real_scripts_get_contracts_and_a_template_that_passes() {
    let project = Project::empty();
    project.copy("tests/fixtures/acceptance/scripts", "boot/scripts").write("boot/README.md", "No script.");
    let run = project.run("init boot --source s3://example-hpc-assets/templates/aws-pcs").exits(0);
    run.says("boot/publish-manifest.yml\nboot/node-group.yaml\n").says("leaves out ldap-add-user");
    let manifest = project.read("boot/publish-manifest.yml");
    assert!(manifest.contains("- {name: version}\n      - {name: image, optional: true}"), "{manifest}");
    assert!(!manifest.contains("README"), "{manifest}");
    assert!(passes(&project).contains("Arguments: [!Ref InstallMonitoringVersion]"));
    project.run("publish --manifest boot/publish-manifest.yml --to out").exits(0);
}

#[test]
fn awkward_names_are_kept_as_keys_and_fitted_as_names() {
    let project = Project::empty();
    let long = format!("{}.sh", "x".repeat(90));
    let names =
        ["My Setup.sh", "a/go.sh", "b/go.sh", "go-2.sh", "é.sh", "${HOME}.sh", "a: #b.sh", "010.sh", "yes", &long];
    for name in names.into_iter().chain(["{{x}}.sh", ".hidden/x.sh", "../outside.sh"]) {
        project.write(&format!("boot/{name}"), SCRIPT);
    }
    symlink("../outside.sh", project.path("boot/link.sh")).unwrap();
    project.run("init boot").exits(0).says("`{{x}}.sh` is left out").says("`link.sh` is left out").says("own bucket");
    assert_eq!(passes(&project).matches("ScriptLocation").count(), names.len());
}

#[test]
fn a_stage_takes_twenty_scripts_and_slurm_waits_until_the_node_is_ready() {
    let project = Project::empty();
    for number in 10..32 {
        project.write(&format!("boot/step-{number}.sh"), SCRIPT);
    }
    project.write("boot/tag.sh", "#!/bin/bash\nset -e\nscontrol update nodename=a comment=b\n");
    project.run("init boot").exits(0).says("leaves out step-30, step-31: their stage is full");
    assert!(passes(&project).contains("NodeReady"));
}

#[test]
fn it_overwrites_nothing_and_writes_nothing_without_scripts() {
    let files = ["publish-manifest.yml", "node-group.yaml"];
    for (taken, other) in [(files[0], files[1]), (files[1], files[0])] {
        let project = Project::empty();
        project.write("go.sh", SCRIPT).write(taken, "mine").run("init .").exits(2).says("overwrites nothing");
        assert_eq!(project.read(taken), "mine");
        assert!(!project.path(other).exists());
    }
    let project = Project::empty();
    project.run("init .").exits(2).says("holds no script");
    project.run("init missing").exits(2).says("cannot read missing");
    assert!(!project.path(files[0]).exists());
}
