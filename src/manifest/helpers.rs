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

    /// All that an entry fetches, to any depth.
    pub fn helpers<'a>(&'a self, entry: &'a Entry) -> Vec<&'a Entry> {
        let (mut found, mut seen, mut next) = (vec![entry], HashSet::from([&entry.stated.key]), 0);
        while let Some(&script) = found.get(next) {
            let fetches = script.analysis().into_iter().flat_map(|analysis| &analysis.fetches);
            let read = fetches.filter_map(|fetch| match self.place_of(fetch) {
                Place::Listed(key) => self.entry(&key),
                _ => None,
            });
            let stated = script.stated.fetches.iter().filter_map(|key| self.entry(key));
            found.extend(read.chain(stated).filter(|helper| seen.insert(&helper.stated.key)));
            next += 1;
        }
        found.split_off(1)
    }
}
