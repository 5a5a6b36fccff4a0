//! What YAML 1.1, which CloudFormation reads, makes of an unquoted scalar.

use super::node::{Node, NodeKind, Notation};

impl Node {
    /// Whether this is an unquoted scalar that is a string here, but that CloudFormation may read as a float.
    ///
    /// YAML parsers disagree about `012345678901`, `1234e56` and `1.5e3`. They stay strings in the tree, as they do
    /// for PyYAML, but the service has been seen to turn them into numbers.
    pub fn may_be_read_as_float(&self) -> bool {
        let is_plain = matches!(self.notation, Notation::Plain | Notation::Alias { of_plain: true });
        is_plain && self.as_str().is_some_and(looks_like_float)
    }
}

/// Whether any common YAML parser takes this for a float.
fn looks_like_float(plain: &str) -> bool {
    let unsigned = plain.strip_prefix(['-', '+']).unwrap_or(plain);
    if matches!(unsigned, ".inf" | ".Inf" | ".INF" | ".nan" | ".NaN" | ".NAN") {
        return true;
    }
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return false;
    }
    let digits = unsigned.replace('_', "");
    match digits.split_once('.') {
        Some((whole, fraction)) if whole.contains(':') => sexagesimal(whole).is_some() && all_digits(fraction),
        _ => digits.parse::<f64>().is_ok(),
    }
}

/// The value of a scalar that has no quotes and no tag.
pub fn resolve(plain: &str) -> NodeKind {
    let json = match plain {
        "" | "~" | "null" | "Null" | "NULL" => return NodeKind::Null,
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Some("true".into()),
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Some("false".into()),
        _ => number(plain),
    };
    match json {
        Some(json) => NodeKind::Typed { spelling: plain.into(), json: json.into() },
        None => NodeKind::Text(plain.into()),
    }
}

/// The JSON spelling of a plain scalar, if it is a number.
fn number(plain: &str) -> Option<String> {
    let unsigned = plain.strip_prefix(['-', '+']).unwrap_or(plain);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return None;
    }
    let digits = unsigned.replace('_', "");
    let magnitude = if digits.contains('.') { float(&digits)? } else { integer(&digits)? };
    let sign = if plain.starts_with('-') && magnitude != "0" { "-" } else { "" };
    Some(format!("{sign}{magnitude}"))
}

fn all_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn integer(digits: &str) -> Option<String> {
    let radix = |digits: &str, radix| {
        // Rust would accept the sign in `0x+1`.
        if digits.starts_with('+') {
            return None;
        }
        Some(u128::from_str_radix(digits, radix).ok()?.to_string())
    };
    match digits.as_bytes() {
        [b'0', b'x', ..] => radix(&digits[2..], 16),
        [b'0', b'b', ..] => radix(&digits[2..], 2),
        [b'0', ..] => radix(digits, 8),
        _ if all_digits(digits) => Some(digits.into()),
        _ => sexagesimal(digits),
    }
}

/// Reads an integer in base 60: `12:30` is 750.
fn sexagesimal(digits: &str) -> Option<String> {
    let mut places = digits.split(':');
    let mut value = places.next()?.parse::<u128>().ok()?;
    for place in places {
        let sixtieths = place.parse::<u128>().ok()?;
        if sixtieths >= 60 || place.len() > 2 || !all_digits(place) {
            return None;
        }
        value = value.checked_mul(60)?.checked_add(sixtieths)?;
    }
    Some(value.to_string())
}

/// Reads a float as PyYAML does: it needs a point, and an exponent needs a sign.
fn float(digits: &str) -> Option<String> {
    let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "+0"));
    let (whole, fraction) = mantissa.split_once('.')?;
    if !(all_digits(whole) && all_digits(fraction) && exponent.starts_with(['+', '-'])) {
        return None;
    }
    digits.parse::<f64>().ok().filter(|value| value.is_finite()).map(|value| format!("{value:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::template::{Document, File, write};

    fn last_item(list: &str) -> Node {
        Document::parse(File::new("", list)).unwrap().root.items().pop().unwrap().node
    }

    #[test]
    fn a_string_that_looks_like_a_float_is_marked_only_if_it_is_unquoted() {
        for text in ["012345678901", "1234e56", "1.5e3", "-1E-5", "0_9", "1e999", "1:30.5", ".inf"] {
            let plain = last_item(&format!("- {text}"));
            assert_eq!(plain.as_str(), Some(text));
            assert!(plain.may_be_read_as_float(), "{text}");
            assert!(last_item(&format!("- &a {text}\n- *a")).may_be_read_as_float(), "{text}");
            for safe in ["- 'X'", "- !!str X", "- |-\n  X\n", "[\"X\"]", "- &a 'X'\n- *a"] {
                assert!(!last_item(&safe.replace('X', text)).may_be_read_as_float(), "{safe} {text}");
            }
            assert!(!Node::text(text).may_be_read_as_float());
            assert_eq!(write::document(&plain), format!("'{text}'\n"));
            assert_eq!(write::flow(&plain), format!("'{text}'"));
        }
        for text in ["1.5", "0755", "1.2.0", "2010-09-09", "e5", "1e", "12ab34", "inf", "nan", ".", "12:75", "1.2:3"] {
            assert!(!last_item(&format!("- {text}")).may_be_read_as_float(), "{text}");
        }
    }

    #[test]
    fn unquoted_scalars_are_retyped_as_cloudformation_does() {
        let typed = [
            ("0755", "493"),
            ("yes", "true"),
            ("25.10", "25.1"),
            ("25.05", "25.05"),
            ("12:30", "750"),
            ("1_000", "1000"),
            ("0x1F", "31"),
            ("-0", "0"),
            (".5", "0.5"),
        ];
        for (plain, expected) in typed {
            assert!(matches!(resolve(plain), NodeKind::Typed { json, .. } if &*json == expected), "{plain}");
        }
        for plain in ["1.2.0", "2010-09-09", "0789", "1e5", "12:75", ".", "y", "10.0.0.0/16", "0x+1", "._"] {
            assert!(matches!(resolve(plain), NodeKind::Text(_)), "{plain}");
        }
    }
}
