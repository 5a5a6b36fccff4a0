//! One read of an object: what is asked for, and what comes of it.

use std::fmt;

use super::finding::Finding;
use super::location::{Location, S3Host};
use super::rule::Rule;
use crate::limits;
use crate::template::Site;

/// What to read: the current object, or one version of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub location: Location,
    pub version_id: Option<String>,
    pub reader: Reader,
}

impl Request {
    /// The current object, read with this run's own credentials.
    pub fn current(location: Location) -> Self {
        Self { location, version_id: None, reader: Reader::Caller }
    }
}

/// How a request is sent to S3.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reader {
    /// With this run's credentials, to wherever the bucket is.
    Caller,
    /// As a node reads an `https://` location: with no credentials, and at the host that it names.
    Node(S3Host),
}

/// Why an object could not be read, written or listed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StoreError {
    Missing,
    NoBucket,
    /// A 403. Without `s3:ListBucket` this is also how a missing key is answered.
    Denied {
        code: String,
        /// S3's own words, where they say more than the code, such as which kind of policy denies it.
        reason: Option<String>,
        to: Principal,
    },
    /// Its bucket is in this Region, and the host that a node would ask is in another.
    OtherRegion(String),
    /// In a storage class that must be restored first.
    Archived,
    /// Larger than the limit that the reader gave.
    TooLarge,
    /// No usable answer came, even after retries. The text is the cause.
    Unreachable(String),
    /// This store does not contact such a host.
    NotContacted,
}

/// Whose credentials a store uses, which decides what a denial means and how to lift it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Principal {
    User,
    MacroRole,
    Anonymous,
}

impl StoreError {
    /// A denial of the user's own credentials.
    pub fn denied(code: impl Into<String>) -> Self {
        Self::Denied { code: code.into(), reason: None, to: Principal::User }
    }

    /// The finding for an object that a template needs and that could not be read. `what` names it for the reader.
    pub fn to_finding(&self, what: &str, location: &Location, site: &Site) -> Finding {
        let object = format!("{what} at {location}");
        match self {
            Self::TooLarge => {
                let message = format!("{object} is larger than the {} MiB that PCS runs", limits::SCRIPT_BYTES >> 20);
                Finding::new(Rule::ScriptSize, site, message, "have a small script fetch the rest")
            }
            // Nodes may reach a web server that this machine cannot.
            Self::Unreachable(_) if location.object().is_none() => {
                Finding::new(Rule::UnverifiedScript, site, format!("{object} {self}"), "check that nodes can reach it")
            }
            _ => self.to_finding_about(&object, site),
        }
    }

    /// The finding for any object that could not be read. `object` is the subject of the message.
    pub fn to_finding_about(&self, object: &str, site: impl Into<Site>) -> Finding {
        let message = match self {
            Self::Denied { .. } => format!("{object} {self}; a 403 may also mean that it is missing"),
            Self::NotContacted => format!("{object} was not checked, since the macro contacts only S3"),
            _ => format!("{object} {self}"),
        };
        let (rule, help) = match self {
            Self::Missing | Self::NoBucket => (Rule::MissingObject, "publish or upload it, or correct the location"),
            Self::Denied { to: Principal::User, .. } => (
                Rule::UnreadableObject,
                "check that it is published, and allow s3:GetObject; S3 says that it is missing only with s3:ListBucket",
            ),
            Self::Denied { to: Principal::MacroRole, .. } => (
                Rule::UnreadableObject,
                "check that it is published, and add the bucket to the macro's `Buckets` parameter",
            ),
            Self::Denied { to: Principal::Anonymous, .. } => (
                Rule::UnreadableObject,
                "check that it is published, and that anyone may read it; or set AWS credentials",
            ),
            Self::OtherRegion(_) => (Rule::NodeCannotRead, "name the bucket's Region in the host, or use s3://"),
            Self::Archived => (Rule::UnreadableObject, "restore it, and keep lifecycle rules from archiving it"),
            Self::TooLarge => (Rule::UnreadableObject, "publish again, which replaces it"),
            Self::Unreachable(_) => (Rule::UnreadableObject, "correct the cause, or try again if it was an outage"),
            Self::NotContacted => {
                (Rule::UnverifiedScript, "check it with `pcs-lifecycle check --online`, and `Ignore` this")
            }
        };
        let finding = Finding::new(rule, site, message, help);
        if matches!(self, Self::Unreachable(_)) { finding.outage() } else { finding }
    }
}

/// Completes "the object ...".
impl fmt::Display for StoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("does not exist"),
            Self::NoBucket => f.write_str("is in a bucket that does not exist"),
            Self::Denied { code, reason, to } => {
                let whom =
                    if *to == Principal::Anonymous { "a reader with no credentials" } else { "these credentials" };
                match reason {
                    Some(reason) => write!(f, "is denied to {whom} ({code}: {reason})"),
                    None => write!(f, "is denied to {whom} ({code})"),
                }
            }
            Self::OtherRegion(region) => write!(f, "is in {region}, and its host is in another Region"),
            Self::Archived => f.write_str("is archived"),
            Self::TooLarge => f.write_str("is too large"),
            Self::Unreachable(cause) => write!(f, "cannot be reached: {cause}"),
            Self::NotContacted => f.write_str("is not in S3"),
        }
    }
}
