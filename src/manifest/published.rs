//! `manifest.json` and the manifests of releases: a stored format that every later version reads.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::model::{Content, Listing, Name, Version};
use crate::template::Cursor;

/// The highest format that this version reads, and the one that it writes.
const FORMAT: u32 = 1;

/// Where this tool keeps its own objects, under a project's folder.
pub const OWN_FOLDER: &str = "pcs-lifecycle/";

pub fn manifest_key(release: Option<&Version>) -> String {
    release
        .map_or_else(|| format!("{OWN_FOLDER}manifest.json"), |version| format!("{OWN_FOLDER}releases/{version}.json"))
}

/// It names no bucket, no version id and no time, so a copy of the folder works and the same
/// input gives the same bytes. Unknown keys are skipped: only a new `format` changes the meaning.
#[derive(Clone, Serialize, Deserialize)]
pub struct Published {
    pub format: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<Version>,
    pub scripts: Vec<Rc<Listing>>,
    /// Templates and all else, at their plain keys.
    #[serde(default)]
    pub files: Vec<Content>,
    /// `Inline` and `File` bodies, at their content keys.
    #[serde(default)]
    pub bodies: Vec<Content>,
    #[serde(default)]
    pub specs: BTreeMap<Name, Box<RawValue>>,
}

impl Published {
    pub(super) fn new(
        version: Option<Version>,
        scripts: impl Iterator<Item = Listing>,
        files: impl Iterator<Item = Content>,
        specs: &[(Rc<str>, Cursor)],
    ) -> Self {
        let mut scripts: Vec<_> = scripts.map(Rc::new).collect();
        scripts.sort_by(|a, b| a.key.cmp(&b.key));
        let mut files: Vec<_> = files.collect();
        files.sort();
        let raw = |(name, spec): &(Rc<str>, Cursor)| {
            Some((Name::parse(name).ok()?, RawValue::from_string(spec.to_json()).ok()?))
        };
        Self {
            format: FORMAT,
            version,
            scripts,
            files,
            bodies: Vec::new(),
            specs: specs.iter().filter_map(raw).collect(),
        }
    }

    /// The error is what is wrong, as in "the manifest ...", and what to do.
    pub fn parse(bytes: &[u8]) -> Result<Self, (String, &'static str)> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let damaged = |error| (format!("is damaged: {error}"), "publish the source again");
        let whole = serde_json::from_slice::<Self>(bytes);
        let format = whole
            .as_ref()
            .map(|read| read.format)
            .or_else(|_| serde_json::from_slice(bytes).map(|header: Header| header.format));
        match format.map_err(damaged)? {
            format if format > FORMAT => Err((
                format!("has format {format}, and this version reads up to {FORMAT}"),
                "upgrade pcs-lifecycle and its macro",
            )),
            _ => whole.map_err(damaged),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = serde_json::to_vec_pretty(self).expect("every key in it is a string");
        bytes.push(b'\n');
        bytes
    }
}
