//! Checks the object that an action runs against what is expected of it.

use super::objects::{FetchedObjects, ObjectInfo, companion_of};
use crate::model::{
    Action, Content, Digest, Family, Finding, Location, Principal, Request, Rule, Severity, StoreError, Target,
    Unchecked,
};
use crate::template::Scope;

/// What is wrong with an action's object. `None` if nothing is, or if it was not looked up.
pub fn object_problem(action: &Action, scope: &Scope, objects: &FetchedObjects) -> Option<Finding> {
    let (request, answer) = objects.of_action(action, scope)?;
    let mut finding = match answer {
        Ok(object) => changed(action, request, object, objects)?,
        Err(error) => unreadable(action, request, error),
    };
    if finding.rule == Rule::UnverifiedScript {
        let what = format!("the script of `{}`", action.label);
        finding = finding.not_checked(Unchecked::new(what, "it could not be read from here", &[Family::Bucket]));
    } else if !finding.outage {
        finding = finding.note(action.consequence(scope));
    }
    Some(finding.about(action))
}

fn unreadable(action: &Action, Request { location, version_id, .. }: &Request, error: &StoreError) -> Finding {
    let version = version_id.as_ref().map(|id| format!("version {id} of ")).unwrap_or_default();
    let finding =
        error.to_finding(&format!("{version}the script of `{}`", action.label), location, &action.script.site);
    let publish = |url| format!("run `pcs-lifecycle publish TEMPLATE --to {url}` with that folder's manifest");
    let help = match (error, &action.script.target) {
        (StoreError::Missing, Target::Body { source, .. }) => publish(&source.url),
        (StoreError::Denied { .. }, Target::Body { source, .. }) => {
            format!("{}; {}", publish(&source.url), finding.help)
        }
        (StoreError::Missing, Target::Listed { .. }) if version_id.is_none() => "run `pcs-lifecycle publish`".into(),
        (StoreError::Missing | StoreError::NoBucket, Target::Aws { .. }) => {
            "check that AWS has this version in this Region".into()
        }
        // A node reads such a URL with no credentials, so a denial of the macro's narrow role says little.
        (StoreError::Denied { to: Principal::MacroRole, .. }, Target::External)
            if matches!(location, Location::S3Https(_)) =>
        {
            return Finding { rule: Rule::UnverifiedScript, severity: Severity::Warning, ..finding };
        }
        _ => return finding,
    };
    Finding { help, ..finding }
}

/// The digest that an object should have.
struct Expectation {
    digest: Digest,
    /// What says so.
    authority: &'static str,
    help: &'static str,
}

fn expectation(action: &Action, request: &Request, objects: &FetchedObjects) -> Option<Expectation> {
    let expect = |digest, authority, help| Some(Expectation { digest, authority, help });
    if let Some(content) = request.location.object().and_then(|object| Content::of_content_key(&object.key)) {
        return expect(content.sha256, "its key", "find out who overwrote it, then publish again");
    }
    // An older version of a key may well have other bytes than the manifest lists.
    if let Some(published) = action.script.publication()
        && request.version_id.is_none()
    {
        let digest = published.content.sha256;
        if action.script.is_implied() {
            return expect(digest, "the local file", "publish, or check out what was published");
        }
        return expect(digest, "the manifest", "upload with `pcs-lifecycle publish`, which keeps the two together");
    }
    let digest = objects.found(&companion_of(action)?)?.spells?;
    expect(digest, "its .sha256 companion", "ask its publisher which is right")
}

fn changed(action: &Action, request: &Request, object: &ObjectInfo, objects: &FetchedObjects) -> Option<Finding> {
    let (label, location, site) = (&action.label, &request.location, &action.script.site);
    match expectation(action, request, objects) {
        Some(Expectation { digest, authority, help }) if digest != object.digest => {
            let (found, expected) = (object.digest.short(), digest.short());
            let message = format!(
                "the script of `{label}` at {location} has changed: its SHA-256 starts {found}, and {authority} says \
                 {expected}"
            );
            Some(Finding::new(Rule::StaleObject, site, message, help))
        }
        None if object.size == 0 => {
            Some(Finding::new(Rule::ScriptSize, site, format!("{location} is empty"), "upload the script again"))
        }
        _ => None,
    }
}
