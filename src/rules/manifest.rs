//! Holds the manifest's entries against each other and against what their scripts fetch.

use super::script_text::ScriptText;
use crate::manifest::{AwsScript, KeyStatus, LocalManifest, ManifestEntry, Role, is_script_name};
use crate::model::{Finding, Rule, Severity, file_name};
use crate::shell::{Fetch, Piece};
use crate::template::suggest::did_you_mean;
use crate::template::{Cursor, Site};

pub fn name_mismatch(local: &LocalManifest) -> Vec<Finding> {
    let renamed = local.entries.iter().filter_map(|entry| {
        let (source, key) = (file_name(&entry.stated.source), file_name(&entry.stated.key));
        let message = format!("the file `{source}` is published as `{key}`");
        let help = "correct `source` or `key`; if the new name is meant, add this rule to the entry's `ignore`";
        let finding = Finding::new(Rule::NameMismatch, &entry.at.get("source")?, message, help);
        (source != key).then_some(finding.related(&entry.at.get("key")?, "its key"))
    });
    renamed.collect()
}

pub fn unknown_needs(local: &LocalManifest) -> Vec<Finding> {
    let scripts = local.entries.iter().filter(|entry| entry.role == Role::Script);
    let names: Vec<_> =
        scripts.map(|entry| entry.name().to_string()).chain(AwsScript::names().map(String::from)).collect();
    let needs = local.entries.iter().flat_map(|entry| entry.stated.needs.iter().zip(items(entry, "needs")));
    let unknown = needs.filter(|(need, _)| !names.iter().any(|name| name == &***need)).map(|(need, at)| {
        let help =
            did_you_mean(need, names.iter().map(String::as_str), "name a script of this manifest, or one of AWS's");
        Finding::new(Rule::InvalidManifest, &at, format!("`needs` names `{need}`, and no script has that name"), help)
    });
    unknown.collect()
}

/// Every script is read, so helpers are followed to any depth.
pub fn helpers(local: &LocalManifest) -> Vec<Finding> {
    let of_entry = |entry| {
        let text = ScriptText::of_entry(entry);
        let stated = entry.stated.fetches.iter().zip(items(entry, "fetches")).filter_map(|(key, at)| {
            let place = local.inventory.find(key).unwrap_or_else(|| KeyStatus::Unlisted(key.to_string()));
            unavailable(text.name, &place, at.site(), local)
        });
        stated.chain(fetched_by(&text, local)).collect::<Vec<_>>()
    };
    local.entries.iter().flat_map(of_entry).collect()
}

/// What a script's text fetches from the bucket, and will not find there.
pub fn fetched_by(text: &ScriptText, local: &LocalManifest) -> Vec<Finding> {
    let fetches = text.analysis.into_iter().flat_map(|analysis| &analysis.fetches);
    let judged = fetches.filter_map(|fetch| {
        let place = local.place_of(fetch);
        let severity = match &place {
            KeyStatus::Unlisted(key) if is_script_name(key) => Severity::Error,
            // Data may be put in the bucket by other means.
            KeyStatus::Unlisted(key) if key.starts_with(&local.base.prefix) || !is_whole(fetch) => Severity::Warning,
            KeyStatus::Obsolete(_) if matches!(fetch.url.first(), Some(Piece::Text(_))) => Severity::Error,
            KeyStatus::Obsolete(_) => Severity::Warning,
            _ => return None,
        };
        Some(unavailable(text.name, &place, text.site(&fetch.span), local)?.severity(severity))
    });
    judged.collect()
}

fn is_whole(fetch: &Fetch) -> bool {
    !fetch.url.contains(&Piece::Unknown { default: None })
}

fn unavailable(script: &str, place: &KeyStatus, site: Site, local: &LocalManifest) -> Option<Finding> {
    match place {
        KeyStatus::Unlisted(key) => {
            let message = format!("`{script}` fetches `{key}`, which the manifest does not publish");
            Some(Finding::new(Rule::UnpublishedHelper, site, message, local.inventory.advice(key)))
        }
        KeyStatus::Obsolete(key) => {
            let message = format!("`{script}` fetches `{key}`, which the manifest deletes as obsolete");
            let help = "publish it again and take it out of `obsolete_keys`, or stop fetching it";
            Some(Finding::new(Rule::ObsoleteKeyInUse, site, message, help))
        }
        KeyStatus::Listed(_) | KeyStatus::Elsewhere => None,
    }
}

fn items(entry: &ManifestEntry, key: &str) -> Vec<Cursor> {
    entry.at.get(key).map(|list| list.items()).unwrap_or_default()
}
