//! `undefined-reference`: a `Fn::FindInMap` that an action depends on, and that finds nothing.

use std::collections::BTreeSet;

use super::context::RuleContext;
use crate::model::{Action, Finding, Rule, Severity};
use crate::template::names::{self, NameKind};
use crate::template::{Condition, Cursor, Scope};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mut findings = Vec::new();
    if context.scope.template().get("Mappings").is_none() {
        return findings;
    }
    for (action, scope) in context.actions() {
        let mut found = Vec::new();
        for expression in action.expressions() {
            collect(expression, &action.when, scope, &mut found);
        }
        for name in conditions_of(action) {
            if let Some((definition, scope)) = scope.condition_definition(&name) {
                collect(&definition, scope.created(), &scope, &mut found);
            }
        }
        findings.extend(found.into_iter().map(|finding| finding.about(action)));
    }
    findings
}

fn conditions_of(action: &Action) -> BTreeSet<String> {
    let mut conditions: BTreeSet<_> =
        action.gate.0.iter().filter_map(|test| test.condition.as_str()).map(String::from).collect();
    for expression in action.expressions() {
        names::each(expression, &mut |used| {
            if used.kind == NameKind::Condition {
                conditions.insert(used.name);
            }
        });
    }
    conditions
}

/// Adds a finding for each lookup in an expression that is evaluated `when`.
fn collect(at: &Cursor, when: &Condition, scope: &Scope, findings: &mut Vec<Finding>) {
    if when.known() == Some(false) {
        return;
    }
    if let Some(branches) = at.branches() {
        let holds = scope.condition_at(&branches.condition);
        collect(&branches.then, &when.and(&holds), scope, findings);
        return collect(&branches.otherwise, &when.and(&holds.negated()), scope, findings);
    }
    if let Some(("Fn::FindInMap", argument)) = at.call()
        && let Some((site, key)) = scope.missing_key(&argument)
    {
        let finding = Finding::new(
            Rule::UndefinedReference,
            &site,
            format!("the lookup finds no `{key}` in `Mappings`"),
            "add it to the mapping, or give the lookup a `DefaultValue`",
        );
        // A default may be a placeholder that every deployer replaces.
        let mut parameters = scope.evaluate(&site).parameters();
        if scope.evaluate(&site).as_literal().is_none() {
            parameters.extend(scope.loop_parameters().iter().map(|(_, parameter)| parameter.clone()));
        }
        let is_given = parameters.iter().all(|parameter| scope.deployment().given(parameter).is_some());
        let severity = if is_given && when.known() == Some(true) { Severity::Error } else { Severity::Warning };
        findings.push(finding.severity(severity).note("CloudFormation would refuse the stack"));
    }
    for child in at.children() {
        collect(&child, when, scope, findings);
    }
}
