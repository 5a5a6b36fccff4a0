//! Finds credentials in a script's text, comments and here-documents included.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

use super::{Observation, Risk};

struct Kind {
    name: &'static str,
    /// The last group that matches is the value.
    pattern: String,
    is_secret: fn(&str) -> bool,
}

static KINDS: LazyLock<(Vec<Kind>, Regex)> = LazyLock::new(|| {
    let kind = |name, pattern: &str, is_secret| Kind { name, pattern: pattern.into(), is_secret };
    let key = r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\\n|\s)*((?:[A-Za-z0-9+/=]{16,}(?:\\n|\s)*)+[A-Za-z0-9+/=]*)";
    let token = r"(?-u:\b)((?:gh[pousr]_|github_pat_|glpat-|xox[abp]-|nvapi-|hf_)[A-Za-z0-9_-]{20,})";
    let kinds = vec![
        kind("an AWS access key", r"(?-u:\b)((?:AKIA|ASIA)[0-9A-Z]{16})(?-u:\b)", |_| true),
        kind("a private key", key, |_| true),
        kind("an access token", token, looks_random),
        kind("a password in a URL", r"://[A-Za-z0-9._-]+:([A-Za-z0-9._~%!*+=-]+)@", is_no_stand_in),
        kind("a password", &given_to("password|passwd|_pass|_pw"), is_no_stand_in),
        kind("a token or key", &given_to("secret|token|(?:api|access|secret)_?key"), looks_random),
    ];
    let patterns: Vec<_> = kinds.iter().map(|kind| &kind.pattern).collect();
    let all = Regex::new_many(&patterns).expect("the patterns are constant");
    (kinds, all)
});

/// A literal that is assigned to, or is the default of, a variable whose name has one of these ends.
fn given_to(ends: &str) -> String {
    let name = format!("[A-Za-z0-9_]*(?i-u:{ends})");
    let literal = r#""([^"$`\n]+)"|'([^'\n]+)'|([^ \t\r\n"'$`;(),]+)(?:[ \t\r;]|$)"#;
    format!(r"(?m)(?:^|; )[ \t]*(?:[a-z]+ +(?:-[a-zA-Z]+ +)?)?{name}=(?:{literal})|\$\{{{name}:?[-=]([^}}$`\n]+)\}}")
}

/// Each span is a secret's value.
pub fn observe(text: &str) -> Vec<Observation> {
    let (kinds, patterns) = &*KINDS;
    let found = patterns.captures_iter(text).filter_map(|found| {
        let (span, kind) = (found.iter().flatten().last()?.range(), kinds.get(found.pattern()?.as_usize())?);
        (kind.is_secret)(text.get(span.clone())?).then(|| Observation::new(Risk::Secret, &span, kind.name))
    });
    found.collect()
}

/// People write these in place of a secret, or to say where one is.
fn is_no_stand_in(value: &str) -> bool {
    const WORDS: &[&str] = &["true", "false", "none", "null", "unset", "required", "password", "pass", "dummy"];
    const HINTS: &[&str] = &["your", "xxx", "***", "...", "placeholder", "://", "arn:", " "];
    let value = value.trim_matches(['"', '\'']).to_lowercase();
    let points_elsewhere = value.starts_with(['/', '~', '<', '{', '$', '%', '@', '\\', '[']);
    value.len() >= 4 && !points_elsewhere && !WORDS.contains(&&*value) && !HINTS.iter().any(|it| value.contains(it))
}

/// A variable such as `SECRET` often holds a secret's name, which is made of words.
fn looks_random(value: &str) -> bool {
    let is_mixed = |run: &str| run.contains(char::is_alphabetic) && run.contains(char::is_numeric);
    is_no_stand_in(value) && value.split(['-', '_', ' ', '.']).any(|run| run.len() >= 8 && is_mixed(run))
}
