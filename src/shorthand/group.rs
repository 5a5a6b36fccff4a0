//! One node group: its lists of shorthand, its native blocks, or `Fn::If`s among those.

use super::error::{ResolveError, included, invalid};
use super::resolver::{Resolver, check_depth};
use super::{list, native_block};
use crate::limits;
use crate::model::{Action, Finding, Gate, Group, Rule};
use crate::native::{CACHING_POLICY, PROPERTY};
use crate::template::Cursor;

/// Whether the value of the property is a list, in at least one branch of its `Fn::If`s.
pub fn is_shorthand(value: &Cursor) -> bool {
    value.leaves().iter().any(|leaf| leaf.as_list().is_some())
}

/// Resolves the value of a group's `NodeLifecycleActions`.
pub fn resolve(mut resolver: Resolver, at: Cursor) -> Group {
    let is_shorthand = is_shorthand(&at);
    let actions = actions(&mut resolver, &at).unwrap_or_else(|error| {
        resolver.leave_out(error, &[]);
        Vec::new()
    });
    let caching = if is_shorthand { resolver.settings.get(CACHING_POLICY) } else { None };
    if let Some(policy) = &caching {
        resolver.check_names(policy, &[]);
    }
    if resolver.budget.is_spent() {
        let message = format!("the actions expand past the limit of {} bytes", limits::OUTPUT_BYTES);
        let help = "use specs fewer times, or move node groups into a nested stack";
        resolver.report(Finding::new(Rule::LimitExceeded, &at, message, help).blocking(), &[]);
    }
    let Resolver { resource, chosen_by, gaps, .. } = resolver;
    Group { resource, at, is_shorthand, actions, caching, chosen_by, complete: gaps == 0 }
}

fn actions(resolver: &mut Resolver, at: &Cursor) -> Result<Vec<Action>, ResolveError> {
    check_depth(at, at.if_depth())?;
    if let Some(include) = resolver.settings.include() {
        return Err(included(include, "a part of the settings"));
    }
    let mut actions = Vec::new();
    for (gate, value) in Gate::default().values(at) {
        if value.as_list().is_some() {
            actions.extend(list::resolve(resolver, &value, gate));
        } else if value.as_map().is_some() {
            actions.extend(native_block::resolve(resolver, &value, &gate));
        } else {
            let message = format!("`{PROPERTY}` is {}", value.describe());
            return Err(invalid(&value, message, "write a list of actions, or a mapping with `Stages`").into());
        }
    }
    Ok(actions)
}
