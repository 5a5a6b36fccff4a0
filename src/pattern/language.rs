//! Sets of strings, combined without any work until a question is asked.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::node::{Bounds, Tree, UNBOUNDED};
use super::set::Set;
use super::term::{Id, Terms};
use super::{Budget, DEPTH, Obstacle, Pattern, STATES, Unchecked};

/// A bound on length above this would multiply the states of a search.
const WIDE: usize = 16;

/// Equal languages hold the same strings. Unequal ones may do so too.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Language {
    shape: Rc<Shape>,
    depth: usize,
    /// A part that is shared counts each time that it is used.
    size: usize,
}

#[derive(PartialEq, Eq, Hash)]
enum Shape {
    Pattern(Rc<Parsed>),
    OneOf(Vec<Vec<char>>),
    Length(Bounds),
    Not(Language),
    All(Vec<Language>),
    Any(Vec<Language>),
    Unknown(Obstacle),
}

/// A pattern's tree, compared by its text.
pub(super) struct Parsed {
    text: Box<str>,
    pub tree: Tree,
}

impl Parsed {
    /// Anchors at the ends change nothing in a whole match, so they are left out of the comparison.
    pub fn new(text: &str, tree: Tree) -> Self {
        let text = text.strip_prefix('^').unwrap_or(text);
        let may_quote_its_end = |rest: &str| rest.ends_with('\\') || rest.contains(r"\Q") || rest.contains(r"\c");
        Self { text: text.strip_suffix('$').filter(|rest| !may_quote_its_end(rest)).unwrap_or(text).into(), tree }
    }
}

impl PartialEq for Parsed {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Parsed {}

impl Hash for Parsed {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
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

    pub(super) fn of_pattern(parsed: Rc<Parsed>) -> Self {
        Self::new(Shape::Pattern(parsed))
    }

    pub fn and(&self, other: &Self) -> Self {
        Self::new(Shape::All([self.factors(), other.factors()].concat()))
    }

    pub fn or(&self, other: &Self) -> Self {
        let parts = [self, other].map(|side| if let Shape::Any(parts) = &*side.shape { parts } else { side.alone() });
        Self::new(Shape::Any(parts.concat()))
    }

    pub fn complement(&self) -> Self {
        if let Shape::Not(inner) = &*self.shape { inner.clone() } else { Self::new(Shape::Not(self.clone())) }
    }

    pub fn contains(&self, text: &str) -> Result<bool, Unchecked> {
        self.contains_within(text, &Budget::default())
    }

    pub(super) fn contains_within(&self, text: &str, budget: &Budget) -> Result<bool, Unchecked> {
        let mut terms = Terms::new(budget);
        let term = self.term(&mut terms, Lengths::Exact)?;
        Ok(terms.admits(term, text)?)
    }

    /// A length that no string passes, where one is stated.
    pub fn longest(&self) -> Option<usize> {
        let most = match &*self.shape {
            Shape::Pattern(parsed) => parsed.tree.root.length().max,
            Shape::OneOf(texts) => texts.iter().map(Vec::len).max()?,
            Shape::Length(bounds) => bounds.max,
            Shape::All(parts) => parts.iter().filter_map(Self::longest).min()?,
            Shape::Any(parts) => parts.iter().try_fold(0, |most, part| Some(part.longest()?.max(most)))?,
            Shape::Not(_) | Shape::Unknown(_) => UNBOUNDED,
        };
        (most != UNBOUNDED).then_some(most)
    }

    /// Whether `other` rules out the very thing that this one demands, which takes no search to see.
    pub(super) fn plainly_excludes(&self, other: &Self) -> bool {
        let is_demanded = |language: &Self| language.factors().iter().all(|factor| self.factors().contains(factor));
        other.factors().iter().any(|factor| matches!(&*factor.shape, Shape::Not(inner) if is_demanded(inner)))
    }

    fn factors(&self) -> &[Self] {
        if let Shape::All(parts) = &*self.shape { parts } else { self.alone() }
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
            Shape::Pattern(parsed) => terms.pattern(&parsed.tree),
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
            Shape::Pattern(parsed) => {
                parsed.tree.behinds.iter().chain([&parsed.tree.root]).for_each(|node| node.each_set(visit));
            }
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
