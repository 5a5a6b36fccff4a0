//! One run of an action: what its stand-ins told, how it ended, and whether that says anything about a real node.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use super::plan::PlannedAction;
use super::values::{PARAMETER, SECRET};

const TAIL_LINES: usize = 8;
const LINE_CHARS: usize = 200;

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

/// One line from the node: a kind, and its fields.
pub struct Event(Vec<String>);

impl Event {
    pub fn parse(line: &[u8]) -> Self {
        let line = String::from_utf8_lossy(line);
        Self(line.split('\t').map(|field| field.replace('\u{1f}', "\t").replace('\u{1e}', "\n")).collect())
    }

    pub fn fields(&self) -> Vec<&str> {
        self.0.iter().map(String::as_str).collect()
    }
}

/// Something that an action needs from outside the node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// `dns`, `mount`, `metadata`, `download` or `package-lock`.
    pub kind: String,
    pub target: String,
    /// How many times the action has taken the same step before.
    pub earlier: usize,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match &*self.kind {
            "dns" => "the lookup of",
            "metadata" => "the metadata request for",
            "package-lock" => "the locking of",
            "mount" => "the mount of",
            _ => "the download of",
        };
        write!(f, "{what} {}", self.target)?;
        if self.earlier > 0 { write!(f, " (call {})", self.earlier + 1) } else { Ok(()) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum End {
    #[default]
    Succeeded,
    Exited(i32),
    AssertFailed(i32),
    WrongChecksum,
    Reboots,
    /// It was stopped after this long in real time.
    TimedOut(Duration),
    /// It was stopped since its sleeps add up to more than any node waits.
    WaitsForever,
    TooManyProcesses,
    TooMuchOutput,
    TooMuchMemory,
    ContainerEnded,
}

impl End {
    /// Whether the node can run nothing more.
    pub fn ends_node(self) -> bool {
        !matches!(self, Self::Succeeded | Self::Exited(_) | Self::AssertFailed(_) | Self::WrongChecksum)
    }
}

#[derive(Default)]
pub struct Run {
    pub end: End,
    pub real_time: Duration,
    pub skipped_time: Duration,
    /// The outside steps that succeeded, and those that a planned fault hit.
    pub steps: Vec<Step>,
    pub faults: Vec<Step>,
    /// The steps that succeeded after their fault, and before any other fault.
    pub overcome: Vec<Step>,
    /// What it needed that a rehearsal does not have.
    pub wants: Vec<String>,
    /// What stand-ins took for granted, each with the reason that the summary gives.
    pub assumed: BTreeSet<(String, &'static str)>,
    /// The services that it started, which do not really run.
    pub services: Vec<String>,
    pub touched: Vec<String>,
    /// What a stand-in has to say about a failure.
    pub hint: Option<String>,
    pub log_tail: Vec<String>,
    /// The first line of the log that holds the marked secret.
    pub leak: Option<String>,
    /// The script's lines that led to its failure, innermost first.
    pub lines: Vec<usize>,
    /// Each exit status that bash has told of, with its lines.
    failures: Vec<(i32, Vec<usize>)>,
    was_refused: bool,
}

pub enum Verdict {
    Passed,
    Failed,
    /// It completes "it was not rehearsed, since ...".
    Unknown(String),
}

impl Run {
    pub fn ended(end: End) -> Self {
        Self { end, ..Self::default() }
    }

    pub fn record(&mut self, event: &Event) {
        const PLAYED: &str = "a stand-in played it";
        match event.fields()[..] {
            ["step", kind, target] => {
                let earlier = self.steps.iter().filter(|step| (&*step.kind, &*step.target) == (kind, target)).count();
                let step = Step { kind: kind.into(), target: target.into(), earlier };
                if self.faults.last() == Some(&step) {
                    self.overcome.push(step.clone());
                }
                self.steps.push(step);
            }
            ["fault", kind, target, earlier] => {
                let step = Step { kind: kind.into(), target: target.into(), earlier: earlier.parse().unwrap_or(0) };
                if !self.faults.contains(&step) {
                    self.faults.push(step);
                }
            }
            ["sleep", milliseconds] => self.skipped_time += Duration::from_millis(milliseconds.parse().unwrap_or(0)),
            ["line", status, lines] => {
                let lines = lines.split(' ').filter_map(|line| line.parse().ok()).filter(|line| *line > 0);
                self.failures.push((status.parse().unwrap_or(0), lines.collect()));
            }
            ["unavailable", what] => self.wants.push(what.into()),
            ["broken", what] => self.wants.push(format!("a stand-in that failed: {what}")),
            ["no-route"] => self.wants.push("the network".into()),
            ["refused"] => self.was_refused = true,
            ["touched", path] => self.touched.push(path.into()),
            ["lacks", program] => {
                self.assume(format!("whether the node has `{program}`"), "the image lacks it, and a stand-in played it")
            }
            ["module", name] => self.assume(format!("the kernel module `{name}`"), PLAYED),
            ["aws-call", call] => self.assume(format!("`aws {call}`"), PLAYED),
            ["no-token"] => self.assume(
                "metadata reads with no token".into(),
                "`HttpTokens` is not known; Ubuntu 24.04 and Amazon Linux 2023 refuse them",
            ),
            ["service", unit] => {
                self.services.push(unit.into());
                self.assume(format!("what `{unit}` does"), PLAYED);
            }
            ["unknown-unit", unit] => {
                self.hint =
                    Some(format!("the image has no unit `{unit}`; the node's AMI may have what the image lacks"))
            }
            ["slurm-too-early", command] => self.hint = Some(format!("`{command}` works only in the stage NodeReady")),
            _ => {}
        }
    }

    pub fn assume(&mut self, what: String, why: &'static str) {
        self.assumed.insert((what, why));
    }

    /// Takes from the log all that is needed later. `path` is where the script was in the container.
    pub fn read_log(&mut self, log: &[u8], path: &str) {
        let log = String::from_utf8_lossy(log);
        let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
        let shown = |line: &str| line.replace(folder, "").trim_end().chars().take(LINE_CHARS).collect::<String>();
        let lines = || log.lines().filter(|line| !line.trim().is_empty());
        self.log_tail = lines().rev().take(TAIL_LINES).map(shown).collect();
        self.log_tail.reverse();
        self.leak = lines().find(|line| line.contains(SECRET)).map(shown);
        if !matches!(self.end, End::TooMuchOutput | End::TooManyProcesses) {
            self.wants.extend(lines().filter(|line| !is_trace(line)).find_map(want_in));
        }

        let (End::Exited(status) | End::AssertFailed(status)) = self.end else { return };
        let told = self.failures.iter().rfind(|(told, lines)| *told == status && !lines.is_empty());
        self.lines = told.map(|(_, lines)| lines.clone()).unwrap_or_default();
        // Bash runs no trap for an error of its own, such as an unset variable, and names the line in the log instead.
        let last_message = lines()
            .rev()
            .take(TAIL_LINES)
            .filter(|line| !is_trace(line))
            .take(3)
            .find_map(|line| line_named(line, path));
        if let Some(line) = last_message.filter(|line| !self.lines.contains(line)) {
            self.lines = vec![line];
        }
        if matches!(self.end, End::AssertFailed(_)) {
            self.lines.clear();
        }
        if status == 127 || self.last_messages().any(|line| line.ends_with(": command not found")) {
            self.hint = Some("a command is missing; the node's AMI may have what the image lacks".into());
        }
    }

    fn last_messages(&self) -> impl Iterator<Item = &String> {
        self.log_tail.iter().rev().filter(|line| !is_trace(line)).take(3)
    }

    /// `earlier` is the state of the node that the action ran on.
    pub fn verdict(&self, action: &PlannedAction, earlier: &NodeState) -> Verdict {
        match self.end {
            End::WrongChecksum | End::Reboots | End::TooManyProcesses | End::TooMuchOutput => return Verdict::Failed,
            End::TooMuchMemory => return Verdict::Unknown("it needs more memory than a rehearsal gives".into()),
            End::ContainerEnded => return Verdict::Unknown("its container ended while it ran".into()),
            _ => {}
        }
        if let Some(want) = self.wants.first() {
            return Verdict::Unknown(format!("it needs {want}"));
        }
        if self.end == End::Succeeded {
            return Verdict::Passed;
        }
        if let Some(doubt) = &earlier.doubt {
            return Verdict::Unknown(format!("it fails after {doubt}"));
        }
        let finds_no_server = self.was_refused
            || self.last_messages().any(|line| {
                ["onnection refused", "annot connect", "an't contact"].iter().any(|sign| line.contains(sign))
            });
        if finds_no_server && let Some(unit) = self.services.last().or(earlier.services.last()) {
            return Verdict::Unknown(format!("it needs `{unit}` to really run"));
        }
        let loose = action.made_up.iter().filter(|made_up| !made_up.is_constrained).map(|made_up| &*made_up.value);
        let is_named = |value: &&str| value.len() > 1 && self.last_messages().any(|line| line.contains(value));
        match loose.chain([SECRET, PARAMETER]).find(is_named) {
            Some(value) if self.faults.is_empty() => {
                Verdict::Unknown(format!("it fails on the made-up value {value:?}"))
            }
            _ => Verdict::Failed,
        }
    }
}

/// How the actions that have run on a node make it differ from a real one.
#[derive(Clone, Default)]
pub struct NodeState {
    /// The first thing that was left out, as in "`install`, which was not rehearsed".
    pub doubt: Option<String>,
    pub services: Vec<String>,
}

/// Whether `set -x` printed this line.
fn is_trace(line: &str) -> bool {
    line.starts_with('+')
}

fn want_in(line: &str) -> Option<String> {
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

/// The number in a message of the shell about this script, as in `PATH: line 3: ...` or, from dash, `PATH: 3: ...`.
fn line_named(message: &str, path: &str) -> Option<usize> {
    let rest = message.strip_prefix(path)?.strip_prefix(": ")?;
    rest.strip_prefix("line ").unwrap_or(rest).split(':').next()?.parse().ok()
}
