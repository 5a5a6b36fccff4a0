//! The mapping of arguments on a spec's reference, which gives the spec's names other meanings.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::budget::Budget;
use super::error::{ResolveError, invalid};
use super::item::OPTIONS;
use crate::limits;
use crate::model::Finding;
use crate::template::sub::{self, Piece};
use crate::template::suggest::did_you_mean;
use crate::template::{Cursor, Node};

pub struct Bindings {
    /// Its values have been through the outer bindings already.
    at: Cursor,
    outer: Option<Rc<Self>>,
    /// Every name that has been looked up here.
    asked: RefCell<BTreeSet<String>>,
}

impl Bindings {
    pub fn new(
        at: &Cursor,
        spec: &str,
        outer: Option<Rc<Self>>,
        budget: &mut Budget,
    ) -> Result<Rc<Self>, ResolveError> {
        if at.as_map().is_none() || at.as_call().is_some() {
            let help = match at.spelling() {
                Some(version) => {
                    format!("for a release write `{spec}:{version}` with no space; to rebind names, a mapping")
                }
                None => "write a mapping from the names that the spec uses to their values here".into(),
            };
            return Err(
                invalid(at, format!("`{spec}` is a spec, and its arguments are {}", at.describe()), help).into()
            );
        }
        budget.work(at.json_size(limits::OUTPUT_BYTES));
        Ok(Rc::new(Self { at: at.clone(), outer, asked: RefCell::default() }))
    }

    /// One pass: what is put in is not looked at again, so two names can be swapped.
    pub fn apply(&self, node: &Node, budget: &mut Budget) -> Node {
        budget.work(1);
        if budget.is_spent() {
            return node.clone();
        }
        if let Some(value) = node.as_ref_name().and_then(|name| self.value(name)) {
            budget.work(value.json_size(limits::OUTPUT_BYTES));
            return value.clone();
        }
        let mut node = node.map_children(|child| self.apply(child, budget));
        if let Some(condition) = node.get_mut("If") {
            *condition = self.condition(condition);
        }
        match node.as_call() {
            Some(("Fn::If", _)) => self.choose(node),
            Some(("Fn::Sub", argument)) => self.substitute(argument, budget).map_or_else(
                || node.clone(),
                |argument| Node { span: node.span.clone(), ..Node::call("Fn::Sub", argument) },
            ),
            _ => node,
        }
    }

    fn own(&self, name: &str) -> Option<&Node> {
        self.asked.borrow_mut().insert(name.into());
        self.at.node.get(name)
    }

    fn value(&self, name: &str) -> Option<&Node> {
        self.own(name).or_else(|| self.outer.as_ref()?.value(name))
    }

    /// A condition's new name is plain text, which the outer bindings could not tell from a value.
    fn condition(&self, name: &Node) -> Node {
        let name = name.as_str().and_then(|name| self.own(name)).unwrap_or(name);
        self.outer.as_ref().map_or_else(|| name.clone(), |outer| outer.condition(name))
    }

    fn choose(&self, mut choice: Node) -> Node {
        let Some(parts) = choice.get_mut("Fn::If") else { return choice };
        let Some([name, then, otherwise]) = parts.as_list() else { return choice };
        let name = self.condition(name);
        match name.as_scalar() {
            Some("true") => return then.clone(),
            Some("false") => return otherwise.clone(),
            _ => parts.item_mut(0).into_iter().for_each(|old| *old = name.clone()),
        }
        choice
    }

    /// Bound names become variables of the `Fn::Sub`, so no text is spliced and no name captured.
    fn substitute(&self, argument: &Node, budget: &mut Budget) -> Option<Node> {
        let (text, mut variables) = match argument.as_list() {
            Some([text, variables]) => (text, variables.clone()),
            _ => (argument, Node::map::<&str>([])),
        };
        budget.work(text.as_str()?.len());
        let mut changed = false;
        for piece in sub::pieces(text.as_str()?) {
            if let Piece::Name(name) = piece
                && variables.get(name).is_none()
                && let Some(value) = self.value(name)
            {
                budget.work(value.json_size(limits::OUTPUT_BYTES));
                variables.set(name, value.clone());
                changed = true;
            }
        }
        changed.then(|| Node::list([text.clone(), variables]))
    }

    /// A mistyped name would leave the spec on the template's own parameter.
    pub fn unused(&self, spec: &str) -> Vec<Finding> {
        let asked = self.asked.borrow();
        let known = || asked.iter().map(String::as_str).filter(|name| !name.starts_with("AWS::"));
        let fault = |name: &str| {
            let help = match known().collect::<Vec<_>>() {
                _ if OPTIONS.contains(&name) => format!("an option stands beside `{spec}`, not under it"),
                names if names.is_empty() => "remove it".into(),
                names => did_you_mean(name, known(), &format!("it uses: {}", names.join(", "))),
            };
            invalid(self.at.key_site(name), format!("the spec `{spec}` does not use `{name}`"), help)
        };
        self.at.entries().iter().filter(|(name, _)| !asked.contains(&**name)).map(|(name, _)| fault(name)).collect()
    }
}
