//! Finds the shortest way to name the script of a native action.

use std::rc::Rc;

use crate::manifest::{AwsScript, KeyStatus, LocalManifest};
use crate::model::{Contract, Keyword, Name, PublishedScript, Stage, encode_key, file_name};
use crate::native::{CHECKSUM, LOCATION, NativeAction};
use crate::template::{Cursor, Node, Scope, Text, Value, sub};

/// How an item says what to run, and the defaults that follow from that.
#[derive(Default)]
pub struct ScriptReference {
    /// A name or a location. `None` for an action that keeps its `ScriptSource`.
    pub written: Option<Node>,
    pub default_name: Option<Name>,
    pub contract: Option<Rc<Contract>>,
    /// The manifest's entry, if the script goes by its name there.
    pub published: Option<Rc<PublishedScript>>,
}

impl ScriptReference {
    pub fn default_stage(&self) -> Stage {
        self.published.as_ref().and_then(|script| script.stage).unwrap_or(Stage::Bootstrapped)
    }

    pub fn default_on_error(&self) -> Option<&'static str> {
        self.published.as_ref()?.on_error.map(Keyword::word)
    }

    pub fn default_execution_policy(&self) -> Option<&'static str> {
        self.published.as_ref()?.execution_policy.map(Keyword::word)
    }
}

/// Finds references for the scripts of one node group.
pub struct ScriptNamer<'a> {
    pub scope: &'a Scope,
    pub local: Option<&'a LocalManifest>,
}

impl ScriptNamer<'_> {
    /// The shortest reference, given the template's `Source`. Without `by_name`, no script goes by a name.
    pub fn script(&self, action: &NativeAction, source: Option<&Node>, by_name: bool) -> ScriptReference {
        let Some(location) = location(action) else { return ScriptReference::default() };
        if by_name && let Some(script) = aws_script(&location) {
            return script;
        }
        let (Some(source), Some(published)) = (source, self.published_at(&location)) else {
            let default_name = self.name_from_file(&location);
            return ScriptReference { written: Some(location.node), default_name, ..ScriptReference::default() };
        };
        let is_in_source = self.folder(action).as_ref() == Some(source);
        let states_checksum = action.source.get(CHECKSUM).is_some();
        if !by_name || !is_in_source || states_checksum || would_gain_a_policy(action, &published) {
            // Under a source its location would take on the manifest's name and defaults too, so it stays native.
            return ScriptReference::default();
        }
        ScriptReference {
            written: Some(Node::text(&*published.name)),
            default_name: Some(published.name.clone()),
            contract: published.contract.clone().filter(|contract| !contract.inferred),
            published: Some(published),
        }
    }

    /// The expression for the project's folder, if the action's script has a name of its own there.
    pub fn folder(&self, action: &NativeAction) -> Option<Node> {
        let location = location(action)?;
        let published = self.published_at(&location)?;
        if self.local?.catalog().named(&published.name).len() != 1 {
            return None;
        }
        let is_https = self.text(&location)?.partial().starts_with("https://");
        let key = if is_https { encode_key(&published.key) } else { published.key.to_string() };
        strip_suffix(&location, &key)
    }

    pub fn is_in_manifest(&self, action: &NativeAction) -> bool {
        location(action).is_some_and(|location| self.published_at(&location).is_some())
    }

    fn published_at(&self, location: &Cursor) -> Option<Rc<PublishedScript>> {
        let local = self.local?;
        let KeyStatus::Listed(key) = local.inventory.status_of(&self.text(location)?.partial()) else {
            return None;
        };
        local.catalog().at_key(local.entry(&key)?.relative.as_ref()?).cloned()
    }

    /// The name that a location gives an action, if no parameter has a say in it.
    fn name_from_file(&self, location: &Cursor) -> Option<Name> {
        let url = self.text(location)?.to_string();
        let file = file_name(url.split(['?', '#']).next()?);
        if file.contains(['$', '}']) || AwsScript::at(&url).is_some() {
            return None;
        }
        Some(Name::of_file(file))
    }

    /// The expression as a string, unless conditions choose among several.
    fn text(&self, at: &Cursor) -> Option<Text> {
        match &self.scope.evaluate(at).0[..] {
            [case] if let Value::Text(text) = &case.value => Some(text.clone()),
            _ => None,
        }
    }
}

/// Whether a manifest's default would fill in a policy that the action can be without.
fn would_gain_a_policy(action: &NativeAction, published: &PublishedScript) -> bool {
    let can_be_absent =
        |policy: &Option<Cursor>| policy.as_ref().is_none_or(|at| at.leaves().iter().any(|leaf| leaf.is_no_value()));
    (published.on_error.is_some() && can_be_absent(&action.on_error))
        || (published.execution_policy.is_some() && can_be_absent(&action.execution_policy))
}

/// The location, if the rest of the `ScriptSource` fits among an item's options.
fn location(action: &NativeAction) -> Option<Cursor> {
    let has_other_keys = action.source.entries().iter().any(|(key, _)| !matches!(&**key, LOCATION | CHECKSUM));
    if has_other_keys { None } else { action.source.get(LOCATION) }
}

/// `aws/NAME:VERSION`, if the location is written exactly as that expands.
fn aws_script(location: &Node) -> Option<ScriptReference> {
    let url = location.get("Fn::Sub")?.as_str()?;
    let script = AwsScript::at(url)?;
    let is_known =
        AwsScript::names().any(|name| name == &*script.name) && AwsScript::version(&script.version).is_some();
    if !is_known || script.location() != url {
        return None;
    }
    let version = if script.is_fixed() { script.version.trim_start_matches('v') } else { &script.version };
    Some(ScriptReference {
        written: Some(Node::text(format!("aws/{}:{version}", script.name))),
        contract: script.contract().map(Rc::new),
        default_name: Some(script.name),
        published: None,
    })
}

/// The expression that is left when literal text is taken off its end.
fn strip_suffix(whole: &Node, suffix: &str) -> Option<Node> {
    let Some((function, argument)) = whole.as_call() else {
        return whole.as_str()?.strip_suffix(suffix).map(Node::text);
    };
    let shorter = match (function, argument.as_list()) {
        ("Fn::Sub", None) => strip_suffix(argument, &sub::escape(suffix))?,
        ("Fn::Sub", Some([text, variables])) => {
            Node::list([strip_suffix(text, &sub::escape(suffix))?, variables.clone()])
        }
        ("Fn::Join", Some([separator, parts])) => {
            let mut parts = parts.as_list()?.to_vec();
            let last = parts.last_mut()?;
            *last = strip_suffix(last, suffix)?;
            Node::list([separator.clone(), Node::list(parts)])
        }
        _ => return None,
    };
    Some(Node::call(function, shorter))
}
