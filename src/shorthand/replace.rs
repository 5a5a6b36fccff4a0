//! `Without` and `Replaces`: take an action out of a spec or of `Defaults`, and put another in its place.
//!
//! Both work on a list before its hooks are placed. An action that is taken out stays in the list, marked as left
//! out, so that a hook still finds its place next to it.

use std::rc::Rc;

use indexmap::IndexSet;

use super::budget::LEAST_ACTION_BYTES;
use super::context::ItemContext;
use super::error::{ResolveError, invalid};
use super::item::ListItem;
use super::place::{AFTER, BEFORE, UnplacedAction};
use super::resolver::{Resolver, check_depth};
use crate::model::{Action, Finding, Gate, Rule};
use crate::template::suggest::did_you_mean;
use crate::template::{Answer, Condition, Cursor, Site};

pub const WITHOUT: &str = "Without";
pub const REPLACES: &str = "Replaces";

/// The action whose place another is to take.
#[derive(Clone)]
pub struct Replaced {
    name: Rc<str>,
    site: Site,
    /// The item that states it also states a stage.
    with_stage: bool,
}

impl Replaced {
    /// Reads the value of an item's `Replaces`, or a branch of it.
    pub fn read(resolver: &mut Resolver, at: &Cursor, item: &ListItem) -> Result<Self, ResolveError> {
        if let Some(key) = [BEFORE, AFTER].into_iter().find(|key| item.at.get(key).is_some()) {
            let message = format!("an action cannot have both `{REPLACES}` and `{key}`");
            return Err(invalid(item.at.key_site(key), message, "keep one").into());
        }
        let name = resolver.choose(at, "the action to replace")?.into();
        Ok(Self { name, site: at.site(), with_stage: item.at.get("Stage").is_some() })
    }

    /// Whether this is the action that is to be replaced.
    fn is_of(&self, unplaced: &UnplacedAction) -> bool {
        unplaced.action.label == self.name && unplaced.replaces.is_none() && !unplaced.is_left_out
    }

    fn is_stated_at(&self, site: &Site) -> bool {
        site.path == self.site.path && site.span.file_name() == self.site.span.file_name()
    }
}

/// Refuses the one of the two options that is not for this kind of item.
pub fn check_options(item: &ListItem, is_spec: bool) -> Result<(), ResolveError> {
    let (key, message, help) = if is_spec {
        (REPLACES, "a spec cannot replace an action", "use `Without`, and place the spec with `Before` or `After`")
    } else {
        (WITHOUT, "`Without` is for a spec, and this is a script", "state it beside the spec's name")
    };
    match item.option(key) {
        Some(_) => Err(invalid(item.at.key_site(key), message, help).into()),
        None => Ok(()),
    }
}

/// Leaves out of a spec's actions those that the item's `Without` names. A name may also be that of an inner spec.
///
/// `is_complete` is false if actions are missing, one of which a name may stand for.
pub fn apply_without(
    resolver: &mut Resolver,
    actions: &mut Vec<UnplacedAction>,
    item: &ListItem,
    context: &ItemContext,
    is_complete: bool,
) -> Result<(), ResolveError> {
    let Some(stated) = item.option(WITHOUT).filter(|at| !at.is_null()) else { return Ok(()) };
    // The specs up to this one's own are the same for all of its actions.
    let names_of = |unplaced: &UnplacedAction| unplaced.action.names_below(context.specs.len());
    for (gate, name, site) in names_to_leave_out(resolver, &stated, &context.gate)? {
        let known: Vec<_> = actions.iter().flat_map(names_of).collect();
        if is_complete && !known.contains(&name) {
            resolver.leave_out(no_such_action(&name, site, "this spec", &known).into(), &[]);
        }
        for unplaced in std::mem::take(actions) {
            if unplaced.is_left_out || !names_of(&unplaced).contains(&name) {
                actions.push(unplaced);
            } else {
                actions.extend(take_out(resolver, unplaced, &gate)?);
            }
        }
    }
    Ok(())
}

/// Each name in the value of `Without`, behind its gate.
fn names_to_leave_out(
    resolver: &mut Resolver,
    stated: &Cursor,
    gate: &Gate,
) -> Result<Vec<(Gate, Rc<str>, Site)>, ResolveError> {
    let mut names = Vec::new();
    for (gate, list) in gate.values(stated) {
        let items = if list.as_list().is_some() { list.items() } else { vec![list] };
        for (gate, at) in items.iter().flat_map(|item| gate.values(item)) {
            // A list parameter that is left empty holds one empty string.
            let chosen = resolver.choose_several(&at, "the action to leave out")?;
            let chosen = chosen.iter().filter(|name| !name.is_empty() || at.as_call().is_none());
            names.extend(chosen.map(|name| (gate.clone(), name.as_str().into(), at.site())));
        }
    }
    Ok(names)
}

/// Puts each action with `Replaces` in the place of those that it names, if they are among these.
///
/// It runs where they would have: in their stage, and only behind their gates.
pub fn apply_replacements(resolver: &mut Resolver, actions: &mut Vec<UnplacedAction>) -> Result<(), ResolveError> {
    let mut applied = Vec::new();
    loop {
        let mut wanted = actions.iter().filter(|it| !it.is_left_out).filter_map(|it| it.replaces.as_ref());
        let is_there = |replaced: &&Replaced| actions.iter().any(|other| replaced.is_of(other));
        let Some(replaced) = wanted.find(is_there).cloned() else { break };
        // An item with a `Fn::If` in it gives several actions, and the first may take the whole place.
        let is_of_item =
            |it: &mut UnplacedAction| it.replaces.as_ref().is_some_and(|own| replaced.is_stated_at(&own.site));
        let replacements: Vec<_> = actions.extract_if(.., is_of_item).collect();
        for mut replacement in replacements.into_iter().filter(|it| !it.is_left_out) {
            let Some(replaced) = replacement.replaces.take() else { continue };
            replace(resolver, actions, &replacement, &replaced)?;
            applied.push((replacement.action, replaced));
        }
    }
    for (action, replaced) in applied {
        warn_if_it_never_runs(resolver, &action, &replaced, actions);
    }
    Ok(())
}

