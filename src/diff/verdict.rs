//! The result of a comparison.

use std::rc::Rc;

/// What the update does to a node group.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Stays,
    Drains,
    Unknown,
    Added,
    Removed,
}

/// A node group, or a part of the template that may hold some, with its verdict.
pub struct Group {
    pub name: Rc<str>,
    pub verdict: Verdict,
    pub reasons: Vec<String>,
}

impl Group {
    pub(super) fn unknown(name: &str, reason: impl Into<String>) -> Self {
        Self { name: name.into(), verdict: Verdict::Unknown, reasons: vec![reason.into()] }
    }

    /// Adds reasons why a group may drain although nothing that can be seen says so.
    pub(super) fn add_doubts(&mut self, doubts: Vec<String>) {
        if doubts.is_empty() || matches!(self.verdict, Verdict::Added | Verdict::Removed) {
            return;
        }
        if self.verdict == Verdict::Stays {
            self.verdict = Verdict::Unknown;
        }
        self.reasons.extend(doubts);
    }
}

pub struct Comparison {
    pub groups: Vec<Group>,
    /// What the verdicts assume, or leave out.
    pub notes: Vec<String>,
}

impl Comparison {
    pub fn count(&self, verdict: Verdict) -> usize {
        self.groups.iter().filter(|group| group.verdict == verdict).count()
    }
}
