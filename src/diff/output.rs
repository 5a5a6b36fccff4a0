//! A comparison as text and as JSON.

use serde_json::json;

use super::verdict::{Comparison, Verdict};
use crate::report::{printable, printable_json};

impl Comparison {
    /// A line for each group, with its reasons and then its remarks below it.
    pub fn to_text(&self) -> String {
        let mut lines = Vec::new();
        for group in &self.groups {
            lines.push(format!("{}: {}", group.name, group.verdict.words()));
            lines.extend(group.reasons.iter().map(|reason| format!("  - {}", reason.message)));
            lines.extend(group.remarks.iter().map(|remark| format!("  note: {}", remark.message)));
        }
        lines.iter().map(|line| printable(line) + "\n").collect()
    }

    /// The lines that go with the text: what is assumed, and the notes.
    pub fn footnotes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if !self.assumed.is_empty() {
            notes.push(format!("assumed unchanged: {}", self.assumed.join(", ")));
        }
        notes.iter().chain(&self.notes).map(|note| format!("note: {}", printable(note))).collect()
    }

    pub fn to_json(&self) -> String {
        printable_json(&json!({"format": 1, "groups": self.groups, "assumed": self.assumed, "notes": self.notes}))
    }

    /// How many groups have each verdict.
    pub fn summary(&self) -> String {
        let phrases = [
            (Verdict::Replaced, "would be replaced"),
            (Verdict::Shrinks, "would lose nodes"),
            (Verdict::Drains, "would drain"),
            (Verdict::Unknown, "unknown"),
            (Verdict::Unchanged, "would not drain"),
            (Verdict::Added, "would be added"),
            (Verdict::Removed, "would be removed"),
        ];
        let mut counts = Vec::new();
        for (verdict, phrase) in phrases {
            let count = self.groups.iter().filter(|group| group.verdict == verdict).count();
            if count > 0 || matches!(verdict, Verdict::Drains | Verdict::Unknown | Verdict::Unchanged) {
                counts.push(format!("{count} {phrase}"));
            }
        }
        counts.join(", ")
    }
}
