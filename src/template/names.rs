//! The parameters, resources and conditions that an expression names.

use super::cursor::Cursor;
use super::sub::{self, Piece};

pub struct Use {
    pub kind: NameKind,
    pub name: String,
    /// Which of a resource's attributes is read, where that is written out.
    pub attribute: Option<String>,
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
        let Some(whole) = name else { return };
        let (name, attribute) = match whole.split_once('.') {
            Some((resource, attribute)) if kind == NameKind::Resource => (resource, Some(attribute.into())),
            _ => (whole, None),
        };
        visit(Use { kind, name: name.into(), attribute, at: at.clone() });
    };
    match at.call() {
        Some(("Ref", name)) => found(NameKind::Value, name.as_str(), at),
        Some(("Fn::GetAtt", argument)) => {
            let parts = argument.as_list().unwrap_or(std::slice::from_ref(&argument));
            let written: Vec<_> = parts.iter().map_while(|part| part.as_str()).collect();
            if !written.is_empty() {
                found(NameKind::Resource, Some(&written.join(".")), at);
            }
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
                        Piece::Name(name) if own.iter().all(|(own, _)| &**own != name) => {
                            found(
                                if name.contains('.') { NameKind::Resource } else { NameKind::Value },
                                Some(name),
                                at,
                            );
                        }
                        _ => {}
                    }
                }
            }
        }
        _ => {}
    }
    at.children().iter().for_each(|child| each(child, visit));
}
