//! What a boot script reads, fetches and risks. Scripts are parsed, never run.

mod analysis;
mod assumptions;
mod bytes;
mod fetch;
pub mod glob;
mod outline;
mod parse;
mod risks;
mod secrets;
mod syntax;
#[cfg(test)]
mod tests;
mod trace;
mod usage;
mod value;
mod walk;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

pub use analysis::{Analysis, Fetch, Input, Need, Observation, Piece, Risk, Usage};
pub use assumptions::{Assumptions, FlagArm, InputName};
pub use outline::{Effects, Outline, WordUse, may_stop_anywhere, outline};
pub use syntax::{QuotedText, Quoting};

/// The stack of the analysing thread. Trees are walked by recursion, to a depth that is bounded.
const STACK_BYTES: usize = 64 << 20;
/// How long to wait for the parser. This is a last resort: the other limits count work, so that the result is the same
/// on every machine.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Finds a script's arguments, downloads and risks. The file's `name` tells its language if it has no shebang.
pub fn analyse(name: &str, bytes: &[u8]) -> Analysis {
    analyse_with(name, bytes, None)
}

/// Analyses one call of a script, in which `None` is an argument that is not known. The arguments fill in URLs and
/// choose branches, so this finds what only some calls fetch or need. Its usage and assumptions mean nothing.
pub fn analyse_call(name: &str, bytes: &[u8], arguments: &[Option<String>]) -> Analysis {
    analyse_with(name, bytes, Some(arguments.to_vec()))
}

fn analyse_with(name: &str, bytes: &[u8], arguments: Option<Vec<Option<String>>>) -> Analysis {
    let text = String::from_utf8_lossy(bytes);
    if let Some(reason) = bytes::unreadable(bytes, &text) {
        return Analysis::only(reason);
    }
    let language = bytes::language(name, &text);
    let mut analysis = match language {
        bytes::ScriptLanguage::Bash => analyse_in_thread(&text, arguments),
        bytes::ScriptLanguage::Other(_) => Analysis::default(),
    };
    let mut causes = HashSet::new();
    analysis.observations.retain(|observation| {
        // Each careless `curl` needs its own fix. Any other cause is reported once.
        let position = if observation.risk == Risk::CurlWithoutFail { Some(observation.span.start) } else { None };
        causes.insert((observation.risk, observation.detail.clone(), position))
    });
    analysis.observations.extend(bytes::observe(&text, language).into_iter().chain(secrets::observe(&text)));
    analysis.observations.sort_by_key(|observation| observation.span.start);
    analysis
}

/// Whether a script is in a language that is analysed. Of any other, only the encoding and the secrets are checked.
pub fn is_shell(name: &str, bytes: &[u8]) -> bool {
    bytes::language(name, &String::from_utf8_lossy(bytes)) == bytes::ScriptLanguage::Bash
}

/// The ranges of any text that look like credentials. Nothing is parsed.
pub fn credentials(text: &str) -> Vec<Range<usize>> {
    secrets::observe(text).into_iter().map(|secret| secret.span).collect()
}

fn analyse_in_thread(text: &str, arguments: Option<Vec<Option<String>>>) -> Analysis {
    let text = text.to_owned();
    in_thread(move || analyse_bash(&text, arguments.as_deref()))
        .unwrap_or_else(|| Analysis::only(Observation::new(Risk::Unread, &(0..0), "the parser gave no answer")))
}

/// Works on a thread of its own, so that a small stack, a panic or a parser that never ends cannot stop the caller.
fn in_thread<T: Send + 'static>(work: impl FnOnce() -> T + Clone + Send + 'static) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    let same_work = work.clone();
    match thread::Builder::new().stack_size(STACK_BYTES).spawn(move || sender.send(same_work()).ok()) {
        Ok(_) => receiver.recv_timeout(TIMEOUT).ok(),
        // A limit on memory or processes says nothing about the script, so it must not leave the script unchecked.
        Err(_) => Some(work()),
    }
}

fn analyse_bash(text: &str, arguments: Option<&[Option<String>]>) -> Analysis {
    let script = match parse::parse(&bytes::normalised(text)) {
        Ok(script) => script,
        Err(observation) => return Analysis::only(observation),
    };
    let trace = walk::trace(&script.body, &bytes::shebang_options(text), arguments);
    let fetches = fetch::fetches(&trace);
    if !trace.complete {
        let reason = Observation::new(Risk::Unread, &(0..0), "there are too many ways through it");
        return Analysis { fetches, ..Analysis::only(reason) };
    }
    let mut observations = risks::observe(&trace);
    if bytes::is_posix(text) {
        observations.extend(risks::first_bashism(script.bash_syntax, &trace));
    }
    Analysis {
        usage: usage::usage(&trace),
        assumptions: assumptions::assumptions(&trace),
        fetches,
        files_run: risks::files_run(&trace),
        only_defines: risks::only_defines(&trace),
        has_conditional_needs: risks::has_conditional_needs(&trace),
        certain_failure: trace.certain_failure(),
        observations,
    }
}
