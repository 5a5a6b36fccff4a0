//! `undeclared-parameter` and `missing-parameter`: the names that a parent passes against those that its child has.

use super::{Nesting, is_open};
use crate::model::{Finding, Rule, Severity};
use crate::template::suggest::did_you_mean;
use crate::template::{Cursor, Parameter, Value};

const NOTE: &str = "the parent would fail when it reaches this stack, after creating what the stack depends on";

impl Nesting<'_> {
    pub(super) fn undeclared(&self) -> Vec<Finding> {
        if self.child.template().get("Parameters").is_some_and(|declared| is_open(&declared)) {
            return Vec::new();
        }
        let of_form = |form: &Cursor| {
            let names = form.entries().into_iter().map(|(name, _)| name);
            let undeclared = names.filter(|name| {
                self.child.parameter(name).is_none()
                    && self
                        .passed(name)
                        .iter()
                        .any(|case| matches!(case.value, Value::Text(_) | Value::Items(_) | Value::List(_)))
            });
            let findings = undeclared.map(|name| {
                let message = format!("`{}` passes `{name}`, which {} does not declare", self.stack.name, self.file);
                let declared = self.child.parameters().map(|parameter| &*parameter.name);
                let help = did_you_mean(&name, declared, "remove it, or declare it in the child");
                Finding::new(Rule::UndeclaredParameter, form.key_site(&name), message, help).note(NOTE).parameter(&name)
            });
            findings.collect::<Vec<_>>()
        };
        let stated = self.forms.iter().map(|(_, form)| form).filter(|form| form.as_call().is_none() && !is_open(form));
        stated.flat_map(of_form).collect()
    }

    pub(super) fn missing(&self) -> Vec<Finding> {
        let is_required =
            |parameter: &Parameter| parameter.at.get("Type").is_some() && parameter.at.get("Default").is_none();
        let required = self.child.parameters().filter(|parameter| is_required(parameter));
        required.filter_map(|parameter| self.left_out(parameter)).collect()
    }

    fn left_out(&self, parameter: &Parameter) -> Option<Finding> {
        let (name, cases) = (&parameter.name, self.passed(&parameter.name));
        let absent: Vec<_> = cases.iter().filter(|case| matches!(case.value, Value::Absent)).collect();
        let first = absent.first()?;
        let is_certain =
            absent.len() == cases.len() || absent.iter().any(|case| self.when.and(&case.when).known() == Some(true));
        let (verb, severity) =
            if is_certain { ("does not pass", Severity::Error) } else { ("can leave out", Severity::Warning) };
        let message = format!("`{}` {verb} `{name}`, which has no default in {}", self.stack.name, self.file);
        let site = if absent.len() == cases.len() { self.parameters_site() } else { first.at.site() };
        let help = format!("pass `{name}` under `Parameters`, or give it a default in the child");
        let finding = Finding::new(Rule::MissingParameter, site, message, help).severity(severity).note(NOTE);
        Some(finding.related(&parameter.site, "needs a value").parameter(name))
    }
}
