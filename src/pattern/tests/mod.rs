//! Tests of the dialect, of proofs and of limits, and a comparison with the JDK.

mod dialect;
mod differential;
mod generate;
mod limits;
mod oracle;
mod proofs;

use super::{Language, Pattern, RegexSolver, Unanalysable};

impl Pattern {
    fn matches(&self, value: &str) -> Result<bool, Unanalysable> {
        RegexSolver::default().matches(self, value)
    }
}

fn witness(parts: &[Language], target: &Language) -> Result<Option<Vec<String>>, Unanalysable> {
    RegexSolver::default().witness(parts, target)
}

fn pattern(text: &str) -> Pattern {
    Pattern::parse(text).unwrap_or_else(|invalid| panic!("{text}: {invalid}"))
}

fn language(text: &str) -> Language {
    pattern(text).language().unwrap_or_else(|unchecked| panic!("{text}: {unchecked}"))
}
