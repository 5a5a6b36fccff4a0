//! Gives the resolver its manifests and files: from the bucket, or from the local tree that stands in for it.

use std::cell::RefCell;
use std::fs::File;
use std::path::Path;
use std::rc::Rc;

use indexmap::IndexSet;

use super::fetch::Unusable;
use super::{Engine, Host, NetworkMode, Purpose, Template};
use crate::files::read_limited;
use crate::manifest::{Catalog, LocalManifest, manifest_key};
use crate::model::{Finding, Location, Rule, Source, Version};
use crate::shorthand::{Fault, Library};
use crate::template::Site;
use crate::{limits, store};

/// The library for one pass over one template.
pub(super) struct Shelves<'a> {
    engine: &'a Engine,
    template: &'a Template,
    purpose: Purpose,
    wanted: RefCell<IndexSet<Location>>,
    caveats: RefCell<Vec<Finding>>,
}

impl<'a> Shelves<'a> {
    pub fn new(engine: &'a Engine, template: &'a Template, purpose: Purpose) -> Self {
        Self { engine, template, purpose, wanted: RefCell::default(), caveats: RefCell::default() }
    }

    /// The manifests that were missed, and the findings that stopped nothing.
    pub fn finish(self) -> (Vec<Location>, Vec<Finding>) {
        (self.wanted.into_inner().into_iter().collect(), self.caveats.into_inner())
    }

    /// The local manifest, if it stands in for this source. For the default source it does so even in
    /// another bucket, as templates often default to a bucket that their users replace with a copy.
    fn stand_in(&self, source: &Source) -> Option<&LocalManifest> {
        let local = self.local().filter(|_| !self.engine.is_online())?;
        let may_be_copy = || {
            source
                .folder
                .as_ref()
                .is_none_or(|folder| ![&local.home, &local.base].iter().any(|own| own.bucket == folder.bucket))
        };
        (is_home(source, local) || (source.name.is_none() && may_be_copy())).then_some(local)
    }

    fn published(&self, source: &Source, release: Option<&Version>, site: &Site) -> Result<Rc<Catalog>, Fault> {
        let key = manifest_key(release);
        let at_home = || Some(Location::S3(self.local()?.home.join(&key)));
        let location = source.location(&key).or_else(at_home).ok_or(Fault::Silent)?;
        let manifests = self.engine.cache.manifests.borrow();
        let what = release.map_or("the manifest".into(), |version| format!("release {version}"));
        let finding = match manifests.get(&location) {
            Some(Ok(catalog)) => return Ok(catalog.clone()),
            None if manifests.len() + self.wanted.borrow().len() < limits::OBJECTS => {
                self.wanted.borrow_mut().insert(location);
                return Err(Fault::Silent);
            }
            None => {
                let message = format!("more than {} manifests and releases are needed", limits::OBJECTS);
                Finding::new(Rule::LimitExceeded, site, message, "use fewer releases")
            }
            Some(Err(Unusable::Invalid(fault, help))) => {
                Finding::new(Rule::InvalidManifest, site, format!("{location} {fault}"), *help)
            }
            Some(Err(Unusable::Unread(store::StoreError::TooLarge))) => {
                let message = format!("{location} is larger than the limit of {} MiB", limits::MANIFEST_BYTES >> 20);
                Finding::new(Rule::LimitExceeded, site, message, "split the project")
            }
            Some(Err(Unusable::Unread(fault @ (store::StoreError::Missing | store::StoreError::NoBucket)))) => {
                let help = match release {
                    Some(version) => format!("check the version, or publish with `version: {version}` in the manifest"),
                    None => "run `pcs-lifecycle publish`, or correct `Source`: it is the manifest's bucket, prefix and project".into(),
                };
                Finding::new(
                    Rule::UnpublishedSource,
                    site,
                    format!("{what} has not been published: {location} {fault}"),
                    help,
                )
            }
            Some(Err(Unusable::Unread(fault))) => fault.to_finding(&what, &location, site),
        };
        Err(finding.blocking().into())
    }

