//! A string or a list of strings that is known in part, and whether two of them are equal.

use std::fmt;

use crate::template::{Node, NodeKind};

// An evaluated tree has these functions in place of CloudFormation's.
/// A string, as the list of its parts.
pub const JOINED: &str = "Fn::Joined";
/// An unknown value as it is before the update, by name.
pub const UNKNOWN: &str = "Fn::Unknown";
/// An unknown value that the update may have changed, by name.
pub const AFTER_UPDATE: &str = "Fn::UnknownAfterUpdate";

#[derive(Clone, PartialEq, Eq)]
enum Token {
    Character(char),
    /// The start of a list's item.
    Item,
    Unknown {
        name: String,
        is_after_update: bool,
    },
}

impl Token {
    fn is_known(&self) -> bool {
        !matches!(self, Self::Unknown { .. })
    }
}

/// The value of one field.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Term(Vec<Token>);

impl Term {
    pub fn text(text: &str) -> Self {
        Self(text.chars().map(Token::Character).collect())
    }

    /// Reads an evaluated value. `None` if it has a mapping or a null in it.
    pub fn of(node: &Node) -> Option<Self> {
        let mut tokens = Vec::new();
        match (&node.kind, node.as_call()) {
            (_, Some((JOINED, parts))) => {
                for part in parts.as_list()? {
                    tokens.extend(Self::of(part)?.0);
                }
            }
            (_, Some((function @ (UNKNOWN | AFTER_UPDATE), name))) => {
                tokens.push(Token::Unknown { name: name.as_str()?.into(), is_after_update: function == AFTER_UPDATE });
            }
            (NodeKind::List(items), _) => {
                for item in items.iter() {
                    tokens.push(Token::Item);
                    tokens.extend(Self::of(item)?.0);
                }
            }
            _ => return node.as_scalar().map(Self::text),
        }
        Some(Self(tokens))
    }

    /// Whether the two are equal. `None` if that depends on what is not known.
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
        let are_known =
            |a: Option<&Token>, b: Option<&Token>| a.is_some_and(Token::is_known) && b.is_some_and(Token::is_known);
        let surely_differ = match (left, right) {
            ([], []) => return Some(true),
            ([], rest) | (rest, []) => rest.iter().any(Token::is_known),
            _ => are_known(left.first(), right.first()) || are_known(left.last(), right.last()),
        };
        if surely_differ { Some(false) } else { None }
    }
}

/// As `Fn::Sub` would spell it, and a list in brackets.
impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, token) in self.0.iter().enumerate() {
            match token {
                Token::Character(character) => write!(f, "{character}")?,
                Token::Item => f.write_str(if index == 0 { "[\"" } else { "\", \"" })?,
                Token::Unknown { name, .. } => write!(f, "${{{name}}}")?,
            }
        }
        f.write_str(if self.0.first() == Some(&Token::Item) { "\"]" } else { "" })
    }
}
