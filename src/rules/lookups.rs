//! `undefined-reference`: a `Fn::FindInMap` that an action depends on, and that finds nothing.

use std::collections::BTreeSet;

use super::context::RuleContext;
use super::proof::quoted;
use super::undecided;
use crate::model::{Action, Family, Finding, Rule, Severity};
use crate::template::names::{self, NameKind};
use crate::template::{Choice, Condition, Cursor, Scope, Setting, Undecided, Unknown};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mut findings = Vec::new();
    if context.scope.template().get("Mappings").is_none() {
        return findings;
    }
    for (action, scope) in context.actions() {
        let mut found = Vec::new();
        for expression in action.expressions() {
            collect(context, expression, &action.when, scope, &mut found);
        }
        for name in conditions_of(action) {
            if let Some((definition, scope)) = scope.condition_definition(&name) {
                collect(context, &definition, scope.created(), &scope, &mut found);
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
fn collect(context: &RuleContext, at: &Cursor, when: &Condition, scope: &Scope, findings: &mut Vec<Finding>) {
    if when.is_false() {
        return;
    }
    if let Some(branches) = at.branches() {
        let holds = scope.condition_at(&branches.condition);
        collect(context, &branches.then, &when.and(&holds), scope, findings);
        return collect(context, &branches.otherwise, &when.and(&holds.negated()), scope, findings);
    }
    if let Some(("Fn::FindInMap", argument)) = at.call() {
        if let Some(finding) = in_this_deployment(&argument, when, scope) {
            findings.push(finding);
        } else {
            match in_another_deployment(&argument, when, scope) {
                Ok(finding) => findings.extend(finding),
                Err(reason) => {
                    let what = format!("the lookup at {} for other values", at.path);
                    context.not_checked(undecided::unchecked(what, &reason, &[Family::Shape]));
                }
            }
        }
    }
    for child in at.children() {
        collect(context, &child, when, scope, findings);
    }
}

fn in_this_deployment(argument: &Cursor, when: &Condition, scope: &Scope) -> Option<Finding> {
    if when.known() == Some(false) {
        return None;
    }
    let (site, key) = scope.missing_key(argument)?;
    // A default may be a placeholder that every deployer replaces.
    let mut parameters = scope.evaluate(&site).parameters();
    if scope.evaluate(&site).as_literal().is_none() {
        parameters.extend(scope.loop_parameters().iter().map(|(_, parameter)| parameter.clone()));
    }
    let is_given = parameters.iter().all(|parameter| scope.deployment().given(parameter).is_some());
    let severity = if is_given && when.known() == Some(true) { Severity::Error } else { Severity::Warning };
    Some(finding(&site, format!("the lookup finds no `{key}` in `Mappings`")).severity(severity))
}

/// Only the values that the template itself names count. No mapping has a row for every string, or every Region.
fn in_another_deployment(argument: &Cursor, when: &Condition, scope: &Scope) -> Result<Option<Finding>, Undecided> {
    let finds_nothing = scope.finds_nothing(argument).ok_or(Undecided::Conditions)?;
    let keys = finds_nothing.variables();
    scope.search(&when.and(&finds_nothing), &[], |assignment| {
        let mut examples = Vec::new();
        for setting in assignment.settings() {
            let (variable, example) = (&setting.variable, setting.example());
            let is_key = keys.iter().any(|key| key.id == variable.id);
            if is_key && !is_named_by_template(setting) {
                return Ok(None);
            }
            if (is_key || setting.is_change())
                && variable.secret_parameter().is_none()
                && let Some(example) = example
            {
                examples.push(format!("{} is {}", variable.describe(), quoted(example)));
            }
        }
        let mut message = String::from("the lookup can find nothing in `Mappings`");
        if !examples.is_empty() {
            message += &format!(", as when {}", examples.join(" and "));
        }
        Ok(Some(finding(argument, message).severity(Severity::Warning)))
    })
}

/// Whether a key is set to one of a mapping's own keys, or to one of its parameter's `AllowedValues`.
fn is_named_by_template(setting: &Setting) -> bool {
    let variable = &setting.variable;
    match setting.choice {
        Choice::Equal(_) => matches!(variable.kind, Unknown::Parameter | Unknown::Pseudo(_)),
        Choice::NoneOf(_) => variable.declarations.iter().any(|parameter| parameter.allowed_values().is_some()),
    }
}

fn finding(at: &Cursor, message: String) -> Finding {
    let help = "add the key to the mapping, or give the lookup a `DefaultValue`";
    Finding::new(Rule::UndefinedReference, at, message, help).note("CloudFormation would refuse the stack")
}
