//! Holds a published folder against its manifest and releases. It only reads.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::index::{Claim, Index, Purpose};
use super::{about, progress};
use crate::limits;
use crate::manifest::manifest_key;
use crate::model::{Digest, Finding, Report, Rule, Severity};
use crate::store::{Expiry, ObjectStore, StoreError};

pub struct Verified {
    pub report: Report,
    /// How many objects are missing, changed or could not be read.
    pub broken: usize,
}

/// What is at each key, and whatever the reader kept of its bytes.
pub type Found<T> = BTreeMap<String, Result<(Digest, T), StoreError>>;

pub async fn verify(shelf: &ObjectStore) -> Verified {
    let (index, expiries) = futures::join!(Index::read(shelf), shelf.expiries());
    let claims = index.claims();
    let found = fetch(shelf, &claims, |bytes| bytes.len()).await;

    let manifests = index.manifest.iter().map(|manifest| (None, manifest));
    let manifests = manifests.chain(index.releases.iter().map(|(version, release)| (Some(version), release)));
    let mut sizes: Vec<_> = manifests.map(|(version, read)| (manifest_key(version), read.bytes.len())).collect();
    let objects = sizes.len() + found.len();
    sizes.extend(found.iter().filter_map(|(key, found)| Some((key.clone(), found.as_ref().ok()?.1))));

    let mut findings = [index.findings, judge(shelf, &claims, &found)].concat();
    if objects > 0 {
        findings.extend(expiring(shelf, expiries, &sizes));
    }
    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error);
    let broken = errors.map(|finding| finding.site.span.file_name()).collect::<HashSet<_>>().len();
    Verified { report: Report { objects, bucket_checked: true, ..Report::of(findings) }, broken }
}

pub async fn fetch<T>(shelf: &ObjectStore, claims: &[Claim], keep: impl Fn(Vec<u8>) -> T) -> Found<T> {
    let keys: BTreeSet<_> = claims.iter().map(|claim| &claim.key).collect();
    let reads = keys.into_iter().map(async |key| {
        let bytes = shelf.get(key, limits::FETCHED_BYTES).await.map(|found| found.fetched.bytes);
        (key.clone(), bytes.map(|bytes| (Digest::of(&bytes), keep(bytes))))
    });
    progress::all("Reading", reads).await.into_iter().collect()
}

/// An object that is gone or tampered with is reported once, whatever needs it.
pub fn judge<'a, T>(
    shelf: &ObjectStore,
    claims: impl IntoIterator<Item = &'a Claim>,
    found: &Found<T>,
) -> Vec<Finding> {
    let mut broken = HashSet::new();
    let findings = claims.into_iter().filter_map(|claim| {
        let finding = judge_one(shelf, claim, found.get(&claim.key)?.as_ref().map(|(digest, _)| *digest))?;
        let is_new = match finding.severity {
            Severity::Error => broken.insert(&claim.key),
            _ => !broken.contains(&claim.key),
        };
        is_new.then_some(finding)
    });
    findings.collect()
}

fn judge_one(
    shelf: &ObjectStore,
    Claim { key, digest, purpose }: &Claim,
    found: Result<Digest, &StoreError>,
) -> Option<Finding> {
    let help = match purpose {
        Purpose::Pinned(None) | Purpose::Plain | Purpose::Companion => {
            "run `pcs-lifecycle publish`, or `mirror`, again"
        }
        _ => "publish again, which undoes a deletion in a versioned bucket, or publish the revision that had it",
    };
    let finding = match (found, purpose) {
        (Ok(found), _) if found == *digest => return None,
        (Ok(_), Purpose::Helper(version)) => {
            let fault = format!("has changed since release {version}, whose scripts fetch it");
            let help = "make sure that those scripts work with it; give a helper a new key when they would not";
            return Some(about(Rule::ChangedHelper, shelf, key, fault, help));
        }
        (Ok(found), _) => {
            let fault = format!("has the SHA-256 {}, but {} was published", found.short(), digest.short());
            about(Rule::StaleObject, shelf, key, fault, help)
        }
        (Err(fault @ StoreError::Missing), _) => about(Rule::MissingObject, shelf, key, fault, help),
        (Err(fault), _) => unreadable(shelf, key, fault),
    };
    Some(match purpose {
        Purpose::Pinned(None) => finding.note("new nodes that are pinned to it would fail to boot"),
        Purpose::Pinned(Some(version)) => finding.note(format!("release {version} is pinned to it")),
        Purpose::Earlier => finding.note("stacks that were deployed from an earlier publish may be pinned to it"),
        Purpose::Helper(version) => finding.note(format!("scripts of release {version} fetch it")),
        Purpose::Companion if !finding.outage => finding.severity(Severity::Warning).note("no pin depends on it"),
        Purpose::Companion | Purpose::Plain => finding,
    })
}

pub fn unreadable(shelf: &ObjectStore, key: &str, fault: &StoreError) -> Finding {
    let help = match fault {
        StoreError::Denied { .. } => {
            "allow s3:GetObject; it may also be missing, which S3 tells only with s3:ListBucket"
        }
        StoreError::Archived => "restore it, and keep lifecycle rules from archiving this folder",
        StoreError::TooLarge => "publish again, which replaces it",
        _ => "put that right, and try again",
    };
    let finding = about(Rule::UnreadableObject, shelf, key, fault, help);
    if matches!(fault, StoreError::Unreachable(_)) { finding.outage() } else { finding }
}

fn expiring(shelf: &ObjectStore, expiries: Result<Vec<Expiry>, StoreError>, sizes: &[(String, usize)]) -> Vec<Finding> {
    let expiries = match expiries {
        Ok(expiries) => expiries,
        Err(fault) => {
            let fault = format!("may have lifecycle rules that delete it: their configuration {fault}");
            let help = "allow s3:GetLifecycleConfiguration, or ask the bucket's owner";
            return vec![about(Rule::ExpiringObject, shelf, "", fault, help).severity(Severity::Note)];
        }
    };
    let findings = expiries.iter().filter_map(|expiry @ Expiry { id, verb, when, .. }| {
        let mut covered = sizes.iter().filter(|(key, size)| expiry.covers(key, *size));
        let ((example, _), count) = (covered.next()?, covered.count() + 1);
        let fault = format!("is under the lifecycle rule `{id}`, which {verb} {count} of its objects {when}");
        let finding =
            about(Rule::ExpiringObject, shelf, "", fault, "give the rule a prefix that leaves this folder out");
        Some(finding.note(format!("one is `{example}`; publishing does not renew an object that is unchanged")))
    });
    findings.collect()
}
