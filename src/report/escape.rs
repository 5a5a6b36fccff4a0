//! Keeps users' text from acting on a terminal or a log, or from hiding in one.

use serde_json::Value;

use crate::password::{hide_passwords, hide_passwords_in_json};

/// Whether this is a control character, a line break, a mark that reorders text, or one that cannot be seen.
pub fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{ad}'
                | '\u{61c}'
                | '\u{200b}'..='\u{200f}'
                | '\u{2028}'..='\u{202e}'
                | '\u{2060}'..='\u{206f}'
                | '\u{feff}'
                | '\u{fff9}'..='\u{fffb}'
                | '\u{ffff}'
                | '\u{e0000}'..='\u{e007f}'
        )
}

/// Users' text on one line, with no password of a URL and nothing that a terminal or a log would act on.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in hide_passwords(text).chars() {
        if is_unsafe(character) { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    shown
}

/// A JSON document that is safe to print and ends in a line break. Only the passwords of URLs change in its value.
pub fn json(value: &Value) -> String {
    let value = hide_passwords_in_json(value.clone());
    let mut shown = String::new();
    // The serialiser has escaped the line breaks within strings, so those that are left are its layout.
    for character in format!("{value:#}\n").chars() {
        if character != '\n' && is_unsafe(character) {
            shown.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            shown.push(character);
        }
    }
    shown
}
