//! Writes the arguments of a native action as the shorthand takes them.

use crate::model::Contract;
use crate::template::{Cursor, Node, NodeKind};

/// The arguments as strings, and by name where the script's contract allows that and it reads better.
pub fn shorten(at: &Cursor, contract: Option<&Contract>) -> Node {
    Cursor::root(quoted(at)).map_leaves(&mut |list| {
        if let Some(contract) = contract
            && let Some(named) = by_name(list, contract)
        {
            return named;
        }
        list.node.clone()
    })
}

/// The expression with its numbers and booleans as strings, which are all that the shorthand takes.
/// Indexes and keys are no part of a value, and stay as they are.
pub fn quoted(node: &Node) -> Node {
    if let NodeKind::Typed { .. } = node.kind
        && let Some(text) = node.as_scalar()
    {
        return Node::text(text);
    }
    match node.as_call() {
        Some(("Fn::FindInMap" | "Fn::Cidr" | "Fn::Transform", _)) => node.clone(),
        Some(("Fn::Select", argument)) if let Some([index, list]) = argument.as_list() => {
            Node::call("Fn::Select", Node::list([index.clone(), quoted(list)]))
        }
        _ => node.map_children(quoted),
    }
}

/// The mapping that gives exactly this list, if there is one. It is used where the list has flags, or a literal
/// among several values.
fn by_name(list: &Cursor, contract: &Contract) -> Option<Node> {
    let items = list.items();
    if items.iter().flat_map(Cursor::leaves).any(|leaf| leaf.is_no_value()) {
        return None;
    }
    let mut words = items.iter().map(|item| item.node.clone()).peekable();
    let mut entries = Vec::new();
    for argument in &contract.arguments {
        let is_given = match &argument.flag {
            Some(flag) => words.next_if(|word| word.as_str() == Some(flag)).is_some(),
            None => words.peek().is_some(),
        };
        if is_given {
            let is_switch = argument.flag.is_some() && argument.switch;
            entries.push((argument.name.as_str(), if is_switch { Node::text("true") } else { words.next()? }));
        } else if argument.is_required() {
            return None;
        }
    }
    if words.next().is_some() {
        return None;
    }
    let drops_flags = entries.len() < items.len();
    let explains_a_literal = items.len() > 1 && items.iter().any(|item| item.as_str().is_some());
    if drops_flags || explains_a_literal { Some(Node::map(entries)) } else { None }
}
