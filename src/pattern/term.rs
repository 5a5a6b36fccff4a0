//! Terms: what the rest of a string must be. Each is stored once in a normal form, so equal ids are one state.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use indexmap::IndexMap;

use super::derive::Edge;
use super::node::{Bounds, Node, Tree};
use super::{Budget, EFFORT, Meter, Obstacle};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(u32);

impl Id {
    pub const NOTHING: Self = Self(0);
    pub const ANYTHING: Self = Self(1);
    /// The empty string.
    pub const END: Self = Self(2);

    pub fn anything_if(holds: bool) -> Self {
        if holds { Self::ANYTHING } else { Self::NOTHING }
    }
}

/// A reference that is compared by its address, in constant time.
pub struct Place<'a, T: ?Sized>(pub &'a T);

impl<T: ?Sized> Clone for Place<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

impl<T: ?Sized> PartialEq for Place<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl<T: ?Sized> Eq for Place<'_, T> {}

impl<T: ?Sized> Hash for Place<'_, T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Term<'a> {
    Length(Bounds),
    Text(Place<'a, [char]>),
    /// What is left of a node after `done` items or rounds, and then `next`.
    Then {
        node: Place<'a, Node>,
        done: usize,
        next: Id,
    },
    /// The rest of a pattern, and for each of its look-behinds the matches that are under way.
    Watched {
        tree: Place<'a, Tree>,
        behinds: Rc<[Id]>,
        rest: Id,
    },
    Not(Id),
    Any(Rc<[Id]>),
    All(Rc<[Id]>),
    /// As `All`, for look-ahead: see [`Terms::joint`].
    Joint(Rc<[Id]>),
}

struct Facts {
    /// No string of the term has a length outside these.
    length: Bounds,
    edges: Vec<Edge>,
}

/// The terms of one match or proof, and the effort spent on it.
pub struct Terms<'a> {
    table: IndexMap<Term<'a>, Facts>,
    effort: Meter<'a>,
}

impl<'a> Terms<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        let mut terms = Self { table: IndexMap::with_capacity(64), effort: budget.meter(EFFORT) };
        for length in [Bounds::EMPTY, Bounds::ANY, Bounds::exactly(0)] {
            terms.table.insert(Term::Length(length), Facts { length, edges: Vec::new() });
        }
        terms
    }

    pub fn spend(&mut self, effort: usize) -> Result<(), Obstacle> {
        self.effort.add(effort);
        match self.effort.is_spent() {
            false => Ok(()),
            true if self.effort.limit() < EFFORT => Err(Obstacle::Budget),
            true => Err(Obstacle::Effort),
        }
    }

    pub fn get(&self, id: Id) -> &Term<'a> {
        self.table.get_index(id.0 as usize).expect("an id is an index into the table").0
    }

    pub fn length_of(&self, id: Id) -> Bounds {
        self.table[id.0 as usize].length
    }

    /// How many options a union has.
    pub fn breadth(&self, id: Id) -> usize {
        if let Term::Any(ids) = self.get(id) { ids.len() } else { 1 }
    }

    pub fn edges(&mut self, id: Id) -> &mut Vec<Edge> {
        &mut self.table[id.0 as usize].edges
    }

    fn store(&mut self, term: Term<'a>, length: Bounds) -> Id {
        self.effort.add(1);
        if length.is_empty() {
            return Id::NOTHING;
        }
        let entry = self.table.entry(term);
        let id = Id(entry.index() as u32);
        entry.or_insert(Facts { length, edges: Vec::new() });
        id
    }

    pub fn length(&mut self, length: Bounds) -> Id {
        self.store(Term::Length(length), length)
    }

    pub fn text(&mut self, text: &'a [char]) -> Id {
        if text.is_empty() { Id::END } else { self.store(Term::Text(Place(text)), Bounds::exactly(text.len())) }
    }

    pub fn pattern(&mut self, tree: &'a Tree) -> Id {
        let rest = self.then(&tree.root, 0, Id::END);
        self.watched(tree, &vec![Id::NOTHING; tree.behinds.len()], rest)
    }

    pub fn watched(&mut self, tree: &'a Tree, behinds: &[Id], rest: Id) -> Id {
        if behinds.is_empty() || rest <= Id::END {
            return rest;
        }
        self.store(Term::Watched { tree: Place(tree), behinds: behinds.into(), rest }, self.length_of(rest))
    }

    pub fn then(&mut self, node: &'a Node, done: usize, next: Id) -> Id {
        match node {
            Node::Sequence(items) if done == items.len() => next,
            Node::Repeat { count, .. } if done == count.max => next,
            _ => self.store(
                Term::Then { node: Place(node), done, next },
                node.length_after(done).plus(self.length_of(next)),
            ),
        }
    }

    pub fn not(&mut self, id: Id) -> Id {
        match id {
            Id::NOTHING => Id::ANYTHING,
            Id::ANYTHING => Id::NOTHING,
            _ => self.store(Term::Not(id), Bounds::ANY),
        }
    }

    pub fn any(&mut self, ids: &[Id]) -> Id {
        self.combine(ids, Id::NOTHING, Term::Any)
    }

    pub fn all(&mut self, ids: &[Id]) -> Id {
        self.combine(ids, Id::ANYTHING, Term::All)
    }

    /// Both terms, multiplied out. A look-ahead in a loop would otherwise nest them deeper in each round.
    pub fn joint(&mut self, left: Id, right: Id) -> Result<Id, Obstacle> {
        if left.min(right) <= Id::ANYTHING {
            return Ok(self.all(&[left, right]));
        }
        let options = |id| if let Term::Any(ids) = self.get(id) { ids.clone() } else { Rc::from([id]) };
        let (lefts, rights) = (options(left), options(right));
        let mut products = Vec::new();
        for &left in lefts.iter() {
            for &right in rights.iter() {
                self.spend(1)?;
                products.push(self.combine(&[left, right], Id::ANYTHING, Term::Joint));
            }
        }
        Ok(self.any(&products))
    }

    /// A union or an intersection, flat, sorted and without repeats. `neutral` tells which.
    fn combine(&mut self, ids: &[Id], neutral: Id, build: fn(Rc<[Id]>) -> Term<'a>) -> Id {
        let is_union = neutral == Id::NOTHING;
        let decisive = Id::anything_if(is_union);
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
                (Term::Any(inner), true) | (Term::Joint(inner), false) => flat.extend_from_slice(inner),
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
