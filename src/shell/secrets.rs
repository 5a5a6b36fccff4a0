//! Finds credentials in a script's text, comments and here-documents included.

use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::meta::Regex;

use super::{Observation, Risk};

/// Each kind of secret and its pattern, in which the last group that matches is the value.
const KINDS: [(&str, &str); 6] = [
    ("an AWS access key", r"(?-u:\b)((?:AKIA|ASIA)[0-9A-Z]{16})(?-u:\b)"),
    ("a private key", r"-----BEGIN [A-Z ]*PRIVATE KEY-----\s*((?:[A-Za-z0-9+/=]{16,}(?:\\n|\s)*)+[A-Za-z0-9+/=]*)"),
    (
        "an access token",
        r"(?-u:\b)((?:gh[pousr]_|github_pat_|glpat-|xox[abp]-|nvapi-)[A-Za-z0-9_-]{20,}|hf_[A-Za-z0-9]{30,})",
    ),
    ("a password in a URL", r"://[A-Za-z0-9._-]+:([A-Za-z0-9._~%!*+=-]+)@"),
    (
        "a password or key",
        r#"(?m)^[ \t]*(?:[a-z]+ +(?:-[a-zA-Z]+ +)?)?[A-Za-z0-9_]*(?i-u:password|passwd|_pass|secret|token|(?:api|access|secret)_?key)=(?:"([^"$`\n]+)"|'([^'\n]+)'|([^ \t\r\n"'$`;()]+)(?:[ \t\r;]|$))"#,
    ),
    (
        "a default password or key",
        r#"\$\{[A-Za-z0-9_]*(?i-u:password|passwd|secret|token|(?:api|access|secret)_?key):?[-=]([^}$`\n]+)\}"#,
    ),
];
/// What people write in place of a secret, or to say where one is.
const STAND_INS: &[&str] =
    &["true", "false", "none", "null", "unset", "required", "optional", "password", "secret", "token", "pass", "dummy"];

static PATTERNS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new_many(&KINDS.map(|(_, pattern)| pattern)).expect("the patterns are constant"));

/// Each span is a secret's value.
pub fn observe(text: &str) -> Vec<Observation> {
    let found = PATTERNS.captures_iter(text).filter_map(|found| {
        let span: Range<usize> = found.iter().flatten().last()?.range();
        let (kind, _) = KINDS.get(found.pattern()?.as_usize())?;
        (*kind == KINDS[1].0 || is_real(&text[span.clone()])).then(|| Observation::new(Risk::Secret, &span, *kind))
    });
    found.collect()
}

fn is_real(value: &str) -> bool {
    let value = value.trim_matches(['"', '\'']).to_lowercase();
    let points_elsewhere =
        value.starts_with(['/', '~', '<', '{', '$', '%', '@', '\\', '[']) || value.starts_with("arn:");
    let is_hint = ["your", "xxx", "***", "...", "placeholder", "://"].iter().any(|hint| value.contains(hint));
    value.len() >= 4 && !points_elsewhere && !is_hint && !STAND_INS.contains(&value.as_str())
}
