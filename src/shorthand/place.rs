//! `Before` and `After`: puts each hook next to the action that it names, in that action's stage.

use std::collections::HashMap;
use std::rc::Rc;

use super::budget::LEAST_ACTION_BYTES;
use super::item::invalid;
use super::library::Fault;
use super::list::Context;
use super::resolver::{Resolver, check_depth};
use crate::model::{Action, Finding, Gate, Rule};
use crate::template::suggest::did_you_mean;
use crate::template::{Cursor, Site};

/// An action that is not in its place yet.
#[derive(Clone)]
pub struct Draft {
    pub action: Action,
    pub anchor: Option<Anchor>,
}

#[derive(Clone)]
pub struct Anchor {
    name: Rc<str>,
    after: bool,
    site: Site,
    /// The item that states it also states a stage.
    with_stage: bool,
}

impl Anchor {
    /// `at` is the value, or a branch of the value, of `Before` or `After` on one of the context's items.
    pub fn read(resolver: &mut Resolver, at: &Cursor, context: &Context) -> Result<Self, Fault> {
        let holds = |item: &Cursor, key| {
            item.get(key).is_some_and(|value| value.leaves().iter().any(|leaf| leaf.path == at.path))
        };
        let owner =
            context.items.iter().find(|item| holds(item, "Before") || holds(item, "After")).ok_or(Fault::Silent)?;
        if ["Before", "After"]
            .iter()
            .all(|key| owner.get(key).is_some_and(|value| value.branches().is_none() && !value.is_no_value()))
        {
            return Err(invalid(
                owner.key_site("After"),
                "an action cannot have both `Before` and `After`",
                "keep one",
            )
            .into());
        }
        let name = resolver.chosen(at, "the action to stand next to")?.into();
        Ok(Self { name, after: holds(owner, "After"), site: at.site(), with_stage: owner.get("Stage").is_some() })
    }
}

impl Resolver<'_, '_> {
    /// Hooks of one action keep the order in which they were written. `complete` is false if actions were left out.
    pub fn place(&mut self, drafts: Vec<Draft>, complete: bool) -> Vec<Action> {
        let (hooks, fixed): (Vec<_>, Vec<_>) = drafts.into_iter().partition(|draft| draft.anchor.is_some());
        let mut placed = Placed::default();
        let roots: Vec<_> = fixed.into_iter().map(|draft| placed.add(draft.action)).collect();
        let mut waiting: Vec<_> = hooks.into_iter().filter_map(|draft| Some((draft.action, draft.anchor?))).collect();
        loop {
            // A hook waits until every action of the name that it wants has its place.
            let unplaced: std::collections::HashSet<_> = waiting.iter().map(|(hook, _)| hook.label.clone()).collect();
            self.shared.budget.work(waiting.len());
            let is_ready = |(_, anchor): &mut (Action, Anchor)| {
                !unplaced.contains(&anchor.name) && placed.by_name.contains_key(&anchor.name)
            };
            let ready: Vec<_> = waiting.extract_if(.., is_ready).collect();
            if ready.is_empty() || self.shared.budget.is_spent() {
                break;
            }
            for (hook, anchor) in ready {
                if let Err(fault) = self.attach(&mut placed, &hook, &anchor) {
                    self.leave_out(fault, &hook.via);
                }
            }
        }
        for (hook, anchor) in &waiting {
            let fault = if complete { stranded(anchor, &placed, &waiting) } else { Fault::Silent };
            self.leave_out(fault, &hook.via);
            if self.shared.budget.is_spent() {
                break;
            }
        }
        placed.in_order(roots)
    }

    /// Where conditions choose among actions of one name, the hook stands next to whichever runs.
    fn attach(&mut self, placed: &mut Placed, hook: &Action, anchor: &Anchor) -> Result<(), Fault> {
        let mut hosts = placed.by_name[&anchor.name].clone();
        hosts.retain(|&host| hook.gate.with(&placed.slots[host].action.gate).is_some());
        if hosts.is_empty() {
            hosts.push(placed.by_name[&anchor.name][0]);
        }
        let mut rest = vec![hook.gate.clone()];
        for (position, &host) in hosts.iter().enumerate() {
            let Action { gate: host_gate, stage, .. } = placed.slots[host].action.clone();
            if anchor.with_stage && stage != hook.stage {
                let message = format!(
                    "`{}` runs in {stage}, so `{}` cannot stand next to it in {}",
                    anchor.name, hook.label, hook.stage
                );
                return Err(invalid(&anchor.site, message, "remove `Stage`").into());
            }
            let gates: Vec<Gate> = match position + 1 == hosts.len() {
                true => rest.clone(),
                false => rest.iter().filter_map(|gate| gate.with(&host_gate)).collect(),
            };
            rest = rest.iter().flat_map(|gate| gate.without(&host_gate)).collect();
            self.shared.budget.write(if position == 0 { 0 } else { gates.len() * LEAST_ACTION_BYTES });
            self.shared.budget.work(rest.len() * LEAST_ACTION_BYTES);
            if self.shared.budget.is_spent() {
                return Err(Fault::Silent);
            }
            for gate in gates {
                check_depth(&hook.name, gate.0.len())?;
                let index = placed.add(Action { when: self.when(&gate), gate, stage, ..hook.clone() });
                placed.slots[host].hooks[usize::from(anchor.after)].push(index);
            }
        }
        Ok(())
    }
}

fn stranded(anchor: &Anchor, placed: &Placed, waiting: &[(Action, Anchor)]) -> Fault {
    let name = &anchor.name;
    if waiting.iter().any(|(hook, _)| hook.label == *name) {
        let message =
            format!("`{name}` has no place of its own: `Before` and `After` go round in a cycle, or lead nowhere");
        return invalid(&anchor.site, message, "name an action that has a place").into();
    }
    let names: Vec<_> = placed.slots.iter().map(|slot| &*slot.action.label).take(40).collect();
    let help =
        did_you_mean(name, names.iter().copied(), &format!("name one of this group's actions: {}", names.join(", ")));
    Finding::new(Rule::UndefinedReference, &anchor.site, format!("no action here is named `{name}`"), help)
        .blocking()
        .into()
}

#[derive(Default)]
struct Placed {
    slots: Vec<Slot>,
    by_name: HashMap<Rc<str>, Vec<usize>>,
}

struct Slot {
    action: Action,
    /// Those before it, and those after it.
    hooks: [Vec<usize>; 2],
}

impl Placed {
    fn add(&mut self, action: Action) -> usize {
        self.by_name.entry(action.label.clone()).or_default().push(self.slots.len());
        self.slots.push(Slot { action, hooks: Default::default() });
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
            let [before, after] = &self.slots[index].hooks;
            stack.extend(after.iter().rev().map(|&hook| (hook, false)));
            stack.push((index, true));
            stack.extend(before.iter().rev().map(|&hook| (hook, false)));
        }
        let mut actions: Vec<_> = self.slots.into_iter().map(|slot| Some(slot.action)).collect();
        order.into_iter().filter_map(|index| actions[index].take()).collect()
    }
}
