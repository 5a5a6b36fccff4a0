//! Puts the values and conditions of both sides in one set of variables, so that one search can cover the two.
//!
//! A value that is known takes its variable's place. An unknown value that the update leaves alone is one variable on
//! both sides. One that the update may change is a variable of its own on the new side.

use std::rc::Rc;

use super::changes::{Change, Changes, normalized};
use super::inputs::{Inputs, Store, StoredValue};
use super::term::placeholder;
use crate::template::{Condition, Cursor, JOIN, Node, Origin, Part, SymbolicValue, Text, Unknown, Variable};

/// What the id of a joint variable ends in if the update may change its value.
pub const AFTER_UPDATE: &str = " after the update";

/// Translates one side.
pub struct Unknowns<'a> {
    changes: &'a Changes<'a>,
    is_after_update: bool,
    /// What the translated values rest on. It is collected on the new side.
    pub inputs: Inputs,
}

/// What a variable becomes.
enum Translated {
    Known(Vec<String>),
    /// What a deployed stack tells of it. A list's items are joined by commas.
    Deployed(String),
    /// The joint variable, and what stands for it where an assignment gives it no value.
    Open(Box<Variable>, Node),
}

impl<'a> Unknowns<'a> {
    pub fn before(changes: &'a Changes) -> Self {
        Self { changes, is_after_update: false, inputs: Inputs::default() }
    }

    pub fn after(changes: &'a Changes) -> Self {
        Self { is_after_update: true, ..Self::before(changes) }
    }

    pub fn condition(&mut self, condition: &Condition) -> Condition {
        condition.variables().iter().for_each(|variable| self.note_parameters(variable));
        let decide = |variable: &Variable, value: &str| {
            variable.known().filter(|_| !self.is_secret_on_other_side(variable)).map(|known| known == value)
        };
        let open = condition.given(&decide);
        self.open_condition(&open)
    }

    fn open_condition(&mut self, condition: &Condition) -> Condition {
        match condition {
            Condition::Constant(_) => condition.clone(),
            Condition::Is(variable, value) if value.is_empty() && self.is_id(variable) => Condition::FALSE,
            Condition::Is(variable, value) => match self.translate(variable) {
                Translated::Known(items) => Condition::Constant(items.concat() == **value),
                Translated::Deployed(deployed) => Condition::Constant(deployed == **value),
                Translated::Open(mut joint, _) => {
                    joint.declarations = self.changes.declarations(variable);
                    Condition::Is(joint.into(), value.clone())
                }
            },
            Condition::Not(inner) => self.open_condition(inner).negated(),
            Condition::AtLeast(count, parts) => {
                Condition::at_least(*count, parts.iter().map(|part| self.open_condition(part)))
            }
        }
    }

    /// Whether a variable is made from a parameter that only the other side marks NoEcho. It is not to be shown either.
    fn is_secret_on_other_side(&self, variable: &Variable) -> bool {
        let (old, new) = (self.changes.old, self.changes.new);
        let (own, other) = if self.is_after_update { (new, old) } else { (old, new) };
        let mut declared = variable.parameters().filter(|parameter| own.declares(parameter) && !parameter.is_secret());
        declared.any(|parameter| other.root().scope.parameter(&parameter.name).is_some_and(|it| it.is_secret()))
    }

    /// Whether a variable is the id of a resource, which is never empty.
    fn is_id(&self, variable: &Variable) -> bool {
        let side = if self.is_after_update { self.changes.new } else { self.changes.old };
        matches!(&variable.origin, Origin::Attribute { stack, name } if side.is_id(stack, name))
    }

    /// The value in joint variables. What it gives under an assignment can be read by `Term::of`.
    pub fn value(&mut self, value: &SymbolicValue) -> SymbolicValue {
        let joint = self.joint_value(value);
        self.note_dynamic_references(&joint);
        joint
    }

    fn joint_value(&mut self, value: &SymbolicValue) -> SymbolicValue {
        match value {
            SymbolicValue::Absent | SymbolicValue::Plain(_) => value.clone(),
            SymbolicValue::Text(text, _) => self.text(text),
            SymbolicValue::Number(variable, _) => self.text(&Text::variable(variable.clone())),
            SymbolicValue::Items(variable, _) => match self.translate(variable) {
                Translated::Known(items) => SymbolicValue::List(items.iter().map(|item| literal(item)).collect()),
                Translated::Deployed(value) => SymbolicValue::List(value.split(',').map(literal).collect()),
                Translated::Open(joint, placeholder) => SymbolicValue::Items(joint.into(), placeholder),
            },
            SymbolicValue::List(items) => {
                let mut items: Vec<_> = items.iter().map(|item| self.joint_value(item)).collect();
                items.retain(|item| !matches!(item, SymbolicValue::Absent));
                SymbolicValue::List(items)
            }
            SymbolicValue::Map(entries) => {
                let mut entries: Vec<_> =
                    entries.iter().map(|(key, value)| (key.clone(), self.joint_value(value))).collect();
                entries.retain(|(_, value)| !matches!(value, SymbolicValue::Absent));
                SymbolicValue::Map(entries)
            }
            SymbolicValue::Choice(branches) => {
                let mut open = Vec::new();
                for (when, value) in branches {
                    match self.condition(when) {
                        Condition::Constant(true) => return self.joint_value(value),
                        Condition::Constant(false) => {}
                        when => open.push((when, self.joint_value(value))),
                    }
                }
                SymbolicValue::Choice(open)
            }
        }
    }

