//! The state of resolving one node group. The steps are functions in the modules beside this one.

use std::collections::HashSet;
use std::rc::Rc;

use super::budget::{self, Budget};
use super::cache::Cache;
use super::declared::Declared;
use super::error::{ResolveError, included, invalid, not_given};
use super::provider::ManifestProvider;
use super::settings::Settings;
use crate::limits;
use crate::model::{Finding, Gate, Keyword, Rule, Severity};
use crate::template::suggest::one_of;
use crate::template::{Condition, Cursor, Parameter, Path, Resource, Scope, Site, Unknown, Value, names};

/// What resolving has found wrong or lacking.
#[derive(Default)]
pub struct Problems {
    pub findings: Vec<Finding>,
    /// See [`ResolveError::NotGiven`].
    pub not_given: Vec<Finding>,
}

pub struct Resolver<'a> {
    pub provider: &'a dyn ManifestProvider,
    pub declared: &'a Declared,
    pub cache: &'a mut Cache,
    pub budget: &'a mut Budget,
    pub problems: &'a mut Problems,
    pub resource: Resource,
    /// The same node group with [`Scope::trusting_stored_values`], for the values that shape the expansion.
    pub trusted: Resource,
    pub settings: Settings,
    /// For a group that a loop has made: the places of the locations that can be pinned in the loop's body.
    pub pinnable: Option<&'a HashSet<Path>>,
    /// The parameters whose values chose a script, a stage or a place.
    pub chosen_by: Vec<Rc<Parameter>>,
    /// How many actions have been left out.
    pub gaps: usize,
}

