//! `install-monitoring`: what it fetches, how it runs it, and what it refuses.

use super::node::{ALWAYS, ATTEMPTS, Node};

const ARGUMENTS: [&str; 2] = ["example/monitoring", "v1.2.0"];

const INSTALLER: &str = r#"
echo "$0 $*" >>"$STAND_IN_STATE/installs"
stat -c %a .. >"$STAND_IN_STATE/folder-mode"
echo "$PWD" >"$STAND_IN_STATE/folder"
cat sibling "$APT_CONFIG" >"$STAND_IN_STATE/seen"
"#;

fn node() -> Node {
    let node = Node::new("install-monitoring");
    node.write("state/repository/post-install.sh", INSTALLER);
    node.write("state/repository/sibling", "from the repository\n");
    node.write("state/installs", "");
    node
}

fn installs(node: &Node) -> usize {
    node.read("state/installs").lines().count()
}

#[test]
fn the_installer_runs_in_a_private_folder_that_is_then_removed() {
    let node = node();
    node.succeeds(&ARGUMENTS);
    let url = " https://github.com/example/monitoring/archive/v1.2.0.tar.gz";
    assert!(node.calls("curl")[0].ends_with(url));
    assert_eq!(node.read("state/installs"), "./post-install.sh v1.2.0 example/monitoring\n");
    assert_eq!(node.read("state/seen"), "from the repository\nDPkg::Lock::Timeout \"300\";\n");
    assert_eq!(node.read("state/folder-mode"), "700\n");
    let temporary = node.path("tmp");
    assert!(node.read("state/folder").starts_with(temporary.to_str().unwrap()));
    assert_eq!(node.list("tmp"), [""; 0]);
}

#[test]
fn another_entry_point_and_a_branch_can_be_named() {
    let node = node();
    node.write("state/repository/setup/node.sh", INSTALLER);
    node.succeeds(&["example/monitoring", "release/1.x", "setup/node.sh"]);
    assert_eq!(node.read("state/installs"), "./setup/node.sh release/1.x example/monitoring\n");
}

#[test]
fn a_second_run_installs_only_something_different() {
    let node = node();
    node.succeeds(&ARGUMENTS);
    node.succeeds(&ARGUMENTS);
    assert_eq!(node.calls("curl"), [""; 0]);
    assert_eq!(installs(&node), 1);
    node.succeeds(&["example/monitoring", "v2.0.0"]);
    assert_eq!(installs(&node), 2);
}

#[test]
fn failed_and_damaged_downloads_are_retried() {
    let node = node();
    node.write("state/download-fails", "2");
    node.write("state/download-is-damaged", "1");
    node.succeeds(&ARGUMENTS);
    assert_eq!(node.calls("curl").len(), 4);
    assert_eq!(installs(&node), 1);
}

#[test]
fn retries_end_in_a_named_failure() {
    let node = node();
    node.write("state/download-fails", ALWAYS);
    let words = ["could not fetch example/monitoring at v1.2.0", "error 503"];
    node.fails(&ARGUMENTS, &words);
    assert_eq!(node.calls("curl").len(), ATTEMPTS);
    assert_eq!(installs(&node), 0);
}

#[test]
fn a_failed_installer_is_named_and_leaves_no_version_recorded() {
    let node = node();
    let upgrade = ["example/monitoring", "v2.0.0"];
    node.succeeds(&ARGUMENTS);
    node.write("state/repository/post-install.sh", "exit 7");
    node.fails(&upgrade, &["post-install.sh ended with status 7"]);
    assert_eq!(node.list("root/var/lib/pcs-lifecycle"), [""; 0]);
}

#[test]
fn a_missing_entry_point_is_named() {
    let arguments = ["example/monitoring", "v1.2.0", "absent.sh"];
    node().fails(&arguments, &["has no absent.sh", "third argument"]);
}

#[test]
fn traversal_and_other_bad_arguments_are_refused_before_any_request() {
    let node = node();
    let cases: [(&[&str], &str); 11] = [
        (&[], "usage: "),
        (&["a/b"], "usage: "),
        (&["a/..", "main"], "REPOSITORY 'a/..'"),
        (&["../b", "main"], "REPOSITORY '../b'"),
        (&["a/b/c", "main"], "REPOSITORY 'a/b/c'"),
        (&["a/b", ".."], "REF '..'"),
        (&["a/b", "main/../../x"], "REF 'main/../../x'"),
        (&["a/b", "main/%2e%2e/x"], "REF 'main/%2e%2e/x'"),
        (&["a/b", "--help"], "REF '--help'"),
        (&["a/b", "main", "../x.sh"], "ENTRY_POINT '../x.sh'"),
        (&["a/b", "main", "/x.sh"], "ENTRY_POINT '/x.sh'"),
    ];
    for (arguments, words) in cases {
        node.fails(arguments, &[words]);
        assert_eq!(node.calls("curl"), [""; 0]);
    }
}
