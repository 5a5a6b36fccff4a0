//! Risks in what a script downloads.

use std::collections::HashSet;

use super::is_interpreter;
use crate::shell::fetch::{sources, urls};
use crate::shell::trace::{Call, Trace};
use crate::shell::value::{RuntimeValue, Value};
use crate::shell::{Observation, Piece, Risk};

const VERIFIERS: &[&str] = &["sha256sum", "sha512sum", "sha384sum", "shasum", "gpgv", "cosign", "minisign"];
const MOVING_REFS: &[&str] = &["main", "master", "latest", "HEAD"];
/// The instance metadata service and the node itself.
const LOCAL_HOSTS: &[&str] = &["169.254.", "[fd00:ec2:", "localhost", "127.", "instance-data"];

/// A URL with its defaults filled in, and `*` for the rest.
fn likely(url: &[Piece]) -> String {
    let pieces = url.iter().map(|piece| match piece {
        Piece::Text(text) => text,
        Piece::Unknown { default } => default.as_deref().unwrap_or("*"),
    });
    pieces.collect()
}

/// The host of a URL. Only this is shown, since the rest can hold a secret.
fn host(url: &str) -> &str {
    let authority = url.split_once("://").map_or("*", |(_, rest)| rest).split(['/', '?']).next().unwrap_or_default();
    authority.rsplit('@').next().unwrap_or_default()
}

fn is_local(url: &str) -> bool {
    LOCAL_HOSTS.iter().any(|start| host(url).starts_with(start))
}

/// Finds downloads whose content can change. A script that verifies any checksum or signature has none.
pub fn unpinned(trace: &Trace) -> Vec<Observation> {
    if trace.calls.iter().any(|call| VERIFIERS.contains(&call.program()) || call.has(&["--verify", "dgst"])) {
        return Vec::new();
    }
    let executed = executed_outputs(trace);
    let mut found = Vec::new();
    for (index, call) in trace.calls.iter().enumerate().filter(|(_, call)| call.program() != "aws") {
        let is_executed = executed.contains(&index);
        let mut urls = urls(call).into_iter().map(|url| likely(&url));
        let Some(url) = urls.find(|url| !is_local(url) && is_unpinned(url, is_executed)) else { continue };
        if is_executed || host(&url) != "*" {
            found.push(Observation::new(Risk::UnpinnedFetch, &call.span, host(&url)));
        }
    }
    found
}

/// Whether a URL gives code or names a moving branch, and names no commit.
fn is_unpinned(url: &str, is_executed: bool) -> bool {
    let is_commit =
        |segment: &str| segment.len() >= 40 && segment.bytes().take(40).all(|byte| byte.is_ascii_hexdigit());
    let can_change = url.split('/').any(|segment| MOVING_REFS.contains(&segment));
    (is_executed || url.ends_with(".sh") || can_change) && !url.split('/').any(is_commit)
}

/// The calls whose output an interpreter runs, through a pipe or a substitution.
fn executed_outputs(trace: &Trace) -> HashSet<usize> {
    let interpreters = trace.calls.iter().enumerate().filter(|(_, call)| is_interpreter(call.program()));
    let run = interpreters.filter_map(|(index, call)| match call.non_options().next().and_then(Value::as_unknown) {
        Some(RuntimeValue::Output(source)) => Some(*source),
        _ if call.piped && !call.has(&["-c", "-m"]) => index.checked_sub(1),
        _ => None,
    });
    run.collect()
}

fn is_remote_download(call: &Call) -> bool {
    !sources(call).is_empty() && !urls(call).iter().any(|url| is_local(&likely(url)))
}

pub fn curl_without_fail(trace: &Trace) -> Vec<Observation> {
    let careless = trace.calls.iter().filter(|call| {
        let may_have_more_options = || sources(call).len() > 1 || call.operands.iter().any(Value::is_rest);
        call.program() == "curl"
            && is_remote_download(call)
            && !(call.has_option('f', "--fail") || call.has_option('w', "--write-out") || may_have_more_options())
    });
    careless.map(|call| Observation::new(Risk::CurlWithoutFail, &call.span, "curl")).collect()
}

/// Finds network commands that are tried only once. wget, pip, dnf and the AWS CLI retry by themselves.
pub fn without_retry(trace: &Trace) -> Vec<Observation> {
    let once = trace.calls.iter().filter(|call| !(call.retried || call.tolerated || call.context.unreached));
    let exposed = once.filter(|call| {
        let has_text = |text| call.operands.iter().any(|operand| operand.start().contains(text));
        match call.program() {
            "curl" => is_remote_download(call) && !has_text("--retry"),
            "apt" | "apt-get" => call.has(&["update", "install", "upgrade"]) && !has_text("Acquire::Retries"),
            "git" => call.has(&["clone", "fetch", "pull"]),
            "docker" => call.has(&["pull"]),
            "mount" => call.has(&["nfs", "nfs4", "efs", "lustre"]),
            _ => false,
        }
    });
    exposed.map(|call| Observation::new(Risk::NetworkWithoutRetry, &call.span, call.program())).collect()
}
