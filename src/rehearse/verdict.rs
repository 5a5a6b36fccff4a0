//! Whether a run says anything about a real node. A failure that may be the container's or a stand-in's is no error.

use super::plan::PlannedAction;
use super::run::{End, Run};
use super::values::{PARAMETER, SECRET};

/// What programs print when a container, and not the script, is at fault, with what is then lacking.
const SIGNS_OF_A_CONTAINER: [(&str, &str); 13] = [
    ("Read-only file system", "the right to change the kernel's settings"),
    ("Operation not permitted", "a privilege that a container lacks"),
    ("Operation not supported", "a filesystem other than a container's"),
    ("Inappropriate ioctl", "a filesystem other than a container's"),
    ("Device or resource busy", "to replace a file that the container engine mounts"),
    ("getcwd", "a working folder that a played mount has moved"),
    ("not been booted with systemd", "a running systemd"),
    ("Failed to connect to bus", "a running systemd"),
    ("Could not resolve host", "the network"),
    ("Temporary failure in name resolution", "the network"),
    ("Temporary failure resolving", "the network"),
    ("Network is unreachable", "the network"),
    ("Unable to locate credentials", "AWS credentials"),
];
/// A node has more under these than any image.
const FOLDERS_OF_A_NODE: [&str; 5] = ["/dev/", "/sys/", "/proc/", "/opt/aws/pcs/", "/etc/aws/pcs/"];
const SIGNS_OF_ABSENCE: [&str; 4] = ["No such file", "does not exist", "not a block device", "Permission denied"];

const SIGNS_OF_A_BUG: [&str; 3] = ["unbound variable", "syntax error", "command not found"];
const SIGNS_OF_NO_SERVER: [&str; 3] = ["connection refused", "cannot connect", "can't contact"];

pub enum Verdict {
    Passed,
    Failed,
    Unknown(Gap),
}

/// Why an action was not rehearsed.
pub struct Gap {
    /// It completes "it was not rehearsed, since ...".
    pub why: String,
    pub remedy: &'static str,
}

impl Gap {
    pub fn new(why: impl Into<String>, remedy: &'static str) -> Self {
        Self { why: why.into(), remedy }
    }
}

/// How the actions that have run on a node make it differ from a real one.
#[derive(Default)]
pub struct NodeState {
    /// The first thing that was left out, as in "`install`, which was not rehearsed".
    pub doubt: Option<String>,
    pub played: Played,
}

/// What stand-ins have done in place of the real thing, which a later command may see through.
#[derive(Clone, Default)]
pub struct Played {
    /// The services that were started, and those of them that would have done their work by now.
    pub services: Vec<String>,
    pub oneshots: Vec<String>,
    /// The mount points of the shares.
    pub shares: Vec<String>,
    pub has_linked_mount: bool,
}

impl Played {
    pub fn and(&self, later: &Self) -> Self {
        Self {
            services: [&self.services[..], &later.services].concat(),
            oneshots: [&self.oneshots[..], &later.oneshots].concat(),
            shares: [&self.shares[..], &later.shares].concat(),
            has_linked_mount: self.has_linked_mount || later.has_linked_mount,
        }
    }
}

