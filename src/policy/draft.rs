//! A part of an expansion, evaluated once and then written out in plain values for each case.

use std::rc::Rc;

use super::case::Case;
use crate::shorthand::PROPERTY;
use crate::template::{Condition, Cursor, Node, NodeKind, Part, Scope, Text, Value, Variable};

/// The functions that can come to a plain value. Inside any other, the arguments are filled in.
const EVALUATED: [&str; 6] = ["Ref", "Fn::Sub", "Fn::Join", "Fn::Split", "Fn::Select", "Fn::FindInMap"];

pub enum Draft {
    Absent,
    Plain(Node),
    /// With the expression, for where nothing of it is known.
    Text(Text, Node),
    Number(Rc<Variable>, Node),
    Items(Rc<Variable>, Node),
    List(Vec<Draft>),
    Map(Vec<(Rc<str>, Draft)>),
    /// At most one of the conditions holds.
    Choice(Vec<(Condition, Draft)>),
}

#[derive(Clone, Copy)]
pub struct Drafter<'a> {
    pub scope: &'a Scope,
    /// The expansion, which may have conditions that the template has not.
    pub output: &'a Node,
    /// Within an action, every value is a string.
    pub in_actions: bool,
}

impl Drafter<'_> {
    pub fn draft(self, at: &Cursor) -> Draft {
        if let Some(both) = at.branches() {
            let (then, otherwise) = (self.draft(&both.then), self.draft(&both.otherwise));
            return Draft::either(self.condition(&both.condition), then, otherwise);
        }
        match (&at.kind, at.as_call()) {
            (_, Some((function, _))) if EVALUATED.contains(&function) => self.evaluated(&self.scope.evaluate(at)),
            (NodeKind::List(_), _) => Draft::List(at.items().iter().map(|item| self.draft(item)).collect()),
            (NodeKind::Map(_), _) => {
                let entry = |(key, value): (Rc<str>, Cursor)| {
                    let draft = Self { in_actions: self.in_actions || &*key == PROPERTY, ..self }.draft(&value);
                    (key, draft)
                };
                Draft::Map(at.entries().into_iter().map(entry).collect())
            }
            (NodeKind::Typed { .. }, _) if self.in_actions => {
                Draft::Plain(Node::text(at.as_scalar().unwrap_or_default()))
            }
            _ => Draft::Plain(at.node.clone()),
        }
    }

    fn condition(self, name: &Cursor) -> Condition {
        let defined_in = |template: &Node| template.get("Conditions")?.get(name.as_str()?).cloned();
        match (defined_in(self.scope.template()), defined_in(self.output)) {
            (None, Some(made)) => self.scope.formula(&name.holding(made)),
            _ => self.scope.condition_at(name),
        }
    }

    fn evaluated(self, cases: &crate::template::Cases) -> Draft {
        let is_number = |variable: &&Rc<Variable>| {
            !self.in_actions && variable.declarations.last().is_some_and(|parameter| parameter.kind() == "Number")
        };
        let draft = |value: &Value, written: Node| match value {
            Value::Absent => Draft::Absent,
            Value::Text(_) if matches!(written.kind, NodeKind::Typed { .. }) && !self.in_actions => {
                Draft::Plain(written)
            }
            Value::Text(text) => match text.as_variable().filter(is_number) {
                Some(variable) => Draft::Number(variable.clone(), written),
                None => Draft::Text(text.clone(), written),
            },
            Value::List(items) => Draft::List(items.iter().map(|item| self.evaluated(item)).collect()),
            Value::Items(variable) => Draft::Items(variable.clone(), written),
            Value::Other => Draft::Plain(written),
        };
        Draft::Choice(
            cases.0.iter().map(|case| (case.when.clone(), draft(&case.value, case.at.node.clone()))).collect(),
        )
    }
}

impl Draft {
    pub fn either(condition: Condition, then: Self, otherwise: Self) -> Self {
        let opposite = condition.negated();
        Self::Choice(vec![(condition, then), (opposite, otherwise)])
    }

    /// Holds once each choice that is reached has been made, so a search for it meets every case.
    pub fn decided(&self) -> Condition {
        match self {
            Self::List(items) => Condition::all(items.iter().map(Self::decided)),
            Self::Map(entries) => Condition::all(entries.iter().map(|(_, value)| value.decided())),
            Self::Choice(branches) => Condition::any(branches.iter().map(|(when, value)| when.and(&value.decided()))),
            _ => Condition::TRUE,
        }
    }

    /// `None` is `AWS::NoValue`.
    pub fn write(&self, case: &Case) -> Option<Node> {
        let or_written = |known: Option<Node>, written: &Node| known.unwrap_or_else(|| written.clone());
        Some(match self {
            Self::Absent => return None,
            Self::Plain(node) => node.clone(),
            Self::Text(text, written) => or_written(fill(text, case), written),
            Self::Number(variable, written) => or_written(case.value(variable).map(|it| number(&it.concat())), written),
            Self::Items(variable, written) => {
                or_written(case.value(variable).map(|items| Node::list(items.into_iter().map(Node::text))), written)
            }
            Self::List(items) => Node::list(items.iter().filter_map(|item| item.write(case))),
            Self::Map(entries) => {
                Node::map(entries.iter().filter_map(|(key, value)| Some((key.clone(), value.write(case)?))))
            }
            Self::Choice(branches) => return branches.iter().find(|(when, _)| case.holds(when))?.1.write(case),
        })
    }
}

/// The text, with `${Name}` for each part that is not known, unless that is all there is to it.
fn fill(text: &Text, case: &Case) -> Option<Node> {
    if let Some(variable) = text.as_variable() {
        return Some(Node::text(case.value(variable)?.concat()));
    }
    let parts = text.parts().iter().map(|part| match part {
        Part::Literal(text) => text.clone(),
        Part::Variable(variable) => {
            case.value(variable).map_or_else(|| format!("${{{}}}", variable.id), |it| it.concat())
        }
    });
    Some(Node::text(parts.collect::<String>()))
}

fn number(text: &str) -> Node {
    match text.parse::<serde_json::Number>() {
        Ok(number) => Node::new(NodeKind::Typed { spelling: text.into(), json: number.to_string().into() }),
        Err(_) => Node::text(text),
    }
}
