//! The result of a comparison.

use serde::Serialize;

/// What the update does to a node group. Of two verdicts, the greater wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Unchanged,
    Added,
    Removed,
    Unknown,
    Drains,
    Shrinks,
    Replaced,
}

impl Verdict {
    /// Completes a sentence about the group.
    pub fn words(self) -> &'static str {
        match self {
            Self::Unchanged => "does not drain",
            Self::Added => "is added",
            Self::Removed => "is removed",
            Self::Unknown => "cannot tell",
            Self::Drains => "drains",
            Self::Shrinks => "loses nodes",
            Self::Replaced => "is replaced",
        }
    }

    /// What a change with this verdict comes to if it is not certain to happen.
    pub(super) fn if_uncertain(self) -> Self {
        self.min(Self::Unknown)
    }

    pub(super) fn because(self, message: impl Into<String>) -> Reason {
        Reason { verdict: self, property: None, message: message.into() }
    }
}

/// One thing that the update does to a group. With the verdict `Unchanged` it is only a remark.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Reason {
    #[serde(skip)]
    pub(super) verdict: Verdict,
    /// The property of the group that it is about, if it is about one.
    pub property: Option<String>,
    pub message: String,
}

pub(super) fn worst(reasons: &[Reason]) -> Verdict {
    reasons.iter().map(|reason| reason.verdict).max().unwrap_or(Verdict::Unchanged)
}

/// A node group, or a part of a template that may hold some, with its verdict.
#[derive(Serialize)]
pub struct Group {
    /// The logical id, after those of the nested stacks that it is in.
    #[serde(rename = "group")]
    pub name: String,
    pub verdict: Verdict,
    pub reasons: Vec<Reason>,
    pub remarks: Vec<Reason>,
}

impl Group {
    pub(super) fn new(name: &str, found: Vec<Reason>) -> Self {
        let verdict = worst(&found);
        let (remarks, mut reasons): (Vec<_>, _) =
            found.into_iter().partition(|reason| reason.verdict == Verdict::Unchanged);
        reasons.sort_by_key(|reason| std::cmp::Reverse(reason.verdict));
        Self { name: name.into(), verdict, reasons, remarks }
    }

    pub(super) fn unknown(name: &str, reason: impl Into<String>) -> Self {
        Self::new(name, vec![Verdict::Unknown.because(reason)])
    }
}

#[derive(Serialize)]
pub struct Comparison {
    pub groups: Vec<Group>,
    /// What the verdicts take to be unchanged, although it was not seen to be.
    pub assumed: Vec<String>,
    pub notes: Vec<String>,
}

impl Comparison {
    /// Whether the update is known to disturb no group that it keeps.
    pub fn passes(&self) -> bool {
        self.groups.iter().all(|group| group.verdict < Verdict::Unknown)
    }
}
