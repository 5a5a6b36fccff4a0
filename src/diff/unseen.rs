//! The nested stacks that cannot be compared, and the notes on what else a comparison cannot see.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::changes::Changes;
use super::inputs::Inputs;
use super::resource::ResourcePair;
use super::side::Side;
use super::verdict::{Group, Verdict};

/// A verdict for each nested stack or group that a side could not read.
pub fn groups(changes: &Changes) -> Vec<Group> {
    let (old, new) = (changes.old, changes.new);
    let names: IndexSet<_> = new.unseen.keys().chain(old.unseen.keys()).collect();
    let mut groups = Vec::new();
    for name in names {
        let mut reasons = Vec::new();
        for (label, side) in [("OLD", old), ("NEW", new)] {
            if let Some(why) = side.unseen.get(name) {
                reasons.push(Verdict::Unknown.because(format!("it was not read in {label}: {why}")));
            }
        }
        groups.push(Group::new(name, reasons));
    }
    groups.extend(new.guessed.union(&old.guessed).filter_map(|name| with_another_url(changes, name)));
    groups
}

/// The verdict on a nested stack whose file is only a guess, if its URL changes. The guess then says nothing.
fn with_another_url(changes: &Changes, name: &str) -> Option<Group> {
    let (parent, id) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
    let stack = ResourcePair::find(changes, parent, id)?;
    let mut reasons = Vec::new();
    for property in ["TemplateURL", "Location"] {
        for difference in stack.property(property, &mut Inputs::default()).differences(property, Verdict::Drains) {
            let doubt =
                "no manifest is known to publish that URL: give its parts values, or name its folder with --source";
            reasons.push(Verdict::Unknown.because(format!("{}; {doubt}", difference.message)));
        }
    }
    if reasons.is_empty() { None } else { Some(Group::new(name, reasons)) }
}

/// A note for each way in which the inputs can hide a change.
pub fn notes(old: &Side, new: &Side) -> Vec<String> {
    let mut notes = Vec::new();
    let defaults = Vec::from_iter(switches_at_their_defaults(new));
    if !defaults.is_empty() {
        notes.push(format!(
            "what a condition switches off is not compared, and these parameters have their defaults: {}",
            defaults.join(", ")
        ));
    }
    let shared = Vec::from_iter(shared_files(old, new));
    if !shared.is_empty() {
        notes.push(format!(
            "both sides read {} from the same place, so no edit there can be seen: give each side a checkout",
            shared.join(", ")
        ));
    }
    notes.extend(new.notes_on_manifests.iter().cloned());
    notes
}

/// The parameters of the outermost stack that a condition tests, and that were left at their defaults.
fn switches_at_their_defaults(side: &Side) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for (_, condition) in side.stacks.values().flat_map(|stack| stack.scope.conditions()) {
        for variable in condition.variables().iter().filter(|variable| variable.known().is_some()) {
            let left = variable.parameters().filter(|parameter| side.root().scope.is_left_to_deployer(parameter));
            names.extend(left.map(|parameter| parameter.name.to_string()));
        }
    }
    names
}

/// The children and the scripts for which two different templates lead to the same files.
fn shared_files(old: &Side, new: &Side) -> BTreeSet<String> {
    let mut shared = BTreeSet::new();
    if old.root().file.is_some() && old.root().file == new.root().file {
        return shared;
    }
    for (path, after) in new.stacks.iter().skip(1) {
        if let Some(file) = &after.file
            && old.stacks.get(path).is_some_and(|before| before.file == after.file)
        {
            shared.insert(file.file_name().unwrap_or_default().display().to_string());
        }
    }
    let folder =
        |side: &Side| side.local.as_ref().filter(|_| side.pins_local_scripts)?.root.join(".").canonicalize().ok();
    if folder(old).is_some() && folder(old) == folder(new) {
        shared.insert("the manifest's scripts".into());
    }
    shared
}
