//! The differences between two evaluated blocks of lifecycle actions, in words.

use indexmap::IndexSet;

use super::block::{Action, Block, Fields};
use super::difference;
use super::verdict::{Reason, Verdict};
use crate::model::{Content, Digest};
use crate::native::{CHECKSUM, LOCATION, VERSION_ID};

/// Every difference between the blocks. Actions are paired by name.
pub fn between(old: &Block, new: &Block) -> Vec<Reason> {
    let mut reasons = of_fields(&old.fields, &new.fields, &[]);
    let mut unpaired: Vec<_> = old.actions.iter().enumerate().collect();
    let mut added = Vec::new();
    // The actions that stay in their stage, in the new order, each with its old position.
    let mut staying = Vec::new();
    for after in &new.actions {
        let in_same_stage = unpaired.iter().position(|(_, it)| it.name == after.name && it.stage == after.stage);
        let Some(index) = in_same_stage.or_else(|| unpaired.iter().position(|(_, it)| it.name == after.name)) else {
            added.push(after);
            continue;
        };
        let (position, before) = unpaired.remove(index);
        if before.stage == after.stage {
            staying.push((position, after));
        }
        for reason in of_action(before, after) {
            reasons.push(reason.verdict.because(format!("`{}`: {}", after.name, reason.message)));
        }
    }
    let removed: Vec<_> = unpaired.into_iter().map(|(_, action)| action).collect();
    reasons.extend(of_unpaired(&added, &removed));
    for [(first_position, first), (second_position, second)] in staying.array_windows() {
        if first_position > second_position {
            let text = format!("the order changes: `{}` now runs before `{}`", first.name, second.name);
            reasons.push(Verdict::Drains.because(text));
        }
    }
    if new.actions.is_empty() && !old.actions.is_empty() {
        let text = "the group's last action goes, and AWS does not document whether PCS then clears its actions: \
                    new nodes may go on running them";
        reasons.push(Verdict::Unknown.because(text));
    }
    reasons
}

fn of_unpaired(added: &[&Action], removed: &[&Action]) -> Vec<Reason> {
    // A name that is not known may turn out to be that of an action on the other side.
    let may_have_namesake = |new: &&Action| removed.iter().any(|old| old.name.equals(&new.name).is_none());
    let may_pair = added.len() == removed.len() && added.iter().all(may_have_namesake);
    let verdict = if may_pair { Verdict::Unknown } else { Verdict::Drains };
    let mut reasons = Vec::new();
    for action in added {
        reasons.push(verdict.because(format!("`{}` is added to {}", action.name, action.stage)));
    }
    for action in removed {
        reasons.push(verdict.because(format!("`{}` is removed from {}", action.name, action.stage)));
    }
    reasons
}

fn of_action(old: &Action, new: &Action) -> Vec<Reason> {
    let mut reasons = Vec::new();
    if old.stage != new.stage {
        reasons.push(Verdict::Drains.because(format!("it moves from {} to {}", old.stage, new.stage)));
    }
    reasons.extend(of_script(old, new));
    reasons.extend(of_fields(&old.fields, &new.fields, &[LOCATION, CHECKSUM, VERSION_ID]));
    reasons
}

fn of_fields(old: &Fields, new: &Fields, except: &[&str]) -> Vec<Reason> {
    let keys: IndexSet<_> = old.keys().chain(new.keys()).filter(|key| !except.contains(&key.as_str())).collect();
    keys.into_iter().flat_map(|key| of_field(key, old, new)).collect()
}

fn of_field(key: &str, old: &Fields, new: &Fields) -> Vec<Reason> {
    difference::between_terms(key, old.get(key), new.get(key), Verdict::Drains)
}

/// How the script or its pin changes. A new pin changes several fields at once, so only the first cause is given.
fn of_script(old: &Action, new: &Action) -> Option<Reason> {
    let (old_pin, new_pin) = (kind_of_pin(old), kind_of_pin(new));
    if old_pin != new_pin {
        return Some(Verdict::Drains.because(format!("the kind of pin changes from {old_pin} to {new_pin}")));
    }
    if let (Some(before), Some(after)) = (checksum(old), checksum(new))
        && before != after
    {
        let text = format!("the script's bytes change, from SHA-256 {} to {}", before.short(), after.short());
        return Some(Verdict::Drains.because(text));
    }
    let mut possible_change = None;
    for key in [LOCATION, CHECKSUM, VERSION_ID] {
        if old.unread == Some(key) || new.unread == Some(key) {
            continue;
        }
        match of_field(key, &old.fields, &new.fields).into_iter().next() {
            Some(reason) if reason.verdict == Verdict::Drains => return Some(reason),
            reason => possible_change = possible_change.or(reason),
        }
    }
    possible_change.or_else(|| of_unread(old, new)).or_else(|| of_unpinned(old, new))
}

fn checksum(action: &Action) -> Option<Digest> {
    Digest::parse(&action.fields.get(CHECKSUM)?.to_string())
}

const NO_PIN: &str = "none";

fn kind_of_pin(action: &Action) -> &'static str {
    let location = action.fields.get(LOCATION).map(ToString::to_string).unwrap_or_default();
    if Content::of_content_key(&location).is_some() {
        "a content key"
    } else if action.fields.contains_key(CHECKSUM) || action.unread == Some(CHECKSUM) {
        "a checksum"
    } else if action.fields.contains_key(VERSION_ID) {
        "a version id"
    } else {
        NO_PIN
    }
}

/// What follows if just one side would get a field from the bucket. Both name the same object, which is written once.
fn of_unread(old: &Action, new: &Action) -> Option<Reason> {
    let (key, change) = match (old.unread, new.unread) {
        (None, Some(key)) => (key, "added"),
        (Some(key), None) => (key, "removed"),
        _ => return None,
    };
    if old.fields.contains_key(key) || new.fields.contains_key(key) {
        return Some(
            Verdict::Unchanged.because(format!("{key} is assumed unchanged, as the object is; --online confirms it")),
        );
    }
    let text = format!("the kind of pin changes if the bucket is versioned: {key} would be {change}; pass --online");
    Some(Verdict::Unknown.because(text))
}

/// A remark on a script that is not pinned, if its bytes may change.
pub fn of_unpinned(old: &Action, new: &Action) -> Option<Reason> {
    if kind_of_pin(new) != NO_PIN || new.bytes.is_none() || old.bytes == new.bytes {
        return None;
    }
    Some(Verdict::Unchanged.because(match old.bytes {
        Some(_) => "the script's bytes change; it is not pinned, so that drains nothing but reaches new nodes",
        None => "it is not pinned, and the old bytes are not known; changed ones would reach new nodes",
    }))
}
