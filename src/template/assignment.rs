//! An assignment: this deployment, but for the values that have been chosen for some variables.

use std::cell::OnceCell;
use std::rc::Rc;

use indexmap::IndexMap;

use super::condition::Condition;
use super::variable::Variable;
use crate::pattern::{Language, RegexSolver, Unanalysable};

/// What has been chosen for one variable.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Choice {
    Equal(Rc<str>),
    NoneOf(Vec<Rc<str>>),
}

impl Choice {
    pub fn admits(&self, value: &str) -> bool {
        match self {
            Self::Equal(chosen) => **chosen == *value,
            Self::NoneOf(others) => others.iter().all(|other| **other != *value),
        }
    }
}

/// A variable with its choice.
pub struct Setting {
    pub variable: Rc<Variable>,
    pub choice: Choice,
    example: OnceCell<Option<String>>,
}

impl Setting {
    pub fn new(variable: Rc<Variable>, choice: Choice) -> Self {
        Self { variable, choice, example: OnceCell::new() }
    }

    /// Whether the variable is known to have another value in this deployment.
    pub fn is_change(&self) -> bool {
        self.variable.known().is_some_and(|known| !self.choice.admits(known))
    }

    /// The values that fit both the choice and the variable's constraints.
    pub fn language(&self) -> Result<Language, Unanalysable> {
        constrained(Some(&self.choice), &self.variable)
    }

    /// A value that fits the choice, and this deployment's value if that does.
    /// `None` stands for a value that no condition names.
    pub fn example(&self) -> Option<&str> {
        self.example.get_or_init(|| self.find_example()).as_deref()
    }

    fn find_example(&self) -> Option<String> {
        if let Choice::Equal(value) = &self.choice {
            return Some(value.to_string());
        }
        if let Some(known) = self.variable.known()
            && !self.is_change()
        {
            return Some(known.into());
        }
        if self.variable.declarations.is_empty() {
            return None;
        }
        RegexSolver::default().common(&self.language().ok()?, &Language::any()).ok()?
    }

    /// Whether the other setting's example also fits this choice.
    fn admits(&self, other: &Self) -> bool {
        match other.example() {
            Some(value) => self.choice.admits(value),
            None => matches!(self.choice, Choice::NoneOf(_)),
        }
    }
}

fn constrained(choice: Option<&Choice>, variable: &Variable) -> Result<Language, Unanalysable> {
    let mut language = match choice {
        Some(Choice::Equal(value)) => Language::literal(value),
        Some(Choice::NoneOf(values)) => Language::one_of(values).complement(),
        None => Language::any(),
    };
    for declaration in &variable.declarations {
        language = language.and(&declaration.language()?);
    }
    Ok(language)
}

/// The settings of some variables, by their ids. The empty assignment is this deployment.
#[derive(Clone, Default)]
pub struct Assignment(IndexMap<Rc<str>, Rc<Setting>>);

impl Assignment {
    pub fn settings(&self) -> impl Iterator<Item = &Rc<Setting>> {
        self.0.values()
    }

    /// The settings that depart from this deployment.
    pub fn changes(&self) -> impl Iterator<Item = &Rc<Setting>> {
        self.settings().filter(|setting| setting.is_change())
    }

    pub fn choice(&self, variable: &Variable) -> Option<&Choice> {
        self.0.get(&variable.id).map(|setting| &setting.choice)
    }

    pub(super) fn push(&mut self, setting: Rc<Setting>) {
        self.0.insert(setting.variable.id.clone(), setting);
    }

    pub(super) fn pop(&mut self) {
        self.0.pop();
    }

    /// All the values that a variable can have under this assignment.
    pub fn language(&self, variable: &Variable) -> Result<Language, Unanalysable> {
        constrained(self.choice(variable), variable)
    }

    /// Whether a condition holds. A variable with no setting and no known value equals nothing.
    pub fn holds(&self, condition: &Condition) -> bool {
        let decide = |variable: &Variable, value: &str| match self.0.get(&variable.id) {
            Some(setting) => Some(setting.choice.admits(value) && setting.example() == Some(value)),
            None => Some(variable.known() == Some(value)),
        };
        matches!(condition.given(&decide), Condition::Constant(true))
    }

    /// A variable's value, as its items. A NoEcho value is never given.
    pub fn value(&self, variable: &Variable) -> Option<Vec<String>> {
        if variable.secret_parameter().is_some() {
            return None;
        }
        if let Some(setting) = self.0.get(&variable.id)
            && (variable.value.is_some() || matches!(setting.choice, Choice::Equal(_)))
        {
            return Some(vec![setting.example()?.into()]);
        }
        if self.changes_an_input_of(variable) { None } else { variable.value.clone() }
    }

    /// A value that was computed for this deployment no longer holds once one of its inputs changes.
    fn changes_an_input_of(&self, variable: &Variable) -> bool {
        variable.inputs.iter().any(|input| self.changes().any(|setting| input.is_among(&setting.variable.declarations)))
    }

    /// Adds the other's settings and returns true, unless they contradict these.
    pub fn merge(&mut self, other: &Self) -> bool {
        let fits = other.0.iter().all(|(id, theirs)| self.0.get(id).is_none_or(|own| theirs.admits(own)));
        if fits {
            for (id, setting) in &other.0 {
                self.0.entry(id.clone()).or_insert_with(|| setting.clone());
            }
        }
        fits
    }
}
