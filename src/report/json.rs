//! The JSON format. Every key is always there, and is null where it does not apply. Only a rehearsal's findings have `log`.

use serde_json::{Value, json};

use super::escape;
use super::location::FileLocation;
use crate::model::{Family, Finding, Report, Severity};
use crate::template::Site;

const FORMAT: u32 = 1;

pub fn render(report: &Report) -> String {
    escape::json(&to_json(report))
}

pub fn to_json(report: &Report) -> Value {
    let summary = json!({
        "passed": !report.failed() && !report.has_outage(),
        "errors": report.count(Severity::Error),
        "warnings": report.count(Severity::Warning),
        "notes": report.count(Severity::Note),
        "templates": report.templates,
        "actions": report.actions,
        "objects": report.objects,
        "bucket_checked": report.bucket_checked,
        "unchecked": unchecked(report),
    });
    json!({"format": FORMAT, "findings": findings(report), "summary": summary})
}

/// All that was not checked, as the JSON format lists it.
pub fn unchecked(report: &Report) -> Value {
    let mut items: Vec<_> = report.unchecked.iter().map(|item| json!({"what": item.what, "why": item.why})).collect();
    if !report.bucket_checked {
        items.insert(0, json!({"what": "the bucket", "why": "it was not read"}));
    }
    items.into()
}

/// Every finding, as the JSON format lists them.
pub fn findings(report: &Report) -> Value {
    report.findings.iter().map(finding).collect()
}

fn finding(finding: &Finding) -> Value {
    let Finding { rule, severity, message, help, note, group, action, .. } = finding;
    let mut entry = json!({"rule": rule.id(), "severity": severity, "message": message, "help": help});
    locate(&mut entry, &finding.site);
    entry["note"] = json!(note);
    entry["node_group"] = json!(group);
    entry["action"] = json!(action);
    entry["related"] = finding.related.iter().map(related).collect();
    if rule.family() == Family::Rehearsal {
        entry["log"] = json!(finding.log);
    }
    entry
}

fn related((site, label): &(Site, String)) -> Value {
    let mut entry = json!({"message": label});
    locate(&mut entry, site);
    entry
}

fn locate(entry: &mut Value, site: &Site) {
    let place = FileLocation::of(site);
    let region = place.as_ref().and_then(|place| place.region);
    entry["file"] = json!(place.map(|place| place.file));
    entry["line"] = json!(region.map(|region| region.line));
    entry["column"] = json!(region.map(|region| region.column));
    entry["path"] = json!(site.path.to_string());
}
