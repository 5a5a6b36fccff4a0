//! The differences between two evaluated values, in words.

use indexmap::IndexSet;

use super::term::Term;
use super::verdict::{Reason, Verdict};
use crate::template::{BASE64, Node, NodeKind};

/// A longer value is shown only around the place where it changes.
const MOST_CHARACTERS: usize = 200;
/// How much of a long value is shown before that place.
const CONTEXT_CHARACTERS: usize = 40;

/// Each difference between the values of the field at `path`. One that is certain gets the verdict `effect`.
pub fn between(path: &str, old: Option<&Node>, new: Option<&Node>, effect: Verdict) -> Vec<Reason> {
    if old == new {
        return Vec::new();
    }
    let (Some(before), Some(after)) = (old, new) else {
        return vec![changes(path, &shown(old), &shown(new), effect)];
    };
    if let (Some((BASE64, before)), Some((BASE64, after))) = (before.as_call(), after.as_call()) {
        return between(path, Some(before), Some(after), effect);
    }
    if let (Some(old_keys), Some(new_keys)) = (keys(before), keys(after)) {
        let all: IndexSet<_> = old_keys.into_iter().chain(new_keys).collect();
        let of_key = |key| between(&format!("{path}.{key}"), before.get(key), after.get(key), effect_of(key, effect));
        return all.into_iter().flat_map(of_key).collect();
    }
    let lists = before.as_list().zip(after.as_list());
    if lists.is_some_and(|(before, after)| is_reordered(before, after)) {
        return vec![
            effect.if_uncertain().because(format!("the order of {path} changes, which may count as a change")),
        ];
    }
    if let (Some(before), Some(after)) = (Term::of(before), Term::of(after)) {
        return between_terms(path, Some(&before), Some(&after), effect);
    }
    if let Some((before, after)) = lists
        && before.len() == after.len()
    {
        let of_item = |index| between(&format!("{path}[{index}]"), before.get(index), after.get(index), effect);
        return (0..before.len()).flat_map(of_item).collect();
    }
    // A function may give a value of any shape.
    if before.as_call().is_some() || after.as_call().is_some() {
        return vec![may_change(path, &shown(old), &shown(new), effect)];
    }
    vec![changes(path, &shown(old), &shown(new), effect)]
}

/// What a change under this key of a mapping comes to. A function beside other keys may add anything, or nothing.
pub fn effect_of(key: &str, effect: Verdict) -> Verdict {
    if key.starts_with("Fn::") { effect.if_uncertain() } else { effect }
}

/// Like [`between`], for strings and for lists of strings in which the order matters.
pub fn between_terms(path: &str, old: Option<&Term>, new: Option<&Term>, effect: Verdict) -> Vec<Reason> {
    let text = |term: Option<&Term>| term.map_or_else(|| shown(None), Term::to_string);
    let (before, after) = (text(old), text(new));
    let mismatch = match (old, new) {
        (None, None) => None,
        (Some(old), Some(new)) => old.mismatch(new),
        _ => return vec![changes(path, &before, &after, effect)],
    };
    let Some(mismatch) = mismatch else { return Vec::new() };
    let mut reasons = Vec::new();
    for (unknown, cause) in &mismatch.causes {
        reasons.push(if mismatch.is_certain {
            effect.because(format!("{path} changes, because {cause}"))
        } else {
            effect.if_uncertain().because(format!("{path} may change with {}, because {cause}", cut(unknown, 0)))
        });
    }
    if mismatch.is_certain && reasons.is_empty() {
        reasons.push(changes(path, &before, &after, effect));
    } else if reasons.is_empty() {
        reasons.push(may_change(path, &before, &after, effect));
    }
    reasons
}

fn changes(path: &str, before: &str, after: &str, effect: Verdict) -> Reason {
    effect.because(format!("{path} changes {}", from_and_to(before, after)))
}

fn may_change(path: &str, before: &str, after: &str, effect: Verdict) -> Reason {
    if before == after {
        return effect
            .if_uncertain()
            .because(format!("{path} may change: only one side substitutes in {}", cut(after, 0)));
    }
    effect.if_uncertain().because(format!("{path} may change, {}", from_and_to(before, after)))
}

/// Both values. Of a text of several lines, such as user data, it gives the first line that differs.
fn from_and_to(before: &str, after: &str) -> String {
    if !before.contains('\n') && !after.contains('\n') {
        let (before, after) = excerpts(before, after);
        return format!("from {before} to {after}");
    }
    let same_lines = before.split('\n').zip(after.split('\n')).take_while(|(old, new)| old == new).count();
    let [old_line, new_line] = [before, after].map(|text| text.split('\n').nth(same_lines));
    let (before, after) = excerpts(old_line.unwrap_or_default(), new_line.unwrap_or_default());
    let quoted = |line: Option<&str>, shown: String| match line {
        None => "nothing".into(),
        Some(line) if line.is_empty() || shown.contains('`') => shown,
        Some(_) => format!("`{shown}`"),
    };
    format!("at line {}, from {} to {}", same_lines + 1, quoted(old_line, before), quoted(new_line, after))
}

fn excerpts(before: &str, after: &str) -> (String, String) {
    let is_long = |text: &str| text.chars().count() > MOST_CHARACTERS;
    let same_start = before.chars().zip(after.chars()).take_while(|(old, new)| old == new).count();
    let skipped = if is_long(before) || is_long(after) { same_start.saturating_sub(CONTEXT_CHARACTERS) } else { 0 };
    (cut(before, skipped), cut(after, skipped))
}

/// A text without its first characters, and no longer than is shown.
fn cut(text: &str, skipped: usize) -> String {
    if text.is_empty() {
        return "empty".into();
    }
    let mut characters = text.chars().skip(skipped);
    let kept: String = characters.by_ref().take(MOST_CHARACTERS).collect();
    let dots = |is_cut: bool| if is_cut { "..." } else { "" };
    let shown = format!("{}{kept}{}", dots(skipped > 0), dots(characters.next().is_some()));
    // Messages quote with backticks, so a value's own need other quotes around them.
    if shown.contains('`') { format!("\"{shown}\"") } else { shown }
}

fn shown(value: Option<&Node>) -> String {
    let Some(node) = value else { return "not stated".into() };
    if let Some(term) = Term::of(node) {
        return term.to_string();
    }
    let on_one_line = |inner: &Node| shown(Some(inner)).replace('\n', "\\n");
    match &node.kind {
        NodeKind::List(items) => format!("[{}]", items.iter().map(on_one_line).collect::<Vec<_>>().join(", ")),
        NodeKind::Map(entries) => {
            let entries = entries.iter().map(|(key, entry)| format!("{key}: {}", on_one_line(&entry.value)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
        _ => node.to_json(),
    }
}

/// The keys of a mapping that is no function.
fn keys(node: &Node) -> Option<Vec<&str>> {
    let entries = node.as_map().filter(|_| node.as_call().is_none())?;
    Some(entries.keys().map(|key| &**key).collect())
}

/// Whether two lists that differ have the same items.
fn is_reordered(old: &[Node], new: &[Node]) -> bool {
    let sorted = |items: &[Node]| {
        let mut texts: Vec<_> = items.iter().map(Node::to_json).collect();
        texts.sort();
        texts
    };
    old.len() == new.len() && sorted(old) == sorted(new)
}
