//! Runs a user's rules in a second process of this program, since Guard has no limits and can abort.

use std::borrow::Cow;
use std::io::{self, Write};
use std::process::{ExitCode, Output, Stdio};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, setrlimit};
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::guard::{self, GuardResult};
use crate::limits;

/// The only argument of that process.
const CHILD_ARGUMENT: &str = "__evaluate-guard-rules";
/// Guard parses the rules once for each batch, and keeps a batch's documents in memory together.
const BATCH_BYTES: usize = 256 * 1024;

#[derive(Serialize, Deserialize)]
struct Job<'a> {
    rules: Cow<'a, str>,
    documents: Cow<'a, [String]>,
}

impl Job<'_> {
    fn time_limit(&self) -> Duration {
        let mebibytes = self.documents.iter().map(String::len).sum::<usize>() >> 20;
        limits::RULE_TIME + Duration::from_secs(mebibytes as u64)
    }
}

pub async fn run(rules: &str, documents: &[String]) -> GuardResult {
    let job = Job { rules: rules.into(), documents: documents.into() };
    match tokio::time::timeout(job.time_limit(), run_child(&job)).await {
        Ok(Ok(output)) => serde_json::from_slice(&output.stdout).unwrap_or_else(|_| Err(describe_crash(&output))),
        Ok(Err(error)) => Err(format!("cannot be run: {error}")),
        Err(_) => Err(format!("did not finish within {} s", job.time_limit().as_secs())),
    }
}

async fn run_child(job: &Job<'_>) -> io::Result<Output> {
    let mut command = Command::new(std::env::current_exe()?);
    // The child has no use for the credentials.
    command.arg(CHILD_ARGUMENT).env_clear().kill_on_drop(true);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    if let Some(mut input) = child.stdin.take() {
        // If the process has died, its output says more than the broken pipe.
        input.write_all(&serde_json::to_vec(job)?).await.ok();
    }
    child.wait_with_output().await
}

/// Says why the process ended without a result. Its error output is not quoted, since a panic's message can hold
/// any text that was at hand.
fn describe_crash(output: &Output) -> String {
    let stderr = String::from_utf8_lossy(&output.stderr);
    if stderr.contains("overflowed its stack") {
        "overflow the stack, as rules that refer to each other do".into()
    } else if stderr.contains("memory allocation") {
        format!("need more than {} MiB of memory", limits::RULE_MEMORY >> 20)
    } else if stderr.contains("panicked") {
        "make Guard panic, as a pattern that backtracks without end does".into()
    } else {
        format!("made Guard stop ({})", output.status)
    }
}

/// Does the second process's work, if this is that process. Each program asks before it does anything else.
pub fn serve_if_asked() -> Option<ExitCode> {
    if std::env::args_os().nth(1)? != CHILD_ARGUMENT {
        return None;
    }
    Some(if serve().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn serve() -> io::Result<()> {
    let job: Job = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    // The parent enforces the time limit. This looser one ends a process whose parent has gone.
    let seconds = 2 * job.time_limit().as_secs();
    for (resource, most) in
        [(Resource::Data, limits::RULE_MEMORY as u64), (Resource::Cpu, seconds), (Resource::Core, 0)]
    {
        // This fails where a stricter limit is in force, and for memory on macOS.
        setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) }).ok();
    }
    writeln!(io::stdout(), "{}", serde_json::to_string(&run_in_batches(&job))?)
}

fn run_in_batches(job: &Job) -> GuardResult {
    let largest = job.documents.iter().map(String::len).max().unwrap_or_default();
    let documents_per_batch = BATCH_BYTES / (largest + 1) + 1;
    let mut violations = Vec::new();
    for batch in job.documents.chunks(documents_per_batch) {
        violations.extend(guard::run(&job.rules, batch)?);
    }
    Ok(violations)
}
