//! Runs the built `pcs-lifecycle`, or another program, and reads what it said.
//!
//! `project.run("check shorthand.yaml --format json").exits(1).finding("unknown-script")`

use std::ffi::OsStr;
use std::fmt;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::process;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_pcs-lifecycle");

/// A run that has yet to start, in the environment of [`process::isolated`].
#[must_use]
pub struct Cli {
    command: Command,
    stdin: Vec<u8>,
}

impl Cli {
    /// `pcs-lifecycle` with these arguments, split at white space.
    pub fn new(words: &str) -> Self {
        Self::program(PROGRAM, words)
    }

    pub fn program(program: impl AsRef<OsStr>, words: &str) -> Self {
        let mut command = process::isolated(program);
        command.args(words.split_whitespace());
        Self { command, stdin: Vec::new() }
    }

    /// One more argument, not split.
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub fn folder(mut self, folder: impl AsRef<Path>) -> Self {
        self.command.current_dir(folder);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    /// Where S3 is: the `endpoint()` of a bucket or a stub.
    pub fn endpoint(self, url: &str) -> Self {
        self.env("AWS_ENDPOINT_URL", url)
    }

    pub fn stdin(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.stdin = bytes.as_ref().to_vec();
        self
    }

    /// Runs it until a message comes, and says whether it had to be killed then or had ended before.
    pub fn kill_when(mut self, trigger: &Receiver<()>) -> bool {
        let mut child = self.command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            if trigger.recv_timeout(Duration::from_millis(10)).is_ok() {
                child.kill().unwrap();
            }
        }
        child.wait().unwrap().code().is_none()
    }

    #[track_caller]
    pub fn run(mut self) -> Run {
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.command.spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        // Written aside, as the program may fill its output first, or never read.
        thread::spawn(move || input.write_all(&self.stdin));
        let output = child.wait_with_output().unwrap();
        let words: Vec<_> = self.command.get_args().map(OsStr::to_string_lossy).collect();
        let run = Run {
            arguments: words.join(" "),
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        };
        assert!(output.status.code().is_some(), "ended by {}: {run}", output.status);
        run
    }
}

/// A finished run. It displays whole, for use in an assertion's message.
pub struct Run {
    arguments: String,
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == code, "expected status {code}: {self}");
        self
    }

    /// Asserts that standard output or standard error holds this text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "expected {text:?}: {self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("the output is not JSON ({error}): {self}"),
        }
    }

    /// The findings of a run with `--format json`.
    #[track_caller]
    pub fn findings(&self) -> Vec<Finding> {
        match serde_json::from_value(self.json()["findings"].take()) {
            Ok(findings) => findings,
            Err(error) => panic!("the output has no findings ({error}): {self}"),
        }
    }

    /// The rule of each error and warning, sorted. Notes are left out.
    #[track_caller]
    pub fn faults(&self) -> Vec<String> {
        let faults = self.findings().into_iter().filter(|finding| finding.severity != "note");
        let mut rules: Vec<_> = faults.map(|finding| finding.rule).collect();
        rules.sort();
        rules
    }

    /// The first finding of this rule, which must be there.
    #[track_caller]
    pub fn finding(&self, rule: &str) -> Finding {
        match self.findings().into_iter().find(|finding| finding.rule == rule) {
            Some(finding) => finding,
            None => panic!("expected a finding of {rule}: {self}"),
        }
    }
}

impl fmt::Display for Run {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { arguments, code, stdout, stderr } = self;
        write!(formatter, "`{arguments}` gave status {code}\n--- stdout\n{stdout}\n--- stderr\n{stderr}")
    }
}

/// One entry of the JSON report.
#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct Finding {
    pub rule: String,
    pub severity: String,
    pub message: String,
    pub help: Option<String>,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub column: Option<usize>,
    #[serde(default)]
    pub path: Value,
}
