//! Makes a side of a stack that CloudFormation holds.
//!
//! Values that flow between stacks stay variables, as on the other side, so that the two can be compared. What the
//! stack tells of them goes in `Side::deployed_values`.

use super::side::{Parent, Side, Stack};
use super::unknowns::joint_id;
use crate::cloudformation::{DeployedParameter, DeployedStack};
use crate::engine::Template;
use crate::engine::stack_template::children_in_order;
use crate::rules::nested::passed_to;
use crate::template::{
    Cases, Deployment, MASKED, NESTED_STACK, NODE_GROUP, Parameter, Resource, Scope, Text, Unknown, Value,
};

impl Side {
    pub fn of_deployed(stack: &DeployedStack) -> Self {
        let mut side = Self::default();
        side.add_deployed(stack, &Parent::Deployer(&deployment_of(stack)));
        side
    }

    /// Adds a stack and all that are below it, and returns its scope.
    fn add_deployed(&mut self, deployed: &DeployedStack, parent: &Parent) -> Scope {
        let stack = Stack::new(&deployed.template.root, parent);
        let (scope, path) = (stack.scope.clone(), stack.scope.path().clone());
        self.learn_own_values(deployed, &scope);
        for (name, resource) in &deployed.resources {
            let is_seen = stack.resources.get(name.as_str()).is_some_and(|it| it.when().known() != Some(false));
            if !is_seen && [NODE_GROUP, NESTED_STACK].contains(&resource.kind.as_str()) {
                let why = "the stack has it, although its template and parameters do not seem to create it";
                self.unseen.insert(format!("{path}{name}"), why.into());
            }
        }
        self.stacks.insert(path, stack);

        for child in children_in_order(&scope) {
            let Some(deployed) = deployed.children.get(&*child.name) else { continue };
            self.learn_passed_values(&child, deployed);
            let passed = |parameter: &Parameter| passed_value(&child, parameter, deployed);
            let inner = self.add_deployed(deployed, &Parent::Stack(&child, &passed));
            scope.link_outputs(&child.name, &inner);
        }
        scope
    }

    fn learn_own_values(&mut self, deployed: &DeployedStack, scope: &Scope) {
        let mut values = vec![("AWS::StackName", &deployed.name), ("AWS::StackId", &deployed.id)];
        for (name, parameter) in &deployed.parameters {
            let is_secret = scope.parameter(name).is_some_and(|declared| declared.is_secret());
            if let (Some(resolved), false) = (&parameter.resolved, is_secret) {
                values.push((name, resolved));
            }
        }
        for (name, resource) in &deployed.resources {
            values.extend(resource.physical_id.as_ref().map(|id| (name.as_str(), id)));
        }
        for (name, value) in values {
            self.deployed_values.insert(format!("{}{name}", scope.path()).into(), value.clone());
        }
    }

    /// A child's parameter tells the value of an attribute or an import that its parent passes as it is.
    fn learn_passed_values(&mut self, stack: &Resource, child: &DeployedStack) {
        for (name, parameter) in &child.parameters {
            let passed = passed_to(stack, name);
            if let (Some(Value::Text(text)), Some(value)) = (passed.current(), &parameter.value)
                && let Some(variable) = text.as_variable()
                && matches!(variable.kind, Unknown::Attribute(_) | Unknown::Import)
                && variable.secret_parameter().is_none()
            {
                self.deployed_values.entry(joint_id(variable)).or_insert_with(|| value.clone());
            }
        }
    }
}

/// The values that the stack has, which an update keeps unless it is given others.
pub fn deployment_of(stack: &DeployedStack) -> Deployment {
    let value = |parameter: &DeployedParameter| parameter.value.clone().unwrap_or_else(|| MASKED.into());
    Deployment {
        parameters: stack.parameters.iter().map(|(name, parameter)| (name.clone(), value(parameter))).collect(),
        region: Some(stack.region.clone()),
        account: stack.account.clone(),
        from_cloudformation: false,
    }
}

/// Notes on where the stack's own values may not be those that the user expects NEW to have.
pub fn notes_on_kept_values(stack: &DeployedStack, new: &Template, given: &Deployment) -> Vec<String> {
    let mut notes = Vec::new();
    if stack.is_nested {
        notes.push("this is a nested stack, and an update of its parent may pass it other values: compare that".into());
    }
    for parameter in Parameter::all(&new.document.root) {
        let name = &*parameter.name;
        let old_default = stack.template.root.dig(&["Parameters", name, "Default"]);
        if let (Some(default), Some(own)) = (parameter.default(), stack.parameters.get(name))
            && old_default.as_ref().and_then(|at| at.as_scalar()) != Some(default)
            && own.value.as_deref() != Some(default)
            && !given.parameters.contains_key(name)
        {
            notes.push(format!(
                "`{name}` has a new default, and keeps the stack's value: pass --parameter to change it"
            ));
        }
    }
    notes
}

/// What a child's parameter holds. Where the parent's template gives a plain value, the child's own beats it, since
/// someone may have updated the child directly.
fn passed_value(stack: &Resource, parameter: &Parameter, child: &DeployedStack) -> Cases {
    let passed = passed_to(stack, &parameter.name);
    let is_plain = match passed.current() {
        Some(Value::Absent) => true,
        Some(Value::Text(text)) => text.known().is_some_and(|text| Unknown::dynamic_reference(&text).is_none()),
        _ => false,
    };
    match child.parameters.get(&*parameter.name).and_then(|own| own.value.as_deref()) {
        Some(own) if is_plain && passed.known().as_deref() != Some(own) => {
            Cases::always(Value::Text(Text::literal(own)), &stack.at)
        }
        _ => passed,
    }
}
