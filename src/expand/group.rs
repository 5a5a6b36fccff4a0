//! The value of one node group's `NodeLifecycleActions`.

use indexmap::IndexMap;

use super::choice::{self, Gated};
use super::pin::Pins;
use super::presence::{Conditions, behind, take_common};
use crate::model::{Action, Form, Gate, Group, Keyword, Pin, Stage, Test};
use crate::native;
use crate::template::{Cursor, Node};

pub fn property(group: &Group, pins: Pins, conditions: &mut Conditions) -> Node {
    let mut value = branch(group, &group.at, Some(Gate::default()), pins, conditions);
    let mut sources = IndexMap::<_, Vec<_>>::new();
    for action in &group.actions {
        if let Form::Native { source, outer } = &action.form {
            sources.entry(&source.path).or_default().push((action, *outer));
        }
    }
    for (path, variants) in sources {
        let gated = |(action, outer): &(&Action, usize)| Gated {
            tests: action.gate.0[*outer..].to_vec(),
            value: pins.script_source(action, &group.resource.scope),
        };
        if variants.iter().any(|(action, _)| action.pin != Pin::None)
            && let Some(source) = path.follow_mut_from(&group.at.path, &mut value)
        {
            *source = choice::items(&variants.iter().map(gated).collect::<Vec<_>>()).swap_remove(0);
        }
    }
    value
}

/// One branch of the property, with each list of shorthand in it expanded. `gate` is `None` in a branch that no deployment takes.
fn branch(group: &Group, at: &Cursor, gate: Option<Gate>, pins: Pins, conditions: &mut Conditions) -> Node {
    if let Some(branches) = at.branches().filter(|_| group.is_shorthand) {
        let mut side = |holds, value| {
            let gate = gate.as_ref().and_then(|gate| gate.and(&branches.condition, holds));
            branch(group, value, gate, pins, conditions)
        };
        let sides = [side(true, &branches.then), side(false, &branches.otherwise)];
        return Node::call("Fn::If", Node::list([branches.condition.node.clone()].into_iter().chain(sides)));
    }
    match (at.as_list(), gate) {
        (None, _) => at.node.clone(),
        (Some(_), None) => Node::no_value(),
        (Some(_), Some(gate)) => block(group, &gate.0, pins, conditions),
    }
}

/// The native block for the list that stands behind the tests `around`.
fn block(group: &Group, around: &[Test], pins: Pins, conditions: &mut Conditions) -> Node {
    let own = group.actions.iter().filter(|action| !action.is_native() && action.gate.0.starts_with(around));
    let gated = |action: &Action| Gated {
        tests: action.gate.0[around.len()..].to_vec(),
        value: pins.action(action, &group.resource.scope),
    };
    let mut stages = Vec::new();
    for &stage in Stage::ALL {
        let actions: Vec<_> = own.clone().filter(|action| action.stage == stage).map(gated).collect();
        if !actions.is_empty() {
            stages.push((stage, actions));
        }
    }
    if stages.is_empty() {
        return Node::no_value();
    }
    let common = take_common(
        &mut stages.iter_mut().flat_map(|(_, actions)| actions).map(|action| &mut action.tests).collect::<Vec<_>>(),
    );
    let gates: Vec<_> = stages.iter().flat_map(|(_, actions)| actions).map(|action| action.tests.clone()).collect();
    let is_alone = stages.len() == 1;
    let stages = stages.into_iter().map(|(name, actions)| {
        (name, if is_alone { Node::list(choice::items(&actions)) } else { stage(actions, conditions) })
    });
    let caching = group.caching.as_ref().filter(|policy| !policy.is_no_value()).map(|policy| policy.node.clone());
    let block = native::block(caching, stages);
    behind(&common, conditions.if_any(&gates, block), &Node::no_value())
}

fn stage(mut actions: Vec<Gated>, conditions: &mut Conditions) -> Node {
    let common = take_common(&mut actions.iter_mut().map(|action| &mut action.tests).collect::<Vec<_>>());
    let gates: Vec<_> = actions.iter().map(|action| action.tests.clone()).collect();
    behind(&common, conditions.if_any(&gates, Node::list(choice::items(&actions))), &Node::no_value())
}
