//! What a publish does to the users of the folder, at their stack's next update.
//!
//! A group that names a release is out of reach of all that is said here, but for a change to a helper.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::bundle::{Bundle, ManifestFile, Phase};
use super::obsolete::{self, Deletions};
use super::remote::RemoteState;
use super::step::{Change, Step};
use crate::engine::preview_spec;
use crate::manifest::{self, Catalog, ManifestChange, Published, ScriptPart, as_json};
use crate::model::{Argument, Contract, Name, PublishedScript, Stage, Version, file_name};
use crate::problem::quoted;

const NOTHING: &str = "changes no node group";

/// One change, and each thing that follows from it.
pub struct Effect {
    pub change: String,
    pub results: Vec<String>,
}

pub fn of_plan(bundle: &Bundle, remote: &RemoteState, steps: &[Step]) -> Vec<Effect> {
    let (Some(new), Some(old)) = (&bundle.manifest, remote.manifest.manifest()) else { return Vec::new() };
    let mut effects = Vec::new();
    for change in manifest::changes(&old.published, &new.published) {
        let results = match &change {
            ManifestChange::ScriptAdded(script) => of_new_script(script, &old.published),
            ManifestChange::SpecAdded(_) => Vec::new(),
            ManifestChange::ScriptRemoved(_)
            | ManifestChange::SpecRemoved(_)
            | ManifestChange::Script { part: ScriptPart::Name, .. }
                if has_name(&new.published, change.name()) =>
            {
                vec!["leaves its name to another script or spec, which may drain the groups that use that name".into()]
            }
            ManifestChange::ScriptRemoved(_) | ManifestChange::SpecRemoved(_) => {
                vec!["breaks the templates that use it, which are refused; deployed pins keep working".into()]
            }
            ManifestChange::Script { old: before, new: after, part } => of_script(before, after, *part, &old.published),
            ManifestChange::Spec(name) => of_spec(name, &old, new, bundle, remote),
        };
        if !results.is_empty() {
            effects.push(Effect { change: format!("{}: {}", change.name(), change.describe()), results });
        }
    }
    effects.extend(of_new_version_ids(&old.published, &new.published, remote, steps));
    for step in steps.iter().filter(|step| step.object.phase == Phase::Templates) {
        if matches!(step.change, Some(Change::Replace(_))) {
            let result = "reaches a stack when that is updated from it; `diff` says what that does to its node groups";
            let change = format!("{}: the template changes", step.object.target.key);
            effects.push(Effect { change, results: vec![result.into()] });
        }
    }
    effects
}

/// What deleting obsolete keys does, which does not wait for a stack's update.
pub fn of_deletions(bundle: &Bundle, remote: &RemoteState, deletions: &Deletions) -> Vec<Effect> {
    let mut effects = Vec::new();
    for (helper, script) in &deletions.in_use {
        let result = format!("breaks at once the groups that are pinned to {}", obsolete::describe(script));
        effects.push(Effect { change: format!("{}: it is deleted while in use", helper.key), results: vec![result] });
    }
    let records = remote.previous.iter().flat_map(Published::records);
    let plain_keys: BTreeSet<_> = records.map(|record| bundle.destination.url(&record.content().key)).collect();
    for target in deletions.targets.iter().filter(|target| plain_keys.contains(&target.url())) {
        let result = format!(
            "breaks at once any group that runs it from this key, as under `Pin: None`; see `status --uses {}`",
            target.key
        );
        effects.push(Effect { change: format!("{}: the plain key is deleted", target.key), results: vec![result] });
    }
    effects
}

fn has_name(manifest: &Published, name: &Name) -> bool {
    manifest.specs.contains_key(name) || manifest.scripts.iter().any(|script| script.name == *name)
}

fn of_new_script(script: &PublishedScript, old: &Published) -> Vec<String> {
    let has_namesake = old.scripts.iter().any(|other| other.name == script.name);
    let result = "breaks the templates that use this name, if another script keeps it too";
    Vec::from_iter(has_namesake.then(|| result.into()))
}

fn of_script(old: &PublishedScript, new: &PublishedScript, part: ScriptPart, manifest: &Published) -> Vec<String> {
    let stage = |script: &PublishedScript| script.stage.unwrap_or(Stage::Bootstrapped);
    let of_default = |option: &str| vec![format!("drains the groups that run it with no `{option}` of their own")];
    let results: &[&str] = match part {
        ScriptPart::Bytes => return of_new_bytes(old, manifest),
        ScriptPart::Contract => return of_contract(old.contract.as_deref(), new.contract.as_deref()),
        ScriptPart::Stage if stage(old) == stage(new) => &[NOTHING],
        ScriptPart::Stage => return of_default("Stage"),
        ScriptPart::OnError => return of_default("OnError"),
        ScriptPart::ExecutionPolicy => return of_default("ExecutionPolicy"),
        ScriptPart::Name => &[
            "breaks the templates that use the old name",
            "drains the groups that name it by its location and state no `Name`",
        ],
        ScriptPart::Key if file_name(&old.key) == file_name(&new.key) => {
            &["breaks the templates that name the old location", "drains only the groups that run it under `Pin: None`"]
        }
        ScriptPart::Key => &["breaks the templates that name the old location", "drains the groups that run it"],
        ScriptPart::Needs if new.needs.iter().all(|need| old.needs.contains(need)) => &[NOTHING],
        ScriptPart::Needs => &["may break the templates that do not run what it needs before it"],
    };
    results.iter().map(|result| result.to_string()).collect()
}

