//! Intrinsic functions, evaluated as far as their inputs are known. The rest becomes a variable.

use std::rc::Rc;

use super::condition::Condition;
use super::cursor::Cursor;
use super::names::{self, NameKind};
use super::node::{INCLUDE, Node, NodeKind};
use super::scope::Scope;
use super::sub::{self, Piece};
use super::text::{Part, Text};
use super::value::{Case, Cases, Value, distinct};
use super::variable::{Origin, Pseudo, Unknown, Variable};

/// An expression with more cases, or more text, is followed for this deployment alone.
pub(super) const MOST_CASES: usize = 64;
const MOST_TEXT: usize = 256 * 1024;

impl Scope {
    /// Each value that an expression can have, with the condition under which it has it.
    pub fn evaluate(&self, at: &Cursor) -> Cases {
        let value = match (&at.kind, at.call()) {
            (_, Some((function, argument))) => {
                return self.call(function, &argument, at).unwrap_or_else(|| self.opaque(at));
            }
            (NodeKind::List(_), _) => Value::List(Rc::new(at.items().iter().map(|item| self.evaluate(item)).collect())),
            _ => at.as_scalar().map_or(Value::Other, |text| Value::Text(literal(text))),
        };
        Cases::always(value, at)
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
        let nested_outputs = self.stack.nested_outputs.borrow();
        if let Some(Cases(cases)) = self.binding(name).or_else(|| nested_outputs.get(name)) {
            return Cases(cases.iter().map(|case| Case { at: at.clone(), ..case.clone() }).collect());
        }
        if name == "AWS::NoValue" {
            return Cases::always(Value::Absent, at);
        }
        let own_id = format!("{}{name}", self.stack.prefix);
        let Some(pseudo) = Pseudo::named(name) else {
            let origin = Origin::Attribute { stack: self.path().clone(), name: name.into() };
            let attribute = Variable::new(own_id, Unknown::Attribute(name.into()), origin);
            return Cases::always(Value::Text(Text::variable(Rc::new(attribute))), at);
        };
        // A nested stack has a name and an id of its own, and shares the rest with its parent.
        let id = if matches!(pseudo, Pseudo::StackId | Pseudo::StackName) { &own_id } else { name };
        let value = self.deployment().pseudo(pseudo).map(|value| vec![value.into()]);
        let variable = Rc::new(Variable { value, ..Variable::new(id, Unknown::Pseudo(pseudo), Origin::Outside) });
        if pseudo == Pseudo::NotificationArns {
            return Cases::always(Value::Items(variable), at);
        }
        Cases::always(Value::Text(Text::variable(variable)), at)
    }

    /// A variable for an expression that is not followed. It remembers the parameters and unknowns inside it.
    pub(super) fn derived(&self, at: &Cursor, value: Option<Vec<String>>) -> Variable {
        let (mut inputs, mut kinds) = (Vec::new(), Vec::new());
        collect_unknowns(at, &mut kinds);
        names::each(at, &mut |used| {
            let variables = match used.kind {
                NameKind::Condition => self.condition(&used.name).variables(),
                NameKind::Value | NameKind::Resource => self.reference(&used.name, at).variables(),
            };
            for variable in variables {
                inputs.extend(variable.parameters().cloned());
                kinds.push(variable.kind.clone());
            }
        });
        // With a loop's items filled in, the same text is the same value in every round.
        let expression = self.locals.iteration.literal().apply(at).node;
        let id = format!("{}{}", self.stack.prefix, expression.to_json());
        let origin = Origin::Call { stack: self.path().clone(), expression };
        Variable { value, inputs: distinct(inputs), ..Variable::new(id, Unknown::computed_from(kinds), origin) }
    }

    /// The origin of a variable that follows from what an expression names.
    pub(super) fn inputs_of(&self, expression: Node) -> Origin {
        let expression = self.locals.iteration.literal().apply(&Cursor::root(expression)).node;
        Origin::Inputs { stack: self.path().clone(), expression }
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
    pub(super) fn computed(&self, at: &Cursor, value: Option<String>) -> Cases {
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
        if Unknown::dynamic_reference(text.as_str()?).is_some() {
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
                    .map(|(when, text)| {
                        let text = with_whole_dynamic_references(text.unwrap_or_default(), self, at);
                        Case { when, value: Value::Text(text), at: at.clone() }
                    })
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
}

/// A dynamic reference is text to a macro, and something else by the time that PCS sees it.
fn literal(text: &str) -> Text {
    match Unknown::dynamic_reference(text) {
        Some(kind) => Text::variable(Rc::new(Variable::new(text, kind, Origin::Outside))),
        None => Text::literal(text),
    }
}

/// Adds the kinds of the unknowns that an expression spells out, as opposed to those that it names.
fn collect_unknowns(node: &Node, kinds: &mut Vec<Unknown>) {
    match &node.kind {
        NodeKind::Text(text) => kinds.extend(Unknown::dynamic_reference(text)),
        NodeKind::List(items) => items.iter().for_each(|item| collect_unknowns(item, kinds)),
        NodeKind::Map(map) => {
            for (key, entry) in map.iter() {
                match &**key {
                    INCLUDE => kinds.push(Unknown::Include),
                    "Fn::ImportValue" => kinds.push(Unknown::Import),
                    _ => {}
                }
                collect_unknowns(&entry.value, kinds);
            }
        }
        NodeKind::Null | NodeKind::Typed { .. } => {}
    }
}

/// A joined text, which becomes one unknown if a dynamic reference runs over several of its parts.
fn with_whole_dynamic_references(text: Text, scope: &Scope, at: &Cursor) -> Text {
    let is_split = text.parts().iter().any(|part| match part {
        Part::Literal(literal) => Unknown::dynamic_reference(literal).is_some(),
        Part::Variable(variable) => {
            matches!(variable.kind, Unknown::DynamicReference { .. }) && Unknown::opens_dynamic_reference(&variable.id)
        }
    });
    if !is_split {
        return text;
    }
    let whole = text.partial_with(|variable| match variable.kind {
        Unknown::DynamicReference { .. } => variable.known().or(Some(&variable.id)),
        _ => variable.known(),
    });
    let whole = whole.to_string();
    let kind = Unknown::dynamic_reference(&whole).unwrap_or(Unknown::Computed);
    let variable = Variable::new(whole, kind, scope.inputs_of(at.node.clone()));
    Text::variable(Rc::new(Variable { inputs: distinct(text.parameters()), ..variable }))
}

/// Each way to join the parts, or nothing if there are too many or one is no string. A text is
/// `None` while every part so far was absent.
fn combinations(parts: &[Cases], separator: &Text) -> Option<Vec<(Condition, Option<Text>)>> {
    if is_too_large(parts, separator) {
        return None;
    }
    let mut texts = vec![(Condition::TRUE, None::<Text>)];
    for part in parts {
        let mut longer = Vec::with_capacity(texts.len() * part.0.len());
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

/// Whether joining the parts would give too many cases, or too much text in one.
fn is_too_large(parts: &[Cases], separator: &Text) -> bool {
    let (mut cases, mut weight) = (1, 0);
    for part in parts {
        cases *= part.0.len();
        weight += separator.weight() + part.texts().map(|(_, text)| text.weight()).max().unwrap_or(0);
        if cases > MOST_CASES || weight > MOST_TEXT {
            return true;
        }
    }
    false
}
