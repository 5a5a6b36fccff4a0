//! A string or a list of strings that is known in part, and whether two of them are equal.

use std::fmt;

use super::changes::Change;
use crate::template::sub::{self, Piece};
use crate::template::{JOIN, Node, NodeKind};

// An evaluated tree has these functions in place of what is not known. Each takes a name, and then any causes.
const UNCHANGED: &str = "Fn::Unknown";
const MAY_CHANGE: &str = "Fn::UnknownThatMayChange";
const CHANGES: &str = "Fn::UnknownThatChanges";

pub const REFERENCE_START: &str = "{{resolve:";
pub const REFERENCE_END: &str = "}}";

/// What stands for an unknown value in an evaluated tree. `change` is what the update does to it, on the new side.
pub fn placeholder(name: &str, change: Option<&Change>) -> Node {
    let (function, causes) = match change {
        None => (UNCHANGED, &[][..]),
        Some(change) => (if change.is_certain { CHANGES } else { MAY_CHANGE }, &change.causes[..]),
    };
    let texts = std::iter::once(name).chain(causes.iter().map(String::as_str));
    Node::call(function, Node::list(texts.map(Node::text)))
}

#[derive(Clone, PartialEq, Eq)]
enum Token {
    Character(char),
    /// The start of a list's item.
    Item,
    Unknown(Box<UnknownValue>),
}

#[derive(Clone, PartialEq, Eq)]
struct UnknownValue {
    /// As `Fn::Sub` or a dynamic reference would spell it.
    spelling: String,
    change: Option<Change>,
}

impl Token {
    fn is_known(&self) -> bool {
        !matches!(self, Self::Unknown(_))
    }

    fn change(&self) -> Option<(&str, &Change)> {
        let Self::Unknown(value) = self else { return None };
        Some((&value.spelling, value.change.as_ref()?))
    }
}

/// The value of one field.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Term(Vec<Token>);

/// How two terms differ.
pub struct Mismatch {
    pub is_certain: bool,
    /// The unknown values that account for it, each with a reason why the update changes it.
    pub causes: Vec<(String, String)>,
}

impl Term {
    pub fn text(text: &str) -> Self {
        Self(text.chars().map(Token::Character).collect())
    }

    /// Reads a text in which each `${...}` is unknown.
    pub fn with_unknowns(text: &str) -> Self {
        let mut tokens = Vec::new();
        for piece in sub::pieces(text) {
            match piece {
                Piece::Literal(text) => tokens.extend(Self::text(text).0),
                Piece::Name(name) => tokens.push(unknown(format!("${{{name}}}"), None)),
            }
        }
        Self(tokens)
    }

    /// Reads an evaluated value. `None` if it has a mapping or a null in it.
    pub fn of(node: &Node) -> Option<Self> {
        Some(Self(with_dynamic_references(&tokens_of(node)?)))
    }

    pub fn is_known(&self) -> bool {
        self.0.iter().all(Token::is_known)
    }

    /// Whether the two are equal. `None` if that depends on what is not known.
    pub fn equals(&self, new: &Self) -> Option<bool> {
        match self.mismatch(new) {
            None => Some(true),
            Some(mismatch) if mismatch.is_certain => Some(false),
            Some(_) => None,
        }
    }

    /// How the new side's term differs from this one, or `None` if the two are equal.
    pub fn mismatch(&self, new: &Self) -> Option<Mismatch> {
        let (mut left, mut right) = (&self.0[..], &new.0[..]);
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
        let known_parts_differ = match (left, right) {
            ([], []) => return None,
            ([], rest) | (rest, []) => rest.iter().any(Token::is_known),
            _ => are_known(left.first(), right.first()) || are_known(left.last(), right.last()),
        };
        if known_parts_differ {
            return Some(Mismatch { is_certain: true, causes: Vec::new() });
        }
        // A value that is certain to change is a new id or version, which the old side cannot have held.
        let is_certain = right.iter().filter_map(Token::change).any(|(_, change)| change.is_certain);
        let mut causes = Vec::new();
        for (spelling, change) in right.iter().filter_map(Token::change) {
            for cause in change.causes.iter().filter(|_| change.is_certain == is_certain) {
                let cause = (spelling.to_owned(), cause.clone());
                if !causes.contains(&cause) {
                    causes.push(cause);
                }
            }
        }
        Some(Mismatch { is_certain, causes })
    }
}

fn unknown(spelling: String, change: Option<Change>) -> Token {
    Token::Unknown(Box::new(UnknownValue { spelling, change }))
}

fn tokens_of(node: &Node) -> Option<Vec<Token>> {
    let mut tokens = Vec::new();
    match (&node.kind, node.as_call()) {
        (_, Some((JOIN, argument))) => {
            let [separator, parts] = argument.as_list()? else { return None };
            for (index, part) in parts.as_list()?.iter().enumerate() {
                if index > 0 {
                    tokens.extend(tokens_of(separator)?);
                }
                tokens.extend(tokens_of(part)?);
            }
        }
        (_, Some((function @ (UNCHANGED | MAY_CHANGE | CHANGES), argument))) => {
            let (name, causes) = argument.as_list()?.split_first()?;
            let causes = causes.iter().filter_map(Node::as_str).map(String::from).collect();
            let change = (function != UNCHANGED).then_some(Change { is_certain: function == CHANGES, causes });
            tokens.push(unknown(format!("${{{}}}", name.as_str()?), change));
        }
        (NodeKind::List(items), _) => {
            for item in items.iter() {
                tokens.push(Token::Item);
                tokens.extend(tokens_of(item)?);
            }
        }
        _ => tokens = Term::text(node.as_scalar()?).0,
    }
    Some(tokens)
}

/// Makes one unknown of each `{{resolve:...}}`, since PCS gets what it resolves to.
fn with_dynamic_references(mut rest: &[Token]) -> Vec<Token> {
    let (start_mark, end_mark) = (Term::text(REFERENCE_START).0, Term::text(REFERENCE_END).0);
    let find = |tokens: &[Token], mark: &[Token]| tokens.windows(mark.len()).position(|window| window == mark);
    let mut tokens = Vec::new();
    while let Some(start) = find(rest, &start_mark)
        && let Some(length) = find(&rest[start..], &end_mark)
    {
        let (reference, after) = rest[start..].split_at(length + end_mark.len());
        let causes: Vec<_> =
            reference.iter().filter_map(Token::change).flat_map(|(_, change)| change.causes.clone()).collect();
        let change = if causes.is_empty() { None } else { Some(Change { is_certain: false, causes }) };
        tokens.extend_from_slice(&rest[..start]);
        tokens.push(unknown(Term(reference.to_vec()).to_string(), change));
        rest = after;
    }
    tokens.extend_from_slice(rest);
    tokens
}

/// As `Fn::Sub` would spell it, and a list in brackets.
impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, token) in self.0.iter().enumerate() {
            match token {
                Token::Character(character) => write!(f, "{character}")?,
                Token::Item => f.write_str(if index == 0 { "[\"" } else { "\", \"" })?,
                Token::Unknown(value) => f.write_str(&value.spelling)?,
            }
        }
        f.write_str(if self.0.first() == Some(&Token::Item) { "\"]" } else { "" })
    }
}