fn of_new_bytes(script: &PublishedScript, manifest: &Published) -> Vec<String> {
    let users = manifest.helpers().filter(|(helper, _)| helper.key == script.key).map(|(_, user)| user);
    let users = quoted(users);
    if users.is_empty() {
        return vec!["drains the groups that pin it; under `Pin: None`, new nodes get it at once".into()];
    }
    vec![
        format!("reaches new nodes at once as a helper of {users}, and their groups keep the nodes that they have"),
        "replaces the nodes only of a group that pins it as an action of its own".into(),
    ]
}

fn of_contract(old: Option<&Contract>, new: Option<&Contract>) -> Vec<String> {
    let unknown = Contract::default();
    let (old, new) = (old.unwrap_or(&unknown), new.unwrap_or(&unknown));
    let find = |contract: &'_ Contract, name: &str| contract.arguments.iter().position(|other| other.name == name);
    let (mut required, mut narrowed) = (Vec::new(), Vec::new());
    for argument in &new.arguments {
        let before = find(old, &argument.name).map(|index| &old.arguments[index]);
        if argument.is_required() && !before.is_some_and(Argument::is_required) {
            required.push(&argument.name);
        } else if before.is_some_and(|before| as_json(before) != as_json(argument)) {
            narrowed.push(&argument.name);
        }
    }
    let removed = old.arguments.iter().map(|argument| &argument.name).filter(|name| find(new, name).is_none());

    let mut results = Vec::new();
    if layout(old, new) != layout(new, old) {
        results
            .push("drains the groups that give its arguments by name, since those are now laid out otherwise".into());
    }
    for (names, fault) in [
        (quoted(required), "do not give"),
        (quoted(removed), "give"),
        (quoted(narrowed), "give a value that no longer fits"),
    ] {
        if !names.is_empty() {
            results.push(format!("may break the templates that {fault} {names}"));
        }
    }
    if results.is_empty() { vec![NOTHING.into()] } else { results }
}

/// How a contract passes the arguments that the other has too: in which order, and at which position or flag.
fn layout<'a>(contract: &'a Contract, other: &Contract) -> Vec<(&'a str, Option<usize>, Option<&'a str>, bool)> {
    let is_shared = |argument: &&Argument| other.arguments.iter().any(|theirs| theirs.name == argument.name);
    let mut layout = Vec::new();
    for argument in contract.arguments.iter().filter(is_shared) {
        let position = contract.positionals().position(|positional| positional.name == argument.name);
        layout.push((&*argument.name, position, argument.flag.as_deref(), argument.switch));
    }
    layout
}

/// Expands the spec from both manifests, since another spelling or order may well give the same actions.
fn of_spec(name: &Name, old: &ManifestFile, new: &ManifestFile, bundle: &Bundle, remote: &RemoteState) -> Vec<String> {
    let preview = |latest: &ManifestFile| {
        preview_spec(name, &|release: Option<&Version>| {
            let manifest = match release {
                None => latest.clone(),
                Some(version) => remote.releases.get(version)?.manifest().or(bundle.releases.get(version).cloned())?,
            };
            Catalog::read(name, &manifest.bytes).ok().map(Rc::new)
        })
    };
    let may_drain = "may drain the groups that use it: it does not expand by itself, so run `diff` on them";
    let (Some(before), Some(after)) = (preview(old), preview(new)) else { return vec![may_drain.into()] };
    let mut results = Vec::new();
    let needed = quoted(after.needs.difference(&before.needs));
    if !needed.is_empty() {
        results.push(format!("now needs {needed}, and so breaks the templates that do not declare or rebind that"));
    }
    let (Some(old_actions), Some(new_actions)) = (before.expansion, after.expansion) else {
        results.push(may_drain.into());
        return results;
    };
    let gone = quoted(before.names.difference(&after.names));
    if !gone.is_empty() {
        results.push(format!("breaks the templates that name {gone} in `Before`, `After`, `Without` or `Replaces`"));
    }
    let unneeded = quoted(before.needs.difference(&after.needs));
    if !unneeded.is_empty() {
        results.push(format!("no longer uses {unneeded}, and so breaks the templates that rebind that"));
    }
    if old_actions == new_actions {
        results.push("gives the same actions as before".into());
    } else {
        results.push("drains the groups that use it, unless they switch off or override what changes".into());
    }
    results
}

/// The scripts that keep their bytes, and whose content key is written again in a bucket that keeps versions.
fn of_new_version_ids(old: &Published, new: &Published, remote: &RemoteState, steps: &[Step]) -> Vec<Effect> {
    let uploads = steps.iter().filter(|step| step.object.phase == Phase::Content && step.writes());
    let uploaded: BTreeSet<_> = uploads.map(|step| &step.object.target.key).collect();
    let mut effects = Vec::new();
    for content in new.pinned().filter(|content| uploaded.contains(&content.content_key())) {
        if remote.keeps_versions() && old.pins(&content) {
            let script = new.scripts.iter().find(|script| script.content() == content);
            let name = script.map_or(&*content.key, |script| &script.name);
            let mut results = vec!["drains the groups that pin its version id, even those that name a release".into()];
            if !remote.sees_deleted() {
                results.push("may be avoided: allow s3:ListBucketVersions, so that a deleted one comes back".into());
            }
            effects.push(Effect { change: format!("{name}: its content key is written again"), results });
        }
    }
    effects
}
