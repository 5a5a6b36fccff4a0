//! `wrong-pin` and `fragile-pin`: the pins that a template states for itself, and those that cannot be held.

use super::RuleContext;
use super::settled;
use crate::expand::{self, PinStyle, Pins};
use crate::model::{Action, Content, Digest, Finding, Route, Rule, Target};
use crate::template::Scope;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mut findings = parameters_not_held(context);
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
    let read = expand::object_of(action, scope).and_then(|request| Some(context.pins.objects.found(&request)?.digest));
    // An older version of a key may well have other bytes than the manifest lists.
    let listed = action.script.publication().filter(|_| action.version_id.is_none()).map(|it| it.content);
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

/// The parameters that are frozen in the expansion, and that the added rule cannot keep from changing.
fn parameters_not_held(context: &RuleContext) -> Vec<Finding> {
    let is_expanded_first = context.route == Route::Expand;
    let pins = if is_expanded_first { Pins { style: PinStyle::Portable, ..context.pins } } else { context.pins };
    let mut findings = Vec::new();
    for parameter in context.resolved.written_groups().flat_map(|group| pins.frozen(group)) {
        let name = &parameter.name;
        let items = context.scope.value_of(&parameter).unwrap_or_default();
        let (message, help) = if parameter.is_stored() {
            let message = format!("`{name}` comes from Parameter Store, and its value is frozen in the expansion");
            (message, "submit the original template with each update")
        } else if items.iter().any(|item| *item != items[0]) {
            // `Rules` can say which items a list may have, and not in which order.
            let message =
                format!("the list `{name}` is frozen in the expansion, and no rule can keep its items in order");
            (message, "use a String parameter for the item, or submit the original template with each update")
        } else {
            continue;
        };
        let finding = Finding::new(Rule::FragilePin, &parameter.site, message, help).parameter(name);
        findings.push(finding.note("an update that reuses the previous template would keep the old scripts"));
    }
    findings
}
