//! Brzozowski derivatives. The derivative of a term by a character is what must follow that character.

use super::AnalysisLimit;
use super::node::{Regex, Tree, UNBOUNDED};
use super::set::{CharSet, mask};
use super::term::{ByAddress, Edge, Term, TermId, Terms};

impl Terms<'_> {
    /// The derivative, and the ASCII characters that are certain to give the same one if `c` is ASCII.
    pub fn derive(&mut self, id: TermId, c: char) -> Result<(TermId, u128), AnalysisLimit> {
        let mut deriver = Deriver { terms: self, input: Some(c), behind: 0, equivalent: u128::MAX };
        Ok((deriver.derive(id)?, deriver.equivalent))
    }

    /// Whether a term admits the empty string.
    pub fn may_end(&mut self, id: TermId) -> Result<bool, AnalysisLimit> {
        Deriver::ends(self, id, 0)
    }

    /// Whether a term admits this text.
    pub fn admits(&mut self, mut id: TermId, text: &str) -> Result<bool, AnalysisLimit> {
        for c in text.chars() {
            if id <= TermId::ANYTHING {
                break;
            }
            (id, _) = self.derive(id, c)?;
        }
        self.may_end(id)
    }
}

/// The derivative of one node, split by whether the node or what follows it reads the character.
struct NodeDerivative {
    /// What must follow if the node consumes the character.
    consumed: TermId,
    /// What the node's look-aheads still demand if it matches the empty string, and leaves the character to what
    /// follows.
    passed: TermId,
}

impl NodeDerivative {
    fn passing(passed: TermId) -> Self {
        Self { consumed: TermId::NOTHING, passed }
    }
}

/// Takes derivatives by one character.
struct Deriver<'t, 'a> {
    terms: &'t mut Terms<'a>,
    /// None at the end of the string, where every derivative is anything or nothing.
    input: Option<char>,
    /// The look-behinds that hold here, a bit each.
    behind: u64,
    /// The ASCII characters that no test so far has told apart from the input.
    equivalent: u128,
}

impl<'t, 'a> Deriver<'t, 'a> {
    /// Whether a term admits the empty string, where the look-behinds in `behind` hold.
    fn ends(terms: &'t mut Terms<'a>, id: TermId, behind: u64) -> Result<bool, AnalysisLimit> {
        Ok(terms.length_of(id).min == 0
            && Self { terms, input: None, behind, equivalent: 0 }.derive(id)? == TermId::ANYTHING)
    }

    /// The derivative of a term, from the cache if it is there.
    fn derive(&mut self, id: TermId) -> Result<TermId, AnalysisLimit> {
        if id <= TermId::ANYTHING {
            return Ok(id);
        }
        let is_worth_keeping = !matches!(self.terms.get(id), Term::Length(_) | Term::Text(_));
        let c = match self.input {
            Some(c) if c.is_ascii() && is_worth_keeping => c,
            _ => return self.compute(id),
        };
        let (bit, behind) = (mask(c, c), self.behind);
        if let Some(edge) = self.terms.edges(id).iter().find(|edge| edge.chars & bit != 0 && edge.behind == behind) {
            self.equivalent &= edge.chars;
            return Ok(edge.to);
        }
        let outer = std::mem::replace(&mut self.equivalent, u128::MAX);
        let to = self.compute(id)?;
        let edges = self.terms.edges(id);
        if edges.len() < u128::BITS as usize {
            edges.push(Edge { chars: self.equivalent, behind, to });
        }
        self.equivalent &= outer;
        Ok(to)
    }

    fn compute(&mut self, id: TermId) -> Result<TermId, AnalysisLimit> {
        self.terms.spend(1)?;
        Ok(match self.terms.get(id).clone() {
            Term::Length(length) if self.input.is_none() => TermId::anything_if(length.min == 0),
            Term::Length(length) if length.max == 0 => TermId::NOTHING,
            Term::Length(length) => self.terms.length(length.minus(1)),
            Term::Text(ByAddress([first, rest @ ..])) if self.reads(&CharSet::of_ranges([(*first, *first)])) => {
                self.terms.text(rest)
            }
            Term::Text(_) => TermId::NOTHING,
            Term::Then { node, done, next } => self.derive_then(node.0, done, next)?,
            Term::WithLookBehinds { tree, look_behinds, rest } => {
                self.with_look_behinds(tree.0, &look_behinds, rest)?
            }
            Term::Not(inner) => self.derive(inner).map(|inner| self.terms.not(inner))?,
            Term::Any(ids) => self.derive_each(&ids, TermId::ANYTHING).map(|ids| self.terms.any(&ids))?,
            Term::All(ids) => self.derive_each(&ids, TermId::NOTHING).map(|ids| self.terms.all(&ids))?,
            Term::Product(ids) => self
                .derive_each(&ids, TermId::NOTHING)?
                .into_iter()
                .try_fold(TermId::ANYTHING, |all, id| self.terms.product(all, id))?,
        })
    }

