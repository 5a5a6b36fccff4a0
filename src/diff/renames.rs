//! The groups that only seem to come and go: the same `Name` moves to another logical id.

use super::changes::Changes;
use super::pair::Pair;
use super::presence::Presence;
use super::properties::NAME;
use super::resource;
use super::unknowns::Unknowns;
use super::verdict::{Group, Reason, Verdict, worst};
use crate::template::{Condition, Resource, SymbolicValue};

/// The groups that may go and those that may come.
#[derive(Default)]
pub struct Renames {
    going: Vec<Named>,
    coming: Vec<Named>,
}

struct Named {
    id: String,
    /// Its `Name`, in joint variables.
    name: SymbolicValue,
    can_stay: bool,
}

impl Renames {
    pub fn note(&mut self, changes: &Changes, id: &str, presence: &Presence, [old, new]: [Option<&Resource>; 2]) {
        let named = |mut unknowns: Unknowns, group: &Resource| match unknowns.value(&resource::property(group, NAME)) {
            SymbolicValue::Absent => None,
            name => Some(Named { id: id.into(), name, can_stay: presence.can_stay }),
        };
        self.going.extend(old.filter(|_| presence.can_go).and_then(|group| named(Unknowns::before(changes), group)));
        self.coming.extend(new.filter(|_| presence.can_come).and_then(|group| named(Unknowns::after(changes), group)));
    }

    /// Makes one replaced group of each two that go and come under the same `Name`.
    pub fn apply(&self, changes: &Changes, groups: &mut Vec<Group>) {
        let mut succeeded = Vec::new();
        for coming in &self.coming {
            let Some((going, is_certain)) = self.predecessor(changes, coming) else { continue };
            let Some(group) = groups.iter_mut().find(|group| group.name == coming.id) else { continue };
            let (verdict, claim) = if is_certain {
                succeeded.push(&going.id);
                (Verdict::Replaced, format!("it takes the place of `{}`, which has the same Name", going.id))
            } else {
                (Verdict::Unknown, format!("it may take the place of `{}`, under the same Name", going.id))
            };
            let message =
                format!("{claim}: for a new logical id, CloudFormation makes a new group and deletes the old one");
            group.verdict = group.verdict.max(verdict);
            group.reasons.insert(0, Reason { property: Some(NAME.into()), ..verdict.because(message) });
        }
        groups.retain(|group| group.verdict != Verdict::Removed || !succeeded.contains(&&group.name));
    }

    /// The group whose place one that comes may take, and whether it certainly does.
    fn predecessor(&self, changes: &Changes, coming: &Named) -> Option<(&Named, bool)> {
        let mut possible = None;
        for going in self.going.iter().filter(|going| going.id != coming.id) {
            let names = Pair::of_joint(changes, going.name.clone(), coming.name.clone(), Condition::TRUE);
            match worst(&names.differences(NAME, Verdict::Replaced)) {
                Verdict::Unchanged if !going.can_stay && !coming.can_stay => return Some((going, true)),
                Verdict::Replaced => {}
                _ => possible = possible.or(Some((going, false))),
            }
        }
        possible
    }
}
