//! The judge of a round trip, which shares nothing with the product's evaluator.

use serde_json::Value;

use crate::support::evaluate::decide;
use crate::support::project::Project;

/// Asserts that `migrated` expands to the resources of `native`, under every assignment of its conditions.
#[track_caller]
pub fn assert_same_blocks(project: &Project, native: &str, migrated: &str) {
    let before = project.run(&format!("event {native}")).exits(0).json()["fragment"].take();
    let after = project.run(&format!("expand {migrated} --format json")).exits(0).json();
    let names: Vec<_> = before["Conditions"].as_object().into_iter().flat_map(|all| all.keys()).collect();
    for bits in 0..1_u32 << names.len() {
        let truth = |name: &str| bits >> names.iter().position(|it| *it == name).unwrap() & 1 == 1;
        let [left, right] = [&before, &after].map(|it| spelt(&decide(&it["Resources"], it, &truth).unwrap()));
        assert_eq!(left, right, "under {bits:b} of {names:?} in:\n{}", project.read(migrated));
    }
    assert_eq!(before["Rules"], after["Rules"]);
}

/// Each string in one spelling, where a parameter stands for itself.
fn spelt(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(spelt).collect(),
        Value::Object(map) => match map.iter().next().map(|(key, argument)| (key.as_str(), argument)) {
            Some(("Ref", Value::String(name))) => format!("${{{name}}}").into(),
            Some(("Fn::Sub", text @ Value::String(_))) => text.clone(),
            Some(("Fn::Join", parts)) => {
                let items: Vec<String> = serde_json::from_value(spelt(&parts[1])).unwrap();
                items.join(parts[0].as_str().unwrap()).into()
            }
            _ => map.iter().map(|(key, value)| (key.clone(), spelt(value))).collect(),
        },
        Value::String(_) => value.clone(),
        other => other.to_string().into(),
    }
}
