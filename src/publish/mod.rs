//! Publishing, verifying and mirroring a project's folder.
//!
//! Publishing and mirroring differ only in where their [`Bundle`] comes from. It is held against the
//! destination to make a [`Plan`], which writes nothing, and the plan is then applied.

mod apply;
mod bundle;
mod history;
mod index;
mod mirror;
mod pins;
mod plan;
mod progress;
mod release;
mod survey;
mod verify;

pub use bundle::Bundle;
pub use plan::{Change, Plan};
pub use verify::{Verified, verify};

use crate::model::{Finding, Rule};
use crate::store::{ObjectStore, StoreError};
use crate::template::Span;

/// Why work on a destination could not go on.
pub struct Stopped {
    pub cause: String,
    pub remedy: String,
}

impl Stopped {
    /// `attempt` is a verb, and `permission` what it takes.
    fn by(fault: &StoreError, attempt: &str, url: &str, permission: &str) -> Self {
        let remedy = match fault {
            StoreError::Denied { code, .. } if code == "AccessControlListNotSupported" => {
                "leave out --acl, since the bucket has turned ACLs off, and grant reading in its policy".into()
            }
            StoreError::Denied { .. } => format!("allow {permission}, and run the same command again"),
            StoreError::NoBucket => "create the bucket, or name another".into(),
            _ => "put that right and run the same command again, which completes what is left".into(),
        };
        Self { cause: format!("cannot {attempt} {url}, which {fault}"), remedy }
    }
}

/// A finding about one object, which `fault` completes as in "the object ...".
fn about(
    rule: Rule,
    shelf: &ObjectStore,
    key: &str,
    fault: impl std::fmt::Display,
    help: impl Into<String>,
) -> Finding {
    let url = shelf.url(key);
    Finding::new(rule, Span::whole(&url), format!("{url} {fault}"), help)
}
