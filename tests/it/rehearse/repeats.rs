//! The scenarios `reboot` and `second-node`.

use serde_json::json;

use super::{Boots, MOUNT_DATA, column, every_boot, finds};

const LATER_BOOTS: &str = "--scenario reboot,second-node";

#[test]
fn each_way_of_undoing_what_is_shared_is_reported() {
    for (commands, words) in [
        ("echo default >/data/settings", "overwrites the shared /data/settings"),
        ("cp -p /bin/true /data/tool", "overwrites the shared /data/tool"),
        ("echo key >>/data/keys", "adds the line \\\"key\\\" to the shared /data/keys again"),
        ("echo 'module load gcc' >>/data/login.sh", "to the shared /data/login.sh again"),
        ("ln -sfn /opt/$PCS_NODE_ID /data/current", "points the shared link /data/current somewhere else"),
        ("install -d -m 750 /data/group", "changes the mode of the shared /data/group from 710 to 750"),
        ("rm -f /data/node-*\necho up >/data/node-$RANDOM$RANDOM", "removes the shared /data/node-"),
    ] {
        let Some(boots) = Boots::new() else { return };
        let run = boots.script("writes", &format!("{MOUNT_DATA}\n{commands}")).run(LATER_BOOTS);
        finds(run, &["repeated-change"]).says(words);
    }
}

#[test]
fn what_nodes_may_well_do_to_a_share_is_not_reported() {
    let commands = r#"mkdir -p /data/nodes
        date >"/data/nodes/$PCS_NODE_ID"
        touch /data/hosts
        grep -qx "$HOSTNAME" /data/hosts || echo "$HOSTNAME" >>/data/hosts
        echo booted >>/data/boots.log
        echo booted >>/var/log/site
        : >/data/lock
        cp -n /etc/passwd /data/passwd
        echo 'the same' >/etc/site.conf"#;
    let Some(boots) = Boots::new() else { return };
    let run = boots.script_with("writes", &format!("{MOUNT_DATA}\n{commands}"), every_boot()).run(LATER_BOOTS);
    assert_eq!([column(&finds(run, &[]), "reboot")], [["passed"]]);
}

#[test]
fn a_repeated_line_is_found_outside_etc_and_at_the_action_that_adds_it() {
    let Some(boots) = Boots::new() else { return };
    let boots = boots.script_with("quiet", ":", every_boot());
    let run = boots
        .script_with("grows", "d=/opt/site\nmkdir -p $d\necho 'module use /apps' >>$d/env.sh", every_boot())
        .run(LATER_BOOTS);
    assert_eq!(column(&run, "reboot"), ["passed", "repeated-change"]);
}

#[test]
fn a_reboot_has_only_the_mounts_of_fstab_and_an_empty_tmp() {
    let first = "mkdir /kept /lost\necho 'a.example.com:/ /kept nfs _netdev 0 0' >>/etc/fstab\nmount -a
        mount b.example.com:/ /lost\ntouch /kept/file /lost/file /tmp/file /run/file\nmkdir /run/folder
        echo 'd /run/made 755' >/etc/tmpfiles.d/site.conf\nsleep 1000 &";
    let again = "if ((PCS_IS_FIRST_BOOT)); then exit 0; fi
        mountpoint /kept && [[ -e /kept/file ]]
        if mountpoint /lost || pgrep sleep; then exit 1; fi
        [[ ! -e /lost/file && ! -e /tmp/file && ! -e /run/file && ! -e /run/folder && -d /run/made ]]";
    let Some(boots) = Boots::new() else { return };
    let run = boots.script("first", first).script_with("again", again, every_boot()).run("--scenario reboot");
    assert_eq!(column(&finds(run, &[]), "reboot"), ["skipped", "passed"]);
}

