//! The shortest way to name the script of a native action.

use std::rc::Rc;

use super::native::{Action, POLICIES};
use crate::manifest::{AwsScript, GAP, KeyStatus, LocalManifest};
use crate::model::{Contract, Keyword, Name, PublishedScript, Stage, encode_key, file_name};
use crate::template::{Cursor, Node, Scope, Text, Value, sub};

/// How an item says what to run, and what follows from that without being stated.
#[derive(Default)]
pub struct Script {
    /// Nothing for an action that keeps its `ScriptSource`.
    pub reference: Option<Node>,
    pub name: Option<Name>,
    pub contract: Option<Rc<Contract>>,
    /// Where its defaults come from.
    pub listing: Option<Rc<PublishedScript>>,
}

pub struct Namer<'a> {
    pub scope: &'a Scope,
    pub local: Option<&'a LocalManifest>,
}

impl Script {
    pub fn stage(&self) -> Stage {
        self.listing.as_ref().and_then(|listing| listing.stage).unwrap_or(Stage::Bootstrapped)
    }

    pub fn policy(&self, key: &str) -> Option<Node> {
        policy(self.listing.as_ref()?, key).map(Node::text)
    }
}

fn policy(listing: &PublishedScript, key: &str) -> Option<&'static str> {
    if key == "OnError" { listing.on_error.map(Keyword::word) } else { listing.execution_policy.map(Keyword::word) }
}

impl Namer<'_> {
    /// `source` is the template's `Source`. Without `by_name`, every script goes by its location.
    pub fn script(&self, action: &Action, source: Option<&Node>, by_name: bool) -> Script {
        let Some(location) = location(action) else { return Script::default() };
        if let Some(script) = maintained(&location).filter(|_| by_name) {
            return script;
        }
        let located =
            Script { reference: Some(location.node.clone()), name: self.file_name(&location), ..Script::default() };
        let Some(listing) = self.listing(&location) else { return located };
        let adds_policy = POLICIES.iter().any(|key| policy(&listing, key).is_some() && !action.always_states(key));
        let is_in_source = source.is_some() && self.folder(action).as_ref() == source;
        match source {
            _ if by_name && is_in_source && !adds_policy && action.source.get("Checksum").is_none() => Script {
                reference: Some(Node::text(&*listing.name)),
                name: Some(listing.name.clone()),
                contract: listing.contract.clone().filter(|contract| !contract.inferred),
                listing: Some(listing),
            },
            // Under a source, a location would take on the manifest's name and defaults too.
            Some(_) => Script::default(),
            None => located,
        }
    }

    /// The expression for the project's folder, if the action's script has a name of its own there.
    pub fn folder(&self, action: &Action) -> Option<Node> {
        let location = location(action)?;
        let listing = self.listing(&location)?;
        (self.local?.catalog().named(&listing.name).len() == 1).then_some(())?;
        let is_https = self.text(&location)?.with_gaps(|_| GAP.into()).starts_with("https://");
        without_end(&location, &if is_https { encode_key(&listing.key) } else { listing.key.to_string() })
    }

    pub fn is_listed(&self, action: &Action) -> bool {
        location(action).is_some_and(|location| self.listing(&location).is_some())
    }

    fn listing(&self, location: &Cursor) -> Option<Rc<PublishedScript>> {
        let local = self.local?;
        let KeyStatus::Listed(key) = local.inventory.place(&self.text(location)?.with_gaps(|_| GAP.into())) else {
            return None;
        };
        local.catalog().at_key(local.entry(&key)?.relative.as_ref()?).cloned()
    }

    /// The name that a location gives, if no parameter has a say in it.
    fn file_name(&self, location: &Cursor) -> Option<Name> {
        let url = self.text(location)?.to_string();
        let file = file_name(url.split(['?', '#']).next()?);
        (!file.contains(['$', '}']) && AwsScript::at(&url).is_none()).then(|| Name::of_file(file))
    }

    fn text(&self, at: &Cursor) -> Option<Text> {
        match &self.scope.evaluate(at).0[..] {
            [case] if let Value::Text(text) = &case.value => Some(text.clone()),
            _ => None,
        }
    }
}

/// The location, if the rest of the `ScriptSource` fits among an item's options.
fn location(action: &Action) -> Option<Cursor> {
    let fits = action.source.entries().iter().all(|(key, _)| matches!(&**key, "ScriptLocation" | "Checksum"));
    action.source.get("ScriptLocation").filter(|_| fits)
}

fn maintained(location: &Node) -> Option<Script> {
    let url = location.as_call().filter(|(function, _)| *function == "Fn::Sub")?.1.as_str()?;
    let script = AwsScript::at(url).filter(|script| script.location() == url)?;
    AwsScript::version(&script.version).filter(|_| AwsScript::names().any(|name| name == &*script.name))?;
    let version = if script.is_fixed() { script.version.trim_start_matches('v') } else { &script.version };
    Some(Script {
        reference: Some(Node::text(format!("aws/{}:{version}", script.name))),
        contract: script.contract().map(Rc::new),
        name: Some(script.name),
        listing: None,
    })
}

/// The expression that is left when literal text is taken off its end.
fn without_end(whole: &Node, end: &str) -> Option<Node> {
    let Some((function, argument)) = whole.as_call() else { return whole.as_str()?.strip_suffix(end).map(Node::text) };
    let shorter = match (function, argument.as_list()) {
        ("Fn::Sub", None) => without_end(argument, &sub::escape(end))?,
        ("Fn::Sub", Some([text, own])) => Node::list([without_end(text, &sub::escape(end))?, own.clone()]),
        ("Fn::Join", Some([separator, parts])) => {
            let (last, others) = parts.as_list()?.split_last()?;
            Node::list([separator.clone(), Node::list(others.iter().cloned().chain([without_end(last, end)?]))])
        }
        _ => return None,
    };
    Some(Node::call(function, shorter))
}
