//! Arguments as they are written, into the list that PCS takes.

use super::item::{OPTIONS, invalid};
use crate::model::{Argument, Contract, Finding, Rule};
use crate::template::suggest::one_of;
use crate::template::{Cursor, Node, Scope, Value};

pub struct Layout<'a> {
    pub scope: &'a Scope,
    pub script: &'a str,
    /// What gives arguments their names.
    pub contract: Option<&'a Contract>,
    pub faults: Vec<Finding>,
}

impl Layout<'_> {
    pub fn list(&mut self, at: &Cursor) -> Option<Cursor> {
        let list = at.map_leaves(&mut |leaf| self.leaf(leaf));
        (!list.is_no_value()).then(|| at.holding(list))
    }

    fn leaf(&mut self, at: &Cursor) -> Node {
        let is_list =
            || self.scope.evaluate(at).0.iter().any(|case| matches!(case.value, Value::List(_) | Value::Items(_)));
        let list = match at.as_call() {
            _ if at.as_list().is_some() || at.is_no_value() => return at.node.clone(),
            Some(_) if is_list() => return at.node.clone(),
            None if at.as_map().is_some() => self.named(at),
            _ => vec![at.node.clone()],
        };
        if list.is_empty() { Node::no_value() } else { at.holding(Node::list(list)).node }
    }

    fn named(&mut self, at: &Cursor) -> Vec<Node> {
        let (script, faults) = (self.script, self.faults.len());
        let arguments = self.contract.map_or(&[][..], |contract| &contract.arguments);
        let names: Vec<_> = arguments.iter().map(|argument| argument.name.as_str()).collect();
        for (name, _) in at.entries().into_iter().filter(|(name, _)| !names.contains(&&**name)) {
            let help = match &names[..] {
                _ if OPTIONS.contains(&&*name) => format!("an option stands beside `{script}`, not under it"),
                [] => "give its arguments as a list, or name them under `arguments` in the manifest".into(),
                names => one_of(&name, names),
            };
            self.faults.push(invalid(at.key_site(&name), format!("`{script}` has no argument named `{name}`"), help));
        }
        let missing = arguments.iter().filter(|argument| argument.is_required() && at.get(&argument.name).is_none());
        if self.faults.len() == faults {
            self.faults.extend(missing.map(|Argument { name, .. }| {
                Finding::new(
                    Rule::ArgumentCount,
                    at,
                    format!("`{script}` needs `{name}`"),
                    format!("add `{name}: VALUE`"),
                )
                .blocking()
            }));
        }
        let given = |argument: &Argument| at.get(&argument.name).filter(|value| !value.is_no_value());
        let last = arguments.iter().rposition(|argument| argument.flag.is_none() && given(argument).is_some());
        let mut words = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            // An empty string keeps the place of a positional argument that a later one follows.
            let keeps_place = last.is_some_and(|last| index < last);
            match (&argument.flag, given(argument)) {
                (Some(flag), Some(value)) => words.extend(self.flag(argument, flag, &value)),
                (None, Some(value)) if keeps_place => words.push(value.or_else(&Node::text(""))),
                (None, Some(value)) => words.push(value.node),
                (None, None) if keeps_place => words.push(Node::text("")),
                (_, None) => {}
            }
        }
        words
    }

    /// The flag comes and goes with its value.
    fn flag(&mut self, argument: &Argument, flag: &str, value: &Cursor) -> Vec<Node> {
        let flag = value.holding(Node::text(flag)).node;
        let mut word = |leaf: &Cursor| match leaf.as_scalar() {
            _ if leaf.is_no_value() => Node::no_value(),
            Some("false") if argument.switch => Node::no_value(),
            stated if argument.switch && stated != Some("true") => {
                let message = format!("`{}` is a switch, and takes no value", argument.name);
                self.faults.push(invalid(leaf, message, "write true or false, or a `Fn::If` between them"));
                Node::no_value()
            }
            _ => flag.clone(),
        };
        let words: Vec<_> = value.leaves().iter().map(&mut word).collect();
        let always = words.iter().all(|word| *word == flag);
        let never = words.iter().all(Node::is_no_value);
        let first = if always {
            flag.clone()
        } else if never {
            return Vec::new();
        } else {
            value.map_leaves(&mut word)
        };
        [first].into_iter().chain((!argument.switch).then(|| value.node.clone())).collect()
    }
}
