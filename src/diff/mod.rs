//! Which node groups an update would drain, and why.
//!
//! Each [`Side`] is expanded. `changes` finds the names whose meaning the update changes, and `unknowns` uses that to
//! put the values of both sides in the same variables. `group` then has the solver visit each way in which a group's
//! conditions can fall, and `reasons` compares the two blocks there. `hidden` covers what only CloudFormation can read.

mod block;
mod changes;
mod group;
mod hidden;
mod reasons;
mod side;
mod term;
mod unknowns;
mod unread;
mod update;
mod verdict;

use std::collections::BTreeSet;

use indexmap::IndexSet;

pub use side::Side;
pub use verdict::{Comparison, Group, Verdict};

use hidden::HiddenParts;
use update::Update;

/// Compares the `NodeLifecycleActions` of every node group.
pub fn compare(old: &Side, new: &Side) -> Comparison {
    let update = Update::new(old, new);
    let mut assumed = BTreeSet::new();
    let hidden = HiddenParts::of(&update, &mut assumed);

    let (old_groups, new_groups) = (old.groups(), new.groups());
    let names: IndexSet<_> = new_groups.keys().chain(old_groups.keys()).collect();
    let mut groups = Vec::new();
    for name in names {
        let (before, after) = (old_groups.get(name), new_groups.get(name));
        if let Some(reason) = hidden.obstacle_to_pairing(before, after) {
            groups.push(Group::unknown(name, reason));
        } else if let Some(mut group) = group::compare(&update, name, before, after, &mut assumed) {
            group.add_doubts(hidden.doubts_about(before, after, &mut assumed));
            group.add_doubts(after.map(|after| update.forced_changes(after)).unwrap_or_default());
            groups.push(group);
        }
    }

    let mut notes = Vec::new();
    if !assumed.is_empty() {
        notes.push(format!("assumed unchanged: {}", Vec::from_iter(assumed).join(", ")));
    }
    let stacks: IndexSet<_> = new.scope.nested_stacks().chain(old.scope.nested_stacks()).map(|it| it.name).collect();
    if groups.is_empty() {
        let reason = "it is a nested stack: compare its templates with a `diff` of their own";
        groups.extend(stacks.iter().map(|name| Group::unknown(name, reason)));
    } else if !stacks.is_empty() {
        notes.push(format!("nested stacks were not compared: {}", Vec::from_iter(stacks).join(", ")));
    }
    for part in hidden.unseen_groups() {
        if groups.iter().all(|group| group.name != part.name) {
            groups.push(part);
        }
    }
    Comparison { groups, notes }
}
