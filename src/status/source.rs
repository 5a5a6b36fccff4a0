//! The published folders that deployed actions are in, and what their manifests say about a script.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use indexmap::IndexMap;

use crate::manifest::{AwsScript, OWN_FOLDER, Pinned, Published};
use crate::model::{Content, Finding, Folder, Location, Object, Rule, Severity, Version};
use crate::publish::{FolderIndex, progress};
use crate::store::{Address, KeyVersions, ObjectStore, S3};

/// Every folder that may be a source, whether or not anything was published there.
pub struct Sources(IndexMap<Folder, Source>);

pub struct Source {
    pub folder: Folder,
    index: FolderIndex,
    /// What its manifest and its releases record, by content key.
    records: HashMap<String, Vec<Pinned>>,
    /// Whether an action is pinned to one of its content keys, so that it must be a source.
    has_pins: bool,
    /// `None` if they were not listed.
    versions: Option<BTreeMap<String, KeyVersions>>,
}

impl Sources {
    pub async fn read(s3: &Rc<S3>, locations: impl Iterator<Item = &Location>) -> Self {
        // For each folder: whether it is named by its HTTPS URL, and whether it has pins.
        let mut wanted = IndexMap::<Folder, (bool, bool)>::new();
        for location in locations {
            let Some(object) = location.object() else { continue };
            for folder in possible_sources(object) {
                let (is_https, has_pins) = wanted.entry(folder).or_default();
                *is_https |= matches!(location, Location::S3Https(_));
                *has_pins |= Content::at(object).is_some();
            }
        }
        let reads = wanted.into_iter().map(async |(folder, (is_https, has_pins))| {
            let address = if is_https { Address::Https(folder.clone()) } else { Address::S3(folder.clone()) };
            let store = ObjectStore::new(s3, address);
            let index = FolderIndex::read(&store).await;
            let versions = if has_pins { store.list_versions(OWN_FOLDER).await.ok() } else { None };
            let mut records = HashMap::<_, Vec<_>>::new();
            for manifest in index.manifest.iter().chain(index.releases.values()) {
                for record in manifest.published.records() {
                    records.entry(record.content().content_key()).or_default().push(record);
                }
            }
            (folder.clone(), Source { folder, index, records, has_pins, versions })
        });
        Self(progress::all("Reading sources", reads).await.into_iter().collect())
    }

    /// The innermost published folder that an object is in.
    pub fn containing(&self, object: &Object) -> Option<&Source> {
        let mut sources = possible_sources(object).into_iter().filter_map(|folder| self.0.get(&folder));
        sources.find(|source| source.has_pins || source.index.manifest.is_some())
    }

    /// What could not be read of the folders that are sources.
    ///
    /// A node reads no manifest, so one that has gone is no error. One that is denied leaves the helpers unchecked.
    pub fn into_findings(self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for Source { index, has_pins, .. } in self.0.into_values() {
            let is_source = has_pins || index.manifest.is_some();
            for finding in index.findings.into_iter().filter(|finding| is_source || finding.outage) {
                let is_unread = finding.rule == Rule::UnreadableObject;
                let severity = if is_unread { finding.severity } else { finding.severity.min(Severity::Warning) };
                findings.push(finding.severity(severity));
            }
        }
        findings
    }
}

/// The folder that a content key names. For a plain key, every folder above it, innermost first.
fn possible_sources(object: &Object) -> Vec<Folder> {
    if let Some((folder, _)) = Content::at(object) {
        return vec![folder];
    }
    if AwsScript::at(&object.to_string()).is_some() {
        return Vec::new();
    }
    let ends = object.key.rmatch_indices('/').map(|(slash, _)| slash + 1).chain([0]);
    ends.map(|end| Folder { bucket: object.bucket.clone(), prefix: object.key[..end].into() }).collect()
}

impl Source {
    /// Its releases, oldest first.
    fn releases(&self) -> Vec<(&Version, &Published)> {
        let mut releases: Vec<_> =
            self.index.releases.iter().map(|(version, file)| (version, &file.published)).collect();
        releases.sort_by_cached_key(|(version, _)| numbers_in(version));
        releases
    }

    /// What was published last. A folder that `mirror --release` has filled has only releases.
    pub fn latest(&self) -> Option<&Published> {
        match &self.index.manifest {
            Some(manifest) => Some(&manifest.published),
            None if self.index.findings.is_empty() => self.releases().pop().map(|(_, release)| release),
            None => None,
        }
    }

    /// Each record of the script or body with these bytes and this file name. The latest manifest's come first.
    pub fn records_of(&self, content: &Content) -> &[Pinned] {
        self.records.get(&content.content_key()).map_or(&[], Vec::as_slice)
    }

    pub fn releases_with(&self, content: &Content) -> Vec<String> {
        let releases = self.releases().into_iter().filter(|(_, release)| release.pins(content));
        releases.map(|(version, _)| version.to_string()).collect()
    }

    /// Whether a version of a content key is its current one. `None` if the versions were not listed.
    pub fn is_current_version(&self, content: &Content, version_id: &str) -> Option<bool> {
        let versions = self.versions.as_ref()?.get(&content.content_key())?;
        Some(versions.markers.is_empty() && versions.ids.first()? == version_id)
    }
}

/// The numbers in a version, by which 1.10.0 comes after 1.9.0.
fn numbers_in(version: &str) -> Vec<u64> {
    version.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect()
}
