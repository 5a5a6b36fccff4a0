//! A string or a list of strings that is known in part, and whether two of them are equal.

use std::fmt;

/// A value that is not known.
#[derive(Clone, PartialEq, Eq)]
pub struct Open {
    pub id: String,
    /// The update may change it, so it is not the value of this id on the old side.
    pub renewed: bool,
}

#[derive(Clone, PartialEq, Eq)]
enum Token {
    Character(char),
    /// Between two items of a list.
    Break,
    Open(Open),
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Term(Vec<Token>);

impl Term {
    pub fn text(text: &str) -> Self {
        Self(text.chars().map(Token::Character).collect())
    }

    pub fn open(open: Open) -> Self {
        Self(vec![Token::Open(open)])
    }

    pub fn concatenation(parts: impl IntoIterator<Item = Self>) -> Self {
        Self(parts.into_iter().flat_map(|part| part.0).collect())
    }

    /// Each item starts with a break, so that `[]` and `[""]` differ.
    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::concatenation(items.into_iter().flat_map(|item| [Self(vec![Token::Break]), item]))
    }

    pub fn unknowns(&self) -> impl Iterator<Item = &Open> {
        self.0.iter().filter_map(|token| if let Token::Open(open) = token { Some(open) } else { None })
    }

    /// Nothing if that depends on what is not known.
    pub fn equals(&self, other: &Self) -> Option<bool> {
        let (mut left, mut right) = (&self.0[..], &other.0[..]);
        while let ([a, rest_a @ ..], [b, rest_b @ ..]) = (left, right)
            && a == b
        {
            (left, right) = (rest_a, rest_b);
        }
        while let ([rest_a @ .., a], [rest_b @ .., b]) = (left, right)
            && a == b
        {
            (left, right) = (rest_a, rest_b);
        }
        let is_fixed = |token: &Token| !matches!(token, Token::Open(_));
        let differ = match (left, right) {
            ([], []) => return Some(true),
            ([], rest) | (rest, []) => rest.iter().any(is_fixed),
            _ => [[left.first(), right.first()], [left.last(), right.last()]]
                .iter()
                .any(|ends| ends.iter().flatten().all(|token| is_fixed(token))),
        };
        differ.then_some(false)
    }
}

/// As `Fn::Sub` would spell it, and a list in brackets.
impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, token) in self.0.iter().enumerate() {
            match token {
                Token::Character(character) => write!(f, "{character}")?,
                Token::Break => f.write_str(if index == 0 { "[\"" } else { "\", \"" })?,
                Token::Open(open) => write!(f, "${{{}}}", open.id)?,
            }
        }
        f.write_str(if self.0.first() == Some(&Token::Break) { "\"]" } else { "" })
    }
}
