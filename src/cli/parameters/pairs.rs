//! `Key=Value` and `ParameterKey=Key,ParameterValue=Value`: alone, on lines, or several in a string.

use std::rc::Rc;

use super::{Fault, PREVIOUS_VALUE, Setting, is_name};
use crate::template::{File, Span};

const QUOTES: [char; 2] = ['"', '\''];

/// One pair, whose value is all that follows the `=`.
pub fn pair(text: &str, span: &Span) -> Result<Setting, Fault> {
    let (key, value) = split(text, span)?;
    Setting::new(key, value, span)
}

fn split<'a>(text: &'a str, span: &Span) -> Result<(&'a str, &'a str), Fault> {
    let Some(long) = text.strip_prefix("ParameterKey=") else {
        let remedy = "write Key=Value, and put a value that has spaces in quotes";
        return text.split_once('=').ok_or_else(|| Fault::new(span, "some text here is not Key=Value", remedy));
    };
    let given = long.split_once(",ParameterValue=");
    given.or_else(|| Some((long.strip_suffix(",UsePreviousValue=true")?, PREVIOUS_VALUE))).ok_or_else(|| {
        Fault::new(span, "`ParameterKey` has no value here", "write ParameterKey=Key,ParameterValue=Value")
    })
}

/// The lines that are neither blank nor comments.
fn statements(file: &Rc<File>) -> impl Iterator<Item = (&str, Span)> {
    let lines = file.text.split_inclusive('\n').scan(0, move |end, line| {
        let start = std::mem::replace(end, *end + line.len());
        Some((line.trim(), Span::new(file, start..*end)))
    });
    lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
}

/// In YAML and JSON, other punctuation comes before the first `=`.
pub fn is_lines(file: &Rc<File>) -> bool {
    let key = statements(file).next().and_then(|(line, _)| line.split_once('='));
    key.is_some_and(|(key, _)| !key.contains([':', '[', '{']) && !key.starts_with('-'))
}

pub fn lines(file: &Rc<File>) -> Result<Vec<Setting>, Fault> {
    statements(file).map(|(text, span)| line(text, &span)).collect()
}

fn line(text: &str, span: &Span) -> Result<Setting, Fault> {
    let (key, value) = split(text, span)?;
    let setting = Setting::new(key.trim(), value.trim(), span)?;
    let unclear =
        |cause: &str, remedy| Err(Fault::new(span, format!("the value of `{}` {cause}", setting.key), remedy));
    let Some(quote) = setting.value.chars().next().filter(|first| QUOTES.contains(first)) else {
        let is_more = |word: &str| word.starts_with('#') || word.split_once('=').is_some_and(|(key, _)| is_name(key));
        if setting.value.split_whitespace().skip(1).any(is_more) {
            let remedy = "give each pair and each comment its own line, or put the value in quotes";
            return unclear("may be followed by a comment or another pair", remedy);
        }
        return Ok(setting);
    };
    match setting.value[1..].strip_suffix(quote).filter(|inner| !inner.contains(quote)) {
        Some(inner) => Ok(Setting { value: inner.into(), ..setting }),
        None => unclear("starts with a quote, but is not one quoted string", "put the other kind of quote around it"),
    }
}

/// Pairs with white space between them, as SAM reads them. Quotes or a backslash keep a space in a value.
pub fn words(text: &str, span: &Span) -> Result<Vec<Setting>, Fault> {
    let mut words = Vec::new();
    let (mut word, mut quote) = (String::new(), None);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.push(characters.next_if(|next| *next == ' ' || QUOTES.contains(next)).unwrap_or('\\')),
            _ if quote == Some(character) => quote = None,
            _ if quote.is_some() => word.push(character),
            _ if QUOTES.contains(&character) && (word.is_empty() || word.ends_with('=')) => quote = Some(character),
            _ if character.is_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    if quote.is_some() {
        return Err(Fault::new(span, "a quote here is never closed", "close it, or put a backslash before it"));
    }
    words.iter().chain([&word]).filter(|word| !word.is_empty()).map(|word| pair(word, span)).collect()
}
