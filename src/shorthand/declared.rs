//! Whether the names in an expression are declared. Nobody else looks inside the shorthand.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::model::{Finding, Rule};
use crate::template::names::{self, NameKind, Use};
use crate::template::suggest::did_you_mean;
use crate::template::{Cursor, Resource, Scope};

const PSEUDO: [&str; 8] = [
    "AWS::AccountId",
    "AWS::NoValue",
    "AWS::NotificationARNs",
    "AWS::Partition",
    "AWS::Region",
    "AWS::StackId",
    "AWS::StackName",
    "AWS::URLSuffix",
];

pub struct Declared {
    resources: BTreeSet<Rc<str>>,
    /// How the names start that a loop or another transform will make.
    made_later: Vec<String>,
    conditions_made_later: bool,
}

impl Declared {
    pub fn new(scope: &Scope, resources: &[Resource]) -> Self {
        let start = |resource: &Resource| match resource.name.split_once(['$', '&']) {
            Some((start, _)) => Some(start.to_owned()),
            None if resource.name.starts_with("Fn::") => Some(String::new()),
            None => {
                let makes_more =
                    resource.kind().starts_with("AWS::Serverless::") || resource.kind().ends_with("::MODULE");
                makes_more.then(|| resource.name.to_string())
            }
        };
        let conditions = scope.template().node.get("Conditions").and_then(|section| section.as_map());
        Self {
            resources: resources.iter().map(|resource| resource.name.clone()).collect(),
            made_later: resources.iter().filter_map(start).collect(),
            conditions_made_later: conditions.is_some_and(|map| map.keys().any(|name| name.starts_with("Fn::"))),
        }
    }

    pub fn faults(&self, expression: &Cursor, scope: &Scope) -> Vec<Finding> {
        let mut faults = Vec::new();
        names::each(expression, &mut |used| faults.extend(self.fault(&used, scope)));
        faults
    }

    /// The first argument of a `Fn::If`, or the value of `If`. In a loop it may be an expression.
    pub fn condition_fault(&self, at: &Cursor, scope: &Scope) -> Option<Finding> {
        match at.as_str() {
            Some(name) => self.fault(&Use { kind: NameKind::Condition, name: name.into(), at: at.clone() }, scope),
            None if scope.in_loop() && at.as_call().is_some() => None,
            None => {
                let message = format!("this is {}, where the name of a condition belongs", at.describe());
                let help = "write the name alone, and declare it under `Conditions`";
                Some(Finding::new(Rule::InvalidShorthand, at, message, help).blocking())
            }
        }
    }

    fn fault(&self, Use { kind, name, at }: &Use, scope: &Scope) -> Option<Finding> {
        let name = name.as_str();
        let conditions = scope.template().node.get("Conditions").and_then(|section| section.as_map());
        let is_resource =
            || self.resources.contains(name) || self.made_later.iter().any(|start| name.starts_with(start));
        let declared = match kind {
            NameKind::Condition => self.conditions_made_later || conditions.is_some_and(|map| map.contains_key(name)),
            NameKind::Resource => is_resource(),
            NameKind::Value => scope.binding(name).is_some() || PSEUDO.contains(&name) || is_resource(),
        };
        if declared || (scope.in_loop() && name.contains('{')) {
            return None;
        }
        let resources = self.resources.iter().map(|name| &**name);
        let (what, candidates): (_, Vec<_>) = match kind {
            NameKind::Condition => ("condition", conditions.into_iter().flatten().map(|(name, _)| &**name).collect()),
            NameKind::Resource => ("resource", resources.collect()),
            NameKind::Value => {
                let parameters = scope.parameters().map(|parameter| &*parameter.name);
                ("parameter or resource", parameters.chain(resources).chain(PSEUDO).collect())
            }
        };
        let help = did_you_mean(
            name,
            candidates,
            "declare it in the template; for a spec, a mapping of arguments can rebind it",
        );
        Some(Finding::new(Rule::UndefinedReference, at, format!("there is no {what} `{name}`"), help))
    }
}
