//! Which template a `TemplateURL` names: `unknown-template`, and `obsolete-key-in-use` for a template.

use std::path::PathBuf;

use crate::manifest::{GAP, KeyStatus, LocalManifest};
use crate::model::{Finding, Location, Rule, Severity};
use crate::template::{Answer, Case, Condition, Cursor, Part, Pseudo, Resource, Text, Unknown, Variable};

/// One thing that a stack's `TemplateURL` can be.
pub struct Address {
    pub at: Cursor,
    /// The branch of the URL alone, without the stack's condition.
    pub when: Condition,
    pub file: Option<File>,
    /// What there is to say about it.
    pub finding: Option<Finding>,
}

pub enum File {
    /// From the parent's folder, as `aws cloudformation package` takes it.
    Relative(PathBuf),
    /// The `source` of a manifest entry.
    Listed(PathBuf),
}

/// Those that a deployment can choose. No deployment creates a stack that has none.
pub fn addresses(stack: &Resource, local: Option<&LocalManifest>) -> Vec<Address> {
    let Some(url) = stack.template_location() else { return Vec::new() };
    let (cases, created) = (stack.scope.evaluate(&url), stack.when());
    let possible =
        cases.texts().filter(|(case, _)| !matches!(stack.scope.can_hold(&created.and(&case.when)), Answer::No));
    let address = |(case, text): (&Case, &Text)| {
        let (file, finding) = match text.as_literal().filter(|url| !url.contains("://")) {
            Some(path) => (Some(File::Relative(path.into())), None),
            None => in_manifest(stack, case, text, local),
        };
        Address { at: case.at.clone(), when: case.when.clone(), file, finding }
    };
    possible.map(address).collect()
}

fn in_manifest(
    stack: &Resource,
    case: &Case,
    text: &Text,
    local: Option<&LocalManifest>,
) -> (Option<File>, Option<Finding>) {
    let note = |fault: &str, help| Some(unknown_template(stack, &case.at, fault, help).severity(Severity::Note));
    let Some(local) = local else {
        return (None, note("was not checked: there is no manifest", "name the one that publishes it with --manifest"));
    };
    let url = with_gaps(text, &stack.when().and(&case.when));
    let file = |key: &str| Some(File::Listed(local.entry(key)?.path.clone()));
    match local.inventory.place(&url) {
        KeyStatus::Listed(key) => (file(&key), None),
        KeyStatus::Obsolete(key) => {
            let message = format!("`{}` is made from `{key}`, which the manifest deletes as obsolete", stack.name);
            let help = "publish it again and take it out of `obsolete_keys`, or stop using it";
            (None, Some(Finding::new(Rule::ObsoleteKeyInUse, &case.at, message, help)))
        }
        KeyStatus::Unlisted(key) => {
            let fault = format!("is `{key}`, which the manifest does not publish");
            let finding = unknown_template(stack, &case.at, &fault, &local.inventory.advice(&key));
            // An unknown bucket may be another's.
            let is_ours = [&local.base, &local.home].iter().any(|folder| url.contains(&folder.bucket));
            (None, Some(if is_ours { finding } else { finding.severity(Severity::Warning) }))
        }
        KeyStatus::Elsewhere => match copied_key(text, &url, local).and_then(|key| file(&key)) {
            Some(file) => {
                let fault = "is in another bucket, and the local manifest was taken to stand in for it";
                (Some(file), note(fault, "make sure that the bucket holds a fresh copy"))
            }
            None => {
                let fault = "was not checked: it is not known to be in the manifest's bucket";
                (None, note(fault, "run `pcs-lifecycle check` on that template too"))
            }
        },
    }
}

/// `fault` completes "the template of the stack ...".
pub fn unknown_template(stack: &Resource, at: &Cursor, fault: &str, help: &str) -> Finding {
    Finding::new(Rule::UnknownTemplate, at, format!("the template of `{}` {fault}", stack.name), help)
}

/// Where this deployment does not use the URL, the values that keep it from doing so say nothing about it.
fn with_gaps(text: &Text, when: &Condition) -> String {
    let switches = if when.known() == Some(false) { when.variables() } else { Vec::new() };
    let spell = |variable: &Variable| match variable.known() {
        Some(value) if switches.iter().all(|switch| switch.id != variable.id) => value.into(),
        _ if variable.kind == Unknown::Pseudo(Pseudo::UrlSuffix) => "amazonaws.com".into(),
        _ => GAP.to_string(),
    };
    let parts = text.parts().iter().map(|part| match part {
        Part::Literal(text) => text.clone(),
        Part::Variable(variable) => spell(variable),
    });
    // The Region of an endpoint makes no difference to the object.
    parts.collect::<String>().replace(&format!("s3.{GAP}.amazonaws."), "s3.amazonaws.")
}

/// The manifest's key for a URL that differs from its own only in a bucket that a parameter chooses.
fn copied_key(text: &Text, url: &str, local: &LocalManifest) -> Option<String> {
    let location = Location::parse(url).ok()?;
    let object = location.object()?;
    text.variables().find(|variable| variable.known() == Some(&object.bucket))?;
    Some(object.key.strip_prefix(&local.base.prefix)?.into())
}
