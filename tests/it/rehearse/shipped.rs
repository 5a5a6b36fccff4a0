//! The scripts of `manifest/` pass every scenario, and a fault that is put into a copy of one is reported.

use std::fs;

use serde_json::json;

use super::{Boots, column, every_boot, finds};
use crate::support::cli::{Cli, Run};
use crate::support::project::Project;
use crate::support::{images, repository};

const WITH_LUSTRE: &str = "--parameter LustreId=fs-0fedcba9876543210 --parameter LustreMountName=abcd1234";
const HOME: &str = "scripts/mount-openzfs-home.sh";
const LUSTRE: &str = "scripts/mount-lustre-fsx.sh";

fn project() -> Project {
    let project = Project::empty();
    project.copy("manifest", "").copy("examples/cluster.yaml", "cluster.yaml");
    project
}

fn rehearse(project: &Project, flags: &str) -> Option<Run> {
    Some(project.run(&format!("rehearse cluster.yaml --image {} --format json {flags}", images::node()?)))
}

#[test]
fn all_four_pass_every_scenario() {
    let project = project();
    project.write("monitoring/post-install.sh", "apt-get install -y curl\n");
    fs::create_dir_all(project.path("own/downloads/github.com/example/monitoring/archive")).unwrap();
    let pack = "-czf own/downloads/github.com/example/monitoring/archive/v1.tar.gz monitoring";
    Cli::program("tar", pack).folder(project.path("")).run().exits(0);
    let monitoring = "--parameter MonitoringRepository=example/monitoring --parameter MonitoringRef=v1";
    let Some(run) = rehearse(&project, &format!("{WITH_LUSTRE} {monitoring} --stand-ins own")) else { return };

    let run = finds(run, &[]);
    assert_eq!(run.json()["actions"][0]["groups"], json!(["Login", "Compute"]));
    assert_eq!(column(&run, "boot"), ["passed"; 4]);
    assert_eq!(column(&run, "reboot"), ["skipped", "passed", "passed", "skipped"]);
    assert_eq!(column(&run, "second-node"), ["passed"; 4]);
    assert_eq!(column(&run, "faults"), ["skipped", "passed", "passed", "passed"]);
}

#[test]
fn each_assert_fails_for_a_script_that_does_nothing() {
    let project = project();
    project.edit("publish-manifest.yml", "TERMINATE", "CONTINUE");
    for script in [HOME, LUSTRE, "scripts/needrestart-guard.sh", "scripts/install-monitoring.sh"] {
        project.write(script, format!("#!/bin/bash\n# {script}\n"));
    }
    let monitoring = "--parameter MonitoringRepository=example/monitoring --parameter MonitoringRef=v1";
    let Some(run) = rehearse(&project, &format!("{WITH_LUSTRE} {monitoring} --scenario boot")) else { return };
    finds(run, &["boot-fails"; 4]);
}

/// Rehearses one scenario with these replacements made in a script.
fn with_fault(script: &str, edits: &[(&str, &str)], scenario: &str) -> Option<Run> {
    let project = project();
    for (old, new) in edits {
        project.edit(script, old, new);
    }
    rehearse(&project, &format!("{} --scenario {scenario}", if script == LUSTRE { WITH_LUSTRE } else { "" }))
}

#[test]
fn an_error_page_that_is_taken_for_the_region() {
    let unchecked = ("[[ $region =~ ^[a-z]+(-[a-z]+)+-[0-9]+$ ]]", "true");
    let Some(run) = with_fault(HOME, &[("curl -fsS", "curl -sS"), unchecked], "faults") else { return };
    finds(run, &["transient-failure"]).says("/latest/meta-data/placement/region fails once").says("503 - Service");
}

#[test]
fn a_mount_with_no_retry() {
    let once = ("copy_missing \"$work/local\"", "mount_share\ncopy_missing \"$work/local\"");
    let Some(run) = with_fault(HOME, &[("retry \"mount $share", ": \"mount $share"), once], "faults") else { return };
    finds(run, &["transient-failure"]).says("if the mount of fs-");
}

#[test]
fn a_readiness_loop_that_runs_out_and_exits_0() {
    let wait = "for _ in 1 2 3; do mount_share && break; sleep 5; done\n: \"mount $share";
    let Some(run) = with_fault(HOME, &[("retry \"mount $share", wait)], "faults") else { return };
    finds(run, &["ignored-failure"]).says("exits 0 although the mount of fs-");
}

