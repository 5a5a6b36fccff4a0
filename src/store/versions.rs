//! What a listing of versions says about each key.

use std::collections::BTreeMap;

use aws_sdk_s3::types::{DeleteMarkerEntry, ObjectVersion};

/// The versions of a key that has at least one.
#[derive(Default)]
pub struct KeyVersions {
    /// Their ids, newest first. One that was written while the bucket kept no versions has the id `null`.
    pub ids: Vec<String>,
    /// The ids of the delete markers that hide the newest. It comes back when they are removed.
    pub markers: Vec<String>,
}

impl KeyVersions {
    /// Sorts the entries of a listing by their keys, which are made relative to `prefix`.
    pub(super) fn by_key(
        prefix: &str,
        versions: &[ObjectVersion],
        markers: &[DeleteMarkerEntry],
    ) -> BTreeMap<String, Self> {
        let (mut by_key, mut newest) = (BTreeMap::<_, Self>::new(), BTreeMap::new());
        for version in versions {
            if let (Some(key), Some(id)) = (version.key(), version.version_id()) {
                // S3 lists the newest version of a key first.
                newest.entry(key).or_insert(version);
                by_key.entry(key).or_default().ids.push(id.into());
            }
        }
        for marker in markers {
            let (Some(key), Some(id)) = (marker.key(), marker.version_id()) else { continue };
            let Some(version) = newest.get(key) else { continue };
            // Times have whole seconds, so a marker just under the version may count too. Removing it does no harm.
            if version.is_latest != Some(true) && marker.last_modified >= version.last_modified {
                by_key.entry(key).or_default().markers.push(id.into());
            }
        }
        by_key.into_iter().filter_map(|(key, versions)| Some((key.strip_prefix(prefix)?.into(), versions))).collect()
    }

    /// The ids that a pin may name, and that are no longer the newest.
    pub fn outdated(&self) -> impl Iterator<Item = &String> {
        self.ids.iter().skip(1).filter(|id| *id != "null")
    }
}
