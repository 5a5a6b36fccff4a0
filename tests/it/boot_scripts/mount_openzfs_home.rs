//! `mount-openzfs-home`: the mount, and what becomes of local and shared files.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use super::node::{ALWAYS, FIRST_ID, FSTAB, Node, SECOND_ID};

fn node() -> Node {
    let node = Node::new("mount-openzfs-home");
    node.write("root/home/ubuntu/.ssh/authorized_keys", "local key");
    node.write("root/home/ubuntu/.profile", "local profile");
    node.set_mode("root/home/ubuntu/.ssh/authorized_keys", 0o600);
    node.set_mode("root/home/ubuntu/.ssh", 0o700);
    node.set_mode("root/home/ubuntu", 0o750);
    node
}

/// Where a path of the first filesystem is while it is not mounted.
fn shared(relative: &str) -> String {
    format!("state/shares/{FIRST_ID}/{relative}")
}

#[test]
fn first_boot_mounts_and_records_the_share() {
    let node = node();
    node.succeeds(&[FIRST_ID]);
    let share = format!("{FIRST_ID}.fsx.us-east-2.amazonaws.com:/fsx");
    let options = "nfsvers=4.1,hard,timeo=600,noatime,nconnect=16,rsize=1048576,wsize=1048576";
    let target = node.path("root/home");
    assert_eq!(node.calls("mount"), [format!("mount -t nfs -o {options} {share} {}", target.display())]);
    assert_eq!(node.read("root/etc/fstab"), format!("{FSTAB}{share} /home nfs {options},_netdev,nofail 0 0\n"));
}

#[test]
fn local_content_reaches_an_empty_share_with_its_modes_and_links() {
    let node = node();
    node.write("root/home/.odd *name", "kept");
    symlink("nowhere", node.path("root/home/link")).unwrap();
    node.succeeds(&[FIRST_ID]);
    node.unmount("root/home");

    assert_eq!(node.list(&shared("")), [".odd *name", "link", "ubuntu"]);
    let keys = shared("ubuntu/.ssh/authorized_keys");
    assert_eq!(node.read(&keys), "local key");
    assert_eq!(node.mode(&keys), 0o600);
    assert_eq!(node.mode(&shared("ubuntu/.ssh")), 0o700);
    assert_eq!(node.mode(&shared("ubuntu")), 0o750);
    let link = fs::read_link(node.path(&shared("link"))).unwrap();
    assert_eq!(link, Path::new("nowhere"));
    assert_eq!(node.read("root/home/ubuntu/.profile"), "local profile");
}

#[test]
fn shared_files_and_folder_modes_are_never_changed() {
    let node = node();
    node.write(&shared("ubuntu/.ssh/authorized_keys"), "shared key");
    let modes = [("", 0o711), ("ubuntu", 0o775), ("ubuntu/.ssh", 0o710), ("ubuntu/.ssh/authorized_keys", 0o640)];
    for (path, mode) in modes {
        node.set_mode(&shared(path), mode);
    }
    node.succeeds(&[FIRST_ID]);

    let keys = node.read("root/home/ubuntu/.ssh/authorized_keys");
    assert_eq!(keys, "shared key");
    assert_eq!(node.read("root/home/ubuntu/.profile"), "local profile");
    for (path, mode) in modes {
        assert_eq!(node.mode(&format!("root/home/{path}")), mode, "{path}");
    }
}

#[test]
fn nothing_is_written_through_a_shared_link() {
    let node = node();
    node.make_folder(&shared("ubuntu"), 0o755);
    node.make_folder("root/elsewhere", 0o755);
    for (name, target) in [(".ssh", "root/elsewhere"), (".profile", "root/elsewhere/x")] {
        symlink(node.path(target), node.path(&shared("ubuntu")).join(name)).unwrap();
    }
    node.succeeds(&[FIRST_ID]);
    assert_eq!(node.list("root/elsewhere"), [""; 0]);
    assert!(node.path("root/home/ubuntu/.profile").is_symlink());
}

#[test]
fn a_reboot_does_not_bring_back_a_deleted_file() {
    let node = node();
    node.succeeds(&[FIRST_ID]);
    fs::remove_file(node.path("root/home/ubuntu/.profile")).unwrap();
    node.unmount("root/home");
    node.succeeds(&[FIRST_ID]);
    assert_eq!(node.list("root/home/ubuntu"), [".ssh"]);
}

#[test]
fn a_new_filesystem_gets_the_local_content_and_not_the_old_share() {
    let node = node();
    node.write(&shared("old-user/data"), "large");
    node.succeeds(&[FIRST_ID]);
    node.succeeds(&[SECOND_ID]);
    assert_eq!(node.list("root/home"), ["ubuntu"]);
    assert_eq!(node.read(&shared("old-user/data")), "large");
}

#[test]
fn a_failed_mount_leaves_the_local_content() {
    let node = node();
    node.write("state/mount-fails", ALWAYS);
    node.fails(&[FIRST_ID], &["nfs-common"]);
    assert_eq!(node.read("root/home/ubuntu/.profile"), "local profile");
}

#[test]
fn a_refused_copy_is_named_and_made_on_the_next_boot() {
    let node = node();
    node.make_folder(&shared("ubuntu"), 0o555);
    node.fails(&[FIRST_ID], &["ubuntu/.profile", "no_root_squash"]);
    assert_eq!(node.list("root/home"), ["ubuntu"]);

    node.set_mode("root/home/ubuntu", 0o755);
    node.unmount("root/home");
    node.succeeds(&[FIRST_ID]);
    assert_eq!(node.list("root/home/ubuntu"), [".profile", ".ssh"]);
}
