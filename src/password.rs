//! Finds the passwords in URLs, so that no output repeats one.
//!
//! Each format hides them as it prints. Code that cuts a text short must hide them first, since the cut may take the `@`
//! by which a password is known.

use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::meta::Regex;
use serde_json::Value;

/// Matches `://user:password@`. The one group that takes part is the password.
static USER_INFO: LazyLock<Regex> = LazyLock::new(|| {
    // JSON may escape the slashes, and the colons in `${AWS::Region}` do not end a user's name.
    let user = r#":(?:\\?/){2}(?:\$\{[^}\s]*\}|[^\s:/"{])*:"#;
    let up_to_last_at_sign = r#"([^\s/"]+)@"#;
    // People forget to encode a `/` in a password. A port and a path, as in `host:8080/a@b`, are no password.
    let with_slash = r#"([0-9]*[^0-9\s/"@$][^\s"@]*)@"#;
    Regex::new(&format!("{user}(?:{up_to_last_at_sign}|{with_slash})")).expect("the pattern is constant")
});

/// The byte range of each password in a URL. A `${Name}` that stands for one is not a secret, and is left out.
pub fn url_passwords(text: &str) -> Vec<Range<usize>> {
    if !text.contains('@') {
        return Vec::new();
    }
    let mut ranges = Vec::new();
    for captures in USER_INFO.captures_iter(text) {
        let Some(password) = captures.get_group(1).or(captures.get_group(2)) else { continue };
        if !is_variable(&text[password.range()]) {
            ranges.push(password.range());
        }
    }
    ranges
}

fn is_variable(text: &str) -> bool {
    text.starts_with("${") && text.find('}') == Some(text.len() - 1)
}

/// The text with `***` in place of each password in a URL.
pub fn hide_passwords(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut copied = 0;
    for password in url_passwords(text) {
        shown.extend([&text[copied..password.start], "***"]);
        copied = password.end;
    }
    shown + &text[copied..]
}

/// Applies [`hide_passwords`] to every string of a JSON value.
pub fn hide_passwords_in_json(value: Value) -> Value {
    match value {
        Value::String(text) => hide_passwords(&text).into(),
        Value::Array(items) => items.into_iter().map(hide_passwords_in_json).collect(),
        Value::Object(map) => map.into_iter().map(|(key, value)| (key, hide_passwords_in_json(value))).collect(),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_hidden_whatever_it_holds() {
        for password in ["hunter2", "1234", "p@ss:w'd", "a/b+c", "9a/b", "é#?", "${A}x", "%40"] {
            for url in ["https://me:PW@host/a@b", "`s3://:PW@b`, ftp://${User}:PW@h", r"https:\/\/me:PW@host"] {
                assert_eq!(hide_passwords(&url.replace("PW", password)), url.replace("PW", "***"));
            }
        }
    }

    #[test]
    fn other_colons_and_at_signs_stay() {
        for text in [
            "https://host:8080/pkg@1.2",
            "https://host:${Port}/pkg@1.2",
            "s3://repo-${AWS::Region}/a@b.sh",
            "s3://{{resolve:ssm:bucket}}/a@b.sh",
            "https://host/a:b@c",
            "ssh://git@host:22/a",
            "https://me:${Password}@host/",
            "https://host: ask me@example.com",
            r#"{"a":"https://host","b":"me@example.com"}"#,
        ] {
            assert_eq!(hide_passwords(text), text);
        }
    }
}
