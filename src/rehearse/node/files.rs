//! The bash that runs in a node, and which commands each stand-in plays.

use std::borrow::Cow;

use crate::rehearse::answers::OwnStandIns;

/// The container's command, which receives all the other files.
pub const START: &str = include_str!("start.sh");

macro_rules! source {
    ($path:literal) => {
        ($path, include_str!($path))
    };
}

const SUPPORT: [(&str, &str); 6] = [
    source!("agent.sh"),
    source!("prelude.sh"),
    source!("lib/common.sh"),
    source!("lib/http.sh"),
    source!("lib/mounts.sh"),
    source!("lib/snapshot.sh"),
];

struct StandIn {
    /// Its path and its text.
    file: (&'static str, &'static str),
    /// The commands that it plays on every image.
    always: &'static str,
    /// The commands that it plays only where the image has them, since scripts tell systems apart by them or the
    /// stand-in needs the real one.
    if_present: &'static str,
}

const STAND_INS: [StandIn; 14] = [
    StandIn { file: source!("stand_ins/aws.sh"), always: "aws", if_present: "" },
    StandIn { file: source!("stand_ins/clock.sh"), always: "date timeout", if_present: "" },
    StandIn { file: source!("stand_ins/curl.sh"), always: "curl", if_present: "" },
    StandIn { file: source!("stand_ins/dns.sh"), always: "getent", if_present: "dig host nslookup" },
    StandIn {
        file: source!("stand_ins/kernel.sh"),
        always: "depmod lsmod modinfo modprobe rmmod sysctl",
        if_present: "",
    },
    StandIn {
        file: source!("stand_ins/mount.sh"),
        always: "mount umount",
        if_present: "mount.efs mount.lustre mount.nfs mount.nfs4",
    },
    StandIn { file: source!("stand_ins/mount_table.sh"), always: "df mountpoint stat", if_present: "findmnt" },
    StandIn { file: source!("stand_ins/packages.sh"), always: "", if_present: "apt apt-get dnf fuser lsof yum" },
    StandIn { file: source!("stand_ins/sleep.sh"), always: "sleep", if_present: "" },
    StandIn {
        file: source!("stand_ins/slurm.sh"),
        always: "sacct sacctmgr salloc sbatch scancel scontrol sinfo squeue srun",
        if_present: "",
    },
    StandIn {
        file: source!("stand_ins/system.sh"),
        always: "cloud-init halt hostnamectl journalctl lctl lfs logger poweroff reboot shutdown \
                 swapoff swapon systemd-run timedatectl udevadm",
        if_present: "hostname",
    },
    StandIn { file: source!("stand_ins/systemd.sh"), always: "service systemctl", if_present: "" },
    StandIn { file: source!("stand_ins/files.sh"), always: "touch", if_present: "sed" },
    StandIn { file: source!("stand_ins/wget.sh"), always: "wget", if_present: "" },
];

/// All the files, as `start.sh` reads them.
pub fn bundle(own: &OwnStandIns) -> Vec<u8> {
    let mut bundle = Vec::new();
    let mut add = |path: &str, bytes: &[u8]| {
        bundle.extend(format!("{path}\n{}\n", bytes.len()).as_bytes());
        bundle.extend(bytes);
    };
    for (path, text) in SUPPORT.iter().chain(STAND_INS.iter().map(|stand_in| &stand_in.file)) {
        add(path, text.as_bytes());
    }
    for (name, bytes) in &own.commands {
        add(&format!("own/{name}"), bytes);
    }
    bundle.push(b'\n');
    bundle
}

/// The arguments of each call of the agent's `stand_in`.
pub fn stand_ins() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    let calls = STAND_INS.iter().flat_map(|StandIn { file: (path, _), always, if_present }| {
        [("always", *path, *always), ("if-present", *path, *if_present)]
    });
    calls.filter(|(_, _, commands)| !commands.is_empty())
}

/// A script that reads /etc/mtab where it names the kernel's table, which no stand-in can add a mount to.
/// Any other file stays as it is.
pub fn with_played_mount_table(bytes: &[u8]) -> Cow<'_, [u8]> {
    match std::str::from_utf8(bytes) {
        Ok(text) if text.contains("/proc/mounts") || text.contains("/proc/self/mounts") => {
            Cow::Owned(text.replace("/proc/mounts", "/etc/mtab").replace("/proc/self/mounts", "/etc/mtab").into())
        }
        _ => Cow::Borrowed(bytes),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_names_every_stand_in() {
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/stand-ins.md")).unwrap();
        for command in stand_ins().flat_map(|(_, _, commands)| commands.split(' ')) {
            assert!(manual.contains(&format!("`{command}`")), "docs/stand-ins.md lacks `{command}`");
        }
    }
}
