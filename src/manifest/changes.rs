//! How one manifest differs from another, in what templates can use of it.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use serde_json::Value;

use super::published::Published;
use crate::model::{Keyword, Name, PublishedScript};

pub enum ManifestChange<'a> {
    ScriptAdded(&'a PublishedScript),
    ScriptRemoved(&'a PublishedScript),
    Script { old: &'a PublishedScript, new: &'a PublishedScript, part: ScriptPart },
    SpecAdded(&'a Name),
    SpecRemoved(&'a Name),
    Spec(&'a Name),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScriptPart {
    Name,
    Key,
    Bytes,
    Stage,
    OnError,
    ExecutionPolicy,
    Needs,
    Contract,
}

/// Every change to a script or a spec. A script is the same one if it keeps its key, or else its name.
pub fn changes<'a>(old: &'a Published, new: &'a Published) -> Vec<ManifestChange<'a>> {
    let new_keys: HashSet<_> = new.scripts.iter().map(|script| &script.key).collect();
    let by_key: HashMap<_, _> = old.scripts.iter().map(|script| (&script.key, script)).collect();
    let mut unpaired: Vec<_> = old.scripts.iter().filter(|script| !new_keys.contains(&script.key)).collect();
    let mut changes = Vec::new();
    for new in &new.scripts {
        let namesake = || Some(unpaired.remove(unpaired.iter().position(|old| old.name == new.name)?));
        match by_key.get(&new.key).copied().or_else(namesake) {
            Some(old) => changes.extend(changed_parts(old, new).map(|part| ManifestChange::Script { old, new, part })),
            None => changes.push(ManifestChange::ScriptAdded(new)),
        }
    }
    changes.extend(unpaired.into_iter().map(|script| ManifestChange::ScriptRemoved(script)));

    for (name, spec) in &new.specs {
        match old.specs.get(name) {
            Some(before) if as_json(before) == as_json(spec) => {}
            Some(_) => changes.push(ManifestChange::Spec(name)),
            None => changes.push(ManifestChange::SpecAdded(name)),
        }
    }
    changes.extend(old.specs.keys().filter(|name| !new.specs.contains_key(*name)).map(ManifestChange::SpecRemoved));
    changes
}

fn changed_parts(old: &PublishedScript, new: &PublishedScript) -> impl Iterator<Item = ScriptPart> + use<> {
    let parts = [
        (ScriptPart::Name, old.name != new.name),
        (ScriptPart::Key, old.key != new.key),
        (ScriptPart::Bytes, old.sha256 != new.sha256),
        (ScriptPart::Stage, old.stage != new.stage),
        (ScriptPart::OnError, old.on_error != new.on_error),
        (ScriptPart::ExecutionPolicy, old.execution_policy != new.execution_policy),
        (ScriptPart::Needs, old.needs != new.needs),
        (ScriptPart::Contract, as_json(&old.contract) != as_json(&new.contract)),
    ];
    parts.into_iter().filter_map(|(part, has_changed)| has_changed.then_some(part))
}

/// A part of a manifest in a form that compares equal whatever the order of its keys and its white space.
pub fn as_json(part: &impl Serialize) -> Option<Value> {
    serde_json::to_value(part).ok()
}

impl ManifestChange<'_> {
    /// The script or the spec that it is about, as templates have known it.
    pub fn name(&self) -> &Name {
        match self {
            Self::ScriptAdded(script) | Self::ScriptRemoved(script) | Self::Script { old: script, .. } => &script.name,
            Self::SpecAdded(name) | Self::SpecRemoved(name) | Self::Spec(name) => name,
        }
    }

    /// As in "`on_error` goes from unset to CONTINUE".
    pub fn describe(&self) -> String {
        match self {
            Self::ScriptAdded(_) => "the script is new".into(),
            Self::ScriptRemoved(_) => "the script is removed".into(),
            Self::Script { old, new, part } => describe_part(old, new, *part),
            Self::SpecAdded(_) => "the spec is new".into(),
            Self::SpecRemoved(_) => "the spec is removed".into(),
            Self::Spec(_) => "the spec changes".into(),
        }
    }
}

fn describe_part(old: &PublishedScript, new: &PublishedScript, part: ScriptPart) -> String {
    fn default<K: Keyword>(key: &str, old: Option<K>, new: Option<K>) -> String {
        format!("`{key}` goes from {} to {}", old.map_or("unset", K::word), new.map_or("unset", K::word))
    }
    match part {
        ScriptPart::Name => format!("it is renamed to {}", new.name),
        ScriptPart::Key => format!("it moves from {} to {}", old.key, new.key),
        ScriptPart::Bytes => format!("its bytes change, {} -> {}", old.sha256.short(), new.sha256.short()),
        ScriptPart::Stage => default("stage", old.stage, new.stage),
        ScriptPart::OnError => default("on_error", old.on_error, new.on_error),
        ScriptPart::ExecutionPolicy => default("execution_policy", old.execution_policy, new.execution_policy),
        ScriptPart::Needs => "`needs` changes".into(),
        ScriptPart::Contract => "its contract changes".into(),
    }
}
