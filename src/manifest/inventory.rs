//! Tells which published key a URL means, even when parts of the URL are not known.

use std::collections::{HashMap, HashSet};

use super::published::OWN_FOLDER;
use crate::model::{Folder, Key, Location, Object, file_name};
use crate::template::PartialText;
use crate::template::suggest::closest;

/// The keys that a manifest publishes or deletes.
pub struct Inventory {
    /// Each folder where keys are found, and how the keys found there start.
    folders: Vec<(Folder, String)>,
    /// Whether each key is obsolete.
    keys: HashMap<Key, bool>,
    by_file: HashMap<String, Vec<Key>>,
    /// Every way that the folder of a key can end, such as `/scripts`.
    folder_ends: HashSet<String>,
}

/// What a manifest says about the key that a URL names.
#[derive(Debug, PartialEq, Eq)]
pub enum KeyStatus {
    Listed(Key),
    Obsolete(Key),
    /// In this bucket, under no listed key. It holds as much of the key as is known.
    Unlisted(String),
    /// In another bucket, or too little is known to tell.
    Elsewhere,
}

/// The S3 object that a partly known URL names.
pub struct PartialObject {
    /// `None` if the bucket is an unknown part.
    pub bucket: Option<String>,
    /// As much of the key as stands before its first unknown part.
    pub key_start: String,
}

impl PartialObject {
    /// `None` for a URL that is not known to be in S3, or whose bucket's name is only partly known.
    pub fn at(url: &PartialText) -> Option<Self> {
        const STAND_IN: &str = "unknown-part";
        let Object { bucket, key } = Location::parse(&url.url_filled_with(STAND_IN)).ok()?.object()?.clone();
        let bucket = match bucket.as_str() {
            STAND_IN => None,
            name if name.contains(STAND_IN) => return None,
            _ => Some(bucket),
        };
        Some(Self { bucket, key_start: key.split(STAND_IN).next().unwrap_or_default().into() })
    }

    pub fn is_in(&self, folder: &Folder) -> bool {
        self.bucket.as_ref() == Some(&folder.bucket) && self.key_start.starts_with(&folder.prefix)
    }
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

    pub fn status_of(&self, url: &PartialText) -> KeyStatus {
        let Some(known) = url.as_known() else { return self.status_by_end(url) };
        match Location::parse(known) {
            Ok(Location::S3(object) | Location::S3Https(object)) => self.status_of_object(&object),
            Ok(Location::Web(_)) | Err(_) => KeyStatus::Elsewhere,
        }
    }

    /// Whether a URL may be in this bucket, and too little is known about it to tell which key it names.
    pub fn is_undecided(&self, url: &PartialText) -> bool {
        url.as_known().is_none()
            && (url.starts_with_unknown() || self.may_be_in_bucket(url))
            && !url.contains(OWN_FOLDER)
            && self.status_of(url) == KeyStatus::Elsewhere
    }

    fn status_of_object(&self, object: &Object) -> KeyStatus {
        if !self.has_bucket(&object.bucket) || object.key.contains(OWN_FOLDER) {
            return KeyStatus::Elsewhere;
        }
        for (folder, start) in &self.folders {
            if let Some(relative) = folder.relative(object)
                && let Some(status) = self.find(&format!("{start}{relative}"))
            {
                return status;
            }
        }
        KeyStatus::Unlisted(object.key.clone())
    }

    /// The status of a key under `base`, if it is known there. A companion goes with its file.
    pub fn find(&self, key: &str) -> Option<KeyStatus> {
        let (key, obsolete) =
            self.keys.get_key_value(key).or_else(|| self.keys.get_key_value(key.strip_suffix(".sha256")?))?;
        Some(if *obsolete { KeyStatus::Obsolete(key.clone()) } else { KeyStatus::Listed(key.clone()) })
    }

    fn has_bucket(&self, bucket: &str) -> bool {
        self.folders.iter().any(|(folder, _)| folder.bucket == bucket)
    }

    fn may_be_in_bucket(&self, url: &PartialText) -> bool {
        PartialObject::at(url).is_some_and(|object| object.bucket.is_none_or(|bucket| self.has_bucket(&bucket)))
    }

    fn base_prefix(&self) -> &str {
        self.folders.last().map_or("", |(folder, _)| &folder.prefix)
    }

    /// Goes by how a partly known URL ends. An unknown bucket counts as this one only if that end is in one of its
    /// folders.
    fn status_by_end(&self, url: &PartialText) -> KeyStatus {
        let in_bucket = self.may_be_in_bucket(url);
        if !(in_bucket || url.starts_with_unknown()) || url.known_end().contains(OWN_FOLDER) {
            return KeyStatus::Elsewhere;
        }
        let end = format!("/{}", end_of_path(url).trim_start_matches('/'));
        let same_file = self.by_file.get(file_name(&end)).into_iter().flatten();
        let matching = same_file.filter(|key| format!("/{}{key}", self.base_prefix()).ends_with(&end));
        // A listed key is preferred to an obsolete one.
        if let Some(key) = matching.min_by_key(|key| (self.keys[*key], *key))
            && let Some(status) = self.find(key)
        {
            return status;
        }
        let in_our_folder = end.rsplit_once('/').is_some_and(|(folder, _)| self.folder_ends.contains(folder));
        if !in_bucket || !in_our_folder || end.ends_with('/') {
            return KeyStatus::Elsewhere;
        }
        self.find(&end[1..]).unwrap_or_else(|| KeyStatus::Unlisted(end[1..].into()))
    }

    /// What to do about a key that is not listed.
    pub fn advice(&self, unlisted: &str) -> String {
        let file = closest(file_name(unlisted), self.by_file.keys().map(String::as_str));
        let similar = file.and_then(|file| self.by_file[file].iter().filter(|key| !self.keys[*key]).min());
        let base = self.base_prefix();
        let add = "add an entry for it to the manifest, and publish";
        similar.map_or(add.into(), |key| format!("did you mean `{base}{key}`? If not, {add}"))
    }
}

/// The known end of a URL's path. What follows an unknown part of the host is no part of it.
fn end_of_path(url: &PartialText) -> String {
    if let Some((_, after_scheme)) = url.split_once("://")
        && let Some((_, path)) = after_scheme.split_once("/")
    {
        return path.known_end().into();
    }
    url.known_end().into()
}
