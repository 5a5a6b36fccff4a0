//! The schemas for editors accept what the commands accept, and refuse faulty files.

use std::fs;

use serde_json::Value;

use crate::support::cli::Cli;
use crate::support::project::{Project, files_under};
use crate::support::repository;

fn faults(schema: &str, value: &Value) -> Vec<String> {
    let text = fs::read_to_string(repository(&format!("schemas/{schema}.schema.json"))).unwrap();
    let validator = jsonschema::validator_for(&serde_json::from_str(&text).unwrap()).unwrap();
    validator.iter_errors(value).map(|error| error.to_string()).collect()
}

/// YAML as JSON, which `event` gives for anything inside a template.
fn parsed(yaml: &str) -> Value {
    let inside: String = yaml.lines().map(|line| format!("  {line}\n")).collect();
    let event = Cli::new("event -").stdin(format!("Resources: {{}}\nMetadata:\n{inside}")).run().exits(0);
    event.json()["fragment"]["Metadata"].take()
}

/// The YAML files of this repository whose text passes the test.
fn files(wanted: impl Fn(&str) -> bool) -> Vec<Value> {
    let paths = ["manifest", "examples", "tests/fixtures"].into_iter().flat_map(|it| files_under(&repository(it)));
    let paths = paths.filter(|path| path.extension().is_some_and(|end| end == "yml" || end == "yaml"));
    let paths = paths.filter(|path| !path.components().any(|part| part.as_os_str() == "errors"));
    let texts = paths.filter_map(|path| fs::read_to_string(path).ok()).filter(|text| wanted(text));
    let found: Vec<_> = texts.map(|text| parsed(&text)).collect();
    assert!(found.len() > 1);
    found
}

#[test]
fn the_manifests_of_this_repository_are_valid() {
    for manifest in files(|text| text.contains("\nentries:")) {
        assert_eq!(faults("manifest", &manifest), [""; 0], "{manifest}");
    }
}

#[test]
fn the_settings_of_this_repository_are_valid() {
    for template in files(|text| text.contains("\n  PcsLifecycle:") && text.contains("\nResources:")) {
        let owners = template["Resources"].as_object().unwrap().values().chain([&template]);
        for settings in owners.filter_map(|owner| owner["Metadata"].get("PcsLifecycle")) {
            assert_eq!(faults("settings", settings), [""; 0], "{settings}");
        }
    }
}

#[test]
fn the_manifest_schema_and_check_agree() {
    let entry = |more: &str| format!("bucket: assets\nentries: [{{source: a.sh, key: a.sh, {more}}}]");
    let top = |more: &str| format!("{}\n{more}", entry(""));
    let valid = [
        top("x-team: a"),
        top("version: 1.2"),
        top("specs: {b: [a], c: [{b: , Without: [a]}], d: [b, {a: , Replaces: a}]}"),
        top("obsolete_keys:"),
        entry("x-a: 1"),
        entry("arguments: [{name: a, values: [1, b]}]"),
    ];
    let faulty = [
        "entries: []".into(),
        top("prefx: a/"),
        top("version: a b"),
        top("specs: {Big: []}"),
        top("specs: {b: [a, {a: , Replaces: [a]}]}"),
        entry("stage: Ready"),
        entry("name: A"),
        entry("onError: CONTINUE"),
        entry("arguments: [{name: a, required: true}]"),
        entry("ignore: [{rule: no-errexit}]"),
    ];
    for (text, is_valid) in valid.iter().map(|text| (text, true)).chain(faulty.iter().map(|text| (text, false))) {
        assert_eq!(faults("manifest", &parsed(text)).is_empty(), is_valid, "{text}");
        let project = Project::empty();
        project.write("a.sh", "#!/bin/sh\ntrue\n").write("publish-manifest.yml", text);
        project.run("check").exits(i32::from(!is_valid));
    }
}

#[test]
fn faulty_settings_are_refused() {
    for text in [
        "x-team: a",
        "Pin: !If [A, None, Version]",
        "Source: !Sub s3://${B}/",
        "Specs: {a: [b]}",
        "Defaults: [{a: [1], Without: [b]}, {c: , Replaces: d}]",
    ] {
        assert_eq!(faults("settings", &parsed(text)), [""; 0], "{text}");
    }
    for text in [
        "Sourse: a",
        "Pin: none",
        "FailOn: always",
        "Ignore: [{Rule: a}]",
        "Sources: {A: b}",
        "OnError: [a]",
        "Specs: {a: [{b: , Replaces: [c]}]}",
    ] {
        assert!(!faults("settings", &parsed(text)).is_empty(), "{text}");
    }
}
