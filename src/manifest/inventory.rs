//! Tells which published key a URL means, even when parts of the URL are not known.

use std::collections::{HashMap, HashSet};

use super::published::OWN_FOLDER;
use crate::model::{Folder, Key, Location, Object, file_name};
use crate::template::suggest::closest;

/// Stands in a URL for a part that is not known.
pub const GAP: char = '\0';

pub struct Inventory {
    /// Each folder where keys are found, and how the keys found there start.
    folders: Vec<(Folder, String)>,
    /// Whether each key is obsolete.
    keys: HashMap<Key, bool>,
    by_file: HashMap<String, Vec<Key>>,
    /// Every way that the folder of a key can end, such as `/scripts`.
    folder_ends: HashSet<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum KeyStatus {
    Listed(Key),
    Obsolete(Key),
    /// In this bucket, under no listed key. It holds as much of the key as is known.
    Unlisted(String),
    /// In another bucket, or too little is known to tell.
    Elsewhere,
}

impl Inventory {
    /// Keys are relative to `base`.
    pub fn new(base: Folder, listed: impl Iterator<Item = Key>, obsolete: impl Iterator<Item = Key>) -> Self {
        let keys: HashMap<_, _> = listed.map(|key| (key, false)).chain(obsolete.map(|key| (key, true))).collect();
        let (mut by_file, mut folder_ends) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for key in keys.keys() {
            by_file.entry(file_name(key).to_owned()).or_default().push(key.clone());
            let whole = format!("/{}{key}", base.prefix);
            let folder = whole.rsplit_once('/').map_or("", |(folder, _)| folder);
            folder_ends.extend(folder.match_indices('/').map(|(at, _)| folder[at..].to_owned()));
        }
        Self { folders: vec![(base, String::new())], keys, by_file, folder_ends }
    }

    /// Also finds the keys that start with `start` in another folder.
    pub(super) fn also_at(mut self, folder: Option<Folder>, start: &str) -> Self {
        self.folders.splice(0..0, folder.map(|folder| (folder, start.into())));
        self
    }

    pub fn place(&self, url: &str) -> KeyStatus {
        if let Some((_, tail)) = url.rsplit_once(GAP) {
            return self.place_partly_known(url, tail);
        }
        Location::parse(url)
            .ok()
            .as_ref()
            .and_then(Location::object)
            .map_or(KeyStatus::Elsewhere, |object| self.place_object(object))
    }

    pub fn place_object(&self, object: &Object) -> KeyStatus {
        if !self.has_bucket(&object.bucket) || object.key.contains(OWN_FOLDER) {
            return KeyStatus::Elsewhere;
        }
        let mut keys =
            self.folders.iter().filter_map(|(folder, start)| Some(format!("{start}{}", folder.relative(object)?)));
        keys.find_map(|key| self.find(&key)).unwrap_or_else(|| KeyStatus::Unlisted(object.key.clone()))
    }

    /// The place of a key under `base`, if it is known there. A companion goes with its file.
    pub fn find(&self, key: &str) -> Option<KeyStatus> {
        let (key, obsolete) =
            self.keys.get_key_value(key).or_else(|| self.keys.get_key_value(key.strip_suffix(".sha256")?))?;
        Some(if *obsolete { KeyStatus::Obsolete(key.clone()) } else { KeyStatus::Listed(key.clone()) })
    }

    fn has_bucket(&self, bucket: &str) -> bool {
        self.folders.iter().any(|(folder, _)| folder.bucket == bucket)
    }

    /// Goes by how the URL ends. An unknown bucket counts as this one only if that end is in a folder of ours.
    fn place_partly_known(&self, url: &str, tail: &str) -> KeyStatus {
        const UNKNOWN: &str = "unknown-part";
        let filled = url.replace(GAP, UNKNOWN).replace(&format!(".{UNKNOWN}/"), ".amazonaws.com/");
        let bucket = Location::parse(&filled).ok().and_then(|location| Some(location.object()?.bucket.clone()));
        let in_s3 = bucket.is_some_and(|bucket| bucket == UNKNOWN || self.has_bucket(&bucket));
        if !(in_s3 || url.starts_with(GAP)) || tail.contains(OWN_FOLDER) {
            return KeyStatus::Elsewhere;
        }
        // What follows a gap in the host is no part of the key.
        let path = url.split_once("://").and_then(|(_, rest)| rest.split_once('/')).map(|(_, path)| path);
        let tail = path.filter(|path| !path.contains(GAP)).unwrap_or(tail);
        let end = format!("/{}", tail.trim_start_matches('/'));
        let base = self.folders.last().map_or("", |(folder, _)| &folder.prefix);
        let same_file = self.by_file.get(file_name(&end)).into_iter().flatten();
        let matching = same_file.filter(|key| format!("/{base}{key}").ends_with(&end));
        let in_our_folder = end.rsplit_once('/').is_some_and(|(folder, _)| self.folder_ends.contains(folder));
        match matching.min_by_key(|key| (self.keys[*key], *key)).and_then(|key| self.find(key)) {
            Some(place) => place,
            None if in_s3 && in_our_folder && !end.ends_with('/') => {
                self.find(end.trim_start_matches('/')).unwrap_or_else(|| KeyStatus::Unlisted(end[1..].into()))
            }
            None => KeyStatus::Elsewhere,
        }
    }

    /// What to do about a key that is not listed.
    pub fn advice(&self, unlisted: &str) -> String {
        let file = closest(file_name(unlisted), self.by_file.keys().map(String::as_str));
        let similar = file.and_then(|file| self.by_file[file].iter().filter(|key| !self.keys[*key]).min());
        let base = self.folders.last().map_or("", |(folder, _)| &folder.prefix);
        let add = "add an entry for it to the manifest, and publish";
        similar.map_or(add.into(), |key| format!("did you mean `{base}{key}`? If not, {add}"))
    }
}
