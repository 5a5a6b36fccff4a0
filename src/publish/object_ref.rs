//! One object of a published folder, and the findings and problems that name it.

use std::fmt::Display;

use crate::model::{Finding, Rule};
use crate::problem::Problem;
use crate::store::{ObjectStore, StoreError};
use crate::template::Span;

/// A key, and the folder that it is in. The empty key is the folder itself.
#[derive(Clone)]
pub struct ObjectRef {
    pub store: ObjectStore,
    pub key: String,
}

impl ObjectRef {
    pub fn new(store: &ObjectStore, key: impl Into<String>) -> Self {
        Self { store: store.clone(), key: key.into() }
    }

    pub fn url(&self) -> String {
        self.store.url(&self.key)
    }

    /// The `.sha256` file beside this object.
    pub fn companion(&self) -> Self {
        Self::new(&self.store, companion_key(&self.key))
    }

    /// A finding about this object. `what_is_wrong` completes "the object ...".
    pub fn finding(&self, rule: Rule, what_is_wrong: impl Display, help: impl Into<String>) -> Finding {
        let url = self.url();
        Finding::new(rule, Span::whole(&url), format!("{url} {what_is_wrong}"), help)
    }

    /// The finding for a failure to read this object.
    pub fn unreadable(&self, error: &StoreError) -> Finding {
        let url = self.url();
        error.to_finding_about(&url, Span::whole(&url))
    }

    /// The problem that stops a publish when it cannot `verb` this object, which takes `permission`.
    pub fn cannot(&self, verb: &str, permission: &str, error: &StoreError) -> Problem {
        let remedy = match error {
            StoreError::Denied { code, .. } if code == "AccessControlListNotSupported" => {
                "leave out --acl, since the bucket has turned ACLs off, and grant reading in its policy".into()
            }
            StoreError::Denied { .. } => format!("allow {permission}, and run the same command again"),
            StoreError::NoBucket => "create the bucket, or name another".into(),
            _ => "put that right and run the same command again, which completes what is left".into(),
        };
        Problem::new(format!("cannot {verb} {}, which {error}", self.url()), remedy)
    }
}

pub fn companion_key(key: &str) -> String {
    format!("{key}.sha256")
}
