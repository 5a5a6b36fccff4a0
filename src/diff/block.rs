//! The evaluated `NodeLifecycleActions` of one node group.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::side::Side;
use super::term::Term;
use super::unread::{CHECKSUM, VERSION_ID};
use super::world::{Halt, View};
use crate::model::Digest;
use crate::native::PROPERTY;
use crate::template::Cursor;

pub const LOCATION: &str = "ScriptLocation";

pub type Fields = IndexMap<String, Term>;

#[derive(Default)]
pub struct Block {
    /// All but `Stages`.
    pub fields: Fields,
    pub actions: Vec<Action>,
}

pub struct Action {
    pub stage: String,
    pub name: Term,
    /// Its own but `Name`, and those of its `ScriptSource`.
    pub fields: Fields,
    /// The field that the macro would fill in from the bucket.
    pub unread: Option<&'static str>,
    /// What the side's manifest publishes at its location.
    pub bytes: Option<Digest>,
}

impl Block {
    pub fn read(view: &View, side: &Side) -> Result<Self, Halt> {
        let Some(block) = view.taken(view.group.property(PROPERTY))? else { return Ok(Self::default()) };
        let mut read = Self { fields: fields(view, &block, "Stages")?, actions: Vec::new() };
        let mut stages = view.taken(block.get("Stages"))?.map(|at| entries(&at)).transpose()?.unwrap_or_default();
        stages.sort_by(|(a, _), (b, _)| a.cmp(b));
        for (stage, list) in stages {
            let Some(list) = view.taken(Some(list))? else { continue };
            list.as_list().ok_or_else(|| unreadable(&list))?;
            for item in list.items() {
                read.actions.extend(view.taken(Some(item))?.map(|at| action(view, side, &stage, &at)).transpose()?);
            }
        }
        Ok(read)
    }

    /// The unknown values in it that the update is taken to leave alone.
    pub fn assumed(&self) -> BTreeSet<String> {
        let of_actions = self.actions.iter().flat_map(|action| action.fields.values().chain([&action.name]));
        let unknowns = self.fields.values().chain(of_actions).flat_map(Term::unknowns);
        unknowns.filter(|open| !open.renewed && !open.id.starts_with("AWS::")).map(|open| open.id.clone()).collect()
    }
}

fn action(view: &View, side: &Side, stage: &str, at: &Cursor) -> Result<Action, Halt> {
    let source = view.taken(at.get("ScriptSource"))?.map(|source| fields(view, &source, "")).transpose()?;
    let mut all = source.unwrap_or_default();
    all.extend(fields(view, at, "ScriptSource")?);
    let name = all.shift_remove("Name").unwrap_or_default();
    let is_unread =
        |field: &&'static str| !all.contains_key(*field) && side.unread.has(&view.group.name, &name.to_string(), field);
    let unread = [CHECKSUM, VERSION_ID].into_iter().find(is_unread);
    let bytes = all.get(LOCATION).and_then(|location| side.bytes_at(&location.to_string()));
    Ok(Action { stage: stage.into(), name, fields: all, unread, bytes })
}

fn fields(view: &View, at: &Cursor, but: &str) -> Result<Fields, Halt> {
    let mut fields = Fields::new();
    for (key, value) in entries(at)?.into_iter().filter(|(key, _)| key != but) {
        fields.extend(view.term(&value)?.map(|term| (key, term)));
    }
    Ok(fields)
}

fn entries(at: &Cursor) -> Result<Vec<(String, Cursor)>, Halt> {
    let entries: Vec<_> = at.entries().into_iter().map(|(key, value)| (key.to_string(), value)).collect();
    let is_made = at.as_call().is_some() || entries.iter().any(|(key, _)| key.starts_with("Fn::"));
    if is_made || at.as_map().is_none() { Err(unreadable(at)) } else { Ok(entries) }
}

fn unreadable(at: &Cursor) -> Halt {
    Halt::Unreadable(format!("`{}`", at.path))
}
