//! What a compared value rests on, beyond what the templates spell out.

use std::collections::BTreeSet;
use std::fmt;
use std::rc::Rc;

use super::term::{REFERENCE_END, REFERENCE_START};

#[derive(Clone, Default)]
pub struct Inputs {
    /// The unknown values that are assumed unchanged, as the report lists them.
    pub assumed: BTreeSet<String>,
    pub stored: BTreeSet<StoredValue>,
    /// The parameters of the outermost stack.
    pub parameters: BTreeSet<Rc<str>>,
    /// Each resource's stack and logical id.
    pub resources: BTreeSet<(Rc<str>, Rc<str>)>,
}

/// A value that CloudFormation reads anew during an update, and that can therefore change with no edit.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum StoredValue {
    /// `last_read` is the value that a deployed stack got.
    Parameter {
        name: String,
        last_read: Option<String>,
    },
    Secret {
        name: String,
    },
}

impl Inputs {
    pub fn extend(&mut self, other: &Self) {
        self.assumed.extend(other.assumed.iter().cloned());
        self.stored.extend(other.stored.iter().cloned());
        self.parameters.extend(other.parameters.iter().cloned());
        self.resources.extend(other.resources.iter().cloned());
    }

    /// Adds each `{{resolve:...}}` in a text.
    pub fn add_dynamic_references(&mut self, text: &str) {
        for rest in text.split(REFERENCE_START).skip(1) {
            // The name may end in a `${...}`, whose brace comes before the two of the reference.
            let Some(end) = rest.find(REFERENCE_END) else { continue };
            let is_variable_open = rest[..end].rsplit_once("${").is_some_and(|(_, name)| !name.contains('}'));
            let reference = &rest[..end + usize::from(is_variable_open)];
            self.assumed.insert(format!("{REFERENCE_START}{reference}{REFERENCE_END}"));
            match reference.split_once(':') {
                Some(("secretsmanager", name)) => {
                    self.stored.insert(StoredValue::Secret { name: name.into() });
                }
                Some((_, name)) if !has_version(name) => {
                    self.stored.insert(StoredValue::Parameter { name: name.into(), last_read: None });
                }
                _ => {}
            }
        }
    }
}

fn has_version(name: &str) -> bool {
    name.rsplit_once(':').is_some_and(|(_, version)| version.parse::<u64>().is_ok())
}

impl fmt::Display for StoredValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Parameter { name, last_read: None } => write!(f, "`{name}` in Parameter Store"),
            Self::Parameter { name, last_read: Some(value) } => {
                write!(f, "`{name}` in Parameter Store ({value} when the stack last read it)")
            }
            Self::Secret { name } => write!(f, "`{name}` in Secrets Manager"),
        }
    }
}
