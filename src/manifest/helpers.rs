//! Which of the manifest's files a script fetches.

use std::collections::HashSet;

use super::entry::ManifestEntry;
use super::inventory::{GAP, KeyStatus};
use super::local::LocalManifest;
use crate::shell::{Fetch, Piece};

impl LocalManifest {
    /// Where a fetch leads: by what is certain if that names a key, or else by its variables' defaults.
    pub fn place_of(&self, fetch: &Fetch) -> KeyStatus {
        let place = |use_defaults: bool| {
            let pieces = fetch.url.iter().map(|piece| match piece {
                Piece::Text(text) => text.clone(),
                Piece::Unknown { default } => {
                    default.clone().filter(|text| use_defaults && !text.is_empty()).unwrap_or(GAP.into())
                }
            });
            self.inventory.place(&pieces.collect::<String>())
        };
        match (place(false), place(true)) {
            (certain @ (KeyStatus::Listed(_) | KeyStatus::Obsolete(_)), _) | (certain, KeyStatus::Elsewhere) => certain,
            (_, likely) => likely,
        }
    }

    /// What an entry fetches itself, by its text or its `fetches`.
    pub fn fetched_by<'a>(&'a self, entry: &'a ManifestEntry) -> impl Iterator<Item = &'a ManifestEntry> {
        let fetches = entry.analysis().into_iter().flat_map(|analysis| &analysis.fetches);
        let read = fetches.filter_map(|fetch| match self.place_of(fetch) {
            KeyStatus::Listed(key) => self.entry(&key),
            _ => None,
        });
        read.chain(entry.stated.fetches.iter().filter_map(|key| self.entry(key)))
    }

    /// All that an entry fetches, to any depth.
    pub fn helpers<'a>(&'a self, entry: &'a ManifestEntry) -> Vec<&'a ManifestEntry> {
        let (mut found, mut seen, mut next) = (vec![entry], HashSet::from([&entry.stated.key]), 0);
        while let Some(&script) = found.get(next) {
            found.extend(self.fetched_by(script).filter(|helper| seen.insert(&helper.stated.key)));
            next += 1;
        }
        found.split_off(1)
    }
}
