//! Which sides create a node group.

use super::changes::Changes;
use super::pair::{Obstacle, open_names};
use super::unknowns::{Unknowns, are_identical_conditions};
use super::verdict::{Reason, Verdict};
use crate::template::{Condition, Node, Resource, search_widely};

/// What the known values leave possible for one logical id.
pub struct Presence {
    pub can_stay: bool,
    pub can_come: bool,
    pub can_go: bool,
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

    /// What is to be said of a group's coming or going.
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
            reasons.push(Verdict::Removed.because(format!("{removal}{caveat}")));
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
