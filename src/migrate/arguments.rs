//! The arguments of a native action as the shorthand takes them.

use crate::model::Contract;
use crate::template::{Cursor, Node, NodeKind};

pub fn shorten(at: &Cursor, contract: Option<&Contract>) -> Node {
    let words = Cursor::root(quoted(at));
    words.map_leaves(&mut |list| contract.and_then(|contract| named(list, contract)).unwrap_or(list.node.clone()))
}

/// The shorthand takes only strings. Indexes and keys are no part of a value, and stay as they are.
pub fn quoted(node: &Node) -> Node {
    match (&node.kind, node.as_call()) {
        (NodeKind::Typed { .. }, _) => node.as_scalar().map_or_else(|| node.clone(), Node::text),
        (_, Some(("Fn::FindInMap" | "Fn::Cidr" | "Fn::Transform", _))) => node.clone(),
        (_, Some(("Fn::Select", argument))) if let Some([index, list]) = argument.as_list() => {
            Node::call("Fn::Select", Node::list([index.clone(), quoted(list)]))
        }
        _ => node.map_children(quoted),
    }
}

/// The mapping that gives these very words, where it reads better: for flags, or a literal among several values.
fn named(list: &Cursor, contract: &Contract) -> Option<Node> {
    let items = list.items();
    if items.iter().flat_map(Cursor::leaves).any(|leaf| leaf.is_no_value()) {
        return None;
    }
    let (mut words, mut entries) = (items.iter().map(|item| item.node.clone()).peekable(), Vec::new());
    for argument in &contract.arguments {
        let value = match &argument.flag {
            Some(flag) if words.next_if(|word| word.as_str() == Some(flag)).is_none() => None,
            Some(_) if argument.switch => Some(Node::text("true")),
            Some(_) => Some(words.next()?),
            None => words.next(),
        };
        match value {
            Some(value) => entries.push((argument.name.as_str(), value)),
            None if argument.is_required() => return None,
            None => {}
        }
    }
    let reads_better = entries.len() < items.len() || (items.len() > 1 && items.iter().any(|it| it.as_str().is_some()));
    (words.next().is_none() && reads_better).then(|| Node::map(entries))
}
