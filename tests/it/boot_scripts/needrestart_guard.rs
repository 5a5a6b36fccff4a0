//! `needrestart-guard`: its drop-in, evaluated by Perl as needrestart does.

use std::process::Command;

use super::node::Node;

const FOLDER: &str = "root/etc/needrestart/conf.d";

/// Starts from two shipped keys, and prints the services that would be left running.
const NEEDRESTART: &str = r#"
use strict;
our %nrconf = (override_rc => {qr(^dbus) => 0, qr(^getty) => 0});
for my $file (sort glob "*.conf") {
    open my $handle, "<", $file or die $!;
    eval join "", <$handle>;
    die $@ if $@;
}
my $table = $nrconf{override_rc};
for my $unit (qw(dbus getty slurmd slurmdbd ssh)) {
    print "$unit " if grep { "$unit.service" =~ /$_/ && !$table->{$_} } keys %$table;
}
"#;

fn left_running(node: &Node) -> String {
    let output = Command::new("perl")
        .args(["-e", NEEDRESTART])
        .current_dir(node.path(FOLDER))
        .output()
        .expect("this test needs perl");
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[test]
fn slurmd_is_added_and_the_shipped_keys_are_kept_on_every_run() {
    let node = Node::new("needrestart-guard");
    for _ in 0..2 {
        node.succeeds(&[]);
        assert_eq!(left_running(&node), "dbus getty slurmd");
        assert_eq!(node.list(FOLDER), ["zz-pcs-slurmd.conf"]);
        assert_eq!(node.mode(&format!("{FOLDER}/zz-pcs-slurmd.conf")), 0o644);
    }
}

#[test]
fn a_drop_in_that_assigns_the_whole_table_does_not_undo_it() {
    let node = Node::new("needrestart-guard");
    let site = "$nrconf{override_rc} = {qr(^ssh) => 0};";
    node.write(&format!("{FOLDER}/99-site.conf"), site);
    node.succeeds(&[]);
    assert_eq!(left_running(&node), "slurmd ssh");
}

#[test]
fn an_unforeseen_failure_reaches_syslog() {
    let node = Node::new("needrestart-guard");
    node.write("root/etc/needrestart", "a file in the way");
    node.fails(&[], &["stopped with status 1 at: mkdir"]);
}
