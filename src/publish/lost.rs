//! Warns of pins that were lost before this publish, and that it cannot bring back.

use std::collections::HashSet;

use super::bundle::{Bundle, Phase};
use super::object_ref::ObjectRef;
use super::remote::RemoteState;
use super::step::{Change, Step};
use crate::manifest::{OWN_FOLDER, Pinned, Published};
use crate::model::{Finding, Rule, Severity};

pub fn findings(bundle: &Bundle, remote: &RemoteState, steps: &[Step]) -> Vec<Finding> {
    let mut findings = lost_versions(remote, steps);
    findings.extend(wiped_folder(bundle, remote, steps));
    findings.into_iter().map(|finding| finding.severity(Severity::Warning)).collect()
}

/// A content key that is uploaded again gets another version id, so the folder is whole and the old pins are not.
fn lost_versions(remote: &RemoteState, steps: &[Step]) -> Vec<Finding> {
    if !remote.keeps_versions() {
        return Vec::new();
    }
    let earlier = remote.previous.iter().flat_map(Published::superseded).map(Pinned::content);
    let pinned = remote.previous.iter().chain(remote.released.values()).flat_map(Published::pinned);
    let known: HashSet<_> = pinned.chain(earlier).map(|content| content.content_key()).collect();
    let fate = if remote.sees_deleted() { "was deleted for good" } else { "was deleted" };
    let mut findings = Vec::new();
    for step in steps.iter().filter(|step| step.change == Some(Change::Create)) {
        let object = &step.object.target;
        if known.contains(&object.key) {
            let what = format!("{fate}, and the new copy gets another version id");
            let help =
                format!("update each stack that `pcs-lifecycle status --uses {}` lists", step.object.digest.short());
            let note = if remote.sees_deleted() {
                "deployed pins to the old version are lost until their stacks are updated, and new nodes fail to boot"
            } else {
                "if its version is gone too, deployed pins to it are lost until their stacks are updated"
            };
            findings.push(object.finding(Rule::MissingObject, what, help).note(note));
        }
    }
    findings
}

/// Only `publish` writes companions, so one that is there without a manifest has outlived its folder's records.
fn wiped_folder(bundle: &Bundle, remote: &RemoteState, steps: &[Step]) -> Option<Finding> {
    let is_companion_there =
        |step: &Step| step.object.phase == Phase::Companions && step.change != Some(Change::Create);
    let new = &bundle.manifest.as_ref()?.published;
    if remote.manifest.found().is_some() || !steps.iter().any(is_companion_there) {
        return None;
    }
    // A first publish that was stopped has written its content keys, and there are no others.
    let own: HashSet<_> = new.pinned().map(|content| content.content_key()).collect();
    if remote.contents().map(|content| content.content_key()).collect::<HashSet<_>>() == own {
        return None;
    }
    let what = "has no manifest, though this folder has been published to: earlier pins and releases may be lost";
    let help =
        "run `pcs-lifecycle status`; publish the revisions that stacks still use, oldest first, and turn versioning on";
    Some(ObjectRef::new(&bundle.destination, OWN_FOLDER).finding(Rule::MissingObject, what, help))
}