impl Verdict {
    pub fn of(run: &Run, action: &PlannedAction, node: &NodeState) -> Self {
        let unknown = |why: String, remedy| Self::Unknown(Gap::new(why, remedy));
        match run.end {
            End::WrongChecksum | End::Reboots | End::RemovesMountPoint | End::TooManyProcesses | End::TooMuchOutput => {
                return Self::Failed;
            }
            End::TooMuchMemory => {
                return unknown(
                    "it needs more memory than a rehearsal gives".into(),
                    "play that command with --stand-ins",
                );
            }
            End::ContainerEnded => {
                return unknown("its container ended while it ran".into(), "run it again with --logs FOLDER");
            }
            _ => {}
        }
        if let Some(want) = run.wants.first() {
            let remedy =
                "try --network, --stand-ins or a fuller image; only a real node has a node's kernel and devices";
            return unknown(format!("it needs {want}"), remedy);
        }
        if run.end == End::Succeeded {
            return Self::Passed;
        }
        if let Some(doubt) = &node.doubt {
            return unknown(format!("it fails after {doubt}"), "rehearse that first, and see whether this still fails");
        }
        let played = node.played.and(&run.played);
        // A stand-in has named the cause, or the shell has.
        let is_certain =
            run.hint.is_some() || run.last_messages().any(|line| SIGNS_OF_A_BUG.iter().any(|sign| line.contains(sign)));
        if !is_certain
            && run.faults.is_empty()
            && let Some(gap) = blind_spot(run, action, &played)
        {
            return Self::Unknown(gap);
        }
        let tells_of_no_server =
            |line: &String| SIGNS_OF_NO_SERVER.iter().any(|sign| line.to_lowercase().contains(sign));
        if (run.was_refused || run.last_messages().any(tells_of_no_server))
            && let Some(unit) = played.services.last()
        {
            return unknown(format!("it needs `{unit}` to really run"), "play the service's client with --stand-ins");
        }
        let loose = action.made_up.iter().filter(|made_up| !made_up.is_constrained).map(|made_up| &*made_up.value);
        let is_named = |value: &&str| value.len() > 1 && run.last_messages().any(|line| line.contains(value));
        let may_refuse_it = !is_certain && run.faults.is_empty() && matches!(run.end, End::Exited(_));
        match loose.chain([SECRET, PARAMETER]).find(is_named) {
            Some(value) if may_refuse_it => {
                let remedy = "give a real value with --parameter, or under secrets/ in --stand-ins";
                unknown(format!("it fails on the made-up value {value:?}"), remedy)
            }
            _ => Self::Failed,
        }
    }
}

/// What a script that has failed may have looked at, and that no stand-in covers.
fn blind_spot(run: &Run, action: &PlannedAction, played: &Played) -> Option<Gap> {
    let uses = |signs: &[&str]| action.script.as_ref().is_ok_and(|script| script.mentions(signs));
    let lacks_a_file = run.last_messages().any(|line| line.contains("No such file"));
    let (why, remedy) = if !played.shares.is_empty() && uses(&["mountinfo", "ismount", "is_mount", "-c %d", "-c '%d'"])
    {
        ("it asks the kernel about a mount that is only played", "check it with `mountpoint` or `findmnt`")
    } else if played.has_linked_mount {
        ("a bind mount is played by a symbolic link", "see whether the failing command follows links")
    } else if run.was_hurried {
        ("its sleeps were skipped while something ran in the background", "use `wait`, and no loop that polls")
    } else if !played.services.is_empty() && uses(&["pgrep", "pidof", "ps -", "ps a"]) {
        ("it looks for the process of a service that is only played", "check it with `systemctl is-active`")
    } else if uses(&["/proc/sys/"]) && uses(&["sysctl"]) {
        ("it reads the kernel's settings, which `sysctl` does not really change", "read them with `sysctl -n`")
    } else if uses(&["ip addr", "ip -4", "ip -o", "ip route", "ip link", "ifconfig"]) {
        ("it looks at the node's network interfaces", "play `ip` with --stand-ins")
    } else if run.has_made_up_secret && !lacks_a_file && uses(&["base64", "ssh-keygen", "openssl", "gpg", "jq", "json"])
    {
        ("it takes apart a secret that is made up", "give one of the right form under secrets/ in --stand-ins")
    } else {
        let unit = played.oneshots.last()?;
        return Some(Gap::new(format!("it may need what `{unit}` would have done"), "put that into the image"));
    };
    Some(Gap::new(format!("it fails, and {why}"), remedy))
}

/// What a line of a log shows a rehearsal to lack.
pub fn want_in(line: &str) -> Option<String> {
    // Root may do these in a container too, so it was another user who was refused.
    if ["chmod: ", "chown: ", "chgrp: "].iter().any(|command| line.starts_with(command)) && !line.contains("Read-only")
    {
        return None;
    }
    if let Some((_, want)) = SIGNS_OF_A_CONTAINER.iter().find(|(sign, _)| line.contains(sign)) {
        return Some((*want).into());
    }
    if !SIGNS_OF_ABSENCE.iter().any(|sign| line.contains(sign)) {
        return None;
    }
    let mut words = line.split(|c: char| c.is_whitespace() || "'\"`:,()".contains(c));
    let path = words.find(|word| FOLDERS_OF_A_NODE.iter().any(|folder| word.starts_with(folder)))?;
    (!path.starts_with("/dev/shm/")).then(|| format!("{path}, which only a real node has"))
}
