//! `unpublished-change`: local scripts and specs that differ from the published ones, which an online run uses.

use indexmap::IndexMap;

use super::context::RuleContext;
use crate::manifest::{self, Catalog, LocalManifest, ManifestChange};
use crate::model::{Finding, ManifestOrigin, Rule};
use crate::shorthand::Resolved;
use crate::template::Site;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.local.map(|local| in_sources(local, context.resolved)).unwrap_or_default()
}

/// Compares the local manifest with each published one that a template has used, and that it stands in for offline.
pub fn in_sources(local: &LocalManifest, resolved: &Resolved) -> Vec<Finding> {
    let mut findings = Vec::new();
    for open in &resolved.manifests {
        if open.catalog.origin == ManifestOrigin::Bucket && local.stands_in_for(&open.source) {
            findings.extend(compare(local, &open.catalog, local.is_home_of(&open.source)));
        }
    }
    findings
}

/// A finding for each script or spec that differs. Unless the folder `is_home`, it may be another project's, and only
/// what both have is compared.
pub fn compare(local: &LocalManifest, published: &Catalog, is_home: bool) -> Vec<Finding> {
    let own = local.catalog();
    let changes = manifest::changes(published.published(), own.published());
    let mut by_name = IndexMap::<_, (Site, Vec<_>)>::new();
    for change in &changes {
        let (at, is_in_both) = match change {
            ManifestChange::Script { old, new, .. } => {
                (local.entry_in_project(&new.key).map(|entry| entry.at.clone()), old.key == new.key)
            }
            ManifestChange::ScriptAdded(new) => (local.entry_in_project(&new.key).map(|entry| entry.at.clone()), false),
            ManifestChange::Spec(name) => (local.at.dig(&["specs", name]), true),
            ManifestChange::SpecAdded(name) => (local.at.dig(&["specs", name]), false),
            ManifestChange::ScriptRemoved(_) | ManifestChange::SpecRemoved(_) => (None, false),
        };
        if is_home || is_in_both {
            let site = at.map_or_else(|| local.at.key_site("entries"), |at| at.site());
            by_name.entry(change.name()).or_insert((site, Vec::new())).1.push(change.describe());
        }
    }
    let mut findings = Vec::new();
    for (name, (site, differences)) in by_name {
        let message = format!("`{name}` differs from what is published: {}", differences.join("; "));
        let help = "publish first; `pcs-lifecycle publish --dry-run` says what that would do";
        let note = "this run used what is published, as the macro would";
        findings.push(Finding::new(Rule::UnpublishedChange, site, message, help).note(note));
    }
    findings
}
