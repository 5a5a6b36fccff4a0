//! Whether the names in an expression are declared. No other tool looks inside the shorthand.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::model::{Finding, Rule};
use crate::template::names::{self, NameKind, Use};
use crate::template::suggest::did_you_mean;
use crate::template::{Cursor, Pseudo, Resource, Scope};

pub struct Declared {
    resources: Names,
    conditions: Names,
}

/// The names in one section of the template.
#[derive(Default)]
struct Names {
    known: BTreeSet<Rc<str>>,
    /// How the names start that a transform, or a loop that was not unrolled, will add.
    made_later: Vec<String>,
}

impl Names {
    fn add(&mut self, name: &Rc<str>) {
        if let Some((start, _)) = name.split_once(['$', '&']) {
            self.made_later.push(start.into());
        } else if name.starts_with("Fn::") {
            self.made_later.push(String::new());
        } else {
            self.known.insert(name.clone());
        }
    }

    fn may_have(&self, name: &str) -> bool {
        self.known.contains(name) || self.made_later.iter().any(|start| name.starts_with(start))
    }

    fn iter(&self) -> impl Iterator<Item = &str> {
        self.known.iter().map(|name| &**name)
    }
}

/// SAM's resources and modules make further resources, whose names start with their own.
fn makes_more(resource: &Resource) -> bool {
    resource.kind().starts_with("AWS::Serverless::") || resource.kind().ends_with("::MODULE")
}

fn pseudo_names() -> impl Iterator<Item = &'static str> {
    Pseudo::NAMES.into_iter().map(|(_, name)| name).chain(["AWS::NoValue"])
}

impl Declared {
    pub fn new(scope: &Scope) -> Self {
        let (mut resources, mut conditions) = (Names::default(), Names::default());
        for resource in scope.resources() {
            resources.add(&resource.name);
            if makes_more(&resource) {
                resources.made_later.push(resource.name.to_string());
            }
        }
        for name in scope.condition_names() {
            conditions.add(name);
        }
        Self { resources, conditions }
    }

    /// A finding for each name in the expression that is not declared.
    pub fn undeclared(&self, expression: &Cursor, scope: &Scope) -> Vec<Finding> {
        let mut findings = Vec::new();
        names::each(expression, &mut |used| findings.extend(self.check(&used, scope)));
        findings
    }

    /// Checks the first argument of a `Fn::If`, or the value of `If`. In a loop it may be an expression.
    pub fn check_condition(&self, at: &Cursor, scope: &Scope) -> Option<Finding> {
        match at.as_str() {
            Some(name) => self
                .check(&Use { kind: NameKind::Condition, name: name.into(), attribute: None, at: at.clone() }, scope),
            None if scope.in_loop() && at.as_call().is_some() => None,
            None => {
                let message = format!("this is {}, where the name of a condition belongs", at.describe());
                let help = "write the name alone, and declare it under `Conditions`";
                Some(Finding::new(Rule::InvalidShorthand, at, message, help).blocking())
            }
        }
    }

    fn check(&self, Use { kind, name, at, .. }: &Use, scope: &Scope) -> Option<Finding> {
        let is_declared = match kind {
            NameKind::Condition => self.conditions.may_have(name),
            NameKind::Resource => self.resources.may_have(name),
            NameKind::Value => {
                scope.binding(name).is_some()
                    || pseudo_names().any(|pseudo| pseudo == name)
                    || self.resources.may_have(name)
            }
        };
        if is_declared || (scope.in_loop() && name.contains('{')) {
            return None;
        }
        let (what, candidates): (_, Vec<_>) = match kind {
            NameKind::Condition => ("condition", self.conditions.iter().collect()),
            NameKind::Resource => ("resource", self.resources.iter().collect()),
            NameKind::Value => {
                let mut candidates: Vec<&str> = pseudo_names().collect();
                candidates.extend(scope.parameters().map(|parameter| &*parameter.name).chain(self.resources.iter()));
                ("parameter or resource", candidates)
            }
        };
        let otherwise = "declare it in the template; for a spec, a mapping of arguments can rebind it";
        let help = did_you_mean(name, candidates, otherwise);
        Some(
            Finding::new(Rule::UndefinedReference, at, format!("there is no {what} `{name}`"), help)
                .parameter(&name.as_str().into()),
        )
    }
}