#[test]
fn an_fstab_line_that_is_added_on_each_boot() {
    let append = ("write_fstab \"$fstab_line\"", "echo \"$fstab_line\" >>\"$FSTAB\"");
    let Some(run) = with_fault(HOME, &[append], "reboot") else { return };
    finds(run, &["repeated-change"]).says("to /etc/fstab again");
}

#[test]
fn a_mode_reset_on_the_shared_root() {
    let Some(run) = with_fault(LUSTRE, &[("open_if_new ||", "chmod 1777 \"$TARGET\" ||")], "reboot") else { return };
    finds(run, &["repeated-change"]).says("changes the mode of the shared /fsx");
}

#[test]
fn a_copy_that_overwrites_the_modes_of_shared_folders() {
    let copy = ("copy_missing \"$work/local\" \"$TARGET\"", "rsync -a --ignore-existing \"$work/local/\" \"$TARGET/\"");
    let Some(run) = with_fault(HOME, &[copy], "second-node") else { return };
    finds(run, &["repeated-change"]).says("changes the mode of the shared /home").says("second-node");
}

/// Evaluates the drop-ins as needrestart does, from two shipped keys, and prints the services that are left running.
const NEEDRESTART: &str = r#"
use strict;
our %nrconf = (override_rc => {qr(^dbus) => 0, qr(^getty) => 0});
for my $file (sort glob "/etc/needrestart/conf.d/*.conf") {
    open my $handle, "<", $file or die $!;
    eval join "", <$handle>;
    die $@ if $@;
}
my $table = $nrconf{override_rc};
for my $unit (qw(dbus getty slurmd slurmdbd ssh)) {
    print "$unit " if grep { "$unit.service" =~ /$_/ && !$table->{$_} } keys %$table;
}
"#;

/// needrestart-guard on every boot after `set_up`, with syslog in a file.
fn guard(set_up: &str, assertion: &str) -> Option<Boots> {
    let mut keys = every_boot();
    keys["assert"] =
        format!("left=$(perl -e '{NEEDRESTART}')\n[[ ! -e /syslog && -z $(ls -A /tmp) ]]\n{assertion}").into();
    keys["on_error"] = "CONTINUE".into();
    let text = fs::read_to_string(repository("manifest/scripts/needrestart-guard.sh")).unwrap();
    let boots = Boots::new()?.script("set-up", set_up).file("guard", &text, keys);
    boots.project.write("own/logger", "#!/bin/bash\necho \"$2: ${!#}\" >>/syslog\n");
    Some(boots)
}

#[test]
fn the_guard_adds_slurmd_and_keeps_the_shipped_keys_on_every_run() {
    let assertion = "[[ $left == 'dbus getty slurmd ' ]]
        cd /etc/needrestart/conf.d
        [[ $(ls -A) == zz-pcs-slurmd.conf && $(stat -c %a zz-pcs-slurmd.conf) == 644 ]]";
    let Some(boots) = guard(":", assertion) else { return };
    assert_eq!(column(&finds(boots.run("--stand-ins own --scenario reboot"), &[]), "reboot"), ["skipped", "passed"]);
}

#[test]
fn a_drop_in_that_assigns_the_whole_table_does_not_undo_the_guard() {
    let site = "mkdir -p /etc/needrestart/conf.d
        echo '$nrconf{override_rc} = {qr(^ssh) => 0};' >/etc/needrestart/conf.d/99-site.conf";
    let Some(boots) = guard(site, "[[ $left == 'slurmd ssh ' ]]") else { return };
    finds(boots.run("--stand-ins own --scenario boot"), &[]);
}

#[test]
fn an_unforeseen_failure_of_the_guard_reaches_syslog_once() {
    let Some(boots) = guard("echo 'a file in the way' >/etc/needrestart", "") else { return };
    let check = "[[ $(</syslog) == 'needrestart-guard: ERROR: stopped with status 1 at: mkdir'* ]]
        [[ $(wc -l </syslog) == 1 && -z $(ls -A /tmp) ]]";
    let run =
        boots.script("check", check).run("--stand-ins own --scenario boot").says("stopped with status 1 at: mkdir");
    assert_eq!(column(&run, "boot"), ["passed", "boot-fails", "passed"]);
}
