//! Which script a location names: one in a source, one of AWS's, or an external one.

use std::rc::Rc;

use super::library::Fault;
use super::resolver::Resolver;
use super::sources::{Origin, spell};
use crate::limits;
use crate::manifest::{AwsScript, GAP, KeyStatus, LocalManifest};
use crate::model::{Content, Finding, Gate, Location, Rule, Script, Source, Target, file_name};
use crate::template::suggest::closest;
use crate::template::{Cursor, Node, Part, Text, Value};

impl Resolver<'_, '_> {
    pub fn locate(&mut self, at: &Cursor, gate: &Gate) -> Result<Script, Fault> {
        let external = Script {
            site: at.site(),
            written: Some(at.clone()),
            location: None,
            target: Target::External,
            contract: None,
        };
        let cases = self.scope().evaluate(at);
        let text = match cases.current() {
            Some(Value::Text(text)) => text,
            None => return Ok(external),
            Some(_) => return Err(unfit(at, &format!("is {}", at.describe()), ADVICE).into()),
        };
        // A parameter is often left empty while its action is switched off.
        let is_idle = matches!(text.parts().last(), Some(Part::Variable(_))) && self.when(gate).known() == Some(false);
        let location = match text.known().map(|url| parse(&url, at)).transpose() {
            Err(_) if text.as_literal().is_none() && self.when(gate).known() == Some(false) => return Ok(external),
            location => location?,
        };
        let external = Script { location, ..external };
        if let Some(script) = AwsScript::at(&spell(text)) {
            let contract = script.contract().map(Rc::new);
            return Ok(Script {
                contract,
                target: Target::Aws { fixed: script.is_fixed(), name: script.name },
                ..external
            });
        }
        match self.listed(at, text, external.location.as_ref()) {
            Ok(Some(Script { target, contract, .. })) => Ok(Script { target, contract, ..external }),
            Err(Fault::Found(finding)) if is_idle && finding.rule == Rule::UnknownScript => Ok(external),
            Err(fault) => Err(fault),
            Ok(None) => Ok(external),
        }
    }

    fn listed(&mut self, at: &Cursor, text: &Text, location: Option<&Location>) -> Result<Option<Script>, Fault> {
        let (url, object) = (spell(text), location.and_then(Location::object));
        let sources = self.all_sources(&at.site());
        let relative = |source: &Rc<Source>| match (&source.folder, object) {
            (Some(folder), Some(object)) => folder.relative(object),
            _ => url.strip_prefix(&source.url).filter(|key| !key.contains("${")),
        };
        let inside =
            sources.iter().filter_map(|source| Some((source, relative(source)?))).min_by_key(|(_, key)| key.len());
        let by_content = Content::of_content_key(&url).is_some();
        if let Some((source, key)) = inside {
            if self.check_readable(source).is_err() {
                return Ok(None);
            }
            let origin = self.open(source.clone(), None, &at.site())?;
            return match origin.catalog.at_key(key) {
                Some(listing) => Ok(Some(self.spelt_as(&origin, &url, text).script(listing, at.site()))),
                None if by_content => Ok(None),
                None => Err(self.unlisted(at, &url, &origin).into()),
            };
        }
        let shares_bucket =
            |source: &&Rc<Source>| source.folder.as_ref().zip(object).is_some_and(|(a, b)| a.bucket == b.bucket);
        match (sources.iter().find(shares_bucket), self.shared.library.local()) {
            (Some(source), _) if !by_content => {
                let origin = self.open(source.clone(), None, &at.site())?;
                Err(self.unlisted(at, &url, &origin).into())
            }
            (_, Some(local)) => self.implied(local, at, text),
            _ => Ok(None),
        }
    }

