//! Secrets among the arguments, which anyone who can describe the node group can read.

use std::rc::Rc;

use super::Call;
use crate::model::{Finding, Rule};
use crate::template::{Answer, Case, Cases, Condition, Parameter, Value, Variable};

pub enum Source<'a> {
    Parameter(&'a Rc<Parameter>),
    Reference,
}

/// What makes a variable secret, if anything does.
pub fn source(variable: &Variable) -> Option<Source<'_>> {
    match variable.secret_parameter() {
        Some(parameter) => Some(Source::Parameter(parameter)),
        None => variable.refers_to_secret().then_some(Source::Reference),
    }
}

impl Call<'_> {
    pub(super) fn secrets(&self, arguments: &Cases) -> Vec<Finding> {
        self.secrets_in(arguments, &self.action.when)
    }

    fn secrets_in(&self, cases: &Cases, when: &Condition) -> Vec<Finding> {
        let of_case = |case: &Case| {
            let when = when.and(&case.when);
            let variables = match &case.value {
                Value::List(items) => return items.iter().flat_map(|item| self.secrets_in(item, &when)).collect(),
                Value::Text(text) => text.variables().collect(),
                Value::Items(variable) => vec![variable],
                Value::Absent | Value::Other => Vec::new(),
            };
            let sources = variables.into_iter().filter_map(|variable| source(variable));
            let passed = sources.filter(|_| !matches!(self.scope.can_hold(&when), Answer::No));
            passed.map(|source| self.secret(&source, case)).collect::<Vec<_>>()
        };
        cases.0.iter().flat_map(of_case).collect()
    }

    fn secret(&self, source: &Source, case: &Case) -> Finding {
        let finding = |what: &str| {
            let help = "pass the ARN of a secret instead, and have the script read it with the node's role";
            self.finding(Rule::SecretArgument, &case.at, format!("is given {what} as an argument"), help)
                .note("PCS shows arguments in its API and console")
        };
        match source {
            // The declaration is not cited, since a report would print its line, and any default with it.
            Source::Parameter(parameter) => {
                finding(&format!("the NoEcho parameter `{}`", parameter.name)).parameter(&parameter.name)
            }
            Source::Reference => finding("a dynamic reference to a secret"),
        }
    }
}
