//! What keeps a release as it was: the rule `release-conflict`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::bundle::Bundle;
use super::object_ref::ObjectRef;
use super::remote::{ObjectState, RemoteState};
use crate::manifest::{Published, manifest_key};
use crate::model::{Finding, PublishedScript, Rule, Version};

/// How many differences a conflict names.
const MAX_DIFFERENCES: usize = 5;

/// A finding for each of the bundle's releases that the destination has with other content.
pub fn conflicts(bundle: &Bundle, remote: &RemoteState) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (version, new) in &bundle.releases {
        let Some(conflict) = describe_conflict(version, &new.published, remote) else { continue };
        let finding = match bundle.local.and_then(|local| local.at.get("version")) {
            Some(at) => {
                let help = "raise `version`, since a release never changes";
                Finding::new(Rule::ReleaseConflict, &at, format!("release {version} {conflict}"), help)
            }
            None => {
                let release = ObjectRef::new(&bundle.destination, manifest_key(Some(version)));
                release.finding(Rule::ReleaseConflict, conflict, "mirror to a folder of its own")
            }
        };
        findings.push(finding.blocking());
    }
    findings
}

/// Completes "the release ...", if writing `new` would change what was published under this version.
fn describe_conflict(version: &Version, new: &Published, remote: &RemoteState) -> Option<String> {
    // If the release itself has gone, the manifest that was published with it still tells what it held.
    let published_with_it = remote.previous.as_ref().filter(|previous| previous.version.as_ref() == Some(version));
    let Some(old) = remote.released.get(version).or(published_with_it) else {
        let exists = remote.releases.get(version).is_some_and(ObjectState::exists);
        return exists.then(|| "is already there, and cannot be read".into());
    };
    let mut names = Vec::from_iter(differences(old, new));
    if names.is_empty() {
        return None;
    }
    if names.len() > MAX_DIFFERENCES {
        let rest = names.split_off(MAX_DIFFERENCES);
        names.push(format!("{} more", rest.len()));
    }
    Some(format!("is already published, and differs in {}", names.join(", ")))
}

/// The names of the scripts, specs and helpers that differ.
fn differences(old: &Published, new: &Published) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let (before, after) = (stated_parts(old), stated_parts(new));
    for name in before.keys().chain(after.keys()) {
        if before.get(name) != after.get(name) {
            names.insert(name.clone());
        }
    }
    let old_helpers: BTreeMap<_, _> = old.helpers().map(|(helper, _)| (&helper.key, helper.sha256)).collect();
    for (helper, _) in new.helpers() {
        if old_helpers.get(&helper.key).is_some_and(|digest| *digest != helper.sha256) {
            names.insert(format!("`{}`", helper.key));
        }
    }
    names
}

/// Each script and spec as its author stated it, by the name that a message gives it.
///
/// What was inferred from a script is left out, since a later version of this tool may infer more.
fn stated_parts(release: &Published) -> BTreeMap<String, Option<Value>> {
    let mut parts = BTreeMap::new();
    for script in &release.scripts {
        let contract = script.contract.clone().filter(|contract| !contract.inferred);
        let stated = PublishedScript {
            helpers: Vec::new(),
            indirect_helpers: Vec::new(),
            contract,
            ..PublishedScript::clone(script)
        };
        parts.insert(format!("`{}`", script.key), serde_json::to_value(stated).ok());
    }
    for (name, spec) in &release.specs {
        parts.insert(format!("the spec `{name}`"), spec.get().parse().ok());
    }
    parts
}
