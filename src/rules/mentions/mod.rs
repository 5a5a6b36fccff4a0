//! Scripts that a template names outside its actions, as in `UserData`, must be published too.

mod urls;

use std::collections::HashSet;

use super::context::RuleContext;
use super::undecided::PARTIAL_URL;
use crate::manifest::{Inventory, KeyStatus, PartialObject};
use crate::model::{Family, Finding, ManifestOrigin, Rule, Severity, Unchecked};
use crate::native::PROPERTY;
use crate::shorthand::OpenSource;
use crate::template::{Cases, Cursor, PartialText, Resource, Scope, Site, Span};

/// The keys that are only read by people, and those that other rules resolve.
const SKIPPED: [&str; 3] = ["Metadata", PROPERTY, "TemplateURL"];

/// The URL of a script, and the string that has it.
pub struct Mention {
    pub url: PartialText,
    at: Cursor,
}

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mentions = all(context);
    if mentions.is_empty() {
        return Vec::new();
    }
    let mut published = Vec::new();
    for OpenSource { source, catalog, .. } in &context.resolved.manifests {
        if let Some(folder) = &source.folder
            && (catalog.origin == ManifestOrigin::Bucket || context.local.is_none())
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

/// Each script's URL once, at the first place that uses it.
pub fn all(context: &RuleContext) -> Vec<Mention> {
    let (scope, mut found) = (context.scope, Vec::new());
    for resource in scope.resources().chain(scope.outputs()) {
        collect(&resource.at, &resource.scope, skipped_in(&resource), &mut found);
    }
    for section in ["Mappings", "Globals"].iter().filter_map(|name| scope.template().get(name)) {
        collect(&section, scope, &[], &mut found);
    }
    for parameter in scope.parameters() {
        let at = parameter.at.get("Default").unwrap_or_else(|| parameter.at.clone());
        found.extend(scope.binding(&parameter.name).into_iter().flat_map(|cases| within(cases, &at)));
    }
    let mut seen = HashSet::new();
    found.retain(|mention| seen.insert(mention.url.clone()));
    found
}

/// The further keys to skip in a resource. `Location` names a template only in a nested stack.
fn skipped_in(resource: &Resource) -> &'static [&'static str] {
    if resource.template_location().is_some() { &["Location"] } else { &[] }
}

fn collect(at: &Cursor, scope: &Scope, also_skipped: &[&str], found: &mut Vec<Mention>) {
    if let Some(text) = at.as_str() {
        if text.contains("://") {
            found.extend(urls::of_scripts(&text.into()).into_iter().map(|url| Mention { url, at: at.clone() }));
        }
        return;
    }
    if let Some(("Fn::Sub" | "Fn::Join" | "Ref", _)) = at.as_call() {
        return found.extend(within(&scope.evaluate(at), at));
    }
    for (key, value) in at.entries() {
        if SKIPPED.contains(&&*key) || also_skipped.contains(&&*key) || key.ends_with("Description") {
            continue;
        }
        // A child's parameter may have any name.
        collect(&value, scope, if &*key == "Parameters" { &[] } else { also_skipped }, found);
    }
    for item in at.items() {
        collect(&item, scope, also_skipped, found);
    }
}

/// The mentions in each string that an expression can be.
fn within(cases: &Cases, at: &Cursor) -> Vec<Mention> {
    let mut found = Vec::new();
    for (_, text) in cases.texts() {
        // An empty parameter counts as unknown, since that is how templates switch the text around it off.
        let text = text.partial_with(|variable| variable.known().filter(|value| !value.is_empty()));
        found.extend(urls::of_scripts(&text).into_iter().map(|url| Mention { url, at: at.clone() }));
    }
    found
}

impl Mention {
    /// The file's name inside the string, where it is written out.
    fn site(&self) -> Site {
        let mut site = self.at.site();
        let Some((_, name)) = self.url.known_end().rsplit_once('/') else { return site };
        let Span { file: Some(file), start, end } = site.span.clone() else { return site };
        if let Some(offset) = file.text.get(start..end).and_then(|written| urls::position(written, name)) {
            site.span = Span::new(&file, start + offset..start + offset + name.len());
        }
        site
    }
}
