//! The error that ends a command.

use crate::model::Report;
use crate::problem::Problem;

/// Why a command ended before its result.
pub enum CommandError {
    /// Its input is not valid, as with a mistake in the manifest.
    Findings(Report),
    /// It cannot do its work, as when a file cannot be read.
    CannotRun(Problem),
}

impl CommandError {
    pub fn cannot_run(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::CannotRun(Problem::new(cause, remedy))
    }
}

impl From<Problem> for CommandError {
    fn from(problem: Problem) -> Self {
        Self::CannotRun(problem)
    }
}
