//! What the names in a template stand for in one deployment.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use indexmap::IndexMap;

use super::condition::Condition;
use super::cursor::Cursor;
use super::parameter::Parameter;
use super::solve::{self, Undecided, World};
use super::value::{Cases, Text, Value, Variable};

/// What is known about a deployment beyond its template.
#[derive(Clone, Default)]
pub struct Deployment {
    /// Parameter values, a list's items joined by commas.
    pub parameters: BTreeMap<String, String>,
    pub region: Option<String>,
    pub account: Option<String>,
    /// The values came from CloudFormation, which has looked Parameter Store keys up.
    pub from_cloudformation: bool,
}

/// Evaluates expressions in one template. Clones share their work.
#[derive(Clone)]
pub struct Scope {
    pub(super) shared: Rc<Shared>,
    /// The variables of enclosing `Fn::ForEach` loops.
    locals: Vec<(Rc<str>, Cases)>,
}

pub(super) struct Shared {
    pub template: Cursor,
    pub deployment: Deployment,
    /// Keeps the variables of a nested stack apart from its parent's.
    pub prefix: String,
    parameters: IndexMap<Rc<str>, (Rc<Parameter>, Cases)>,
    /// When its parents create this stack.
    pub created: Condition,
    inherited: Vec<Condition>,
    assumptions: OnceCell<Vec<Condition>>,
    pub conditions: RefCell<HashMap<String, Condition>>,
    pub condition_depth: Cell<usize>,
}

/// How a nested change set spells a value that does not exist yet.
const PLACEHOLDERS: [&str; 2] = ["{{IntrinsicFunction:", "{{changeSet:"];

impl Deployment {
    /// The value that was given for a parameter, if it is a real one and may be looked at.
    pub fn given(&self, parameter: &Parameter) -> Option<&str> {
        let value = self.parameters.get(&*parameter.name).filter(|_| !parameter.is_secret())?;
        (!PLACEHOLDERS.iter().any(|placeholder| value.contains(placeholder))).then_some(value)
    }

    fn bind(&self, parameter: &Rc<Parameter>, prefix: &str) -> Cases {
        let value = match self.parameters.contains_key(&*parameter.name) {
            _ if parameter.is_secret() || (parameter.is_stored() && !self.from_cloudformation) => None,
            true => self.given(parameter),
            false => parameter.default().filter(|_| !parameter.is_stored()),
        };
        let declared = vec![parameter.clone()];
        let (declarations, inputs) =
            if parameter.is_stored() { (Vec::new(), declared) } else { (declared, Vec::new()) };
        let id = format!("{prefix}{}", parameter.name);
        let variable = Variable { id, value: value.map(|value| parameter.split(value)), declarations, inputs };
        Cases::always(parameter.holding(variable), &parameter.at)
    }

    pub(super) fn pseudo(&self, name: &str) -> Option<&str> {
        let partition = || {
            let region = self.region.as_deref()?;
            let found = PARTITIONS.iter().find(|(start, ..)| region.starts_with(start));
            Some(found.map_or(("aws", "amazonaws.com"), |(_, name, suffix)| (*name, *suffix)))
        };
        match name {
            "AWS::Region" => self.region.as_deref(),
            "AWS::AccountId" => self.account.as_deref(),
            "AWS::Partition" => Some(partition()?.0),
            "AWS::URLSuffix" => Some(partition()?.1),
            _ => None,
        }
    }
}

/// How a Region's name starts, its partition and its URL suffix.
const PARTITIONS: [(&str, &str, &str); 7] = [
    ("cn-", "aws-cn", "amazonaws.com.cn"),
    ("us-gov-", "aws-us-gov", "amazonaws.com"),
    ("eusc-", "aws-eusc", "amazonaws.eu"),
    ("us-iso-", "aws-iso", "c2s.ic.gov"),
    ("us-isob-", "aws-iso-b", "sc2s.sgov.gov"),
    ("eu-isoe-", "aws-iso-e", "cloud.adc-e.uk"),
    ("us-isof-", "aws-iso-f", "csp.hci.ic.gov"),
];

impl Parameter {
    pub(super) fn holding(&self, variable: Variable) -> Value {
        let variable = Rc::new(variable);
        if self.is_list() { Value::Items(variable) } else { Value::Text(Text::variable(variable)) }
    }
}

