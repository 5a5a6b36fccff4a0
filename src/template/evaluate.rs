//! Intrinsic functions, evaluated as far as their inputs are known. The rest becomes a variable.

use std::rc::Rc;

use super::condition::Condition;
use super::cursor::Cursor;
use super::node::NodeKind;
use super::scope::Scope;
use super::sub::{self, Piece};
use super::value::{Case, Cases, Text, Value, Variable, distinct};

/// An expression with more cases, or more text, is followed for this deployment alone.
const MOST_CASES: usize = 64;
const MOST_TEXT: usize = 256 * 1024;

impl Scope {
    pub fn evaluate(&self, at: &Cursor) -> Cases {
        let value = match (&at.kind, at.call()) {
            (_, Some((function, argument))) => {
                return self.call(function, &argument, at).unwrap_or_else(|| self.opaque(at));
            }
            (NodeKind::List(_), _) => Value::List(Rc::new(at.items().iter().map(|item| self.evaluate(item)).collect())),
            _ => at.as_scalar().map_or(Value::Other, |text| Value::Text(self.literal(text))),
        };
        Cases::always(value, at)
    }

    /// A dynamic reference is text to a macro, and something else by the time that PCS sees it.
    fn literal(&self, text: &str) -> Text {
        if text.contains("{{resolve:") {
            Text::variable(Rc::new(Variable::unknown(text.into())))
        } else {
            Text::literal(text)
        }
    }

    fn call(&self, function: &str, argument: &Cursor, at: &Cursor) -> Option<Cases> {
        match function {
            "Ref" => Some(self.reference(argument.as_str()?, at)),
            "Fn::GetAtt" => match argument.tuple() {
                Some([resource, name]) => {
                    Some(self.reference(&format!("{}.{}", resource.as_str()?, name.as_str()?), at))
                }
                None => Some(self.reference(argument.as_str()?, at)),
            },
            "Fn::If" => self.choose(at),
            "Fn::Sub" => self.substitute(argument, at),
            "Fn::Join" => self.join(argument, at),
            "Fn::Split" => self.split(argument, at),
            "Fn::Select" => self.select(argument, at),
            "Fn::FindInMap" => self.find_in_map(argument, at),
            _ => None,
        }
    }

    fn reference(&self, name: &str, at: &Cursor) -> Cases {
        if let Some(Cases(cases)) = self.binding(name) {
            return Cases(cases.iter().map(|case| Case { at: at.clone(), ..case.clone() }).collect());
        }
        let value = self.deployment().pseudo(name).map(|value| vec![value.into()]);
        let prefix =
            if name.starts_with("AWS::") && !name.starts_with("AWS::Stack") { "" } else { &self.shared.prefix };
        let variable = Rc::new(Variable { value, ..Variable::unknown(format!("{prefix}{name}")) });
        let value = match name {
            "AWS::NoValue" => Value::Absent,
            "AWS::NotificationARNs" => Value::Items(variable),
            _ => Value::Text(Text::variable(variable)),
        };
        Cases::always(value, at)
    }

    /// A variable for the expression, which remembers the parameters inside it.
    pub(super) fn derived(&self, at: &Cursor, value: Option<Vec<String>>) -> Variable {
        let mut inputs = Vec::new();
        super::names::each(at, &mut |used| match used.kind {
            super::names::NameKind::Condition => inputs.extend(
                self.condition(&used.name).variables().iter().flat_map(|variable| variable.parameters().cloned()),
            ),
            _ => inputs.extend(self.binding(&used.name).into_iter().flat_map(Cases::parameters)),
        });
        Variable {
            id: format!("{}{}", self.shared.prefix, at.to_json()),
            value,
            declarations: Vec::new(),
            inputs: distinct(inputs),
        }
    }

    fn opaque(&self, at: &Cursor) -> Cases {
        match at.as_call() {
            Some(("Fn::GetAZs" | "Fn::Cidr" | "Fn::Split", _)) => {
                Cases::always(Value::Items(Rc::new(self.derived(at, None))), at)
            }
            _ => self.computed(at, None),
        }
    }

