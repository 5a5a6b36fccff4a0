//! `wrong-pin` and `fragile-pin`: the pins that a template states for itself, and those that an update can undo.

use super::context::RuleContext;
use super::known_values::known_values;
use super::undecided;
use crate::expand::{PinStyle, Pins};
use crate::model::{Action, Content, Digest, Family, Finding, Route, Rule, Target, Unchecked};
use crate::template::{PartialText, Scope, Undecided};

const HIDES: &[Family] = &[Family::Bucket];

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mut findings = frozen_parameters(context);
    for (action, scope) in context.actions() {
        if action.checksum.is_none() && action.version_id.is_none() {
            continue;
        }
        let location = StatedLocation::of(action, scope);
        let mut found = Vec::from_iter(version_on_https(action, scope, &location));
        found.extend(wrong_checksums(context, action, scope, &location));
        if found.is_empty() {
            found.extend(fragile(action, scope, &location));
        }
        findings.extend(found.into_iter().map(|finding| finding.about(action)));
    }
    findings
}

/// An action's location, as far as the template states it.
#[derive(Default)]
struct StatedLocation {
    url: PartialText,
    /// Why this deployment may have another.
    doubt: Option<Undecided>,
}

impl StatedLocation {
    fn of(action: &Action, scope: &Scope) -> Self {
        let Some(at) = &action.script.written else { return Self::default() };
        for (case, text) in scope.evaluate(at).texts() {
            let doubt = match case.when.known() {
                Some(true) => None,
                Some(false) => continue,
                None => Some(Undecided::Unknown("the condition that chooses the location".into())),
            };
            return Self { url: text.partial(), doubt };
        }
        Self::default()
    }

    fn content(&self) -> Option<Content> {
        Content::of_content_key(&self.url.to_string())
    }
}

fn pin_of(action: &Action) -> String {
    format!("the pin of `{}`", action.label)
}

fn version_on_https(action: &Action, scope: &Scope, location: &StatedLocation) -> Option<Finding> {
    let at = action.version_id.as_ref()?;
    if !location.url.starts_with("https://") {
        return None;
    }
    let message = "`S3VersionId` works only with an s3:// location";
    let finding = Finding::new(Rule::WrongPin, at, message, "remove it, or write the location as s3://");
    Some(undecided::soften(finding.note(action.consequence(scope)), location.doubt.as_ref(), pin_of(action), HIDES))
}

fn wrong_checksums(context: &RuleContext, action: &Action, scope: &Scope, location: &StatedLocation) -> Vec<Finding> {
    let Some(checksum) = &action.checksum else { return Vec::new() };
    let Some(actual) = actual_digest(context, action, scope, location) else {
        context.not_checked(Unchecked::new(pin_of(action), "the script was not read", HIDES));
        return Vec::new();
    };
    let cases = scope.evaluate(checksum);
    if cases.texts().any(|(case, text)| text.known().is_none() && case.when.known() != Some(false)) {
        context.not_checked(Unchecked::new(pin_of(action), undecided::KNOWN_AT_DEPLOYMENT, HIDES));
    }
    let mut findings = Vec::new();
    for stated in known_values(checksum, action, scope) {
        if Digest::parse(&stated.text).is_some_and(|digest| digest != actual) {
            let message = format!("the `Checksum` of `{}` is not its script's", action.label);
            let help = format!("if the script is the one that you want, write {actual}");
            let finding = Finding::new(Rule::WrongPin, &stated.at, message, help).note(action.consequence(scope));
            let doubt = stated.doubt.as_ref().or(location.doubt.as_ref());
            findings.push(undecided::soften(finding, doubt, pin_of(action), HIDES));
        }
    }
    findings
}

/// The script's digest: as it was read, or else as the manifest lists it, or else as its content key says.
fn actual_digest(context: &RuleContext, action: &Action, scope: &Scope, location: &StatedLocation) -> Option<Digest> {
    if let Some(object) = context.pins.objects.found_for(action, scope) {
        return Some(object.digest);
    }
    // An older version of a key may well have other bytes than the manifest lists.
    if let Some(publication) = action.script.publication()
        && action.version_id.is_none()
    {
        return Some(publication.content.sha256);
    }
    Some(location.content()?.sha256)
}

/// Reports a `Checksum` on a location whose bytes are meant to change.
fn fragile(action: &Action, scope: &Scope, location: &StatedLocation) -> Option<Finding> {
    let at = action.checksum.as_ref()?;
    if action.version_id.is_some() || action.is_by_content() || location.content().is_some() {
        return None;
    }
    let mut words = location.url.known_parts().flat_map(|part| part.split(|c: char| !c.is_ascii_alphanumeric()));
    let is_alias = words.any(|word| word.eq_ignore_ascii_case("latest"));
    let (why, help) = match &action.script.target {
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

/// Reports the parameters that are frozen in the expansion, and that the added rule cannot keep from changing.
fn frozen_parameters(context: &RuleContext) -> Vec<Finding> {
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
