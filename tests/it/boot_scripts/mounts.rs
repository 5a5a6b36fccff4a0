//! What both mount scripts promise. Each has its own copy of the code, so each test runs on both.

use super::node::{ALWAYS, ATTEMPTS, FIRST_ID, FSTAB, Node, SECOND_ID};

struct Mount {
    node: Node,
    point: &'static str,
    after_id: &'static [&'static str],
}

impl Mount {
    fn arguments<'a>(&self, id: &'a str) -> Vec<&'a str> {
        [&[id], self.after_id].concat()
    }

    fn succeeds(&self, id: &str) {
        self.node.succeeds(&self.arguments(id));
    }

    fn fails(&self, id: &str, words: &[&str]) {
        let before = self.fstab();
        self.node.fails(&self.arguments(id), words);
        assert_eq!(self.fstab(), before);
    }

    fn fstab(&self) -> String {
        self.node.read("root/etc/fstab")
    }
}

fn both() -> [Mount; 2] {
    [
        Mount { node: Node::new("mount-openzfs-home"), point: "/home", after_id: &[] },
        Mount { node: Node::new("mount-lustre-fsx"), point: "/fsx", after_id: &["abcd1234"] },
    ]
}

#[test]
fn a_second_boot_mounts_only_if_fstab_has_not() {
    for mount in both() {
        mount.succeeds(FIRST_ID);
        assert_eq!(mount.node.calls("systemctl"), ["systemctl daemon-reload"]);
        let fstab = mount.fstab();

        mount.succeeds(FIRST_ID);
        for command in ["mount", "umount", "systemctl"] {
            assert_eq!(mount.node.calls(command), [""; 0]);
        }

        mount.node.unmount(&format!("root{}", mount.point));
        mount.succeeds(FIRST_ID);
        assert_eq!(mount.node.calls("mount").len(), 1);
        assert_eq!(mount.fstab(), fstab);
        assert_eq!(mount.node.mode("root/etc/fstab"), 0o644);
        assert_eq!(mount.node.list("root/etc"), ["fstab"]);
    }
}

#[test]
fn a_new_filesystem_replaces_the_old_mount_and_its_line() {
    for mount in both() {
        mount.succeeds(FIRST_ID);
        let expected = mount.fstab().replace(FIRST_ID, SECOND_ID);
        mount.succeeds(SECOND_ID);
        assert_eq!(mount.fstab(), expected);
        assert_eq!(mount.node.read("state/mount-id").trim(), SECOND_ID);
    }
}

#[test]
fn only_lines_for_the_mount_point_are_replaced() {
    for mount in both() {
        let point = mount.point;
        let before = format!("#old:/x {point} nfs ro 0 0\n  # {point} is shared\n\n");
        let after = format!("a:/x  {point}2\tnfs ro 0 0\nb:/x {point}/sub nfs ro 0 0\n{point} /mnt none bind 0 0");
        let stale = format!("old:/x\t{point}/\tnfs ro 0 0\n older:/x {point} nfs ro 0 0\n");
        let fstab = format!("{before}{stale}{after}");
        mount.node.write("root/etc/fstab", &fstab);

        mount.succeeds(FIRST_ID);

        let fstab = mount.fstab();
        let line = fstab.lines().nth(3).unwrap();
        assert!(line.starts_with(FIRST_ID), "{fstab}");
        assert_eq!(fstab, format!("{before}{line}\n{after}\n"));
    }
}

#[test]
fn a_last_line_without_a_newline_stays_a_line() {
    for mount in both() {
        mount.node.write("root/etc/fstab", FSTAB.trim_end());
        mount.succeeds(FIRST_ID);
        assert!(mount.fstab().starts_with(&format!("{FSTAB}{FIRST_ID}")));
    }
}

#[test]
fn a_busy_old_mount_is_a_failure() {
    for mount in both() {
        mount.succeeds(FIRST_ID);
        mount.node.write("state/umount-fails", ALWAYS);
        mount.fails(SECOND_ID, &["target is busy"]);
        assert_eq!(mount.node.calls("mount"), [""; 0]);
    }
}

#[test]
fn passing_faults_are_retried() {
    for mount in both() {
        mount.node.write("state/token-fails", "2");
        mount.node.write("state/metadata-fails", "1");
        mount.node.write("state/mount-fails", "5");
        mount.succeeds(FIRST_ID);
        assert_eq!(mount.node.calls("mount").len(), ATTEMPTS);
    }
}

#[test]
fn retries_end_in_a_named_failure() {
    for mount in both() {
        mount.node.write("state/mount-fails", ALWAYS);
        let words = ["could not mount", FIRST_ID, "Connection timed out"];
        mount.fails(FIRST_ID, &words);
        assert_eq!(mount.node.calls("mount").len(), ATTEMPTS);
        assert_eq!(mount.node.calls("sleep").len(), ATTEMPTS - 1);
    }
}

#[test]
fn a_mount_that_only_claims_success_is_a_failure() {
    for mount in both() {
        mount.node.write("state/mount-lies", ALWAYS);
        mount.fails(FIRST_ID, &[&format!("{} is not mounted", mount.point)]);
        assert_eq!(mount.node.mode(&format!("root{}", mount.point)), 0o755);
    }
}

#[test]
fn a_metadata_failure_is_named_and_nothing_is_mounted() {
    for (file, value, cause) in [
        ("state/token-fails", ALWAYS, "timed out"),
        ("state/token", "", "the token is empty"),
        ("state/metadata-fails", ALWAYS, "error 500"),
        ("state/region", "", "not a Region"),
        ("state/region", "<html>", "not a Region"),
        ("state/domain", "<html>", "not a domain"),
    ] {
        for mount in both() {
            mount.node.write(file, value);
            mount.fails(FIRST_ID, &["instance metadata service", cause]);
            assert_eq!(mount.node.calls("mount"), [""; 0]);
        }
    }
}

#[test]
fn the_name_that_resolves_is_used_in_every_partition() {
    for (region, domain, suffix) in [
        ("us-gov-west-1", "amazonaws.com", "amazonaws.com"),
        ("cn-north-1", "amazonaws.com.cn", "amazonaws.com"),
        ("cn-north-1", "amazonaws.com.cn", "amazonaws.com.cn"),
        ("eusc-de-east-1", "amazonaws.eu", "amazonaws.eu"),
    ] {
        for mount in both() {
            mount.node.write("state/region", region);
            mount.node.write("state/domain", domain);
            mount.node.write("state/dns-suffix", suffix);
            mount.succeeds(FIRST_ID);
            let fstab = mount.fstab();
            let host = fstab.lines().last().unwrap().split([':', '@']).next();
            assert_eq!(host.unwrap(), format!("{FIRST_ID}.fsx.{region}.{suffix}"));
        }
    }
}

#[test]
fn a_filesystem_that_does_not_resolve_is_named() {
    for mount in both() {
        mount.node.write("state/dns-suffix", "invalid");
        mount.fails(FIRST_ID, &["could not resolve", FIRST_ID, "in this VPC"]);
    }
}

#[test]
fn a_bad_id_is_refused_before_any_request() {
    for mount in both() {
        for id in ["", "fs-123", "fs-0123456789ABCDEF0", "fs-01234567\nx"] {
            mount.fails(id, &["FILESYSTEM_ID"]);
            assert_eq!(mount.node.calls("curl"), [""; 0]);
        }
        mount.node.fails(&[], &["usage: "]);
    }
}
