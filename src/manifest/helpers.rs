//! Which of the manifest's files a script fetches.

use std::collections::HashSet;

use super::entry::Entry;
use super::inventory::{GAP, Place};
use super::local::Local;
use crate::shell::{Fetch, Piece};

impl Local {
    /// Where a fetch leads: by what is certain if that names a key, or else by its variables' defaults.
    pub fn place_of(&self, fetch: &Fetch) -> Place {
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
            (certain @ (Place::Listed(_) | Place::Obsolete(_)), _) | (certain, Place::Elsewhere) => certain,
            (_, likely) => likely,
        }
    }

    /// What an entry fetches itself, by its text or its `fetches`.
    pub fn fetched_by<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = &'a Entry> {
        let fetches = entry.analysis().into_iter().flat_map(|analysis| &analysis.fetches);
        let read = fetches.filter_map(|fetch| match self.place_of(fetch) {
            Place::Listed(key) => self.entry(&key),
            _ => None,
        });
        read.chain(entry.stated.fetches.iter().filter_map(|key| self.entry(key)))
    }

    /// All that an entry fetches, to any depth.
    pub fn helpers<'a>(&'a self, entry: &'a Entry) -> Vec<&'a Entry> {
        let (mut found, mut seen, mut next) = (vec![entry], HashSet::from([&entry.stated.key]), 0);
        while let Some(&script) = found.get(next) {
            found.extend(self.fetched_by(script).filter(|helper| seen.insert(&helper.stated.key)));
            next += 1;
        }
        found.split_off(1)
    }
}
