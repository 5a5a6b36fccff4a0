//! Why an action could not be resolved.

use std::rc::Rc;

use crate::model::{Family, Finding, Rule, Unchecked};
use crate::template::{Cursor, INCLUDE, Parameter, Site};

#[derive(Clone)]
pub enum ResolveError {
    /// The template is wrong, or names something that is not there. There is at least one finding.
    Invalid(Vec<Finding>),
    /// It takes something that this run was not given and the macro will have, such as a parameter's value.
    /// The finding is what to say if an expansion is needed all the same.
    NotGiven(Box<Finding>),
    /// Its source cannot be used. Every action of that source shares the error, which is reported once.
    InSource(Rc<ResolveError>),
    /// The template expands to too much. That is reported once, for the node group.
    OverBudget,
}

impl From<Finding> for ResolveError {
    fn from(finding: Finding) -> Self {
        Self::Invalid(vec![finding])
    }
}

impl ResolveError {
    /// Names a likely cause, if the value that failed was made from a Parameter Store parameter.
    pub fn made_from(self, parameters: &[Rc<Parameter>]) -> Self {
        let (Self::Invalid(findings), Some(stored)) =
            (&self, parameters.iter().find(|parameter| parameter.is_stored()))
        else {
            return self;
        };
        let mut findings = findings.clone();
        for finding in &mut findings {
            finding.message += &format!(
                "; `{}` comes from Parameter Store, and the macro may have been sent its name in place of its value",
                stored.name
            );
            finding.help += &format!("; or make `{}` a plain String parameter", stored.name);
        }
        Self::Invalid(findings)
    }
}

/// A fault in the shorthand itself.
pub fn invalid(site: impl Into<Site>, message: impl Into<String>, help: impl Into<String>) -> Finding {
    Finding::new(Rule::InvalidShorthand, site, message, help).blocking()
}

/// The error for something that `Fn::Transform` supplies. CloudFormation does that before the macro runs.
pub fn included(site: impl Into<Site>, what: &str) -> ResolveError {
    let message = format!("{what} comes from `{INCLUDE}`, and only CloudFormation reads an `AWS::Include`");
    let help = "write it out, or use a spec; or deploy this template with the macro, which gets it already included";
    ResolveError::NotGiven(Box::new(Finding::new(Rule::UnresolvedSource, site, message, help)))
}

/// The error for a value that the macro will be sent, and that this run does not know.
pub fn not_given(at: &Cursor, what: &str, cause: &str, help: &str) -> ResolveError {
    let finding = Finding::new(Rule::UnresolvedSource, at, format!("{what} {cause}"), help);
    let unchecked = Unchecked::new(format!("{what} at {}", at.path), format!("it {cause}"), Family::ALL);
    ResolveError::NotGiven(Box::new(finding.not_checked(unchecked)))
}
