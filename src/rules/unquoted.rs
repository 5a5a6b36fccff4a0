//! `unquoted-value`: YAML 1.1 retypes `0770` and `25.10` before a macro or a script sees them.

use super::context::RuleContext;
use crate::model::{Action, Finding, Form, Rule, Severity};
use crate::template::{Cases, Cursor, NodeKind, Scope, Value};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.actions().flat_map(|(action, scope)| of_action(action, scope)).collect()
}

fn of_action(action: &Action, scope: &Scope) -> Vec<Finding> {
    let mut findings = Vec::new();
    for at in action.arguments.iter().chain([&action.name]).chain(&action.checksum).chain(&action.version_id) {
        // In shorthand the macro cannot tell what was written, so there every such value is refused.
        let is_strict = matches!(action.form, Form::Shorthand);
        each_literal(at, &mut |literal| findings.extend(retyped(literal, is_strict)));
        let cases = scope.evaluate(at);
        each_case(&cases, &mut |branch| findings.extend(retyped(branch, false)));
        for parameter in cases.ingredients() {
            if parameter.is_secret() || parameter.kind() == "Number" {
                continue;
            }
            if let Some(default) = parameter.at.get("Default")
                && let Some(finding) = retyped(&default, false)
            {
                findings.push(finding.related(at, "reaches the script here").parameter(&parameter.name));
            }
        }
    }
    findings.into_iter().map(|finding| finding.about(action)).collect()
}

/// Visits the scalars that a value is made of. Indexes, keys, names of conditions and the contents of JSON are none.
fn each_literal(at: &Cursor, visit: &mut impl FnMut(&Cursor)) {
    let children = match at.call() {
        Some(("Fn::FindInMap" | "Fn::Cidr" | "Fn::Transform" | "Fn::ToJsonString", _)) => Vec::new(),
        Some(("Fn::Select" | "Fn::If", argument)) => argument.items().into_iter().skip(1).collect(),
        _ => at.children(),
    };
    visit(at);
    children.iter().for_each(|child| each_literal(child, visit));
}

/// Visits the place that each value comes from, which may be an entry of `Mappings`.
fn each_case(cases: &Cases, visit: &mut impl FnMut(&Cursor)) {
    for case in &cases.0 {
        match &case.value {
            Value::List(items) => items.iter().for_each(|item| each_case(item, visit)),
            _ => visit(&case.at),
        }
    }
}

/// Reports a scalar that YAML changes. If `is_strict`, any scalar that is not a string is reported.
fn retyped(at: &Cursor, is_strict: bool) -> Option<Finding> {
    let finding = |message: String, help: String| Finding::new(Rule::UnquotedValue, at, message, help);
    match &at.kind {
        NodeKind::Typed { spelling, json } if spelling != json => Some(finding(
            format!("`{spelling}` is not quoted, so the script would get `{json}`"),
            format!("write '{spelling}'"),
        )),
        NodeKind::Typed { json, .. } if is_strict => Some(finding(
            format!("`{json}` is not a string"),
            "quote it: YAML reads 0755 as 493, and yes as true".into(),
        )),
        NodeKind::Text(text) if at.may_be_read_as_float() => {
            let message = format!("`{text}` is not quoted, and CloudFormation can read it as a floating-point number");
            // The macro refuses a number in shorthand. Elsewhere it is not certain that the value changes.
            let severity = if is_strict { Severity::Error } else { Severity::Warning };
            Some(finding(message, format!("write '{text}'")).severity(severity))
        }
        _ => None,
    }
}
