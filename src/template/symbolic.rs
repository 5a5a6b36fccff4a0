//! A tree that is evaluated once, and then gives its concrete value under any assignment.

use std::rc::Rc;

use super::assignment::Assignment;
use super::condition::Condition;
use super::cursor::Cursor;
use super::node::{INCLUDE, Node, NodeKind, macro_call};
use super::scope::Scope;
use super::sub::{self, Piece};
use super::text::{Part, Text};
use super::value::{Cases, Value};
use super::variable::{Origin, Unknown, Variable};

/// The functions that can come to a plain value. Any other stays in the result, with its arguments filled in.
const EVALUATED: [&str; 6] = ["Ref", "Fn::Sub", "Fn::Join", "Fn::Split", "Fn::Select", "Fn::FindInMap"];

pub const BASE64: &str = "Fn::Base64";
pub const JOIN: &str = "Fn::Join";

/// Every value that a tree can have. A variant that holds a variable also holds the expression as it was
/// written, which stands in where the variable's value is unknown.
#[derive(Clone)]
pub enum SymbolicValue {
    Absent,
    Plain(Node),
    Text(Text, Node),
    Number(Rc<Variable>, Node),
    Items(Rc<Variable>, Node),
    List(Vec<SymbolicValue>),
    Map(Vec<(Rc<str>, SymbolicValue)>),
    /// At most one of the conditions holds.
    Choice(Vec<(Condition, SymbolicValue)>),
}

/// What becomes of numbers and booleans.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scalars {
    /// They keep their types, except under this key, where they are strings.
    StringsUnder(&'static str),
    /// They are strings, as in a property that takes nothing else.
    Strings,
}

impl SymbolicValue {
    pub fn of(at: &Cursor, scope: &Scope, scalars: Scalars) -> Self {
        if let Some(branches) = at.branches() {
            let then = Self::of(&branches.then, scope, scalars);
            let otherwise = Self::of(&branches.otherwise, scope, scalars);
            return Self::either(scope.condition_at(&branches.condition), then, otherwise);
        }
        if at.as_call().is_some_and(|(function, _)| EVALUATED.contains(&function)) {
            return Self::of_cases(&scope.evaluate(at), scalars);
        }
        match &at.kind {
            NodeKind::List(_) => Self::List(at.items().iter().map(|item| Self::of(item, scope, scalars)).collect()),
            NodeKind::Map(_) => {
                let mut entries = Vec::new();
                for (key, value) in at.entries() {
                    let is_strings = matches!(scalars, Scalars::StringsUnder(name) if name == &*key);
                    entries.push((key, Self::of(&value, scope, if is_strings { Scalars::Strings } else { scalars })));
                }
                Self::Map(entries)
            }
            NodeKind::Typed { .. } if scalars == Scalars::Strings => {
                Self::Plain(Node::text(at.as_scalar().unwrap_or_default()))
            }
            _ => Self::Plain(at.node.clone()),
        }
    }

    /// Like [`Self::of`] with [`Scalars::Strings`], but whatever is not known, such as an attribute, is a variable.
    ///
    /// Two functions stay in the tree, so that an edit inside them can be seen: `Fn::Base64`, and `Fn::Join` around
    /// the parts of a text that has a dynamic reference or too many cases.
    pub fn with_variables(at: &Cursor, scope: &Scope) -> Self {
        if let Some(branches) = at.branches() {
            let then = Self::with_variables(&branches.then, scope);
            let otherwise = Self::with_variables(&branches.otherwise, scope);
            return Self::either(scope.condition_at(&branches.condition), then, otherwise);
        }
        match (&at.kind, at.call()) {
            (NodeKind::Null, _) => Self::Plain(at.node.clone()),
            (NodeKind::List(_), _) => {
                Self::List(at.items().iter().map(|item| Self::with_variables(item, scope)).collect())
            }
            (NodeKind::Map(_), None) => {
                let mut entries = Vec::new();
                for (key, mut value) in at.entries() {
                    // An include or a loop beside other keys adds keys that are not known.
                    if &*key == INCLUDE {
                        value = at.holding(macro_call(at));
                    } else if key.starts_with("Fn::") {
                        value = at.holding(Node::call(&key, value.node));
                    }
                    entries.push((key, Self::with_variables(&value, scope)));
                }
                Self::Map(entries)
            }
            (_, Some((BASE64, argument))) => Self::Map(vec![(BASE64.into(), Self::with_variables(&argument, scope))]),
            _ => {
                let cases = scope.evaluate(at);
                let in_parts = if hides_its_parts(&cases) { Self::in_parts(at, scope) } else { None };
                in_parts.unwrap_or_else(|| Self::cases_with_variables(&cases, scope))
            }
        }
    }

    /// A `Fn::Sub`, or a `Fn::Join` of a list that is written out, with each part evaluated by itself.
    fn in_parts(at: &Cursor, scope: &Scope) -> Option<Self> {
        match at.call()? {
            (JOIN, argument) => {
                let [separator, list] = argument.tuple()?;
                list.as_list()?;
                let parts = list.items().iter().map(|item| Self::with_variables(item, scope)).collect();
                Some(Self::joined(separator.as_str()?, parts))
            }
            ("Fn::Sub", argument) => {
                let (text, own) = sub::parts(&argument)?;
                let mut parts = Vec::new();
                for piece in sub::pieces(text.as_str()?) {
                    parts.push(match piece {
                        Piece::Literal(text) => Self::Plain(Node::text(text)),
                        Piece::Name(name) => match own.iter().find(|(own, _)| **own == *name) {
                            Some((_, value)) => Self::with_variables(value, scope),
                            None => Self::named(name, scope),
                        },
                    });
                }
                Some(Self::joined("", parts))
            }
            _ => None,
        }
    }

