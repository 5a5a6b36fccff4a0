//! Which node groups an update would drain, and why.

mod block;
mod changed;
mod reasons;
mod side;
mod term;
mod unread;
mod world;

use std::collections::BTreeSet;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

pub use side::Side;

use crate::template::Resource;
use block::Block;
use changed::Changed;
use reasons::{Reason, Weight};
use world::{Halt, View, World};

/// Past this many kinds of deployment, the user is asked for values.
const MOST_WORLDS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Stays,
    Drains,
    Unknown,
    Added,
    Removed,
}

pub struct Group {
    pub name: Rc<str>,
    pub verdict: Verdict,
    pub reasons: Vec<String>,
}

pub struct Comparison {
    pub groups: Vec<Group>,
    /// What the verdicts take for granted, or leave out.
    pub notes: Vec<String>,
}

impl Comparison {
    pub fn count(&self, verdict: Verdict) -> usize {
        self.groups.iter().filter(|group| group.verdict == verdict).count()
    }
}

pub fn compare(old: &Side, new: &Side) -> Comparison {
    let changed = Changed::between(old, new);
    let (before, after) = (old.groups(), new.groups());
    let names: IndexSet<_> = after.keys().chain(before.keys()).collect();
    let mut pair = Pair { old, new, changed: &changed, assumed: BTreeSet::new() };
    let groups = names.into_iter().filter_map(|name| pair.group(name, before.get(name), after.get(name)));
    let mut groups: Vec<_> = groups.collect();
    let mut notes = Vec::new();
    if !pair.assumed.is_empty() {
        notes.push(format!("taken to stay as they are: {}", Vec::from_iter(pair.assumed).join(", ")));
    }
    let stacks: IndexSet<_> = new.stacks().into_iter().chain(old.stacks()).collect();
    let advice = "compare its templates with a `diff` of their own";
    if groups.is_empty() {
        groups.extend(stacks.iter().map(|name| Group::unknown(name, format!("it is a nested stack: {advice}"))));
    } else if !stacks.is_empty() {
        notes.push(format!("nested stacks were not compared: {}", Vec::from_iter(stacks).join(", ")));
    }
    Comparison { groups, notes }
}

impl Group {
    fn unknown(name: &Rc<str>, reason: impl Into<String>) -> Self {
        Self { name: name.clone(), verdict: Verdict::Unknown, reasons: vec![reason.into()] }
    }
}

struct Pair<'a> {
    old: &'a Side,
    new: &'a Side,
    changed: &'a Changed,
    /// The unknown values that were taken to be the same on both sides.
    assumed: BTreeSet<String>,
}

/// What happens to a node group in one kind of deployment.
struct Fate {
    verdict: Verdict,
    reasons: Vec<Reason>,
}

impl Pair<'_> {
    /// Nothing for a group that neither side creates.
    fn group(&mut self, name: &Rc<str>, old: Option<&Resource>, new: Option<&Resource>) -> Option<Group> {
        if old.xor(new).is_some_and(|only| only.scope.in_loop()) {
            return Some(Group::unknown(
                name,
                "only one side has this `Fn::ForEach` loop, so its groups cannot be paired",
            ));
        }
        let (mut waiting, mut fates, mut open) = (vec![World::default()], Vec::new(), BTreeSet::new());
        for visit in 0.. {
            let Some(world) = waiting.pop() else { break };
            match self.fate(&world, old, new) {
                Ok(fate) => fates.extend(fate),
                Err(Halt::Impossible) => {}
                Err(Halt::Unreadable(what)) => {
                    return Some(Group::unknown(name, format!("{what} cannot be evaluated here")));
                }
                Err(Halt::Ask(question)) => {
                    open.insert(question.about.id.clone());
                    waiting.extend([false, true].map(|answer| world.with(&question, answer)));
                }
            }
            if visit == MOST_WORLDS {
                let reason = format!("too many conditions are open: give values for {}", listed(&open));
                return Some(Group::unknown(name, reason));
            }
        }
        Some(Group { name: name.clone(), verdict: verdict(&fates)?, reasons: explain(&fates, &open) })
    }

    fn fate(&mut self, world: &World, old: Option<&Resource>, new: Option<&Resource>) -> Result<Option<Fate>, Halt> {
        let view = |resource, is_new| View::new(resource, world, self.changed, is_new);
        let (old, new) = (old.map(|old| view(old, false)), new.map(|new| view(new, true)));
        let alone = |verdict| Some(Fate { verdict, reasons: Vec::new() });
        let (old, new) = match (View::if_created(old)?, View::if_created(new)?) {
            (Some(old), Some(new)) => (Block::read(&old, self.old)?, Block::read(&new, self.new)?),
            (None, Some(_)) => return Ok(alone(Verdict::Added)),
            (Some(_), None) => return Ok(alone(Verdict::Removed)),
            (None, None) => return Ok(None),
        };
        self.assumed.extend(old.assumed().intersection(&new.assumed()).cloned());
        let reasons = reasons::between(&old, &new);
        let verdict = match reasons.iter().map(|reason| reason.weight).max() {
            Some(Weight::Drains) => Verdict::Drains,
            Some(Weight::Unknown) => Verdict::Unknown,
            Some(Weight::Remark) | None => Verdict::Stays,
        };
        Ok(Some(Fate { verdict, reasons }))
    }
}

/// A group can only drain where both sides create it.
fn verdict(fates: &[Fate]) -> Option<Verdict> {
    let verdicts = || fates.iter().map(|fate| fate.verdict);
    let lasting = verdicts().filter(|verdict| !matches!(verdict, Verdict::Added | Verdict::Removed));
    lasting.reduce(|one, other| if one == other { one } else { Verdict::Unknown }).or(verdicts().next())
}

fn explain(fates: &[Fate], open: &BTreeSet<String>) -> Vec<String> {
    let mut counts = IndexMap::<_, usize>::new();
    for reason in fates.iter().flat_map(|fate| &fate.reasons) {
        *counts.entry(&reason.text).or_default() += 1;
    }
    let qualified = |(text, count): (&String, usize)| match count < fates.len() {
        true => format!("{text} (for some values of {})", listed(open)),
        false => text.clone(),
    };
    counts.into_iter().map(qualified).collect()
}

fn listed(names: &BTreeSet<String>) -> String {
    names.iter().map(String::as_str).collect::<Vec<_>>().join(", ")
}
