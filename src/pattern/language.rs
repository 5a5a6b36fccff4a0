//! Sets of strings, combined without any work until a question is asked.

use std::rc::Rc;

use super::node::{Bounds, Tree, UNBOUNDED};
use super::set::Set;
use super::term::{Id, Terms};
use super::{DEPTH, Obstacle, Pattern, STATES, Unchecked};

/// A bound on length above this would multiply the states of a search.
const WIDE: usize = 16;

#[derive(Clone)]
pub struct Language {
    shape: Rc<Shape>,
    depth: usize,
    /// A part that is shared counts each time that it is used.
    size: usize,
}

enum Shape {
    Pattern(Rc<Tree>),
    OneOf(Vec<Vec<char>>),
    Length(Bounds),
    Not(Language),
    All(Vec<Language>),
    Any(Vec<Language>),
    Unknown(Obstacle),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lengths {
    Exact,
    /// Wide bounds are dropped, which only adds strings.
    Relaxed,
}

impl Language {
    pub fn any() -> Self {
        Self::length(0, None)
    }

    pub fn literal(text: &str) -> Self {
        Self::one_of([text])
    }

    pub fn one_of(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::new(Shape::OneOf(texts.into_iter().map(|text| text.as_ref().chars().collect()).collect()))
    }

    /// Counted in characters.
    pub fn length(min: usize, max: Option<usize>) -> Self {
        Self::new(Shape::Length(Bounds { min, max: max.unwrap_or(UNBOUNDED) }))
    }

    /// The strings that hold `..` as a whole segment between slashes.
    pub fn dot_dot_segment() -> Self {
        let language = Pattern::parse(r"(?s)(.*/)?\.\.(/.*)?").ok().and_then(|pattern| pattern.language().ok());
        language.expect("the pattern is valid and plain")
    }

    pub(super) fn of_tree(tree: Rc<Tree>) -> Self {
        Self::new(Shape::Pattern(tree))
    }

    pub fn and(&self, other: &Self) -> Self {
        let parts = [self, other].map(|side| if let Shape::All(parts) = &*side.shape { parts } else { side.alone() });
        Self::new(Shape::All(parts.concat()))
    }

    pub fn or(&self, other: &Self) -> Self {
        let parts = [self, other].map(|side| if let Shape::Any(parts) = &*side.shape { parts } else { side.alone() });
        Self::new(Shape::Any(parts.concat()))
    }

    pub fn complement(&self) -> Self {
        if let Shape::Not(inner) = &*self.shape { inner.clone() } else { Self::new(Shape::Not(self.clone())) }
    }

    pub fn contains(&self, text: &str) -> Result<bool, Unchecked> {
        let mut terms = Terms::new();
        let term = self.term(&mut terms, Lengths::Exact)?;
        Ok(terms.admits(term, text)?)
    }

    fn alone(&self) -> &[Self] {
        std::slice::from_ref(self)
    }

    fn new(shape: Shape) -> Self {
        let depth = 1 + shape.parts().iter().map(|part| part.depth).max().unwrap_or(0);
        let size = 1 + shape.parts().iter().map(|part| part.size).sum::<usize>();
        if depth > DEPTH {
            Self::new(Shape::Unknown(Obstacle::Depth))
        } else if size > STATES {
            Self::new(Shape::Unknown(Obstacle::States))
        } else {
            Self { shape: Rc::new(shape), depth, size }
        }
    }

    pub(super) fn term<'a>(&'a self, terms: &mut Terms<'a>, lengths: Lengths) -> Result<Id, Obstacle> {
        self.signed_term(terms, lengths, false)
    }

    /// Negation is pushed inwards, so that the complement of a length is again lengths.
    fn signed_term<'a>(&'a self, terms: &mut Terms<'a>, lengths: Lengths, negated: bool) -> Result<Id, Obstacle> {
        terms.spend(1)?;
        let term = match &*self.shape {
            Shape::Unknown(obstacle) => return Err(*obstacle),
            Shape::Not(inner) => return inner.signed_term(terms, lengths, !negated),
            Shape::Length(bounds) => return Ok(length_term(terms, *bounds, lengths, negated)),
            shape @ (Shape::All(parts) | Shape::Any(parts)) => {
                let parts = parts.iter().map(|part| part.signed_term(terms, lengths, negated));
                let parts = parts.collect::<Result<Vec<_>, _>>()?;
                return Ok(if matches!(shape, Shape::All(_)) == negated {
                    terms.any(&parts)
                } else {
                    terms.all(&parts)
                });
            }
            Shape::Pattern(tree) => terms.pattern(tree),
            Shape::OneOf(texts) => {
                let texts: Vec<_> = texts.iter().map(|text| terms.text(text)).collect();
                terms.any(&texts)
            }
        };
        Ok(if negated { terms.not(term) } else { term })
    }

    /// Visits the sets that tell characters beyond ASCII apart.
    pub(super) fn each_set(&self, visit: &mut impl FnMut(&Set)) {
        match &*self.shape {
            Shape::Pattern(tree) => tree.behinds.iter().chain([&tree.root]).for_each(|node| node.each_set(visit)),
            Shape::OneOf(texts) => {
                texts.iter().flatten().filter(|c| !c.is_ascii()).for_each(|&c| visit(&Set::of_ranges([(c, c)])));
            }
            shape => shape.parts().iter().for_each(|part| part.each_set(visit)),
        }
    }
}

impl Shape {
    fn parts(&self) -> &[Language] {
        match self {
            Self::Not(inner) => inner.alone(),
            Self::All(parts) | Self::Any(parts) => parts,
            _ => &[],
        }
    }
}

fn length_term(terms: &mut Terms, bounds: Bounds, lengths: Lengths, negated: bool) -> Id {
    let mut term = |Bounds { min, max }| {
        let or_if_wide = |bound, relaxed| if lengths == Lengths::Relaxed && bound > WIDE { relaxed } else { bound };
        terms.length(Bounds { min: or_if_wide(min, 0), max: or_if_wide(max, UNBOUNDED) })
    };
    if !negated {
        return term(bounds);
    }
    let shorter = bounds.min.checked_sub(1).map(|max| term(Bounds { min: 0, max }));
    let longer = bounds.max.checked_add(1).map(|min| term(Bounds { min, max: UNBOUNDED }));
    terms.any(&[shorter, longer].map(|side| side.unwrap_or(Id::NOTHING)))
}
