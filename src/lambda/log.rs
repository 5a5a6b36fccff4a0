//! The log: one JSON object on each line. Neither the event nor a parameter's value is written to it.

use std::io::Write;

use serde_json::{Value, json};

use super::transform::Reply;
use crate::model::{Report, Severity};
use crate::report;

/// CloudWatch cuts an event at 256 KiB, so each finding is a line of its own.
pub fn invocation(reply: &Reply, report: &Report) {
    let Value::Array(findings) = report::findings(report) else { return };
    let level = |severity: &Value| match severity.as_str() {
        Some("error") => "ERROR",
        Some("warning") => "WARN",
        _ => "INFO",
    };
    let findings = findings.iter().map(
        |finding| json!({"level": level(&finding["severity"]), "requestId": reply.request_id, "finding": finding}),
    );
    let summary = json!({
        "level": if report.failed() { "ERROR" } else { "INFO" },
        "requestId": reply.request_id,
        "status": reply.status,
        "errors": report.count(Severity::Error),
        "warnings": report.count(Severity::Warning),
        "actions": report.actions,
        "objects": report.objects,
    });
    write(findings.chain([summary]));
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
    let lines: String = records.into_iter().map(|record| format!("{record}\n")).collect();
    // There is nowhere to report that the log cannot be written.
    std::io::stdout().write_all(lines.as_bytes()).ok();
}
