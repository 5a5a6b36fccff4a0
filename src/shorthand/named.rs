//! What a reference names: a script in a source, a spec, one of AWS's scripts, or a location.

use std::rc::Rc;

use super::item::invalid;
use super::library::Fault;
use super::list::Context;
use super::locate::obsolete;
use super::reference::{AWS, Reference, is_location};
use super::resolver::Resolver;
use super::sources::{Origin, spell};
use crate::manifest::{AwsScript, LATEST};
use crate::model::{Finding, Location, Name, Rule, Script, Target};
use crate::template::suggest::{did_you_mean, one_of};
use crate::template::{Cursor, Node, Value};

pub enum Found {
    Script(Script),
    Spec(Spec),
    /// A parameter would choose it, in an action that does not run with these values.
    Nothing,
}

#[derive(Clone)]
pub struct Spec {
    pub name: Name,
    pub list: Cursor,
    /// None for one in the settings.
    pub origin: Option<Origin>,
}

impl Spec {
    pub fn is(&self, other: &Self) -> bool {
        let catalog = |spec: &Self| spec.origin.as_ref().map(|origin| Rc::as_ptr(&origin.catalog));
        self.name == other.name && catalog(self) == catalog(other)
    }
}

impl Resolver<'_, '_> {
    pub fn reference(&mut self, at: &Cursor, context: &Context) -> Result<Found, Fault> {
        let cases = self.scope().evaluate(at);
        let is_url = match cases.current() {
            Some(Value::Text(text)) => is_location(&spell(text)),
            _ => cases.texts().any(|(_, text)| is_location(&spell(text))),
        };
        if is_url {
            return self.locate(at, &context.gate).map(Found::Script);
        }
        let text = self.chosen(at, "the script")?;
        let when = self.when(&context.gate);
        match Reference::parse(&text) {
            Ok(reference) => self.named(&reference, at, context),
            Err(_) if cases.as_literal().is_none() && when.known() == Some(false) => {
                self.chosen_by.extend(when.variables().iter().flat_map(|variable| variable.parameters().cloned()));
                Ok(Found::Nothing)
            }
            Err((message, help)) => Err(invalid(at, message, help).into()),
        }
    }

    fn named(&mut self, reference: &Reference, at: &Cursor, context: &Context) -> Result<Found, Fault> {
        let Reference { source, name, version } = reference;
        let site = at.site();
        let origin = match (source, version, &context.origin) {
            (Some(source), ..) if &**source == AWS => return self.maintained(reference, at).map(Found::Script),
            (None, None, Some(origin)) => origin.clone(),
            (None, Some(_), Some(origin)) => self.open(origin.source.clone(), version.clone(), &site)?,
            (None, None, None) if let Some(list) = self.settings.named("Specs", name) => {
                return Ok(Found::Spec(Spec { name: name.clone(), list, origin: None }));
            }
            _ => {
                let source = self.source(source.as_ref(), &site)?;
                self.open(source, version.clone(), &site)?
            }
        };
        if let Some(list) = origin.catalog.spec(name) {
            return Ok(Found::Spec(Spec { name: name.clone(), list: list.clone(), origin: Some(origin) }));
        }
        match origin.catalog.named(name) {
            [] => Err(self.not_listed(name, at, &origin).into()),
            [listing] => Ok(Found::Script(origin.script(listing, site))),
            several => {
                let keys: Vec<_> = several.iter().map(|listing| &*listing.key).collect();
                let message = format!("`{name}` could be any of {}", keys.join(", "));
                let help = "give each its own `name` in the manifest";
                Err(Finding::new(Rule::UnknownScript, at, message, help).blocking().into())
            }
        }
    }

    fn not_listed(&self, name: &Name, at: &Cursor, origin: &Origin) -> Finding {
        let local = self.shared.library.local().filter(|_| origin.release.is_none());
        let mut retired = local.iter().flat_map(|local| &local.obsolete);
        if let Some(key) = retired.find(|key| Name::of_file(key) == *name) {
            return obsolete(at, key);
        }
        let help = if local.is_some_and(|local| local.catalog().names().any(|listed| listed == &**name)) {
            "the local manifest lists it: run `pcs-lifecycle publish` first".into()
        } else if AwsScript::names().any(|maintained| maintained == &**name) {
            format!("for the script that AWS maintains, write `{AWS}/{name}`")
        } else {
            let names = origin.catalog.names().chain(self.settings.names("Specs"));
            did_you_mean(name, names, "add an entry for it to the manifest, and publish")
        };
        let message = format!("no script or spec is named `{name}` in {}", origin.describe());
        Finding { action: Some(Rc::from(&**name)), ..Finding::new(Rule::UnknownScript, at, message, help).blocking() }
    }

    fn maintained(&self, Reference { name, version, .. }: &Reference, at: &Cursor) -> Result<Script, Fault> {
        let names: Vec<_> = AwsScript::names().collect();
        if !names.contains(&&**name) {
            let message = format!("`{name}` is not among the scripts that AWS maintains");
            return Err(Finding::new(Rule::UnknownScript, at, message, one_of(name, &names)).blocking().into());
        }
        let stated = version.as_deref().unwrap_or(LATEST);
        let version = AwsScript::version(stated).ok_or_else(|| {
            invalid(
                at,
                format!("`{stated}` is no version of AWS's scripts"),
                format!("write one such as `1.0.0`, or `{LATEST}`"),
            )
        })?;
        let script = AwsScript { name: name.clone(), version };
        let written = at.holding(Node::call("Fn::Sub", Node::text(script.location())));
        let location = self.scope().evaluate(&written).known().and_then(|url| Location::parse(&url).ok());
        Ok(Script {
            site: at.site(),
            written: Some(written),
            location,
            contract: script.contract().map(Rc::new),
            target: Target::Aws { fixed: script.is_fixed(), name: script.name },
        })
    }
}
