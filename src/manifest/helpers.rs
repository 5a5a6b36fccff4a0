//! Which of the manifest's files a script fetches.

use std::collections::HashSet;

use super::entry::ManifestEntry;
use super::inventory::KeyStatus;
use super::local::LocalManifest;
use crate::shell::{Analysis, Fetch, Piece};
use crate::template::PartialText;

impl LocalManifest {
    /// Where a fetch leads: by what is certain if that names a key, or else by its variables' defaults.
    pub fn status_of_fetch(&self, fetch: &Fetch) -> KeyStatus {
        let certain = self.inventory.status_of(&url_of(fetch, Defaults::Ignored));
        if matches!(certain, KeyStatus::Listed(_) | KeyStatus::Obsolete(_)) {
            return certain;
        }
        match self.inventory.status_of(&url_of(fetch, Defaults::Used)) {
            KeyStatus::Elsewhere => certain,
            likely => likely,
        }
    }

    /// Whether a fetch may be from the bucket, and too little is known about it to tell which key it names.
    pub fn is_undecided(&self, fetch: &Fetch) -> bool {
        self.status_of_fetch(fetch) == KeyStatus::Elsewhere
            && self.inventory.is_undecided(&url_of(fetch, Defaults::Used))
    }

    /// What an entry fetches itself, by its text or its `fetches`.
    pub fn fetched_by<'a>(&'a self, entry: &'a ManifestEntry) -> impl Iterator<Item = &'a ManifestEntry> {
        let read = entry.analysis().into_iter().flat_map(|analysis| self.fetched_in(analysis));
        read.chain(entry.stated.fetches.iter().filter_map(|key| self.entry(key)))
    }

    /// The entries that a script's text fetches.
    pub fn fetched_in(&self, analysis: &Analysis) -> Vec<&ManifestEntry> {
        let entry_of = |fetch| match self.status_of_fetch(fetch) {
            KeyStatus::Listed(key) => self.entry(&key),
            _ => None,
        };
        analysis.fetches.iter().filter_map(entry_of).collect()
    }

    /// All that an entry fetches, to any depth.
    pub fn helpers<'a>(&'a self, entry: &'a ManifestEntry) -> Vec<&'a ManifestEntry> {
        self.with_helpers(vec![entry]).split_off(1)
    }

    /// These entries, and after them all that they fetch, each once.
    pub fn with_helpers<'a>(&'a self, mut found: Vec<&'a ManifestEntry>) -> Vec<&'a ManifestEntry> {
        let (mut seen, mut next) = (HashSet::new(), 0);
        found.retain(|entry| seen.insert(&entry.stated.key));
        while let Some(&script) = found.get(next) {
            found.extend(self.fetched_by(script).filter(|helper| seen.insert(&helper.stated.key)));
            next += 1;
        }
        found
    }
}

/// Whether a variable in a URL counts as the default that the script gives it.
#[derive(Clone, Copy, PartialEq)]
enum Defaults {
    Used,
    Ignored,
}

fn url_of(fetch: &Fetch, defaults: Defaults) -> PartialText {
    let mut url = PartialText::default();
    for piece in &fetch.url {
        match piece {
            Piece::Text(text) => url.push_known(text),
            Piece::Unknown { default: Some(text) } if defaults == Defaults::Used && !text.is_empty() => {
                url.push_known(text)
            }
            Piece::Unknown { .. } => url.push_unknown(""),
        }
    }
    url
}
