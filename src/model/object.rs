//! One read of an object: what is asked for, and what comes of it.

use std::fmt;

use super::finding::Finding;
use super::location::Location;
use super::rule::Rule;
use crate::limits;
use crate::template::Site;

/// What to read: the current object, or one version of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub location: Location,
    pub version_id: Option<String>,
}

/// The answer to one GET, so that the bytes and the version id belong together.
pub struct Fetched {
    pub bytes: Vec<u8>,
    /// Never the id `null`, which can be overwritten.
    pub version_id: Option<String>,
    /// The bucket's Region, if it was found to differ from the client's.
    pub region: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StoreError {
    Missing,
    NoBucket,
    /// A 403, with S3's error code. Without `s3:ListBucket` this is also how a missing key is answered.
    Denied {
        code: String,
        to: Principal,
    },
    /// In a storage class that must be restored first.
    Archived,
    TooLarge,
    /// No answer, or none that held, after retries.
    Unreachable(String),
    /// This store does not contact such a host.
    NotContacted,
}

/// Whose credentials a store uses, which decides what a denial means and how to lift it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Principal {
    User,
    MacroRole,
}

impl StoreError {
    /// A denial of the user's own credentials.
    pub fn denied(code: impl Into<String>) -> Self {
        Self::Denied { code: code.into(), to: Principal::User }
    }

    /// The finding for an object that could not be read. `what` names the object for the reader.
    pub fn to_finding(&self, what: &str, location: &Location, site: &Site) -> Finding {
        let finding = |rule, help: &str| Finding::new(rule, site, format!("{what} at {location} {self}"), help);
        match self {
            Self::Missing | Self::NoBucket => finding(Rule::MissingObject, "upload it, or correct the location"),
            Self::Denied { to, .. } => {
                let allow = match to {
                    Principal::MacroRole => "add the bucket to the macro's `Buckets` parameter",
                    Principal::User => "allow s3:GetObject",
                };
                let message = format!("{what} at {location} {self}; a 403 may also mean that it is missing");
                Finding::new(Rule::UnreadableObject, site, message, format!("check that it is published, and {allow}"))
            }
            Self::Archived => finding(Rule::UnreadableObject, "restore it, and keep lifecycle rules from archiving it"),
            Self::TooLarge => {
                let message =
                    format!("{what} at {location} is larger than the {} MiB that PCS runs", limits::SCRIPT_BYTES >> 20);
                Finding::new(Rule::ScriptSize, site, message, "have a small script fetch the rest")
            }
            Self::Unreachable(_) if location.object().is_some() => {
                finding(Rule::UnreadableObject, "try again once S3 can be reached").outage()
            }
            Self::Unreachable(_) => finding(Rule::UnverifiedScript, "check that nodes can reach it"),
            Self::NotContacted => {
                let message = format!("{what} at {location} was not checked, since the macro contacts only S3");
                let help = "check it with `pcs-lifecycle check --online`, and `Ignore` this";
                Finding::new(Rule::UnverifiedScript, site, message, help)
            }
        }
    }
}

/// Completes "the object ...".
impl fmt::Display for StoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("does not exist"),
            Self::NoBucket => f.write_str("is in a bucket that does not exist"),
            Self::Denied { code, .. } => write!(f, "is denied to these credentials ({code})"),
            Self::Archived => f.write_str("is archived"),
            Self::TooLarge => f.write_str("is too large"),
            Self::Unreachable(cause) => write!(f, "cannot be reached: {cause}"),
            Self::NotContacted => f.write_str("is not in S3"),
        }
    }
}
