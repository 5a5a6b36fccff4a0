//! Whether a run says anything about a real node. A failure that may be the container's or a stand-in's is no error.

use super::plan::PlannedAction;
use super::run::{End, Run};
use super::values::{PARAMETER, SECRET};

/// What programs print when a container, and not the script, is at fault, with what is then lacking.
const SIGNS_OF_A_CONTAINER: [(&str, &str); 9] = [
    ("Read-only file system", "the right to change the kernel's settings"),
    ("Operation not permitted", "a privilege that a container lacks"),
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
    /// The services that were started, which do not really run.
    pub services: Vec<String>,
}

impl Verdict {
    pub fn of(run: &Run, action: &PlannedAction, node: &NodeState) -> Self {
        let unknown = |why: String, remedy| Self::Unknown(Gap::new(why, remedy));
        match run.end {
            End::WrongChecksum | End::Reboots | End::TooManyProcesses | End::TooMuchOutput => return Self::Failed,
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
            let remedy = "give it what it needs with --network or --stand-ins, or put that into the image";
            return unknown(format!("it needs {want}"), remedy);
        }
        if run.end == End::Succeeded {
            return Self::Passed;
        }
        if let Some(doubt) = &node.doubt {
            return unknown(format!("it fails after {doubt}"), "rehearse that first, and see whether this still fails");
        }
        let tells_of_no_server =
            |line: &String| SIGNS_OF_NO_SERVER.iter().any(|sign| line.to_lowercase().contains(sign));
        if (run.was_refused || run.last_messages().any(tells_of_no_server))
            && let Some(unit) = run.services.last().or(node.services.last())
        {
            return unknown(format!("it needs `{unit}` to really run"), "play the service's client with --stand-ins");
        }
        let loose = action.made_up.iter().filter(|made_up| !made_up.is_constrained).map(|made_up| &*made_up.value);
        let is_named = |value: &&str| value.len() > 1 && run.last_messages().any(|line| line.contains(value));
        match loose.chain([SECRET, PARAMETER]).find(is_named) {
            Some(value) if run.faults.is_empty() => {
                let remedy = "give a real value with --parameter, or under secrets/ in --stand-ins";
                unknown(format!("it fails on the made-up value {value:?}"), remedy)
            }
            _ => Self::Failed,
        }
    }
}

/// What a line of a log shows a rehearsal to lack.
pub fn want_in(line: &str) -> Option<String> {
    if let Some((_, want)) = SIGNS_OF_A_CONTAINER.iter().find(|(sign, _)| line.contains(sign)) {
        return Some((*want).into());
    }
    if !SIGNS_OF_ABSENCE.iter().any(|sign| line.contains(sign)) {
        return None;
    }
    let mut words = line.split(|c: char| c.is_whitespace() || "'\"`:,()".contains(c));
    let path = words.find(|word| FOLDERS_OF_A_NODE.iter().any(|folder| word.starts_with(folder)))?;
    Some(format!("{path}, which only a real node has"))
}
