//! What an expression can evaluate to: text around variables, under conditions.

use std::rc::Rc;

use super::condition::Condition;
use super::cursor::Cursor;
use super::parameter::Parameter;
use super::text::Text;
use super::variable::Variable;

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

    /// Every variable in the values and in the conditions that choose among them.
    pub fn variables(&self) -> Vec<Rc<Variable>> {
        let mut variables = Vec::new();
        for case in &self.0 {
            variables.extend(case.when.variables());
            match &case.value {
                Value::Text(text) => variables.extend(text.variables().cloned()),
                Value::Items(variable) => variables.push(variable.clone()),
                Value::List(items) => variables.extend(items.iter().flat_map(Cases::variables)),
                Value::Absent | Value::Other => {}
            }
        }
        variables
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
