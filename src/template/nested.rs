//! What a nested stack's parameter holds, given what its parent passes.

use std::rc::Rc;

use super::cursor::Cursor;
use super::parameter::Parameter;
use super::value::{Case, Cases, Text, Value, Variable};

/// Cases can double at each level. With more than these, a value is followed for this deployment alone.
const MOST_CASES: usize = 64;

impl Parameter {
    /// The constraints that the declaration spells out, as opposed to those of its type.
    pub fn constraints(&self) -> impl Iterator<Item = Cursor> {
        let keys = ["AllowedValues", "AllowedPattern", "MinLength", "MaxLength", "MinValue", "MaxValue"];
        keys.into_iter().filter_map(|key| self.at.get(key))
    }
}

pub(super) fn receive(parameter: &Rc<Parameter>, passed: Cases, prefix: &str) -> Cases {
    let id = format!("{prefix}{}", parameter.name);
    // Its value stays out of the variable's id too, which messages show.
    if parameter.is_secret() || passed.0.len() > MOST_CASES {
        let known = passed.known().filter(|_| !parameter.is_secret());
        return Cases::always(anew(parameter, id, known, passed.ingredients()), &parameter.at);
    }
    let received = passed.0.into_iter().map(|case| {
        let value = match (&case.value, parameter.default()) {
            (Value::Text(text), _) => hold(parameter, text, &id, &case),
            (Value::Absent, Some(default)) => hold(parameter, &Text::literal(default), &id, &case),
            _ => anew(parameter, id.clone(), None, Cases(vec![case.clone()]).ingredients()),
        };
        Case { value, ..case }
    });
    Cases(received.collect())
}

/// CloudFormation refuses what the parameter's constraints refuse, so they narrow what was passed.
fn hold(parameter: &Rc<Parameter>, text: &Text, id: &str, case: &Case) -> Value {
    let is_refused =
        |value: &str| parameter.split(value).iter().any(|item| matches!(parameter.breach(item), Ok(Some(_))));
    match (text.as_literal(), text.as_variable()) {
        (Some(literal), _) if is_refused(literal) => anew(parameter, id.into(), None, Vec::new()),
        (Some(literal), _) if parameter.is_list() => {
            let item = |item: &String| Cases::always(Value::Text(Text::literal(item)), &case.at);
            Value::List(Rc::new(parameter.split(literal).iter().map(item).collect()))
        }
        (Some(_), _) => Value::Text(text.clone()),
        _ if !parameter.is_list() && !is_narrow(parameter) => Value::Text(text.clone()),
        (_, Some(passed)) if !parameter.is_list() => parameter.holding(Variable {
            id: passed.id.clone(),
            value: passed.value.clone(),
            declarations: passed.declarations.iter().chain([parameter]).cloned().collect(),
            inputs: passed.inputs.clone(),
        }),
        _ => anew(parameter, format!("{id}={}", case.at.path), text.known(), text.parameters()),
    }
}

fn is_narrow(parameter: &Parameter) -> bool {
    parameter.constraints().next().is_some() || !matches!(parameter.kind(), "String" | "CommaDelimitedList")
}

/// A variable of the child's own, of which only its declaration says what it can be.
fn anew(parameter: &Rc<Parameter>, id: String, known: Option<String>, mut inputs: Vec<Rc<Parameter>>) -> Value {
    let mut declarations = Vec::new();
    if is_narrow(parameter) { &mut declarations } else { &mut inputs }.push(parameter.clone());
    parameter.holding(Variable { id, value: known.map(|value| parameter.split(&value)), declarations, inputs })
}
