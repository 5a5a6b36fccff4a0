//! What an expression can evaluate to: text around variables, under conditions.

use std::fmt;
use std::rc::Rc;

use super::condition::Condition;
use super::cursor::Cursor;
use super::parameter::Parameter;

/// Something that the template does not fix: a parameter, or a value that only CloudFormation knows.
pub struct Variable {
    /// Variables with the same id have the same value.
    pub id: String,
    /// Its value in this deployment, if that is known: one item unless it is a list.
    pub value: Option<Vec<String>>,
    /// The parameter that it is, or is an item of, then each nested stack's parameter that it
    /// passes through. Empty if nothing is known about what it can be.
    pub declarations: Vec<Rc<Parameter>>,
    /// The parameters that it is computed from.
    pub inputs: Vec<Rc<Parameter>>,
}

impl Variable {
    pub fn unknown(id: String) -> Self {
        Self { id, value: None, declarations: Vec::new(), inputs: Vec::new() }
    }

    pub fn parameters(&self) -> impl Iterator<Item = &Rc<Parameter>> {
        self.declarations.iter().chain(&self.inputs)
    }

    pub fn known(&self) -> Option<&str> {
        self.value.as_ref()?.first().map(String::as_str)
    }
}

#[derive(Clone)]
pub enum Part {
    Literal(String),
    Variable(Rc<Variable>),
}

/// A string. Neighbouring literals are merged, and none is empty.
#[derive(Clone, Default)]
pub struct Text(Vec<Part>);

impl Text {
    pub fn literal(text: &str) -> Self {
        Self(if text.is_empty() { Vec::new() } else { vec![Part::Literal(text.into())] })
    }

    pub fn variable(variable: Rc<Variable>) -> Self {
        Self(vec![Part::Variable(variable)])
    }

    pub fn parts(&self) -> &[Part] {
        &self.0
    }

    pub fn append(&mut self, other: &Text) {
        for part in &other.0 {
            match (self.0.last_mut(), part) {
                (Some(Part::Literal(last)), Part::Literal(next)) => last.push_str(next),
                _ => self.0.push(part.clone()),
            }
        }
    }

    /// The text, if it is the same in every deployment.
    pub fn as_literal(&self) -> Option<&str> {
        match self.parts() {
            [] => Some(""),
            [Part::Literal(text)] => Some(text),
            _ => None,
        }
    }

    pub fn as_variable(&self) -> Option<&Rc<Variable>> {
        match self.parts() {
            [Part::Variable(variable)] => Some(variable),
            _ => None,
        }
    }

    pub fn variables(&self) -> impl Iterator<Item = &Rc<Variable>> {
        self.0.iter().filter_map(|part| match part {
            Part::Variable(variable) => Some(variable),
            Part::Literal(_) => None,
        })
    }

    pub fn parameters(&self) -> Vec<Rc<Parameter>> {
        self.variables().flat_map(|variable| variable.parameters()).cloned().collect()
    }

    /// The text in this deployment, if every part is known.
    pub fn known(&self) -> Option<String> {
        let parts = self.0.iter().map(|part| match part {
            Part::Literal(text) => Some(text.as_str()),
            Part::Variable(variable) => variable.known(),
        });
        parts.collect()
    }

    /// The text in this deployment, with `gap` in place of each part that is not known.
    pub fn with_gaps(&self, gap: impl Fn(&Variable) -> String) -> String {
        let parts = self.0.iter().map(|part| match part {
            Part::Literal(text) => text.clone(),
            Part::Variable(variable) => variable.known().map_or_else(|| gap(variable), String::from),
        });
        parts.collect()
    }

    /// Roughly its size in bytes, once evaluated.
    pub(super) fn weight(&self) -> usize {
        let weights = self.0.iter().map(|part| match part {
            Part::Literal(text) => text.len(),
            Part::Variable(variable) => variable.id.len() + variable.known().map_or(0, str::len),
        });
        weights.sum()
    }
}

/// As `Fn::Sub` would spell it. No variable's value is shown.
impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Literal(text) => f.write_str(&text.replace("${", "${!")),
            Part::Variable(variable) => write!(f, "${{{}}}", variable.id),
        })
    }
}

#[derive(Clone)]
pub enum Value {
    /// `AWS::NoValue`.
    Absent,
    Text(Text),
    /// Each item has its own cases, so conditional items do not multiply.
    List(Rc<Vec<Cases>>),
    /// A list whose length the template does not fix.
    Items(Rc<Variable>),
    /// A mapping or null.
    Other,
}

/// One thing that an expression can evaluate to.
#[derive(Clone)]
pub struct Case {
    pub when: Condition,
    pub value: Value,
    /// The branch that gives it.
    pub at: Cursor,
}

/// All that an expression can evaluate to. Exactly one case holds in any deployment.
#[derive(Clone)]
pub struct Cases(pub Vec<Case>);

impl Cases {
    pub fn always(value: Value, at: &Cursor) -> Self {
        Self(vec![Case { when: Condition::TRUE, value, at: at.clone() }])
    }

    /// The value in this deployment, if the conditions are known.
    pub fn current(&self) -> Option<&Value> {
        self.0.iter().find(|case| case.when.known() == Some(true)).map(|case| &case.value)
    }

    /// The string in this deployment, if it is known.
    pub fn known(&self) -> Option<String> {
        match self.current()? {
            Value::Text(text) => text.known(),
            _ => None,
        }
    }

    /// The string, if it is the same in every deployment.
    pub fn as_literal(&self) -> Option<&str> {
        match &self.0[..] {
            [Case { value: Value::Text(text), .. }] => text.as_literal(),
            _ => None,
        }
    }

    /// The list of strings in this deployment, if it is known.
    pub fn known_list(&self) -> Option<Vec<String>> {
        match self.current()? {
            Value::Items(variable) => variable.value.clone(),
            Value::List(items) => {
                let present = items.iter().filter(|item| !matches!(item.current(), Some(Value::Absent)));
                present.map(Cases::known).collect()
            }
            _ => None,
        }
    }

    /// The cases that are strings.
    pub fn texts(&self) -> impl Iterator<Item = (&Case, &Text)> {
        self.0.iter().filter_map(|case| match &case.value {
            Value::Text(text) => Some((case, text)),
            _ => None,
        })
    }

    /// The parameters that the value is made of, whichever case holds.
    pub fn ingredients(&self) -> Vec<Rc<Parameter>> {
        let of_case = |case: &Case| match &case.value {
            Value::Text(text) => text.parameters(),
            Value::Items(variable) => variable.parameters().cloned().collect(),
            Value::List(items) => items.iter().flat_map(Cases::ingredients).collect(),
            Value::Absent | Value::Other => Vec::new(),
        };
        distinct(self.0.iter().flat_map(of_case))
    }

    /// The ingredients, and the parameters that choose among the cases.
    pub fn parameters(&self) -> Vec<Rc<Parameter>> {
        let mut all = self.ingredients();
        for case in &self.0 {
            all.extend(case.when.variables().iter().flat_map(|variable| variable.parameters().cloned()));
            if let Value::List(items) = &case.value {
                all.extend(items.iter().flat_map(Cases::parameters));
            }
        }
        distinct(all)
    }
}

pub(super) fn distinct(parameters: impl IntoIterator<Item = Rc<Parameter>>) -> Vec<Rc<Parameter>> {
    let mut seen = std::collections::HashSet::new();
    parameters.into_iter().filter(|parameter| seen.insert(Rc::as_ptr(parameter))).collect()
}
