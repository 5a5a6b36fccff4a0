//! What a word comes to, as far as that can be told without running the script.

/// A heavier value counts as unknown, so that `X=$X$X` cannot fill the memory.
const HEAVIEST: usize = 4_096;
const ATOM_WEIGHT: usize = 32;

/// Text and unknown parts. Neighbouring texts are merged, and none is empty.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Value(Vec<Atom>);

#[derive(Clone, PartialEq, Eq)]
pub enum Atom {
    Text(String),
    Unknown(Origin),
    /// Two or more, by a branch or a default.
    OneOf(Vec<Value>),
}

#[derive(Clone, PartialEq, Eq)]
pub enum Origin {
    /// The script's argument at this position, from 1.
    Argument(usize),
    /// Any number of words: the script's last arguments, after so many if that is known.
    Rest(Option<usize>),
    /// The number of the script's arguments, less this.
    Count(usize),
    /// In a loop over the arguments, the one in hand and the one after it.
    Current,
    Next,
    /// What `getopts` found.
    Letter,
    /// The value of the flag at this index of the trace.
    Flag(usize),
    /// A variable that the script has not set.
    Environment(String),
    /// The script's own path, and its folder.
    Script,
    Folder,
    /// `$?`.
    Status,
    /// The output of the call at this index of the trace.
    Output(usize),
    Other,
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self(if text.is_empty() { Vec::new() } else { vec![Atom::Text(text.into())] })
    }
}

impl From<Origin> for Value {
    fn from(origin: Origin) -> Self {
        Self(vec![Atom::Unknown(origin)])
    }
}

impl Value {
    pub fn unknown() -> Self {
        Origin::Other.into()
    }

    pub fn one_of(values: impl IntoIterator<Item = Self>) -> Self {
        let (mut distinct, mut weight) = (Vec::new(), 0);
        for value in values {
            for alternative in value.alternatives() {
                if !distinct.contains(alternative) {
                    weight += alternative.weight();
                    distinct.push(alternative.clone());
                }
            }
            if weight > HEAVIEST {
                return Self::unknown();
            }
        }
        if distinct.len() > 1 { Self(vec![Atom::OneOf(distinct)]) } else { distinct.pop().unwrap_or_default() }
    }

    pub fn atoms(&self) -> &[Atom] {
        &self.0
    }

    pub fn alternatives(&self) -> &[Self] {
        match self.atoms() {
            [Atom::OneOf(values)] => values,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn append(&mut self, other: Self) {
        for atom in other.0 {
            match (self.0.last_mut(), atom) {
                (Some(Atom::Text(last)), Atom::Text(next)) => last.push_str(&next),
                (_, atom) => self.0.push(atom),
            }
        }
        if self.weight() > HEAVIEST {
            *self = Self::unknown();
        }
    }

    /// Roughly its size in bytes.
    pub fn weight(&self) -> usize {
        let weights = self.0.iter().map(|atom| match atom {
            Atom::Text(text) | Atom::Unknown(Origin::Environment(text)) => ATOM_WEIGHT + text.len(),
            Atom::Unknown(_) => ATOM_WEIGHT,
            Atom::OneOf(values) => values.iter().map(Self::weight).sum(),
        });
        ATOM_WEIGHT + weights.sum::<usize>()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The text, if all of it is known.
    pub fn text(&self) -> Option<&str> {
        match self.atoms() {
            [] => Some(""),
            [Atom::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub fn is(&self, text: &str) -> bool {
        self.text() == Some(text)
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        self.text().is_some_and(|text| texts.contains(&text))
    }

    /// The known text at its start.
    pub fn start(&self) -> &str {
        if let Some(Atom::Text(text)) = self.0.first() { text } else { "" }
    }

    /// The known text at its end.
    pub fn end(&self) -> &str {
        if let Some(Atom::Text(text)) = self.0.last() { text } else { "" }
    }

    pub fn strip_start(&self, start: &str) -> Option<Self> {
        let mut rest = Self::from(self.start().strip_prefix(start)?);
        rest.0.extend(self.0.iter().skip(1).cloned());
        Some(rest)
    }

    pub fn origin(&self) -> Option<&Origin> {
        match self.atoms() {
            [Atom::Unknown(origin)] => Some(origin),
            _ => None,
        }
    }

    /// The one input without which it is empty.
    pub fn sole_input(&self) -> Option<&Origin> {
        let mut filled = self.alternatives().iter().filter(|value| !value.is_empty());
        filled.next()?.origin().filter(|_| filled.next().is_none())
    }

    pub fn is_rest(&self) -> bool {
        matches!(self.origin(), Some(Origin::Rest(_)))
    }

    pub fn is_status(&self) -> bool {
        self.origin() == Some(&Origin::Status)
    }

    /// The words that it becomes when it is not quoted.
    pub fn split(self) -> Vec<Self> {
        let (mut words, mut word) = (Vec::new(), Self::default());
        for atom in self.0 {
            let Atom::Text(text) = atom else {
                word.0.push(atom);
                continue;
            };
            for (index, piece) in text.split(char::is_whitespace).enumerate() {
                if index > 0 {
                    words.push(std::mem::take(&mut word));
                }
                word.append(piece.trim_matches(['"', '\'']).into());
            }
        }
        words.into_iter().chain([word]).filter(|word| !word.is_empty()).collect()
    }
}