    /// A string that is only known, if at all, for this deployment.
    fn computed(&self, at: &Cursor, value: Option<String>) -> Cases {
        let value = value.filter(|value| value.len() <= MOST_TEXT).map(|value| vec![value]);
        Cases::always(Value::Text(Text::variable(Rc::new(self.derived(at, value)))), at)
    }

    fn choose(&self, at: &Cursor) -> Option<Cases> {
        let branches = at.branches()?;
        let holds = self.condition_at(&branches.condition);
        let under = |when: Condition, branch: &Cursor| {
            let cases = self.evaluate(branch).0.into_iter();
            cases.map(move |case| Case { when: when.and(&case.when), ..case }).filter(|case| !case.when.is_false())
        };
        Some(Cases(under(holds.clone(), &branches.then).chain(under(holds.negated(), &branches.otherwise)).collect()))
    }

    fn substitute(&self, argument: &Cursor, at: &Cursor) -> Option<Cases> {
        let (text, own) = sub::parts(argument)?;
        let own: std::collections::HashMap<_, _> =
            own.into_iter().map(|(name, value)| (name, self.evaluate(&value))).collect();
        if text.as_str()?.contains("{{resolve:") {
            return None;
        }
        let parts = sub::pieces(text.as_str()?).into_iter().map(|piece| match piece {
            Piece::Literal(text) => Cases::always(Value::Text(Text::literal(text)), at),
            Piece::Name(name) => own.get(name).cloned().unwrap_or_else(|| self.reference(name, at)),
        });
        Some(self.concatenate(&parts.collect::<Vec<_>>(), "", at))
    }

    fn join(&self, argument: &Cursor, at: &Cursor) -> Option<Cases> {
        let [separator, list] = argument.tuple()?;
        let (separator, list) = (separator.as_str()?, self.evaluate(&list));
        let mut joined = Vec::new();
        for case in &list.0 {
            let Value::List(items) = &case.value else {
                return Some(self.computed(at, list.known_list().map(|items| items.join(separator))));
            };
            let cases = self.concatenate(items, separator, at).0.into_iter();
            joined.extend(cases.map(|inner| Case { when: case.when.and(&inner.when), ..inner }));
        }
        Some(Cases(joined))
    }

    fn concatenate(&self, parts: &[Cases], separator: &str, at: &Cursor) -> Cases {
        match combinations(parts, &Text::literal(separator)) {
            Some(texts) => Cases(
                texts
                    .into_iter()
                    .map(|(when, text)| Case { when, value: Value::Text(text.unwrap_or_default()), at: at.clone() })
                    .collect(),
            ),
            None => {
                let mut room = MOST_TEXT;
                let present = parts.iter().filter(|part| !matches!(part.current(), Some(Value::Absent)));
                let known = present.map(|part| {
                    let text = part.known()?;
                    room = room.checked_sub(text.len() + separator.len())?;
                    Some(text)
                });
                self.computed(at, known.collect::<Option<Vec<_>>>().map(|items| items.join(separator)))
            }
        }
    }

    fn split(&self, argument: &Cursor, at: &Cursor) -> Option<Cases> {
        let [separator, whole] = argument.tuple()?;
        let (separator, whole) = (separator.as_str().filter(|text| !text.is_empty())?, self.evaluate(&whole));
        let items = whole.known().map(|text| text.split(separator).map(String::from).collect::<Vec<_>>());
        let value = match (whole.as_literal(), items) {
            (Some(_), Some(items)) => Value::List(Rc::new(
                items.iter().map(|item| Cases::always(Value::Text(Text::literal(item)), at)).collect(),
            )),
            (_, items) => Value::Items(Rc::new(self.derived(at, items))),
        };
        Some(Cases::always(value, at))
    }

