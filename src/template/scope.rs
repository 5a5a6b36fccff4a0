//! What the names in a template stand for in one deployment.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use indexmap::IndexMap;

use super::assignment::Assignment;
use super::condition::Condition;
use super::cursor::Cursor;
use super::deployment::Deployment;
use super::parameter::Parameter;
use super::passing;
use super::solve::{self, Answer, Undecided};
use super::unrolled::{Locals, Unrolled};
use super::value::{Cases, Value};
use super::variable::Variable;

/// Evaluates expressions in one template. Clones share their work.
#[derive(Clone)]
pub struct Scope {
    pub(super) stack: Rc<Stack>,
    pub(super) locals: Locals,
}

type Bindings = IndexMap<Rc<str>, (Rc<Parameter>, Cases)>;

/// One template in one deployment, with all that has been worked out about it.
pub(super) struct Stack {
    pub template: Cursor,
    pub deployment: Deployment,
    /// Keeps the variables of a nested stack apart from its parent's.
    pub prefix: Rc<str>,
    parameters: Bindings,
    /// The parameters of the outermost stack that were given no value.
    left_to_deployer: Vec<Rc<Parameter>>,
    /// When its parents create this stack.
    pub created: Condition,
    /// What the `Rules` of its parents assert.
    inherited: Vec<Condition>,
    assumptions: OnceCell<Vec<Condition>>,
    pub unrolled: OnceCell<Unrolled>,
    pub conditions: RefCell<HashMap<String, Condition>>,
    pub condition_depth: Cell<usize>,
    /// The outputs of the nested stacks that have been [linked](Scope::link_outputs), by `Stack.Outputs.Name`.
    pub nested_outputs: RefCell<HashMap<String, Cases>>,
    /// The same stack for [`Scope::trusting_stored_values`], where that makes a difference.
    trusting: Option<Rc<Stack>>,
}

impl Stack {
    fn new(template: &Cursor, deployment: &Deployment, parameters: Bindings) -> Self {
        let declared = parameters.values().map(|(parameter, _)| parameter);
        Self {
            left_to_deployer: declared.filter(|parameter| deployment.given(parameter).is_none()).cloned().collect(),
            template: template.clone(),
            deployment: deployment.clone(),
            prefix: Rc::default(),
            parameters,
            created: Condition::TRUE,
            inherited: Vec::new(),
            assumptions: OnceCell::new(),
            unrolled: OnceCell::new(),
            conditions: RefCell::default(),
            condition_depth: Cell::new(0),
            nested_outputs: RefCell::default(),
            trusting: None,
        }
    }
}

fn bind(parameters: &[Rc<Parameter>], value: impl Fn(&Rc<Parameter>) -> Cases) -> Bindings {
    parameters.iter().map(|parameter| (parameter.name.clone(), (parameter.clone(), value(parameter)))).collect()
}

impl Scope {
    pub fn new(template: &Cursor, deployment: &Deployment) -> Self {
        let parameters = Parameter::all(template);
        let cautious = |parameter: &Rc<Parameter>| {
            passing::own(parameter, deployment.value_of(parameter, template), &Rc::default())
        };
        let mut stack = Stack::new(template, deployment, bind(&parameters, cautious));
        if deployment.from_cloudformation && parameters.iter().any(|parameter| parameter.is_stored()) {
            let trusting = |parameter: &Rc<Parameter>| match deployment.given(parameter) {
                Some(value) if parameter.is_stored() => passing::own(parameter, Some(value.into()), &Rc::default()),
                _ => cautious(parameter),
            };
            stack.trusting = Some(Self::of(Stack::new(template, deployment, bind(&parameters, trusting))).stack);
        }
        Self::of(stack)
    }

    /// The scope of a nested stack that is created `when`. Its parameters hold what `passed` gives, or their defaults.
    pub fn nested(
        &self,
        name: &str,
        when: &Condition,
        template: &Cursor,
        passed: impl Fn(&Parameter) -> Cases,
    ) -> Self {
        let prefix = Rc::from(format!("{}{name}/", self.stack.prefix));
        let deployment =
            Deployment { parameters: BTreeMap::new(), from_cloudformation: false, ..self.deployment().clone() };
        let parameters = bind(&Parameter::all(template), |parameter| {
            if parameter.is_stored() {
                passing::own(parameter, None, &prefix)
            } else {
                passing::receive(parameter, passed(parameter), &prefix)
            }
        });
        Self::of(Stack {
            prefix,
            left_to_deployer: self.stack.left_to_deployer.clone(),
            created: when.clone(),
            inherited: self.assumptions().to_vec(),
            ..Stack::new(template, &deployment, parameters)
        })
    }

    /// Makes the outputs of a nested stack evaluate to what its template says, and no longer to unknowns.
    pub fn link_outputs(&self, name: &str, child: &Self) {
        for output in child.outputs() {
            let Some(value) = output.at.get("Value") else { continue };
            let cases = output.scope.evaluate(&value);
            if cases.0.iter().all(|case| matches!(case.value, Value::Text(_))) {
                self.stack.nested_outputs.borrow_mut().insert(format!("{name}.Outputs.{}", output.name), cases);
            }
        }
    }