    fn needs_bucket(&self, source: &Source, release: Option<&Version>, site: &Site) -> Fault {
        let url = &source.url;
        let (message, help) = match (self.local(), release) {
            (None, _) => (
                format!("no local manifest stands in for {url}"),
                "pass --online to read the bucket, or --manifest".into(),
            ),
            (Some(_), Some(version)) if self.stand_in(source).is_some() => (
                format!("release {version} is not the local manifest's version"),
                "pass --online to read it from the bucket".into(),
            ),
            (Some(local), _) if let Some(project) = project_for(source, local) => (
                format!("{url} is not the local manifest's folder, {}", local.home),
                format!("add `project: {project}` to the manifest, or name that folder"),
            ),
            (Some(local), _) => (
                format!("{url} is not the local manifest's folder, {}", local.home),
                format!(
                    "correct it; or pass --online to read the bucket, or --source {url} if the project lives there"
                ),
            ),
        };
        Finding::new(Rule::UnresolvedSource, site, message, help).blocking().into()
    }
}

/// The `project` that would make a source the home of a manifest that has none.
fn project_for(source: &Source, local: &LocalManifest) -> Option<String> {
    let project = local.base.relative(&source.folder.as_ref()?.join(""))?.to_owned();
    let has_entries = local.entries.iter().any(|entry| entry.stated.key.starts_with(&project));
    (local.project.is_empty() && has_entries).then(|| project.trim_end_matches('/').into())
}

fn is_home(source: &Source, local: &LocalManifest) -> bool {
    let own = local.base.join(&local.project);
    source.folder.as_ref().is_some_and(|folder| *folder == local.home || folder.join("") == own)
}

impl Library for Shelves<'_> {
    fn catalog(&self, source: &Source, release: Option<&Version>, site: &Site) -> Result<Rc<Catalog>, Fault> {
        let at_source = source.written.as_ref().map_or_else(|| site.clone(), Site::from);
        let site = if release.is_some() { site } else { &at_source };
        match self.stand_in(source).filter(|local| release.is_none() || release == local.version.as_ref()) {
            Some(local) => {
                if source.folder.is_some() && !is_home(source, local) {
                    let message = format!(
                        "the local manifest publishes to {}, and was taken to stand in for {}",
                        local.home, source.url
                    );
                    let help = format!("pass --online to read that folder, or --source {} if it is a copy", source.url);
                    self.caveats.borrow_mut().push(Finding::new(Rule::UnverifiedScript, &at_source, message, help));
                }
                Ok(local.catalog())
            }
            None if matches!(self.engine.network, NetworkMode::Offline) => {
                Err(self.needs_bucket(source, release, site))
            }
            None => self.published(source, release, site),
        }
    }

    fn reads(&self, source: &Source) -> bool {
        self.engine.store().is_some() && self.stand_in(source).is_none()
    }

    fn file(&self, path: &str, site: &Site) -> Result<(String, Vec<u8>), Fault> {
        let refuse = |message: String, help: &str| {
            Fault::from(Finding::new(Rule::InvalidShorthand, site, message, help).blocking())
        };
        if self.engine.host == Host::Macro || self.purpose == Purpose::CheckForMacro {
            let help = "deploy what `pcs-lifecycle expand` prints (`expand: true` in a manifest), or use `Inline`";
            return Err(refuse("the macro cannot read a `File`".into(), help));
        }
        let folder = self.template.folder();
        let path = folder.join(path);
        let unreadable = |error| {
            refuse(
                format!("cannot read {}: {error}", path.display()),
                "give the path of a file, relative to the template",
            )
        };
        let real = path.canonicalize().map_err(unreadable)?;
        // Its bytes get published, so a template must not reach for other files on the machine.
        let holds = |tree: &Path| Path::new(".").join(tree).canonicalize().is_ok_and(|tree| real.starts_with(tree));
        if !real.is_file() || !(holds(folder) || self.local().is_some_and(|local| holds(&local.root))) {
            let message =
                format!("{} is not a file under the template's folder or in the manifest's tree", path.display());
            return Err(refuse(message, "move the file there"));
        }
        let bytes = File::open(&real).and_then(|file| read_limited(file, limits::SCRIPT_BYTES)).map_err(unreadable)?;
        Ok((path.display().to_string(), bytes))
    }

    fn local(&self) -> Option<&LocalManifest> {
        self.engine.local.as_deref()
    }

    fn only_checks(&self) -> bool {
        !self.purpose.expands()
    }
}
