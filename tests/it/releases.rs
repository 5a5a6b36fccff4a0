//! Releases, which never change, and the stored format that every later version reads.

use serde_json::Value;

use crate::support::project::{EXAMPLE_BUCKET, Project, files_under};
use crate::support::publisher::{HELPER, MANIFEST, PUBLISHED_MANIFEST, Publisher, SCRIPT, home, pins_in};
use crate::support::stub::Stub;

const RELEASE: &str = "pcs-lifecycle/releases/1.0.0.json";

fn released(site: Option<Publisher>) -> Option<Publisher> {
    let site = site?;
    site.project
        .write(MANIFEST, site.project.read(MANIFEST) + "specs:\n  base: [{Script: needrestart-guard, Name: a}]\n");
    site.set_version("1.0.0");
    site.publish();
    Some(site)
}

#[test]
fn a_conflict_is_refused_before_any_write() {
    let Some(site) = released(Publisher::versioned()) else { return };
    for (file, old, new, named) in [
        (SCRIPT, "\n", "\n\n", SCRIPT),
        (MANIFEST, "on_error: TERMINATE", "on_error: CONTINUE", "mount-lustre-fsx.sh"),
        (MANIFEST, "{name: version, path: true}", "{name: tag, path: true}", "install-monitoring.sh"),
        (MANIFEST, "Name: a}", "Name: b}", "the spec `base`"),
    ] {
        let before = site.project.read(file);
        site.project.edit(file, old, new);
        site.run("publish").exits(1).says("error[release-conflict]").says(named).says("raise `version`");
        site.assert_wrote_nothing();
        site.project.write(file, before);
    }
}

#[test]
fn a_template_or_the_order_of_keys_is_no_conflict() {
    let Some(site) = released(Publisher::versioned()) else { return };
    let id = site.bucket.version_id(&home(RELEASE));
    site.change("native.yaml");
    site.project.edit(MANIFEST, "{Script: needrestart-guard, Name: a}", "{Name: a, Script: needrestart-guard}");
    site.publish();
    assert_eq!(site.bucket.version_id(&home(RELEASE)), id);
}

#[test]
fn deleting_a_release_does_not_free_its_version() {
    for site in Publisher::both().filter_map(|site| released(Some(site))) {
        site.bucket.delete(&home(RELEASE));
        assert!(site.verify().exits(1).finding("missing-object").message.contains(RELEASE));
        site.change(SCRIPT);
        site.run("publish").exits(1).says("release-conflict");
        site.assert_wrote_nothing();
    }
}

#[test]
fn a_name_with_a_version_keeps_its_pin() {
    let Some(site) = released(Publisher::versioned()) else { return };
    let pins = site.pins();
    site.change(SCRIPT);
    site.set_version("2.0.0");
    site.publish();
    assert_ne!(site.pins(), pins);
    site.project.edit("shorthand.yaml", "- needrestart-guard\n", "- needrestart-guard:1.0.0\n");
    assert_eq!(site.pins(), pins);
}

#[test]
fn the_helper_of_a_release_cannot_be_made_obsolete() {
    let Some(site) = released(Publisher::unversioned()) else { return };
    site.set_version("2.0.0");
    site.project.write("scripts/setup-directory.sh", "#!/bin/bash\nset -eu\necho \"$1 $2 $3\"\n");
    site.project.edit(MANIFEST, &format!("  - source: {HELPER}\n    key: aws-pcs/{HELPER}\n"), "");
    site.publish();
    site.project.edit(MANIFEST, "obsolete_keys: []", &format!("obsolete_keys: [aws-pcs/{HELPER}]"));
    site.run("publish").exits(1).says("obsolete-key-in-use").says("`setup-directory` of release 1.0.0");
    site.assert_wrote_nothing();
}

#[test]
fn a_helper_that_has_changed_since_a_release_is_a_warning() {
    let Some(site) = released(Publisher::unversioned()) else { return };
    site.set_version("2.0.0");
    site.change(HELPER);
    site.publish().says("as in 1.0.0");
    assert_eq!(site.verify().exits(0).faults(), ["changed-helper"]);
}

/// The fixture is never written again: it stands for folders that users have published.
fn format_1() -> Project {
    let project = Project::empty();
    project.copy("tests/fixtures/format-1", "old");
    project
}

