//! `Before` and `After`: puts each hook next to the action that it names, in that action's stage.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::action::admit;
use super::budget::LEAST_ACTION_BYTES;
use super::context::ItemContext;
use super::error::{ResolveError, invalid};
use super::replace::Replaced;
use super::resolver::{Resolver, check_depth};
use crate::model::{Action, Finding, Gate, Rule};
use crate::template::suggest::did_you_mean;
use crate::template::{Cursor, Site};

pub const BEFORE: &str = "Before";
pub const AFTER: &str = "After";

/// An action that is not in its place yet. One with an anchor is a hook.
#[derive(Clone)]
pub struct UnplacedAction {
    pub action: Action,
    pub anchor: Option<Anchor>,
    /// The action whose place it is still to take.
    pub replaces: Option<Replaced>,
    /// The names of the actions whose place it has taken. Their hooks now stand next to it.
    pub former_names: Vec<Rc<str>>,
    /// It does not run, and only keeps a place for its hooks.
    pub is_left_out: bool,
    /// The `Replaces` by which it has its place.
    pub placed_by: Option<Site>,
}

impl UnplacedAction {
    pub fn new(action: Action, anchor: Option<Anchor>, replaces: Option<Replaced>) -> Self {
        Self { action, anchor, replaces, former_names: Vec::new(), is_left_out: false, placed_by: None }
    }

    /// The names by which a hook can ask for it.
    fn names(&self) -> impl Iterator<Item = &Rc<str>> {
        let label = &self.action.label;
        self.former_names.iter().filter(move |name| *name != label).chain([label])
    }
}

/// The action that a hook stands next to.
#[derive(Clone)]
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
    for mut unplaced in actions {
        if !unplaced.is_left_out {
            admit(resolver, &unplaced.action);
        }
        match unplaced.anchor.take() {
            Some(anchor) => waiting.push((unplaced, anchor)),
            None => roots.push(placed.add(unplaced)),
        }
    }
    loop {
        // A hook waits until every action of the name that it wants has its place.
        let unplaced: HashSet<_> = waiting.iter().flat_map(|(hook, _)| hook.names().cloned()).collect();
        resolver.budget.work(waiting.len());
        let is_ready = |(_, anchor): &mut (UnplacedAction, Anchor)| {
            !unplaced.contains(&anchor.name) && placed.by_name.contains_key(&anchor.name)
        };
        let ready: Vec<_> = waiting.extract_if(.., is_ready).collect();
        if ready.is_empty() || resolver.budget.is_spent() {
            break;
        }
        for (hook, anchor) in ready {
            if let Err(error) = attach(resolver, &mut placed, &hook, &anchor) {
                resolver.leave_out(error, &hook.action.via);
            }
        }
    }
    for (hook, anchor) in &waiting {
        if is_complete && !resolver.budget.is_spent() {
            resolver.leave_out(stranded(anchor, &placed, &waiting).into(), &hook.action.via);
        }
    }
    placed.in_order(roots)
}

/// Puts a hook next to its anchor. Where conditions choose among actions of that name, it stands next to whichever runs.
fn attach(
    resolver: &mut Resolver,
    placed: &mut Placed,
    unplaced: &UnplacedAction,
    anchor: &Anchor,
) -> Result<(), ResolveError> {
    let hook = &unplaced.action;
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
            let action = Action { when: resolver.when(&gate), gate, stage, ..hook.clone() };
            let index = placed.add(UnplacedAction { action, ..unplaced.clone() });
            let slot = &mut placed.slots[host];
            if anchor.after { slot.after.push(index) } else { slot.before.push(index) }
        }
    }
    Ok(())
}

/// Why a hook has found no place.
fn stranded(anchor: &Anchor, placed: &Placed, waiting: &[(UnplacedAction, Anchor)]) -> Finding {
    let name = &anchor.name;
    if waiting.iter().any(|(hook, _)| hook.action.label == *name) {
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
    is_left_out: bool,
    /// The slots of its hooks.
    before: Vec<usize>,
    after: Vec<usize>,
}

impl Placed {
    fn add(&mut self, unplaced: UnplacedAction) -> usize {
        for name in unplaced.names() {
            self.by_name.entry(name.clone()).or_default().push(self.slots.len());
        }
        let UnplacedAction { action, is_left_out, .. } = unplaced;
        self.slots.push(Slot { action, is_left_out, before: Vec::new(), after: Vec::new() });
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
        let mut actions: Vec<_> =
            self.slots.into_iter().map(|slot| (!slot.is_left_out).then_some(slot.action)).collect();
        order.into_iter().filter_map(|index| actions[index].take()).collect()
    }
}
