//! The parameters, resources and conditions that an expression names.

use super::cursor::Cursor;
use super::sub::{self, Piece};

pub struct Use {
    pub kind: NameKind,
    pub name: String,
    pub at: Cursor,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NameKind {
    /// A parameter, pseudo parameter, loop variable or resource.
    Value,
    /// A resource, one of whose attributes is read.
    Resource,
    Condition,
}

pub fn each(at: &Cursor, visit: &mut dyn FnMut(Use)) {
    let mut found = |kind, name: Option<&str>, at: &Cursor| {
        if let Some(name) = name {
            visit(Use { kind, name: name.into(), at: at.clone() });
        }
    };
    match at.call() {
        Some(("Ref", name)) => found(NameKind::Value, name.as_str(), at),
        Some(("Fn::GetAtt", argument)) => {
            let first = argument.as_list().and_then(<[_]>::first).unwrap_or(&argument);
            found(NameKind::Resource, first.as_str().and_then(|name| name.split('.').next()), at);
        }
        Some(("Fn::If", argument)) => {
            if let Some(condition) = argument.items().first() {
                found(NameKind::Condition, condition.as_str(), condition);
            }
        }
        Some(("Fn::Sub", argument)) => {
            if let Some((text, own)) = sub::parts(&argument) {
                for piece in sub::pieces(text.as_str().unwrap_or_default()) {
                    match piece {
                        Piece::Name(name) if own.iter().all(|(own, _)| &**own != name) => match name.split_once('.') {
                            Some((resource, _)) => found(NameKind::Resource, Some(resource), at),
                            None => found(NameKind::Value, Some(name), at),
                        },
                        _ => {}
                    }
                }
            }
        }
        _ => {}
    }
    at.children().iter().for_each(|child| each(child, visit));
}
