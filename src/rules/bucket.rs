//! Holds each script and helper against what reading it showed.

use super::RuleContext;
use crate::expand::{self, ObjectInfo};
use crate::model::{Action, Content, Finding, Location, Pin, Principal, Request, Rule, Severity, StoreError, Target};
use crate::template::{Scope, Site};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (action, scope) in context.actions() {
        let found = script(context, action, scope).into_iter().chain(helpers(context, action));
        findings.extend(found.map(|finding| match finding.severity {
            Severity::Error if !finding.outage => finding.note(action.consequence(scope)).about(action),
            _ => finding.about(action),
        }));
        findings.extend(cross_region(context, action, scope));
    }
    findings
}

fn script(context: &RuleContext, action: &Action, scope: &Scope) -> Option<Finding> {
    let request = expand::object_of(action, scope);
    let Some((request, reading)) =
        request.and_then(|request| Some((request.clone(), context.pins.objects.get(&request)?)))
    else {
        return not_looked_up(context, action);
    };
    let finding = match reading {
        Ok(reading) => changed(context, action, &request, reading)?,
        Err(fault) => lost(action, &request, fault),
    };
    // Without its object a pin would be left out or wrong, and either drains the fleet.
    Some(if action.pin == Pin::None { finding } else { finding.blocking() })
}

/// The summary speaks for the scripts that the local manifest stands in for.
fn not_looked_up(context: &RuleContext, action: &Action) -> Option<Finding> {
    let stands_in = action.script.published().is_some_and(|(.., from_bucket)| !from_bucket);
    if stands_in || matches!(action.script.target, Target::Unresolved) {
        return None;
    }
    let (label, is_aws) = (&action.label, matches!(action.script.target, Target::Aws { .. }));
    let finding = |why: &str, help: &str| {
        Finding::new(Rule::UnverifiedScript, &action.script.site, format!("`{label}` was not looked up{why}"), help)
    };
    let effect = if action.takes_read_checksum() { ", so it lacks the checksum that the macro gives it" } else { "" };
    Some(match context.can_read {
        false => finding(effect, "pass --online to check it").severity(Severity::Note),
        true if action.is_idle() => {
            finding(", since it does not run with these values", "check it with values that switch it on")
                .severity(Severity::Note)
        }
        true if is_aws && !context.in_macro => finding(effect, "pass --region, the stack's Region"),
        true => finding(
            ", since its location is not known yet",
            "build the location from parameters whose values are known",
        ),
    })
}

fn lost(action: &Action, Request { location, version_id }: &Request, fault: &StoreError) -> Finding {
    let version = version_id.as_ref().map(|id| format!("version {id} of ")).unwrap_or_default();
    let what = format!("{version}the script of `{}`", action.label);
    let finding = fault.to_finding(&what, location, &action.script.site);
    let help = match (fault, &action.script.target) {
        (StoreError::Missing, Target::Body { source, .. }) => {
            format!("run `pcs-lifecycle publish TEMPLATE --to {}` with that folder's manifest", source.url)
        }
        (StoreError::Denied { .. }, Target::Body { source, .. }) => {
            format!(
                "run `pcs-lifecycle publish TEMPLATE --to {}` with that folder's manifest; {}",
                source.url, finding.help
            )
        }
        (StoreError::Missing, Target::Listed { .. }) if version_id.is_none() => "run `pcs-lifecycle publish`".into(),
        (StoreError::Missing | StoreError::NoBucket, Target::Aws { .. }) => {
            "check that AWS has this version in this Region".into()
        }
        // A node reads such a URL with no credentials, so a refusal of ours says little.
        (StoreError::Denied { to: Principal::MacroRole, .. }, Target::External)
            if matches!(location, Location::S3Https(_)) =>
        {
            return Finding { rule: Rule::UnverifiedScript, severity: Severity::Warning, ..finding };
        }
        _ => return finding,
    };
    Finding { help, ..finding }
}

fn changed(context: &RuleContext, action: &Action, request: &Request, reading: &ObjectInfo) -> Option<Finding> {
    let (label, location, site) = (&action.label, &request.location, &action.script.site);
    let by_content = location.object().and_then(|object| Content::of_content_key(&object.key));
    let listed = action.script.published().filter(|_| request.version_id.is_none());
    let companion =
        expand::companion_of(action).and_then(|request| context.pins.objects.get(&request)?.as_ref().ok()?.spells);
    let (expected, authority, help) = match (by_content, listed, companion) {
        (Some(content), ..) => (content.sha256, "its key", "find out who overwrote it, then publish again"),
        (_, Some((_, content, _)), _) if action.script.is_implied() => {
            (content.sha256, "the local file", "publish, or check out what was published")
        }
        (_, Some((_, content, _)), _) => {
            (content.sha256, "the manifest", "upload with `pcs-lifecycle publish`, which keeps the two together")
        }
        (.., Some(digest)) => (digest, "its .sha256 companion", "ask its publisher which is right"),
        _ if reading.size == 0 => {
            return Some(Finding::new(
                Rule::ScriptSize,
                site,
                format!("{location} is empty"),
                "upload the script again",
            ));
        }
        _ => return None,
    };
    (reading.digest != expected).then(|| {
        let (found, expected) = (reading.digest.short(), expected.short());
        let message = format!("the script of `{label}` at {location} has changed: its SHA-256 starts {found}, and {authority} says {expected}");
        Finding::new(Rule::StaleObject, site, message, help)
    })
}

fn helpers(context: &RuleContext, action: &Action) -> Vec<Finding> {
    let (what, site) = (format!("what `{}` fetches", action.label), &action.script.site);
    let judge = |(request, helper): (Request, &Content)| match context.pins.objects.get(&request)? {
        Ok(reading) if reading.digest == helper.sha256 => None,
        Ok(_) => {
            let message = format!("{what} at {} has changed since the script was published", request.location);
            let finding = Finding::new(
                Rule::ChangedHelper,
                site,
                message,
                "check that the two still work together, and publish them together",
            );
            Some(finding.note("a helper is not pinned, so new nodes get the new bytes"))
        }
        Err(fault @ StoreError::Missing) => {
            let finding = fault.to_finding(&what, &request.location, site);
            Some(Finding { help: "run `pcs-lifecycle publish`".into(), ..finding })
        }
        Err(fault) => Some(fault.to_finding(&what, &request.location, site)),
    };
    expand::helpers_of(action).into_iter().filter_map(judge).collect()
}

/// It stands at the source, if there is one, so that it is said once.
fn cross_region(context: &RuleContext, action: &Action, scope: &Scope) -> Option<Finding> {
    let request = expand::object_of(action, scope)?;
    let Location::S3(object) = &request.location else { return None };
    let (there, here) =
        (context.pins.objects.get(&request)?.as_ref().ok()?.region.as_ref()?, scope.deployment().region.as_ref()?);
    let message = format!("the bucket {} is in {there}, and the stack is in {here}", object.bucket);
    let help = format!("stage the scripts in {here} with `pcs-lifecycle mirror`");
    let finding = |site: Site| {
        Finding::new(Rule::CrossRegionSource, site, message, help)
            .note("PCS agents before 1.5.1-1 cannot fetch s3:// across Regions")
    };
    (there != here).then(|| match action.script.published().and_then(|(source, ..)| source.written.as_ref()) {
        Some(source) => finding(source.site()),
        None => finding(action.script.site.clone()).about(action),
    })
}
