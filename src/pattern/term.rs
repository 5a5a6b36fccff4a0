//! Terms, the states of a match or a proof. A term says what the rest of a string must be.
//!
//! Each term is stored once, in a normal form, so that two states are compared by their ids.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::node::{Bounds, Regex, Tree};
use super::{AnalysisLimit, Budget, MAX_STEPS, Meter};

/// The index of a term in [`Terms`]. The three constants come first, so `id <= TermId::ANYTHING` means that no further
/// input can change the answer.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TermId(u32);

impl TermId {
    /// Admits no string.
    pub const NOTHING: Self = Self(0);
    /// Admits every string.
    pub const ANYTHING: Self = Self(1);
    /// Admits only the empty string.
    pub const END: Self = Self(2);

    pub fn anything_if(holds: bool) -> Self {
        if holds { Self::ANYTHING } else { Self::NOTHING }
    }
}

/// A reference that is compared by its address, in constant time.
pub struct ByAddress<'a, T: ?Sized>(pub &'a T);

impl<T: ?Sized> Clone for ByAddress<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

impl<T: ?Sized> PartialEq for ByAddress<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl<T: ?Sized> Eq for ByAddress<'_, T> {}

impl<T: ?Sized> Hash for ByAddress<'_, T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Term<'a> {
    Length(Bounds),
    Text(ByAddress<'a, [char]>),
    /// What is left of a node after `done` items or rounds, and then `next`.
    Then {
        node: ByAddress<'a, Regex>,
        done: usize,
        next: TermId,
    },
    /// The rest of a pattern, and for each of its look-behinds the matches that are under way.
    WithLookBehinds {
        tree: ByAddress<'a, Tree>,
        look_behinds: Rc<[TermId]>,
        rest: TermId,
    },
    Not(TermId),
    Any(Rc<[TermId]>),
    All(Rc<[TermId]>),
    /// As `All`, for look-ahead: see [`Terms::product`].
    Product(Rc<[TermId]>),
}

struct TermInfo {
    /// No string of the term has a length outside these.
    length: Bounds,
    edges: Vec<Edge>,
}

/// A cached derivative, with all the ASCII characters that lead to it.
pub struct Edge {
    pub chars: u128,
    pub behind: u64,
    pub to: TermId,
}

/// The terms of one match or proof, and the effort spent on it.
pub struct Terms<'a> {
    table: IndexMap<Term<'a>, TermInfo, RandomState>,
    effort: Meter<'a>,
}

