//! `unpublished-change`: local scripts and specs that differ from those in the bucket or the lock.

use indexmap::IndexMap;

use super::context::RuleContext;
use crate::manifest::{self, Catalog, LocalManifest, ManifestChange};
use crate::model::{Finding, ManifestOrigin, Rule, Severity};
use crate::shorthand::Resolved;
use crate::template::Site;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.local.map(|local| in_sources(local, context.resolved)).unwrap_or_default()
}

/// Compares the local manifest with each published one that a template has used, and that it could stand in for.
pub fn in_sources(local: &LocalManifest, resolved: &Resolved) -> Vec<Finding> {
    let mut findings = Vec::new();
    for open in resolved.manifests.iter().filter(|open| local.stands_in_for(&open.source)) {
        let is_own = local.is_home_of(&open.source) || shares_a_script(local, &open.catalog);
        match open.catalog.origin {
            ManifestOrigin::Bucket => findings.extend(compare(local, &open.catalog, is_own)),
            // An offline run is expected to look at the local files, so here their absence is a surprise.
            ManifestOrigin::Lock => {
                let url = &open.source.url;
                for mut finding in compare(local, &open.catalog, is_own) {
                    finding.help = format!("pass --source {url} if the project is published there");
                    findings.push(finding.severity(Severity::Warning));
                }
            }
            ManifestOrigin::Local => {}
        }
    }
    findings
}

/// A folder that has one of the local scripts, at its key, is taken to be a copy of the project.
fn shares_a_script(local: &LocalManifest, published: &Catalog) -> bool {
    published.published().scripts.iter().any(|script| {
        local.entry_in_project(&script.key).is_some_and(|entry| entry.known_digest() == Some(script.sha256))
    })
}

/// A finding for each script or spec that differs. Unless the folder `is_own`, it may be another project's, and only
/// what both have is compared.
pub fn compare(local: &LocalManifest, published: &Catalog, is_own: bool) -> Vec<Finding> {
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
        if is_own || is_in_both {
            let site = at.map_or_else(|| local.at.key_site("entries"), |at| at.site());
            by_name.entry(change.name()).or_insert((site, Vec::new())).1.push(change.describe());
        }
    }
    let help = if local.version.is_some() && local.version == published.published().version {
        "raise `version`, since a release never changes, and publish"
    } else {
        "publish first; `pcs-lifecycle publish --dry-run` says what that would do"
    };
    let mut findings = Vec::new();
    for (name, (site, differences)) in by_name {
        let message = format!("`{name}` differs from what is published: {}", differences.join("; "));
        let note = "a deployment gets what is published, and not the local files";
        findings.push(Finding::new(Rule::UnpublishedChange, site, message, help).note(note));
    }
    findings
}
