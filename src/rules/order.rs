//! `duplicate-name` and `wrong-order`: actions that clash, among those that can run together.

use std::collections::HashMap;

use super::RuleContext;
use crate::model::{Action, Finding, Group, Name, Rule, Severity, Target};
use crate::template::{Answer, Condition, Scope};

/// How many earlier actions of its name one is compared with. A valid group has fewer actions than this.
const COMPARED: usize = 64;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.resolved.groups.iter().flat_map(|group| duplicates(group).into_iter().chain(unmet_needs(group))).collect()
}

/// Whether names must differ within a stage or in the whole group is not documented, so they must in the group.
fn duplicates(group: &Group) -> Vec<Finding> {
    let scope = &group.resource.scope;
    let (mut seen, mut findings) = (HashMap::<String, Vec<(&Action, Condition)>>::new(), Vec::new());
    for action in &group.actions {
        for (case, text) in scope.evaluate(&action.name).texts() {
            let (name, when) = (text.known().unwrap_or_else(|| text.to_string()), action.when.and(&case.when));
            let earlier = seen.entry(name.clone()).or_default();
            let clash = earlier
                .iter()
                .take(COMPARED)
                .filter(|(other, _)| !std::ptr::eq(*other, action) && other.gate.with(&action.gate).is_some());
            let clash = clash
                .map(|(other, other_when)| (other, scope.can_hold(&when.and(other_when))))
                .find(|(_, can)| !matches!(can, Answer::No));
            if let Some((other, can)) = clash {
                let finding = Finding::new(
                    Rule::DuplicateName,
                    &action.site,
                    format!("two actions are named `{name}`"),
                    "give one of them its own `Name`",
                );
                let finding = finding.related(other.via.first().unwrap_or(&other.site), "the first").about(action);
                findings.push(match can {
                    Answer::Unknown(undecided) => {
                        finding.severity(Severity::Warning).note(format!("they may never run together: {undecided}"))
                    }
                    Answer::Yes | Answer::No => finding,
                });
            }
            earlier.push((action, when));
        }
    }
    findings
}

fn unmet_needs(group: &Group) -> Vec<Finding> {
    let is_unresolved = |action: &Action| matches!(action.script.target, Target::Unresolved);
    if !group.complete || group.actions.iter().any(is_unresolved) {
        return Vec::new();
    }
    let mut in_order: Vec<_> = group.actions.iter().collect();
    in_order.sort_by_key(|action| action.stage);
    let (mut earlier, mut findings) = (HashMap::<&Name, Vec<&Action>>::new(), Vec::new());
    for action in in_order {
        for need in action.script.listing().iter().flat_map(|listing| &listing.needs) {
            let before = earlier.get(need).map_or(&[][..], Vec::as_slice);
            findings.extend(unmet(action, need, &before[..before.len().min(COMPARED)], group, &group.resource.scope));
        }
        if let Some(name) = action.script.name() {
            earlier.entry(name).or_default().push(action);
        }
    }
    findings
}

fn unmet(action: &Action, need: &Name, before: &[&Action], group: &Group, scope: &Scope) -> Option<Finding> {
    let label = &action.label;
    let finding = |message: String, help: String| {
        Finding::new(Rule::WrongOrder, &action.site, message, help).note(action.consequence(scope)).about(action)
    };
    let Some(first) = before.iter().find(|other| other.gate.with(&action.gate).is_some()) else {
        let later = group
            .actions
            .iter()
            .find(|other| other.script.name() == Some(need) && other.gate.with(&action.gate).is_some());
        return (!matches!(scope.can_hold(&action.when), Answer::No)).then(|| match later {
            Some(later) => {
                finding(format!("`{label}` runs before `{need}`, which it needs"), format!("move it after `{need}`"))
                    .related(later.via.first().unwrap_or(&later.site), "runs later")
            }
            None => finding(
                format!("`{label}` needs `{need}`, which this group does not run"),
                format!("add `{need}` before it"),
            ),
        });
    };
    let without = action.when.and(&Condition::any(before.iter().map(|other| other.gate.formula(scope))).negated());
    let is_now = without.known() == Some(true);
    (!matches!(scope.can_hold(&without), Answer::No)).then(|| {
        let message = format!("`{label}` {} without `{need}`, which it needs", if is_now { "runs" } else { "can run" });
        let finding =
            finding(message, format!("give it the condition of `{need}`, or forbid these values under `Rules`"));
        finding.related(&first.site, "is conditional").severity(if is_now {
            Severity::Error
        } else {
            Severity::Warning
        })
    })
}
