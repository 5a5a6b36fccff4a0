//! The differences between two evaluated blocks, in words.

use indexmap::IndexSet;

use super::block::{Action, Block, Fields, LOCATION};
use super::term::Term;
use super::unread::{CHECKSUM, VERSION_ID};
use crate::model::{Content, Digest};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// It drains nothing, but is worth knowing.
    Remark,
    Unknown,
    Drains,
}

pub struct Reason {
    pub weight: Weight,
    pub text: String,
}

impl Weight {
    fn because(self, text: impl Into<String>) -> Reason {
        Reason { weight: self, text: text.into() }
    }
}

pub fn between(old: &Block, new: &Block) -> Vec<Reason> {
    let mut reasons = of_fields(&old.fields, &new.fields, &[]);
    let mut left: Vec<_> = old.actions.iter().enumerate().collect();
    let (mut added, mut order) = (Vec::new(), Vec::new());
    for after in &new.actions {
        let namesakes = left.iter().enumerate().filter(|(_, (_, before))| before.name == after.name);
        let Some((found, _)) = namesakes.min_by_key(|(_, (_, before))| before.stage != after.stage) else {
            added.push(after);
            continue;
        };
        let (place, before) = left.remove(found);
        order.extend((before.stage == after.stage).then_some((place, after)));
        let named = |reason: Reason| reason.weight.because(format!("`{}`: {}", after.name, reason.text));
        reasons.extend(of_action(before, after).into_iter().map(named));
    }
    let removed: Vec<_> = left.into_iter().map(|(_, action)| action).collect();
    let may_pair = added.len() == removed.len()
        && added.iter().all(|new| removed.iter().any(|old| old.name.equals(&new.name).is_none()));
    let weight = if may_pair { Weight::Unknown } else { Weight::Drains };
    reasons.extend(added.iter().map(|it| weight.because(format!("`{}` is added to {}", it.name, it.stage))));
    reasons.extend(removed.iter().map(|it| weight.because(format!("`{}` is removed from {}", it.name, it.stage))));
    reasons.extend(order.array_windows().filter(|[(a, _), (b, _)]| a > b).map(|[(_, first), (_, second)]| {
        Weight::Drains.because(format!("the order changes: `{}` now runs before `{}`", first.name, second.name))
    }));
    reasons
}

fn of_action(old: &Action, new: &Action) -> Vec<Reason> {
    let moves = format!("it moves from {} to {}", old.stage, new.stage);
    let mut reasons = Vec::from_iter((old.stage != new.stage).then(|| Weight::Drains.because(moves)));
    reasons.extend(of_script(old, new));
    reasons.extend(of_fields(&old.fields, &new.fields, &[LOCATION, CHECKSUM, VERSION_ID]));
    reasons
}

fn of_fields(old: &Fields, new: &Fields, but: &[&str]) -> Vec<Reason> {
    let keys: IndexSet<_> = old.keys().chain(new.keys()).filter(|key| !but.contains(&key.as_str())).collect();
    keys.into_iter().filter_map(|key| of_field(key, old.get(key), new.get(key))).collect()
}

fn of_field(key: &str, old: Option<&Term>, new: Option<&Term>) -> Option<Reason> {
    let shown = |term: Option<&Term>| match term.map(Term::to_string) {
        Some(text) if text.is_empty() => "empty".into(),
        text => text.unwrap_or_else(|| "not stated".into()),
    };
    let (before, after) = (shown(old), shown(new));
    match old.zip(new).map_or(Some(old == new), |(old, new)| old.equals(new)) {
        Some(true) => None,
        Some(false) => Some(Weight::Drains.because(format!("{key} changes from {before} to {after}"))),
        None if before == after => {
            Some(Weight::Unknown.because(format!("{key} may change: the update changes what {after} rests on")))
        }
        None => Some(Weight::Unknown.because(format!("{key} may change, from {before} to {after}"))),
    }
}

/// A new pin changes several fields at once, so only the first cause is given.
fn of_script(old: &Action, new: &Action) -> Option<Reason> {
    let field = |key| of_field(key, old.fields.get(key), new.fields.get(key));
    let kinds = (kind_of_pin(old), kind_of_pin(new));
    if kinds.0 != kinds.1 {
        return Some(Weight::Drains.because(format!("the kind of pin changes from {} to {}", kinds.0, kinds.1)));
    }
    if let Some((before, after)) = checksum(old).zip(checksum(new)).filter(|(before, after)| before != after) {
        let text = format!("the script's bytes change, from SHA-256 {} to {}", before.short(), after.short());
        return Some(Weight::Drains.because(text));
    }
    let is_read = |key| ![old.unread, new.unread].contains(&Some(key));
    let stated = [LOCATION, CHECKSUM, VERSION_ID].into_iter().filter(|key| is_read(key)).filter_map(field);
    stated.rev().max_by_key(|reason| reason.weight).or_else(|| of_unread(old, new)).or_else(|| of_unpinned(old, new))
}

fn checksum(action: &Action) -> Option<Digest> {
    Digest::parse(&action.fields.get(CHECKSUM)?.to_string())
}

fn kind_of_pin(action: &Action) -> &'static str {
    match action.fields.get(LOCATION).and_then(|location| Content::of_content_key(&location.to_string())) {
        Some(_) => "a content key",
        None if action.fields.contains_key(CHECKSUM) || action.unread == Some(CHECKSUM) => "a checksum",
        None if action.fields.contains_key(VERSION_ID) => "a version id",
        None => "none",
    }
}

/// Where one side would get a field from the bucket. Both name the same object, which is written once.
fn of_unread(old: &Action, new: &Action) -> Option<Reason> {
    let key = old.unread.xor(new.unread)?;
    Some(match old.fields.contains_key(key) || new.fields.contains_key(key) {
        true => Weight::Remark.because(format!("{key} is taken to stay, as the object does; --online confirms it")),
        false => Weight::Unknown.because(format!(
            "the kind of pin changes if the bucket is versioned: {key} would be {}; pass --online",
            if new.unread.is_some() { "added" } else { "removed" }
        )),
    })
}

fn of_unpinned(old: &Action, new: &Action) -> Option<Reason> {
    let text = match (old.bytes, new.bytes.filter(|_| kind_of_pin(new) == "none")?) {
        (Some(before), after) if before == after => return None,
        (Some(_), _) => "the script's bytes change; it is not pinned, so that drains nothing but reaches new nodes",
        (None, _) => "it is not pinned, and the old bytes are not known; changed ones would reach new nodes",
    };
    Some(Weight::Remark.because(text))
}
