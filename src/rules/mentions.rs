//! Scripts that a template names outside its actions, as in `UserData`, must be published too.

use super::context::RuleContext;
use super::script_urls::Mention;
use super::undecided::PARTIAL_URL;
use crate::manifest::{Inventory, KeyStatus, PartialObject};
use crate::model::{Family, Finding, ManifestOrigin, Rule, Severity, Unchecked};
use crate::shorthand::OpenSource;
use crate::template::PartialText;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mentions = context.mentions();
    if mentions.is_empty() {
        return Vec::new();
    }
    let mut published = Vec::new();
    for OpenSource { source, catalog, .. } in &context.resolved.manifests {
        if let Some(folder) = &source.folder
            && (catalog.origin != ManifestOrigin::Local || context.local.is_none())
        {
            published.push(Inventory::new(folder.clone(), catalog.keys().cloned(), std::iter::empty()));
        }
    }
    let mut inventories = Vec::from_iter(context.local.map(|local| &local.inventory));
    inventories.extend(&published);
    mentions.iter().filter_map(|mention| check_mention(context, mention, &inventories)).collect()
}

fn check_mention(context: &RuleContext, mention: &Mention, inventories: &[&Inventory]) -> Option<Finding> {
    let url = &mention.url;
    let is_listed = inventories.iter().any(|inventory| matches!(inventory.status_of(url), KeyStatus::Listed(_)));
    for inventory in inventories {
        let finding = match inventory.status_of(url) {
            KeyStatus::Obsolete(key) => {
                let message = format!("the template names `{key}`, which the manifest deletes as obsolete");
                let help = "publish it again and take it out of `obsolete_keys`, or stop using it";
                Finding::new(Rule::ObsoleteKeyInUse, mention.site(), message, help)
            }
            KeyStatus::Unlisted(key) if !is_listed => {
                let message = format!("the template names the script `{key}`, which the manifest does not publish");
                Finding::new(Rule::UnknownScript, mention.site(), message, inventory.advice(&key))
            }
            _ => continue,
        };
        return Some(if is_ours(url, context) { finding } else { finding.severity(Severity::Warning) });
    }
    if !is_listed && inventories.iter().any(|inventory| inventory.is_undecided(url)) {
        let what = format!("the script named at {}", mention.at.path);
        context.not_checked(Unchecked::new(what, PARTIAL_URL, &[Family::Manifest]));
    }
    None
}

/// Whether a manifest certainly speaks for a URL. An unknown bucket may be another's, and a published manifest speaks
/// only for its own folder.
fn is_ours(url: &PartialText, context: &RuleContext) -> bool {
    let Some(object) = PartialObject::at(url) else { return false };
    let mut folders = context.resolved.manifests.iter().filter_map(|open| open.source.folder.as_ref());
    object.bucket.is_some() && (context.local.is_some() || folders.any(|folder| object.is_in(folder)))
}
