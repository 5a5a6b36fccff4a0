//! Evaluates one node group's expressions, given answers about the values that are not known.

use std::cell::OnceCell;

use super::changed::Changed;
use super::term::{Open, Term};
use crate::template::{Cases, Condition, Cursor, Part, Resource, Value, Variable};

/// Whether an unknown has this value.
#[derive(Clone, PartialEq)]
pub struct Question {
    pub about: Open,
    value: String,
}

/// A kind of deployment: the questions so far, each with its answer.
#[derive(Clone, Default)]
pub struct World(Vec<(Question, bool)>);

/// Why an evaluation did not finish.
pub enum Halt {
    Ask(Question),
    /// No deployment gives these answers.
    Impossible,
    Unreadable(String),
}

impl World {
    pub fn with(&self, question: &Question, answer: bool) -> Self {
        Self(self.0.iter().cloned().chain([(question.clone(), answer)]).collect())
    }

    fn value(&self, open: &Open) -> Option<&str> {
        self.0.iter().find(|(asked, answer)| *answer && asked.about == *open).map(|(asked, _)| asked.value.as_str())
    }

    fn excludes(&self, open: &Open, value: &str) -> bool {
        self.0.iter().any(|(asked, answer)| !answer && asked.about == *open && asked.value == value)
    }
}

pub struct View<'a> {
    pub group: &'a Resource,
    world: &'a World,
    changed: &'a Changed,
    is_new: bool,
}

impl<'a> View<'a> {
    pub fn new(group: &'a Resource, world: &'a World, changed: &'a Changed, is_new: bool) -> Self {
        Self { group, world, changed, is_new }
    }

    pub fn if_created(view: Option<Self>) -> Result<Option<Self>, Halt> {
        let is_created = view.as_ref().map(|view| view.holds(&view.group.when())).transpose()?;
        Ok(view.filter(|_| is_created == Some(true)))
    }

    /// The branch of its `Fn::If`s that is taken, unless that is `AWS::NoValue`.
    pub fn taken(&self, at: Option<Cursor>) -> Result<Option<Cursor>, Halt> {
        match at.as_ref().and_then(Cursor::branches) {
            Some(branches) => {
                let holds = self.holds(&self.group.scope.condition_at(&branches.condition))?;
                self.taken(Some(if holds { branches.then } else { branches.otherwise }))
            }
            None => Ok(at.filter(|at| !at.is_no_value())),
        }
    }

    pub fn term(&self, at: &Cursor) -> Result<Option<Term>, Halt> {
        self.of_cases(&self.group.scope.evaluate(at))
    }

    fn of_cases(&self, cases: &Cases) -> Result<Option<Term>, Halt> {
        for case in &cases.0 {
            if self.holds(&case.when)? {
                return self.of_value(&case.value, &case.at);
            }
        }
        match cases.0.iter().find(|case| !matches!(case.when.given_values(), Condition::Constant(_))) {
            Some(_) => Err(Halt::Impossible),
            None => Err(Halt::Unreadable("a lookup that finds nothing".into())),
        }
    }

    fn of_value(&self, value: &Value, at: &Cursor) -> Result<Option<Term>, Halt> {
        let part = |part: &Part| match part {
            Part::Literal(text) => Term::text(text),
            Part::Variable(variable) => {
                self.known(variable).map_or_else(|| Term::open(self.open(variable)), Term::text)
            }
        };
        Ok(Some(match value {
            Value::Absent => return Ok(None),
            Value::Text(text) => Term::concatenation(text.parts().iter().map(part)),
            Value::List(items) => {
                let items = items.iter().map(|item| self.of_cases(item)).collect::<Result<Vec<_>, _>>()?;
                Term::list(items.into_iter().flatten())
            }
            Value::Items(variable) => match &variable.value {
                Some(items) => Term::list(items.iter().map(|item| Term::text(item))),
                None => Term::open(self.open(variable)),
            },
            Value::Other => return Err(Halt::Unreadable(format!("`{}`", at.path))),
        }))
    }

    fn holds(&self, condition: &Condition) -> Result<bool, Halt> {
        let left = condition.given(&|variable, value| self.decide(variable, value));
        let first = OnceCell::new();
        left.given(&|variable, value| {
            first.get_or_init(|| Question { about: self.open(variable), value: value.into() });
            None
        });
        first.into_inner().map_or(Ok(!left.is_false()), |question| Err(Halt::Ask(question)))
    }

    fn decide(&self, variable: &Variable, value: &str) -> Option<bool> {
        if let Some(known) = self.known(variable) {
            return Some(known == value);
        }
        let open = self.open(variable);
        let allowed = variable.declarations.first().and_then(|parameter| parameter.allowed_values());
        let left = allowed.map(|all| all.into_iter().filter(|it| !self.world.excludes(&open, it)).collect::<Vec<_>>());
        match left {
            _ if self.world.excludes(&open, value) => Some(false),
            Some(left) if !left.contains(&value) || left.len() == 1 => Some(left.contains(&value)),
            _ => None,
        }
    }

    fn known<'v>(&'v self, variable: &'v Variable) -> Option<&'v str> {
        variable.known().or_else(|| self.world.value(&self.open(variable)))
    }

    fn open(&self, variable: &Variable) -> Open {
        Open { id: variable.id.to_string(), renewed: self.is_new && self.changed.touches(&variable.id) }
    }
}
