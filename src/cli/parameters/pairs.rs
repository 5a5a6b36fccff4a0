//! `Key=Value` and `ParameterKey=Key,ParameterValue=Value`: alone, on lines, or several in a string.

use std::rc::Rc;

use super::value::{GivenValue, PREVIOUS_VALUE, ParameterFileError, is_parameter_name};
use crate::template::{File, Span};

const QUOTES: [char; 2] = ['"', '\''];

/// One pair, whose value is all that follows the `=`.
pub fn pair(text: &str, span: &Span) -> Result<GivenValue, ParameterFileError> {
    let (key, value) = split(text, span)?;
    GivenValue::new(key, value, span)
}

fn split<'a>(text: &'a str, span: &Span) -> Result<(&'a str, &'a str), ParameterFileError> {
    let Some(long) = text.strip_prefix("ParameterKey=") else {
        let remedy = "write Key=Value, and put a value that has spaces in quotes";
        return text
            .split_once('=')
            .ok_or_else(|| ParameterFileError::new(span, "some text here is not Key=Value", remedy));
    };
    if let Some(pair) = long.split_once(",ParameterValue=") {
        return Ok(pair);
    }
    if let Some(key) = long.strip_suffix(",UsePreviousValue=true") {
        return Ok((key, PREVIOUS_VALUE));
    }
    Err(ParameterFileError::new(
        span,
        "`ParameterKey` has no value here",
        "write ParameterKey=Key,ParameterValue=Value",
    ))
}

/// The lines that are neither blank nor comments.
fn statements(file: &Rc<File>) -> impl Iterator<Item = (&str, Span)> {
    let mut end = 0;
    let lines = file.text.split_inclusive('\n').map(move |line| {
        let start = end;
        end += line.len();
        (line.trim(), Span::new(file, start..end))
    });
    lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
}

/// Whether a file consists of `Key=Value` lines. In YAML and JSON, other punctuation comes before the first `=`.
pub fn is_lines(file: &Rc<File>) -> bool {
    let Some((first_line, _)) = statements(file).next() else { return false };
    let Some((key, _)) = first_line.split_once('=') else { return false };
    !key.contains([':', '[', '{']) && !key.starts_with('-')
}

pub fn lines(file: &Rc<File>) -> Result<Vec<GivenValue>, ParameterFileError> {
    statements(file).map(|(text, span)| line(text, &span)).collect()
}

fn line(text: &str, span: &Span) -> Result<GivenValue, ParameterFileError> {
    let (key, value) = split(text, span)?;
    let given = GivenValue::new(key.trim(), value.trim(), span)?;
    let ambiguous = |cause: &str, remedy| {
        Err(ParameterFileError::new(span, format!("the value of `{}` {cause}", given.key), remedy))
    };
    let Some(quote) = given.value.chars().next().filter(|first| QUOTES.contains(first)) else {
        let starts_comment_or_pair =
            |word: &str| word.starts_with('#') || word.split_once('=').is_some_and(|(key, _)| is_parameter_name(key));
        if given.value.split_whitespace().skip(1).any(starts_comment_or_pair) {
            let remedy = "give each pair and each comment its own line, or put the value in quotes";
            return ambiguous("may be followed by a comment or another pair", remedy);
        }
        return Ok(given);
    };
    match given.value[1..].strip_suffix(quote).filter(|inner| !inner.contains(quote)) {
        Some(inner) => Ok(GivenValue { value: inner.into(), ..given }),
        None => ambiguous("starts with a quote, but is not one quoted string", "put the other kind of quote around it"),
    }
}

/// Pairs with white space between them, as SAM reads them. Quotes or a backslash keep a space in a value.
pub fn words(text: &str, span: &Span) -> Result<Vec<GivenValue>, ParameterFileError> {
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
        return Err(ParameterFileError::new(
            span,
            "a quote here is never closed",
            "close it, or put a backslash before it",
        ));
    }
    words.iter().chain([&word]).filter(|word| !word.is_empty()).map(|word| pair(word, span)).collect()
}