impl Scope {
    pub fn new(template: &Cursor, deployment: &Deployment) -> Self {
        Self::build(template, deployment.clone(), String::new(), Condition::TRUE, Vec::new(), |parameter| {
            deployment.bind(parameter, "")
        })
    }

    /// The scope of a nested stack that is created `when`, whose parameters hold what `passed` gives or else their defaults.
    pub fn nested(
        &self,
        stack: &str,
        when: &Condition,
        template: &Cursor,
        passed: impl Fn(&Parameter) -> Cases,
    ) -> Self {
        let prefix = format!("{}{stack}/", self.shared.prefix);
        let deployment =
            Deployment { parameters: BTreeMap::new(), from_cloudformation: false, ..self.deployment().clone() };
        let bind = |parameter: &Rc<Parameter>| match parameter.is_stored() {
            true => deployment.bind(parameter, &prefix),
            false => super::nested::receive(parameter, passed(parameter), &prefix),
        };
        Self::build(template, deployment.clone(), prefix.clone(), when.clone(), self.assumptions().to_vec(), bind)
    }

    fn build(
        template: &Cursor,
        deployment: Deployment,
        prefix: String,
        created: Condition,
        inherited: Vec<Condition>,
        bind: impl Fn(&Rc<Parameter>) -> Cases,
    ) -> Self {
        let parameters = Parameter::all(template).into_iter().map(|parameter| {
            let cases = bind(&parameter);
            (parameter.name.clone(), (parameter, cases))
        });
        let shared = Shared {
            template: template.clone(),
            deployment,
            prefix,
            parameters: parameters.collect(),
            created,
            inherited,
            assumptions: OnceCell::new(),
            conditions: RefCell::default(),
            condition_depth: Cell::new(0),
        };
        Self { shared: Rc::new(shared), locals: Vec::new() }
    }

    pub(super) fn with_local(&self, name: &str, cases: Cases) -> Self {
        let mut scope = self.clone();
        scope.locals.push((name.into(), cases));
        scope
    }

    pub fn template(&self) -> &Cursor {
        &self.shared.template
    }

    pub fn deployment(&self) -> &Deployment {
        &self.shared.deployment
    }

    pub fn parameters(&self) -> impl Iterator<Item = &Rc<Parameter>> {
        self.shared.parameters.values().map(|(parameter, _)| parameter)
    }

    pub fn parameter(&self, name: &str) -> Option<&Rc<Parameter>> {
        self.shared.parameters.get(name).map(|(parameter, _)| parameter)
    }

    /// A parameter's value in this deployment, as its items, if it is known.
    pub fn value_of(&self, parameter: &Parameter) -> Option<Vec<String>> {
        let (_, cases) = self.shared.parameters.get(&parameter.name)?;
        cases.known().map(|text| vec![text]).or_else(|| cases.known_list())
    }

    pub fn in_loop(&self) -> bool {
        !self.locals.is_empty()
    }

    /// What a parameter or a loop's variable holds.
    pub fn binding(&self, name: &str) -> Option<&Cases> {
        let local = self.locals.iter().rev().find(|(local, _)| &**local == name);
        local.map(|(_, cases)| cases).or_else(|| self.shared.parameters.get(name).map(|(_, cases)| cases))
    }

    /// What the `Rules` of this template and of its parents assert.
    fn assumptions(&self) -> &[Condition] {
        self.shared.assumptions.get_or_init(|| self.shared.inherited.iter().cloned().chain(self.rules()).collect())
    }

    /// Calls `visit` on the kinds of deployment where `goal` holds, until it returns something.
    /// `about` names further variables whose `Rules` matter.
    pub fn search<T>(
        &self,
        goal: &Condition,
        about: &[Rc<Variable>],
        visit: impl FnMut(&World) -> Result<Option<T>, Undecided>,
    ) -> Result<Option<T>, Undecided> {
        solve::search(goal, self.assumptions(), about, visit)
    }

    /// Whether `goal` holds in this or any other deployment of the template.
    pub fn can_hold(&self, goal: &Condition) -> Result<bool, Undecided> {
        if goal.known() == Some(true) {
            return Ok(true);
        }
        Ok(self.search(goal, &[], |_| Ok(Some(())))?.is_some())
    }
}
