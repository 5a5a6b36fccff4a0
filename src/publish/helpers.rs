//! What a plan means for the helpers that deployed scripts fetch. Those are at plain keys, so no pin holds them.

use std::collections::HashMap;

use super::bundle::Bundle;
use super::remote::RemoteState;
use super::step::{Change, Step};
use crate::manifest::{LocalManifest, Published};
use crate::model::{Family, Finding, Rule, Unchecked, file_name};
use crate::template::Span;

/// `changed-helper`, for each step that overwrites a file which a script or body at the destination fetches.
pub fn changed(bundle: &Bundle, remote: &RemoteState, steps: &[Step]) -> Vec<Finding> {
    let url = |key: &str| bundle.destination.url(key);
    let mut users = HashMap::new();
    for record in remote.previous.iter().chain(remote.released.values()).flat_map(Published::records) {
        let user = record.script().map_or_else(|| file_name(&record.content().key).into(), |it| it.name.to_string());
        for helper in record.helpers() {
            users.entry(url(&helper.key)).or_insert_with(|| user.clone());
        }
    }
    let published: HashMap<_, _> =
        remote.previous.iter().flat_map(Published::plain).map(|file| (url(&file.key), file.sha256)).collect();

    let mut findings = Vec::new();
    for step in steps.iter().filter(|step| matches!(step.change, Some(Change::Replace(_)))) {
        let target = &step.object.target;
        let Some(user) = users.get(&target.url()) else { continue };
        let entry = bundle.local.and_then(|local| local.entry_in_project(&target.key));
        let ignored = entry.iter().flat_map(|entry| &entry.stated.ignore).any(|it| it.rule == Rule::ChangedHelper.id());
        let is_repair = published.get(&target.url()) == Some(&step.object.digest);
        if ignored || is_repair {
            continue;
        }
        let mut versions: Vec<&str> = Vec::new();
        for (version, release) in &remote.released {
            if release.helpers().any(|(helper, _)| *helper.key == target.key && helper.sha256 != step.object.digest) {
                versions.push(version);
            }
        }
        let releases = if versions.is_empty() { String::new() } else { format!(", as in {}", versions.join(", ")) };
        let message = format!("`{}` changes, and the published `{user}` fetches it{releases}", target.key);
        let site = entry.map_or_else(|| Span::whole(&target.url()).into(), |entry| entry.at.site());
        let help = "keep it fit for the scripts that are deployed, or publish the new one under another key";
        let note = "a helper is not pinned, so new nodes of deployed stacks get the new bytes at once";
        findings.push(Finding::new(Rule::ChangedHelper, site, message, help).note(note));
    }
    findings
}

/// Scripts are copied byte for byte, so a copy of the folder may still depend on the original.
pub fn unchecked_in_copy(bundle: &Bundle) -> Option<Unchecked> {
    let is_copy = bundle.local.is_none_or(LocalManifest::is_moved) && bundle.destination.bucket().is_some();
    let manifests = bundle.manifest.iter().chain(bundle.releases.values());
    let has_helpers = manifests.flat_map(|file| file.published.records()).any(|record| !record.helpers().is_empty());
    let why = "one that names its bucket in full goes on fetching from there";
    (is_copy && has_helpers)
        .then(|| Unchecked::new("whether scripts fetch their helpers from this copy", why, &[Family::Bucket]))
}
