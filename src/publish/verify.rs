//! Checks a published folder against its manifest and releases. It only reads.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::index::{ExpectedObject, FolderIndex, ObjectRole};
use super::object_ref::ObjectRef;
use super::progress;
use crate::limits;
use crate::manifest::{OWN_FOLDER, manifest_key};
use crate::model::{Content, Family, Fetched, Finding, Report, Rule, Severity, Unchecked};
use crate::store::{ExpiryRule, KeyVersions, ObjectStore, ReadOptions, StoreError};

/// `publish` has neither the bytes nor the versions of a helper that the manifest no longer lists.
pub(super) const PUT_HELPER_BACK: &str =
    "put it back: remove its delete marker, or upload it from a revision that had it";

/// What came of reading each key.
pub type FoundObjects = BTreeMap<String, Result<Fetched, StoreError>>;

/// Reads every object that a folder should hold, the versions of its content keys, and the bucket's lifecycle rules.
pub async fn verify(store: &ObjectStore) -> Report {
    let (index, expiry_rules, versions) =
        futures::join!(FolderIndex::read(store), store.expiry_rules(), store.list_versions(OWN_FOLDER));
    let expected = index.expected_objects();
    let found = read_objects(store, &expected).await;

    let mut sizes = Vec::new();
    if let Some(manifest) = &index.manifest {
        sizes.push((manifest_key(None), manifest.bytes.len()));
    }
    for (version, release) in &index.releases {
        sizes.push((manifest_key(Some(version)), release.bytes.len()));
    }
    let objects = sizes.len() + found.len();
    for (key, result) in &found {
        if let Ok(object) = result {
            sizes.push((key.clone(), object.size));
        }
    }

    let mut findings = index.findings;
    findings.extend(compare(store, &expected, &found));
    if objects > 0 {
        findings.extend(check_expiry(store, expiry_rules, &sizes));
        findings.extend(check_versions(store, versions, &found));
    }
    Report { objects, bucket_checked: true, ..Report::of(findings) }
}

/// Hashes each expected key once.
pub async fn read_objects(store: &ObjectStore, expected: &[ExpectedObject]) -> FoundObjects {
    let read = async |key: &str| Ok(store.get(key, ReadOptions::digest(limits::FETCHED_BYTES)).await?.fetched);
    let keys: BTreeSet<_> = expected.iter().map(|object| object.key.clone()).collect();
    let results = progress::all("Reading", keys.iter().map(|key| read(key))).await;
    keys.into_iter().zip(results).collect()
}

/// A finding for each object that is not as expected. Once a key has an error, nothing more is said about it.
pub fn compare<'a>(
    store: &ObjectStore,
    expected: impl IntoIterator<Item = &'a ExpectedObject>,
    found: &FoundObjects,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut broken = HashSet::new();
    for object in expected {
        if !broken.contains(&object.key)
            && let Some(result) = found.get(&object.key)
            && let Some(finding) = compare_one(store, object, result)
        {
            if finding.severity == Severity::Error {
                broken.insert(&object.key);
            }
            findings.push(finding);
        }
    }
    findings
}

fn compare_one(store: &ObjectStore, expected: &ExpectedObject, found: &Result<Fetched, StoreError>) -> Option<Finding> {
    let object = ObjectRef::new(store, &expected.key);
    let help = match expected.role {
        ObjectRole::CurrentPin | ObjectRole::Plain | ObjectRole::Companion => {
            "run `pcs-lifecycle publish`, or `mirror`, again"
        }
        ObjectRole::EarlierHelper => "put it back, or make sure with `pcs-lifecycle status` that no group needs it",
        ObjectRole::ReleaseHelper(_) => PUT_HELPER_BACK,
        ObjectRole::ReleasePin(_) | ObjectRole::EarlierPin => {
            "publish again, which undoes a deletion in a versioned bucket; or publish the revision that had it, and \
             then the newest"
        }
    };
    let finding = match (found, &expected.role) {
        (Ok(found), _) if found.digest == expected.digest => return None,
        (Ok(_), ObjectRole::EarlierHelper) => return None,
        (Ok(_), ObjectRole::ReleaseHelper(version)) => {
            let changed = format!("has changed since release {version}, whose scripts fetch it");
            let help = "make sure that those scripts work with it; give a helper a new key when they would not";
            return Some(object.finding(Rule::ChangedHelper, changed, help));
        }
        (Ok(found), _) => {
            let changed =
                format!("has the SHA-256 {}, but {} was published", found.digest.short(), expected.digest.short());
            object.finding(Rule::StaleObject, changed, help)
        }
        (Err(error @ StoreError::Missing), _) => Finding { help: help.into(), ..object.unreadable(error) },
        (Err(error), _) => object.unreadable(error),
    };
    Some(match &expected.role {
        ObjectRole::CurrentPin => finding.note("new nodes that are pinned to it would fail to boot"),
        ObjectRole::ReleasePin(version) => finding.note(format!("release {version} is pinned to it")),
        ObjectRole::EarlierPin => finding.note("stacks that were deployed from an earlier publish may be pinned to it"),
        ObjectRole::ReleaseHelper(version) => finding.note(format!("scripts of release {version} fetch it")),
        // It may have been deleted on purpose, once no stack needed it.
        ObjectRole::EarlierHelper if !finding.outage => {
            finding.severity(Severity::Warning).note("a script of an earlier publish fetches it")
        }
        ObjectRole::Companion if !finding.outage => finding.severity(Severity::Warning).note("no pin depends on it"),
        ObjectRole::Companion | ObjectRole::Plain | ObjectRole::EarlierHelper => finding,
    })
}