impl Resolver<'_> {
    pub fn scope(&self) -> &Scope {
        &self.resource.scope
    }

    /// When something behind this gate runs.
    pub fn when(&self, gate: &Gate) -> Condition {
        self.resource.when().and(&gate.formula(self.scope()))
    }

    /// The same, by the values that shape the expansion.
    pub fn trusted_when(&self, gate: &Gate) -> Condition {
        self.trusted.when().and(&gate.formula(&self.trusted.scope))
    }

    /// Keeps a finding. `via` is the uses of the specs that it is in.
    pub fn report(&mut self, finding: Finding, via: &[Site]) {
        self.budget.work(budget::FINDING);
        self.problems.findings.push(finding.in_group(&self.resource.name).through(via));
    }

    /// Reports an error that leaves its action in place, as in a native block.
    pub fn report_error(&mut self, error: ResolveError, via: &[Site]) {
        match error {
            ResolveError::Invalid(findings) => {
                for finding in findings {
                    self.report(finding, via);
                }
            }
            ResolveError::NotGiven(finding) => {
                self.budget.work(budget::FINDING);
                self.problems.not_given.push(finding.in_group(&self.resource.name).through(via));
            }
            ResolveError::InSource(shared) => {
                if self.cache.reported.insert(Rc::as_ptr(&shared)) {
                    self.report_error(ResolveError::clone(&shared), via);
                }
            }
            ResolveError::OverBudget => {}
        }
    }

    /// Reports an error that costs an action. A list that has lost one must never be written out,
    /// so no template can ignore the error.
    pub fn leave_out(&mut self, mut error: ResolveError, via: &[Site]) {
        self.gaps += 1;
        if let ResolveError::Invalid(findings) = &mut error {
            for finding in findings {
                finding.severity = Severity::Error;
                finding.blocking = true;
            }
        }
        self.report_error(error, via);
    }

    pub fn check_budget(&self) -> Result<(), ResolveError> {
        if self.budget.is_spent() { Err(ResolveError::OverBudget) } else { Ok(()) }
    }

    /// Reports each name in an expression that the template does not declare.
    pub fn check_names(&mut self, expression: &Cursor, via: &[Site]) {
        for finding in self.declared.undeclared(expression, self.scope()) {
            self.report(finding, via);
        }
    }

    /// The value of a string that decides the shape of the output. Its parameters must then keep their values.
    pub fn choose(&mut self, at: &Cursor, what: &str) -> Result<String, ResolveError> {
        if at.as_call().is_none() {
            return match at.spelling() {
                Some(text) => Ok(text.into()),
                None => Err(invalid(at, format!("{what} is {}", at.describe()), "write a string").into()),
            };
        }
        let cases = self.trusted.scope.evaluate(at);
        if matches!(cases.current(), Some(Value::List(_) | Value::Items(_))) {
            return Err(
                invalid(at, format!("{what} is a list"), "write a string, or pick one with `Fn::Select`").into()
            );
        }
        let Some(text) = cases.known() else { return Err(self.unknown(at, what)) };
        self.chosen_by.extend(cases.parameters());
        Ok(text)
    }

    /// The same for an expression that gives a string, or a list of them.
    pub fn choose_several(&mut self, at: &Cursor, what: &str) -> Result<Vec<String>, ResolveError> {
        let cases = self.trusted.scope.evaluate(at);
        if at.as_call().is_none() || !matches!(cases.current(), Some(Value::List(_) | Value::Items(_))) {
            return Ok(vec![self.choose(at, what)?]);
        }
        let Some(texts) = cases.known_list() else { return Err(self.unknown(at, what)) };
        self.chosen_by.extend(cases.parameters());
        Ok(texts)
    }

    pub fn choose_keyword<K: Keyword>(&mut self, at: &Cursor, key: &str) -> Result<K, ResolveError> {
        let word = self.choose(at, &format!("`{key}`"))?;
        K::from_word(&word).ok_or_else(|| {
            let finding = invalid(at, format!("`{word}` is not a value of `{key}`"), one_of(&word, K::WORDS));
            ResolveError::from(finding).made_from(&self.scope().evaluate(at).ingredients())
        })
    }

    /// Says why a value that is needed now is not known.
    pub fn unknown(&self, at: &Cursor, what: &str) -> ResolveError {
        let scope = &self.trusted.scope;
        if let Some(undeclared) = self.declared.undeclared(at, scope).pop() {
            return undeclared.blocking().into();
        }
        let cases = scope.evaluate(at);
        let refuse = |cause: &str, help: &str| {
            ResolveError::from(Finding::new(Rule::UnresolvedSource, at, format!("{what} {cause}"), help).blocking())
        };
        let mut parameters = Vec::new();
        names::each(at, &mut |used| parameters.extend(scope.parameter(&used.name).cloned()));
        parameters.extend(cases.parameters());

        if let Some(secret) = parameters.iter().find(|parameter| parameter.is_secret()) {
            let cause = format!("depends on `{}`, which is NoEcho", secret.name);
            return refuse(&cause, "use a parameter without NoEcho: the value shows in the expansion");
        }
        if let Some(variable) = scope.unknown_to_macro(&cases) {
            let cause = format!("is not known before the stack is created: it depends on {}", variable.describe());
            return refuse(&cause, "build it from parameters and literals, not resources or loop variables");
        }
        if cases.variables().iter().any(|variable| variable.kind == Unknown::Include) {
            return included(at, what);
        }
        match parameters.iter().find(|parameter| scope.value_of(parameter).is_none()).map(|unset| &unset.name) {
            Some(name) if scope.deployment().from_cloudformation => {
                let help = "pass it a value that needs no resource, or make the change set without nested stacks";
                not_given(at, what, &format!("depends on `{name}`, which has no value yet"), help)
            }
            Some(name) => {
                let help = format!("pass --parameter {name}=VALUE, or give it a default");
                not_given(at, what, &format!("depends on `{name}`, whose value is not known"), &help)
            }
            None => {
                let help = "build it from parameters and literals; for AWS::Region pass --region";
                not_given(at, what, "is not known before the stack is created", help)
            }
        }
    }
}

pub fn check_depth(at: &Cursor, depth: usize) -> Result<(), ResolveError> {
    if depth <= limits::IF_DEPTH {
        return Ok(());
    }
    let message = format!("conditions are nested deeper than the limit of {}", limits::IF_DEPTH);
    Err(Finding::new(Rule::LimitExceeded, at, message, "combine them under `Conditions`").blocking().into())
}
