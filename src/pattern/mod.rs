//! Java's patterns, matched against whole values, and proofs about the strings that they admit.
//!
//! The dialect is that of Java 17. `syntax` reads it into a tree. Look-around and complement rule out the usual
//! automata, so matching and proofs both take derivatives: what must follow once a character has been read.

mod alphabet;
mod budget;
mod derive;
mod language;
mod node;
mod search;
mod set;
mod solver;
mod syntax;
mod term;
#[cfg(test)]
mod tests;
mod witness;

use std::rc::Rc;

pub use budget::{Budget, Meter};
pub use language::Language;
pub use solver::RegexSolver;

use language::Parsed;

/// How many states one search may reach.
const STATES: usize = 10_000;
/// How many small steps one match or proof may take, since a single state can be large.
const EFFORT: usize = 2_000_000;
/// How deep groups, classes and combinations of languages may nest.
const DEPTH: usize = 100;
const PATTERN_CHARS: usize = 32_768;

/// Why Java refuses a pattern.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{fault} at character {position}")]
pub struct Invalid {
    fault: &'static str,
    position: usize,
}

/// Why there is no exact answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error(transparent)]
pub struct Unchecked(#[from] Obstacle);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
enum Obstacle {
    #[error("it uses {0}")]
    Feature(&'static str),
    #[error("it uses {0}, which is analysed for ASCII values only")]
    BeyondAscii(&'static str),
    #[error("it is longer than {PATTERN_CHARS} characters")]
    Length,
    #[error("it nests more than {DEPTH} levels deep")]
    Depth,
    #[error("the proof needs more than {STATES} states")]
    States,
    #[error("it takes more than {EFFORT} steps to analyse")]
    Effort,
    #[error("other patterns and conditions have used up the steps for hard proofs")]
    Budget,
}

/// A pattern that Java is not known to refuse.
#[derive(Clone)]
pub struct Pattern(Result<Rc<Parsed>, Obstacle>);

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        match syntax::parse(text) {
            Ok(tree) => Ok(Self(Ok(Rc::new(Parsed::new(text, tree))))),
            Err(syntax::Stop::Unchecked(obstacle)) => Ok(Self(Err(obstacle))),
            Err(syntax::Stop::Invalid(invalid)) => Err(invalid),
        }
    }

    pub fn language(&self) -> Result<Language, Unchecked> {
        self.exact_language(false)
    }

    fn exact_language(&self, ascii_will_do: bool) -> Result<Language, Unchecked> {
        let parsed = self.0.clone()?;
        match parsed.tree.ascii_only {
            Some(feature) if !ascii_will_do => Err(Obstacle::BeyondAscii(feature).into()),
            _ => Ok(Language::of_pattern(parsed)),
        }
    }
}

/// A pattern that matches this text and no other.
pub fn quote(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\\' | '.' | '[' | '{' | '(' | ')' | '*' | '+' | '?' | '^' | '$' | '|' => pattern.extend(['\\', c]),
            '\t' | '\n' | '\r' => pattern.extend(c.escape_default()),
            _ if c.is_control() || (c.is_whitespace() && c != ' ') => pattern += &format!(r"\u{:04X}", u32::from(c)),
            _ => pattern.push(c),
        }
    }
    pattern
}
