//! `wrong-pin` and `fragile-pin`: the pins that a template states for itself, and those that cannot be held.

use std::rc::Rc;

use super::RuleContext;
use super::settled;
use crate::expand;
use crate::model::{Action, Content, Digest, Finding, Rule, Target};
use crate::template::{Parameter, Scope};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mut findings = stored_parameters(context);
    for (action, scope) in
        context.actions().filter(|(action, _)| action.checksum.is_some() || action.version_id.is_some())
    {
        let wrong: Vec<_> =
            version_on_https(action, scope).into_iter().chain(wrong_checksums(context, action, scope)).collect();
        let fragile = wrong.is_empty().then(|| fragile(action, scope)).flatten();
        let wrong = wrong.into_iter().map(|finding| finding.note(action.consequence(scope)));
        findings.extend(wrong.chain(fragile).map(|finding| finding.about(action)));
    }
    findings
}

/// The location as far as the template spells it.
fn url(action: &Action, scope: &Scope) -> String {
    let cases = action.script.written.as_ref().map(|at| scope.evaluate(at));
    let text = cases.iter().flat_map(|cases| cases.texts()).find(|(case, _)| case.when.known() != Some(false));
    text.map(|(_, text)| text.with_gaps(|_| "?".into())).unwrap_or_default()
}

fn version_on_https(action: &Action, scope: &Scope) -> Option<Finding> {
    let at = action.version_id.as_ref().filter(|_| url(action, scope).starts_with("https://"))?;
    Some(Finding::new(
        Rule::WrongPin,
        at,
        "`S3VersionId` works only with an s3:// location",
        "remove it, or write the location as s3://",
    ))
}

fn wrong_checksums(context: &RuleContext, action: &Action, scope: &Scope) -> Vec<Finding> {
    let read = expand::object_of(action, scope)
        .and_then(|request| Some(context.pins.objects.get(&request)?.as_ref().ok()?.digest));
    // An older version of a key may well have other bytes than the manifest lists.
    let listed = action.script.published().filter(|_| action.version_id.is_none()).map(|(_, content, _)| content);
    let expected = listed.or_else(|| Content::of_content_key(&url(action, scope))).map(|content| content.sha256);
    let Some(actual) = read.or(expected) else { return Vec::new() };
    let stated = action.checksum.iter().flat_map(|at| settled::values(at, action, scope));
    let wrong = stated.filter(|(_, text)| Digest::parse(text).is_some_and(|stated| stated != actual));
    let message = format!("the `Checksum` of `{}` is not its script's", action.label);
    wrong
        .map(|(at, _)| {
            Finding::new(
                Rule::WrongPin,
                &at,
                &message,
                format!("if the script is the one that you want, write {actual}"),
            )
        })
        .collect()
}

fn fragile(action: &Action, scope: &Scope) -> Option<Finding> {
    let url = url(action, scope);
    let at = action.checksum.as_ref().filter(|_| action.version_id.is_none() && !action.is_by_content())?;
    let is_alias = url.to_lowercase().split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word == "latest");
    let (why, help) = match &action.script.target {
        _ if Content::of_content_key(&url).is_some() => return None,
        Target::Listed { .. } => (
            "each publish overwrites this key",
            "remove the `Checksum` and state `Pin: Content`, which pins a key that never changes",
        ),
        Target::Aws { fixed: false, .. } => ("AWS moves this alias", "use a fixed version, such as v1.0.0"),
        Target::External if is_alias => ("a `latest` location moves", "use the location of a fixed version"),
        _ => return None,
    };
    let finding = Finding::new(Rule::FragilePin, at, format!("`{}` has a `Checksum`, but {why}", action.label), help);
    Some(finding.note(format!("once the bytes change the download fails, and {}", action.consequence(scope))))
}

/// No `Rules` entry can hold a value that comes from Parameter Store.
fn stored_parameters(context: &RuleContext) -> Vec<Finding> {
    let frozen =
        context.groups.iter().flat_map(|group| context.pins.frozen(group)).filter(|parameter| parameter.is_stored());
    let finding = |parameter: Rc<Parameter>| {
        let message =
            format!("`{}` comes from Parameter Store, and its value is frozen in the expansion", parameter.name);
        let finding =
            Finding::new(Rule::FragilePin, &parameter.site, message, "submit the original template with each update");
        finding
            .note("an update that reuses the previous template would keep the old scripts")
            .parameter(&parameter.name)
    };
    frozen.map(finding).collect()
}
