//! A native block that the shorthand can express.

use crate::model::Gate;
use crate::native::{CACHING_POLICY, NativeAction, Reader};
use crate::template::{Cursor, Node};

#[derive(Clone)]
pub struct Block {
    /// The value of `NodeLifecycleActions`.
    pub at: Cursor,
    pub caching_policy: Option<Node>,
    /// In the order that they run.
    pub actions: Vec<NativeAction>,
}

impl Block {
    /// The error says what in the block could not be read.
    pub fn read(at: &Cursor) -> Result<Self, String> {
        let mut reader = Reader::default();
        let lists = reader.stages(at, &Gate::default());
        if let Some(problem) = reader.problems.first() {
            return Err(format!("line {}: {}", problem.site.span.position().0, problem.message));
        }
        let mut actions: Vec<_> = lists.into_iter().flat_map(|list| list.actions).collect();
        actions.sort_by_key(|action| action.stage);
        Ok(Self { at: at.clone(), caching_policy: caching_policy(at), actions })
    }
}

/// One policy if all branches agree, and otherwise the block's `Fn::If`s around each branch's own.
fn caching_policy(at: &Cursor) -> Option<Node> {
    let mut policy_of = |block: &Cursor| block.node.get(CACHING_POLICY).cloned().unwrap_or_else(Node::no_value);
    let mut policies: Vec<_> = at.leaves().iter().filter(|block| !block.is_no_value()).map(policy_of).collect();
    policies.dedup();
    let policy = if policies.len() == 1 { policies.remove(0) } else { at.map_leaves(&mut policy_of) };
    if policy.is_no_value() { None } else { Some(policy) }
}
