//! Finds the URLs of scripts that a template names outside its actions, as in `UserData`.

mod scan;

use std::collections::HashSet;

use crate::native::PROPERTY;
use crate::template::{Cases, Cursor, PartialText, Resource, Scope, Site, Span};

/// The keys that are only read by people, and those that other rules resolve.
const SKIPPED: [&str; 3] = ["Metadata", PROPERTY, "TemplateURL"];

/// The URL of a script, and the string that has it.
pub struct Mention {
    pub url: PartialText,
    pub at: Cursor,
}

/// Each script's URL once, at the first place that uses it.
pub fn all(scope: &Scope) -> Vec<Mention> {
    let mut found = Vec::new();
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
            found.extend(scan::of_scripts(&text.into()).into_iter().map(|url| Mention { url, at: at.clone() }));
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
        found.extend(scan::of_scripts(&text).into_iter().map(|url| Mention { url, at: at.clone() }));
    }
    found
}

impl Mention {
    /// The file's name inside the string, where it is written out.
    pub fn site(&self) -> Site {
        let mut site = self.at.site();
        let Some((_, name)) = self.url.known_end().rsplit_once('/') else { return site };
        let Span { file: Some(file), start, end } = site.span.clone() else { return site };
        if let Some(offset) = file.text.get(start..end).and_then(|written| scan::position(written, name)) {
            site.span = Span::new(&file, start + offset..start + offset + name.len());
        }
        site
    }
}
