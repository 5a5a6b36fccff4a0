//! Derivatives: the term that is left when a term has read one character.

use super::Obstacle;
use super::node::{Node, Tree, UNBOUNDED};
use super::set::{Set, mask};
use super::term::{Id, Place, Term, Terms};

/// A derivative that is known, for all the ASCII characters that lead to it.
pub struct Edge {
    chars: u128,
    behind: u64,
    to: Id,
}

impl Terms<'_> {
    /// The derivative, and the ASCII characters that are certain to give the same one if `c` is ASCII.
    pub fn derive(&mut self, id: Id, c: char) -> Result<(Id, u128), Obstacle> {
        let mut reader = Reader { terms: self, input: Some(c), behind: 0, alike: u128::MAX };
        Ok((reader.derive(id)?, reader.alike))
    }

    pub fn may_end(&mut self, id: Id) -> Result<bool, Obstacle> {
        Reader::ends(self, id, 0)
    }

    pub fn admits(&mut self, mut id: Id, text: &str) -> Result<bool, Obstacle> {
        for c in text.chars() {
            if id <= Id::ANYTHING {
                break;
            }
            (id, _) = self.derive(id, c)?;
        }
        self.may_end(id)
    }
}

/// The two ways in which a node can meet the input.
struct Ways {
    /// What is left if the node consumes it.
    consumed: Id,
    /// What the node's look-aheads still demand if it matches the empty string before it.
    passed: Id,
}

impl Ways {
    fn passing(passed: Id) -> Self {
        Self { consumed: Id::NOTHING, passed }
    }
}

struct Reader<'t, 'a> {
    terms: &'t mut Terms<'a>,
    /// None at the end of the string, where every derivative is anything or nothing.
    input: Option<char>,
    /// The look-behinds that hold here, a bit each.
    behind: u64,
    /// The ASCII characters that no test so far has told apart from the input.
    alike: u128,
}

impl<'t, 'a> Reader<'t, 'a> {
    fn ends(terms: &'t mut Terms<'a>, id: Id, behind: u64) -> Result<bool, Obstacle> {
        Ok(terms.length_of(id).min == 0 && Self { terms, input: None, behind, alike: 0 }.derive(id)? == Id::ANYTHING)
    }

    fn derive(&mut self, id: Id) -> Result<Id, Obstacle> {
        if id <= Id::ANYTHING {
            return Ok(id);
        }
        let is_worth_keeping = !matches!(self.terms.get(id), Term::Length(_) | Term::Text(_));
        let Some(c) = self.input.filter(|c| c.is_ascii() && is_worth_keeping) else { return self.compute(id) };
        let (bit, behind) = (mask(c, c), self.behind);
        if let Some(edge) = self.terms.edges(id).iter().find(|edge| edge.chars & bit != 0 && edge.behind == behind) {
            self.alike &= edge.chars;
            return Ok(edge.to);
        }
        let outer = std::mem::replace(&mut self.alike, u128::MAX);
        let to = self.compute(id)?;
        let edges = self.terms.edges(id);
        if edges.len() < u128::BITS as usize {
            edges.push(Edge { chars: self.alike, behind, to });
        }
        self.alike &= outer;
        Ok(to)
    }

    fn compute(&mut self, id: Id) -> Result<Id, Obstacle> {
        self.terms.spend(1)?;
        Ok(match self.terms.get(id).clone() {
            Term::Length(length) if self.input.is_none() => Id::anything_if(length.min == 0),
            Term::Length(length) if length.max == 0 => Id::NOTHING,
            Term::Length(length) => self.terms.length(length.minus(1)),
            Term::Text(Place([first, rest @ ..])) if self.reads(&Set::of_ranges([(*first, *first)])) => {
                self.terms.text(rest)
            }
            Term::Text(_) => Id::NOTHING,
            Term::Then { node, done, next } => self.then(node.0, done, next)?,
            Term::Watched { tree, behinds, rest } => self.watched(tree.0, &behinds, rest)?,
            Term::Not(inner) => self.derive(inner).map(|inner| self.terms.not(inner))?,
            Term::Any(ids) => self.each(&ids, Id::ANYTHING).map(|ids| self.terms.any(&ids))?,
            Term::All(ids) => self.each(&ids, Id::NOTHING).map(|ids| self.terms.all(&ids))?,
            Term::Joint(ids) => {
                self.each(&ids, Id::NOTHING)?.into_iter().try_fold(Id::ANYTHING, |all, id| self.terms.joint(all, id))?
            }
        })
    }

