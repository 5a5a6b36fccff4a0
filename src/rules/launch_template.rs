//! `missing-launch-template`: a node group that says nothing of how its nodes are launched.

use super::context::RuleContext;
use super::undecided;
use crate::model::{Family, Finding, Rule};
use crate::template::{Answer, Condition, INCLUDE, Resource, Undecided, Unknown, Value};

/// A group that lacks one of these is a fragment, such as a test's, and is not meant to be deployed.
const OF_COMPLETE_GROUP: [&str; 3] = ["ClusterId", "SubnetIds", "InstanceConfigs"];
const MANAGED: &str = "MANAGED";

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mut findings = Vec::new();
    for group in context.scope.node_groups() {
        // An include may supply it, and is named as not checked.
        if group.property(INCLUDE).is_some() || group.at.get(INCLUDE).is_some() {
            continue;
        }
        match check_group(&group) {
            Ok(finding) => findings.extend(finding),
            Err(reason) => {
                let what = format!("whether `{}` has a launch template", group.name);
                context.not_checked(undecided::unchecked(what, &reason, &[Family::Shape]));
            }
        }
    }
    findings
}

fn check_group(group: &Resource) -> Result<Option<Finding>, Undecided> {
    let is_complete = Condition::all(OF_COMPLETE_GROUP.map(|name| is_stated(group, name)));
    let has_no_template =
        Condition::all([group.when(), is_complete, is_stated(group, "CustomLaunchTemplate").negated()]);
    if has_no_template.is_false() {
        return Ok(None);
    }
    let lacks_both = has_no_template.and(&is_managed(group)?.negated());
    match group.scope.can_hold(&lacks_both) {
        Answer::Yes => Ok(Some(finding(group, lacks_both.known() == Some(true)))),
        Answer::No => Ok(None),
        Answer::Unknown(reason) => Err(reason),
    }
}

fn finding(group: &Resource, is_certain: bool) -> Finding {
    let verb = if is_certain { "has" } else { "can have" };
    let message = format!(
        "`{}` {verb} neither a `CustomLaunchTemplate` nor `LaunchTemplateMode: {MANAGED}`, so PCS would refuse it",
        group.name
    );
    let help =
        format!("add a `CustomLaunchTemplate`, or `LaunchTemplateMode: {MANAGED}` with `AmiId` and `SecurityGroupIds`");
    Finding::new(Rule::MissingLaunchTemplate, &group.site, message, help).in_group(&group.name)
}

fn is_stated(group: &Resource, property: &str) -> Condition {
    let cases = group.property(property).map(|at| group.scope.evaluate(&at).0).unwrap_or_default();
    Condition::any(
        cases
            .into_iter()
            .filter(|case| !matches!(case.value, Value::Absent) && !case.at.is_null())
            .map(|case| case.when),
    )
}

fn is_managed(group: &Resource) -> Result<Condition, Undecided> {
    let Some(mode) = group.property("LaunchTemplateMode") else { return Ok(Condition::FALSE) };
    let mut ways = Vec::new();
    for (case, text) in group.scope.evaluate(&mode).texts() {
        let is_managed = match (text.as_literal(), text.as_variable()) {
            (Some(literal), _) => Condition::Constant(literal == MANAGED),
            (_, Some(variable)) if variable.kind == Unknown::Parameter => {
                Condition::Is(variable.clone(), MANAGED.into())
            }
            _ => return Err(Undecided::Unknown("its `LaunchTemplateMode`".into())),
        };
        ways.push(case.when.and(&is_managed));
    }
    Ok(Condition::any(ways))
}
