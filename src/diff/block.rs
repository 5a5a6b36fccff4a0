//! The evaluated `NodeLifecycleActions` of one node group.

use indexmap::IndexMap;

use super::side::Side;
use super::term::Term;
use crate::model::{Digest, Gate, Keyword, Stage};
use crate::native::{CHECKSUM, LOCATION, NAME, Reader, SCRIPT_SOURCE, STAGES, VERSION_ID};
use crate::template::{Cursor, Path};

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

impl Block {
    /// Reads a group's block, whose conditions have all been decided. The error is the place that cannot be read.
    pub fn read(at: &Cursor, side: &Side, group: &str) -> Result<Self, Path> {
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
    pub fn new(stage: Stage, name: Term, fields: Fields, side: &Side, group: &str) -> Self {
        let is_unread = |field: &&'static str| {
            !fields.contains_key(*field) && side.unread.in_group(group).contains(&(name.to_string(), *field))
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
