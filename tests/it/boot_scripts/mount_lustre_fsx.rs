//! `mount-lustre-fsx`: the mount, its arguments, and the mode of the shared root.

use super::node::{FIRST_ID, FSTAB, Node};

const ARGUMENTS: [&str; 2] = [FIRST_ID, "abcd1234"];

fn node() -> Node {
    Node::new("mount-lustre-fsx")
}

#[test]
fn first_boot_mounts_and_records_the_share() {
    for (given, point) in [("", "/fsx"), ("/data/scratch.1", "/data/scratch.1")] {
        let node = node();
        node.succeeds(&[FIRST_ID, "abcd1234", given]);
        let share = format!("{FIRST_ID}.fsx.us-east-2.amazonaws.com@tcp:/abcd1234");
        let target = node.path(&format!("root{point}"));
        assert_eq!(node.calls("mount"), [format!("mount -t lustre -o noatime,flock {share} {}", target.display())]);
        assert_eq!(
            node.read("root/etc/fstab"),
            format!("{FSTAB}{share} {point} lustre noatime,flock,_netdev,nofail 0 0\n")
        );
    }
}

#[test]
fn a_new_filesystem_is_opened_once() {
    let node = node();
    node.succeeds(&ARGUMENTS);
    assert_eq!(node.mode("root/fsx"), 0o1777);

    node.set_mode("root/fsx", 0o755);
    node.unmount("root/fsx");
    node.succeeds(&ARGUMENTS);
    assert_eq!(node.mode("root/fsx"), 0o755);
}

#[test]
fn a_filesystem_in_use_keeps_its_mode() {
    let node = node();
    node.write(&format!("state/shares/{FIRST_ID}/data"), "");
    node.succeeds(&ARGUMENTS);
    assert_eq!(node.mode("root/fsx"), 0o755);
    assert_eq!(node.list("root/fsx"), ["data"]);
}

#[test]
fn an_empty_filesystem_keeps_a_chosen_mode() {
    let node = node();
    node.set_mode(&format!("state/shares/{FIRST_ID}"), 0o770);
    node.succeeds(&ARGUMENTS);
    assert_eq!(node.mode("root/fsx"), 0o770);
}

#[test]
fn another_kind_of_mount_is_left_alone() {
    let node = node();
    node.write("state/mount-point", node.path("root/fsx").to_str().unwrap());
    node.write("state/mounted", "ext4 /dev/nvme1n1\n");
    node.fails(&ARGUMENTS, &["/fsx already holds ext4 /dev/nvme1n1"]);
    assert_eq!(node.calls("umount"), [""; 0]);
    assert_eq!(node.read("root/etc/fstab"), FSTAB);
}

#[test]
fn bad_names_and_mount_points_are_refused() {
    let node = node();
    node.fails(&[FIRST_ID], &["usage: "]);
    for name in ["", "..", "a b", "ninechars"] {
        node.fails(&[FIRST_ID, name], &["MOUNT_NAME"]);
    }
    for point in ["/", "fsx", "/fsx/", "/fsx/../etc", "/my data"] {
        node.fails(&[FIRST_ID, "fsx", point], &["MOUNT_POINT", point]);
    }
    assert_eq!(node.list("root"), ["etc", "home"]);
}
