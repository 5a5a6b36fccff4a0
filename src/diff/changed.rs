//! The names whose meaning differs between the sides. An unknown value that rests on one may change.

use std::collections::{HashMap, HashSet};

use super::side::Side;
use crate::template::{Node, NodeKind};

pub struct Changed(HashSet<String>);

/// By section and name.
type Definitions = HashMap<(&'static str, String), Node>;

impl Changed {
    pub fn between(old: &Side, new: &Side) -> Self {
        let (old, new) = (definitions(old), definitions(new));
        let differing = old.keys().chain(new.keys()).filter(|key| old.get(*key) != new.get(*key));
        let mut waiting: Vec<_> = differing.map(|(_, name)| name.clone()).collect();
        let mut users = HashMap::<_, Vec<_>>::new();
        for ((_, name), definition) in new.iter().filter(|((section, _), _)| *section != "Parameters") {
            words(&definition.to_json()).for_each(|word| users.entry(word.to_owned()).or_default().push(name.clone()));
        }
        let mut changed = HashSet::new();
        while let Some(name) = waiting.pop() {
            waiting.extend(users.remove(&name).unwrap_or_default());
            changed.insert(name);
        }
        Self(changed)
    }

    /// Whether an expression, or a variable's id, names something that changes.
    pub fn touches(&self, expression: &str) -> bool {
        words(expression).any(|word| self.0.contains(word))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

fn definitions(side: &Side) -> Definitions {
    let (scope, mut all) = (&side.scope, Definitions::new());
    for parameter in scope.parameters() {
        let given = scope.deployment().parameters.get(&*parameter.name).map(String::as_str);
        let value = given.or(parameter.default()).map_or(Node::new(NodeKind::Null), Node::text);
        all.insert(("Parameters", parameter.name.to_string()), value);
    }
    for section in ["Mappings", "Conditions"] {
        let entries = scope.template().get(section).map(|section| section.entries()).unwrap_or_default();
        all.extend(entries.into_iter().map(|(name, at)| ((section, name.to_string()), plain(&at))));
    }
    for resource in scope.resources() {
        let parts = ["Type", "Properties"].into_iter().filter_map(|key| resource.at.node.get(key).map(plain));
        all.insert(("Resources", resource.name.to_string()), Node::list(parts));
    }
    all
}

/// Without the differences of spelling between a template and its processed form.
fn plain(node: &Node) -> Node {
    let dotted = node.as_call().filter(|(function, _)| *function == "Fn::GetAtt");
    match (dotted.and_then(|(_, argument)| argument.as_str()?.split_once('.')), node.as_scalar()) {
        (Some((resource, name)), _) => Node::call("Fn::GetAtt", Node::list([resource, name].map(Node::text))),
        (_, Some(text)) => Node::text(text),
        _ => node.map_children(plain),
    }
}
