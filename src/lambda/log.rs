//! The log: one JSON object on each line. Neither the event nor a parameter's value is written to it.

use std::io::Write;
use std::time::UNIX_EPOCH;

use lambda_runtime::Context;
use serde_json::{Value, json};

use super::transform::Reply;
use super::watch::Watched;
use crate::model::{Report, Severity};
use crate::password::hide_passwords_in_json;
use crate::report;

/// The alarms in template.yaml name these.
const METRIC: &str = "BrokenObjects";
const DIMENSION: &str = "FunctionName";

pub fn invocation(reply: &Reply, report: &Report) {
    let summary = json!({
        "level": if report.failed() { "ERROR" } else { "INFO" },
        "requestId": reply.request_id,
        "status": reply.status,
        "errors": report.count(Severity::Error),
        "warnings": report.count(Severity::Warning),
        "actions": report.actions,
        "objects": report.objects,
        "unchecked": report::unchecked(report),
    });
    write(findings(&reply.request_id, report).chain([summary]));
}

/// The summary is in CloudWatch's embedded metric format. Where nothing was verified there is no count to give.
pub fn watch(context: &Context, watched: &Watched, report: &Report) {
    let mut summary = json!({
        "level": if watched.broken_objects > 0 { "ERROR" } else { "INFO" },
        "requestId": context.request_id,
        "sources": watched.sources,
        "objects": watched.objects,
        "bucketChecked": report.bucket_checked,
        "unchecked": report::unchecked(report),
    });
    if let Some(node_groups) = watched.node_groups {
        summary["nodeGroups"] = json!(node_groups);
    }
    if watched.sources > 0 || watched.node_groups.is_some() {
        let metrics = json!({
            "Namespace": "PcsLifecycle",
            "Dimensions": [[DIMENSION]],
            "Metrics": [{"Name": METRIC, "Unit": "Count"}],
        });
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        summary["_aws"] = json!({"Timestamp": now, "CloudWatchMetrics": [metrics]});
        summary[DIMENSION] = json!(context.env_config.function_name);
        summary[METRIC] = json!(watched.broken_objects);
    }
    write(findings(&context.request_id, report).chain([summary]));
}

/// CloudWatch cuts an event at 256 KiB, so each finding is a line of its own.
fn findings(request_id: &str, report: &Report) -> impl Iterator<Item = Value> {
    let findings = if let Value::Array(findings) = report::findings(report) { findings } else { Vec::new() };
    let level = |severity: &Value| match severity.as_str() {
        Some("error") => "ERROR",
        Some("warning") => "WARN",
        _ => "INFO",
    };
    let record = move |finding: Value| json!({"level": level(&finding["severity"]), "requestId": request_id, "finding": finding});
    findings.into_iter().map(record)
}

pub fn error(message: &str) {
    write([json!({"level": "ERROR", "message": message})]);
}

/// A panic's message can quote any text that was at hand.
pub fn hide_panic_messages() {
    std::panic::set_hook(Box::new(|panic| {
        error(&format!("panic at {}", panic.location().map_or("an unknown place".into(), ToString::to_string)));
    }));
}

pub fn write(records: impl IntoIterator<Item = Value>) {
    let lines: String = records.into_iter().map(hide_passwords_in_json).map(|record| format!("{record}\n")).collect();
    // There is nowhere to report that the log cannot be written.
    std::io::stdout().write_all(lines.as_bytes()).ok();
}
