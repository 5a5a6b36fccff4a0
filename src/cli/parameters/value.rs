//! What each form of parameter file is read into, and the error for a file that cannot be read.

use crate::problem::Problem;
use crate::template::{Span, Unreadable};

/// Stands for a value that only the deployed stack knows. The engine treats it as unknown.
pub const PREVIOUS_VALUE: &str = "{{changeSet:UsePreviousValue}}";

/// One parameter's value, and where the file gives it.
pub struct GivenValue {
    pub key: String,
    pub value: String,
    pub span: Span,
}

/// What is wrong in a parameter file, and where. It never holds a value.
pub struct ParameterFileError {
    pub span: Span,
    pub problem: Problem,
}

/// Whether CloudFormation allows this as the name of a parameter.
pub fn is_parameter_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

impl GivenValue {
    pub fn new(key: &str, value: impl Into<String>, span: &Span) -> Result<Self, ParameterFileError> {
        if !is_parameter_name(key) {
            let cause = "a parameter's name here is not made of letters and digits";
            return Err(ParameterFileError::new(span, cause, "write the name as the template declares it"));
        }
        Ok(Self { key: key.into(), value: value.into(), span: span.clone() })
    }
}

impl ParameterFileError {
    pub fn new(span: &Span, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { span: span.clone(), problem: Problem::new(cause, remedy) }
    }
}

impl From<Unreadable> for ParameterFileError {
    fn from(error: Unreadable) -> Self {
        Self::new(&error.span, error.message, error.help)
    }
}