    /// A pin keeps the scheme that the location has, since that decides whether the node signs its request.
    fn spelt_as(&mut self, origin: &Origin, url: &str, text: &Text) -> Origin {
        let Source { name, folder, written, .. } = &*origin.source;
        let depth = folder.as_ref().map_or(0, |folder| folder.prefix.matches('/').count());
        let key_depth =
            Location::parse(url).ok().as_ref().and_then(Location::object).map(|object| object.key.matches('/').count());
        let Some(key_depth) = key_depth.filter(|_| origin.source.is_https() != url.starts_with("https://")) else {
            return origin.clone();
        };
        let url = format!("{}/", url.rsplitn(key_depth - depth + 2, '/').last().unwrap_or_default());
        let written = written.as_ref().map(|at| at.holding(Node::text(url.as_str())));
        self.chosen_by.extend(text.parameters());
        let source = Source { name: name.clone(), written, url, folder: folder.clone(), parameters: Vec::new() };
        Origin { source: Rc::new(source), ..origin.clone() }
    }

    fn unlisted(&self, at: &Cursor, url: &str, origin: &Origin) -> Finding {
        if let Some(KeyStatus::Obsolete(key)) = self.shared.library.local().map(|local| local.inventory.place(url)) {
            return obsolete(at, &key);
        }
        let file = closest(file_name(url), origin.catalog.keys().map(|key| file_name(key)));
        let similar = origin.catalog.keys().filter(|key| Some(file_name(key)) == file).min();
        let add = "add an entry for it to the manifest, and publish";
        let help =
            similar.map_or(add.into(), |key| format!("did you mean `{}{key}`? If not, {add}", origin.source.url));
        Finding::new(Rule::UnknownScript, at, format!("`{url}` is not a script in {}", origin.describe()), help)
    }

    /// With no source in the settings, the local manifest still tells what is in its bucket.
    fn implied(&self, local: &LocalManifest, at: &Cursor, text: &Text) -> Result<Option<Script>, Fault> {
        let url = text.with_gaps(|_| GAP.into());
        let key = match local.inventory.place(&url) {
            KeyStatus::Listed(key) => local.entry(&key).and_then(|entry| Some(entry.relative.as_ref()?.to_string())),
            KeyStatus::Elsewhere => Content::of_content_key(&url).map(|content| content.content_key()),
            KeyStatus::Obsolete(key) => return Err(obsolete(at, &key).into()),
            KeyStatus::Unlisted(key) => {
                let message = format!("`{}` is not in the manifest", spell(text));
                return Err(Finding::new(Rule::UnknownScript, at, message, local.inventory.advice(&key)).into());
            }
        };
        let catalog = local.catalog();
        let Some(listing) = key.and_then(|key| catalog.at_key(&key)) else { return Ok(None) };
        let home = local.home.clone();
        let source =
            Source { name: None, written: None, url: home.to_string(), folder: Some(home), parameters: Vec::new() };
        let from_bucket = self.shared.library.reads(&source);
        let target = Target::Listed { source: Rc::new(source), listing: listing.clone(), from_bucket, released: false };
        Ok(Some(Script { site: at.site(), written: None, location: None, target, contract: listing.contract.clone() }))
    }
}

const ADVICE: &str = "write s3://BUCKET/KEY or an https:// URL";

fn unfit(at: &Cursor, fault: &str, help: &str) -> Finding {
    Finding::new(Rule::InvalidAction, at, format!("the location {fault}"), help)
}

fn parse(url: &str, at: &Cursor) -> Result<Location, Fault> {
    if at.as_str().is_some() && url.contains("${") {
        return Err(unfit(at, &format!("`{url}` holds `${{...}}` as plain text"), "put `!Sub` before it").into());
    }
    if url.chars().count() > limits::pcs::LOCATION_CHARS {
        return Err(
            unfit(at, &format!("is longer than {} characters", limits::pcs::LOCATION_CHARS), "shorten it").into()
        );
    }
    let names_object = |location: &Location| location.object().is_none_or(|object| !file_name(&object.key).is_empty());
    let location =
        Location::parse(url).and_then(|location| names_object(&location).then_some(location).ok_or("names no object"));
    location.map_err(|fault| unfit(at, &format!("`{url}` {fault}"), ADVICE).into())
}

pub fn obsolete(at: &Cursor, key: &str) -> Finding {
    let message = format!("`{key}` is used here, and the manifest lists it as obsolete");
    Finding::new(Rule::ObsoleteKeyInUse, at, message, "publish it again, or stop using it first").blocking()
}
