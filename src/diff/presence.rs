//! Which sides create a node group, and the groups that come, go or only change their logical ids.

use super::changes::Changes;
use super::pair::{Obstacle, open_names};
use super::properties::NAME;
use super::resource;
use super::unknowns::{Unknowns, are_identical, are_identical_conditions};
use super::verdict::{Group, Reason, Verdict};
use crate::template::{Condition, Node, Resource, SymbolicValue, search_widely};

/// What the known values leave possible for one logical id.
pub struct Presence {
    pub can_stay: bool,
    can_come: bool,
    can_go: bool,
    can_be_absent: bool,
    /// The unknowns that decide it.
    open: String,
}

impl Presence {
    pub fn of(changes: &Changes, old: Option<&Resource>, new: Option<&Resource>) -> Self {
        let before = old.map_or(Condition::FALSE, |group| Unknowns::before(changes).condition(&group.when()));
        let after = new.map_or(Condition::FALSE, |group| Unknowns::after(changes).condition(&group.when()));
        // A search that gives up rules nothing out.
        let can_hold = |goal: Condition| !matches!(search_widely(&goal, &changes.rules, |_| Ok(Some(()))), Ok(None));
        let can_differ = !are_identical_conditions(&before, &after);
        Self {
            can_stay: can_hold(before.and(&after)),
            can_come: can_differ && can_hold(before.negated().and(&after)),
            can_go: can_differ && can_hold(before.and(&after.negated())),
            can_be_absent: can_hold(before.negated().and(&after.negated())),
            open: open_names(&[&before, &after]),
        }
    }

    /// What is to be said of a group's coming or going. Where it can also stay, that is only a remark.
    pub fn reasons(&self, old: Option<&Resource>) -> Vec<Reason> {
        if !(self.can_stay || self.can_come || self.can_go || self.can_be_absent) {
            return vec![Verdict::Unknown.because(Obstacle::NoDeployment.reason(&self.open))];
        }
        let caveat = if self.open.is_empty() { String::new() } else { format!(" (for some values of {})", self.open) };
        let policy = old.and_then(|group| group.at.node.get("DeletionPolicy")).and_then(Node::as_str);
        let removal = match policy {
            Some("Retain" | "RetainExceptOnCreate") => {
                "it leaves the stack, and its `DeletionPolicy` keeps its nodes running"
            }
            _ => "it is deleted: its nodes end, and so do their jobs",
        };
        let mut reasons = Vec::new();
        if self.can_go {
            let verdict = if self.can_stay { Verdict::Unchanged } else { Verdict::Removed };
            reasons.push(verdict.because(format!("{removal}{caveat}")));
        }
        if self.can_come && !self.open.is_empty() {
            reasons.push(Verdict::Unchanged.because(format!("it is created{caveat}")));
        }
        reasons
    }

    pub fn can_only_come(&self) -> bool {
        self.can_come && !self.can_stay && !self.can_go
    }
}

/// The groups that may go and those that may come, with their values of `Name`.
#[derive(Default)]
pub struct Renames {
    going: Vec<Named>,
    coming: Vec<Named>,
}

struct Named {
    id: String,
    name: SymbolicValue,
    /// Whether it comes or goes in every deployment that has it at all.
    is_certain: bool,
}

impl Renames {
    pub fn note(&mut self, changes: &Changes, id: &str, presence: &Presence, [old, new]: [Option<&Resource>; 2]) {
        let named = |mut unknowns: Unknowns, group: &Resource| {
            let name = unknowns.value(&resource::property(group, NAME));
            Named { id: id.into(), name, is_certain: !presence.can_stay }
        };
        self.going.extend(old.filter(|_| presence.can_go).map(|group| named(Unknowns::before(changes), group)));
        self.coming.extend(new.filter(|_| presence.can_come).map(|group| named(Unknowns::after(changes), group)));
    }

    /// Makes one replaced group of each two that go and come under the same `Name`.
    pub fn apply(mut self, groups: &mut Vec<Group>) {
        self.going.retain(|going| !matches!(going.name, SymbolicValue::Absent));
        for coming in self.coming {
            let is_namesake = |going: &&Named| going.id != coming.id && are_identical(&going.name, &coming.name);
            let Some(going) = self.going.iter().find(is_namesake) else { continue };
            let is_certain = going.is_certain && coming.is_certain;
            let (verdict, verb) =
                if is_certain { (Verdict::Replaced, "takes") } else { (Verdict::Unknown, "may take") };
            let message = format!(
                "it {verb} the place of `{}`, which has the same Name: under a new logical id, CloudFormation makes a \
                 new group and deletes the old one",
                going.id
            );
            groups.retain(|group| !is_certain || group.name != going.id);
            if let Some(group) = groups.iter_mut().find(|group| group.name == coming.id) {
                group.verdict = group.verdict.max(verdict);
                group.reasons.push(Reason { property: Some(NAME.into()), ..verdict.because(message) });
            }
        }
    }
}
