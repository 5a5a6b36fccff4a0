//! The scenario `faults`, for each kind of step.

use serde_json::json;

use super::{Boots, MOUNT_DATA, column, finds};

const TOKEN: &str = "-X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60' http://169.254.169.254/latest/api/token";

/// Rehearses the faults of a script that can download a.txt and b.txt from two hosts.
#[track_caller]
fn with_faults(commands: &str, rules: &[&str], words: &str) {
    let Some(boots) = Boots::new() else { return };
    for path in ["example.com/a.txt", "example.com/b.txt", "mirror.example.com/a.txt"] {
        boots.project.write(&format!("own/downloads/{path}"), "text\n");
    }
    let run = finds(boots.script("steps", commands).run("--scenario faults --stand-ins own"), rules).says(words);
    if rules.is_empty() {
        assert_eq!(column(&run, "faults"), ["passed"]);
    }
}

#[test]
fn each_step_gets_its_own_fault() {
    let (a, b) = ("https://example.com/a.txt", "https://example.com/b.txt");
    with_faults(&format!("curl -f --retry 2 {a}\ncurl -f {b}"), &["transient-failure"], "b.txt fails once");
    with_faults(&format!("curl -f --retry 2 {a}\ncurl -f {a}"), &["transient-failure"], "a.txt (call 2) fails once");
    with_faults(&format!("wget -q {a}\nwget -q {b} || true"), &["ignored-failure"], "b.txt fails for good");
    with_faults(&format!("wget -q --tries=1 {a}"), &["transient-failure"], "a.txt fails once");
}

#[test]
fn a_second_mirror_is_no_ignored_failure() {
    with_faults("curl -f https://example.com/a.txt || curl -f https://mirror.example.com/a.txt", &[], "");
}

#[test]
fn a_metadata_read_needs_both_fail_and_retry() {
    with_faults(&format!("curl -s --retry 3 {TOKEN} >/run/token"), &["ignored-failure"], "/latest/api/token");
    with_faults(&format!("curl -fs {TOKEN} >/run/token"), &["transient-failure"], "/latest/api/token");
    with_faults(&format!("curl -fs --retry 3 {TOKEN} >/run/token"), &[], "");
}

#[test]
fn a_lookup_fails_like_any_step() {
    with_faults("getent hosts files.example.com", &["transient-failure"], "the lookup of files.example.com");
    with_faults(&format!("getent hosts files.example.com || sleep 5\n{MOUNT_DATA}"), &[], "");
    with_faults("timeout 300 bash -c 'until getent hosts files.example.com; do sleep 20; done'", &[], "");
}

#[test]
fn apt_overcomes_the_lock_by_its_timeout_or_by_a_wait() {
    with_faults("apt-get install -y curl", &["transient-failure"], "DPkg::Lock::Timeout");
    with_faults("apt-get -o DPkg::Lock::Timeout=300 install -y curl", &[], "");
    with_faults("while fuser /var/lib/dpkg/lock-frontend; do sleep 60; done\napt-get install -y curl", &[], "");
}

#[test]
fn a_fault_that_leaves_the_assert_unmet_fails_the_action() {
    let keys = json!({"assert": "mountpoint -q /data"});
    let Some(boots) = Boots::new() else { return };
    let boots = boots.script_with("mounts", "mkdir /data\nmount -t nfs files.example.com:/ /data || true", keys);
    finds(boots.run("--scenario faults"), &["ignored-failure", "transient-failure"]);
}

#[test]
fn a_step_that_differs_on_each_node_is_not_called_checked() {
    with_faults(
        "getent hosts \"n$RANDOM$RANDOM.example.com\"",
        &["not-rehearsed"],
        "it does not come to the lookup of",
    );
}

#[test]
fn a_read_of_a_secret_is_a_step() {
    let read = "aws secretsmanager get-secret-value --secret-id site/key >/key || true";
    with_faults(read, &["ignored-failure"], "the download of the secret site/key fails for good");
}

#[test]
fn a_step_that_is_refused_with_no_fault_must_not_be_ignored() {
    let Some(boots) = Boots::new() else { return };
    let boots = boots
        .script("key", "aws s3 cp s3://example-hpc-assets/boot/absent.txt / || true")
        .script("token", "curl -s -H 'X-aws-ec2-metadata-token: stale' http://169.254.169.254/latest/meta-data/mac");
    finds(boots.first_boot(), &["ignored-failure"; 2]).says("boot/absent.txt is refused");
}
