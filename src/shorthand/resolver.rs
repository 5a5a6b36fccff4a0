//! The state of resolving one node group, and what every step of it needs.

use std::rc::Rc;

use super::PROPERTY;
use super::body::Bodies;
use super::budget::{self, Budget};
use super::declared::Declared;
use super::item::invalid;
use super::library::{Fault, Library};
use super::settings::Settings;
use super::sources::Sources;
use crate::limits;
use crate::model::{Action, Finding, Gate, Group, Keyword, Rule};
use crate::template::suggest::one_of;
use crate::template::{Condition, Cursor, Parameter, Resource, Scope, Site};

/// What lasts from one node group to the next.
pub struct Shared<'a> {
    pub library: &'a dyn Library,
    pub declared: Declared,
    pub sources: Sources,
    pub bodies: Bodies,
    pub budget: Budget,
    pub findings: Vec<Finding>,
}

impl<'a> Shared<'a> {
    pub fn new(library: &'a dyn Library, scope: &Scope, resources: &[Resource]) -> Self {
        Self {
            library,
            declared: Declared::new(scope, resources),
            sources: Sources::default(),
            bodies: Bodies::default(),
            budget: Budget::default(),
            findings: Vec::new(),
        }
    }
}

pub struct Resolver<'a, 'b> {
    pub shared: &'b mut Shared<'a>,
    pub resource: Resource,
    pub settings: Settings,
    pub chosen_by: Vec<Rc<Parameter>>,
    /// How many actions have been left out.
    pub gaps: usize,
}

impl<'a, 'b> Resolver<'a, 'b> {
    pub fn new(shared: &'b mut Shared<'a>, resource: Resource, settings: Settings) -> Self {
        Self { shared, resource, settings, chosen_by: Vec::new(), gaps: 0 }
    }

    pub fn group(mut self, at: Cursor) -> Group {
        let is_shorthand = super::is_shorthand(&at);
        let caching = self.settings.get("ScriptCachingPolicy").filter(|_| is_shorthand);
        let actions = self.actions(&at).unwrap_or_else(|fault| {
            self.leave_out(fault, &[]);
            Vec::new()
        });
        caching.iter().for_each(|policy| self.check_names(policy, &[]));
        if self.shared.budget.is_spent() {
            let message = format!("the actions expand past the limit of {} bytes", limits::OUTPUT_BYTES);
            let help = "use specs fewer times, or move node groups into a nested stack";
            self.report(Finding::new(Rule::LimitExceeded, &at, message, help).blocking(), &[]);
        }
        let Self { resource, chosen_by, gaps, .. } = self;
        Group { resource, at, is_shorthand, actions, caching, chosen_by, complete: gaps == 0 }
    }

    fn actions(&mut self, at: &Cursor) -> Result<Vec<Action>, Fault> {
        check_depth(at, at.if_depth())?;
        let mut actions = Vec::new();
        for (gate, value) in Gate::default().values(at) {
            match (value.as_list(), value.as_map()) {
                (Some(_), _) => actions.extend(self.shorthand(&value, gate)),
                (_, Some(_)) => actions.extend(self.native(&value, &gate)),
                _ => {
                    let message = format!("`{PROPERTY}` is {}", value.describe());
                    return Err(invalid(&value, message, "write a list of actions, or a mapping with `Stages`").into());
                }
            }
        }
        Ok(actions)
    }

    pub fn scope(&self) -> &Scope {
        &self.resource.scope
    }

    /// When something behind this gate runs.
    pub fn when(&self, gate: &Gate) -> Condition {
        self.resource.when().and(&gate.formula(self.scope()))
    }

    /// `via` is the uses of the specs that the finding is in.
    pub fn report(&mut self, finding: Finding, via: &[Site]) {
        self.shared.budget.work(budget::FINDING);
        self.shared.findings.push(finding.in_group(&self.resource.name).through(via));
    }

    pub fn leave_out(&mut self, fault: Fault, via: &[Site]) {
        self.gaps += 1;
        if let Fault::Found(finding) = fault {
            self.report(*finding, via);
        }
    }

    pub fn check_names(&mut self, expression: &Cursor, via: &[Site]) {
        for finding in self.shared.declared.faults(expression, self.scope()) {
            self.report(finding, via);
        }
    }

    /// A string that decides the shape of the output, so that its parameters must keep their values.
    pub fn chosen(&mut self, at: &Cursor, what: &str) -> Result<String, Fault> {
        if at.as_call().is_none() {
            let not_text = || invalid(at, format!("{what} is {}", at.describe()), "write a string").into();
            return at.spelling().map(String::from).ok_or_else(not_text);
        }
        let cases = self.scope().evaluate(at);
        let text = cases.known().ok_or_else(|| self.unknown(at, what))?;
        self.chosen_by.extend(cases.parameters());
        Ok(text)
    }

    pub fn keyword<K: Keyword>(&mut self, at: &Cursor, key: &str) -> Result<K, Fault> {
        let word = self.chosen(at, &format!("`{key}`"))?;
        K::from_word(&word)
            .ok_or_else(|| invalid(at, format!("`{word}` is not a value of `{key}`"), one_of(&word, K::WORDS)).into())
    }

    /// Says why a value that is needed now is not known.
    pub fn unknown(&self, at: &Cursor, what: &str) -> Finding {
        let scope = self.scope();
        if let Some(undefined) = self.shared.declared.faults(at, scope).pop() {
            return undefined.blocking();
        }
        let parameters = scope.evaluate(at).parameters();
        let finding =
            |cause: &str, help: &str| Finding::new(Rule::UnresolvedSource, at, format!("{what} {cause}"), help);
        if let Some(secret) = parameters.iter().find(|parameter| parameter.is_secret()) {
            let cause = format!("depends on `{}`, which is NoEcho", secret.name);
            return finding(&cause, "use a parameter without NoEcho: the value shows in the expansion").blocking();
        }
        let unset =
            parameters.iter().map(|parameter| &**parameter).find(|parameter| scope.value_of(parameter).is_none());
        let finding = match unset {
            Some(Parameter { name, .. }) if scope.deployment().from_cloudformation => finding(
                &format!("depends on `{name}`, which has no value yet"),
                "pass it a value that needs no resource, or make the change set without nested stacks",
            ),
            Some(Parameter { name, .. }) => finding(
                &format!("depends on `{name}`, whose value is not known"),
                &format!("pass --parameter {name}=VALUE, or give it a default"),
            ),
            None => finding(
                "is not known before the stack is created",
                "build it from parameters and literals, not resources or loop variables; for AWS::Region pass --region",
            ),
        };
        match self.shared.library.only_checks() {
            true => Finding { rule: Rule::UnverifiedScript, severity: Rule::UnverifiedScript.severity(), ..finding },
            false => finding.blocking(),
        }
    }
}

pub fn check_depth(at: &Cursor, depth: usize) -> Result<(), Fault> {
    if depth <= limits::IF_DEPTH {
        return Ok(());
    }
    let message = format!("conditions are nested deeper than the limit of {}", limits::IF_DEPTH);
    Err(Finding::new(Rule::LimitExceeded, at, message, "combine them under `Conditions`").blocking().into())
}
