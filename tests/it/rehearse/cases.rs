//! The boots in `tests/fixtures/boots`: each faulty one gives its finding, and its corrected twin gives none.

use std::fs;

use serde_json::{Value, json};

use super::{Boots, column, every_boot, finds};
use crate::support::cli::{Finding, Run};
use crate::support::repository;

fn boots(folder: &str, name: &str, keys: Value) -> Option<Boots> {
    let text = fs::read_to_string(repository(&format!("tests/fixtures/boots/{folder}/{name}.sh"))).unwrap();
    Some(Boots::new()?.file(name, &text, keys))
}

/// The faulty script's run, and its only finding.
#[track_caller]
fn case(name: &str, keys: Value, rule: &str) -> Option<(Run, Finding)> {
    finds(boots("corrected", name, keys.clone())?.run(""), &[]);
    let run = finds(boots("faulty", name, keys)?.run(""), &[rule]);
    let finding = run.finding(rule);
    assert_eq!(finding.file, Some(format!("{name}.sh")));
    Some((run, finding))
}

#[test]
fn a_failing_command_is_reported_at_its_line_with_its_log() {
    for (name, line, logged) in [
        ("missing-directory", 4, "No such file or directory"),
        ("other-os", 3, "the node's AMI may have what the image lacks"),
        ("needs-home", 3, "HOME: unbound variable"),
    ] {
        let Some((run, finding)) = case(name, json!({}), "boot-fails") else { return };
        assert_eq!(finding.line, Some(line), "{name}");
        run.says(logged).says("in the scenario boot").says("every replacement node would fail the same way");
    }
}

#[test]
fn an_edit_that_never_matches_shows_only_with_an_assert() {
    let keys = json!({"assert": "grep -q scratch /etc/runtime.toml"});
    let Some((run, _)) = case("edit-never-matches", keys, "boot-fails") else { return };
    run.says("fails its assert `grep -q scratch /etc/runtime.toml`");
    finds(boots("faulty", "edit-never-matches", json!({})).unwrap().run(""), &[]);
}

#[test]
fn a_key_that_is_made_again_fails_on_the_second_node() {
    let Some((run, finding)) = case("shared-key", json!({}), "boot-fails") else { return };
    assert_eq!((column(&run, "boot"), column(&run, "second-node")), (vec!["passed".into()], vec!["boot-fails".into()]));
    assert_eq!(finding.line, Some(6));
}

#[test]
fn a_mount_with_no_retry_is_a_transient_failure() {
    let Some((run, finding)) = case("mount-once", json!({}), "transient-failure") else { return };
    assert_eq!(finding.line, Some(4));
    run.says("if the mount of files.example.com:/data fails once");
}

#[test]
fn a_mount_that_is_never_checked_is_an_ignored_failure() {
    let Some((run, _)) = case("mount-unchecked", json!({}), "ignored-failure") else { return };
    run.says("/data is ready");
}

#[test]
fn a_growing_fstab_and_a_reset_mode_are_repeated_changes() {
    let Some((run, _)) = case("fstab-grows", every_boot(), "repeated-change") else { return };
    run.says("to /etc/fstab again");
    let (run, _) = case("shared-mode", every_boot(), "repeated-change").unwrap();
    assert_eq!([column(&run, "reboot"), column(&run, "second-node")], [["repeated-change"]; 2]);
    run.says("changes the mode of the shared /data from 1737 to 1777");
}

#[test]
fn a_traced_secret_is_found_in_the_log() {
    let Some((run, _)) = case("traced-secret", json!({}), "secret-in-log") else { return };
    assert_eq!(run.json()["findings"][0]["log"], json!(["+ token=RehearsalSecret0"]));
}

#[test]
fn a_long_wait_is_counted_and_not_waited() {
    let Some((run, _)) = case("long-wait", json!({}), "slow-boot") else { return };
    run.says("takes 40 of the 40 minutes");
}

#[test]
fn a_download_is_not_rehearsed_until_it_has_a_stand_in() {
    let Some(boots) = boots("faulty", "downloads", json!({})) else { return };
    let run = finds(boots.run(""), &["not-rehearsed"]).says("https://downloads.example.com/tool-1.2.3.tgz");
    assert_eq!(column(&run, "faults"), ["not-run"]);
    let text = boots.cli("--scenario boot").run().exits(0).says("\nincomplete: 1 warning");
    assert!(!text.stdout.contains("passed"), "{text}");
    boots.run("--scenario boot --fail-on warning").exits(1);

    boots.project.write("own/downloads/downloads.example.com/tool-1.2.3.tgz", "a tool");
    assert_eq!(column(&finds(boots.run("--stand-ins own"), &[]), "faults"), ["passed"]);
}
