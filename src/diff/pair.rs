//! One value on both sides, and the search through every deployment that the known values leave possible.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};

use super::changes::Changes;
use super::difference;
use super::inputs::Inputs;
use super::unknowns::{AFTER_UPDATE, Unknowns, are_identical};
use super::verdict::{Reason, Verdict, worst};
use crate::template::{Condition, Node, Path, SymbolicValue, Undecided, search_widely};

/// Past this many ways for a value's conditions to fall, the user is asked for values.
const MOST_ASSIGNMENTS: usize = 4096;
/// Each of those ways can give a reason of its own.
const MOST_REASONS_FOR_SOME_VALUES: usize = 20;

/// A value before and after the update, in joint variables.
pub struct Pair<'a> {
    old: SymbolicValue,
    new: SymbolicValue,
    /// When the value matters, such as when both sides create its resource.
    when: Condition,
    rules: &'a [Condition],
}

/// Gives the reasons for two concrete values, of which `None` is absent. The error is a place that it cannot read.
pub trait Judge: Fn(Option<&Node>, Option<&Node>) -> Result<Vec<Reason>, Path> {}
impl<F: Fn(Option<&Node>, Option<&Node>) -> Result<Vec<Reason>, Path>> Judge for F {}

impl<'a> Pair<'a> {
    /// Translates both values, and adds what they rest on to `inputs`. `when` is in joint variables already.
    pub fn new(changes: &'a Changes, [old, new]: [&SymbolicValue; 2], when: &Condition, inputs: &mut Inputs) -> Self {
        let mut after = Unknowns::after(changes);
        let (old, new) = (Unknowns::before(changes).value(old), after.value(new));
        inputs.extend(&after.inputs);
        Self::of_joint(changes, old, new, when.clone())
    }

    pub fn of_joint(changes: &'a Changes, old: SymbolicValue, new: SymbolicValue, when: Condition) -> Self {
        Self { old, new, when, rules: &changes.rules }
    }

    /// The same pair without some fields of its mappings.
    pub fn without(self, keys: &[&str]) -> Self {
        Self { old: without(&self.old, keys), new: without(&self.new, keys), ..self }
    }

    /// Whether the two are equal in every deployment, as far as that shows without a search.
    pub fn is_identical(&self) -> bool {
        are_identical(&self.old, &self.new) && !self.old.decided().is_false()
    }

    /// Each difference. One that is certain gets the verdict `effect`.
    pub fn differences(&self, path: &str, effect: Verdict) -> Vec<Reason> {
        if self.is_identical() {
            return Vec::new();
        }
        let (Some(old), Some(new)) = (fields(&self.old), fields(&self.new)) else {
            let reasons = self.search(path, |old, new| Ok(difference::between(path, old, new, effect)));
            // What cannot be compared is no worse than a change.
            return reasons
                .into_iter()
                .map(|reason| Reason { verdict: reason.verdict.min(effect), ..reason })
                .collect();
        };
        // Fields are searched one by one, so that their conditions do not multiply.
        let keys: IndexSet<_> = old.keys().chain(new.keys()).collect();
        let mut reasons = Vec::new();
        for key in keys {
            let field = |of: &IndexMap<_, &SymbolicValue>| of.get(key).map_or(SymbolicValue::Absent, |&it| it.clone());
            let pair = Self { old: field(&old), new: field(&new), when: self.when.clone(), rules: self.rules };
            reasons.extend(pair.differences(&format!("{path}.{key}"), difference::effect_of(key, effect)));
        }
        reasons
    }

    /// What `judge` says under every assignment. If its verdicts do not agree, each reason is uncertain.
    pub fn search(&self, path: &str, judge: impl Judge) -> Vec<Reason> {
        let goal = Condition::all([self.when.clone(), self.old.decided(), self.new.decided()]);
        let open = open_names(&[&goal]);
        let mut outcomes = self.outcomes(&goal, self.rules, &judge);
        // `Rules` only rule deployments out, so a verdict that holds without them stands.
        if matches!(outcomes, Err(Obstacle::Undecided(Undecided::Conditions))) && !self.rules.is_empty() {
            outcomes = self.outcomes(&goal, &[], &judge);
        }
        match outcomes {
            Ok(outcomes) => merge(&outcomes, &open),
            Err(obstacle) => vec![Verdict::Unknown.because(format!("{path}: {}", obstacle.reason(&open)))],
        }
    }

