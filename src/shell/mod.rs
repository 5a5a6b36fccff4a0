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

/// Trees are walked by recursion, to a depth that the parser and the walk both bound.
const STACK_BYTES: usize = 64 << 20;
/// The last resort. The other limits count work, so that the result is the same on every machine.
const PATIENCE: Duration = Duration::from_secs(30);

pub fn analyse(bytes: &[u8]) -> Analysis {
    let text = String::from_utf8_lossy(bytes);
    if let Some(reason) = bytes::unreadable(bytes, &text) {
        return Analysis::only(reason);
    }
    let mut analysis = match bytes::language(&text) {
        bytes::Language::Bash => read_aside(&text),
        bytes::Language::Other => Analysis::default(),
    };
    let mut causes = HashSet::new();
    analysis.observations.retain(|it| {
        causes.insert((it.risk, it.detail.clone(), (it.risk == Risk::CurlWithoutFail).then_some(it.span.start)))
    });
    analysis.observations.extend(bytes::observe(&text).into_iter().chain(secrets::observe(&text)));
    analysis.observations.sort_by_key(|observation| observation.span.start);
    analysis
}

/// Where any text holds what looks like a credential. Nothing is parsed.
pub fn credentials(text: &str) -> Vec<Range<usize>> {
    secrets::observe(text).into_iter().map(|secret| secret.span).collect()
}

/// On a thread of its own, so that a small stack, a panic or a parser that never ends cannot stop the caller.
fn read_aside(text: &str) -> Analysis {
    let ((sender, receiver), text) = (mpsc::channel(), text.to_owned());
    let reader = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || sender.send(read(&text)));
    let read = reader.ok().and_then(|_| receiver.recv_timeout(PATIENCE).ok());
    read.unwrap_or_else(|| Analysis::only(Observation::new(Risk::Unread, &(0..0), "the parser gave no answer")))
}

fn read(text: &str) -> Analysis {
    let script = match parse::parse(&bytes::mended(text)) {
        Ok(script) => script,
        Err(fault) => return Analysis::only(fault),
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
