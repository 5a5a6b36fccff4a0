//! Matches a policy's wildcards against actions and objects, where parts of either may be unknown.

use crate::pattern::{Language, Pattern, RegexSolver, quote};
use crate::template::{PartialText, Segment};

/// Whether a wildcard covers an action, in any letter case. `None` if that is unknown.
pub fn covers_action(solver: &RegexSolver, wildcard: &PartialText, action: &str) -> Option<bool> {
    let mut lowercase = PartialText::default();
    for segment in wildcard.segments() {
        match segment {
            Segment::Known(text) => lowercase.push_known(&text.to_lowercase()),
            Segment::Unknown(name) => lowercase.push_unknown(name),
        }
    }
    covers(solver, &lowercase, &action.to_lowercase().as_str().into())
}

/// Whether a wildcard covers a name, such as an ARN. `None` if that is unknown.
pub fn covers(solver: &RegexSolver, wildcard: &PartialText, name: &PartialText) -> Option<bool> {
    // Most statements are about something else from their first letters on.
    let (one, other) = (plain_start(wildcard), plain_start(name));
    if !one.starts_with(other) && !other.starts_with(one) {
        return Some(false);
    }
    let unknowns = wildcard.segments().iter().filter(|segment| matches!(segment, Segment::Unknown(_)));
    let (shared, own): (Vec<_>, Vec<_>) = unknowns.partition(|unknown| name.segments().contains(unknown));
    let (covered, named) = (language(wildcard, &shared, ".*")?, language(name, &shared, "[^:]*")?);
    if solver.common(&named, &covered).ok()?.is_none() {
        return Some(false);
    }
    if own.is_empty() && solver.common(&named, &covered.complement()).ok()?.is_none() {
        return Some(true);
    }
    None
}

/// What stands before the first wildcard character or unknown part.
fn plain_start(text: &PartialText) -> &str {
    text.known_start().split(['*', '?']).next().unwrap_or_default()
}

/// The strings that a text can stand for. An unknown part that is not `shared` with the other side can be `anything`.
fn language(text: &PartialText, shared: &[&Segment], anything: &str) -> Option<Language> {
    // A shared unknown equals only itself, as does a character that Unicode leaves to private use.
    let symbol = |index| ('\u{F0000}'..='\u{FFFFD}').nth(index);
    let mut pattern = String::new();
    for segment in text.segments() {
        match segment {
            Segment::Known(known) => pattern.extend(known.chars().map(|c| match c {
                '*' => ".*".into(),
                '?' => ".".into(),
                _ => quote(&c.to_string()),
            })),
            Segment::Unknown(name) => match shared.iter().position(|other| *other == segment) {
                Some(index) => pattern.push_str(&quote(&symbol(index)?.to_string())),
                None if name.starts_with("AWS::") => pattern.push_str("[^:/]+"),
                None => pattern.push_str(anything),
            },
        }
    }
    Pattern::parse(&pattern).ok()?.language().ok()
}
