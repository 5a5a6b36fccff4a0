//! What a boot script reads, fetches and risks. Scripts are parsed, never run.

mod analysis;
mod bytes;
mod fetch;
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

/// The stack of the analysing thread. Trees are walked by recursion, to a depth that is bounded.
const STACK_BYTES: usize = 64 << 20;
/// How long to wait for the parser. This is a last resort: the other limits count work, so that the result is the same
/// on every machine.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Finds a script's arguments, downloads and risks.
pub fn analyse(bytes: &[u8]) -> Analysis {
    let text = String::from_utf8_lossy(bytes);
    if let Some(reason) = bytes::unreadable(bytes, &text) {
        return Analysis::only(reason);
    }
    let mut analysis = match bytes::language(&text) {
        bytes::ScriptLanguage::Bash => analyse_in_thread(&text),
        bytes::ScriptLanguage::Other => Analysis::default(),
    };
    let mut causes = HashSet::new();
    analysis.observations.retain(|observation| {
        // Each careless `curl` needs its own fix. Any other cause is reported once.
        let position = if observation.risk == Risk::CurlWithoutFail { Some(observation.span.start) } else { None };
        causes.insert((observation.risk, observation.detail.clone(), position))
    });
    analysis.observations.extend(bytes::observe(&text).into_iter().chain(secrets::observe(&text)));
    analysis.observations.sort_by_key(|observation| observation.span.start);
    analysis
}

/// Whether a script is in a language that is analysed. Of any other, only the encoding and the secrets are checked.
pub fn is_shell(bytes: &[u8]) -> bool {
    bytes::language(&String::from_utf8_lossy(bytes)) == bytes::ScriptLanguage::Bash
}

/// The ranges of any text that look like credentials. Nothing is parsed.
pub fn credentials(text: &str) -> Vec<Range<usize>> {
    secrets::observe(text).into_iter().map(|secret| secret.span).collect()
}

/// Analyses a script on a thread of its own, so that a small stack, a panic or a parser that never ends cannot stop the
/// caller.
fn analyse_in_thread(text: &str) -> Analysis {
    let (sender, receiver) = mpsc::channel();
    let text = text.to_owned();
    let spawned = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || sender.send(analyse_bash(&text)));
    if spawned.is_ok()
        && let Ok(analysis) = receiver.recv_timeout(TIMEOUT)
    {
        return analysis;
    }
    Analysis::only(Observation::new(Risk::Unread, &(0..0), "the parser gave no answer"))
}

fn analyse_bash(text: &str) -> Analysis {
    let script = match parse::parse(&bytes::normalised(text)) {
        Ok(script) => script,
        Err(observation) => return Analysis::only(observation),
    };
    let trace = walk::trace(&script, &bytes::shebang_options(text));
    let fetches = fetch::fetches(&trace);
    if trace.complete {
        Analysis { usage: usage::usage(&trace), fetches, observations: risks::observe(&trace) }
    } else {
        let reason = Observation::new(Risk::Unread, &(0..0), "there are too many ways through it");
        Analysis { fetches, ..Analysis::only(reason) }
    }
}
