//! Sets of characters, with ASCII as a bit mask because nearly every question is about ASCII.

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

/// The bits of the ASCII characters from `first` to `last`.
pub const fn mask(first: char, last: char) -> u128 {
    (u128::MAX << first as u32) & (u128::MAX >> (127 - last as u32))
}

pub const LOWER: u128 = mask('a', 'z');
pub const UPPER: u128 = mask('A', 'Z');
pub const DIGITS: u128 = mask('0', '9');
pub const FIRST_BEYOND_ASCII: char = '\u{80}';

#[derive(Clone, PartialEq)]
pub struct CharSet {
    pub ascii: u128,
    beyond: ClassUnicode,
}

impl CharSet {
    pub fn of_ascii(ascii: u128) -> Self {
        Self { ascii, beyond: ClassUnicode::empty() }
    }

    pub fn of_ranges(ranges: impl IntoIterator<Item = (char, char)>) -> Self {
        let (mut ascii, mut beyond) = (0, Vec::new());
        for (first, last) in ranges {
            if first.is_ascii() {
                ascii |= mask(first, last.min('\x7F'));
            }
            if !last.is_ascii() {
                beyond.push(ClassUnicodeRange::new(first.max(FIRST_BEYOND_ASCII), last));
            }
        }
        Self { ascii, beyond: ClassUnicode::new(beyond) }
    }

    pub fn of_chars(chars: &str) -> Self {
        Self::of_ranges(chars.chars().map(|c| (c, c)))
    }

    pub fn all() -> Self {
        Self::of_ranges([('\0', char::MAX)])
    }

    pub fn union(sets: &[Self]) -> Self {
        let ascii = sets.iter().fold(0, |ascii, set| ascii | set.ascii);
        Self { ascii, beyond: ClassUnicode::new(sets.iter().flat_map(Self::beyond_ascii).copied()) }
    }

    pub fn intersection(mut self, other: &Self) -> Self {
        self.ascii &= other.ascii;
        self.beyond.intersect(&other.beyond);
        self
    }

    pub fn without(mut self, other: &Self) -> Self {
        self.ascii &= !other.ascii;
        self.beyond.difference(&other.beyond);
        self
    }

    pub fn negated_if(self, negated: bool) -> Self {
        if negated { Self::all().without(&self) } else { self }
    }

    pub fn in_either_ascii_case(mut self) -> Self {
        let distance = b'a' - b'A';
        self.ascii |= ((self.ascii & UPPER) << distance) | ((self.ascii & LOWER) >> distance);
        self
    }

    pub fn contains(&self, c: char) -> bool {
        if c.is_ascii() {
            return self.ascii & mask(c, c) != 0;
        }
        let ranges = self.beyond_ascii();
        ranges.get(ranges.partition_point(|range| range.end() < c)).is_some_and(|range| range.start() <= c)
    }

    pub fn beyond_ascii(&self) -> &[ClassUnicodeRange] {
        self.beyond.ranges()
    }
}