    /// A string, or a `Fn::Join` of its parts if some are unknown.
    fn text(&mut self, text: &Text) -> SymbolicValue {
        let mut parts = Vec::new();
        let mut known = String::new();
        for part in text.parts() {
            match part {
                Part::Literal(text) => known.push_str(text),
                Part::Variable(variable) => match self.translate(variable) {
                    Translated::Known(items) => known.push_str(&items.concat()),
                    Translated::Deployed(value) => known.push_str(&value),
                    Translated::Open(joint, placeholder) => {
                        parts.push(literal(&std::mem::take(&mut known)));
                        parts.push(SymbolicValue::Text(Text::variable(joint.into()), placeholder));
                    }
                },
            }
        }
        if parts.is_empty() {
            return literal(&known);
        }
        parts.push(literal(&known));
        SymbolicValue::joined("", parts)
    }

    fn translate(&mut self, variable: &Variable) -> Translated {
        self.note_parameters(variable);
        let is_hidden = self.is_secret_on_other_side(variable);
        if let Some(items) = variable.value.as_ref().filter(|_| !is_hidden) {
            return Translated::Known(items.clone());
        }
        // `Term` finds the references in a text, so that the rest of it can be compared.
        if let (Unknown::DynamicReference { .. }, Origin::Outside) = (&variable.kind, &variable.origin) {
            return Translated::Known(vec![variable.id.to_string()]);
        }
        let mut id = joint_id(variable);
        let change = self.change_of(variable);
        let placeholder = placeholder(&id, change.as_ref());
        if change.is_some() {
            id = format!("{id}{AFTER_UPDATE}").into();
        } else if let Some(value) = self.changes.old.deployed_values.get(&id).filter(|_| !is_hidden) {
            return Translated::Deployed(value.clone());
        }
        Translated::Open(Box::new(Variable::new(id, variable.kind.clone(), Origin::Outside)), placeholder)
    }

    /// What the update does to an unknown value. If it does nothing, this notes what is assumed of the value.
    fn change_of(&mut self, variable: &Variable) -> Option<Change> {
        if !self.is_after_update {
            return None;
        }
        let prospect = self.changes.of_variable(variable);
        self.inputs.extend(&prospect.inputs);
        if prospect.change.is_some() {
            return prospect.change;
        }
        if let Origin::Call { stack, expression } = &variable.origin {
            self.inputs.add_imports(&Cursor::root(expression.clone()), &self.changes.new.stacks[stack].scope);
        }
        let id = &variable.id;
        match (&variable.kind, &variable.origin) {
            (Unknown::StoredParameter, Origin::Parameter { stack, name }) => {
                let key = self.changes.new.given(stack, name).and_then(|given| given.known.clone());
                let is_secret = variable.secret_parameter().is_some() || self.is_secret_on_other_side(variable);
                let name = key.filter(|_| !is_secret).unwrap_or_else(|| format!("${{{id}}}"));
                let last_read = self.changes.old.deployed_values.get(id).filter(|_| !is_secret).cloned();
                let stored = StoredValue { store: Store::Parameters, name, last_read };
                self.inputs.assumed.insert(format!("{id}, which is {stored}"));
                self.inputs.stored.insert(stored);
            }
            (Unknown::DynamicReference { .. }, _) => self.inputs.add_dynamic_references(id),
            (Unknown::Include, _) => {
                self.inputs.assumed.insert(format!("what `Fn::Transform` includes for {id}"));
            }
            // What a parent passes to a nested stack has been compared.
            (Unknown::Parameter, Origin::Parameter { stack, .. }) if !stack.is_empty() => {}
            (Unknown::Parameter, _) => {
                self.inputs.assumed.insert(id.to_string());
            }
            // The rest is fixed for a stack's life, or follows from what has been compared.
            _ => {}
        }
        None
    }

    fn note_parameters(&mut self, variable: &Variable) {
        for parameter in variable.parameters() {
            if self.changes.new.declares(parameter) {
                self.inputs.parameters.insert(parameter.name.clone());
            }
        }
    }

    fn note_dynamic_references(&mut self, value: &SymbolicValue) {
        match value {
            SymbolicValue::Plain(_) => self.inputs.add_dynamic_references(&spelling(value)),
            SymbolicValue::List(items) => items.iter().for_each(|item| self.note_dynamic_references(item)),
            SymbolicValue::Map(entries) => {
                self.inputs.add_dynamic_references(&spelling(value));
                entries.iter().for_each(|(_, value)| self.note_dynamic_references(value));
            }
            SymbolicValue::Choice(branches) => {
                branches.iter().for_each(|(_, value)| self.note_dynamic_references(value))
            }
            _ => {}
        }
    }
}

/// A variable's id, without the differences of spelling between a template and its processed form.
pub fn joint_id(variable: &Variable) -> Rc<str> {
    match &variable.origin {
        Origin::Call { stack, expression } => format!("{stack}{}", normalized(expression).to_json()).into(),
        _ => variable.id.clone(),
    }
}

fn literal(text: &str) -> SymbolicValue {
    SymbolicValue::Plain(Node::text(text))
}

/// A text in joint variables, with `${...}` for each part that is not known.
pub fn spelling(value: &SymbolicValue) -> String {
    match value {
        SymbolicValue::Plain(node) => node.as_scalar().unwrap_or_default().into(),
        SymbolicValue::Text(text, _) => text.to_string(),
        SymbolicValue::Map(entries)
            if let [(function, SymbolicValue::List(argument))] = &entries[..]
                && let (JOIN, [separator, SymbolicValue::List(parts)]) = (&**function, &argument[..]) =>
        {
            parts.iter().map(spelling).collect::<Vec<_>>().join(&spelling(separator))
        }
        _ => "${...}".into(),
    }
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

pub fn are_identical_conditions(old: &Condition, new: &Condition) -> bool {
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
