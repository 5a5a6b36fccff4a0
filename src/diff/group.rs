//! What the update does to one node group, in every deployment that the known values leave possible.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use super::block::{Action, Block, Fields};
use super::reasons::{self, Reason, Weight};
use super::side::Side;
use super::term::Term;
use super::unknowns::{Unknowns, are_identical};
use super::update::Update;
use super::verdict::{Group, Verdict};
use crate::model::Gate;
use crate::native::{LOCATION, PROPERTY, Reader};
use crate::template::{
    Assignment, Condition, Cursor, INCLUDE, Path, Resource, SymbolicValue, Text, Undecided, search_widely,
};

/// Past this many ways for a group's conditions to fall, the user is asked for values.
const MOST_ASSIGNMENTS: usize = 4096;

/// The verdict on a group, or `None` if neither side creates it. What the verdict assumes is added to `assumed`.
pub fn compare(
    update: &Update,
    name: &str,
    before: Option<&Resource>,
    after: Option<&Resource>,
    assumed: &mut BTreeSet<String>,
) -> Option<Group> {
    let mut old = GroupSide::new(update.old, name, before, Unknowns::before(&update.changes));
    let mut new = GroupSide::new(update.new, name, after, Unknowns::after(&update.changes));
    let (old_unread, new_unread) = (update.old.unread.in_group(name), update.new.unread.in_group(name));
    if !old.created.and(&new.created).is_false() {
        assumed.extend(old.assumed.intersection(&new.assumed).cloned());
        for (_, field) in old_unread.intersection(new_unread) {
            assumed.insert(format!("each {field} that only --online can read"));
        }
    }

    let mut remarks = Vec::new();
    if old_unread == new_unread && old.has_same_block_as(&new) {
        // All that is left to search for is whether both sides create the group.
        (old.block, new.block) = (SymbolicValue::Absent, SymbolicValue::Absent);
        remarks = after.map(|group| remarks_on_unpinned_scripts(update, group)).unwrap_or_default();
    }

    let goal = all_decided(&old, &new);
    let open = open_names(&goal, &[&old.names, &new.names]);
    // `Rules` only rule deployments out, so a verdict that holds without them stands.
    let mut outcomes = search(&goal, &update.rules, &old, &new);
    if matches!(outcomes, Err(Obstacle::TooManyConditions)) && !update.rules.is_empty() {
        outcomes = search(&goal, &[], &old, &new);
    }
    let outcomes = match outcomes {
        Ok(outcomes) => outcomes,
        Err(obstacle) => return Some(Group::unknown(name, obstacle.reason(&open))),
    };
    let verdict = overall_verdict(&outcomes)?;
    let mut reasons = explain(&outcomes, &open);
    if verdict == Verdict::Stays {
        reasons.extend(remarks);
    }
    Some(Group { name: name.into(), verdict, reasons })
}

/// A node group on one side, in the joint variables.
struct GroupSide<'a> {
    side: &'a Side,
    name: &'a str,
    created: Condition,
    /// The value of `NodeLifecycleActions`, as it is written and as it is evaluated.
    at: Option<Cursor>,
    block: SymbolicValue,
    /// The unknowns of the block that the update is assumed to leave alone.
    assumed: BTreeSet<String>,
    /// The name to show for each variable's id.
    names: BTreeMap<Rc<str>, Rc<str>>,
}

impl<'a> GroupSide<'a> {
    fn new(side: &'a Side, name: &'a str, resource: Option<&Resource>, mut unknowns: Unknowns) -> Self {
        let at = resource.and_then(|resource| resource.property(PROPERTY));
        let block = match (resource, &at) {
            (Some(resource), Some(at)) => unknowns.value(&SymbolicValue::with_variables(at, &resource.scope)),
            _ => SymbolicValue::Absent,
        };
        let assumed = unknowns.assumed.clone();
        let created = resource.map_or(Condition::FALSE, |resource| unknowns.condition(&resource.when()));
        Self { side, name, created, at, block, assumed, names: unknowns.names }
    }

    /// Whether the blocks are equal in every deployment, as far as that shows without a search.
    fn has_same_block_as(&self, other: &Self) -> bool {
        let has_included_actions = self.at.as_ref().is_some_and(|at| {
            let mut reader = Reader::default();
            for action in reader.stages(at, &Gate::default()).into_iter().flat_map(|list| list.actions) {
                reader.script_sources(&action.source, &action.gate);
            }
            reader.has_skipped && has_include(at)
        });
        are_identical(&self.block, &other.block) && !has_included_actions && !self.block.decided().is_false()
    }

    fn block_under(&self, assignment: &Assignment) -> Result<Block, Path> {
        match (&self.at, self.block.under(assignment)) {
            (Some(at), Some(value)) => Block::read(&at.holding(value), self.side, self.name),
            _ => Ok(Block::default()),
        }
    }
}

fn has_include(at: &Cursor) -> bool {
    at.get(INCLUDE).is_some() || at.children().iter().any(has_include)
}

/// A condition that holds once it is decided which sides create the group and, if both do, what their blocks are.
fn all_decided(old: &GroupSide, new: &GroupSide) -> Condition {
    let (only_new, only_old) = (old.created.negated().and(&new.created), old.created.and(&new.created.negated()));
    let neither = old.created.negated().and(&new.created.negated());
    let both = Condition::all([old.created.clone(), new.created.clone(), old.block.decided(), new.block.decided()]);
    Condition::any([both, only_new, only_old, neither])
}

/// The unknowns that a condition tests, for a message.
fn open_names(condition: &Condition, names: &[&BTreeMap<Rc<str>, Rc<str>>]) -> String {
    let mut open = BTreeSet::new();
    for variable in condition.variables() {
        open.extend(names.iter().filter_map(|names| names.get(&variable.id)).cloned());
    }
    Vec::from_iter(open).join(", ")
}

