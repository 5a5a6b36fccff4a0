//! Gives the resolver its manifests and files: from the bucket, or from the local tree that stands in for it.

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::IndexSet;

use super::fetch::ManifestError;
use super::inputs::Engine;
use super::template::Template;
use crate::manifest::{Catalog, LocalManifest, manifest_key};
use crate::model::{Family, Finding, Location, ManifestOrigin, Route, Rule, Source, StoreError, Unchecked, Version};
use crate::shorthand::ManifestProvider;
use crate::template::Site;
use crate::{files, limits};

/// The provider for one attempt at resolving one template. It never waits for the network: it notes the
/// manifests that are not in the cache, so that they can be fetched for the next attempt.
pub(super) struct CachedManifests<'a> {
    engine: &'a Engine,
    template: &'a Template,
    pub wanted: RefCell<IndexSet<Location>>,
    /// The findings that stop nothing.
    pub caveats: RefCell<Vec<Finding>>,
}

impl<'a> CachedManifests<'a> {
    pub fn new(engine: &'a Engine, template: &'a Template) -> Self {
        Self { engine, template, wanted: RefCell::default(), caveats: RefCell::default() }
    }

    /// The local manifest, if it stands in for this source.
    fn stand_in(&self, source: &Source) -> Option<&LocalManifest> {
        self.local().filter(|local| !self.engine.is_online() && local.stands_in_for(source))
    }

    fn published(
        &self,
        location: Location,
        release: Option<&Version>,
        site: &Site,
    ) -> Result<Rc<Catalog>, Box<Finding>> {
        let cache = &self.engine.cache;
        let finding = match cache.manifest(&location) {
            Some(Ok(catalog)) => return Ok(catalog),
            Some(Err(error)) => unusable(&error, &location, release, site),
            None if cache.manifest_count() + self.wanted.borrow().len() >= limits::OBJECTS => {
                let message = format!("more than {} manifests and releases are needed", limits::OBJECTS);
                Finding::new(Rule::LimitExceeded, site, message, "use fewer releases")
            }
            None => {
                let message = format!("{location} has not been fetched");
                self.wanted.borrow_mut().insert(location);
                Finding::new(Rule::UnresolvedSource, site, message, "fetch it, and resolve the template again")
            }
        };
        Err(finding.into())
    }

    /// Why a manifest cannot be had without the network.
    fn needs_bucket(&self, source: &Source, release: Option<&Version>, site: &Site) -> Finding {
        let url = &source.url;
        let finding = |message: String, help: &str| Finding::new(Rule::UnresolvedSource, site, message, help);
        let Some(local) = self.local() else {
            let help = "pass --online to read the bucket, or --manifest";
            return finding(format!("no local manifest stands in for {url}"), help);
        };
        if let Some(version) = release
            && self.stand_in(source).is_some()
        {
            let help = "pass --online to read it from the bucket";
            return finding(format!("release {version} is not the local manifest's version"), help);
        }
        let help = match project_for(source, local) {
            Some(project) => format!("add `project: {project}` to the manifest, or name that folder"),
            None => {
                format!("correct it; or pass --online to read the bucket, or --source {url} if the project lives there")
            }
        };
        finding(format!("{url} is not the local manifest's folder, {}", local.home), &help)
    }
}

