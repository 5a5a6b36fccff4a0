//! `Fn::FindInMap`.

use std::rc::Rc;

use super::condition::Condition;
use super::cursor::Cursor;
use super::evaluate::MOST_CASES;
use super::node::{INCLUDE, Node};
use super::scope::Scope;
use super::text::Text;
use super::value::{Case, Cases, Value};
use super::variable::{Unknown, Variable};

/// What the keys of a lookup can lead to.
struct Matches {
    /// Each value, and when the keys lead to it.
    found: Vec<(Condition, Cursor)>,
    /// When they lead to none of those.
    missing: Condition,
    /// When they pass through a mapping that an include adds to.
    included: Condition,
}

impl Scope {
    /// Looks a value up. A key that is not fixed gives one case for each key of the mapping.
    pub(super) fn find_in_map(&self, argument: &Cursor, at: &Cursor) -> Option<Cases> {
        let arguments = argument.items();
        let keys: Vec<_> = arguments.get(..3)?.iter().map(|key| self.evaluate(key)).collect();
        let mappings = self.template().get("Mappings")?;
        let Some(Matches { found, missing, included }) = self.matches(&mappings, &keys) else {
            return Some(self.computed(at, value_in_this_deployment(&mappings, &keys)));
        };
        let mut cases = Vec::new();
        for (when, value) in found {
            // Evaluating anything but a plain value could lead back here.
            let value_cases = if is_plain(&value) { self.evaluate(&value) } else { self.included_value(at) };
            cases.extend(under(&when, value_cases));
        }
        if !included.is_false() {
            cases.extend(under(&missing.and(&included), self.included_value(at)));
        }
        if let Some(default) = arguments.get(3).and_then(|options| options.get("DefaultValue")) {
            cases.extend(under(&missing.and(&included.negated()), self.evaluate(&default)));
        }
        if cases.is_empty() { None } else { Some(Cases(cases)) }
    }

    /// `None` if there are too many to follow.
    fn matches(&self, mappings: &Cursor, keys: &[Cases]) -> Option<Matches> {
        let (mut found, mut included) = (vec![(Condition::TRUE, mappings.clone())], Vec::new());
        for key in keys {
            let mut next = Vec::new();
            for (when, map) in found {
                for (name, value) in map.entries() {
                    if &*name == INCLUDE {
                        included.push(when.clone());
                        continue;
                    }
                    let is_key = self.equal(key, &Cases::always(Value::Text(Text::literal(&name)), &value));
                    let when = when.and(&is_key);
                    if !when.is_false() {
                        next.push((when, value));
                    }
                    if next.len() > MOST_CASES {
                        return None;
                    }
                }
            }
            found = next;
        }
        let missing = Condition::any(found.iter().map(|(when, _)| when.clone())).negated();
        Some(Matches { found, missing, included: Condition::any(included) })
    }

    /// When a `Fn::FindInMap` with no default finds nothing. `None` if it has too many cases to follow.
    pub fn finds_nothing(&self, argument: &Cursor) -> Option<Condition> {
        let (Some(keys), Some(mappings)) = (argument.tuple::<3>(), self.template().get("Mappings")) else {
            return Some(Condition::FALSE);
        };
        let Matches { missing, included, .. } = self.matches(&mappings, &keys.map(|key| self.evaluate(&key)))?;
        Some(missing.and(&included.negated()))
    }

    /// The first key that a `Fn::FindInMap` looks for in this deployment, and certainly does not find.
    pub fn missing_key(&self, argument: &Cursor) -> Option<(Cursor, String)> {
        // A fourth argument is a default.
        let keys: [Cursor; 3] = argument.tuple()?;
        let mut map = self.template().get("Mappings")?;
        for at in keys {
            let key = self.evaluate(&at).known()?;
            if map.get(INCLUDE).is_some() {
                return None;
            }
            let Some(value) = map.get(&key) else { return Some((at, key)) };
            map = value;
        }
        None
    }

    fn included_value(&self, at: &Cursor) -> Cases {
        let variable = Variable { kind: Unknown::Include, ..self.derived(at, None) };
        Cases::always(Value::Text(Text::variable(Rc::new(variable))), at)
    }
}

fn under(when: &Condition, cases: Cases) -> impl Iterator<Item = Case> {
    cases.0.into_iter().map(|case| Case { when: when.and(&case.when), ..case }).filter(|case| !case.when.is_false())
}

fn is_plain(value: &Node) -> bool {
    match value.as_list() {
        Some(items) => items.iter().all(|item| item.as_scalar().is_some()),
        None => value.as_scalar().is_some(),
    }
}

fn value_in_this_deployment(mappings: &Node, keys: &[Cases]) -> Option<String> {
    let mut value = mappings;
    for key in keys {
        value = value.get(&key.known()?)?;
    }
    value.as_scalar().map(String::from)
}
