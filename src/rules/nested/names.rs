//! `undeclared-parameter` and `missing-parameter`: checks the names that a parent passes against its child's.

use std::rc::Rc;

use super::nesting::{HIDES, Nesting, PassedValue, is_open};
use crate::model::{Finding, Rule, Severity, Unchecked};
use crate::rules::lint::Linted;
use crate::rules::undecided;
use crate::template::suggest::did_you_mean;
use crate::template::{Cursor, Parameter, Undecided, Value};

const NOTE: &str = "the parent would fail when it reaches this stack, after creating what the stack depends on";
const OPEN: &str = "an include or a function makes them";

pub fn check(nesting: &Nesting, linted: &mut Linted) {
    let has_open_declarations = nesting.child.template().get("Parameters").is_some_and(|declared| is_open(&declared));
    if has_open_declarations {
        linted.add_unchecked([Unchecked::new(format!("the parameters of {}", nesting.file), OPEN, HIDES)]);
    }
    for (_, mapping) in &nesting.mappings {
        if is_open(mapping) {
            let what = format!("the parameters that `{}` passes", nesting.stack.name);
            linted.add_unchecked([Unchecked::new(what, OPEN, HIDES)]);
        } else if !has_open_declarations && mapping.as_call().is_none() {
            linted.add_findings(mapping.entries().iter().filter_map(|(name, _)| undeclared(nesting, mapping, name)));
        }
    }
    linted.add_findings(nesting.child.parameters().filter_map(|parameter| missing(nesting, parameter)));
}

fn undeclared(nesting: &Nesting, mapping: &Cursor, name: &Rc<str>) -> Option<Finding> {
    if nesting.child.parameter(name).is_some() {
        return None;
    }
    let mut passed = nesting.passed(name);
    passed.retain(|value| matches!(value.case.value, Value::Text(_) | Value::Items(_) | Value::List(_)));
    if passed.is_empty() {
        return None;
    }
    let message = format!("`{}` passes `{name}`, which {} does not declare", nesting.stack.name, nesting.file);
    let declared = nesting.child.parameters().map(|parameter| &*parameter.name);
    let help = did_you_mean(name, declared, "remove it, or declare it in the child");
    let finding = Finding::new(Rule::UndeclaredParameter, mapping.key_site(name), message, help);
    Some(undecided::soften(finding.note(NOTE).parameter(name), doubt_about_all(&passed), nesting.describe(name), HIDES))
}

fn missing(nesting: &Nesting, parameter: &Parameter) -> Option<Finding> {
    if parameter.at.get("Type").is_none() || parameter.at.get("Default").is_some() {
        return None;
    }
    let name = &parameter.name;
    let (absent, present): (Vec<_>, Vec<_>) =
        nesting.passed(name).into_iter().partition(|value| matches!(value.case.value, Value::Absent));
    let first = absent.first()?;
    let is_absent_now = absent.iter().any(|value| nesting.when.and(&value.case.when).known() == Some(true));
    let (verb, severity) = if present.is_empty() || is_absent_now {
        ("does not pass", Severity::Error)
    } else {
        ("can leave out", Severity::Warning)
    };
    let message = format!("`{}` {verb} `{name}`, which has no default in {}", nesting.stack.name, nesting.file);
    let site = if present.is_empty() { nesting.parameters_site() } else { first.case.at.site() };
    let help = format!("pass `{name}` under `Parameters`, or give it a default in the child");
    let finding = Finding::new(Rule::MissingParameter, site, message, help).severity(severity).note(NOTE);
    let finding = finding.related(&parameter.site, "needs a value").parameter(name);
    Some(undecided::soften(finding, doubt_about_all(&absent), nesting.describe(name), HIDES))
}

/// Why it is not certain that any of these values is ever passed.
fn doubt_about_all(values: &[PassedValue]) -> Option<&Undecided> {
    if values.iter().any(|value| value.doubt.is_none()) {
        return None;
    }
    values.first()?.doubt.as_ref()
}
