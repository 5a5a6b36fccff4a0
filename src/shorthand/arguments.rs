//! Arguments as they are written, into the list that PCS takes.

use std::rc::Rc;

use super::error::{ResolveError, invalid};
use super::item::OPTIONS;
use super::replace::{REPLACES, WITHOUT};
use crate::model::{Argument, Contract, Finding, Rule};
use crate::template::suggest::one_of;
use crate::template::{Cursor, Node, Scope, Value};

pub struct Layout<'a> {
    scope: &'a Scope,
    script: &'a str,
    /// What gives arguments their names.
    contract: Option<&'a Contract>,
    faults: Vec<Finding>,
}

impl<'a> Layout<'a> {
    /// The expression for an action's `Arguments`, or `None` if it never has any.
    pub fn list(
        at: &Cursor,
        scope: &'a Scope,
        label: &'a Rc<str>,
        contract: Option<&'a Contract>,
    ) -> Result<Option<Cursor>, ResolveError> {
        let mut layout = Self { scope, script: label, contract, faults: Vec::new() };
        let list = at.map_leaves(&mut |leaf| layout.leaf(leaf));
        if !layout.faults.is_empty() {
            let about_action = |fault| Finding { action: Some(label.clone()), ..fault };
            return Err(ResolveError::Invalid(layout.faults.into_iter().map(about_action).collect()));
        }
        Ok(if list.is_no_value() { None } else { Some(at.holding(list)) })
    }

    /// A list stays as it is, a mapping names the arguments, and anything else is the only argument.
    fn leaf(&mut self, at: &Cursor) -> Node {
        if at.as_list().is_some() || at.is_no_value() || self.is_call_that_gives_list(at) {
            return at.node.clone();
        }
        let is_mapping = at.as_map().is_some() && at.as_call().is_none();
        let list = if is_mapping { self.named(at) } else { vec![at.node.clone()] };
        if list.is_empty() { Node::no_value() } else { at.holding(Node::list(list)).node }
    }

    fn is_call_that_gives_list(&self, at: &Cursor) -> bool {
        at.as_call().is_some()
            && self.scope.evaluate(at).0.iter().any(|case| matches!(case.value, Value::List(_) | Value::Items(_)))
    }

    fn named(&mut self, at: &Cursor) -> Vec<Node> {
        let (script, faults) = (self.script, self.faults.len());
        let arguments = self.contract.map_or(&[][..], |contract| &contract.arguments);
        let names: Vec<_> = arguments.iter().map(|argument| argument.name.as_str()).collect();
        for (name, _) in at.entries().into_iter().filter(|(name, _)| !names.contains(&&**name)) {
            let help = match &names[..] {
                _ if OPTIONS.contains(&&*name) || [WITHOUT, REPLACES].contains(&&*name) => {
                    format!("an option stands beside `{script}`, not under it")
                }
                [] => "give its arguments as a list, or name them under `arguments` in the manifest; of AWS's \
                       scripts, only version 1 has names"
                    .into(),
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
