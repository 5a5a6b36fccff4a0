//! The sources that the settings name, and their manifests. Each is opened, and any fault reported, once.

use std::rc::Rc;

use indexmap::IndexMap;

use super::library::Fault;
use super::resolver::Resolver;
use crate::manifest::Catalog;
use crate::model::{Finding, Folder, Name, PublishedScript, Rule, Script, Source, Target, Version};
use crate::template::suggest::did_you_mean;
use crate::template::{Cursor, Path, Site, Text, Value};

#[derive(Default)]
pub struct Sources {
    evaluated: IndexMap<Path, Option<Rc<Source>>>,
    opened: IndexMap<(*const Source, Option<Version>), Option<Origin>>,
}

/// Where names are looked up.
#[derive(Clone)]
pub struct Origin {
    pub source: Rc<Source>,
    pub catalog: Rc<Catalog>,
    pub release: Option<Version>,
}

impl Sources {
    /// The sources as last published. A release says nothing about what else is in its folder.
    pub fn opened(&self) -> Vec<(Rc<Source>, Rc<Catalog>)> {
        let latest = self.opened.values().flatten().filter(|origin| origin.release.is_none());
        latest.map(|origin| (origin.source.clone(), origin.catalog.clone())).collect()
    }
}

/// A URL with `${Name}` for each part that is not known.
pub fn spell(text: &Text) -> String {
    text.with_gaps(|variable| format!("${{{}}}", variable.id))
}

impl Resolver<'_, '_> {
    /// The source of that name, or the default one.
    pub fn source(&mut self, name: Option<&Name>, site: &Site) -> Result<Rc<Source>, Fault> {
        let written = match name {
            Some(name) => self.settings.named("Sources", name),
            None => self.settings.get("Source"),
        };
        let written = written.ok_or_else(|| self.no_source(name, site))?;
        if let Some(known) = self.shared.sources.evaluated.get(&written.path) {
            return known.clone().ok_or(Fault::Silent);
        }
        let source = self.evaluate_source(name, &written).map(Rc::new);
        self.shared.sources.evaluated.insert(written.path, source.as_ref().ok().cloned());
        source
    }

    /// Every source in the settings that can be evaluated.
    pub fn all_sources(&mut self, site: &Site) -> Vec<Rc<Source>> {
        let names = self.settings.names("Sources").into_iter().filter_map(|name| Name::parse(name).ok().map(Some));
        let names: Vec<_> = self.settings.get("Source").map(|_| None).into_iter().chain(names).collect();
        let open =
            |name: Option<Name>| self.source(name.as_ref(), site).map_err(|fault| self.leave_out(fault, &[])).ok();
        names.into_iter().filter_map(open).collect()
    }

    pub fn open(&mut self, source: Rc<Source>, release: Option<Version>, site: &Site) -> Result<Origin, Fault> {
        let key = (Rc::as_ptr(&source), release.clone());
        if let Some(known) = self.shared.sources.opened.get(&key) {
            return known.clone().ok_or(Fault::Silent);
        }
        let catalog =
            self.check_readable(&source).and_then(|()| self.shared.library.catalog(&source, release.as_ref(), site));
        let origin = catalog.map(|catalog| Origin { source, catalog, release });
        self.shared.sources.opened.insert(key, origin.as_ref().ok().cloned());
        origin
    }

    /// A source that is read must be known.
    pub fn check_readable(&self, source: &Source) -> Result<(), Fault> {
        match &source.written {
            Some(written) if source.folder.is_none() && self.shared.library.reads(source) => {
                Err(self.unknown(written, "the source").into())
            }
            _ => Ok(()),
        }
    }

    fn no_source(&self, name: Option<&Name>, site: &Site) -> Finding {
        let (message, help) = match name {
            Some(name) => (
                format!("there is no source named `{name}`"),
                did_you_mean(
                    name,
                    self.settings.names("Sources"),
                    "add its folder under Metadata.PcsLifecycle.Sources",
                ),
            ),
            None => {
                let example =
                    self.shared.library.local().map_or("s3://BUCKET/FOLDER/".into(), |local| local.home.to_string());
                (
                    "scripts are used by name or body, and no `Source` is set".into(),
                    format!("add `Source: {example}` under Metadata.PcsLifecycle"),
                )
            }
        };
        Finding::new(Rule::UnresolvedSource, site, message, help).blocking()
    }

    fn evaluate_source(&mut self, name: Option<&Name>, written: &Cursor) -> Result<Source, Fault> {
        if let Some(undefined) = self.shared.declared.faults(written, self.scope()).pop() {
            return Err(undefined.blocking().into());
        }
        let cases = self.scope().evaluate(written);
        let parameters = cases.parameters();
        let refuse = |message: String, help: &str| {
            let finding = Finding::new(Rule::UnresolvedSource, written, message, help).blocking();
            parameters.iter().fold(finding, |finding, parameter| finding.related(&parameter.site, "is a part of it"))
        };
        let advice = "give a project's folder, such as s3://BUCKET/PREFIX/ with its final `/`";
        let (url, folder) = match cases.current() {
            _ if parameters.iter().any(|parameter| parameter.is_secret()) => {
                return Err(self.unknown(written, "the source").into());
            }
            None => (written.to_json(), None),
            Some(Value::Text(text)) => (spell(text), text.known().map(|url| Folder::parse(&url))),
            Some(_) => return Err(refuse(format!("the source is {}, not a string", written.describe()), advice).into()),
        };
        if written.as_str().is_some_and(|text| text.contains("${")) {
            return Err(
                refuse(format!("the source `{url}` holds `${{...}}` as plain text"), "put `!Sub` before it").into()
            );
        }
        let unknown_end = url.ends_with(['/', '}']);
        let folder = folder.or((!unknown_end).then_some(Err("does not end in `/`"))).transpose();
        let folder = folder.map_err(|fault| refuse(format!("the source `{url}` {fault}"), advice))?;
        Ok(Source { name: name.cloned(), written: Some(written.clone()), url, folder, parameters })
    }
}

impl Origin {
    pub fn script(&self, listing: &Rc<PublishedScript>, site: Site) -> Script {
        let (source, from_bucket, released) = (self.source.clone(), self.catalog.from_bucket, self.release.is_some());
        let target = Target::Listed { source, listing: listing.clone(), from_bucket, released };
        Script { site, written: None, location: None, target, contract: listing.contract.clone() }
    }

    pub fn describe(&self) -> String {
        match &self.release {
            _ if !self.catalog.from_bucket => "the local manifest".into(),
            Some(version) => format!("release {version} of {}", self.source.url),
            None => format!("the manifest of {}", self.source.url),
        }
    }
}
