//! A published manifest, indexed for looking scripts and specs up.

use std::collections::HashMap;
use std::rc::Rc;

use super::published::Published;
use crate::model::{Key, ManifestOrigin, Name, PublishedScript};
use crate::problem::Problem;
use crate::template::{Cursor, Document, File, Path, Step};

pub struct Catalog {
    pub origin: ManifestOrigin,
    published: Published,
    by_name: HashMap<Name, Vec<Rc<PublishedScript>>>,
    by_key: HashMap<Key, Rc<PublishedScript>>,
    specs: HashMap<Rc<str>, Cursor>,
}

impl Catalog {
    /// The error's cause completes "the manifest ...".
    pub fn read(url: &str, bytes: &[u8]) -> Result<Self, Problem> {
        let published = Published::parse(bytes).map_err(|(cause, remedy)| Problem::new(cause, remedy))?;
        Self::of_published(url, published, ManifestOrigin::Bucket)
    }

    pub(super) fn of_published(url: &str, published: Published, origin: ManifestOrigin) -> Result<Self, Problem> {
        let specs = published.specs.iter().map(|(name, raw)| {
            let document = Document::parse(File::new(format!("{url}#{name}"), raw.get()));
            let document = document.map_err(|fault| {
                Problem::new(format!("has a damaged spec: {}", fault.message), "publish the source again")
            })?;
            let name: Rc<str> = Rc::from(&**name);
            let path = Path::default().join(Step::Key("specs".into())).join(Step::Key(name.clone()));
            Ok((name, Cursor { path, ..document.root }))
        });
        let specs = specs.collect::<Result<_, Problem>>()?;
        Ok(Self { origin, ..Self::stand_in(published, specs) })
    }

    pub(super) fn stand_in(published: Published, specs: Vec<(Rc<str>, Cursor)>) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for script in &published.scripts {
            by_name.entry(script.name.clone()).or_default().push(script.clone());
        }
        let by_key = published.scripts.iter().map(|script| (script.key.clone(), script.clone())).collect();
        Self { origin: ManifestOrigin::Local, published, by_name, by_key, specs: specs.into_iter().collect() }
    }

    /// More than one where files in different folders have the same stem.
    pub fn named(&self, name: &str) -> &[Rc<PublishedScript>] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The script at a relative key, plain or by content. A content key may be that of an earlier publish.
    pub fn at_key(&self, key: &str) -> Option<&Rc<PublishedScript>> {
        self.by_key.get(key).or_else(|| self.published.script_at_content_key(key))
    }

    pub fn spec(&self, name: &str) -> Option<&Cursor> {
        self.specs.get(name)
    }

    /// The names of scripts and specs.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(|name| &**name).chain(self.specs.keys().map(|name| &**name))
    }

    pub fn published(&self) -> &Published {
        &self.published
    }

    /// Every plain key.
    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.by_key.keys().chain(self.published.files.iter().map(|file| &file.key))
    }
}
