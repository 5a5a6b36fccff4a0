//! Puts the values and conditions of both sides in one set of variables, so that one search can cover the two.
//!
//! A value that is known takes its variable's place. An unknown value that is assumed unchanged is one variable on
//! both sides. One that the update may change is a variable of its own on the new side.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::changes::Changes;
use super::term::{AFTER_UPDATE, JOINED, UNKNOWN};
use crate::template::{Condition, Node, Part, SymbolicValue, Text, Unknown, Variable};

/// Translates one side, and remembers the unknowns that it meets.
pub struct Unknowns<'a> {
    changes: &'a Changes,
    is_after_update: bool,
    /// The name to show for each joint variable's id.
    pub names: BTreeMap<Rc<str>, Rc<str>>,
    /// The unknowns that could change although nothing in the templates says so, as a note lists them.
    pub assumed: BTreeSet<String>,
}

impl<'a> Unknowns<'a> {
    pub fn before(changes: &'a Changes) -> Self {
        Self { changes, is_after_update: false, names: BTreeMap::new(), assumed: BTreeSet::new() }
    }

    pub fn after(changes: &'a Changes) -> Self {
        Self { is_after_update: true, ..Self::before(changes) }
    }

    pub fn condition(&mut self, condition: &Condition) -> Condition {
        self.open_condition(&condition.given_values())
    }

    fn open_condition(&mut self, condition: &Condition) -> Condition {
        match condition {
            Condition::Constant(_) => condition.clone(),
            Condition::Is(variable, value) => {
                let mut joint = self.joint(variable);
                for parameter in &variable.declarations {
                    joint.declarations.extend(self.changes.declarations(parameter));
                }
                Condition::Is(Rc::new(joint), value.clone())
            }
            Condition::Not(inner) => self.open_condition(inner).negated(),
            Condition::AtLeast(count, parts) => {
                Condition::at_least(*count, parts.iter().map(|part| self.open_condition(part)))
            }
        }
    }

    /// The value in joint variables. What it gives under an assignment can be read by `Term::of`.
    pub fn value(&mut self, value: &SymbolicValue) -> SymbolicValue {
        match value {
            SymbolicValue::Absent => SymbolicValue::Absent,
            SymbolicValue::Plain(node) => SymbolicValue::Plain(node.clone()),
            SymbolicValue::Text(text, _) => self.text(text),
            SymbolicValue::Number(variable, _) => self.text(&Text::variable(variable.clone())),
            SymbolicValue::Items(variable, _) => match &variable.value {
                Some(items) => SymbolicValue::List(items.iter().map(|item| literal(item)).collect()),
                None => SymbolicValue::Items(Rc::new(self.joint(variable)), self.placeholder(variable)),
            },
            SymbolicValue::List(items) => {
                let mut items: Vec<_> = items.iter().map(|item| self.value(item)).collect();
                items.retain(|item| !matches!(item, SymbolicValue::Absent));
                SymbolicValue::List(items)
            }
            SymbolicValue::Map(entries) => {
                let mut entries: Vec<_> = entries.iter().map(|(key, value)| (key.clone(), self.value(value))).collect();
                entries.retain(|(_, value)| !matches!(value, SymbolicValue::Absent));
                SymbolicValue::Map(entries)
            }
            SymbolicValue::Choice(branches) => {
                let mut open = Vec::new();
                for (when, value) in branches {
                    match self.condition(when) {
                        Condition::Constant(true) => return self.value(value),
                        Condition::Constant(false) => {}
                        when => open.push((when, self.value(value))),
                    }
                }
                SymbolicValue::Choice(open)
            }
        }
    }

    /// A string, or the list of its parts if some are unknown.
    fn text(&mut self, text: &Text) -> SymbolicValue {
        let mut parts = Vec::new();
        let mut known = String::new();
        for part in text.parts() {
            match part {
                Part::Literal(text) => known.push_str(text),
                Part::Variable(variable) if let Some(value) = variable.known() => {
                    if Unknown::dynamic_reference(value).is_some() {
                        self.assumed.insert(value.into());
                    }
                    known.push_str(value);
                }
                Part::Variable(variable) => {
                    parts.push(literal(&std::mem::take(&mut known)));
                    let joint = Text::variable(Rc::new(self.joint(variable)));
                    parts.push(SymbolicValue::Text(joint, self.placeholder(variable)));
                }
            }
        }
        if parts.is_empty() {
            return literal(&known);
        }
        parts.push(literal(&known));
        SymbolicValue::Map(vec![(JOINED.into(), SymbolicValue::List(parts))])
    }

    fn is_changed(&self, variable: &Variable) -> bool {
        self.is_after_update && self.changes.affect_variable(variable)
    }

    fn joint(&mut self, variable: &Variable) -> Variable {
        let mut id = variable.id.clone();
        if self.is_changed(variable) {
            id = format!("{id} after the update").into();
        } else if variable.kind == Unknown::Include {
            self.assumed.insert(format!("what `Fn::Transform` includes for {id}"));
        } else if !matches!(variable.kind, Unknown::Pseudo(_)) {
            self.assumed.insert(id.to_string());
        }
        self.names.insert(id.clone(), variable.id.clone());
        Variable::new(id, variable.kind.clone())
    }

    /// What stands for a variable to which an assignment gives no value.
    fn placeholder(&self, variable: &Variable) -> Node {
        Node::call(if self.is_changed(variable) { AFTER_UPDATE } else { UNKNOWN }, Node::text(variable.id.clone()))
    }
}

fn literal(text: &str) -> SymbolicValue {
    SymbolicValue::Plain(Node::text(text))
}

/// Whether two values in joint variables are built in the same way, and so are equal under every assignment.
pub fn are_identical(old: &SymbolicValue, new: &SymbolicValue) -> bool {
    use SymbolicValue::{Absent, Choice, Items, List, Map, Plain, Text};
    match (old, new) {
        (Absent, Absent) => true,
        (Plain(old), Plain(new)) | (Text(_, old), Text(_, new)) | (Items(_, old), Items(_, new)) => old == new,
        (List(old), List(new)) => are_pairwise(old, new, are_identical),
        (Map(old), Map(new)) => {
            let is_in_new = |key, value| new.iter().any(|(other, new)| key == other && are_identical(value, new));
            old.len() == new.len() && old.iter().all(|(key, value)| is_in_new(key, value))
        }
        (Choice(old), Choice(new)) => are_pairwise(old, new, |(old_when, old), (new_when, new)| {
            are_identical_conditions(old_when, new_when) && are_identical(old, new)
        }),
        _ => false,
    }
}

fn are_identical_conditions(old: &Condition, new: &Condition) -> bool {
    use Condition::{AtLeast, Constant, Is, Not};
    match (old, new) {
        (Constant(old), Constant(new)) => old == new,
        (Is(old, old_value), Is(new, new_value)) => old.id == new.id && old_value == new_value,
        (Not(old), Not(new)) => are_identical_conditions(old, new),
        (AtLeast(old_count, old), AtLeast(new_count, new)) => {
            old_count == new_count && are_pairwise(old, new, are_identical_conditions)
        }
        _ => false,
    }
}

fn are_pairwise<T>(old: &[T], new: &[T], are_same: impl Fn(&T, &T) -> bool) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| are_same(old, new))
}
