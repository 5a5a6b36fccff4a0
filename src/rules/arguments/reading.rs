//! Reads one shape of an argument list as the script would, by its contract.

use std::iter::Peekable;
use std::slice::Iter;

use super::shape::{Shape, Word};
use crate::model::{Argument, Contract};
use crate::pattern::RegexSolver;
use crate::template::suggest;

pub struct ParsedArguments<'a> {
    pub shape: &'a Shape,
    /// The word that each argument of the contract gets.
    pub bound: Vec<(&'a Word, &'a Argument)>,
    /// The words that are certainly positional, in order.
    pub positional: Vec<&'a Word>,
    pub faults: Vec<ArgumentProblem<'a>>,
}

pub enum ArgumentProblem<'a> {
    Missing(&'a Argument),
    /// A flag with nothing after it, or with another flag.
    NoValue(&'a Word, String),
    Extra(&'a Word),
    UnknownFlag(&'a Word, String),
    /// A flag and its value in one word.
    Packed(&'a Word, String),
    /// It stands where a flag would, and its value is not known.
    Unreadable(&'a Word),
}

/// What a word looks like, before the contract is asked.
enum Look {
    Flag(String),
    /// A flag, then white space or `=`.
    Packed(String, char),
    Plain,
    Unknown,
}

struct Reader<'a> {
    reading: ParsedArguments<'a>,
    contract: &'a Contract,
    solver: &'a RegexSolver,
    words: Peekable<Iter<'a, Word>>,
    given: Vec<&'a str>,
    /// After a flag that nothing is known about, a word may be its value or a positional argument.
    adrift: bool,
}

impl<'a> ParsedArguments<'a> {
    pub fn of(shape: &'a Shape, contract: &'a Contract, solver: &'a RegexSolver) -> Self {
        let mut reader = Reader {
            reading: Self { shape, bound: Vec::new(), positional: Vec::new(), faults: Vec::new() },
            contract,
            solver,
            words: shape.words.iter().peekable(),
            given: Vec::new(),
            adrift: false,
        };
        while let Some(word) = reader.words.next() {
            reader.read(word);
        }
        reader.finish()
    }
}

impl<'a> Reader<'a> {
    fn read(&mut self, word: &'a Word) {
        let contract = self.contract;
        let takes_flags = self.contract.flags().next().is_some();
        match self.look(word) {
            Look::Flag(flag) if let Some(argument) = contract.by_flag(&flag) => self.flag(word, flag, argument),
            Look::Packed(flag, separator) if let Some(argument) = contract.by_flag(&flag) => {
                self.given.push(&argument.name);
                // The script's text may well take `--flag=value` apart.
                if separator != '=' || !self.contract.inferred {
                    self.reading.faults.push(ArgumentProblem::Packed(word, flag));
                }
            }
            _ if self.fits_next_slot(word) => self.positional(word),
            Look::Packed(flag, separator) if separator != '=' => {
                self.reading.faults.push(ArgumentProblem::Packed(word, flag));
                self.adrift = true;
            }
            Look::Flag(flag) | Look::Packed(flag, _) if takes_flags && !self.contract.open && flag != "--" => {
                let meant = suggest::closest(&flag, self.contract.flags()).and_then(|meant| contract.by_flag(meant));
                self.given.extend(meant.map(|argument| argument.name.as_str()));
                self.reading.faults.push(ArgumentProblem::UnknownFlag(word, flag));
                self.adrift = true;
            }
            Look::Flag(_) if takes_flags || (self.contract.open && self.next_slot().is_none()) => {
                self.adrift = true;
                self.take_value();
            }
            Look::Packed(..) if takes_flags => {}
            Look::Unknown if takes_flags && self.next_slot().is_none() && !self.adrift => {
                self.reading.faults.push(ArgumentProblem::Unreadable(word));
                self.adrift = true;
            }
            _ => self.positional(word),
        }
    }

    fn look(&self, word: &Word) -> Look {
        let (start, is_whole) = word.start(&self.reading.shape.when);
        let name_end = start.find(|c: char| c == '=' || c.is_whitespace()).unwrap_or(start.len());
        let (name, rest) = start.split_at(name_end);
        let bare = name.trim_start_matches('-');
        let is_flag = self.contract.by_flag(name).is_some()
            || start == "--"
            || (matches!(name.len() - bare.len(), 1 | 2) && bare.starts_with(|c: char| c.is_ascii_alphabetic()));
        match rest.chars().next() {
            Some(separator) if is_flag => Look::Packed(name.into(), separator),
            None if is_flag && is_whole => Look::Flag(name.into()),
            None if !is_whole && (is_flag || bare.is_empty()) => Look::Unknown,
            _ => Look::Plain,
        }
    }

    fn flag(&mut self, word: &'a Word, flag: String, argument: &'a Argument) {
        self.given.push(&argument.name);
        if argument.switch {
            return;
        }
        match self.take_value() {
            Some(value) => self.reading.bound.push((value, argument)),
            None => self.reading.faults.push(ArgumentProblem::NoValue(word, flag)),
        }
    }

    /// The next word, unless it is one of the script's flags.
    fn take_value(&mut self) -> Option<&'a Word> {
        let next = *self.words.peek()?;
        let is_flag = matches!(self.look(next), Look::Flag(flag) if self.contract.by_flag(&flag).is_some());
        self.words.next_if(|_| !is_flag)
    }

    fn next_slot(&self) -> Option<&'a Argument> {
        self.contract.positionals().nth(self.reading.positional.len()).filter(|_| !self.adrift)
    }

    /// Whether the contract says in so many words that this belongs here, however much it looks like a flag.
    fn fits_next_slot(&self, word: &Word) -> bool {
        let (text, _) = word.start(&self.reading.shape.when);
        let language = || self.next_slot()?.language().ok().flatten();
        text.starts_with('-')
            && language().is_some_and(|language| self.solver.contains(&language, &text).unwrap_or(true))
    }

    fn positional(&mut self, word: &'a Word) {
        if self.adrift {
            return;
        }
        match self.next_slot() {
            Some(argument) => {
                self.given.push(&argument.name);
                self.reading.bound.push((word, argument));
            }
            None if !self.contract.open && self.reading.positional.len() == self.contract.positionals().count() => {
                self.reading.faults.push(ArgumentProblem::Extra(word));
            }
            None => {}
        }
        self.reading.positional.push(word);
    }

    fn finish(mut self) -> ParsedArguments<'a> {
        let is_blind = self.reading.faults.iter().any(|fault| matches!(fault, ArgumentProblem::Unreadable(_)));
        let is_certain = |argument: &Argument| if argument.flag.is_some() { !is_blind } else { !self.adrift };
        let missing = self.contract.arguments.iter().filter(|argument| {
            argument.is_required() && is_certain(argument) && !self.given.contains(&argument.name.as_str())
        });
        self.reading.faults.extend(missing.map(ArgumentProblem::Missing));
        self.reading
    }
}
