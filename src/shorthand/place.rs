//! `Before` and `After`: puts each hook next to the action that it names, in that action's stage.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::budget::LEAST_ACTION_BYTES;
use super::context::ItemContext;
use super::error::{ResolveError, invalid};
use super::resolver::{Resolver, check_depth};
use crate::model::{Action, Finding, Gate, Rule};
use crate::template::suggest::did_you_mean;
use crate::template::{Cursor, Site};

const BEFORE: &str = "Before";
const AFTER: &str = "After";

/// An action that is not in its place yet. One with an anchor is a hook.
pub struct UnplacedAction {
    pub action: Action,
    pub anchor: Option<Anchor>,
}

/// The action that a hook stands next to.
pub struct Anchor {
    name: Rc<str>,
    after: bool,
    site: Site,
    /// The item that states it also states a stage.
    with_stage: bool,
}

impl Anchor {
    /// The values of `Before` and `After` on the context's items, innermost first.
    pub fn statements(context: &ItemContext) -> Vec<Cursor> {
        context.items.iter().rev().flat_map(|item| [item.get(BEFORE), item.get(AFTER)]).flatten().collect()
    }

    /// Reads one of those statements, or a branch of one.
    pub fn read(resolver: &mut Resolver, at: &Cursor, context: &ItemContext) -> Result<Self, ResolveError> {
        let is_under = |item: &Cursor, key| {
            item.get(key).is_some_and(|value| value.leaves().iter().any(|leaf| leaf.path == at.path))
        };
        let always_has =
            |item: &Cursor, key| item.get(key).is_some_and(|value| value.branches().is_none() && !value.is_no_value());
        let (mut after, mut with_stage) = (false, false);
        if let Some(item) = context.items.iter().find(|item| is_under(item, BEFORE) || is_under(item, AFTER)) {
            if always_has(item, BEFORE) && always_has(item, AFTER) {
                let message = "an action cannot have both `Before` and `After`";
                return Err(invalid(item.key_site(AFTER), message, "keep one").into());
            }
            (after, with_stage) = (is_under(item, AFTER), item.get("Stage").is_some());
        }
        let name = resolver.choose(at, "the action to stand next to")?.into();
        Ok(Self { name, after, site: at.site(), with_stage })
    }
}

/// The actions in their order. Hooks of one action keep the order in which they were written.
/// `is_complete` is false if actions have been left out, which a hook may be waiting for.
pub fn place(resolver: &mut Resolver, actions: Vec<UnplacedAction>, is_complete: bool) -> Vec<Action> {
    let (mut placed, mut roots, mut waiting) = (Placed::default(), Vec::new(), Vec::new());
    for UnplacedAction { action, anchor } in actions {
        match anchor {
            Some(anchor) => waiting.push((action, anchor)),
            None => roots.push(placed.add(action)),
        }
    }
    loop {
        // A hook waits until every action of the name that it wants has its place.
        let unplaced: HashSet<_> = waiting.iter().map(|(hook, _)| hook.label.clone()).collect();
        resolver.budget.work(waiting.len());
        let is_ready = |(_, anchor): &mut (Action, Anchor)| {
            !unplaced.contains(&anchor.name) && placed.by_name.contains_key(&anchor.name)
        };
        let ready: Vec<_> = waiting.extract_if(.., is_ready).collect();
        if ready.is_empty() || resolver.budget.is_spent() {
            break;
        }
        for (hook, anchor) in ready {
            if let Err(error) = attach(resolver, &mut placed, &hook, &anchor) {
                resolver.leave_out(error, &hook.via);
            }
        }
    }
    for (hook, anchor) in &waiting {
        if is_complete && !resolver.budget.is_spent() {
            resolver.leave_out(stranded(anchor, &placed, &waiting).into(), &hook.via);
        }
    }
    placed.in_order(roots)
}

