//! What a compared value rests on, beyond what the templates spell out.

use std::collections::BTreeSet;
use std::fmt;
use std::rc::Rc;

use super::term::{REFERENCE_END, REFERENCE_START};
use crate::template::{Cursor, Scope};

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

/// A value that CloudFormation reads by its name during an update, so that the reader's template does not show it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct StoredValue {
    pub store: Store,
    pub name: String,
    /// The value that a deployed stack got.
    pub last_read: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Store {
    Parameters,
    Secrets,
    /// CloudFormation lets no export change while it is imported.
    Exports,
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
            let Some((service, name)) = reference.split_once(':') else { continue };
            let store = if service == "secretsmanager" { Store::Secrets } else { Store::Parameters };
            if store == Store::Secrets || !has_version(name) {
                self.stored.insert(StoredValue { store, name: name.into(), last_read: None });
            }
        }
    }

    /// Adds each `Fn::ImportValue` in an expression.
    pub fn add_imports(&mut self, at: &Cursor, scope: &Scope) {
        if let Some(("Fn::ImportValue", argument)) = at.call() {
            for (_, name) in scope.evaluate(&argument).texts().filter(|(case, _)| case.when.known() != Some(false)) {
                let import = StoredValue { store: Store::Exports, name: name.partial().to_string(), last_read: None };
                self.assumed.insert(import.to_string());
                self.stored.insert(import);
            }
        }
        at.children().iter().for_each(|child| self.add_imports(child, scope));
    }
}

fn has_version(name: &str) -> bool {
    name.rsplit_once(':').is_some_and(|(_, version)| version.parse::<u64>().is_ok())
}

impl fmt::Display for StoredValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.store {
            Store::Parameters => write!(f, "`{}` in Parameter Store", self.name)?,
            Store::Secrets => write!(f, "`{}` in Secrets Manager", self.name)?,
            Store::Exports => write!(f, "the export `{}`", self.name)?,
        }
        match &self.last_read {
            Some(value) => write!(f, " ({value} when the stack last read it)"),
            None => Ok(()),
        }
    }
}
