//! The `Conditions` and `Rules` of a template as formulas.

use std::rc::Rc;

use super::condition::Condition;
use super::cursor::Cursor;
use super::node::{INCLUDE, Node};
use super::scope::Scope;
use super::text::{Part, Text};
use super::unrolled::Locals;
use super::value::{Cases, Value, distinct};
use super::variable::{Origin, Unknown, Variable};
use crate::limits;

/// Conditions that refer to one another can double in size at each step.
const MOST_TESTS: usize = 512;

/// One assertion of the template's `Rules`.
pub struct Assertion {
    /// The rule's name.
    pub rule: Rc<str>,
    /// The mapping with `Assert` and `AssertDescription`.
    pub at: Cursor,
    /// It also holds where its rule does not apply.
    pub holds: Condition,
}

impl Scope {
    /// The condition of that name. One that is not defined could go either way.
    pub fn condition(&self, name: &str) -> Condition {
        let stack = &self.stack;
        if let Some(known) = stack.conditions.borrow().get(name) {
            return known.clone();
        }
        let is_included = self.template().dig(&["Conditions", INCLUDE]).is_some();
        let kind = if is_included { Unknown::Include } else { Unknown::Computed };
        let open = self.open_condition(name, kind);
        let Some((definition, scope)) = self.condition_definition(name) else { return open };
        // The open condition stands in while the definition is read, which ends a cycle.
        stack.conditions.borrow_mut().insert(name.into(), open);
        let condition = scope.formula(&definition);
        stack.conditions.borrow_mut().insert(name.into(), condition.clone());
        condition
    }

    /// A condition of which only the name is known.
    fn open_condition(&self, name: &str, kind: Unknown) -> Condition {
        let origin = self.inputs_of(Node::call("Condition", Node::text(name)));
        Condition::opaque(Variable::new(format!("{}condition {name}", self.stack.prefix), kind, origin), None)
    }

    /// A condition's definition, and the scope to read it in.
    pub fn condition_definition(&self, name: &str) -> Option<(Cursor, Self)> {
        let Some(unrolled) = self.stack.unrolled.get() else {
            // The loops are being unrolled, and a collection depends on this condition.
            return Some((self.template().dig(&["Conditions", name])?, self.with_locals(Locals::default())));
        };
        let definition = unrolled.conditions.get(name)?;
        Some((definition.at.clone(), self.with_locals(definition.locals.clone())))
    }

    /// The name of every condition, with loops unrolled.
    pub fn condition_names(&self) -> impl Iterator<Item = &Rc<str>> {
        self.stack.unrolled.get().into_iter().flat_map(|unrolled| unrolled.conditions.keys())
    }

    /// Every condition that the template defines, by name.
    pub fn conditions(&self) -> impl Iterator<Item = (Rc<str>, Condition)> {
        self.condition_names().map(|name| (name.clone(), self.condition(name)))
    }

    /// The condition that the first argument of a `Fn::If` names.
    pub fn condition_at(&self, name: &Cursor) -> Condition {
        match name.as_str() {
            Some(text) if self.in_loop() && text.contains('{') && self.condition_definition(text).is_none() => {
                self.open_condition(text, Unknown::LoopItem)
            }
            Some(text) => self.condition(text),
            None => Condition::opaque(self.derived(name, None), None),
        }
    }

    /// What the template's own `Rules` assert.
    pub fn assertions(&self) -> Vec<Assertion> {
        let rules = self.template().get("Rules").map(|rules| rules.entries()).unwrap_or_default();
        let mut assertions = Vec::new();
        for (name, rule) in rules {
            let exempt = rule.get("RuleCondition").map_or(Condition::FALSE, |when| self.formula(&when).negated());
            for at in rule.get("Assertions").map(|list| list.items()).unwrap_or_default() {
                let Some(test) = at.get("Assert") else { continue };
                let holds = Condition::any([exempt.clone(), self.formula(&test)]);
                assertions.push(Assertion { rule: name.clone(), at, holds });
            }
        }
        assertions
    }

    /// The formula for a condition's definition.
    pub fn formula(&self, at: &Cursor) -> Condition {
        let depth = &self.stack.condition_depth;
        let too_large = || {
            let id = format!("{}large condition {} {}", self.stack.prefix, at.path, at.to_json());
            Variable::new(id, Unknown::TooLarge, self.inputs_of(at.node.clone()))
        };
        if depth.get() >= limits::TREE_DEPTH {
            return Condition::opaque(too_large(), None);
        }
        depth.set(depth.get() + 1);
        let formula = match self.take_apart(at) {
            Some(formula) => formula,
            None => Condition::opaque(self.derived(at, None), self.test_of_list(at)),
        };
        depth.set(depth.get() - 1);
        if formula.size() <= MOST_TESTS {
            return formula;
        }
        let inputs = distinct(formula.variables().iter().flat_map(|variable| variable.parameters().cloned()));
        Condition::opaque(Variable { inputs, ..too_large() }, formula.known())
    }

