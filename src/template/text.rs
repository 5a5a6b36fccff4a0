//! A string of which some parts may be unknown.

use std::fmt;
use std::rc::Rc;

use super::parameter::Parameter;
use super::partial::PartialText;
use super::variable::Variable;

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

    /// The text with a literal in place of each variable that no update can change.
    pub(super) fn with_fixed_values(&self) -> Self {
        let mut text = Self::default();
        for part in &self.0 {
            match part {
                Part::Variable(variable) if variable.is_fixed() => {
                    text.append(&Self::literal(variable.known().unwrap_or_default()));
                }
                part => text.append(&Self(vec![part.clone()])),
            }
        }
        text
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

    /// As much of the text as is known in this deployment.
    pub fn partial(&self) -> PartialText {
        self.partial_with(Variable::known)
    }

    /// As [`Self::partial`], for a caller that has its own idea of which values are known.
    pub fn partial_with(&self, value_of: impl Fn(&Variable) -> Option<&str>) -> PartialText {
        let mut partial = PartialText::default();
        for part in &self.0 {
            match part {
                Part::Literal(text) => partial.push_known(text),
                Part::Variable(variable) => match value_of(variable) {
                    Some(value) => partial.push_known(value),
                    None => partial.push_unknown(&variable.id),
                },
            }
        }
        partial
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