    fn select(&self, argument: &Cursor, at: &Cursor) -> Option<Cases> {
        let [index, list] = argument.tuple()?;
        let (index, list) = (self.evaluate(&index), self.evaluate(&list));
        let position: usize = index.known()?.parse().ok()?;
        let value = list.known_list().and_then(|items| items.into_iter().nth(position));
        let always_there = |item: &Cases| item.0.iter().all(|case| !matches!(case.value, Value::Absent));
        match (index.as_literal(), &list.0[..]) {
            (Some(_), [Case { value: Value::List(items), .. }]) if items.iter().all(always_there) => {
                items.get(position).cloned()
            }
            (_, [Case { value: Value::Items(items), .. }]) => {
                let item = Variable {
                    declarations: items.declarations.clone(),
                    ..self.derived(at, value.map(|value| vec![value]))
                };
                Some(Cases::always(Value::Text(Text::variable(Rc::new(item))), at))
            }
            _ => Some(self.computed(at, value)),
        }
    }

    /// A key that is not fixed gives one case for each key of the mapping.
    fn find_in_map(&self, argument: &Cursor, at: &Cursor) -> Option<Cases> {
        let arguments = argument.items();
        let keys: Vec<_> = arguments.get(..3)?.iter().map(|key| self.evaluate(key)).collect();
        let mappings = self.template().get("Mappings")?;
        // A mapping holds plain values; evaluating anything else could lead back here.
        let is_plain = |value: &Cursor| {
            value.as_scalar().is_some()
                || value.as_list().is_some_and(|items| items.iter().all(|item| item.as_scalar().is_some()))
        };
        let mut found = vec![(Condition::TRUE, mappings.clone())];
        for key in &keys {
            let entries =
                found.iter().flat_map(|(when, map)| map.entries().into_iter().map(move |entry| (when, entry)));
            let steps = entries.map(|(when, (name, value))| {
                (when.and(&self.equal(key, &Cases::always(Value::Text(Text::literal(&name)), at))), value)
            });
            found = steps.filter(|(when, _)| !when.is_false()).take(MOST_CASES + 1).collect();
            if found.len() > MOST_CASES {
                let value = keys.iter().try_fold(mappings, |map, key| map.get(&key.known()?));
                return Some(self.computed(at, value.and_then(|value| value.as_scalar().map(String::from))));
            }
        }
        found.retain(|(_, value)| is_plain(value));
        let missing = Condition::any(found.iter().map(|(when, _)| when.clone())).negated();
        let default = arguments.get(3).and_then(|options| options.get("DefaultValue"));
        let defaults = default
            .into_iter()
            .flat_map(|default| self.evaluate(&default).0)
            .map(|case| Case { when: missing.and(&case.when), ..case });
        let hits = found.iter().flat_map(|(when, value)| {
            self.evaluate(value).0.into_iter().map(|case| Case { when: when.clone(), ..case })
        });
        Some(Cases(hits.chain(defaults).filter(|case| !case.when.is_false()).collect()))
            .filter(|cases| !cases.0.is_empty())
    }
}

/// Each way to join the parts, or nothing if there are too many or one is no string. A text is
/// `None` while every part so far was absent.
fn combinations(parts: &[Cases], separator: &Text) -> Option<Vec<(Condition, Option<Text>)>> {
    let mut texts = vec![(Condition::TRUE, None::<Text>)];
    let mut weight = 0;
    for part in parts {
        weight += separator.weight() + part.texts().map(|(_, text)| text.weight()).max().unwrap_or(0);
        if weight > MOST_TEXT || texts.len() * part.0.len() > MOST_CASES {
            return None;
        }
        let mut longer = Vec::new();
        for (when, start) in texts {
            for (case, mut text) in part.0.iter().zip(std::iter::repeat_n(start, part.0.len())) {
                match (&case.value, &mut text) {
                    (Value::Absent, _) => {}
                    (Value::Text(next), Some(text)) => [separator, next].into_iter().for_each(|more| text.append(more)),
                    (Value::Text(next), None) => text = Some(next.clone()),
                    _ => return None,
                }
                longer.push((when.and(&case.when), text));
            }
        }
        texts = longer;
    }
    Some(texts)
}
