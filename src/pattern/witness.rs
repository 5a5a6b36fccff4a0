//! Finds an example of joined strings that a language admits, or proves that there is none.

use super::alphabet::Alphabet;
use super::language::Lengths;
use super::search::search;
use super::term::{Id, Terms};
use super::{Budget, Language, Obstacle, Unchecked};

pub fn witness(parts: &[Language], target: &Language, budget: &Budget) -> Result<Option<Vec<String>>, Unchecked> {
    let mut proof = Proof::new(parts, target, budget)?;
    let alphabet = Alphabet::whole(parts.iter().chain([target]), &mut proof.terms)?;
    let Some(shortest) = proof.shortest(&alphabet)? else { return Ok(None) };
    if shortest.iter().flat_map(|text| text.chars()).all(|c| matches!(c, ' '..='~')) {
        return Ok(Some(shortest));
    }
    // The example in hand is true, so it stands if the search for a better one gives up.
    Ok(Some(proof.shortest(&Alphabet::PRINTABLE).ok().flatten().unwrap_or(shortest)))
}

#[derive(PartialEq)]
struct Question {
    parts: Vec<Id>,
    target: Id,
}

struct Proof<'a> {
    terms: Terms<'a>,
    exact: Question,
    relaxed: Question,
}

impl<'a> Proof<'a> {
    fn new(parts: &'a [Language], target: &'a Language, budget: &'a Budget) -> Result<Self, Obstacle> {
        let mut terms = Terms::new(budget);
        let mut question = |lengths| {
            let parts = parts.iter().map(|part| part.term(&mut terms, lengths)).collect::<Result<_, _>>()?;
            Ok::<_, Obstacle>(Question { parts, target: target.term(&mut terms, lengths)? })
        };
        let (exact, relaxed) = (question(Lengths::Exact)?, question(Lengths::Relaxed)?);
        Ok(Self { terms, exact, relaxed })
    }

    /// Counting up to a wide bound multiplies the states, and seldom matters, so it is left out at first.
    fn shortest(&mut self, alphabet: &Alphabet) -> Result<Option<Vec<String>>, Obstacle> {
        if self.relaxed != self.exact {
            match search(&mut self.terms, alphabet, &self.relaxed.parts, self.relaxed.target) {
                Ok(None) => return Ok(None),
                Ok(Some(strings)) if self.is_answer(&strings)? => return Ok(Some(strings)),
                Ok(Some(_)) | Err(_) => {}
            }
        }
        search(&mut self.terms, alphabet, &self.exact.parts, self.exact.target)
    }

    fn is_answer(&mut self, strings: &[String]) -> Result<bool, Obstacle> {
        for (&part, text) in self.exact.parts.iter().zip(strings) {
            if !self.terms.admits(part, text)? {
                return Ok(false);
            }
        }
        self.terms.admits(self.exact.target, &strings.concat())
    }
}
