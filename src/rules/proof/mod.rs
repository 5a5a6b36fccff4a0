//! Proofs about the strings that an expression can be: none is bad, or here is one that is, or it is undecided.
//!
//! One [`Prover`] should serve all the questions about a template, since it remembers its answers.

mod assignment;
mod mend;
mod witness;

pub use witness::{Witness, quoted};

use crate::pattern::{Language, RegexSolver};
use crate::template::{Assignment, Condition, Scope, Text, Undecided};

/// How many witnesses are compared before the best of them is taken.
const CANDIDATES: usize = 16;

/// Can `text` be one of the `bad` strings in a deployment where `when` holds?
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub scope: &'a Scope,
    pub when: &'a Condition,
    pub text: &'a Text,
    pub bad: &'a Language,
}

#[derive(Default)]
pub struct Prover {
    pub solver: RegexSolver,
}

impl Prover {
    /// `None` is a proof that it cannot. A witness is the shortest of those that change the fewest other parameters.
    pub fn prove(&self, question: Question) -> Result<Option<Witness>, Undecided> {
        // Most questions are settled by the constraints alone, however intricate the conditions are.
        if matches!(self.in_assignment(question, &Assignment::default()), Ok(None)) {
            return Ok(None);
        }
        let about: Vec<_> = question.text.variables().cloned().collect();
        let (mut found, mut doubt) = (Vec::new(), None);
        let searched = question.scope.search(question.when, &about, |assignment| {
            match self.in_assignment(question, assignment) {
                Ok(witness) => found.extend(witness),
                Err(reason) => doubt = Some(reason),
            }
            Ok((found.len() >= CANDIDATES).then_some(()))
        });
        match (found.into_iter().min_by_key(Witness::rank), searched.err().or(doubt)) {
            (None, Some(reason)) => Err(reason),
            (witness, _) => Ok(witness),
        }
    }
}

/// What `text` is in this deployment, if `when` holds there and CloudFormation would accept the values.
///
/// Defaults that a template's `Rules` refuse are no deployment: they make the deployer give a value.
pub fn deployed(scope: &Scope, when: &Condition, text: &Text) -> Option<String> {
    let value = text.known().filter(|value| when.known() == Some(true) && !value.contains("{{resolve:"))?;
    let tests = text.variables().filter_map(|variable| Some(Condition::Is(variable.clone(), variable.known()?.into())));
    let goal = Condition::all(tests).and(when);
    let allowed = scope.search(&goal, &[], |assignment| Ok(Some(assignment.changes().next().is_none())));
    matches!(allowed, Ok(Some(true)) | Err(_)).then_some(value)
}