/// What happens to a node group under one assignment.
struct Outcome {
    verdict: Verdict,
    reasons: Vec<Reason>,
}

/// Why a group has no verdict.
enum Obstacle {
    Unreadable(Path),
    TooManyConditions,
    NoDeployment,
    Undecided(Undecided),
}

impl Obstacle {
    fn reason(&self, open: &str) -> String {
        match self {
            Self::Unreadable(path) => format!("`{path}` cannot be evaluated here"),
            Self::TooManyConditions => format!("too many conditions are open: give values for {open}"),
            Self::NoDeployment if open.is_empty() => "a lookup that finds nothing cannot be evaluated here".into(),
            Self::NoDeployment => format!("no values of {open} suit both templates: give each side its own"),
            Self::Undecided(reason) => reason.to_string(),
        }
    }
}

/// The outcome under each assignment where a side creates the group.
fn search(goal: &Condition, rules: &[Condition], old: &GroupSide, new: &GroupSide) -> Result<Vec<Outcome>, Obstacle> {
    let (mut outcomes, mut visits) = (Vec::new(), 0);
    let stopped = search_widely(goal, rules, |assignment| {
        visits += 1;
        if visits > MOST_ASSIGNMENTS {
            return Err(Undecided::Conditions);
        }
        match outcome_under(assignment, old, new) {
            Ok(outcome) => outcomes.extend(outcome),
            Err(path) => return Ok(Some(path)),
        }
        Ok(None)
    });
    match stopped {
        Ok(None) if visits == 0 => Err(Obstacle::NoDeployment),
        Ok(None) => Ok(outcomes),
        Ok(Some(path)) => Err(Obstacle::Unreadable(path)),
        Err(Undecided::Conditions) => Err(Obstacle::TooManyConditions),
        Err(reason) => Err(Obstacle::Undecided(reason)),
    }
}

fn outcome_under(assignment: &Assignment, old: &GroupSide, new: &GroupSide) -> Result<Option<Outcome>, Path> {
    let reasons = match (assignment.holds(&old.created), assignment.holds(&new.created)) {
        (false, false) => return Ok(None),
        (false, true) => return Ok(Some(Outcome { verdict: Verdict::Added, reasons: Vec::new() })),
        (true, false) => return Ok(Some(Outcome { verdict: Verdict::Removed, reasons: Vec::new() })),
        (true, true) => reasons::between(&old.block_under(assignment)?, &new.block_under(assignment)?),
    };
    let verdict = match reasons.iter().map(|reason| reason.weight).max() {
        Some(Weight::Drains) => Verdict::Drains,
        Some(Weight::Unknown) => Verdict::Unknown,
        Some(Weight::Remark) | None => Verdict::Stays,
    };
    Ok(Some(Outcome { verdict, reasons }))
}

/// The verdict that the outcomes agree on. A group can only drain where both sides create it, so those come first.
fn overall_verdict(outcomes: &[Outcome]) -> Option<Verdict> {
    let mut verdicts: Vec<_> = outcomes.iter().map(|outcome| outcome.verdict).collect();
    verdicts.retain(|verdict| !matches!(verdict, Verdict::Added | Verdict::Removed));
    verdicts.dedup();
    match verdicts[..] {
        [] => outcomes.first().map(|outcome| outcome.verdict),
        [verdict] => Some(verdict),
        _ => Some(Verdict::Unknown),
    }
}

/// Each reason once. One that does not hold for every outcome says so.
fn explain(outcomes: &[Outcome], open: &str) -> Vec<String> {
    let mut counts = IndexMap::<_, usize>::new();
    for reason in outcomes.iter().flat_map(|outcome| &outcome.reasons) {
        *counts.entry(&reason.text).or_default() += 1;
    }
    let mut lines = Vec::new();
    for (text, count) in counts {
        lines.push(if count < outcomes.len() { format!("{text} (for some values of {open})") } else { text.clone() });
    }
    lines
}

/// The remarks on a block that stays the same, for each script that it may run and does not pin.
fn remarks_on_unpinned_scripts(update: &Update, group: &Resource) -> Vec<String> {
    let Some(at) = group.property(PROPERTY) else { return Vec::new() };
    let scope = &group.scope;
    let term = |text: &Text| Term::text(&text.partial().to_string());
    let mut reader = Reader::default();
    let mut remarks = IndexSet::new();
    for action in reader.stages(&at, &Gate::default()).into_iter().flat_map(|list| list.actions) {
        let names = scope.evaluate(&action.name);
        let Some((_, name)) = names.texts().find(|(case, _)| case.when.known() != Some(false)) else { continue };
        for source in reader.script_sources(&action.source, &action.gate) {
            if source.checksum.is_some() || source.version_id.is_some() {
                continue;
            }
            for (case, location) in scope.evaluate(&source.location).texts() {
                let when = source.gate.formula(scope).and(&case.when).given_values();
                let fields = Fields::from([(LOCATION.into(), term(location))]);
                let on = |side| Action::new(action.stage, term(name), fields.clone(), side, &group.name);
                let Some(remark) = reasons::of_unpinned(&on(update.old), &on(update.new)) else { continue };
                let mut line = format!("`{}`: {}", term(name), remark.text);
                let open: BTreeSet<_> = when.variables().iter().map(|variable| variable.id.clone()).collect();
                if !open.is_empty() {
                    line += &format!(" (for some values of {})", Vec::from_iter(open).join(", "));
                }
                if !when.is_false() {
                    remarks.insert(line);
                }
            }
        }
    }
    remarks.into_iter().collect()
}
