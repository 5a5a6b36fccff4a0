//! `duplicate-name` and `wrong-order`: actions that clash, among those that can run together.

use std::collections::HashMap;

use super::context::RuleContext;
use super::undecided;
use crate::model::{Action, Family, Finding, Group, Name, Rule, Severity, Target, Unchecked};
use crate::template::{Answer, Condition, Scope};

/// How many earlier actions of the same name one is compared with. A valid group has fewer actions than this.
const MOST_COMPARED: usize = 64;
const TOO_MANY: &str = "too many actions have the same name";
const HIDES: &[Family] = &[Family::Shape];

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mut findings = Vec::new();
    for group in &context.resolved.groups {
        findings.extend(duplicate_names(context, group));
        findings.extend(unmet_needs(context, group));
    }
    findings
}

/// Whether names must differ within a stage or in the whole group is not documented, so they must in the group.
fn duplicate_names(context: &RuleContext, group: &Group) -> Vec<Finding> {
    let scope = &group.resource.scope;
    let (mut by_name, mut findings) = (HashMap::<String, Vec<(&Action, Condition)>>::new(), Vec::new());
    for action in &group.actions {
        for (case, text) in scope.evaluate(&action.name).texts() {
            let (name, when) = (text.known().unwrap_or_else(|| text.to_string()), action.when.and(&case.when));
            let earlier = by_name.entry(name.clone()).or_default();
            let compared = &earlier[..earlier.len().min(MOST_COMPARED)];
            match duplicate(action, &name, &when, compared, scope) {
                Some(finding) => findings.push(finding),
                None if earlier.len() > MOST_COMPARED => {
                    context.not_checked(Unchecked::new(format!("the names in `{}`", action.group), TOO_MANY, HIDES));
                }
                None => {}
            }
            earlier.push((action, when));
        }
    }
    findings
}

/// Reports the first of the earlier actions with this name that can run together with this one.
fn duplicate(
    action: &Action,
    name: &str,
    when: &Condition,
    earlier: &[(&Action, Condition)],
    scope: &Scope,
) -> Option<Finding> {
    for (other, other_when) in earlier {
        if std::ptr::eq(*other, action) || !gates_overlap(other, action) {
            continue;
        }
        let doubt = match scope.can_hold(&when.and(other_when)) {
            Answer::Yes => None,
            Answer::No => continue,
            Answer::Unknown(reason) => Some(reason),
        };
        let message = format!("two actions are named `{name}`");
        let finding = Finding::new(Rule::DuplicateName, &action.site, message, "give one of them its own `Name`");
        let finding = finding.related(other.via.first().unwrap_or(&other.site), "the first").about(action);
        return Some(undecided::soften(finding, doubt.as_ref(), format!("the names in `{}`", action.group), HIDES));
    }
    None
}

/// False if the two actions are in opposite branches of one condition.
fn gates_overlap(one: &Action, other: &Action) -> bool {
    one.gate.with(&other.gate).is_some()
}

fn unmet_needs(context: &RuleContext, group: &Group) -> Vec<Finding> {
    let not_checked = |action, why| context.not_checked(Unchecked::new(needs_of(action), why, HIDES));
    let is_unresolved = |action: &Action| matches!(action.script.target, Target::Unresolved);
    let is_complete = group.complete && !group.actions.iter().any(is_unresolved);

    let mut in_order: Vec<_> = group.actions.iter().collect();
    in_order.sort_by_key(|action| action.stage);
    let (mut by_script, mut findings) = (HashMap::<&Name, Vec<&Action>>::new(), Vec::new());
    for action in in_order {
        if matches!(action.script.target, Target::External) {
            not_checked(action, undecided::NO_MANIFEST);
        }
        for need in action.script.listing().iter().flat_map(|listing| &listing.needs) {
            let earlier = by_script.get(need).map_or(&[][..], Vec::as_slice);
            if !is_complete {
                not_checked(action, "some actions of its group are not known");
            } else if earlier.len() > MOST_COMPARED {
                not_checked(action, "too many actions run the same script");
            } else {
                findings.extend(unmet_need(action, need, earlier, group));
            }
        }
        if let Some(name) = action.script.name() {
            by_script.entry(name).or_default().push(action);
        }
    }
    findings
}

fn needs_of(action: &Action) -> String {
    format!("the `needs` of `{}`", action.label)
}

/// Reports an action that can run without the script that it needs. `earlier` has the earlier actions of that script.
fn unmet_need(action: &Action, need: &Name, earlier: &[&Action], group: &Group) -> Option<Finding> {
    let (label, scope) = (&action.label, &group.resource.scope);
    let first = earlier.iter().find(|other| gates_overlap(other, action));
    let runs_without = match first {
        Some(_) => action.when.and(&Condition::any(earlier.iter().map(|other| other.gate.formula(scope))).negated()),
        None => action.when.clone(),
    };
    let doubt = match scope.can_hold(&runs_without) {
        Answer::Yes => None,
        Answer::No => return None,
        Answer::Unknown(reason) => Some(reason),
    };

    let wrong_order = |message: String, help: String| {
        Finding::new(Rule::WrongOrder, &action.site, message, help).note(action.consequence(scope)).about(action)
    };
    let is_needed = |other: &&Action| other.script.name() == Some(need) && gates_overlap(other, action);
    let finding = if let Some(first) = first {
        let is_in_this_deployment = runs_without.known() == Some(true);
        let (verb, severity) =
            if is_in_this_deployment { ("runs", Severity::Error) } else { ("can run", Severity::Warning) };
        let message = format!("`{label}` {verb} without `{need}`, which it needs");
        let help = format!("give it the condition of `{need}`, or forbid these values under `Rules`");
        wrong_order(message, help).related(&first.site, "is conditional").severity(severity)
    } else if let Some(later) = group.actions.iter().find(is_needed) {
        wrong_order(format!("`{label}` runs before `{need}`, which it needs"), format!("move it after `{need}`"))
            .related(later.via.first().unwrap_or(&later.site), "runs later")
    } else {
        wrong_order(
            format!("`{label}` needs `{need}`, which this group does not run"),
            format!("add `{need}` before it"),
        )
    };
    Some(undecided::soften(finding, doubt.as_ref(), needs_of(action), HIDES))
}
