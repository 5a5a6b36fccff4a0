//! What CloudFormation would make of a template's `Fn::If`s. It shares nothing with the product's evaluator.

use serde_json::{Value, json};

/// Whether each condition holds that is not built from others.
pub type Truth<'a> = &'a dyn Fn(&str) -> bool;

/// The value with every `Fn::If` decided and every `AWS::NoValue` removed.
pub fn decide(value: &Value, template: &Value, truth: Truth) -> Option<Value> {
    if let Some([name, then, otherwise]) = value["Fn::If"].as_array().map(Vec::as_slice) {
        let holds = holds(&json!({"Condition": name}), template, truth).unwrap();
        return decide(if holds { then } else { otherwise }, template, truth);
    }
    let inner = |value| decide(value, template, truth);
    match value {
        _ if value["Ref"] == "AWS::NoValue" => None,
        Value::Array(items) => Some(items.iter().filter_map(inner).collect()),
        Value::Object(map) => Some(map.iter().filter_map(|(key, value)| Some((key.clone(), inner(value)?))).collect()),
        scalar => Some(scalar.clone()),
    }
}

/// `None` for a formula that compares values.
fn holds(formula: &Value, template: &Value, truth: Truth) -> Option<bool> {
    let (function, argument) = formula.as_object()?.iter().next()?;
    if function == "Condition" {
        let name = argument.as_str()?;
        let definition = template["Conditions"].get(name).unwrap_or_else(|| panic!("there is no condition {name}"));
        return Some(holds(definition, template, truth).unwrap_or_else(|| truth(name)));
    }
    let parts = argument.as_array()?.iter().map(|part| holds(part, template, truth)).collect::<Option<Vec<_>>>()?;
    assert!(function == "Fn::Not" || (2..=10).contains(&parts.len()), "CloudFormation refuses {formula}");
    match function.as_str() {
        "Fn::And" => Some(!parts.contains(&false)),
        "Fn::Or" => Some(parts.contains(&true)),
        "Fn::Not" => Some(!parts[0]),
        _ => None,
    }
}

/// A node group's actions in the order that they run, where every condition is as `truth` says.
pub fn actions(template: &Value, group: &str, truth: Truth) -> Vec<Value> {
    let block = decide(&template["Resources"][group]["Properties"]["NodeLifecycleActions"], template, truth);
    let stage = |name| block.as_ref().and_then(|block| block["Stages"][name].as_array().cloned()).unwrap_or_default();
    [stage("NodeBootstrapped"), stage("NodeReady")].concat()
}

/// The names of those actions.
pub fn names(template: &Value, group: &str, truth: Truth) -> Vec<String> {
    actions(template, group, truth).iter().map(|action| action["Name"].as_str().unwrap().to_owned()).collect()
}
