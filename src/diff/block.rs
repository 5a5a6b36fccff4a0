//! The `NodeLifecycleActions` of one node group: reading its evaluated block, and comparing those of both sides.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};

use super::actions;
use super::pair::{Pair, open_names};
use super::resource::ResourcePair;
use super::side::Side;
use super::term::Term;
use super::verdict::{Reason, Verdict};
use crate::model::{Digest, Gate, Keyword, Stage};
use crate::native::{CHECKSUM, LOCATION, NAME, PROPERTY, Reader, SCRIPT_SOURCE, STAGES, VERSION_ID};
use crate::template::{Cursor, INCLUDE, Node, Path, Resource, Text};

pub type Fields = IndexMap<String, Term>;

#[derive(Default)]
pub struct Block {
    /// All but `Stages`.
    pub fields: Fields,
    pub actions: Vec<Action>,
}

pub struct Action {
    pub stage: Stage,
    pub name: Term,
    /// Those of its `ScriptSource`, and its own but `Name`.
    pub fields: Fields,
    /// The field that the macro would fill in from the bucket.
    pub unread: Option<&'static str>,
    /// What the side's manifest publishes at its location.
    pub bytes: Option<Digest>,
}

/// What the update does through a group's actions. What that assumes is added to `assumed`.
pub fn compare(group: &ResourcePair, blocks: &Pair, assumed: &mut BTreeSet<String>) -> Vec<Reason> {
    let (old, new) = (group.changes.old, group.changes.new);
    let (old_unread, new_unread) = (old.unread(group.old), new.unread(group.new));
    for (_, field) in old_unread.intersection(new_unread) {
        assumed.insert(format!("each {field} that only --online can read"));
    }
    let (old_at, new_at) = (group.old.property(PROPERTY), group.new.property(PROPERTY));
    if old_unread == new_unread && blocks.is_identical() && !old_at.as_ref().is_some_and(has_included_actions) {
        return new_at.map(|at| remarks_on_unpinned_scripts(group, &at)).unwrap_or_default();
    }
    let read = |at: &Option<Cursor>, value: Option<&Node>, side, group| match (at, value) {
        (Some(at), Some(value)) => Block::read(&at.holding(value.clone()), side, group),
        _ => Ok(Block::default()),
    };
    blocks.search(PROPERTY, |before, after| {
        Ok(actions::between(&read(&old_at, before, old, group.old)?, &read(&new_at, after, new, group.new)?))
    })
}

fn has_included_actions(at: &Cursor) -> bool {
    let mut reader = Reader::default();
    for action in reader.stages(at, &Gate::default()).into_iter().flat_map(|list| list.actions) {
        reader.script_sources(&action.source, &action.gate);
    }
    reader.has_skipped && has_include(at)
}

fn has_include(at: &Cursor) -> bool {
    at.get(INCLUDE).is_some() || at.children().iter().any(has_include)
}

/// The remarks on a block that stays the same, for each script that it may run and does not pin.
fn remarks_on_unpinned_scripts(group: &ResourcePair, at: &Cursor) -> Vec<Reason> {
    let scope = &group.new.scope;
    let term = |text: &Text| Term::text(&text.partial().to_string());
    let mut reader = Reader::default();
    let mut remarks = IndexSet::new();
    for action in reader.stages(at, &Gate::default()).into_iter().flat_map(|list| list.actions) {
        let names = scope.evaluate(&action.name);
        let Some((_, name)) = names.texts().find(|(case, _)| case.when.known() != Some(false)) else { continue };
        for source in reader.script_sources(&action.source, &action.gate) {
            if source.checksum.is_some() || source.version_id.is_some() {
                continue;
            }
            for (case, location) in scope.evaluate(&source.location).texts() {
                let when = source.gate.formula(scope).and(&case.when).given_values();
                let fields = Fields::from([(LOCATION.into(), term(location))]);
                let on = |side, resource| Action::new(action.stage, term(name), fields.clone(), side, resource);
                let (old, new) = (on(group.changes.old, group.old), on(group.changes.new, group.new));
                let Some(remark) = actions::of_unpinned(&old, &new).filter(|_| !when.is_false()) else { continue };
                let mut line = format!("`{}`: {}", term(name), remark.message);
                let open = open_names(&[&when]);
                if !open.is_empty() {
                    line += &format!(" (for some values of {open})");
                }
                remarks.insert(Verdict::Unchanged.because(line));
            }
        }
    }
    remarks.into_iter().collect()
}

impl Block {
    /// Reads a group's block, whose conditions have all been decided. The error is the place that cannot be read.
    fn read(at: &Cursor, side: &Side, group: &Resource) -> Result<Self, Path> {
        let mut block = Self { fields: fields(at, STAGES)?, actions: Vec::new() };
        let mut reader = Reader::default();
        for action in reader.stages(at, &Gate::default()).into_iter().flat_map(|list| list.actions) {
            let mut all = fields(&action.source, "")?;
            all.extend(fields(&action.at, SCRIPT_SOURCE)?);
            let name = all.shift_remove(NAME).unwrap_or_default();
            block.actions.push(Action::new(action.stage, name, all, side, group));
        }
        if reader.has_skipped {
            return Err(reader.problems.last().map_or_else(|| at.path.clone(), |problem| problem.site.path.clone()));
        }
        // The reader passes over a stage that it does not know.
        for (stage, actions) in at.get(STAGES).map(|stages| stages.entries()).unwrap_or_default() {
            if !Stage::WORDS.contains(&&*stage) {
                return Err(actions.path);
            }
        }
        Ok(block)
    }
}

impl Action {
    fn new(stage: Stage, name: Term, fields: Fields, side: &Side, group: &Resource) -> Self {
        let is_unread = |field: &&'static str| {
            !fields.contains_key(*field) && side.unread(group).contains(&(name.to_string(), *field))
        };
        let unread = [CHECKSUM, VERSION_ID].into_iter().find(is_unread);
        let bytes = fields.get(LOCATION).and_then(|location| side.bytes_at(&location.to_string()));
        Self { stage, name, fields, unread, bytes }
    }
}

/// The fields of a plain mapping, also those that this version does not know.
fn fields(at: &Cursor, except: &str) -> Result<Fields, Path> {
    let entries = at.entries();
    if at.as_map().is_none() || entries.iter().any(|(key, _)| key.starts_with("Fn::")) {
        return Err(at.path.clone());
    }
    let mut fields = Fields::new();
    for (key, value) in entries {
        if &*key != except {
            fields.insert(key.to_string(), Term::of(&value).ok_or(value.path)?);
        }
    }
    Ok(fields)
}
