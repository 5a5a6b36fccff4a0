//! Says what the rules could not be applied to, so that it never counts as a pass.

use std::fmt::Display;

use super::PolicyContext;
use crate::model::{Action, Family, Finding, Group, Report, Rule, Unchecked};
use crate::template::{Cursor, Resource, Scope, Site, Undecided, Unknown};

/// The error `guard:unchecked`, which no template can ignore.
pub fn unchecked(site: impl Into<Site>, message: impl Into<String>, help: impl Into<String>) -> Finding {
    Finding::new(Rule::Guard("guard:unchecked".into()), site, message, help).blocking()
}

/// The entry for the summary.
pub fn not_checked(what: impl Display, why: impl Display) -> Unchecked {
    Unchecked::new(what, why, &[Family::Policy])
}

/// Whether it is an error that enforced rules cannot be applied to a group. Where `Fn::If` chooses the whole of
/// `Properties` it is only reported, since such templates are deployed and may well break no rule.
pub fn must_be_checked(group: &Group) -> bool {
    !group.resource.has_conditional_properties()
}

/// Reports the node groups whose actions the production or the imposed rules see only in part.
pub fn partly_seen_groups(context: &PolicyContext) -> Report {
    let policy_on = |group: &Resource, why: &str| not_checked(format!("the policy on `{}`", group.name), why);
    let mut report = Report::default();
    for group in context.groups.iter().filter(|group| !group.complete) {
        let why = "some of its actions cannot be read";
        report.unchecked.push(policy_on(&group.resource, why));
        if must_be_checked(group) {
            let help = "write them out, with `Fn::If` for what varies";
            let error = unchecked(&group.at, format!("{why}, so the policy is unchecked"), help);
            report.findings.push(error.in_group(&group.resource.name));
        }
    }
    for group in context.groups {
        for action in group.actions.iter().filter(|action| has_unknown_location(action, &group.resource.scope)) {
            let what = format!("the policy on the location of `{}`", action.label);
            report.unchecked.push(not_checked(what, "a part of it is not known"));
        }
    }
    for group in context.scope.node_groups() {
        if group.scope.in_loop() {
            report.unchecked.push(policy_on(&group, "its loop is not unrolled"));
        }
        if has_hidden_properties(&group) {
            report.unchecked.push(policy_on(&group, "some of its properties cannot be read"));
        }
    }
    report
}

/// Whether rules are shown a location with a gap in it, other than for the Region or the like.
fn has_unknown_location(action: &Action, scope: &Scope) -> bool {
    let Some(written) = action.script.written.as_ref().filter(|_| !action.is_by_content()) else { return false };
    let cases = scope.evaluate(written);
    let mut parts = cases.texts().flat_map(|(_, text)| text.variables());
    parts.any(|variable| variable.known().is_none() && !matches!(variable.kind, Unknown::Pseudo(_)))
}

/// Whether an include, or a loop that is not unrolled, can add to a resource's properties.
fn has_hidden_properties(resource: &Resource) -> bool {
    let is_extended = |at: &Cursor| at.as_map().is_some_and(|map| map.keys().any(|key| key.starts_with("Fn::")));
    let property_sets = resource.at.get("Properties").map(|properties| properties.leaves()).unwrap_or_default();
    is_extended(&resource.at) || property_sets.iter().any(is_extended)
}

/// The solver gave up on a node group's conditions, so the built-in `rules` were not applied to it.
pub fn undecided_group(group: &Group, rules: &str, reason: &Undecided) -> Finding {
    let name = &group.resource.name;
    let message = format!("the built-in policy is unchecked: {reason}");
    unchecked(&group.at, message, "use fewer conditions in one node group")
        .in_group(name)
        .not_checked(not_checked(format!("{rules} on `{name}`"), reason))
}

/// Guard could not run the rules of a profile. `error` completes "the rules ...".
pub fn built_in_rules_failed(site: &Site, profile: &str, error: &str) -> Finding {
    let rules = format!("the {profile} rules");
    unchecked(site, format!("{rules} {error}"), "please report this as a bug")
        .not_checked(not_checked(rules, format!("they {error}")))
}