/// Puts a hook next to its anchor. Where conditions choose among actions of that name, it stands next to whichever runs.
fn attach(resolver: &mut Resolver, placed: &mut Placed, hook: &Action, anchor: &Anchor) -> Result<(), ResolveError> {
    let mut hosts = placed.by_name[&anchor.name].clone();
    hosts.retain(|&host| hook.gate.with(&placed.slots[host].action.gate).is_some());
    if hosts.is_empty() {
        hosts.push(placed.by_name[&anchor.name][0]);
    }
    // The gates under which the hook runs and has not been given a place yet.
    let mut rest = vec![hook.gate.clone()];
    for (position, &host) in hosts.iter().enumerate() {
        let Action { gate: host_gate, stage, .. } = placed.slots[host].action.clone();
        if anchor.with_stage && stage != hook.stage {
            let (name, label) = (&anchor.name, &hook.label);
            let message = format!("`{name}` runs in {stage}, so `{label}` cannot stand next to it in {}", hook.stage);
            return Err(invalid(&anchor.site, message, "remove `Stage`").into());
        }
        let is_last = position + 1 == hosts.len();
        let gates: Vec<Gate> =
            if is_last { rest.clone() } else { rest.iter().filter_map(|gate| gate.with(&host_gate)).collect() };
        rest = rest.iter().flat_map(|gate| gate.without(&host_gate)).collect();
        resolver.budget.write(if position == 0 { 0 } else { gates.len() * LEAST_ACTION_BYTES });
        resolver.budget.work(rest.len() * LEAST_ACTION_BYTES);
        resolver.check_budget()?;
        for gate in gates {
            check_depth(&hook.name, gate.0.len())?;
            let index = placed.add(Action { when: resolver.when(&gate), gate, stage, ..hook.clone() });
            let slot = &mut placed.slots[host];
            if anchor.after { slot.after.push(index) } else { slot.before.push(index) }
        }
    }
    Ok(())
}

/// Why a hook has found no place.
fn stranded(anchor: &Anchor, placed: &Placed, waiting: &[(Action, Anchor)]) -> Finding {
    let name = &anchor.name;
    if waiting.iter().any(|(hook, _)| hook.label == *name) {
        let message =
            format!("`{name}` has no place of its own: `Before` and `After` go round in a cycle, or lead nowhere");
        return invalid(&anchor.site, message, "name an action that has a place");
    }
    let names: Vec<_> = placed.slots.iter().map(|slot| &*slot.action.label).take(40).collect();
    let help =
        did_you_mean(name, names.iter().copied(), &format!("name one of this group's actions: {}", names.join(", ")));
    Finding::new(Rule::UndefinedReference, &anchor.site, format!("no action here is named `{name}`"), help)
}

#[derive(Default)]
struct Placed {
    slots: Vec<Slot>,
    by_name: HashMap<Rc<str>, Vec<usize>>,
}

struct Slot {
    action: Action,
    /// The slots of its hooks.
    before: Vec<usize>,
    after: Vec<usize>,
}

impl Placed {
    fn add(&mut self, action: Action) -> usize {
        self.by_name.entry(action.label.clone()).or_default().push(self.slots.len());
        self.slots.push(Slot { action, before: Vec::new(), after: Vec::new() });
        self.slots.len() - 1
    }

    fn in_order(self, roots: Vec<usize>) -> Vec<Action> {
        let mut order = Vec::new();
        let mut stack: Vec<_> = roots.into_iter().rev().map(|index| (index, false)).collect();
        while let Some((index, opened)) = stack.pop() {
            if opened {
                order.push(index);
                continue;
            }
            let Slot { before, after, .. } = &self.slots[index];
            stack.extend(after.iter().rev().map(|&hook| (hook, false)));
            stack.push((index, true));
            stack.extend(before.iter().rev().map(|&hook| (hook, false)));
        }
        let mut actions: Vec<_> = self.slots.into_iter().map(|slot| Some(slot.action)).collect();
        order.into_iter().filter_map(|index| actions[index].take()).collect()
    }
}
