//! Java's patterns, matched against whole values, and proofs about the strings that they admit.

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(String);

#[derive(Clone, Debug, thiserror::Error)]
#[error("patterns are not analysed yet")]
pub struct Unchecked;

#[derive(Clone)]
pub struct Pattern;

impl Pattern {
    pub fn parse(_text: &str) -> Result<Self, Invalid> {
        Ok(Self)
    }
    pub fn matches(&self, _value: &str) -> Result<bool, Unchecked> {
        Err(Unchecked)
    }
    pub fn language(&self) -> Result<Language, Unchecked> {
        Err(Unchecked)
    }
}

#[derive(Clone)]
pub struct Language;

impl Language {
    pub fn any() -> Self {
        Self
    }
    pub fn literal(_text: &str) -> Self {
        Self
    }
    pub fn one_of(_texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self
    }
    pub fn length(_min: usize, _max: Option<usize>) -> Self {
        Self
    }
    pub fn dot_dot_segment() -> Self {
        Self
    }
    pub fn and(&self, _other: &Self) -> Self {
        Self
    }
    pub fn or(&self, _other: &Self) -> Self {
        Self
    }
    pub fn complement(&self) -> Self {
        Self
    }
    pub fn contains(&self, _text: &str) -> Result<bool, Unchecked> {
        Err(Unchecked)
    }
}

pub fn witness(_parts: &[Language], _target: &Language) -> Result<Option<Vec<String>>, Unchecked> {
    Err(Unchecked)
}

pub fn quote(text: &str) -> String {
    text.chars().flat_map(|c| r"\.[{()*+?^$|".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
