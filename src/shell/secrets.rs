//! Finds credentials in a script's text, comments and here-documents included.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

use super::{Observation, Risk};

struct SecretPattern {
    name: &'static str,
    /// The last group that matches is the value.
    pattern: String,
    is_secret: fn(&str) -> bool,
}

static SECRET_PATTERNS: LazyLock<(Vec<SecretPattern>, Regex)> = LazyLock::new(|| {
    let kind = |name, pattern: &str, is_secret| SecretPattern { name, pattern: pattern.into(), is_secret };
    let key = r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\\n|\s)*((?:[A-Za-z0-9+/=]{16,}(?:\\n|\s)*)+[A-Za-z0-9+/=]*)";
    let token = r"(?-u:\b)((?:gh[pousr]_|github_pat_|glpat-|xox[abp]-|nvapi-|hf_)[A-Za-z0-9_-]{20,})";
    let kinds = vec![
        kind("an AWS access key", r"(?-u:\b)((?:AKIA|ASIA)[0-9A-Z]{16})(?-u:\b)", |_| true),
        kind("a private key", key, |_| true),
        kind("an access token", token, looks_random),
        kind("a password in a URL", r"://[A-Za-z0-9._-]+:([A-Za-z0-9._~%!*+=-]+)@", is_not_placeholder),
        kind("a password", &assignment_pattern("password|passwd|_pass|_pw"), is_not_placeholder),
        kind("a token or key", &assignment_pattern("secret|token|(?:api|access|secret)_?key"), looks_random),
    ];
    let patterns: Vec<_> = kinds.iter().map(|kind| &kind.pattern).collect();
    let all = Regex::new_many(&patterns).expect("the patterns are constant");
    (kinds, all)
});

/// A literal that is assigned to, or is the default of, a variable whose name has one of these ends.
fn assignment_pattern(ends: &str) -> String {
    let name = format!("[A-Za-z0-9_]*(?i-u:{ends})");
    let literal = r#""([^"$`\n]+)"|'([^'\n]+)'|([^ \t\r\n"'$`;(),]+)(?:[ \t\r;]|$)"#;
    format!(r"(?m)(?:^|; )[ \t]*(?:[a-z]+ +(?:-[a-zA-Z]+ +)?)?{name}=(?:{literal})|\$\{{{name}:?[-=]([^}}$`\n]+)\}}")
}

/// Finds the secrets in a text. Each span is a secret's value.
pub fn observe(text: &str) -> Vec<Observation> {
    let (kinds, patterns) = &*SECRET_PATTERNS;
    let mut observations = Vec::new();
    for captures in patterns.captures_iter(text) {
        let (Some(pattern), Some(value)) = (captures.pattern(), captures.iter().flatten().last()) else { continue };
        let kind = &kinds[pattern.as_usize()];
        if text.get(value.range()).is_some_and(kind.is_secret) {
            observations.push(Observation::new(Risk::Secret, &value.range(), kind.name));
        }
    }
    observations
}

/// Whether a value could be a real secret, and is not a placeholder or a pointer to where one is kept.
fn is_not_placeholder(value: &str) -> bool {
    const WORDS: &[&str] = &["true", "false", "none", "null", "unset", "required", "password", "pass", "dummy"];
    const HINTS: &[&str] = &["your", "xxx", "***", "...", "placeholder", "://", "arn:", " "];
    let value = value.trim_matches(['"', '\'']).to_lowercase();
    let points_elsewhere = value.starts_with(['/', '~', '<', '{', '$', '%', '@', '\\', '[']);
    value.len() >= 4 && !points_elsewhere && !WORDS.contains(&&*value) && !HINTS.iter().any(|hint| value.contains(hint))
}

/// Whether a value has a long run of both letters and digits. A variable such as `SECRET` often holds only a secret's
/// name, which is made of words.
fn looks_random(value: &str) -> bool {
    let is_mixed = |run: &str| run.contains(char::is_alphabetic) && run.contains(char::is_numeric);
    is_not_placeholder(value) && value.split(['-', '_', ' ', '.']).any(|run| run.len() >= 8 && is_mixed(run))
}