impl<'a> Terms<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        let mut terms = Self {
            table: IndexMap::with_capacity_and_hasher(64, RandomState::default()),
            effort: budget.meter(MAX_STEPS),
        };
        for length in [Bounds::EMPTY, Bounds::ANY, Bounds::exactly(0)] {
            terms.table.insert(Term::Length(length), TermInfo { length, edges: Vec::new() });
        }
        terms
    }

    /// Counts steps, and fails once the question or the shared budget has no more.
    pub fn spend(&mut self, effort: usize) -> Result<(), AnalysisLimit> {
        self.effort.add(effort);
        if !self.effort.is_spent() {
            return Ok(());
        }
        Err(if self.effort.limit() < MAX_STEPS { AnalysisLimit::Budget } else { AnalysisLimit::Effort })
    }

    pub fn get(&self, id: TermId) -> &Term<'a> {
        self.table.get_index(id.0 as usize).expect("an id is an index into the table").0
    }

    pub fn length_of(&self, id: TermId) -> Bounds {
        self.table[id.0 as usize].length
    }

    /// How many options a union has.
    pub fn breadth(&self, id: TermId) -> usize {
        if let Term::Any(ids) = self.get(id) { ids.len() } else { 1 }
    }

    pub fn edges(&mut self, id: TermId) -> &mut Vec<Edge> {
        &mut self.table[id.0 as usize].edges
    }

    /// Gives a term's id, and adds the term if it is new.
    fn store(&mut self, term: Term<'a>, length: Bounds) -> TermId {
        self.effort.add(1);
        if length.is_empty() {
            return TermId::NOTHING;
        }
        let entry = self.table.entry(term);
        let id = TermId(entry.index() as u32);
        entry.or_insert(TermInfo { length, edges: Vec::new() });
        id
    }

    pub fn length(&mut self, length: Bounds) -> TermId {
        self.store(Term::Length(length), length)
    }

    pub fn text(&mut self, text: &'a [char]) -> TermId {
        if text.is_empty() { TermId::END } else { self.store(Term::Text(ByAddress(text)), Bounds::exactly(text.len())) }
    }

    pub fn pattern(&mut self, tree: &'a Tree) -> TermId {
        let rest = self.then(&tree.root, 0, TermId::END);
        self.with_look_behinds(tree, &vec![TermId::NOTHING; tree.look_behinds.len()], rest)
    }

    pub fn with_look_behinds(&mut self, tree: &'a Tree, look_behinds: &[TermId], rest: TermId) -> TermId {
        if look_behinds.is_empty() || rest <= TermId::END {
            return rest;
        }
        self.store(
            Term::WithLookBehinds { tree: ByAddress(tree), look_behinds: look_behinds.into(), rest },
            self.length_of(rest),
        )
    }

    pub fn then(&mut self, node: &'a Regex, done: usize, next: TermId) -> TermId {
        match node {
            Regex::Sequence(items) if done == items.len() => next,
            Regex::Repeat { count, .. } if done == count.max => next,
            _ => self.store(
                Term::Then { node: ByAddress(node), done, next },
                node.length_after(done).plus(self.length_of(next)),
            ),
        }
    }

    pub fn not(&mut self, id: TermId) -> TermId {
        match id {
            TermId::NOTHING => TermId::ANYTHING,
            TermId::ANYTHING => TermId::NOTHING,
            _ => self.store(Term::Not(id), Bounds::ANY),
        }
    }

    pub fn any(&mut self, ids: &[TermId]) -> TermId {
        self.combine(ids, TermId::NOTHING, Term::Any)
    }

    pub fn all(&mut self, ids: &[TermId]) -> TermId {
        self.combine(ids, TermId::ANYTHING, Term::All)
    }

    /// The intersection of two terms, distributed over their unions. Without that, a look-ahead in a loop would nest
    /// the terms deeper in each round.
    pub fn product(&mut self, left: TermId, right: TermId) -> Result<TermId, AnalysisLimit> {
        if left.min(right) <= TermId::ANYTHING {
            return Ok(self.all(&[left, right]));
        }
        let options = |id| if let Term::Any(ids) = self.get(id) { ids.clone() } else { Rc::from([id]) };
        let (lefts, rights) = (options(left), options(right));
        let mut products = Vec::new();
        for &left in lefts.iter() {
            for &right in rights.iter() {
                self.spend(1)?;
                products.push(self.combine(&[left, right], TermId::ANYTHING, Term::Product));
            }
        }
        Ok(self.any(&products))
    }

    /// A union or an intersection, flat, sorted and without repeats. `neutral` tells which.
    fn combine(&mut self, ids: &[TermId], neutral: TermId, build: fn(Rc<[TermId]>) -> Term<'a>) -> TermId {
        let is_union = neutral == TermId::NOTHING;
        let decisive = TermId::anything_if(is_union);
        if ids.contains(&decisive) {
            return decisive;
        }
        let mut operands = ids.iter().copied().filter(|id| *id != neutral);
        if operands.clone().nth(1).is_none() {
            return operands.next().unwrap_or(neutral);
        }
        let mut flat = Vec::new();
        for id in operands {
            match (self.get(id), is_union) {
                (Term::Any(inner), true) | (Term::Product(inner), false) => flat.extend_from_slice(inner),
                _ => flat.push(id),
            }
        }
        self.effort.add(flat.len());
        flat.sort_unstable();
        flat.dedup();
        if let [only] = flat[..] {
            return only;
        }
        let merge = if is_union { Bounds::hull } else { Bounds::overlap };
        let length = flat.iter().map(|id| self.length_of(*id)).fold(self.length_of(neutral), merge);
        self.store(build(flat.into()), length)
    }
}
