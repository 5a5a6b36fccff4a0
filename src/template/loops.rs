//! Unrolls `Fn::ForEach` once for each scope, so that nothing that analyses a template has to know about loops.

use std::rc::Rc;

use super::condition::Condition;
use super::cursor::Cursor;
use super::iteration::Iteration;
use super::node::{Map, MapEntry, Node, NodeKind};
use super::scope::Scope;
use super::text::Text;
use super::unrolled::{Definition, OpenLoop, Unrolled};
use super::value::{Case, Cases, Value};
use super::variable::{Unknown, Variable};
use crate::limits;

const FOR_EACH: &str = "Fn::ForEach::";

/// The parts of a well-formed loop.
struct Loop {
    name: Rc<str>,
    variable: Rc<str>,
    collection: Cursor,
    body: Cursor,
}

impl Loop {
    fn read(name: &Rc<str>, at: &Cursor) -> Option<Self> {
        if !name.starts_with(FOR_EACH) {
            return None;
        }
        let [variable, collection, body] = at.tuple()?;
        Some(Self { name: name.clone(), variable: variable.as_str().unwrap_or_default().into(), collection, body })
    }
}

fn has_loop(node: &Node) -> bool {
    match &node.kind {
        NodeKind::Map(map) => map.iter().any(|(key, entry)| key.starts_with(FOR_EACH) || has_loop(&entry.value)),
        NodeKind::List(items) => items.iter().any(has_loop),
        _ => false,
    }
}

impl Scope {
    pub(super) fn unroll(&self) -> Unrolled {
        let mut unroller = Unroller { room: limits::UNROLLED_BYTES, open_loops: Vec::new() };
        let mut section = |name: &str| match self.template().get(name) {
            Some(section) => unroller.definitions(&section, &Iteration::default(), self, false),
            None => Vec::new(),
        };
        let conditions = section("Conditions").into_iter().map(|condition| (condition.name.clone(), condition));
        let (conditions, resources, outputs) = (conditions.collect(), section("Resources"), section("Outputs"));
        Unrolled { conditions, resources, outputs, open_loops: unroller.open_loops }
    }

    /// The loops whose items are not known, or are too many.
    pub fn open_loops(&self) -> &[OpenLoop] {
        self.stack.unrolled.get().map_or(&[], |unrolled| &unrolled.open_loops)
    }

    /// The definitions in a section as they are written: a loop's body stands once, with a variable for the item.
    pub(super) fn written_definitions(&self, section: &Cursor) -> Vec<Definition> {
        let mut definitions = Vec::new();
        for (name, at) in section.entries() {
            match Loop::read(&name, &at) {
                Some(found) => definitions.extend(self.inside(&found).written_definitions(&found.body)),
                None => definitions.push(Definition {
                    site: section.key_site(&name),
                    iteration: Iteration::default(),
                    locals: self.locals.clone(),
                    has_loop: self.in_loop() || has_loop(&at),
                    name,
                    at,
                }),
            }
        }
        definitions
    }

    /// The scope inside a loop that is not unrolled. Its variable has a case for each item that is written out,
    /// and none of them is the known one.
    fn inside(&self, Loop { name, variable, collection, .. }: &Loop) -> Self {
        let item = Rc::new(Variable::new(format!("{}{name}", self.stack.prefix), Unknown::LoopItem));
        let written: Option<Vec<_>> =
            collection.as_list().and_then(|items| items.iter().map(Node::as_scalar).collect());
        let cases = match written {
            Some(values) if !values.is_empty() => {
                let case = |value: &str| Case {
                    when: Condition::Is(item.clone(), value.into()),
                    value: Value::Text(Text::literal(value)),
                    at: collection.clone(),
                };
                Cases(values.into_iter().map(case).collect())
            }
            _ => Cases::always(Value::Text(Text::variable(item)), collection),
        };
        let mut locals = self.locals.clone();
        locals.push((variable.clone(), cases));
        self.with_locals(locals)
    }
}

struct Unroller {
    /// How many more bytes of loop bodies may be copied.
    room: usize,
    open_loops: Vec<OpenLoop>,
}

impl Unroller {
    fn definitions(
        &mut self,
        section: &Cursor,
        iteration: &Iteration,
        scope: &Scope,
        in_loop: bool,
    ) -> Vec<Definition> {
        let mut definitions = Vec::new();
        for (name, written) in section.entries() {
            if let Some(found) = Loop::read(&name, &written) {
                let Some(items) = self.items(&found, iteration, scope) else {
                    definitions.extend(self.definitions(&found.body, iteration, &scope.inside(&found), true));
                    continue;
                };
                for item in items {
                    let inner = iteration.with(&found.variable, &item);
                    definitions.extend(self.definitions(&found.body, &inner, scope, true));
                }
                continue;
            }
            let mut at = iteration.apply(&written);
            let has_inner_loop = has_loop(&at);
            if has_inner_loop {
                at = at.holding(self.inner_loops(&at, scope));
            }
            definitions.push(Definition {
                name: iteration.fill(&name).into(),
                at,
                site: section.key_site(&name),
                iteration: iteration.clone(),
                locals: scope.locals.clone(),
                has_loop: in_loop || has_inner_loop,
            });
        }
        definitions
    }

    /// A value with the loops in its mappings unrolled. A loop that cannot be unrolled stays as it is.
    fn inner_loops(&mut self, node: &Node, scope: &Scope) -> Node {
        let Some(map) = node.as_map() else { return node.map_children(|child| self.inner_loops(child, scope)) };
        let mut unrolled = Map::new();
        for (key, entry) in map {
            let Some(found) = Loop::read(key, &Cursor::root(entry.value.clone())) else {
                let value = self.inner_loops(&entry.value, scope);
                unrolled.insert(key.clone(), MapEntry { key: entry.key.clone(), value });
                continue;
            };
            let Some(items) = self.items(&found, &Iteration::default(), scope) else {
                unrolled.insert(key.clone(), entry.clone());
                continue;
            };
            for item in items {
                let body = Iteration::default().with(&found.variable, &item).apply(&found.body);
                unrolled.extend(self.inner_loops(&body, scope).as_map().cloned().unwrap_or_default());
            }
        }
        Node { kind: NodeKind::Map(Rc::new(unrolled)), ..node.clone() }
    }

    /// The loop's items in this deployment. Without them, the loop is noted as open.
    fn items(&mut self, found: &Loop, iteration: &Iteration, scope: &Scope) -> Option<Vec<String>> {
        let why = match scope.evaluate(&iteration.apply(&found.collection)).known_list() {
            None => "its items are not known",
            Some(items) => {
                let body = found.body.json_size(limits::UNROLLED_BYTES);
                // An item may stand in the body many times, so a long one counts for as much.
                let size =
                    items.iter().map(|item| body.saturating_mul(1 + item.len() / 64)).fold(0, usize::saturating_add);
                if size <= self.room {
                    self.room -= size;
                    return Some(items);
                }
                self.room = 0;
                "it is too large to unroll"
            }
        };
        if self.open_loops.iter().all(|open| open.name != found.name) {
            self.open_loops.push(OpenLoop { name: found.name.clone(), why });
        }
        None
    }
}
