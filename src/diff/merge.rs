//! One result for an update whose nested templates may be the local ones or the published ones.

use super::verdict::{Comparison, Group, Reason, Verdict};

const ONCE_PUBLISHED: &str = "once the local templates are published";
const AS_PUBLISHED: &str = "with the templates that are published now";

impl Comparison {
    /// Each group gets the worse of its two verdicts. What only one comparison says is marked as that one's.
    pub fn merged(local: Self, published: Self) -> Self {
        let mut groups = Vec::new();
        for group in &local.groups {
            let other = published.groups.iter().find(|other| other.name == group.name);
            groups.push(merge(&group.name, Some(group), other));
        }
        for other in &published.groups {
            if local.groups.iter().all(|group| group.name != other.name) {
                groups.push(merge(&other.name, None, Some(other)));
            }
        }
        let union = |mut first: Vec<String>, mut second: Vec<String>| {
            second.retain(|item| !first.contains(item));
            first.append(&mut second);
            first
        };
        Self { groups, assumed: union(local.assumed, published.assumed), notes: union(local.notes, published.notes) }
    }
}

fn merge(name: &str, local: Option<&Group>, published: Option<&Group>) -> Group {
    let said = |group: Option<&Group>| group.map(|it| [&it.reasons[..], &it.remarks].concat()).unwrap_or_default();
    let (of_local, of_published) = (said(local), said(published));
    let marked = |reason: &Reason, mark| Reason { message: format!("{mark}: {}", reason.message), ..reason.clone() };
    let mut reasons = Vec::new();
    for reason in &of_local {
        reasons.push(if of_published.contains(reason) { reason.clone() } else { marked(reason, ONCE_PUBLISHED) });
    }
    for reason in of_published.iter().filter(|reason| !of_local.contains(reason)) {
        reasons.push(marked(reason, AS_PUBLISHED));
    }
    let verdict = local.into_iter().chain(published).map(|group| group.verdict).max().unwrap_or(Verdict::Unchanged);
    Group { verdict, ..Group::new(name, reasons) }
}
