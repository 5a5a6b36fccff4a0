//! The Scripts rules: which scripts are read, and how each of them is run.

mod text;
mod wording;

use std::collections::{HashMap, HashSet};

pub(super) use text::ScriptText;

use super::{RuleContext, mentions};
use crate::limits;
use crate::manifest::{KeyStatus, LocalManifest, ManifestEntry, Role};
use crate::model::{Action, ExecutionPolicy, Finding, OnError, Stage, Target};
use crate::shell::{self, Risk};
use crate::template::Scope;

/// How a script is run.
#[derive(Clone, Copy, Default)]
struct Run {
    /// Otherwise another script starts it, and may give it variables, options and files.
    by_pcs: bool,
    before_ready: bool,
    terminates: bool,
    every_boot: bool,
}

impl Run {
    fn of_action(action: &Action, scope: &Scope) -> Self {
        Self {
            by_pcs: true,
            before_ready: action.stage == Stage::Bootstrapped,
            terminates: action.terminates(scope),
            every_boot: action.runs_every_boot(scope),
        }
    }

    /// What an entry leaves unsaid is judged where a template uses it, or else by the defaults of PCS.
    fn of_entry(entry: &ManifestEntry, is_used: bool) -> Self {
        let stated = &entry.stated;
        let by_pcs = stated.has_script_keys() || !is_used;
        Self {
            by_pcs,
            before_ready: stated.stage.map_or(!is_used, |stage| stage == Stage::Bootstrapped),
            terminates: stated.on_error.map_or(!is_used, |policy| policy == OnError::Terminate),
            every_boot: stated.execution_policy == Some(ExecutionPolicy::EveryBoot),
        }
    }

    fn is_harmed_by(self, risk: Risk) -> bool {
        match risk {
            Risk::NoShebang
            | Risk::UndeliveredSibling
            | Risk::UnsetEnvironment
            | Risk::NoErrexit
            | Risk::OnlyExports => self.by_pcs,
            Risk::SlurmCommand => self.before_ready,
            Risk::NetworkWithoutRetry => self.terminates,
            Risk::NotIdempotent => self.every_boot,
            _ => true,
        }
    }
}

/// Every script in the manifest.
pub fn all(local: &LocalManifest) -> Vec<Finding> {
    let with_role = |role| local.entries.iter().filter(move |entry| entry.role == role);
    let helpers: HashSet<_> =
        with_role(Role::Script).flat_map(|entry| local.fetched_by(entry)).map(|helper| &helper.stated.key).collect();
    let templates: Vec<_> = with_role(Role::Template).map(|entry| String::from_utf8_lossy(&entry.bytes)).collect();
    let judged = with_role(Role::Script).flat_map(|entry| {
        let names = [&*entry.name(), crate::model::file_name(&entry.stated.key)].map(String::from);
        let in_template = templates.iter().any(|text| names.iter().any(|name| text.contains(name)));
        judge_entry(entry, Run::of_entry(entry, in_template || helpers.contains(&entry.stated.key)))
    });
    judged.collect()
}

/// The scripts that a template runs or names, and all that they fetch.
pub fn used(context: &RuleContext) -> Vec<Finding> {
    let (mut found, mut started, mut analyses) = (Vec::new(), Vec::new(), HashMap::new());
    for (action, scope) in context.actions() {
        let run = Run::of_action(action, scope);
        if let Target::Body { body, .. } = &action.script.target {
            let analysis = analyses
                .entry(body.content.sha256)
                .or_insert_with(|| (body.bytes.len() <= limits::SCRIPT_BYTES).then(|| shell::analyse(&body.bytes)));
            let text = ScriptText::of_body(body, analysis.as_ref(), action);
            let fetches = context.local.map(|local| super::manifest::fetched_by(&text, local));
            found.extend(judge(&text, run).into_iter().chain(fetches.into_iter().flatten()).map(|it| it.about(action)));
        } else if let Some(entry) = context.local.and_then(|local| entry_of(action, local)) {
            // The finding stays in the script, where it is the same for every action that runs it.
            let name = |it: Finding| Finding { action: Some(action.label.clone()), ..it.in_group(&action.group) };
            found.extend(judge_entry(entry, run).into_iter().map(name));
            started.push(entry);
        }
    }
    let Some(local) = context.local else { return found };
    let mentioned =
        mentions::all(context).into_iter().filter_map(|mention| match local.inventory.place(&mention.url) {
            KeyStatus::Listed(key) => local.entry(&key),
            _ => None,
        });
    let mut seen: HashSet<_> = started.iter().map(|entry| &entry.stated.key).collect();
    let reached =
        started.iter().copied().chain(mentioned).flat_map(|entry| [entry].into_iter().chain(local.helpers(entry)));
    let others = reached.filter(|entry| entry.role == Role::Script && seen.insert(&entry.stated.key));
    found.extend(others.flat_map(|entry| judge_entry(entry, Run::default())));
    found
}

/// The local file, if it holds the very bytes that the action runs.
fn entry_of<'a>(action: &Action, local: &'a LocalManifest) -> Option<&'a ManifestEntry> {
    let listing = action.script.listing()?;
    local.entry_in_project(&listing.key).filter(|entry| entry.digest == listing.sha256)
}

fn judge_entry(entry: &ManifestEntry, run: Run) -> Vec<Finding> {
    judge(&ScriptText::of_entry(entry), run)
}

fn judge(text: &ScriptText, run: Run) -> Vec<Finding> {
    let Some(analysis) = text.analysis else { return vec![wording::too_large(text, run.by_pcs)] };
    let harmful = analysis.observations.iter().filter(|observation| run.is_harmed_by(observation.risk));
    harmful.map(|observation| wording::finding(text, observation)).collect()
}
