//! Writes the parts of a native block. A field with no value is left out.

use super::{
    ARGUMENTS, CACHING_POLICY, CHECKSUM, EXECUTION_POLICY, LOCATION, NAME, ON_ERROR, SCRIPT_SOURCE, STAGES, VERSION_ID,
};
use crate::model::{Action, Keyword, Stage};
use crate::template::{Cursor, Node};

pub fn block(caching_policy: Option<Node>, stages: impl IntoIterator<Item = (Stage, Node)>) -> Node {
    let stages = Node::map(stages.into_iter().map(|(stage, actions)| (stage.word(), actions)));
    Node::fields([(CACHING_POLICY, caching_policy), (STAGES, Some(stages))])
}

pub fn action(action: &Action, script_source: Node) -> Node {
    let stated = |at: &Option<Cursor>| at.as_ref().map(|at| at.node.clone());
    Node::fields([
        (NAME, Some(action.name.node.clone())),
        (SCRIPT_SOURCE, Some(script_source)),
        (ARGUMENTS, stated(&action.arguments)),
        (EXECUTION_POLICY, stated(&action.execution_policy)),
        (ON_ERROR, stated(&action.on_error)),
    ])
}

pub fn script_source(location: Option<Node>, checksum: Option<Node>, version_id: Option<Node>) -> Node {
    Node::fields([(LOCATION, location), (CHECKSUM, checksum), (VERSION_ID, version_id)])
}
