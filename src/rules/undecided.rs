//! How a rule reports a question that has no answer: in the summary, and never as an error.

use std::fmt::Display;

use crate::model::{Family, Finding, Severity, Unchecked};
use crate::template::Undecided;

/// Why a value such as an attribute, an import or a stored parameter was not checked.
pub const KNOWN_AT_DEPLOYMENT: &str = "the value is only known at deployment";
/// Why a NoEcho value, or a reference to a secret, was not checked.
pub const SECRET: &str = "the value is secret";
/// Why it is not known whether the manifest publishes what a URL names.
pub const PARTIAL_URL: &str = "too little of the URL is known";
/// Why nothing is known about a script.
pub const NO_MANIFEST: &str = "no manifest at hand lists the script";

/// The summary's item for a question that stays open.
pub fn unchecked(what: impl Display, reason: &Undecided, hides: &'static [Family]) -> Unchecked {
    match reason {
        Undecided::Unknown(_) => Unchecked::new(what, KNOWN_AT_DEPLOYMENT, hides),
        _ => Unchecked::new(what, reason, hides),
    }
}

/// Makes a finding a warning at most, if there is a doubt that any deployment has its fault.
pub fn soften(finding: Finding, doubt: Option<&Undecided>, what: impl Display, hides: &'static [Family]) -> Finding {
    let Some(reason) = doubt else { return finding };
    let severity = finding.severity.min(Severity::Warning);
    finding
        .severity(severity)
        .note(format!("this is not certain: {reason}"))
        .not_checked(unchecked(what, reason, hides))
}