/// A finding for each intact content key that has been written again, or a note if its versions are unknown.
fn check_versions(
    store: &ObjectStore,
    listed: Result<BTreeMap<String, KeyVersions>, StoreError>,
    found: &FoundObjects,
) -> Vec<Finding> {
    let is_pin =
        |key: &str, object: &Fetched| Content::of_content_key(key).is_some_and(|it| it.sha256 == object.digest);
    let mut pins = Vec::new();
    for (key, result) in found {
        if result.as_ref().is_ok_and(|object| is_pin(key, object) && object.version_id.is_some()) {
            pins.push(key);
        }
    }
    let listed = match listed {
        Ok(listed) => listed,
        Err(_) if pins.is_empty() => return Vec::new(),
        Err(error) => {
            let unknown = format!("may have content keys that were written again: the list of its versions {error}");
            let finding =
                ObjectRef::new(store, OWN_FOLDER).finding(Rule::FragilePin, unknown, "allow s3:ListBucketVersions");
            let unchecked =
                Unchecked::new("the versions of the content keys", "they could not be listed", &[Family::Bucket]);
            return vec![finding.severity(Severity::Note).not_checked(unchecked)];
        }
    };
    let mut findings = Vec::new();
    for key in pins {
        let Some(outdated) = listed.get(key).and_then(|versions| versions.outdated().last()) else { continue };
        let what = format!("has been written again, so stacks may be pinned to an old version, such as {outdated}");
        let help = "update the stacks that `pcs-lifecycle status` shows as behind, then delete the old versions";
        let note = "a lifecycle rule can expire an old version, and the next update drains the groups that pin it";
        findings.push(ObjectRef::new(store, key).finding(Rule::FragilePin, what, help).note(note));
    }
    findings
}

/// A finding for each lifecycle rule that covers one of the objects in `sizes`, or a note if the rules are unknown.
fn check_expiry(
    store: &ObjectStore,
    rules: Result<Vec<ExpiryRule>, StoreError>,
    sizes: &[(String, usize)],
) -> Vec<Finding> {
    let folder = ObjectRef::new(store, "");
    let rules = match rules {
        Ok(rules) => rules,
        Err(error) => {
            let unknown = format!("may have lifecycle rules that delete it: their configuration {error}");
            let help = "allow s3:GetLifecycleConfiguration, or ask the bucket's owner";
            let unchecked = Unchecked::new("the bucket's lifecycle rules", "they could not be read", &[Family::Bucket]);
            return vec![
                folder.finding(Rule::ExpiringObject, unknown, help).severity(Severity::Note).not_checked(unchecked),
            ];
        }
    };
    let mut findings = Vec::new();
    for rule in &rules {
        let covered: Vec<_> = sizes.iter().filter(|(key, size)| rule.covers(key, *size)).collect();
        let Some((example, _)) = covered.first() else { continue };
        let ExpiryRule { id, verb, when, .. } = rule;
        let effect =
            format!("is under the lifecycle rule `{id}`, which {verb} {} of its objects {when}", covered.len());
        let help = "give the rule a prefix that leaves this folder out";
        let note = format!("one is `{example}`; publishing does not renew an object that is unchanged");
        findings.push(folder.finding(Rule::ExpiringObject, effect, help).note(note));
    }
    findings
}
