//! `manifest.json` and the manifests of releases: a stored format that every later version reads.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::model::{Content, Contract, Digest, Key, Name, PublishedScript, Version};
use crate::template::Cursor;

/// The highest format that this version reads, and the one that it writes.
const FORMAT: u32 = 1;

/// Where this tool keeps its own objects, under a project's folder.
pub const OWN_FOLDER: &str = "pcs-lifecycle/";

/// The key of a release's manifest, or of the current one.
pub fn manifest_key(release: Option<&Version>) -> String {
    match release {
        Some(version) => format!("{OWN_FOLDER}releases/{version}.json"),
        None => format!("{OWN_FOLDER}manifest.json"),
    }
}

/// The version whose manifest is at this key.
pub fn release_at(key: &str) -> Option<Version> {
    Version::parse(key.strip_prefix(OWN_FOLDER)?.strip_prefix("releases/")?.strip_suffix(".json")?).ok()
}

/// A published folder's manifest.
///
/// It names no bucket, no version id and no time, so a copy of the folder works and publishing again gives the same
/// bytes. Unknown keys are skipped: only a new `format` changes the meaning.
#[derive(Clone, Serialize, Deserialize)]
pub struct Published {
    pub format: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<Version>,
    pub scripts: Vec<Rc<PublishedScript>>,
    /// Templates and all else, at their plain keys.
    #[serde(default)]
    pub files: Vec<Content>,
    /// `Inline` and `File` bodies, at their content keys.
    #[serde(default)]
    pub bodies: Vec<PublishedBody>,
    #[serde(default)]
    pub specs: BTreeMap<Name, Box<RawValue>>,
    /// The folder's releases, so that a reader need not list the bucket and can tell that one has gone.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub releases: BTreeSet<Version>,
    /// The scripts and bodies of earlier publishes that no release names, oldest first. Deployed
    /// stacks may still be pinned to them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Pinned>,
    /// The same for those that a release names. With it, the macro knows a script by its content key without
    /// reading every release.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_released: Vec<Pinned>,
}

/// An `Inline` or `File` body as the published manifest lists it.
#[derive(Clone, Serialize, Deserialize)]
pub struct PublishedBody {
    pub key: Key,
    pub sha256: Digest,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contract: Option<Rc<Contract>>,
    /// As for a script.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub helpers: Vec<Content>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub indirect_helpers: Vec<Key>,
}

impl From<Content> for PublishedBody {
    fn from(Content { key, sha256 }: Content) -> Self {
        Self { key, sha256, contract: None, helpers: Vec::new(), indirect_helpers: Vec::new() }
    }
}

/// What a manifest records about one content key.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Pinned {
    Script(Rc<PublishedScript>),
    /// A body, or a script of which only the key and the digest were recorded.
    Unnamed(PublishedBody),
}

impl Pinned {
    pub fn content(&self) -> Content {
        match self {
            Self::Script(script) => script.content(),
            Self::Unnamed(body) => Content { key: body.key.clone(), sha256: body.sha256 },
        }
    }

    pub fn script(&self) -> Option<&Rc<PublishedScript>> {
        match self {
            Self::Script(script) => Some(script),
            Self::Unnamed(_) => None,
        }
    }

    /// What it fetches from the folder, to any depth.
    pub fn helpers(&self) -> &[Content] {
        match self {
            Self::Script(script) => &script.helpers,
            Self::Unnamed(body) => &body.helpers,
        }
    }

    /// What it fetches itself.
    pub fn direct_helpers(&self) -> impl Iterator<Item = &Content> {
        let indirect = match self {
            Self::Script(script) => &script.indirect_helpers,
            Self::Unnamed(body) => &body.indirect_helpers,
        };
        self.helpers().iter().filter(|helper| !indirect.contains(&helper.key))
    }

    /// This record with the helpers of another one for the same bytes, or `None` if that fetches nothing more.
    ///
    /// The same bytes have other helpers when an argument chooses among them, and `fetches` has changed.
    pub fn with_helpers_of(&self, other: &Self) -> Option<Self> {
        let own: BTreeSet<_> = self.direct_helpers().map(|helper| &helper.key).collect();
        let direct: BTreeSet<_> = self.direct_helpers().chain(other.direct_helpers()).map(|it| &it.key).collect();
        if direct == own {
            return None;
        }
        let by_key: BTreeMap<_, _> = other.helpers().iter().chain(self.helpers()).map(|it| (&it.key, it)).collect();
        let indirect_helpers = by_key.keys().filter(|key| !direct.contains(*key)).map(|key| Key::clone(key)).collect();
        let helpers = by_key.into_values().cloned().collect();
        Some(match self {
            Self::Script(script) => {
                Self::Script(Rc::new(PublishedScript { helpers, indirect_helpers, ..PublishedScript::clone(script) }))
            }
            Self::Unnamed(body) => Self::Unnamed(PublishedBody { helpers, indirect_helpers, ..body.clone() }),
        })
    }
}

