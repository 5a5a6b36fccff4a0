//! A native block as a flat list of actions, each behind its conditions.

use crate::model::{Gate, Keyword, Stage};
use crate::template::{Cursor, Node, Span};

pub const POLICIES: [&str; 2] = ["OnError", "ExecutionPolicy"];
pub const CACHING: &str = "ScriptCachingPolicy";

pub struct Block {
    pub at: Cursor,
    pub caching: Option<Node>,
    pub actions: Vec<Action>,
}

#[derive(Clone)]
pub struct Action {
    pub at: Cursor,
    pub gate: Gate,
    pub stage: Stage,
    pub name: Cursor,
    pub source: Cursor,
}

impl Block {
    /// The error says what the shorthand has no place for.
    pub fn read(at: &Cursor) -> Result<Self, String> {
        let mut actions = Vec::new();
        for (gate, block) in Gate::default().values(at) {
            only(&block, &[CACHING, "Stages"])?;
            for (gate, stages) in values(&gate, &block, "Stages") {
                only(&stages, Stage::WORDS)?;
                for stage in Stage::ALL {
                    for (gate, list) in values(&gate, &stages, stage.word()) {
                        list.as_list().ok_or_else(|| format!("`{stage}` is {}", list.describe()))?;
                        for (gate, item) in list.items().iter().flat_map(|item| gate.values(item)) {
                            actions.push(Action::read(item, gate, *stage)?);
                        }
                    }
                }
            }
        }
        actions.sort_by_key(|action| action.stage);
        Ok(Self { at: at.clone(), caching: caching(at), actions })
    }
}

impl Action {
    fn read(at: Cursor, gate: Gate, stage: Stage) -> Result<Self, String> {
        only(&at, &[&["Name", "ScriptSource", "Arguments"][..], &POLICIES].concat())?;
        let needed = |key| at.get(key).ok_or_else(|| format!("the action on line {} has no `{key}`", line(&at.span)));
        Ok(Self { name: needed("Name")?, source: needed("ScriptSource")?, at, gate, stage })
    }

    pub fn stated(&self, key: &str) -> Option<Cursor> {
        self.at.get(key).filter(|value| !value.is_no_value())
    }

    /// Whether no default could ever show through.
    pub fn always_states(&self, key: &str) -> bool {
        self.at.get(key).is_some_and(|value| !value.leaves().iter().any(|leaf| leaf.is_no_value()))
    }

    /// The same for two actions that can be written once.
    pub fn identity(&self) -> String {
        let tests = self.gate.0.iter().map(|test| format!("{}{}", test.condition.to_json(), test.holds));
        let mut fields = self.at.entries();
        fields.sort_by(|(a, _), (b, _)| a.cmp(b));
        let fields = fields.into_iter().map(|(key, value)| format!("{key}{}", value.to_json()));
        tests.chain(fields).chain([self.stage.to_string()]).collect()
    }
}

fn values(gate: &Gate, owner: &Cursor, key: &str) -> Vec<(Gate, Cursor)> {
    owner.get(key).map(|at| gate.values(&at)).unwrap_or_default()
}

/// One policy if all branches agree, and otherwise their `Fn::If`s around each one's own.
fn caching(at: &Cursor) -> Option<Node> {
    let mut policy = |block: &Cursor| block.node.get(CACHING).cloned().unwrap_or_else(Node::no_value);
    let mut policies: Vec<_> = at.leaves().iter().filter(|block| !block.is_no_value()).map(&mut policy).collect();
    policies.dedup();
    let policy = if policies.len() == 1 { policies.remove(0) } else { at.map_leaves(&mut policy) };
    Some(policy).filter(|policy| !policy.is_no_value())
}

fn only(at: &Cursor, keys: &[&str]) -> Result<(), String> {
    let place = line(&at.span);
    let map = at.as_map().filter(|_| at.as_call().is_none());
    let map = map.ok_or_else(|| format!("line {place} has {} where a mapping belongs", at.describe()))?;
    let other = map.iter().find(|(key, _)| !keys.contains(&&***key));
    other.map_or(Ok(()), |(key, entry)| Err(format!("the shorthand has no `{key}` (line {})", line(&entry.key))))
}

fn line(span: &Span) -> usize {
    span.position().0
}
