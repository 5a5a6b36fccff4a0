//! Finds an example of joined strings that a language admits, or proves that there is none.

use super::alphabet::Alphabet;
use super::language::Lengths;
use super::search::search;
use super::term::{TermId, Terms};
use super::{AnalysisLimit, Budget, Language, Unanalysable};

pub fn witness(parts: &[Language], target: &Language, budget: &Budget) -> Result<Option<Vec<String>>, Unanalysable> {
    let mut proof = Proof::new(parts, target, budget)?;
    let alphabet = Alphabet::whole(parts.iter().chain([target]), &mut proof.terms)?;
    let Some(shortest) = proof.shortest(&alphabet)? else { return Ok(None) };
    if shortest.iter().flat_map(|text| text.chars()).all(|c| matches!(c, ' '..='~')) {
        return Ok(Some(shortest));
    }
    // A printable example reads better. The first one is still valid if there is none, or if this search gives up.
    match proof.shortest(&Alphabet::PRINTABLE) {
        Ok(Some(printable)) => Ok(Some(printable)),
        Ok(None) | Err(_) => Ok(Some(shortest)),
    }
}

/// The terms of the parts, and the term that must admit their strings when they are joined.
#[derive(PartialEq)]
struct Goal {
    parts: Vec<TermId>,
    target: TermId,
}

struct Proof<'a> {
    terms: Terms<'a>,
    exact: Goal,
    relaxed: Goal,
}

impl<'a> Proof<'a> {
    fn new(parts: &'a [Language], target: &'a Language, budget: &'a Budget) -> Result<Self, AnalysisLimit> {
        let mut terms = Terms::new(budget);
        let mut goal = |lengths| {
            let parts = parts.iter().map(|part| part.term(&mut terms, lengths)).collect::<Result<_, _>>()?;
            Ok::<_, AnalysisLimit>(Goal { parts, target: target.term(&mut terms, lengths)? })
        };
        let (exact, relaxed) = (goal(Lengths::Exact)?, goal(Lengths::Relaxed)?);
        Ok(Self { terms, exact, relaxed })
    }

    /// The shortest example over an alphabet.
    ///
    /// Counting up to a wide bound on length multiplies the states and seldom matters. So the search first ignores such
    /// bounds, and is repeated with them only if its example breaks one.
    fn shortest(&mut self, alphabet: &Alphabet) -> Result<Option<Vec<String>>, AnalysisLimit> {
        if self.relaxed != self.exact {
            match search(&mut self.terms, alphabet, &self.relaxed.parts, self.relaxed.target) {
                Ok(None) => return Ok(None),
                Ok(Some(strings)) if self.is_answer(&strings)? => return Ok(Some(strings)),
                Ok(Some(_)) | Err(_) => {}
            }
        }
        search(&mut self.terms, alphabet, &self.exact.parts, self.exact.target)
    }

    /// Whether the strings meet the exact goal.
    fn is_answer(&mut self, strings: &[String]) -> Result<bool, AnalysisLimit> {
        for (&part, text) in self.exact.parts.iter().zip(strings) {
            if !self.terms.admits(part, text)? {
                return Ok(false);
            }
        }
        self.terms.admits(self.exact.target, &strings.concat())
    }
}
