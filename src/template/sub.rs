//! The syntax of `Fn::Sub`, and building strings onto expressions.

use std::rc::Rc;

use super::cursor::Cursor;
use super::node::Node;

pub enum Piece<'a> {
    Literal(&'a str),
    Name(&'a str),
}

/// The variables that a `Fn::Sub` defines for itself.
type Own = Vec<(Rc<str>, Cursor)>;

/// The text and the own variables in the argument of `Fn::Sub`.
pub fn parts(argument: &Cursor) -> Option<(Cursor, Own)> {
    match argument.tuple() {
        Some([text, own]) => Some((text, own.entries())),
        None => argument.as_str().map(|_| (argument.clone(), Vec::new())),
    }
}

pub fn pieces(mut text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = text.split_once("${") {
        let (piece, rest) = match (after.strip_prefix('!'), after.split_once('}')) {
            (Some(rest), _) => (Piece::Literal("${"), rest),
            (None, Some((name, rest))) => (Piece::Name(name.trim()), rest),
            (None, None) => break,
        };
        pieces.extend([Piece::Literal(before), piece]);
        text = rest;
    }
    pieces.push(Piece::Literal(text));
    pieces
}

/// Text that `Fn::Sub` gives back unchanged.
pub fn escape(text: &str) -> String {
    text.replace("${", "${!")
}

/// An expression for the value of `start` followed by literal text.
pub fn append(start: &Node, end: &str) -> Node {
    let longer = |text: &Node| Some(Node::text(format!("{}{}", text.as_str()?, escape(end))));
    let extended = match start.as_call() {
        None => start.as_str().map(|text| Node::text(format!("{text}{end}"))),
        Some(("Fn::Sub", argument)) => match argument.as_list() {
            Some([text, own]) => longer(text).map(|text| Node::call("Fn::Sub", Node::list([text, own.clone()]))),
            _ => longer(argument).map(|text| Node::call("Fn::Sub", text)),
        },
        Some(_) => None,
    };
    extended.unwrap_or_else(|| {
        Node::call("Fn::Join", Node::list([Node::text(""), Node::list([start.clone(), Node::text(end)])]))
    })
}
