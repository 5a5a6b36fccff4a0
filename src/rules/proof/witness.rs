//! An example of a bad value, and how a finding shows it.

use std::rc::Rc;

use crate::model::Finding;
use crate::password::hide_passwords;
use crate::template::{Choice, Parameter, Variable};

/// How much of a value a message shows.
const SHOWN_CHARS: usize = 60;

pub struct Witness {
    /// The whole string.
    pub text: String,
    /// The value of each parameter in it, once each.
    pub values: Vec<(Rc<Variable>, String)>,
    /// What else must differ from this deployment.
    pub changes: Vec<(Rc<Variable>, Choice)>,
}

impl Witness {
    pub(super) fn rank(&self) -> (usize, bool, usize) {
        (self.changes.len(), self.text.chars().any(|c| !matches!(c, ' '..='~')), self.text.chars().count())
    }

    /// Points the finding at each declaration that takes part, and names the parameters for `Ignore`.
    pub fn cite(&self, mut finding: Finding) -> Finding {
        for (variable, value) in &self.values {
            if let Some(parameter) = shown(variable) {
                finding = finding.related(&parameter.site, format!("admits {}", quoted(value)));
            }
            finding = variable.declarations.iter().fold(finding, |finding, each| finding.parameter(&each.name));
        }
        for (variable, choice) in &self.changes {
            if let Some(parameter) = shown(variable) {
                finding = finding.related(&parameter.site, format!("when this is {}", describe(choice)));
            }
        }
        finding
    }
}

/// A report prints the line of a declaration, and with it any default.
fn shown(variable: &Variable) -> Option<&Rc<Parameter>> {
    variable.declarations.first().filter(|parameter| !parameter.is_secret())
}

fn describe(choice: &Choice) -> String {
    match choice {
        Choice::Equal(value) => quoted(value),
        Choice::NoneOf(values) => {
            format!("not {}", values.iter().map(|value| quoted(value)).collect::<Vec<_>>().join(" or "))
        }
    }
}

/// A value for a message: on one line, and cut short if it is long.
pub fn quoted(value: &str) -> String {
    let shown = hide_passwords(value);
    match shown.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("{:?}... ({} characters)", &shown[..end], value.chars().count()),
        None => format!("{shown:?}"),
    }
}