    fn outcomes(
        &self,
        goal: &Condition,
        rules: &[Condition],
        judge: &impl Judge,
    ) -> Result<Vec<Vec<Reason>>, Obstacle> {
        let mut outcomes = Vec::new();
        let stopped = search_widely(goal, rules, |assignment| {
            if outcomes.len() >= MOST_ASSIGNMENTS {
                return Err(Undecided::Conditions);
            }
            match judge(self.old.under(assignment).as_ref(), self.new.under(assignment).as_ref()) {
                Ok(reasons) => outcomes.push(reasons),
                Err(path) => return Ok(Some(path)),
            }
            Ok(None)
        });
        match stopped {
            Ok(None) if outcomes.is_empty() => Err(Obstacle::NoDeployment),
            Ok(None) => Ok(outcomes),
            Ok(Some(path)) => Err(Obstacle::Unreadable(path)),
            Err(reason) => Err(Obstacle::Undecided(reason)),
        }
    }
}

/// The fields of a mapping that is no function.
fn fields(value: &SymbolicValue) -> Option<IndexMap<&str, &SymbolicValue>> {
    match value {
        SymbolicValue::Map(entries) if !matches!(&entries[..], [(key, _)] if key.starts_with("Fn::")) => {
            Some(entries.iter().map(|(key, value)| (&**key, value)).collect())
        }
        _ => None,
    }
}

fn without(value: &SymbolicValue, keys: &[&str]) -> SymbolicValue {
    match value {
        SymbolicValue::Map(entries) => {
            SymbolicValue::Map(entries.iter().filter(|(key, _)| !keys.contains(&&**key)).cloned().collect())
        }
        SymbolicValue::Choice(branches) => {
            SymbolicValue::Choice(branches.iter().map(|(when, value)| (when.clone(), without(value, keys))).collect())
        }
        _ => value.clone(),
    }
}

/// The unknowns that some conditions test, for a message.
pub fn open_names(conditions: &[&Condition]) -> String {
    let variables = conditions.iter().flat_map(|condition| condition.variables());
    let names: BTreeSet<_> = variables.map(|variable| variable.id.trim_end_matches(AFTER_UPDATE).to_owned()).collect();
    Vec::from_iter(names).join(", ")
}

/// Why a value cannot be compared.
pub enum Obstacle {
    Unreadable(Path),
    NoDeployment,
    Undecided(Undecided),
}

impl Obstacle {
    pub fn reason(&self, open: &str) -> String {
        match self {
            Self::Unreadable(path) => format!("`{path}` cannot be evaluated here"),
            Self::NoDeployment if open.is_empty() => "a lookup that finds nothing cannot be evaluated here".into(),
            Self::NoDeployment => format!("no values of {open} suit both templates: give each side its own"),
            Self::Undecided(Undecided::Conditions) => format!("too many conditions are open: give values for {open}"),
            Self::Undecided(reason) => reason.to_string(),
        }
    }
}

/// Each reason once. One that does not hold for every outcome says so.
fn merge(outcomes: &[Vec<Reason>], open: &str) -> Vec<Reason> {
    let verdicts: BTreeSet<_> = outcomes.iter().map(|reasons| worst(reasons)).collect();
    let mut counts = IndexMap::<_, usize>::new();
    for reasons in outcomes {
        for reason in IndexSet::<&Reason>::from_iter(reasons) {
            *counts.entry(reason).or_default() += 1;
        }
    }
    let (mut always, mut sometimes) = (Vec::new(), Vec::new());
    for (reason, count) in counts {
        if count == outcomes.len() {
            always.push(reason.clone());
        } else {
            let verdict = if verdicts.len() == 1 { reason.verdict } else { reason.verdict.if_uncertain() };
            sometimes.push(verdict.because(format!("{} (for some values of {open})", reason.message)));
        }
    }
    if sometimes.len() > MOST_REASONS_FOR_SOME_VALUES {
        let rest = sometimes.split_off(MOST_REASONS_FOR_SOME_VALUES);
        sometimes.push(worst(&rest).because(format!("there are {} more for other values of {open}", rest.len())));
    }
    [always, sometimes].concat()
}