impl Published {
    pub(super) fn new(
        version: Option<Version>,
        scripts: Vec<PublishedScript>,
        mut files: Vec<Content>,
        specs: &[(Rc<str>, Cursor)],
    ) -> Self {
        let mut scripts: Vec<_> = scripts.into_iter().map(Rc::new).collect();
        scripts.sort_by(|a, b| a.key.cmp(&b.key));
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
            releases: BTreeSet::new(),
            earlier: Vec::new(),
            earlier_released: Vec::new(),
        }
    }

    /// A manifest that has only this script.
    pub(super) fn of_script(script: &Rc<PublishedScript>) -> Self {
        Self::new(None, vec![PublishedScript::clone(script)], Vec::new(), &[])
    }

    /// Reads a stored manifest. The error is a cause that completes "the manifest ...", and a remedy.
    pub fn parse(bytes: &[u8]) -> Result<Self, (String, &'static str)> {
        let damaged = |cause: String| (format!("is damaged: {cause}"), "publish the source again");
        let parsed = serde_json::from_slice::<Self>(bytes);
        let format = match &parsed {
            Ok(manifest) => Some(manifest.format),
            // A later format may have a shape that this version cannot parse.
            Err(_) => format_of(bytes),
        };
        if let Some(format) = format
            && format > FORMAT
        {
            let cause = format!("has format {format}, and this version reads up to {FORMAT}");
            return Err((cause, "upgrade pcs-lifecycle and its macro"));
        }
        let manifest = parsed.map_err(|error| damaged(error.to_string()))?;
        if let Some(Content { key, .. }) = manifest.plain().find(|content| content.key.starts_with(OWN_FOLDER)) {
            return Err(damaged(format!("it lists `{key}`, inside the folder of pins and releases")));
        }
        Ok(manifest)
    }

    /// Whether a later version wrote it, in a format that this one must not replace.
    pub fn is_newer(bytes: &[u8]) -> bool {
        format_of(bytes).is_some_and(|format| format > FORMAT)
    }

    /// The scripts and bodies, each of which has a copy at its content key.
    pub fn pinned(&self) -> impl Iterator<Item = Content> {
        self.current().map(|pinned| pinned.content())
    }

    /// Whether one of those has this content key.
    pub fn pins(&self, content: &Content) -> bool {
        self.pinned().any(|own| own.sha256 == content.sha256 && own.content_key() == content.content_key())
    }

    /// What is recorded about those scripts and bodies.
    pub fn current(&self) -> impl Iterator<Item = Pinned> {
        self.scripts.iter().cloned().map(Pinned::Script).chain(self.bodies.iter().cloned().map(Pinned::Unnamed))
    }

    /// The scripts and bodies of earlier publishes, whether or not a release names them.
    pub fn superseded(&self) -> impl Iterator<Item = &Pinned> {
        self.earlier.iter().chain(&self.earlier_released)
    }

    /// All that it records, the current ones first.
    pub fn records(&self) -> impl Iterator<Item = Pinned> {
        self.current().chain(self.superseded().cloned())
    }

    /// The script, current or earlier, whose content key this is. The key is relative to the folder.
    pub fn script_at_content_key(&self, key: &str) -> Option<&Rc<PublishedScript>> {
        let wanted = Content::of_content_key(key)?.sha256;
        let mut scripts = self.scripts.iter().chain(self.superseded().filter_map(Pinned::script));
        scripts.find(|script| script.sha256 == wanted && script.content().content_key() == key)
    }

    /// Each helper, with the script that fetches it.
    pub fn helpers(&self) -> impl Iterator<Item = (&Content, &Name)> {
        self.scripts.iter().flat_map(|script| script.helpers.iter().map(|helper| (helper, &script.name)))
    }

    /// The scripts, files and helpers, each of which is expected at its plain key.
    pub fn plain(&self) -> impl Iterator<Item = Content> {
        let others = self.files.iter().chain(self.helpers().map(|(helper, _)| helper));
        self.scripts.iter().map(|script| script.content()).chain(others.cloned())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        pretty_json(self)
    }
}

/// The text of a stored format.
pub(super) fn pretty_json(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = serde_json::to_vec_pretty(value).expect("every key in it is a string");
    bytes.push(b'\n');
    bytes
}

pub(super) fn format_of(bytes: &[u8]) -> Option<u32> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }
    serde_json::from_slice(bytes).ok().map(|header: Header| header.format)
}