fn replace(
    resolver: &mut Resolver,
    actions: &mut Vec<UnplacedAction>,
    replacement: &UnplacedAction,
    replaced: &Replaced,
) -> Result<(), ResolveError> {
    resolver.budget.work(actions.len());
    for original in std::mem::take(actions) {
        match original.action.gate.with(&replacement.action.gate) {
            Some(gate) if replaced.is_of(&original) => {
                actions.push(in_place_of(resolver, &original, replacement, replaced, gate)?);
                let rest = take_out(resolver, original, &replacement.action.gate)?;
                actions.extend(rest.into_iter().filter(|part| !part.is_left_out));
            }
            _ => actions.push(original),
        }
    }
    Ok(())
}

/// `unused-replacement`: an action that could run by its own condition, and has a place in no deployment.
fn warn_if_it_never_runs(resolver: &mut Resolver, action: &Action, replaced: &Replaced, actions: &[UnplacedAction]) {
    let is_its_place = |site: &Site| replaced.is_stated_at(site);
    let places = actions.iter().filter(|it| !it.is_left_out && it.placed_by.as_ref().is_some_and(is_its_place));
    let runs = Condition::any(places.map(|place| place.action.when.clone()));
    let scope = resolver.scope();
    if matches!(scope.can_hold(&runs), Answer::No) && matches!(scope.can_hold(&action.when), Answer::Yes) {
        let message = format!("`{}` never runs in place of `{}`", action.label, replaced.name);
        let help = "look for a `Without`, an opposite condition or a later `Replaces` that takes its place away";
        let note = "it runs only where the action that it replaces would have, and a later `Replaces` wins";
        resolver.report(Finding::new(Rule::UnusedReplacement, &replaced.site, message, help).note(note), &action.via);
    }
}

/// Reports each action with `Replaces` that has found nothing to replace, and drops it.
pub fn drop_unmatched(resolver: &mut Resolver, actions: &mut Vec<UnplacedAction>, is_complete: bool) {
    let unmatched: Vec<_> = actions.extract_if(.., |unplaced| unplaced.replaces.is_some()).collect();
    let known: Vec<_> = actions.iter().filter(|it| !it.is_left_out).map(|it| it.action.label.clone()).collect();
    for unplaced in unmatched.into_iter().filter(|unplaced| is_complete && !unplaced.is_left_out) {
        let Some(Replaced { name, site, .. }) = unplaced.replaces else { continue };
        resolver.leave_out(no_such_action(&name, site, "this group", &known).into(), &unplaced.action.via);
    }
}

fn in_place_of(
    resolver: &mut Resolver,
    original: &UnplacedAction,
    replacement: &UnplacedAction,
    replaced: &Replaced,
    gate: Gate,
) -> Result<UnplacedAction, ResolveError> {
    let stage = original.action.stage;
    if replaced.with_stage && stage != replacement.action.stage {
        let Action { label, stage: stated, .. } = &replacement.action;
        let message = format!("`{}` runs in {stage}, so `{label}` cannot take its place in {stated}", replaced.name);
        return Err(invalid(&replaced.site, message, "remove `Stage`").into());
    }
    let mut placed = behind(resolver, replacement, gate)?;
    placed.action.stage = stage;
    placed.placed_by = Some(replaced.site.clone());
    placed.anchor.clone_from(&original.anchor);
    placed.former_names = [&original.former_names[..], std::slice::from_ref(&replaced.name)].concat();
    Ok(placed)
}

/// An action split in two: as it still runs, and as left out where `gate` passes.
fn take_out(
    resolver: &mut Resolver,
    unplaced: UnplacedAction,
    gate: &Gate,
) -> Result<Vec<UnplacedAction>, ResolveError> {
    let Some(both) = unplaced.action.gate.with(gate) else { return Ok(vec![unplaced]) };
    let mut parts = vec![UnplacedAction { is_left_out: true, ..behind(resolver, &unplaced, both)? }];
    for rest in unplaced.action.gate.without(gate) {
        parts.push(behind(resolver, &unplaced, rest)?);
    }
    Ok(parts)
}

/// A copy of an action behind another gate.
fn behind(resolver: &mut Resolver, unplaced: &UnplacedAction, gate: Gate) -> Result<UnplacedAction, ResolveError> {
    check_depth(&unplaced.action.name, gate.0.len())?;
    resolver.budget.work(LEAST_ACTION_BYTES);
    resolver.check_budget()?;
    let action = Action { when: resolver.when(&gate), gate, ..unplaced.action.clone() };
    Ok(UnplacedAction { action, ..unplaced.clone() })
}

fn no_such_action(name: &str, site: Site, owner: &str, known: &[Rc<str>]) -> Finding {
    let names: Vec<_> = IndexSet::<_>::from_iter(known.iter().map(|name| &**name)).into_iter().take(40).collect();
    let help = if names.is_empty() {
        "use the spec that has it, or remove this option".into()
    } else {
        did_you_mean(name, names.iter().copied(), &format!("name one of its actions: {}", names.join(", ")))
    };
    Finding::new(Rule::UndefinedReference, site, format!("{owner} has no action named `{name}`"), help)
}
