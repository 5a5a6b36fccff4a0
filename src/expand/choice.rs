//! Values behind gates as `Fn::If`s.

use crate::model::Test;
use crate::template::Node;

/// A value, and the tests that have yet to be written around it.
#[derive(Clone)]
pub struct Gated {
    pub tests: Vec<Test>,
    pub value: Node,
}

/// An item for each value, but that neighbours in the two branches of a condition share one.
pub fn items(mut values: &[Gated]) -> Vec<Node> {
    let mut items = Vec::new();
    while !values.is_empty() {
        items.push(take(&mut values, &[]));
    }
    items
}

/// One expression for as many of the first values as exclude one another inside the tests `around`.
fn take(values: &mut &[Gated], around: &[Test]) -> Node {
    let Some((first, rest)) = values.split_first().filter(|(first, _)| first.tests.starts_with(around)) else {
        return Node::no_value();
    };
    let Some(test) = first.tests.get(around.len()) else {
        *values = rest;
        return first.value.clone();
    };
    let inside = take(values, &first.tests[..=around.len()]);
    let outside = take(values, &[around, &[test.opposite()]].concat());
    test.choose(inside, outside)
}
