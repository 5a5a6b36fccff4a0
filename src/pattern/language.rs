//! Sets of strings, combined without any work until a question is asked.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::node::{Bounds, Tree, UNBOUNDED};
use super::set::CharSet;
use super::term::{TermId, Terms};
use super::{AnalysisLimit, Budget, MAX_DEPTH, MAX_STATES, Pattern, Unanalysable};

/// A bound on length above this would multiply the states of a search.
const WIDE_BOUND: usize = 16;

/// A set of strings. Languages that compare equal hold the same strings; unequal ones may do so too.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Language {
    expression: Rc<Expression>,
    depth: usize,
    /// How many nodes its expression has. A shared part counts each time that it is used.
    size: usize,
}

#[derive(PartialEq, Eq, Hash)]
enum Expression {
    Pattern(Rc<ParsedPattern>),
    OneOf(Vec<Vec<char>>),
    Length(Bounds),
    Not(Language),
    All(Vec<Language>),
    Any(Vec<Language>),
    Unknown(AnalysisLimit),
}

/// A pattern's tree, compared by its text.
pub(super) struct ParsedPattern {
    text: Box<str>,
    pub tree: Tree,
}

impl ParsedPattern {
    /// Anchors at the ends change nothing in a whole match, so they are left out of the comparison.
    pub fn new(text: &str, tree: Tree) -> Self {
        let mut text = text.strip_prefix('^').unwrap_or(text);
        if let Some(rest) = text.strip_suffix('$') {
            let may_be_escaped = rest.ends_with('\\') || rest.contains(r"\Q") || rest.contains(r"\c");
            if !may_be_escaped {
                text = rest;
            }
        }
        Self { text: text.into(), tree }
    }
}

impl PartialEq for ParsedPattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for ParsedPattern {}