#[test]
fn format_1_verifies_and_mirrors_whole() {
    let project = format_1();
    project.run("verify old --fail-on note").exits(0).says("12 objects");
    project.run("mirror old new").exits(0);
    let contents = |folder| {
        let read = |file: std::path::PathBuf| {
            (file.strip_prefix(project.path(folder)).unwrap().to_owned(), std::fs::read(&file).unwrap())
        };
        files_under(&project.path(folder)).into_iter().map(read).collect::<Vec<_>>()
    };
    assert_eq!(contents("new"), contents("old"));
}

#[test]
fn format_1_expands_with_its_release_spec_and_body() {
    let (project, stub) = (format_1(), Stub::in_memory());
    stub.put_folder(&format!("{EXAMPLE_BUCKET}/site/"), &project.path("old"));
    let run = project.cli("expand old/group.yaml --online --format json").endpoint(&stub.endpoint()).run().exits(0);
    assert_eq!(pins_in(&run.json()).len(), 3, "{run}");
    run.says("\"--zone\"").says("EVERY_BOOT").says("NodeReady");
}

#[test]
fn a_higher_format_is_refused_and_an_unknown_key_is_not() {
    for manifest in [PUBLISHED_MANIFEST, RELEASE].map(|key| format!("old/{key}")) {
        let project = format_1();
        project.edit(&manifest, "\"format\": 1,", "\"format\": 1, \"later\": true,").run("mirror old new").exits(0);
        assert_eq!(project.read(&manifest.replace("old/", "new/")), project.read(&manifest));
        project.edit(&manifest, "\"format\": 1,", "\"format\": 2,");
        project.run("verify old").exits(1).says("has format 2").says("upgrade pcs-lifecycle");
        project.run("mirror old newer").exits(1).says("has format 2");
        assert!(!project.path("newer").exists());
    }
}

/// Whether `new` has every key of `old` with the same value, at any depth.
fn only_adds_keys(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            old.iter().all(|(key, value)| new.get(key).is_some_and(|other| only_adds_keys(value, other)))
        }
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| only_adds_keys(old, new))
        }
        _ => old == new,
    }
}

/// Deployed macros read what this version publishes. The fixture's sources are published twice, as they were for it.
#[test]
fn the_sources_of_format_1_are_published_with_all_of_its_keys_unchanged() {
    let (project, first) = (format_1(), "fae72a82db7783abd4b952a185196abb741d2692138e55fea5c0b8fd64983f79");
    for file in ["group.yaml", "join.conf", "scripts/join.sh"] {
        project.write(file, project.read(&format!("old/{file}")));
    }
    // The template names the release, which the first publish does not make.
    project.copy("tests/fixtures/format-1.yml", MANIFEST).edit(MANIFEST, "- {source: group.yaml, key: group.yaml}", "");
    project.write("scripts/prepare.sh", project.read(&format!("old/pcs-lifecycle/sha256/{first}/prepare.sh")));
    project.run("publish --to new").exits(0);
    project.write("scripts/prepare.sh", project.read("old/scripts/prepare.sh"));
    project.copy("tests/fixtures/format-1.yml", MANIFEST);
    project.write(MANIFEST, project.read(MANIFEST) + "version: 1.0.0\n").run("publish --to new").exits(0);

    let keys = |folder| {
        let files = files_under(&project.path(folder)).into_iter();
        files.map(|file| file.strip_prefix(project.path(folder)).unwrap().display().to_string()).collect::<Vec<_>>()
    };
    assert_eq!(keys("new"), keys("old"));
    for key in keys("old") {
        let [old, new] = ["old", "new"].map(|folder| project.read(&format!("{folder}/{key}")));
        let is_kept = if key.ends_with(".json") {
            only_adds_keys(&old.parse().unwrap(), &new.parse().unwrap())
        } else {
            old == new
        };
        assert!(is_kept, "{key} is now:\n{new}");
    }
    let manifest: Value = project.read(&format!("new/{PUBLISHED_MANIFEST}")).parse().unwrap();
    assert_eq!(manifest["earlier"][0]["name"], "prepare");
    assert_eq!(manifest["bodies"][0]["contract"]["inferred"], true);
    project.run("publish --to old --fail-on warning").exits(0);
}