    /// What one of the functions that `Rules` have for lists gives in this deployment, if that is known.
    fn test_of_list(&self, at: &Cursor) -> Option<bool> {
        let (function, argument) = at.call()?;
        let [list, other] = argument.tuple()?;
        let (items, other) = (self.evaluate(&list).known_list()?, self.evaluate(&other));
        match function {
            "Fn::Contains" => Some(items.contains(&other.known()?)),
            "Fn::EachMemberEquals" => other.known().map(|wanted| items.iter().all(|item| *item == wanted)),
            "Fn::EachMemberIn" => other.known_list().map(|allowed| items.iter().all(|item| allowed.contains(item))),
            _ => None,
        }
    }

    fn take_apart(&self, at: &Cursor) -> Option<Condition> {
        if let Some(name) = at.get("Condition") {
            return Some(self.condition(name.as_str()?));
        }
        if let Some(constant @ ("true" | "false")) = at.as_scalar() {
            return Some(Condition::Constant(constant == "true"));
        }
        let (function, argument) = at.call()?;
        argument.as_list()?;
        let parts = || argument.items().into_iter().map(|part| self.formula(&part));
        match function {
            "Fn::And" => Some(Condition::all(parts())),
            "Fn::Or" => Some(Condition::any(parts())),
            "Fn::Not" => Some(parts().next()?.negated()),
            "Fn::Equals" => {
                argument.tuple().map(|[left, right]| self.equal(&self.evaluate(&left), &self.evaluate(&right)))
            }
            "Fn::Contains" => {
                let [list, wanted] = argument.tuple()?;
                list.as_list()?;
                let wanted = self.evaluate(&wanted);
                Some(Condition::any(list.items().iter().map(|item| self.equal(&self.evaluate(item), &wanted))))
            }
            _ => None,
        }
    }

    pub(super) fn equal(&self, left: &Cases, right: &Cases) -> Condition {
        let pairs = left.0.iter().flat_map(|a| right.0.iter().map(move |b| (a, b)));
        Condition::any(pairs.map(|(a, b)| {
            let origin = || self.inputs_of(Node::list([a.at.node.clone(), b.at.node.clone()]));
            let same = match (&a.value, &b.value) {
                (Value::Text(a), Value::Text(b)) => same_text(a, b, origin),
                _ => {
                    let id = format!("{}{} = {}", self.stack.prefix, a.at.to_json(), b.at.to_json());
                    let inputs = [left.parameters(), right.parameters()].concat();
                    let known = left.known_list().zip(right.known_list()).map(|(a, b)| a == b);
                    let variables = left.variables().into_iter().chain(right.variables());
                    let kind = Unknown::computed_from(variables.map(|variable| variable.kind.clone()));
                    Condition::opaque(Variable { inputs, ..Variable::new(id, kind, origin()) }, known)
                }
            };
            Condition::all([a.when.clone(), b.when.clone(), same])
        }))
    }
}

fn same_text(left: &Text, right: &Text, origin: impl Fn() -> Origin) -> Condition {
    let (left, right) = (&left.with_fixed_values(), &right.with_fixed_values());
    let solved = match (left.as_literal(), right.as_literal()) {
        (Some(left), Some(right)) => Some(Condition::Constant(left == right)),
        (Some(literal), None) => solve_for(right, literal),
        (None, Some(literal)) => solve_for(left, literal),
        (None, None) => None,
    };
    if let Some(solved) = solved {
        return solved;
    }
    let mut sides = [left.to_string(), right.to_string()];
    sides.sort();
    if sides[0] == sides[1] {
        return Condition::TRUE;
    }
    let kind = Unknown::computed_from(left.variables().chain(right.variables()).map(|variable| variable.kind.clone()));
    let inputs = [left.parameters(), right.parameters()].concat();
    let known = left.known().zip(right.known()).map(|(left, right)| left == right);
    Condition::opaque(Variable { inputs, ..Variable::new(sides.join(" = "), kind, origin()) }, known)
}

/// `text == literal` as tests on variables, where that can be said exactly.
fn solve_for(text: &Text, literal: &str) -> Option<Condition> {
    let is = |variable: &Rc<Variable>, value: Option<&str>| {
        value.map_or(Condition::FALSE, |value| Condition::Is(variable.clone(), value.into()))
    };
    if literal.is_empty() {
        return Some(Condition::all(text.parts().iter().map(|part| match part {
            Part::Literal(_) => Condition::FALSE,
            Part::Variable(variable) => is(variable, Some("")),
        })));
    }
    match text.parts() {
        [Part::Variable(variable)] => Some(is(variable, Some(literal))),
        [Part::Literal(start), Part::Variable(variable)] => Some(is(variable, literal.strip_prefix(start))),
        [Part::Variable(variable), Part::Literal(end)] => Some(is(variable, literal.strip_suffix(end))),
        [Part::Literal(start), Part::Variable(variable), Part::Literal(end)] => {
            Some(is(variable, literal.strip_prefix(start).and_then(|rest| rest.strip_suffix(end))))
        }
        _ => None,
    }
}