    /// What `${name}` stands for in a `Fn::Sub`.
    pub fn named(name: &str, scope: &Scope) -> Self {
        Self::with_variables(&Cursor::root(Node::call("Ref", Node::text(name))), scope)
    }

    /// A `Fn::Join` of these parts.
    pub fn joined(separator: &str, parts: Vec<Self>) -> Self {
        Self::Map(vec![(JOIN.into(), Self::List(vec![Self::Plain(Node::text(separator)), Self::List(parts)]))])
    }

    pub fn cases_with_variables(cases: &Cases, scope: &Scope) -> Self {
        let mut branches = Vec::new();
        for case in &cases.0 {
            let value = match &case.value {
                Value::Absent => Self::Absent,
                Value::Text(text) => Self::Text(text.clone(), case.at.node.clone()),
                Value::Items(variable) => Self::Items(variable.clone(), case.at.node.clone()),
                Value::List(items) => {
                    Self::List(items.iter().map(|item| Self::cases_with_variables(item, scope)).collect())
                }
                Value::Other => Self::with_variables(&case.at, scope),
            };
            branches.push((case.when.clone(), value));
        }
        Self::Choice(branches)
    }

    fn of_cases(cases: &Cases, scalars: Scalars) -> Self {
        let keeps_types = scalars != Scalars::Strings;
        let mut branches = Vec::new();
        for case in &cases.0 {
            let written = case.at.node.clone();
            let value = match &case.value {
                Value::Absent => Self::Absent,
                Value::Text(_) if keeps_types && matches!(written.kind, NodeKind::Typed { .. }) => Self::Plain(written),
                Value::Text(text) => match text.as_variable() {
                    Some(variable) if keeps_types && is_number(variable) => Self::Number(variable.clone(), written),
                    _ => Self::Text(text.clone(), written),
                },
                Value::List(items) => Self::List(items.iter().map(|item| Self::of_cases(item, scalars)).collect()),
                Value::Items(variable) => Self::Items(variable.clone(), written),
                Value::Other => Self::Plain(written),
            };
            branches.push((case.when.clone(), value));
        }
        Self::Choice(branches)
    }

    pub fn either(condition: Condition, then: Self, otherwise: Self) -> Self {
        let opposite = condition.negated();
        Self::Choice(vec![(condition, then), (opposite, otherwise)])
    }

    /// A condition that holds once every choice on the way has been made. Searching for it meets each concrete value.
    pub fn decided(&self) -> Condition {
        match self {
            Self::List(items) => Condition::all(items.iter().map(Self::decided)),
            Self::Map(entries) => Condition::all(entries.iter().map(|(_, value)| value.decided())),
            Self::Choice(branches) => Condition::any(branches.iter().map(|(when, value)| when.and(&value.decided()))),
            _ => Condition::TRUE,
        }
    }

    /// The concrete value under an assignment. `None` is `AWS::NoValue`.
    pub fn under(&self, assignment: &Assignment) -> Option<Node> {
        let node = match self {
            Self::Absent => return None,
            Self::Plain(node) => node.clone(),
            Self::Text(text, written) => fill(text, assignment).unwrap_or_else(|| written.clone()),
            Self::Number(variable, written) => match assignment.value(variable) {
                Some(items) => number(&items.concat()),
                None => written.clone(),
            },
            Self::Items(variable, written) => match assignment.value(variable) {
                Some(items) => Node::list(items.into_iter().map(Node::text)),
                None => written.clone(),
            },
            Self::List(items) => Node::list(items.iter().filter_map(|item| item.under(assignment))),
            Self::Map(entries) => {
                Node::map(entries.iter().filter_map(|(key, value)| Some((key.clone(), value.under(assignment)?))))
            }
            Self::Choice(branches) => {
                let (_, chosen) = branches.iter().find(|(when, _)| assignment.holds(when))?;
                return chosen.under(assignment);
            }
        };
        Some(node)
    }
}

/// Whether a value has a variable that stands for a whole text, although most of that text is written out.
fn hides_its_parts(cases: &Cases) -> bool {
    let is_whole_text = |variable: &Rc<Variable>| match (&variable.kind, &variable.origin) {
        (Unknown::DynamicReference { .. }, _) => true,
        (_, Origin::Call { expression, .. }) => matches!(expression.as_call(), Some((JOIN | "Fn::Sub", _))),
        _ => false,
    };
    cases.texts().any(|(_, text)| text.variables().any(|variable| variable.value.is_none() && is_whole_text(variable)))
}

fn is_number(variable: &Variable) -> bool {
    variable.declarations.last().is_some_and(|parameter| parameter.kind() == "Number")
}

/// The text, with `${Name}` for each part that is not known. `None` if an unknown part is all there is to it.
fn fill(text: &Text, assignment: &Assignment) -> Option<Node> {
    if let Some(variable) = text.as_variable() {
        return Some(Node::text(assignment.value(variable)?.concat()));
    }
    let mut filled = String::new();
    for part in text.parts() {
        match part {
            Part::Literal(literal) => filled.push_str(literal),
            Part::Variable(variable) => match assignment.value(variable) {
                Some(items) => filled.push_str(&items.concat()),
                None => filled.push_str(&format!("${{{}}}", variable.id)),
            },
        }
    }
    Some(Node::text(filled))
}

fn number(text: &str) -> Node {
    match text.parse::<serde_json::Number>() {
        Ok(number) => Node::new(NodeKind::Typed { spelling: text.into(), json: number.to_string().into() }),
        Err(_) => Node::text(text),
    }
}
