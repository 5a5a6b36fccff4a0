//! What a parameter holds: its own value, or in a nested stack what the parent passes.

use std::rc::Rc;

use super::parameter::Parameter;
use super::text::Text;
use super::value::{Case, Cases, Value};
use super::variable::{Origin, Unknown, Variable};

/// Cases can double at each level. With more than these, a value is followed for this deployment alone.
const MOST_CASES: usize = 64;

/// A parameter as a variable of its own stack.
pub(super) fn own(parameter: &Rc<Parameter>, value: Option<String>, stack: &Rc<str>) -> Cases {
    let mut variable = unknown(parameter, stack);
    variable.value = value.map(|value| parameter.split(&value));
    if parameter.is_stored() {
        // Its constraints are on the name in Parameter Store, and say nothing about the value.
        variable.kind = Unknown::StoredParameter;
        variable.inputs.push(parameter.clone());
    } else {
        variable.declarations.push(parameter.clone());
    }
    Cases::always(value_of(parameter, variable), &parameter.at)
}

/// What a nested stack's parameter holds when its parent passes this.
pub(super) fn receive(parameter: &Rc<Parameter>, passed: Cases, stack: &Rc<str>) -> Cases {
    let own = unknown(parameter, stack);
    if parameter.is_secret() {
        // The passed text must not show in the variable's id, which messages print.
        return Cases::always(new_variable(parameter, own, None, passed.ingredients()), &parameter.at);
    }
    if passed.0.len() > MOST_CASES {
        return Cases::always(new_variable(parameter, own, passed.known(), passed.ingredients()), &parameter.at);
    }
    let received = passed.0.into_iter().map(|case| {
        let value = match (&case.value, parameter.default()) {
            (Value::Text(text), _) => narrowed(parameter, text, &own, &case),
            (Value::Absent, Some(default)) => narrowed(parameter, &Text::literal(default), &own, &case),
            _ => new_variable(parameter, own.clone(), None, Cases(vec![case.clone()]).ingredients()),
        };
        Case { value, ..case }
    });
    Cases(received.collect())
}

/// The passed text under the parameter's constraints, since CloudFormation refuses what they refuse.
fn narrowed(parameter: &Rc<Parameter>, text: &Text, own: &Variable, case: &Case) -> Value {
    if let Some(literal) = text.as_literal() {
        if parameter.refuses(literal) {
            return new_variable(parameter, own.clone(), None, Vec::new());
        }
        if parameter.is_list() {
            let item = |item: &String| Cases::always(Value::Text(Text::literal(item)), &case.at);
            return Value::List(Rc::new(parameter.split(literal).iter().map(item).collect()));
        }
        return Value::Text(text.clone());
    }
    if !parameter.is_list() && !has_constraints(parameter) {
        return Value::Text(text.clone());
    }
    match text.as_variable() {
        Some(passed) if !parameter.is_list() => {
            let mut variable = Variable::clone(passed);
            variable.declarations.push(parameter.clone());
            value_of(parameter, variable)
        }
        _ => {
            let in_this_case = Variable { id: format!("{}={}", own.id, case.at.path).into(), ..own.clone() };
            new_variable(parameter, in_this_case, text.known(), text.parameters())
        }
    }
}

fn unknown(parameter: &Parameter, stack: &Rc<str>) -> Variable {
    let origin = Origin::Parameter { stack: stack.clone(), name: parameter.name.clone() };
    Variable::new(format!("{stack}{}", parameter.name), Unknown::Parameter, origin)
}

fn has_constraints(parameter: &Parameter) -> bool {
    parameter.constraints().next().is_some() || !matches!(parameter.kind(), "String" | "CommaDelimitedList")
}

/// A variable of the child's own. Only the child's declaration says what it can be.
fn new_variable(parameter: &Rc<Parameter>, own: Variable, known: Option<String>, inputs: Vec<Rc<Parameter>>) -> Value {
    let value = known.map(|value| parameter.split(&value));
    let mut variable = Variable { value, inputs, ..own };
    if has_constraints(parameter) {
        variable.declarations.push(parameter.clone());
    } else {
        variable.inputs.push(parameter.clone());
    }
    value_of(parameter, variable)
}

fn value_of(parameter: &Parameter, variable: Variable) -> Value {
    let variable = Rc::new(variable);
    if parameter.is_list() { Value::Items(variable) } else { Value::Text(Text::variable(variable)) }
}