    /// The derivatives of the operands, up to one that decides the whole.
    fn each(&mut self, ids: &[Id], decisive: Id) -> Result<Vec<Id>, Obstacle> {
        let mut derived = Vec::with_capacity(ids.len());
        for &id in ids {
            let id = self.derive(id)?;
            if id == decisive {
                return Ok(vec![id]);
            }
            self.terms.spend(self.terms.breadth(id))?;
            derived.push(id);
        }
        Ok(derived)
    }

    fn reads(&mut self, set: &Set) -> bool {
        let is_member = self.input.is_some_and(|c| set.contains(c));
        self.alike &= if is_member { set.ascii } else { !set.ascii };
        is_member
    }

    /// Each look-behind starts a match at every position, and holds where one of them ends.
    fn watched(&mut self, tree: &'a Tree, behinds: &[Id], rest: Id) -> Result<Id, Obstacle> {
        let mut under_way = Vec::with_capacity(behinds.len());
        for (index, (body, &earlier)) in tree.behinds.iter().zip(behinds).enumerate() {
            let fresh = self.terms.then(body, 0, Id::END);
            let started = self.terms.any(&[earlier, fresh]);
            self.behind |= u64::from(Reader::ends(self.terms, started, self.behind)?) << index;
            under_way.push(self.derive(started)?);
        }
        let rest = self.derive(rest)?;
        self.behind = 0;
        Ok(self.terms.watched(tree, &under_way, rest))
    }

    fn then(&mut self, node: &'a Node, done: usize, next: Id) -> Result<Id, Obstacle> {
        let Ways { consumed, passed } = self.ways(node, done, next)?;
        if passed == Id::NOTHING {
            return Ok(consumed);
        }
        let after = self.derive(next)?;
        let after = self.terms.joint(passed, after)?;
        Ok(self.terms.any(&[consumed, after]))
    }

    fn ways(&mut self, node: &'a Node, done: usize, next: Id) -> Result<Ways, Obstacle> {
        self.terms.spend(1)?;
        Ok(match node {
            Node::Char(set) => Ways { consumed: if self.reads(set) { next } else { Id::NOTHING }, passed: Id::NOTHING },
            Node::Sequence(items) => {
                let (mut consumed, mut passed) = (Vec::new(), Id::ANYTHING);
                for (index, (item, _)) in items.iter().enumerate().skip(done) {
                    let rest = self.terms.then(node, index + 1, next);
                    let ways = self.ways(item, 0, rest)?;
                    consumed.push(self.terms.joint(passed, ways.consumed)?);
                    passed = self.terms.joint(passed, ways.passed)?;
                    if passed == Id::NOTHING {
                        break;
                    }
                }
                Ways { consumed: self.terms.any(&consumed), passed }
            }
            Node::Either(options, _) => {
                let ways =
                    options.iter().map(|option| self.ways(option, 0, next).map(|ways| (ways.consumed, ways.passed)));
                let (consumed, passed): (Vec<_>, Vec<_>) = ways.collect::<Result<_, _>>()?;
                Ways { consumed: self.terms.any(&consumed), passed: self.terms.any(&passed) }
            }
            Node::Repeat { count, .. } if count.max == 0 => Ways::passing(Id::ANYTHING),
            // Java leaves a loop after an empty round, even one that comes short of the minimum.
            Node::Repeat { body, count, .. } => {
                let rounds = if count.max == UNBOUNDED { count.min.min(done + 1) } else { done + 1 };
                let rest = self.terms.then(node, rounds, next);
                let ways = self.ways(body, 0, rest)?;
                if done < count.min { ways } else { Ways { passed: Id::ANYTHING, ..ways } }
            }
            Node::Ahead { body, negated } => {
                let demand = self.then(body, 0, Id::ANYTHING)?;
                Ways::passing(if *negated { self.terms.not(demand) } else { demand })
            }
            Node::Behind { index, negated } => {
                Ways::passing(Id::anything_if(((self.behind >> index) & 1 == 1) != *negated))
            }
            Node::End => Ways::passing(Id::anything_if(self.input.is_none())),
        })
    }
}
