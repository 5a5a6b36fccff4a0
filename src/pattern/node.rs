//! The tree of a pattern, once flags, anchors and escapes have been spelt out.

use super::set::CharSet;

pub const UNBOUNDED: usize = usize::MAX;

/// A range of lengths or counts, both ends included.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Bounds {
    pub min: usize,
    pub max: usize,
}

impl Bounds {
    pub const ANY: Self = Self { min: 0, max: UNBOUNDED };
    pub const EMPTY: Self = Self { min: UNBOUNDED, max: 0 };

    pub const fn exactly(count: usize) -> Self {
        Self { min: count, max: count }
    }

    pub fn is_empty(self) -> bool {
        self.min > self.max
    }

    pub fn is_fixed(self) -> bool {
        self.min == self.max
    }

    pub fn plus(self, other: Self) -> Self {
        Self { min: self.min.saturating_add(other.min), max: self.max.saturating_add(other.max) }
    }

    pub fn minus(self, count: usize) -> Self {
        let max = if self.max == UNBOUNDED { UNBOUNDED } else { self.max - count };
        Self { min: self.min.saturating_sub(count), max }
    }

    pub fn times(self, other: Self) -> Self {
        Self { min: self.min.saturating_mul(other.min), max: self.max.saturating_mul(other.max) }
    }

    /// The smallest range that covers both.
    pub fn hull(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn overlap(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }
}

pub struct Tree {
    pub root: Regex,
    /// The bodies of the look-behinds, inner ones first.
    pub look_behinds: Vec<Regex>,
    /// A feature of the pattern that this tree matches exactly only if the value is ASCII.
    pub ascii_only: Option<&'static str>,
}

#[derive(PartialEq)]
pub enum Regex {
    Char(CharSet),
    /// Each item, with the length from its start to the end of the sequence.
    Sequence(Vec<(Regex, Bounds)>),
    Either(Vec<Regex>, Bounds),
    Repeat {
        body: Box<Regex>,
        count: Bounds,
        each: Bounds,
    },
    Ahead {
        body: Box<Regex>,
        negated: bool,
    },
    Behind {
        index: usize,
        negated: bool,
    },
    End,
}

impl Regex {
    pub const EMPTY: Self = Self::Sequence(Vec::new());

    pub fn sequence(items: Vec<Self>) -> Self {
        let items = match <[Self; 1]>::try_from(items) {
            Ok([only]) => return only,
            Err(items) => items,
        };
        let mut items: Vec<_> = items.into_iter().map(|item| (item, Bounds::ANY)).collect();
        let mut length = Bounds::exactly(0);
        for (item, rest) in items.iter_mut().rev() {
            length = length.plus(item.length());
            *rest = length;
        }
        Self::Sequence(items)
    }

    pub fn either(options: Vec<Self>) -> Self {
        let length = options.iter().map(Self::length).fold(Bounds::EMPTY, Bounds::hull);
        match <[Self; 1]>::try_from(options) {
            Ok([only]) => only,
            Err(options) => Self::Either(options, length),
        }
    }

    pub fn repeat(body: Self, count: Bounds) -> Self {
        Self::Repeat { each: body.length(), body: Box::new(body), count }
    }

    pub fn length(&self) -> Bounds {
        self.length_after(0)
    }

    /// The length of what is left after `done` items of a sequence, or rounds of a repetition.
    pub fn length_after(&self, done: usize) -> Bounds {
        match self {
            Self::Char(_) => Bounds::exactly(1),
            Self::Sequence(items) => items.get(done).map_or(Bounds::exactly(0), |(_, rest)| *rest),
            Self::Either(_, length) => *length,
            Self::Repeat { count, each, .. } => each.times(count.minus(done)),
            Self::Ahead { .. } | Self::Behind { .. } | Self::End => Bounds::exactly(0),
        }
    }

    /// Whether the test holds for this node or one inside it. Look-around is not entered.
    pub fn has(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Sequence(items) => items.iter().any(|(item, _)| item.has(test)),
                Self::Either(options, _) => options.iter().any(|option| option.has(test)),
                Self::Repeat { body, .. } => body.has(test),
                _ => false,
            }
    }

    /// Whether it can consume a character at or above `least`, which is beyond ASCII.
    pub fn consumes_from(&self, least: char) -> bool {
        let reaches = |set: &CharSet| set.beyond_ascii().last().is_some_and(|range| range.end() >= least);
        self.has(&mut |node| matches!(node, Self::Char(set) if reaches(set)))
    }

    pub fn each_set(&self, visit: &mut impl FnMut(&CharSet)) {
        match self {
            Self::Char(set) => visit(set),
            Self::Sequence(items) => items.iter().for_each(|(item, _)| item.each_set(visit)),
            Self::Either(options, _) => options.iter().for_each(|option| option.each_set(visit)),
            Self::Repeat { body, .. } | Self::Ahead { body, .. } => body.each_set(visit),
            Self::Behind { .. } | Self::End => {}
        }
    }
}
