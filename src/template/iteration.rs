//! One round of a `Fn::ForEach` loop, and what `AWS::LanguageExtensions` makes of the loop's body in it.

use std::rc::Rc;

use super::cursor::Cursor;
use super::node::{Map, MapEntry, Node, NodeKind};
use super::sub::{self, Piece};

/// The keys whose values name a condition or a resource. `If` is the shorthand's.
const NAMING_KEYS: [&str; 3] = ["Condition", "DependsOn", "If"];

/// The item of each enclosing loop by its variable's name, outermost first.
#[derive(Clone, Default)]
pub struct Iteration(Vec<(Rc<str>, String)>);

impl Iteration {
    pub(super) fn with(&self, variable: &str, item: &str) -> Self {
        let mut inner = self.clone();
        inner.0.push((variable.into(), item.into()));
        inner
    }

    /// The same place, with the items in place of the loops' variables. Every node keeps its span.
    pub fn apply(&self, at: &Cursor) -> Cursor {
        if self.0.is_empty() { at.clone() } else { at.holding(self.node(at)) }
    }

    /// A key or a name, with `${Variable}` and `&{Variable}` filled in. The second keeps only letters and digits.
    pub(super) fn fill(&self, text: &str) -> String {
        let mut filled = text.to_owned();
        for (variable, item) in &self.0 {
            let alphanumeric: String = item.chars().filter(char::is_ascii_alphanumeric).collect();
            filled = filled.replace(&format!("${{{variable}}}"), item);
            filled = filled.replace(&format!("&{{{variable}}}"), &alphanumeric);
        }
        filled
    }

    fn item(&self, variable: &str) -> Option<&str> {
        self.0.iter().find(|(name, _)| &**name == variable).map(|(_, item)| item.as_str())
    }

    fn node(&self, node: &Node) -> Node {
        let in_place = |new: Node| Node { span: node.span.clone(), ..new };
        match node.as_call() {
            Some(("Ref", name)) => {
                let name = self.name(name);
                match name.as_str().and_then(|name| self.item(name)) {
                    Some(item) => in_place(Node::text(item)),
                    None => node.map_children(|_| name.clone()),
                }
            }
            Some(("Fn::Sub", argument)) => in_place(self.substitution(argument)),
            Some(("Fn::GetAtt", _)) => node.map_children(|names| self.name(names)),
            Some(("Fn::If", _)) => node.map_children(|parts| {
                let mut parts = self.node(parts);
                if let Some(condition) = parts.item_mut(0) {
                    *condition = self.name(condition);
                }
                parts
            }),
            _ => match node.as_map() {
                Some(map) => Node { kind: NodeKind::Map(Rc::new(self.mapping(map))), ..node.clone() },
                None => node.map_children(|child| self.node(child)),
            },
        }
    }

    fn mapping(&self, map: &Map) -> Map {
        let mut filled = Map::new();
        for (key, entry) in map {
            let value = if NAMING_KEYS.contains(&&**key) { self.name(&entry.value) } else { self.node(&entry.value) };
            filled.insert(self.fill(key).into(), MapEntry { key: entry.key.clone(), value });
        }
        filled
    }

    /// A name, or a list of names. Unlike other strings, these are filled in without `Fn::Sub`.
    fn name(&self, node: &Node) -> Node {
        match &node.kind {
            NodeKind::Text(text) => Node { kind: NodeKind::Text(self.fill(text).into()), ..node.clone() },
            NodeKind::List(_) => node.map_children(|name| self.name(name)),
            NodeKind::Map(map) if map.contains_key("Fn::If") => node.map_children(|names| self.name(names)),
            _ => self.node(node),
        }
    }

    /// A `Fn::Sub`, which becomes a plain string once it has no variable left.
    fn substitution(&self, argument: &Node) -> Node {
        let (text, argument) = match argument.as_list() {
            Some([text, own]) => {
                let text = self.name(text);
                (text.clone(), Node { span: argument.span.clone(), ..Node::list([text, self.node(own)]) })
            }
            _ => (self.name(argument), self.name(argument)),
        };
        match text.as_str().and_then(without_variables) {
            Some(plain) => Node::text(plain),
            None => Node::call("Fn::Sub", argument),
        }
    }
}

fn without_variables(text: &str) -> Option<String> {
    let mut plain = String::new();
    for piece in sub::pieces(text) {
        match piece {
            Piece::Literal(literal) => plain.push_str(literal),
            Piece::Name(_) => return None,
        }
    }
    // As a plain string, an escaped `${!Name}` would look like a forgotten `Fn::Sub`.
    (!plain.contains("${")).then_some(plain)
}
