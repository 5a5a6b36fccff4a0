//! What Java's dialect means, where others differ, and what is refused or left unchecked.

use super::pattern;
use crate::pattern::{Pattern, quote};

/// A pattern, values that match, and values that do not.
pub const FACTS: &[(&str, &[&str], &[&str])] = &[
    ("a|ab", &["a", "ab"], &["abc", ""]),
    ("[a-z]+", &["abc"], &["abc!", "!abc", ""]),
    ("^abc$", &["abc"], &["abc\n"]),
    (r"(?s)abc$.*", &["abc", "abc\n", "abc\r\n", "abc\u{85}"], &["abc\n\n", "abc "]),
    (r"a\r$\n", &[], &["a\r\n"]),
    (r"(?m)a$\n^b", &["a\nb"], &[]),
    ("(?m)^", &[], &[""]),
    (".", &["a", "\x0B", "😀"], &["\n", "\r", "\u{85}", "\u{2028}", "\u{2029}"]),
    ("(?s).", &["\n"], &[]),
    ("(?d).", &["\r"], &["\n"]),
    (r"\d", &["7"], &["٣"]),
    (r"\w", &["_"], &["é"]),
    (r"\s", &["\x0B"], &["\u{A0}"]),
    ("(?i)ké", &["Ké"], &["kÉ", "\u{212A}é"]),
    ("(a(?i)b|c)d", &["aBd", "Cd"], &["Abd", "cD"]),
    ("(?x) a + \\  b # comment", &["aa b"], &["aab"]),
    ("[[:alpha:]]", &[":", "l"], &["b"]),
    (r"\<a\>", &["<a>"], &["a"]),
    ("[+--b]", &["+", ",", "-", "b"], &["a"]),
    ("[a~~a]", &["a", "~"], &[]),
    ("[a-z0-9-_]", &["-", "_"], &["A"]),
    ("[]a]", &["]", "a"], &[]),
    ("[a-z&&[^aeiou]]", &["b"], &["a", "B"]),
    ("[^a[b]]", &["c"], &["a", "b"]),
    (r"\Qa.b", &["a.b"], &["axb"]),
    (r"\Qa.\E+", &["a.."], &["a.a."]),
    (r"\p{Alpha}\pL", &["aé"], &["éa"]),
    ("a{2}{3}", &["aa"], &["aaaaaa"]),
    ("(^|a){2}", &["", "aa"], &["a"]),
    ("a*+a", &[], &["a", "aa"]),
    ("a{1,2}+a", &["aaa"], &["aa"]),
    ("^$|^(?!x)[a-z]+$", &["", "ax"], &["xa"]),
    (r"((?!\.\.).)*", &["a.b."], &["a..b"]),
    (r"(?=.*\d)(?=.*[a-z]).{3,}", &["a-1"], &["a1", "abc"]),
    ("[a-z-]+(?<!-)", &["a-b"], &["ab-"]),
    (r"[a-z ]*\bis\b[a-z ]*", &["it is"], &["this", "is é"]),
];

#[test]
fn values_match_as_in_java() {
    for (text, matching, others) in FACTS {
        for value in matching.iter().chain(*others) {
            assert_eq!(pattern(text).matches(value), Ok(matching.contains(value)), "{text} on {value:?}");
        }
    }
}

#[test]
fn a_refusal_names_the_fault_and_its_place() {
    for (text, reason) in [
        ("a)(b", "a `)` that closes no group at character 2"),
        ("abc(d", "an unclosed group at character 4"),
        (r"\Q((\E[a", "an unclosed character class at character 7"),
        ("*a", "a quantifier with nothing to repeat at character 1"),
        ("${Name}", "a `{` that starts no count at character 2"),
        ("a{2", "an unclosed count at character 2"),
        ("a{3,2}", "a count whose maximum is below its minimum at character 2"),
        ("[z-a]", "a range that does not end in a later character at character 4"),
        (r"a\", "a backslash with nothing after it at character 2"),
        (r"\y", "an escape that Java does not allow there at character 2"),
        (r"\p{alpha}", "an unknown property name at character 2"),
        ("(?P<n>a)", "an unknown flag or kind of group at character 3"),
        ("(?<=(a|b)+)", "a look-behind with no obvious maximum length at character 1"),
        (r"(a)\1(", "an unclosed group at character 6"),
    ] {
        assert_eq!(Pattern::parse(text).err().map(|invalid| invalid.to_string()).as_deref(), Some(reason), "{text}");
    }
}

#[test]
fn what_cannot_be_analysed_is_unchecked() {
    for (text, reason) in [
        (r"(a)\1", "it uses a back-reference"),
        (r"(?<n>a)\k<n>", "it uses a back-reference"),
        ("(?>a|ab)c", "it uses an atomic group"),
        ("(ab)*+", "it uses a possessive quantifier on a group or anchor"),
        ("(?iu)k", "it uses Unicode case folding"),
        (r"\p{IsLatin}", "it uses a Unicode property other than a general category"),
        ("a+(?<=a*)", "it uses a look-behind of unlimited length"),
    ] {
        assert_eq!(pattern(text).matches("a").unwrap_err().to_string(), reason);
        assert_eq!(pattern(text).language().err().unwrap().to_string(), reason);
    }
}

#[test]
fn a_word_boundary_is_exact_for_ascii_alone() {
    let pattern = pattern(r"a\b.");
    assert_eq!(pattern.matches("a-"), Ok(true));
    assert!(pattern.matches("aé").is_err() && pattern.language().is_err());
}

#[test]
fn quoting_escapes_only_what_needs_it() {
    assert_eq!(quote("s3://a-b/c_d.sh [x] {y} é"), r"s3://a-b/c_d\.sh \[x] \{y} é");
    assert_eq!(quote("\\E\n\0"), r"\\E\n\u0000");
}
