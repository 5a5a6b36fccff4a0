//! A URL or an ARN of which some parts are not known.

use std::fmt;
use std::rc::Rc;

/// A string with unknown parts. Unlike a `Text`, it has this deployment's values filled in, and it can also come from
/// a script or a policy. Neighbouring known segments are merged, and none is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PartialText(Vec<Segment>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    Known(String),
    /// The name of an unknown value. It is empty where the value has none, as in a script.
    Unknown(Rc<str>),
}

impl PartialText {
    /// A string of which nothing is known.
    pub fn unknown(name: &str) -> Self {
        Self(vec![Segment::Unknown(name.into())])
    }

    pub fn push_known(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Segment::Known(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.0.push(Segment::Known(text.into())),
        }
    }

    pub fn push_unknown(&mut self, name: &str) {
        self.0.push(Segment::Unknown(name.into()));
    }

    pub fn append(&mut self, other: &Self) {
        for segment in &other.0 {
            match segment {
                Segment::Known(text) => self.push_known(text),
                Segment::Unknown(name) => self.push_unknown(name),
            }
        }
    }

    /// The same with known text at its end.
    pub fn join(&self, end: &str) -> Self {
        let mut joined = self.clone();
        joined.push_known(end);
        joined
    }

    pub fn segments(&self) -> &[Segment] {
        &self.0
    }

    /// The whole string, if no part is unknown.
    pub fn as_known(&self) -> Option<&str> {
        match self.segments() {
            [] => Some(""),
            [Segment::Known(text)] => Some(text),
            _ => None,
        }
    }

    /// What stands before the first unknown part.
    pub fn known_start(&self) -> &str {
        if let Some(Segment::Known(text)) = self.0.first() { text } else { "" }
    }

    /// What stands after the last unknown part.
    pub fn known_end(&self) -> &str {
        if let Some(Segment::Known(text)) = self.0.last() { text } else { "" }
    }

    pub fn known_parts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|segment| match segment {
            Segment::Known(text) => Some(text.as_str()),
            Segment::Unknown(_) => None,
        })
    }

    pub fn starts_with(&self, start: &str) -> bool {
        self.known_start().starts_with(start)
    }

    pub fn starts_with_unknown(&self) -> bool {
        matches!(self.0.first(), Some(Segment::Unknown(_)))
    }

    pub fn ends_with_unknown(&self) -> bool {
        matches!(self.0.last(), Some(Segment::Unknown(_)))
    }

    /// Whether one of the known parts holds this text.
    pub fn contains(&self, text: &str) -> bool {
        self.known_parts().any(|part| part.contains(text))
    }

    /// What follows a prefix. Unknown parts are equal if they have the same name.
    pub fn strip_prefix(&self, prefix: &Self) -> Option<Self> {
        let Some((last, before)) = prefix.0.split_last() else { return Some(self.clone()) };
        let (next, after) = self.0.strip_prefix(before)?.split_first()?;
        let mut rest = match (next, last) {
            (Segment::Known(text), Segment::Known(start)) => Self::from(text.strip_prefix(start)?),
            _ if next == last => Self::default(),
            _ => return None,
        };
        rest.0.extend_from_slice(after);
        Some(rest)
    }

    pub fn strip_suffix(&self, suffix: &str) -> Option<Self> {
        let kept = self.known_end().strip_suffix(suffix)?;
        let mut rest = self.clone();
        rest.0.pop_if(|last| matches!(last, Segment::Known(_)));
        Some(rest.join(kept))
    }

    /// What stands before and after the first place where a known part has the separator.
    pub fn split_once(&self, separator: &str) -> Option<(Self, Self)> {
        self.splits(|text| text.split_once(separator)).next()
    }

    /// What stands before and after the last place where a known part has the separator.
    pub fn rsplit_once(&self, separator: &str) -> Option<(Self, Self)> {
        self.splits(|text| text.rsplit_once(separator)).last()
    }

    fn splits(&self, split: impl Fn(&str) -> Option<(&str, &str)>) -> impl Iterator<Item = (Self, Self)> {
        self.0.iter().enumerate().filter_map(move |(index, segment)| {
            let Segment::Known(text) = segment else { return None };
            let (start, end) = split(text)?;
            let mut after = Self::from(end);
            after.0.extend_from_slice(&self.0[index + 1..]);
            Some((Self(self.0[..index].to_vec()).join(start), after))
        })
    }

    /// A plain string, with a stand-in for each unknown part.
    pub fn filled_with(&self, stand_in: &str) -> String {
        let parts = self.0.iter().map(|segment| match segment {
            Segment::Known(text) => text,
            Segment::Unknown(_) => stand_in,
        });
        parts.collect()
    }

    /// The same for a URL, where an unknown part at the end of the host is usually `AWS::URLSuffix`.
    pub fn url_filled_with(&self, stand_in: &str) -> String {
        self.filled_with(stand_in).replace(&format!(".{stand_in}/"), ".amazonaws.com/")
    }
}

impl From<&str> for PartialText {
    fn from(text: &str) -> Self {
        Self::default().join(text)
    }
}

/// Shows each unknown part as `${Name}`.
impl fmt::Display for PartialText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|segment| match segment {
            Segment::Known(text) => f.write_str(text),
            Segment::Unknown(name) => write!(f, "${{{name}}}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn around(before: &str, name: &str, after: &str) -> PartialText {
        let mut text = PartialText::from(before);
        text.push_unknown(name);
        text.join(after)
    }

    #[test]
    fn a_prefix_must_have_the_same_unknown_parts() {
        let url = around("s3://", "Bucket", "/boot/a.sh");
        assert_eq!(url.strip_prefix(&around("s3://", "Bucket", "/boot/")), Some("a.sh".into()));
        assert_eq!(url.strip_prefix(&around("s3://", "Bucket", "")), Some("/boot/a.sh".into()));
        assert_eq!(url.strip_prefix(&"s3://".into()), Some(around("", "Bucket", "/boot/a.sh")));
        assert_eq!(url.strip_prefix(&around("s3://", "Other", "/boot/")), None);
        assert_eq!(url.strip_prefix(&"s3://${Bucket}/".into()), None);
    }

    #[test]
    fn the_name_of_an_unknown_part_is_never_searched() {
        let url = around("s3://b/", "Stack/Name", ".sh");
        assert_eq!(url.rsplit_once("/"), Some(("s3://b".into(), around("", "Stack/Name", ".sh"))));
        assert_eq!(url.split_once("://"), Some(("s3".into(), around("b/", "Stack/Name", ".sh"))));
        assert_eq!(url.strip_suffix(".sh"), Some(around("s3://b/", "Stack/Name", "")));
        assert!(!url.contains("Stack"));
        assert_eq!(url.to_string(), "s3://b/${Stack/Name}.sh");
    }
}
