//! The `Conditions` and `Rules` of a template as formulas.

use std::rc::Rc;

use super::condition::Condition;
use super::cursor::Cursor;
use super::scope::Scope;
use super::solve::TOO_LARGE;
use super::value::{Cases, Part, Text, Value, Variable, distinct};
use crate::limits;

/// Conditions that refer to one another can double in size at each step.
const MOST_TESTS: usize = 512;

impl Scope {
    /// The condition of that name. One that is not defined could go either way.
    pub fn condition(&self, name: &str) -> Condition {
        let shared = &self.shared;
        if let Some(known) = shared.conditions.borrow().get(name) {
            return known.clone();
        }
        let id = format!("{}condition {name}", shared.prefix);
        let open = Condition::opaque(Variable::unknown(id.clone()), None);
        let Some(definition) = self.template().dig(&["Conditions", name]) else { return open };
        // Standing in while the definition is read, this also ends a cycle.
        shared.conditions.borrow_mut().insert(name.into(), open);
        let condition = self.formula(&definition);
        shared.conditions.borrow_mut().insert(name.into(), condition.clone());
        condition
    }

    /// Every condition that the template defines, by name.
    pub fn conditions(&self) -> impl Iterator<Item = (Rc<str>, Condition)> {
        let entries = self.template().get("Conditions").map(|section| section.entries()).unwrap_or_default();
        entries.into_iter().map(|(name, _)| (name.clone(), self.condition(&name)))
    }

    /// The condition that the first argument of a `Fn::If` names.
    pub fn condition_at(&self, name: &Cursor) -> Condition {
        name.as_str().map_or_else(|| Condition::opaque(self.derived(name, None), None), |name| self.condition(name))
    }

    pub(super) fn rules(&self) -> Vec<Condition> {
        let rules = self.template().get("Rules").map(|rules| rules.children()).unwrap_or_default();
        let mut assumptions = Vec::new();
        for rule in rules {
            let exempt = rule.get("RuleCondition").map_or(Condition::FALSE, |when| self.formula(&when).negated());
            let assertions = rule.get("Assertions").map(|list| list.items()).unwrap_or_default();
            for assertion in assertions.iter().filter_map(|assertion| assertion.get("Assert")) {
                assumptions.push(Condition::any([exempt.clone(), self.formula(&assertion)]));
            }
        }
        assumptions
    }

    /// A condition's definition.
    pub fn formula(&self, at: &Cursor) -> Condition {
        let depth = &self.shared.condition_depth;
        let too_large = || Variable::unknown(format!("{TOO_LARGE}{}{}", self.shared.prefix, at.path));
        if depth.get() >= limits::TREE_DEPTH {
            return Condition::opaque(too_large(), None);
        }
        depth.set(depth.get() + 1);
        let formula = self.take_apart(at).unwrap_or_else(|| Condition::opaque(self.derived(at, None), None));
        depth.set(depth.get() - 1);
        if formula.size() <= MOST_TESTS {
            return formula;
        }
        let inputs = distinct(formula.variables().iter().flat_map(|variable| variable.parameters().cloned()));
        Condition::opaque(Variable { inputs, ..too_large() }, formula.known())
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
            let same = match (&a.value, &b.value) {
                (Value::Text(a), Value::Text(b)) => same_text(a, b),
                _ => {
                    let id = format!("{}{} = {}", self.shared.prefix, a.at.to_json(), b.at.to_json());
                    let inputs = [left.parameters(), right.parameters()].concat();
                    let known = left.known_list().zip(right.known_list()).map(|(a, b)| a == b);
                    Condition::opaque(Variable { inputs, ..Variable::unknown(id) }, known)
                }
            };
            Condition::all([a.when.clone(), b.when.clone(), same])
        }))
    }
}

fn same_text(left: &Text, right: &Text) -> Condition {
    let solved = match (left.as_literal(), right.as_literal()) {
        (Some(left), Some(right)) => Some(Condition::Constant(left == right)),
        (Some(literal), None) => solve_for(right, literal),
        (None, Some(literal)) => solve_for(left, literal),
        (None, None) => None,
    };
    solved.unwrap_or_else(|| {
        let mut sides = [left.to_string(), right.to_string()];
        sides.sort();
        if sides[0] == sides[1] {
            return Condition::TRUE;
        }
        let inputs = [left.parameters(), right.parameters()].concat();
        let known = left.known().zip(right.known()).map(|(left, right)| left == right);
        Condition::opaque(Variable { inputs, ..Variable::unknown(sides.join(" = ")) }, known)
    })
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