#[test]
fn a_path_that_the_image_mounts_is_shared_only_with_the_flag() {
    let Some(boots) = Boots::new() else { return };
    let boots = boots.script_with("makes", "[[ -d /home/ubuntu ]]\nmkdir /home/new", json!({}));
    finds(boots.run(LATER_BOOTS), &[]);
    finds(boots.run(&format!("{LATER_BOOTS} --shared /home/")), &["boot-fails"]).says("File exists");
    boots.run("--shared home").exits(2).says("absolute path");
}

#[test]
fn what_the_first_boot_lacked_does_not_excuse_an_action_that_passed_without_it() {
    let Some(boots) = Boots::new() else { return };
    let boots = boots.script("install", "curl -f https://example.com/tool");
    let run = boots.script("makes", &format!("{MOUNT_DATA}\nmkdir /data/new")).run("--scenario second-node");
    assert_eq!(column(&run, "second-node"), ["not-rehearsed", "boot-fails"]);
}

#[test]
fn a_line_of_fstab_that_fails_at_the_reboot_counts_for_the_action_that_wrote_it() {
    for (line, rule, words) in [
        ("10.0.0.5/x /data nfs defaults 0 0", "boot-fails", "not in 'host:dir' format"),
        ("10.0.0.5:/x /data nsf defaults 0 0", "boot-fails", "unknown filesystem type 'nsf'"),
        ("LABEL=scratch /scratch ext4 nofail 0 0", "not-rehearsed", "the mount of LABEL=scratch"),
    ] {
        let Some(boots) = Boots::new() else { return };
        let run =
            boots.script("quiet", ":").script("writes", &format!("echo '{line}' >>/etc/fstab")).script("last", ":");
        let run = finds(run.run("--scenario reboot"), &[rule]).says(words);
        assert_eq!(column(&run, "reboot"), ["skipped", rule, "skipped"]);
    }
}

#[test]
fn a_share_starts_empty_or_with_the_files_that_are_supplied() {
    let Some(boots) = Boots::new() else { return };
    let boots = boots.script("uses", &format!("{MOUNT_DATA}\n. /data/apps/env.sh"));
    finds(boots.first_boot(), &["boot-fails"]).says("under shares/data");
    boots.project.write("own/shares/data/apps/env.sh", "export APPS=/data/apps\n");
    finds(boots.run("--stand-ins own"), &[]);
}

#[test]
fn harm_to_supplied_files_shows_at_the_first_boot_and_under_any_mount_point() {
    let mount = "t=$(mktemp -d)\nmount fs-12345678.efs.us-east-1.amazonaws.com:/ $t";
    for (commands, words) in [
        ("rsync -a --delete /home/ $t/", "removes the supplied /tmp/tmp."),
        ("echo new >$t/alice/thesis", "overwrites the supplied"),
        ("chown -R ubuntu $t", "changes the owner of the supplied"),
    ] {
        let Some(boots) = Boots::new() else { return };
        let boots = boots.script("harms", &format!("{mount}\n{commands}")).script("next", ":");
        boots.project.write("own/shares/fs-12345678/alice/thesis", "a draft\n").write("own/shares/typo/file", "");
        let run = finds(boots.run("--scenario boot --stand-ins own"), &["repeated-change"]).says(words);
        assert_eq!(column(&run.says("shares/typo/file in `Compute`"), "boot"), ["repeated-change", "passed"]);
    }
}

#[test]
fn a_reboot_mounts_fstab_in_the_order_of_its_paths() {
    let first = "mkdir /data /bound\nmount a.example.com:/ /data\nmkdir /data/home /data/sub
        mount b.example.com:/ /data/sub\ntouch /data/sub/file
        printf '%s\\n' '/data/home /bound none bind' 'b.example.com:/ /data/sub nfs' 'a.example.com:/ /data nfs' >>/etc/fstab";
    let Some(boots) = Boots::new() else { return };
    let boots = boots.script("first", first).script_with("again", "[[ -e /data/sub/file ]]", every_boot());
    assert_eq!(column(&finds(boots.run("--scenario reboot"), &[]), "reboot"), ["skipped", "passed"]);
}