impl Hash for ParsedPattern {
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
        Self::new(Expression::OneOf(texts.into_iter().map(|text| text.as_ref().chars().collect()).collect()))
    }

    /// The strings with a length in this range, counted in characters.
    pub fn length(min: usize, max: Option<usize>) -> Self {
        Self::new(Expression::Length(Bounds { min, max: max.unwrap_or(UNBOUNDED) }))
    }

    /// The strings that hold `..` as a whole segment between slashes.
    pub fn dot_dot_segment() -> Self {
        let language = Pattern::parse(r"(?s)(.*/)?\.\.(/.*)?").ok().and_then(|pattern| pattern.language().ok());
        language.expect("the pattern is valid and plain")
    }

    pub(super) fn of_pattern(parsed: Rc<ParsedPattern>) -> Self {
        Self::new(Expression::Pattern(parsed))
    }

    pub fn and(&self, other: &Self) -> Self {
        Self::new(Expression::All([self.factors(), other.factors()].concat()))
    }

    pub fn or(&self, other: &Self) -> Self {
        let parts = [self, other]
            .map(|side| if let Expression::Any(parts) = &*side.expression { parts } else { side.as_slice() });
        Self::new(Expression::Any(parts.concat()))
    }

    pub fn complement(&self) -> Self {
        if let Expression::Not(inner) = &*self.expression {
            inner.clone()
        } else {
            Self::new(Expression::Not(self.clone()))
        }
    }

    pub fn contains(&self, text: &str) -> Result<bool, Unanalysable> {
        self.contains_within(text, &Budget::default())
    }

    pub(super) fn contains_within(&self, text: &str, budget: &Budget) -> Result<bool, Unanalysable> {
        let mut terms = Terms::new(budget);
        let term = self.term(&mut terms, Lengths::Exact)?;
        Ok(terms.admits(term, text)?)
    }

    /// An upper bound on the length of its strings, if it has an obvious one.
    pub fn longest(&self) -> Option<usize> {
        let most = match &*self.expression {
            Expression::Pattern(parsed) => parsed.tree.root.length().max,
            Expression::OneOf(texts) => texts.iter().map(Vec::len).max()?,
            Expression::Length(bounds) => bounds.max,
            Expression::All(parts) => parts.iter().filter_map(Self::longest).min()?,
            Expression::Any(parts) => parts.iter().try_fold(0, |most, part| Some(part.longest()?.max(most)))?,
            Expression::Not(_) | Expression::Unknown(_) => UNBOUNDED,
        };
        (most != UNBOUNDED).then_some(most)
    }

    /// Whether `other` holds the complement of something that this language requires. The two then share no string, and
    /// no search is needed.
    pub(super) fn obviously_excludes(&self, other: &Self) -> bool {
        let is_demanded = |language: &Self| language.factors().iter().all(|factor| self.factors().contains(factor));
        other.factors().iter().any(|factor| matches!(&*factor.expression, Expression::Not(inner) if is_demanded(inner)))
    }

    /// The languages that this is the intersection of.
    fn factors(&self) -> &[Self] {
        if let Expression::All(parts) = &*self.expression { parts } else { self.as_slice() }
    }

    fn as_slice(&self) -> &[Self] {
        std::slice::from_ref(self)
    }

    fn new(expression: Expression) -> Self {
        let depth = 1 + expression.parts().iter().map(|part| part.depth).max().unwrap_or(0);
        let size = 1 + expression.parts().iter().map(|part| part.size).sum::<usize>();
        if depth > MAX_DEPTH {
            Self::new(Expression::Unknown(AnalysisLimit::Depth))
        } else if size > MAX_STATES {
            Self::new(Expression::Unknown(AnalysisLimit::States))
        } else {
            Self { expression: Rc::new(expression), depth, size }
        }
    }

    pub(super) fn term<'a>(&'a self, terms: &mut Terms<'a>, lengths: Lengths) -> Result<TermId, AnalysisLimit> {
        self.signed_term(terms, lengths, false)
    }

    /// The term of this language or of its complement. Negation is pushed inwards, so that the complement of a range of
    /// lengths is again made of ranges.
    fn signed_term<'a>(
        &'a self,
        terms: &mut Terms<'a>,
        lengths: Lengths,
        negated: bool,
    ) -> Result<TermId, AnalysisLimit> {
        terms.spend(1)?;
        let term = match &*self.expression {
            Expression::Unknown(reason) => return Err(*reason),
            Expression::Not(inner) => return inner.signed_term(terms, lengths, !negated),
            Expression::Length(bounds) => return Ok(length_term(terms, *bounds, lengths, negated)),
            expression @ (Expression::All(parts) | Expression::Any(parts)) => {
                let parts = parts.iter().map(|part| part.signed_term(terms, lengths, negated));
                let parts = parts.collect::<Result<Vec<_>, _>>()?;
                return Ok(if matches!(expression, Expression::All(_)) == negated {
                    terms.any(&parts)
                } else {
                    terms.all(&parts)
                });
            }
            Expression::Pattern(parsed) => terms.pattern(&parsed.tree),
            Expression::OneOf(texts) => {
                let texts: Vec<_> = texts.iter().map(|text| terms.text(text)).collect();
                terms.any(&texts)
            }
        };
        Ok(if negated { terms.not(term) } else { term })
    }

    /// Visits the sets that tell characters beyond ASCII apart.
    pub(super) fn each_set(&self, visit: &mut impl FnMut(&CharSet)) {
        match &*self.expression {
            Expression::Pattern(parsed) => {
                parsed.tree.look_behinds.iter().chain([&parsed.tree.root]).for_each(|node| node.each_set(visit));
            }
            Expression::OneOf(texts) => {
                texts.iter().flatten().filter(|c| !c.is_ascii()).for_each(|&c| visit(&CharSet::of_ranges([(c, c)])));
            }
            expression => expression.parts().iter().for_each(|part| part.each_set(visit)),
        }
    }
}

impl Expression {
    fn parts(&self) -> &[Language] {
        match self {
            Self::Not(inner) => inner.as_slice(),
            Self::All(parts) | Self::Any(parts) => parts,
            _ => &[],
        }
    }
}

fn length_term(terms: &mut Terms, bounds: Bounds, lengths: Lengths, negated: bool) -> TermId {
    let mut term = |Bounds { min, max }| {
        let or_if_wide =
            |bound, relaxed| if lengths == Lengths::Relaxed && bound > WIDE_BOUND { relaxed } else { bound };
        terms.length(Bounds { min: or_if_wide(min, 0), max: or_if_wide(max, UNBOUNDED) })
    };
    if !negated {
        return term(bounds);
    }
    let shorter = bounds.min.checked_sub(1).map(|max| term(Bounds { min: 0, max }));
    let longer = bounds.max.checked_add(1).map(|min| term(Bounds { min, max: UNBOUNDED }));
    terms.any(&[shorter, longer].map(|side| side.unwrap_or(TermId::NOTHING)))
}