    /// The derivatives of the operands, up to one that decides the whole.
    fn derive_each(&mut self, ids: &[TermId], decisive: TermId) -> Result<Vec<TermId>, AnalysisLimit> {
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

    /// Whether the input is in a set. Characters that would give the other answer are no longer equivalent to it.
    fn reads(&mut self, set: &CharSet) -> bool {
        let is_member = self.input.is_some_and(|c| set.contains(c));
        self.equivalent &= if is_member { set.ascii } else { !set.ascii };
        is_member
    }

    /// Derives a pattern together with its look-behinds. Each of those starts a match at every position, and holds
    /// where one of its matches ends.
    fn with_look_behinds(
        &mut self,
        tree: &'a Tree,
        look_behinds: &[TermId],
        rest: TermId,
    ) -> Result<TermId, AnalysisLimit> {
        let mut under_way = Vec::with_capacity(look_behinds.len());
        for (index, (body, &earlier)) in tree.look_behinds.iter().zip(look_behinds).enumerate() {
            let fresh = self.terms.then(body, 0, TermId::END);
            let started = self.terms.any(&[earlier, fresh]);
            self.behind |= u64::from(Deriver::ends(self.terms, started, self.behind)?) << index;
            under_way.push(self.derive(started)?);
        }
        let rest = self.derive(rest)?;
        self.behind = 0;
        Ok(self.terms.with_look_behinds(tree, &under_way, rest))
    }

    /// Derives what is left of a node after `done` items or rounds, followed by `next`.
    fn derive_then(&mut self, node: &'a Regex, done: usize, next: TermId) -> Result<TermId, AnalysisLimit> {
        let NodeDerivative { consumed, passed } = self.derive_node(node, done, next)?;
        if passed == TermId::NOTHING {
            return Ok(consumed);
        }
        let after = self.derive(next)?;
        let after = self.terms.product(passed, after)?;
        Ok(self.terms.any(&[consumed, after]))
    }

    fn derive_node(&mut self, node: &'a Regex, done: usize, next: TermId) -> Result<NodeDerivative, AnalysisLimit> {
        self.terms.spend(1)?;
        Ok(match node {
            Regex::Char(set) => NodeDerivative {
                consumed: if self.reads(set) { next } else { TermId::NOTHING },
                passed: TermId::NOTHING,
            },
            Regex::Sequence(items) => {
                let (mut consumed, mut passed) = (Vec::new(), TermId::ANYTHING);
                for (index, (item, _)) in items.iter().enumerate().skip(done) {
                    let rest = self.terms.then(node, index + 1, next);
                    let derivative = self.derive_node(item, 0, rest)?;
                    consumed.push(self.terms.product(passed, derivative.consumed)?);
                    passed = self.terms.product(passed, derivative.passed)?;
                    if passed == TermId::NOTHING {
                        break;
                    }
                }
                NodeDerivative { consumed: self.terms.any(&consumed), passed }
            }
            Regex::Either(options, _) => {
                let (mut consumed, mut passed) = (Vec::new(), Vec::new());
                for option in options {
                    let derivative = self.derive_node(option, 0, next)?;
                    consumed.push(derivative.consumed);
                    passed.push(derivative.passed);
                }
                NodeDerivative { consumed: self.terms.any(&consumed), passed: self.terms.any(&passed) }
            }
            Regex::Repeat { count, .. } if count.max == 0 => NodeDerivative::passing(TermId::ANYTHING),
            // Java leaves a loop after an empty round, even one that comes short of the minimum.
            Regex::Repeat { body, count, .. } => {
                let rounds = if count.max == UNBOUNDED { count.min.min(done + 1) } else { done + 1 };
                let rest = self.terms.then(node, rounds, next);
                let derivative = self.derive_node(body, 0, rest)?;
                if done < count.min { derivative } else { NodeDerivative { passed: TermId::ANYTHING, ..derivative } }
            }
            Regex::Ahead { body, negated } => {
                let demand = self.derive_then(body, 0, TermId::ANYTHING)?;
                NodeDerivative::passing(if *negated { self.terms.not(demand) } else { demand })
            }
            Regex::Behind { index, negated } => {
                NodeDerivative::passing(TermId::anything_if(((self.behind >> index) & 1 == 1) != *negated))
            }
            Regex::End => NodeDerivative::passing(TermId::anything_if(self.input.is_none())),
        })
    }
}
