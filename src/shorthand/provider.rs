//! What resolving needs from outside a template. The engine provides it, so this module does no I/O of its own.

use std::rc::Rc;

use crate::manifest::{Catalog, LocalManifest};
use crate::model::{Finding, ManifestOrigin, PublishedScript, Script, Source, Target, Version};
use crate::template::Site;

pub trait ManifestProvider {
    /// The manifest of a source, or of one of its releases. `site` is the place that asks for it.
    fn catalog(&self, source: &Source, release: Option<&Version>, site: &Site) -> Result<Rc<Catalog>, Box<Finding>>;

    /// A published manifest that may record the script at this content key, where the local manifest stands in for
    /// the source and has moved on from that script.
    fn earlier(&self, _source: &Source, _key: &str, _site: &Site) -> Result<Option<Rc<Catalog>>, Box<Finding>> {
        Ok(None)
    }

    /// Where a source's manifest would be read.
    fn origin(&self, source: &Source) -> ManifestOrigin;

    /// The name and the bytes of the file that a `File` action names.
    fn file(&self, path: &str, site: &Site) -> Result<(String, Vec<u8>), Box<Finding>>;

    fn local(&self) -> Option<&LocalManifest>;
}

/// A source together with one of its manifests, in which names are looked up.
#[derive(Clone)]
pub struct OpenSource {
    pub source: Rc<Source>,
    pub catalog: Rc<Catalog>,
    pub release: Option<Version>,
}

impl OpenSource {
    /// One of the manifest's scripts, as the action at `site` uses it.
    pub fn script(&self, listing: &Rc<PublishedScript>, site: Site) -> Script {
        let target = Target::Listed {
            source: self.source.clone(),
            listing: listing.clone(),
            origin: self.catalog.origin,
            released: self.release.is_some(),
        };
        Script { site, written: None, location: None, target, contract: listing.contract.clone() }
    }

    /// The manifest, for a message.
    pub fn describe(&self) -> String {
        match (self.catalog.origin, &self.release) {
            (ManifestOrigin::Local, _) => "the local manifest".into(),
            (ManifestOrigin::Lock, Some(version)) => format!("the locked release {version} of {}", self.source.url),
            (ManifestOrigin::Lock, None) => format!("the locked manifest of {}", self.source.url),
            (ManifestOrigin::Bucket, Some(version)) => format!("release {version} of {}", self.source.url),
            (ManifestOrigin::Bucket, None) => format!("the manifest of {}", self.source.url),
        }
    }
}
