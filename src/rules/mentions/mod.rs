//! Scripts that a template names outside its actions, as in `UserData`, must be published too.

mod urls;

use std::collections::HashSet;

use super::RuleContext;
use crate::manifest::{GAP, Inventory, KeyStatus};
use crate::model::{Finding, Location, ManifestOrigin, Rule, Severity, file_name};
use crate::shorthand::OpenSource;
use crate::template::{Cases, Cursor, Part, Scope, Site, Span, Text};

/// What is only read by people, and what other rules resolve.
const SKIPPED: [&str; 3] = ["Metadata", "NodeLifecycleActions", "TemplateURL"];

pub struct Mention {
    /// With `GAP` for each part that is not known.
    pub url: String,
    at: Cursor,
}

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mentions = all(context);
    if mentions.is_empty() {
        return Vec::new();
    }
    let published = context
        .resolved
        .manifests
        .iter()
        .filter(|open| open.catalog.origin == ManifestOrigin::Bucket || context.local.is_none());
    let published = published.filter_map(|OpenSource { source, catalog, .. }| {
        Some(Inventory::new(source.folder.clone()?, catalog.keys().cloned(), std::iter::empty()))
    });
    let published: Vec<_> = published.collect();
    let inventories: Vec<_> = context.local.map(|local| &local.inventory).into_iter().chain(&published).collect();
    mentions.iter().filter_map(|mention| judge(mention, &inventories, context)).collect()
}

fn judge(mention: &Mention, inventories: &[&Inventory], context: &RuleContext) -> Option<Finding> {
    let places: Vec<_> = inventories.iter().map(|inventory| (inventory, inventory.place(&mention.url))).collect();
    let is_listed = places.iter().any(|(_, place)| matches!(place, KeyStatus::Listed(_)));
    let finding = places.iter().find_map(|(inventory, place)| match place {
        KeyStatus::Obsolete(key) => {
            let message = format!("the template names `{key}`, which the manifest deletes as obsolete");
            let help = "publish it again and take it out of `obsolete_keys`, or stop using it";
            Some(Finding::new(Rule::ObsoleteKeyInUse, mention.site(), message, help))
        }
        KeyStatus::Unlisted(key) if !is_listed => {
            let message = format!("the template names the script `{key}`, which the manifest does not publish");
            Some(Finding::new(Rule::UnknownScript, mention.site(), message, inventory.advice(key)))
        }
        _ => None,
    })?;
    Some(if is_ours(&mention.url, context) { finding } else { finding.severity(Severity::Warning) })
}

/// An unknown bucket may be another's, and a published manifest speaks only for its own folder.
fn is_ours(url: &str, context: &RuleContext) -> bool {
    const UNKNOWN: &str = "unknown-part";
    let location = Location::parse(&url.replace(&format!(".{GAP}/"), ".amazonaws.com/").replace(GAP, UNKNOWN));
    location.ok().as_ref().and_then(Location::object).is_some_and(|object| {
        let mut folders = context.resolved.manifests.iter().filter_map(|open| open.source.folder.as_ref());
        object.bucket != UNKNOWN && (context.local.is_some() || folders.any(|folder| folder.relative(object).is_some()))
    })
}

/// Each script's URL once, at the first place that uses it.
pub fn all(context: &RuleContext) -> Vec<Mention> {
    let (scope, mut found) = (context.scope, Vec::new());
    for resource in scope.resources().chain(scope.outputs()) {
        collect(&resource.at, &resource.scope, &mut found);
    }
    for section in ["Mappings", "Globals"].iter().filter_map(|name| scope.template().get(name)) {
        collect(&section, scope, &mut found);
    }
    for parameter in scope.parameters() {
        let at = parameter.at.get("Default").unwrap_or_else(|| parameter.at.clone());
        found.extend(scope.binding(&parameter.name).into_iter().flat_map(|cases| within(cases, &at)));
    }
    let mut seen = HashSet::new();
    found.retain(|mention| seen.insert(mention.url.clone()));
    found
}

fn collect(at: &Cursor, scope: &Scope, found: &mut Vec<Mention>) {
    if let Some(text) = at.as_str() {
        found.extend(urls::of_scripts(text).into_iter().map(|url| Mention { url, at: at.clone() }));
    } else if let Some(("Fn::Sub" | "Fn::Join" | "Ref", _)) = at.as_call() {
        found.extend(within(&scope.evaluate(at), at));
    } else {
        let entries =
            at.entries().into_iter().filter(|(key, _)| !SKIPPED.contains(&&**key) && !key.ends_with("Description"));
        entries.map(|(_, value)| value).chain(at.items()).for_each(|child| collect(&child, scope, found));
    }
}

fn within(cases: &Cases, at: &Cursor) -> Vec<Mention> {
    let urls = cases.texts().flat_map(|(_, text)| urls::of_scripts(&with_gaps(text)));
    urls.map(|url| Mention { url, at: at.clone() }).collect()
}

/// An empty parameter counts as unknown, since that is how templates switch the text around it off.
fn with_gaps(text: &Text) -> String {
    let parts = text.parts().iter().map(|part| match part {
        Part::Literal(text) => text.clone(),
        Part::Variable(variable) => variable.known().filter(|value| !value.is_empty()).map_or(GAP.into(), String::from),
    });
    parts.collect()
}

impl Mention {
    /// The file's name inside the string, where it is written out.
    fn site(&self) -> Site {
        let (mut site, name) = (self.at.site(), file_name(&self.url));
        let Span { file: Some(file), start, end } = site.span.clone() else { return site };
        if let Some(offset) = file.text.get(start..end).and_then(|written| urls::position(written, name)) {
            site.span = Span::new(&file, start + offset..start + offset + name.len());
        }
        site
    }
}
