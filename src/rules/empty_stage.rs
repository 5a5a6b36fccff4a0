//! `invalid-action`: a stage of a native block that is empty, or whose conditions can leave it so.

use super::context::RuleContext;
use crate::model::{Family, Finding, Gate, Group, Rule, Severity, Unchecked};
use crate::native::{Reader, StageList};
use crate::template::{Answer, Condition};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mut findings = Vec::new();
    for group in &context.resolved.groups {
        for list in Reader::default().stages(&group.at, &Gate::default()) {
            findings.extend(check_list(context, group, &list));
        }
    }
    findings
}

fn check_list(context: &RuleContext, group: &Group, list: &StageList) -> Option<Finding> {
    let StageList { stage, at, gate, item_gates, .. } = list;
    let has_unconditional_item = item_gates.iter().any(|inner| inner.0.len() == gate.0.len());
    if has_unconditional_item {
        return None;
    }
    let (name, scope) = (&group.resource.name, &group.resource.scope);
    let has_item = Condition::any(item_gates.iter().map(|inner| inner.formula(scope)));
    let empty = Condition::all([group.resource.when(), gate.formula(scope), has_item.negated()]);
    match scope.can_hold(&empty) {
        Answer::Yes => {}
        Answer::No => return None,
        Answer::Unknown(reason) => {
            let what = format!("whether `{stage}` of `{name}` can be empty");
            context.not_checked(Unchecked::new(what, reason, &[Family::Shape]));
            return None;
        }
    }
    let is_empty = item_gates.is_empty() || empty.known() == Some(true);
    let (verb, severity) = if is_empty { ("is", Severity::Error) } else { ("can be", Severity::Warning) };
    let help = "make the stage itself `AWS::NoValue` when it has no action, or use the shorthand";
    let finding = Finding::new(Rule::InvalidAction, at, format!("`{stage}` {verb} empty, which PCS refuses"), help);
    Some(finding.severity(severity).in_group(name))
}