impl ManifestProvider for CachedManifests<'_> {
    fn catalog(&self, source: &Source, release: Option<&Version>, site: &Site) -> Result<Rc<Catalog>, Box<Finding>> {
        let at_source = source.written.as_ref().map_or_else(|| site.clone(), Site::from);
        if let Some(local) = self.stand_in(source)
            && (release.is_none() || release == local.version.as_ref())
        {
            if source.folder.is_some() && !local.is_home_of(source) {
                self.caveats.borrow_mut().push(assumed_copy(source, local, &at_source));
            }
            return Ok(local.catalog());
        }
        // A release is asked for by one action, and the latest manifest by all the source's.
        let site = if release.is_some() { site } else { &at_source };
        let key = manifest_key(release);
        let location = source.location(&key).or_else(|| Some(Location::S3(self.local()?.home.join(&key))));
        match (self.engine.store(), location) {
            (Some(_), Some(location)) => self.published(location, release, site),
            _ => Err(self.needs_bucket(source, release, site).into()),
        }
    }

    fn origin(&self, source: &Source) -> ManifestOrigin {
        if self.engine.store().is_some() && self.stand_in(source).is_none() {
            ManifestOrigin::Bucket
        } else {
            ManifestOrigin::Local
        }
    }

    fn file(&self, path: &str, site: &Site) -> Result<(String, Vec<u8>), Box<Finding>> {
        let refuse = |message: String, help: &str| Box::new(Finding::new(Rule::InvalidShorthand, site, message, help));
        if self.template.route == Route::Macro {
            let help = "deploy what `pcs-lifecycle expand` prints (`expand: true` in a manifest), or use `Inline`";
            return Err(refuse("the macro cannot read a `File`".into(), help));
        }
        let folder = self.template.folder();
        let path = folder.join(path);
        let unreadable = |error| {
            let help = "give the path of a file, relative to the template";
            refuse(format!("cannot read {}: {error}", path.display()), help)
        };
        // Its bytes get published, so a template must not reach for other files on the machine.
        let mut real = files::resolve_inside(folder, &path).map_err(unreadable)?;
        if let (None, Some(local)) = (&real, self.local()) {
            real = files::resolve_inside(&local.root, &path).map_err(unreadable)?;
        }
        let Some(real) = real.filter(|real| real.is_file()) else {
            let message =
                format!("{} is not a file under the template's folder or in the manifest's tree", path.display());
            return Err(refuse(message, "move the file there"));
        };
        let bytes = files::read_regular(&real, limits::SCRIPT_BYTES).map_err(unreadable)?;
        Ok((path.display().to_string(), bytes))
    }

    fn local(&self) -> Option<&LocalManifest> {
        self.engine.local.as_deref()
    }
}

fn unusable(error: &ManifestError, location: &Location, release: Option<&Version>, site: &Site) -> Finding {
    let what = release.map_or("the manifest".into(), |version| format!("release {version}"));
    match error {
        ManifestError::Invalid(problem) => {
            Finding::new(Rule::InvalidManifest, site, format!("{location} {}", problem.cause), &problem.remedy)
        }
        ManifestError::Unreadable(StoreError::TooLarge) => {
            let message = format!("{location} is larger than the limit of {} MiB", limits::MANIFEST_BYTES >> 20);
            Finding::new(Rule::LimitExceeded, site, message, "split the project")
        }
        ManifestError::Unreadable(error @ (StoreError::Missing | StoreError::NoBucket)) => {
            let help = match release {
                Some(version) => format!("check the version, or publish with `version: {version}` in the manifest"),
                None => {
                    "run `pcs-lifecycle publish`, or correct `Source`: it is the manifest's bucket, prefix and project"
                        .into()
                }
            };
            Finding::new(
                Rule::UnpublishedSource,
                site,
                format!("{what} has not been published: {location} {error}"),
                help,
            )
        }
        ManifestError::Unreadable(error) => error.to_finding(&what, location, site),
    }
}

fn assumed_copy(source: &Source, local: &LocalManifest, site: &Site) -> Finding {
    let (url, home) = (&source.url, &local.home);
    let message = format!("the local manifest publishes to {home}, and is assumed to stand in for {url}");
    let help = format!("pass --online to read that folder, or --source {url} if it is a copy");
    let unchecked =
        Unchecked::new(format!("what {url} holds"), "the local manifest stood in for it", &[Family::Bucket]);
    Finding::new(Rule::UnverifiedScript, site, message, help).not_checked(unchecked)
}

/// The `project` that would make a source the home of a manifest that has none.
fn project_for(source: &Source, local: &LocalManifest) -> Option<String> {
    let project = local.base.relative(&source.folder.as_ref()?.join(""))?.to_owned();
    let has_entries = local.entries.iter().any(|entry| entry.stated.key.starts_with(&project));
    (local.project.is_empty() && has_entries).then(|| project.trim_end_matches('/').into())
}