    fn of(stack: Stack) -> Self {
        let scope = Self { stack: Rc::new(stack), locals: Locals::default() };
        let unrolled = scope.unroll();
        scope.stack.unrolled.get_or_init(|| unrolled);
        // What a loop's collection asked about was answered without the conditions that loops define.
        scope.stack.conditions.borrow_mut().clear();
        scope
    }

    /// The same scope, but that a Parameter Store parameter has the value that CloudFormation sent to the macro.
    ///
    /// That may be the parameter's name and not what is stored under it, so nothing is judged by it.
    /// It serves only where the expansion cannot be made without a value.
    pub fn trusting_stored_values(&self) -> Self {
        Self { stack: self.stack.trusting.as_ref().unwrap_or(&self.stack).clone(), locals: self.locals.clone() }
    }

    /// The same deployment with the template's expansion in its place. The parameters and `Rules` stay the same.
    pub fn of_expansion(&self, expansion: &Cursor) -> Self {
        let own = &self.stack;
        Self::of(Stack {
            prefix: own.prefix.clone(),
            left_to_deployer: own.left_to_deployer.clone(),
            created: own.created.clone(),
            assumptions: OnceCell::from(self.assumptions().to_vec()),
            ..Stack::new(expansion, &own.deployment, own.parameters.clone())
        })
    }

    pub(super) fn with_locals(&self, locals: Locals) -> Self {
        Self { stack: self.stack.clone(), locals }
    }

    /// Whether a parent stack passes this one its parameters.
    pub fn is_nested(&self) -> bool {
        !self.stack.prefix.is_empty()
    }

    /// The logical ids that lead to this stack, each followed by `/`. It is empty for the outermost stack.
    pub fn path(&self) -> &Rc<str> {
        &self.stack.prefix
    }

    /// When the stack is created. Only a nested stack has a condition.
    pub fn created(&self) -> &Condition {
        &self.stack.created
    }

    pub fn template(&self) -> &Cursor {
        &self.stack.template
    }

    pub fn deployment(&self) -> &Deployment {
        &self.stack.deployment
    }

    pub fn parameters(&self) -> impl Iterator<Item = &Rc<Parameter>> {
        self.stack.parameters.values().map(|(parameter, _)| parameter)
    }

    pub fn parameter(&self, name: &str) -> Option<&Rc<Parameter>> {
        self.stack.parameters.get(name).map(|(parameter, _)| parameter)
    }

    /// Whether a parameter is one of the outermost stack's, and this run was given no value for it.
    pub fn is_left_to_deployer(&self, parameter: &Rc<Parameter>) -> bool {
        parameter.is_among(&self.stack.left_to_deployer)
    }

    /// A parameter's value in this deployment, as its items, if it is known.
    pub fn value_of(&self, parameter: &Parameter) -> Option<Vec<String>> {
        let (_, cases) = self.stack.parameters.get(&parameter.name)?;
        cases.known().map(|text| vec![text]).or_else(|| cases.known_list())
    }

    /// A variable that keeps the macro from ever knowing a value, whatever the parameters are.
    pub fn unknown_to_macro(&self, cases: &Cases) -> Option<Rc<Variable>> {
        let needed: Vec<_> = match cases.current() {
            Some(Value::Text(text)) => text.variables().cloned().collect(),
            Some(_) => Vec::new(),
            None => cases.0.iter().flat_map(|case| case.when.given_values().variables()).collect(),
        };
        // A nested stack's macro runs once its parent has real values to pass.
        needed.into_iter().find(|variable| {
            variable.known().is_none() && variable.kind.comes_after_macro() && !self.is_passed_in(variable)
        })
    }

    /// Whether a variable reaches this stack through one of its parameters.
    fn is_passed_in(&self, variable: &Variable) -> bool {
        let mut passed = self.stack.parameters.values().flat_map(|(_, cases)| cases.variables());
        passed.any(|passed| passed.id == variable.id)
    }

    /// Whether this is inside a loop that has not been unrolled.
    pub fn in_loop(&self) -> bool {
        self.locals.in_open_loop
    }

    /// What a parameter or a loop's variable holds.
    pub fn binding(&self, name: &str) -> Option<&Cases> {
        match self.locals.bindings.iter().rfind(|(local, _)| &**local == name) {
            Some((_, cases)) => Some(cases),
            None => self.stack.parameters.get(name).map(|(_, cases)| cases),
        }
    }

    /// What the `Rules` of this template and of its parents assert.
    pub fn assumptions(&self) -> &[Condition] {
        self.stack.assumptions.get_or_init(|| {
            let own = self.assertions().into_iter().map(|assertion| assertion.holds.given_fixed_values());
            self.stack.inherited.iter().cloned().chain(own).collect()
        })
    }

    /// Calls `visit` on the assignments where `goal` holds, until it returns something.
    /// `about` names further variables whose `Rules` matter.
    pub fn search<T>(
        &self,
        goal: &Condition,
        about: &[Rc<Variable>],
        visit: impl FnMut(&Assignment) -> Result<Option<T>, Undecided>,
    ) -> Result<Option<T>, Undecided> {
        solve::search(goal, self.assumptions(), about, visit)
    }

    /// Whether `goal` holds in this or any other deployment of the template.
    pub fn can_hold(&self, goal: &Condition) -> Answer {
        solve::can_hold(goal, self.assumptions())
    }
}
