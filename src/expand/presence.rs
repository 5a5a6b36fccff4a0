//! PCS rejects an empty stage, so a value that holds only conditional actions is itself made conditional.

use std::collections::BTreeMap;

use crate::model::{Digest, Test};
use crate::template::Node;

/// `Fn::And` and `Fn::Or` take at most this many.
const OPERANDS: usize = 10;
/// How many gates one proof that they cover every case may look at. Past it, a condition is made.
const EFFORT: usize = 10_000;

/// The conditions that have been made, by name.
#[derive(Default)]
pub struct Conditions {
    pub made: BTreeMap<String, Node>,
}

/// The tests that every gate has. They are taken out of each.
pub fn take_common(gates: &mut [&mut Vec<Test>]) -> Vec<Test> {
    let first = gates.first().map(|gate| gate.to_vec()).unwrap_or_default();
    let common: Vec<_> = first.into_iter().filter(|test| gates.iter().all(|gate| gate.contains(test))).collect();
    gates.iter_mut().for_each(|gate| gate.retain(|test| !common.contains(test)));
    common
}

/// `value` where all the tests pass, and `otherwise` elsewhere.
pub fn behind(tests: &[Test], value: Node, otherwise: &Node) -> Node {
    tests.iter().rev().fold(value, |inside, test| test.choose(inside, otherwise.clone()))
}

impl Conditions {
    /// `value` where one of the gates passes, and `AWS::NoValue` elsewhere.
    pub fn if_any(&mut self, gates: &[Vec<Test>], value: Node) -> Node {
        if covers(gates, &mut { EFFORT }) {
            return value;
        }
        let gates = widest(gates);
        // A loop's variable means nothing under `Conditions`, so there the value is written again for each gate.
        let is_plain = |test: &Test| test.condition.as_str().is_some_and(|name| !name.contains('{'));
        if gates.len() == 1 || !gates.iter().copied().flatten().all(is_plain) {
            return gates.iter().rev().fold(Node::no_value(), |rest, gate| behind(gate, value.clone(), &rest));
        }
        let any = operation(
            "Fn::Or",
            gates.iter().map(|gate| operation("Fn::And", gate.iter().map(operand).collect())).collect(),
        );
        let name = format!("PcsLifecycleAny{}", Digest::of(any.to_json().as_bytes()).short());
        let choice = Node::choice(&name, value, Node::no_value());
        self.made.insert(name, any);
        choice
    }
}

/// Whether one of the gates passes, whatever each condition is.
fn covers(gates: &[Vec<Test>], effort: &mut usize) -> bool {
    if gates.iter().any(Vec::is_empty) {
        return true;
    }
    *effort = effort.saturating_sub(gates.len());
    let Some(test) = gates.iter().flatten().next().filter(|_| *effort > 0) else { return false };
    [test.opposite(), test.clone()].iter().all(|given| {
        let possible = gates.iter().filter(|gate| !gate.contains(&given.opposite()));
        let left: Vec<_> = possible.map(|gate| gate.iter().filter(|test| *test != given).cloned().collect()).collect();
        covers(&left, effort)
    })
}

/// Without the gates that only pass where another does.
fn widest(gates: &[Vec<Test>]) -> Vec<&Vec<Test>> {
    let implies = |narrow: &[Test], wide: &[Test]| wide.iter().all(|test| narrow.contains(test));
    let mut kept: Vec<&Vec<Test>> = Vec::new();
    for gate in gates {
        if !kept.iter().any(|wide| implies(gate, wide)) {
            kept.retain(|narrow| !implies(narrow, gate));
            kept.push(gate);
        }
    }
    kept
}

fn operand(test: &Test) -> Node {
    let condition = Node::map([("Condition", test.condition.node.clone())]);
    if test.holds { condition } else { Node::call("Fn::Not", Node::list([condition])) }
}

/// The operands are sorted, so that a condition is the same in whatever order its actions stand.
fn operation(function: &str, mut operands: Vec<Node>) -> Node {
    operands.sort_by_cached_key(Node::to_json);
    match &operands[..] {
        [only] => only.clone(),
        few if few.len() <= OPERANDS => Node::call(function, Node::list(operands)),
        many => operation(function, many.chunks(OPERANDS).map(|chunk| operation(function, chunk.to_vec())).collect()),
    }
}
