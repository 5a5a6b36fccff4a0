//! Risks in what a script downloads.

use std::collections::HashSet;

use super::is_interpreter;
use crate::shell::fetch::{sources, urls};
use crate::shell::trace::{Call, Trace};
use crate::shell::value::{Origin, Value};
use crate::shell::{Observation, Piece, Risk};

const VERIFIERS: &[&str] = &["sha256sum", "sha512sum", "sha384sum", "shasum", "gpgv", "cosign", "minisign"];
const MOVING: &[&str] = &["main", "master", "latest", "HEAD"];
/// The instance metadata service and the node itself.
const NEARBY: &[&str] = &["169.254.", "[fd00:ec2:", "localhost", "127.", "instance-data"];

/// A URL with its defaults filled in, and `*` for the rest.
fn likely(url: &[Piece]) -> String {
    let pieces = url.iter().map(|piece| match piece {
        Piece::Text(text) => text,
        Piece::Unknown { default } => default.as_deref().unwrap_or("*"),
    });
    pieces.collect()
}

/// The host alone is shown, since the rest of a URL can hold a secret.
fn host(url: &str) -> &str {
    let authority = url.split_once("://").map_or("*", |(_, rest)| rest).split(['/', '?']).next().unwrap_or_default();
    authority.rsplit('@').next().unwrap_or_default()
}

fn is_nearby(url: &str) -> bool {
    NEARBY.iter().any(|start| host(url).starts_with(start))
}

pub fn unpinned(trace: &Trace) -> Vec<Observation> {
    if trace.calls.iter().any(|call| VERIFIERS.contains(&call.program()) || call.has(&["--verify", "dgst"])) {
        return Vec::new();
    }
    let run = run_outputs(trace);
    let downloads = trace.calls.iter().enumerate().filter(|(_, call)| call.program() != "aws");
    let observed = downloads.filter_map(|(index, call)| {
        let is_commit =
            |segment: &str| segment.len() >= 40 && segment.bytes().take(40).all(|it| it.is_ascii_hexdigit());
        let is_unpinned = |url: &String| {
            let can_change = url.split('/').any(|segment| MOVING.contains(&segment));
            (run.contains(&index) || url.ends_with(".sh") || can_change) && !url.split('/').any(is_commit)
        };
        let url = urls(call).iter().map(|url| likely(url)).filter(|url| !is_nearby(url)).find(is_unpinned)?;
        (host(&url) != "*" || run.contains(&index))
            .then(|| Observation::new(Risk::UnpinnedFetch, &call.span, host(&url)))
    });
    observed.collect()
}

/// The calls whose output an interpreter runs, through a pipe or a substitution.
fn run_outputs(trace: &Trace) -> HashSet<usize> {
    let interpreters = trace.calls.iter().enumerate().filter(|(_, call)| is_interpreter(call.program()));
    let run = interpreters.filter_map(|(index, call)| match call.subjects().next().and_then(Value::origin) {
        Some(Origin::Output(source)) => Some(*source),
        _ if call.piped && !call.has(&["-c", "-m"]) => index.checked_sub(1),
        _ => None,
    });
    run.collect()
}

fn is_remote_download(call: &Call) -> bool {
    !sources(call).is_empty() && !urls(call).iter().any(|url| is_nearby(&likely(url)))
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

/// wget, pip, dnf and the AWS command line try again by themselves.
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
