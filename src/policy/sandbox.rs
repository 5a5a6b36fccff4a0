//! Runs a user's rules in a second process of this program, since Guard has no limits and can abort.

use std::borrow::Cow;
use std::io::{self, Write};
use std::process::{ExitCode, Output, Stdio};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, setrlimit};
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::guard::{self, Verdict};
use crate::limits;

/// The only argument of that process.
const ENTRY: &str = "__evaluate-guard-rules";
/// Guard parses the rules once for each batch, and keeps a batch's documents in memory together.
const BATCH_BYTES: usize = 256 * 1024;

#[derive(Serialize, Deserialize)]
struct Job<'a> {
    rules: Cow<'a, str>,
    documents: Cow<'a, [String]>,
}

impl Job<'_> {
    fn time(&self) -> Duration {
        let mebibytes = self.documents.iter().map(String::len).sum::<usize>() >> 20;
        limits::RULE_TIME + Duration::from_secs(mebibytes as u64)
    }
}

pub async fn run(rules: &str, documents: &[String]) -> Verdict {
    let job = Job { rules: rules.into(), documents: documents.into() };
    match tokio::time::timeout(job.time(), hand_over(&job)).await {
        Ok(Ok(output)) => serde_json::from_slice(&output.stdout).unwrap_or_else(|_| Err(cause_of_death(&output))),
        Ok(Err(error)) => Err(format!("cannot be run: {error}")),
        Err(_) => Err(format!("did not finish within {} s", job.time().as_secs())),
    }
}

async fn hand_over(job: &Job<'_>) -> io::Result<Output> {
    let mut command = Command::new(std::env::current_exe()?);
    // It has no use for the credentials.
    command.arg(ENTRY).env_clear().kill_on_drop(true);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    if let Some(mut input) = child.stdin.take() {
        // If the process has died, its output says more than the broken pipe.
        input.write_all(&serde_json::to_vec(job)?).await.ok();
    }
    child.wait_with_output().await
}

/// Its last words are not quoted, since a panic's message can hold any text that was at hand.
fn cause_of_death(output: &Output) -> String {
    let said = |words| String::from_utf8_lossy(&output.stderr).contains(words);
    match () {
        () if said("overflowed its stack") => "overflow the stack, as rules that refer to each other do".into(),
        () if said("memory allocation") => format!("need more than {} MiB of memory", limits::RULE_MEMORY >> 20),
        () if said("panicked") => "make Guard panic, as a pattern that backtracks without end does".into(),
        () => format!("made Guard stop ({})", output.status),
    }
}

/// Does the second process's work, if this is that process. Each program asks before it does anything else.
pub fn serve_if_asked() -> Option<ExitCode> {
    std::env::args_os().nth(1).filter(|argument| argument == ENTRY)?;
    Some(serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
}

fn serve() -> io::Result<()> {
    let job: Job = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    // The parent keeps the time. The limit on it here ends a process whose parent has gone.
    let seconds = 2 * job.time().as_secs();
    for (resource, most) in
        [(Resource::Data, limits::RULE_MEMORY as u64), (Resource::Cpu, seconds), (Resource::Core, 0)]
    {
        // This fails where a stricter limit is in force, and for memory on macOS.
        setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) }).ok();
    }
    let largest = job.documents.iter().map(String::len).max().unwrap_or_default();
    let batches = job.documents.chunks(BATCH_BYTES / (largest + 1) + 1).map(|batch| guard::run(&job.rules, batch));
    let verdict: Verdict = batches.collect::<Result<Vec<_>, _>>().map(|all| all.into_iter().flatten().collect());
    writeln!(io::stdout(), "{}", serde_json::to_string(&verdict)?)
}
