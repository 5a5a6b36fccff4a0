//! `unquoted-value`: YAML 1.1 retypes `0770` and `25.10` before a macro or a script sees them.

use super::RuleContext;
use crate::model::{Action, Finding, Form, Rule};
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
        for parameter in
            cases.ingredients().iter().filter(|parameter| !parameter.is_secret() && parameter.kind() != "Number")
        {
            let default = parameter.at.get("Default").and_then(|default| retyped(&default, false));
            findings.extend(
                default.map(|finding| finding.related(at, "reaches the script here").parameter(&parameter.name)),
            );
        }
    }
    findings.into_iter().map(|finding| finding.about(action)).collect()
}

/// Indexes, keys and the names of conditions are no part of a value.
fn each_literal(at: &Cursor, visit: &mut impl FnMut(&Cursor)) {
    let children = match at.call() {
        Some(("Fn::FindInMap" | "Fn::Cidr" | "Fn::Transform", _)) => Vec::new(),
        Some(("Fn::Select" | "Fn::If", argument)) => argument.items().into_iter().skip(1).collect(),
        _ => at.children(),
    };
    visit(at);
    children.iter().for_each(|child| each_literal(child, visit));
}

/// Where each value comes from, which may be an entry of `Mappings`.
fn each_case(cases: &Cases, visit: &mut impl FnMut(&Cursor)) {
    for case in &cases.0 {
        match &case.value {
            Value::List(items) => items.iter().for_each(|item| each_case(item, visit)),
            _ => visit(&case.at),
        }
    }
}

fn retyped(at: &Cursor, is_strict: bool) -> Option<Finding> {
    let NodeKind::Typed { spelling, json } = &at.kind else { return None };
    let (message, help) = match spelling == json {
        false => {
            (format!("`{spelling}` is not quoted, so the script would get `{json}`"), format!("write '{spelling}'"))
        }
        true if is_strict => {
            (format!("`{json}` is not a string"), "quote it: YAML reads 0755 as 493, and yes as true".into())
        }
        true => return None,
    };
    Some(Finding::new(Rule::UnquotedValue, at, message, help))
}
