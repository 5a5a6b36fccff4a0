//! What a boot script reads, fetches and risks. Scripts are parsed, never run.

mod analysis;
mod bytes;

pub use analysis::{Analysis, Fetch, Input, Need, Observation, Piece, Risk, Usage};

pub fn analyse(bytes: &[u8]) -> Analysis {
    let text = String::from_utf8_lossy(bytes);
    let observations = bytes::unreadable(bytes, &text).map_or_else(|| bytes::observe(&text), |reason| vec![reason]);
    Analysis { observations, ..Analysis::default() }
}
