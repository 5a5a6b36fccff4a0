//! What a nested stack's parameter holds, given what its parent passes.

use std::rc::Rc;

use super::parameter::Parameter;
use super::value::{Case, Cases, Text, Value, Variable};

pub(super) fn receive(parameter: &Rc<Parameter>, passed: Option<Cases>, prefix: &str) -> Cases {
    let passed = passed.unwrap_or_else(|| Cases::always(Value::Absent, &parameter.at));
    let received = passed.0.into_iter().map(|case| {
        let text = match (&case.value, parameter.default()) {
            (Value::Text(text), _) => Some(text.clone()),
            (Value::Absent, Some(default)) => Some(Text::literal(default)),
            _ => None,
        };
        let id = format!("{prefix}{}", parameter.name);
        let value = match text {
            Some(text) => hold(parameter, &text, &id, &case),
            None => parameter.holding(Variable::unknown(id)),
        };
        Case { value, ..case }
    });
    Cases(received.collect())
}

/// CloudFormation refuses what the parameter's constraints refuse, so they narrow what was passed.
fn hold(parameter: &Rc<Parameter>, text: &Text, id: &str, case: &Case) -> Value {
    let id = format!("{id}={text}");
    if parameter.is_secret() {
        return parameter.holding(Variable { inputs: vec![parameter.clone()], ..Variable::unknown(id) });
    }
    let constrained = ["AllowedPattern", "AllowedValues", "MinLength", "MaxLength"]
        .iter()
        .any(|key| parameter.at.node.get(key).is_some());
    if let Some(literal) = text.as_literal().filter(|_| parameter.is_list()) {
        let item = |item: &String| Cases::always(Value::Text(Text::literal(item)), &case.at);
        return Value::List(Rc::new(parameter.split(literal).iter().map(item).collect()));
    }
    if !parameter.is_list() && (text.as_literal().is_some() || !constrained) {
        return Value::Text(text.clone());
    }
    let own = [parameter.clone()];
    parameter.holding(match text.as_variable().filter(|_| !parameter.is_list()) {
        Some(passed) => Variable {
            id: passed.id.clone(),
            value: passed.value.clone(),
            declarations: [&passed.declarations[..], &own].concat(),
            inputs: passed.inputs.clone(),
        },
        None => Variable {
            id,
            value: text.known().map(|value| parameter.split(&value)),
            declarations: if constrained { own.into() } else { Vec::new() },
            inputs: text.parameters(),
        },
    })
}
