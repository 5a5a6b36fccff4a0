//! What keeps a release as it was: the rules `release-conflict`, `obsolete-key-in-use` and `changed-helper`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::about;
use super::bundle::Bundle;
use super::survey::Survey;
use crate::manifest::{Published, manifest_key};
use crate::model::{Finding, PublishedScript, Rule, Version};

type Released = BTreeMap<Version, Published>;

pub fn findings(bundle: &Bundle, survey: &Survey, released: &Released) -> Vec<Finding> {
    [conflicts(bundle, survey, released), obsolete_in_use(bundle, released), changed_helpers(bundle, survey, released)]
        .concat()
}

fn conflicts(bundle: &Bundle, survey: &Survey, released: &Released) -> Vec<Finding> {
    let conflicts = bundle.releases.iter().filter_map(|(version, new)| {
        // If the release itself has gone, the manifest that was published with it still tells what it held.
        let twin = survey.previous.as_ref().filter(|previous| previous.version.as_ref() == Some(version));
        let fault = match released.get(version).or(twin) {
            Some(old) => format!("is already published, and differs in {}", differences(old, &new.published)?),
            None if survey.releases.get(version)?.exists() => "is already there, and cannot be read".into(),
            None => return None,
        };
        let key = manifest_key(Some(version));
        Some(match bundle.local.and_then(|local| local.at.get("version")) {
            Some(at) => {
                let help = "raise `version`, since a release never changes";
                Finding::new(Rule::ReleaseConflict, &at, format!("release {version} {fault}"), help)
            }
            None => about(Rule::ReleaseConflict, &bundle.home, &key, fault, "mirror to a folder of its own"),
        })
    });
    conflicts.map(Finding::blocking).collect()
}

/// The scripts and specs that differ, if any do.
fn differences(old: &Published, new: &Published) -> Option<String> {
    const SHOWN: usize = 5;
    let (before, after) = (promises(old), promises(new));
    let changed = before.keys().chain(after.keys()).filter(|part| before.get(*part) != after.get(*part));
    let old_helpers: BTreeMap<_, _> = old.helpers().map(|(helper, _)| (&helper.key, helper.sha256)).collect();
    let helpers = new.helpers().filter(|(new, _)| old_helpers.get(&new.key).is_some_and(|old| *old != new.sha256));
    let all: BTreeSet<_> = changed.cloned().chain(helpers.map(|(helper, _)| format!("`{}`", helper.key))).collect();
    let more = (all.len() > SHOWN).then(|| format!("{} more", all.len() - SHOWN));
    (!all.is_empty()).then(|| all.into_iter().take(SHOWN).chain(more).collect::<Vec<_>>().join(", "))
}

/// What its author stated. What was inferred from a script is left out, as a later version may infer more.
fn promises(release: &Published) -> BTreeMap<String, Option<Value>> {
    let scripts = release.scripts.iter().map(|script| {
        let contract = script.contract.clone().filter(|contract| !contract.inferred);
        let stated = PublishedScript { helpers: Vec::new(), contract, ..PublishedScript::clone(script) };
        (format!("`{}`", script.key), serde_json::to_value(stated).ok())
    });
    let specs = release.specs.iter().map(|(name, spec)| (format!("the spec `{name}`"), spec.get().parse().ok()));
    scripts.chain(specs).collect()
}

fn obsolete_in_use(bundle: &Bundle, released: &Released) -> Vec<Finding> {
    let in_use = bundle.obsolete.iter().filter_map(|(spot, site)| {
        let url = spot.url();
        let user = released.iter().find_map(|(version, release)| {
            let (_, script) = release.helpers().find(|(helper, _)| bundle.home.url(&helper.key) == url)?;
            Some(format!("`{script}` of release {version} fetches it"))
        });
        let is_written = || bundle.items.iter().any(|item| spot.key == item.spot.key && item.spot.url() == url);
        let user = user.or_else(|| is_written().then(|| "it is the companion of a script that is published".into()))?;
        let message = format!("{url} is obsolete, but {user}");
        Some(Finding::new(Rule::ObsoleteKeyInUse, site, message, "take it out of `obsolete_keys`").blocking())
    });
    in_use.collect()
}

/// A helper is fetched from its plain key, so its new bytes reach pinned scripts too.
fn changed_helpers(bundle: &Bundle, survey: &Survey, released: &Released) -> Vec<Finding> {
    let Some((local, previous)) = bundle.local.zip(survey.previous.as_ref()) else { return Vec::new() };
    let helpers: BTreeMap<_, _> = previous.helpers().collect();
    let changed = helpers.into_iter().filter_map(|(helper, script)| {
        let entry = local.entry_in_project(&helper.key).filter(|entry| !entry.stated.expand)?;
        let ignored = entry.stated.ignore.iter().any(|ignore| ignore.rule == Rule::ChangedHelper.id());
        if ignored || entry.digest == helper.sha256 {
            return None;
        }
        let users = released.iter().filter(|(_, release)| release.helpers().any(|(other, _)| other == helper));
        let versions: Vec<_> = users.map(|(version, _)| &**version).collect();
        let releases = if versions.is_empty() { String::new() } else { format!(", as in {}", versions.join(", ")) };
        let message = format!("`{}` changes, and the published `{script}` fetches it{releases}", helper.key);
        let help = "keep it fit for the scripts that are deployed, or publish the new one under another key";
        let note = "a helper is not pinned, so new nodes of deployed stacks get the new bytes at once";
        Some(Finding::new(Rule::ChangedHelper, &entry.at, message, help).note(note))
    });
    changed.collect()
}
