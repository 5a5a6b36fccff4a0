//! What YAML 1.1, which CloudFormation reads, makes of an unquoted scalar.

use super::node::NodeKind;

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
        let value = u128::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'));
        value.map(|value| value.to_string())
    };
    match digits.as_bytes() {
        [b'0', b'x', ..] => radix(&digits[2..], 16),
        [b'0', b'b', ..] => radix(&digits[2..], 2),
        [b'0', ..] => radix(digits, 8),
        _ if all_digits(digits) => Some(digits.into()),
        _ => sexagesimal(digits),
    }
}

/// `12:30` is 750.
fn sexagesimal(digits: &str) -> Option<String> {
    let mut places = digits.split(':');
    let first = places.next()?.parse::<u128>().ok()?;
    let value = places.try_fold(first, |value, place| {
        let sixtieths = place.parse::<u128>().ok().filter(|n| *n < 60 && place.len() <= 2 && all_digits(place))?;
        value.checked_mul(60)?.checked_add(sixtieths)
    });
    value.map(|value| value.to_string())
}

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
