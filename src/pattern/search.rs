//! A* search for the shortest strings, one for each part, that a target admits when they are joined.
//!
//! The estimate is the least length that the terms allow. Among equals the search goes deepest first and tries
//! one character at a time, so a long witness costs little more than its length.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use super::alphabet::{Alphabet, most_readable};
use super::node::Bounds;
use super::term::{Id, Terms};
use super::{Obstacle, STATES};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State {
    /// The part that is being read; one past the last when all have ended.
    part: usize,
    rest: Id,
    target: Id,
}

/// A way to a state, and the moves from there that are still to be tried.
struct Visit {
    state: State,
    length: usize,
    /// The visit before, and the character read since then unless a part ended.
    from: Option<(usize, Option<char>)>,
    ascii: u128,
    beyond: usize,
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

struct Search<'s, 'a> {
    terms: &'s mut Terms<'a>,
    alphabet: &'s Alphabet,
    parts: &'s [Id],
    /// For each part, the length of all those after it.
    later: Vec<Bounds>,
    visits: Vec<Visit>,
    shortest: HashMap<State, usize>,
    queue: BinaryHeap<Priority>,
}

pub fn search(
    terms: &mut Terms,
    alphabet: &Alphabet,
    parts: &[Id],
    target: Id,
) -> Result<Option<Vec<String>>, Obstacle> {
    if parts.contains(&Id::NOTHING) {
        return Ok(None);
    }
    let mut later = vec![Bounds::exactly(0); parts.len() + 1];
    for index in (1..parts.len()).rev() {
        later[index - 1] = later[index].plus(terms.length_of(parts[index]));
    }
    let (visits, shortest, queue) = Default::default();
    Search { terms, alphabet, parts, later, visits, shortest, queue }.run(target)
}

impl Search<'_, '_> {
    fn run(&mut self, target: Id) -> Result<Option<Vec<String>>, Obstacle> {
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

    fn start_of(&self, part: usize, target: Id) -> State {
        State { part, rest: self.parts.get(part).copied().unwrap_or(Id::END), target }
    }

    fn read(&mut self, index: usize, c: char) -> Result<(), Obstacle> {
        let Visit { state, length, .. } = self.visits[index];
        let (rest, alike_in_part) = self.terms.derive(state.rest, c)?;
        let target = if rest == Id::NOTHING { Id::NOTHING } else { state.target };
        let (target, alike_in_target) = self.terms.derive(target, c)?;
        if c.is_ascii() {
            self.visits[index].ascii &= !(alike_in_part & alike_in_target);
        }
        self.reach(State { rest, target, ..state }, length + 1, Some((index, Some(c))))
    }

    fn end_part(&mut self, index: usize) -> Result<(), Obstacle> {
        let Visit { state, length, .. } = self.visits[index];
        if self.terms.may_end(state.rest)? {
            self.reach(self.start_of(state.part + 1, state.target), length, Some((index, None)))?;
        }
        Ok(())
    }

    fn reach(&mut self, state: State, length: usize, from: Option<(usize, Option<char>)>) -> Result<(), Obstacle> {
        let left =
            self.terms.length_of(state.rest).plus(self.later[state.part]).overlap(self.terms.length_of(state.target));
        let is_hopeless = state.rest == Id::NOTHING
            || left.is_empty()
            || (state.part == self.parts.len() && !self.terms.may_end(state.target)?);
        if is_hopeless {
            return Ok(());
        }
        let shortest = self.shortest.entry(state).or_insert(usize::MAX);
        if *shortest <= length {
            return Ok(());
        }
        *shortest = length;
        if self.shortest.len() > STATES {
            return Err(Obstacle::States);
        }
        let estimate = Reverse(length.saturating_add(left.min));
        self.queue.push(Priority { estimate, length, part: state.part, visit: Reverse(self.visits.len()) });
        self.visits.push(Visit { state, length, from, ascii: self.alphabet.ascii, beyond: 0, has_ended: false });
        Ok(())
    }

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
    /// A letter or digit in the next part reads better than another character in this one.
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
