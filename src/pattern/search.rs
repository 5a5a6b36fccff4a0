//! A* search for the shortest strings, one for each part, that a target admits when they are joined.
//!
//! The estimate is the least length that the terms allow. Among equals the search goes deepest first and tries
//! one character at a time, so a long witness costs little more than its length.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use super::alphabet::{Alphabet, most_readable};
use super::node::Bounds;
use super::term::{TermId, Terms};
use super::{AnalysisLimit, MAX_STATES};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State {
    /// The part that is being read; one past the last when all have ended.
    part: usize,
    /// What the rest of that part must be.
    rest: TermId,
    /// What the rest of the joined string must be.
    target: TermId,
}

/// A way to a state, and the moves from there that are still to be tried.
struct Visit {
    state: State,
    length: usize,
    /// The visit before, and the character read since then unless a part ended.
    from: Option<(usize, Option<char>)>,
    /// The ASCII characters that are still to be tried.
    ascii: u128,
    /// How many of the other characters have been tried.
    beyond: usize,
    /// Whether ending the part here has been tried.
    has_ended: bool,
}

enum Move {
    Read(char),
    EndPart,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    estimate: Reverse<usize>,
    length: usize,
    part: usize,
    visit: Reverse<usize>,
}

struct WitnessSearch<'s, 'a> {
    terms: &'s mut Terms<'a>,
    alphabet: &'s Alphabet,
    parts: &'s [TermId],
    /// For each part, the length of all those after it.
    length_after: Vec<Bounds>,
    visits: Vec<Visit>,
    shortest: HashMap<State, usize>,
    queue: BinaryHeap<Priority>,
}

pub fn search(
    terms: &mut Terms,
    alphabet: &Alphabet,
    parts: &[TermId],
    target: TermId,
) -> Result<Option<Vec<String>>, AnalysisLimit> {
    if parts.contains(&TermId::NOTHING) {
        return Ok(None);
    }
    let mut length_after = vec![Bounds::exactly(0); parts.len() + 1];
    for index in (1..parts.len()).rev() {
        length_after[index - 1] = length_after[index].plus(terms.length_of(parts[index]));
    }
    let (visits, shortest, queue) = Default::default();
    WitnessSearch { terms, alphabet, parts, length_after, visits, shortest, queue }.run(target)
}

impl WitnessSearch<'_, '_> {
    fn run(&mut self, target: TermId) -> Result<Option<Vec<String>>, AnalysisLimit> {
        self.reach(self.start_of(0, target), 0, None)?;
        while let Some(&Priority { visit: Reverse(index), .. }) = self.queue.peek() {
            self.terms.spend(1)?;
            let state = self.visits[index].state;
            if state.part == self.parts.len() {
                return Ok(Some(self.strings(index)));
            }
            match self.visits[index].next_move(self.alphabet) {
                Some(Move::Read(c)) => self.read(index, c)?,
                Some(Move::EndPart) => self.end_part(index)?,
                None => drop(self.queue.pop()),
            }
        }
        Ok(None)
    }

    fn start_of(&self, part: usize, target: TermId) -> State {
        State { part, rest: self.parts.get(part).copied().unwrap_or(TermId::END), target }
    }

    fn read(&mut self, index: usize, c: char) -> Result<(), AnalysisLimit> {
        let Visit { state, length, .. } = self.visits[index];
        let (rest, equivalent_in_part) = self.terms.derive(state.rest, c)?;
        let target = if rest == TermId::NOTHING { TermId::NOTHING } else { state.target };
        let (target, equivalent_in_target) = self.terms.derive(target, c)?;
        if c.is_ascii() {
            self.visits[index].ascii &= !(equivalent_in_part & equivalent_in_target);
        }
        self.reach(State { rest, target, ..state }, length + 1, Some((index, Some(c))))
    }

    fn end_part(&mut self, index: usize) -> Result<(), AnalysisLimit> {
        let Visit { state, length, .. } = self.visits[index];
        if self.terms.may_end(state.rest)? {
            self.reach(self.start_of(state.part + 1, state.target), length, Some((index, None)))?;
        }
        Ok(())
    }

    /// Queues a state, unless it cannot lead to an example or a way that is no longer has reached it.
    fn reach(&mut self, state: State, length: usize, from: Option<(usize, Option<char>)>) -> Result<(), AnalysisLimit> {
        let remaining = self
            .terms
            .length_of(state.rest)
            .plus(self.length_after[state.part])
            .overlap(self.terms.length_of(state.target));
        let is_hopeless = state.rest == TermId::NOTHING
            || remaining.is_empty()
            || (state.part == self.parts.len() && !self.terms.may_end(state.target)?);
        if is_hopeless {
            return Ok(());
        }
        let shortest = self.shortest.entry(state).or_insert(usize::MAX);
        if *shortest <= length {
            return Ok(());
        }
        *shortest = length;
        if self.shortest.len() > MAX_STATES {
            return Err(AnalysisLimit::States);
        }
        let estimate = Reverse(length.saturating_add(remaining.min));
        self.queue.push(Priority { estimate, length, part: state.part, visit: Reverse(self.visits.len()) });
        self.visits.push(Visit { state, length, from, ascii: self.alphabet.ascii, beyond: 0, has_ended: false });
        Ok(())
    }

    /// The characters that were read on the way to a visit, part by part.
    fn strings(&self, mut index: usize) -> Vec<String> {
        let mut backwards = vec![Vec::new(); self.parts.len()];
        while let Some((before, c)) = self.visits[index].from {
            backwards[self.visits[before].state.part].extend(c);
            index = before;
        }
        backwards.iter().map(|chars| chars.iter().rev().collect()).collect()
    }
}

impl Visit {
    /// The next move to try: letters and digits, then ending the part, then other characters. That order gives the most
    /// readable examples.
    fn next_move(&mut self, alphabet: &Alphabet) -> Option<Move> {
        match most_readable(self.ascii) {
            Some(c) if c.is_ascii_alphanumeric() || self.has_ended => Some(Move::Read(c)),
            _ if !self.has_ended => {
                self.has_ended = true;
                Some(Move::EndPart)
            }
            _ => {
                self.beyond += 1;
                alphabet.beyond.get(self.beyond - 1).copied().map(Move::Read)
            }
        }
    }
}
