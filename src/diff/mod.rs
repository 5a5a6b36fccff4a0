//! What an update would do to the running nodes of each node group, and why.
//!
//! | Step | Files |
//! |---|---|
//! | Each [`Side`] is a tree of expanded stacks, from files or from CloudFormation | `side`, `local`, `deployed` |
//! | Values of both sides are put in the same variables, and searched together | `unknowns`, `pair`, `inputs` |
//! | An unknown value is traced to what it comes from, to see whether it changes | `changes`, `dependencies`, `resource`, `replacement`, `writes` |
//! | Two concrete values are compared | `term`, `difference`, `actions` |
//! | A group gets its verdict, property by property | `presence`, `renames`, `group`, `properties`, `block` |
//! | What only CloudFormation can read, or nobody, is named | `hidden`, `unseen` |
//! | The result is put together and printed | `verdict`, `merge`, `output`, `markdown` |

mod actions;
mod block;
mod changes;
mod dependencies;
mod deployed;
mod difference;
mod group;
mod hidden;
mod inputs;
mod local;
mod markdown;
mod merge;
mod output;
mod pair;
mod presence;
mod properties;
mod renames;
mod replacement;
mod resource;
mod side;
mod term;
mod unknowns;
mod unread;
mod unseen;
mod update;
mod verdict;
mod writes;

use std::collections::BTreeSet;

use indexmap::IndexSet;

pub use deployed::{deployment_of, notes_on_kept_values};
pub use side::Side;
pub use verdict::Comparison;

use hidden::HiddenParts;
use presence::Presence;
use renames::Renames;
use resource::ResourcePair;
use side::is_within;
use update::Update;
use verdict::{Group, Verdict};

/// Compares every node group of two trees of stacks.
pub fn compare(old: &Side, new: &Side) -> Comparison {
    let update = Update::new(old, new);
    let changes = &update.changes;
    let mut assumed = BTreeSet::from_iter(old.assumed.iter().chain(&new.assumed).cloned());
    let hidden = HiddenParts::of(changes, &mut assumed);
    let unseen = unseen::groups(changes);

    let (old_groups, new_groups) = (old.groups(), new.groups());
    let names: IndexSet<_> = new_groups.keys().chain(old_groups.keys()).collect();
    let (mut groups, mut renames) = (Vec::new(), Renames::default());
    for name in names {
        if unseen.iter().any(|part| is_within(name, &part.name)) {
            continue;
        }
        let (before, after) = (old_groups.get(name).copied(), new_groups.get(name).copied());
        if let Some(reason) = hidden.obstacle_to_pairing(before, after) {
            groups.push(Group::unknown(name, reason));
            continue;
        }
        let presence = Presence::of(changes, before, after);
        renames.note(changes, name, &presence, [before, after]);
        let mut reasons = presence.reasons(before);
        if let (true, Some(before), Some(after)) = (presence.can_stay, before, after) {
            reasons.extend(group::compare(&update, &ResourcePair::new(changes, before, after), &mut assumed));
            reasons.extend(hidden.doubts.iter().cloned());
            groups.push(Group::new(name, reasons));
        } else if presence.can_only_come() {
            groups.push(Group { verdict: Verdict::Added, ..Group::new(name, reasons) });
        } else if !reasons.is_empty() {
            groups.push(Group::new(name, reasons));
        }
    }
    renames.apply(changes, &mut groups);

    groups.extend(unseen);
    for part in hidden.unseen_groups() {
        if groups.iter().all(|group| group.name != part.name) {
            groups.push(part);
        }
    }
    let mut notes = unseen::notes(old, new);
    if groups.is_empty() {
        notes.push("no node group was found on either side".into());
    }
    Comparison { groups, assumed: assumed.into_iter().collect(), notes }
}
