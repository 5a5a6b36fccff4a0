//! Words into values, and what expanding them demands of the script's inputs.

use super::Walk;
use super::state::weight;
use crate::shell::Need;
use crate::shell::syntax::{Command, Operator, Parameter, Part, Word};
use crate::shell::trace::{Call, Context, Demand};
use crate::shell::value::{Atom, Origin, Value};

impl<'a> Walk<'a> {
    /// The words of a command or an array, split as the shell would.
    pub(super) fn values(&mut self, words: &'a [Word]) -> Vec<Value> {
        let mut values = Vec::new();
        for word in words {
            match &word[..] {
                [Part::Parameter(Parameter { name, operator: Operator::Items(skipped), quoted, .. })]
                    if name != "*" || !quoted =>
                {
                    values.extend(self.list(name, *skipped));
                }
                [Part::Parameter(Parameter { quoted: false, .. })] => values.extend(self.value(word).split()),
                _ => values.push(self.value(word)),
            }
        }
        self.spend(weight(&values));
        values
    }

    pub(super) fn value(&mut self, word: &'a [Part]) -> Value {
        let mut value = Value::default();
        for part in word {
            value.append(self.deeper(|walk| walk.part(part)));
        }
        value
    }

    fn part(&mut self, part: &'a Part) -> Value {
        match part {
            Part::Text(text) => {
                self.spend(text.len());
                text.as_str().into()
            }
            Part::Parameter(parameter) => self.parameter(parameter),
            Part::Substitution(body) => self.substitution(body),
            Part::Computed(parts) => self.computed(parts),
            Part::Sets(name) => {
                self.set(name, Value::unknown());
                Value::default()
            }
        }
    }

    /// Not every part need be expanded, so none of them is demanded.
    fn computed(&mut self, parts: &'a [Part]) -> Value {
        self.within(Context { conditional: true, ..self.context }, |walk| walk.value(parts));
        Value::unknown()
    }

    fn substitution(&mut self, body: &'a Command) -> Value {
        let first = self.trace.calls.len();
        self.within(Context { substituted: true, ..self.context }, |walk| walk.subshell(body));
        let mut calls = self.trace.calls.iter().enumerate().skip(first);
        match calls.rfind(|(_, call)| call.program() != "pwd") {
            Some((index, call)) => own_path(call).unwrap_or_else(|| Origin::Output(index).into()),
            None => Value::unknown(),
        }
    }

    fn list(&mut self, name: &str, skipped: usize) -> Vec<Value> {
        match name {
            "@" | "*" => super::builtins::shifted(self.copy_arguments(), skipped),
            _ => self.items(name).unwrap_or_else(|| vec![Value::unknown()]),
        }
    }

    fn parameter(&mut self, parameter: &'a Parameter) -> Value {
        let Parameter { name, operator, span, .. } = parameter;
        let (value, may_be_unset) = self.read(name);
        let demand =
            |origin: Option<&Origin>, need| origin.map(|it| Demand { origin: it.clone(), need, span: span.clone() });
        let if_unset = value.origin().filter(|_| may_be_unset);
        match operator {
            Operator::Value if self.nounset => self.demand(demand(if_unset, Need::Present)),
            Operator::Value => {}
            Operator::Require { non_empty: false } => self.demand(demand(if_unset, Need::Present)),
            Operator::Require { non_empty: true } => self.demand(demand(value.sole_input(), Need::NonEmpty)),
            Operator::Items(skipped) => return spaced(self.list(name, *skipped)),
            Operator::Default { word, assigns } => {
                let value = self.with_default(&value, word);
                if *assigns {
                    self.set(name, value.clone());
                }
                return value;
            }
            Operator::Folder if is_script(&value) => return Origin::Folder.into(),
            Operator::Folder => return Value::unknown(),
            Operator::Other(word) => return self.computed(word),
        }
        value
    }

    fn with_default(&mut self, value: &Value, word: &'a [Part]) -> Value {
        let default = self.within(Context { conditional: true, ..self.context }, |walk| walk.value(word));
        if default.is_empty() {
            return value.clone();
        }
        let filled = value.alternatives().iter().filter(|value| !value.is_empty()).cloned();
        let may_be_empty = value.alternatives().iter().any(|value| value.start().is_empty() && value.end().is_empty());
        Value::one_of(filled.chain(may_be_empty.then_some(default)))
    }

    /// A parameter's value, and whether it is an input that may not be set at all.
    fn read(&mut self, name: &str) -> (Value, bool) {
        let origin = match (name, name.parse::<usize>()) {
            ("0" | "BASH_SOURCE", _) => Origin::Script,
            (_, Ok(position)) => return self.positional(position),
            ("?", _) => Origin::Status,
            ("#", _) => self.count(),
            ("@" | "*" | "BASH_ARGV", _) => {
                if name == "BASH_ARGV" || self.arguments.iter().any(Value::is_rest) {
                    self.open();
                }
                Origin::Other
            }
            _ => match self.items(name) {
                Some(items) => return (items.into_iter().next().unwrap_or_default(), false),
                None if self.sourced || !name.starts_with(|c: char| c.is_ascii_alphabetic()) => Origin::Other,
                None => {
                    self.inherited.entry(name.into()).or_insert(false);
                    return (Origin::Environment(name.into()).into(), true);
                }
            },
        };
        (origin.into(), false)
    }

    fn count(&mut self) -> Origin {
        match self.arguments.first().and_then(Value::origin) {
            Some(&Origin::Rest(Some(gone))) if self.arguments.len() == 1 => {
                self.trace.counts = true;
                Origin::Count(gone)
            }
            _ => Origin::Other,
        }
    }

    fn positional(&mut self, position: usize) -> (Value, bool) {
        self.spend(self.arguments.len());
        let Some(rest) = self.arguments.iter().take(position).position(Value::is_rest) else {
            return (self.arguments.get(position.saturating_sub(1)).cloned().unwrap_or_default(), false);
        };
        match self.arguments[rest].origin() {
            Some(Origin::Rest(Some(gone))) if rest + 1 == self.arguments.len() => {
                let position = gone.saturating_add(position - rest);
                self.trace.positions = self.trace.positions.max(position);
                (Origin::Argument(position).into(), true)
            }
            _ => {
                self.open();
                (Value::unknown(), false)
            }
        }
    }
}

/// A list as one word.
fn spaced(items: Vec<Value>) -> Value {
    let mut word = Value::default();
    for (index, item) in items.into_iter().enumerate() {
        word.append(if index == 0 { "" } else { " " }.into());
        word.append(if item.is_rest() { Value::unknown() } else { item });
    }
    word
}

fn is_script(value: &Value) -> bool {
    value.alternatives().iter().any(|value| value.origin() == Some(&Origin::Script))
}

/// What a call prints, if it is one of the steps by which a script finds its own folder.
fn own_path(call: &Call) -> Option<Value> {
    let path = call.operands.last()?;
    let is_own = is_script(path) || matches!(path.atoms(), [Atom::Unknown(Origin::Folder), ..]);
    match call.program() {
        "dirname" if is_script(path) => Some(Origin::Folder.into()),
        "cd" | "realpath" | "readlink" if is_own => Some(path.clone()),
        _ => None,
    }
}
