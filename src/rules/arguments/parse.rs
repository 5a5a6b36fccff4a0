//! Parses one variant of an argument list as the script would, by its contract.

use std::iter::Peekable;
use std::slice::Iter;

use super::variants::{Variant, Word};
use crate::model::{Argument, Contract};
use crate::pattern::RegexSolver;
use crate::template::suggest;

pub struct ParsedArguments<'a> {
    pub variant: &'a Variant,
    /// The word that each argument of the contract gets.
    pub bound: Vec<(&'a Word, &'a Argument)>,
    /// The words that are certainly positional, in order.
    pub positional: Vec<&'a Word>,
    pub problems: Vec<ArgumentProblem<'a>>,
    /// Some words are allowed only because the contract is open, so nothing is known about them.
    pub has_unlisted: bool,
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
enum Token {
    Flag(String),
    /// A flag, then white space or `=`.
    Packed(String, char),
    Plain,
    Unknown,
}

struct Parser<'a> {
    parsed: ParsedArguments<'a>,
    contract: &'a Contract,
    solver: &'a RegexSolver,
    words: Peekable<Iter<'a, Word>>,
    given: Vec<&'a str>,
    /// After a flag that nothing is known about, a word may be its value or a positional argument.
    lost_position: bool,
}

impl<'a> ParsedArguments<'a> {
    pub fn of(variant: &'a Variant, contract: &'a Contract, solver: &'a RegexSolver) -> Self {
        let mut parser = Parser {
            parsed: Self {
                variant,
                bound: Vec::new(),
                positional: Vec::new(),
                problems: Vec::new(),
                has_unlisted: false,
            },
            contract,
            solver,
            words: variant.words.iter().peekable(),
            given: Vec::new(),
            lost_position: false,
        };
        while let Some(word) = parser.words.next() {
            parser.read(word);
        }
        parser.finish()
    }
}

impl<'a> Parser<'a> {
    fn read(&mut self, word: &'a Word) {
        let contract = self.contract;
        let takes_flags = self.contract.flags().next().is_some();
        match self.token(word) {
            Token::Flag(flag) if let Some(argument) = contract.by_flag(&flag) => self.flag(word, flag, argument),
            Token::Packed(flag, separator) if let Some(argument) = contract.by_flag(&flag) => {
                self.given.push(&argument.name);
                // The script's text may well take `--flag=value` apart.
                if separator != '=' || !self.contract.inferred {
                    self.parsed.problems.push(ArgumentProblem::Packed(word, flag));
                }
            }
            _ if self.fits_next_slot(word) => self.positional(word),
            Token::Packed(flag, separator) if separator != '=' => {
                self.parsed.problems.push(ArgumentProblem::Packed(word, flag));
                self.lost_position = true;
            }
            Token::Flag(flag) | Token::Packed(flag, _) if takes_flags && !self.contract.open && flag != "--" => {
                let meant = suggest::closest(&flag, self.contract.flags()).and_then(|meant| contract.by_flag(meant));
                self.given.extend(meant.map(|argument| argument.name.as_str()));
                self.parsed.problems.push(ArgumentProblem::UnknownFlag(word, flag));
                self.lost_position = true;
            }
            Token::Flag(_) if takes_flags || (self.contract.open && self.next_slot().is_none()) => {
                self.parsed.has_unlisted = true;
                self.lost_position = true;
                self.take_value();
            }
            Token::Packed(..) if takes_flags => self.parsed.has_unlisted = true,
            Token::Unknown if takes_flags && self.next_slot().is_none() && !self.lost_position => {
                self.parsed.problems.push(ArgumentProblem::Unreadable(word));
                self.lost_position = true;
            }
            _ => self.positional(word),
        }
    }

    fn token(&self, word: &Word) -> Token {
        let (start, is_whole) = word.start(&self.parsed.variant.when);
        let name_end = start.find(|c: char| c == '=' || c.is_whitespace()).unwrap_or(start.len());
        let (name, rest) = start.split_at(name_end);
        let bare = name.trim_start_matches('-');
        let is_flag = self.contract.by_flag(name).is_some()
            || start == "--"
            || (matches!(name.len() - bare.len(), 1 | 2) && bare.starts_with(|c: char| c.is_ascii_alphabetic()));
        match rest.chars().next() {
            Some(separator) if is_flag => Token::Packed(name.into(), separator),
            None if is_flag && is_whole => Token::Flag(name.into()),
            None if !is_whole && (is_flag || bare.is_empty()) => Token::Unknown,
            _ => Token::Plain,
        }
    }

    fn flag(&mut self, word: &'a Word, flag: String, argument: &'a Argument) {
        self.given.push(&argument.name);
        if argument.switch {
            return;
        }
        match self.take_value() {
            Some(value) => self.parsed.bound.push((value, argument)),
            None => self.parsed.problems.push(ArgumentProblem::NoValue(word, flag)),
        }
    }

    /// The next word, unless it is one of the script's flags.
    fn take_value(&mut self) -> Option<&'a Word> {
        let next = *self.words.peek()?;
        let is_flag = matches!(self.token(next), Token::Flag(flag) if self.contract.by_flag(&flag).is_some());
        self.words.next_if(|_| !is_flag)
    }

    /// The positional argument that the next plain word would give.
    fn next_slot(&self) -> Option<&'a Argument> {
        if self.lost_position { None } else { self.contract.positionals().nth(self.parsed.positional.len()) }
    }

    /// Whether the contract's pattern admits a word here, however much it looks like a flag.
    ///
    /// If that is undecided it counts as admitted, and the check of its value then says that it was not checked.
    fn fits_next_slot(&self, word: &Word) -> bool {
        let (text, _) = word.start(&self.parsed.variant.when);
        if !text.starts_with('-') {
            return false;
        }
        let Some(argument) = self.next_slot() else { return false };
        match argument.language() {
            Ok(Some(language)) => self.solver.contains(&language, &text).unwrap_or(true),
            Ok(None) => false,
            Err(_) => true,
        }
    }

    fn positional(&mut self, word: &'a Word) {
        if self.lost_position {
            return;
        }
        match self.next_slot() {
            Some(argument) => {
                self.given.push(&argument.name);
                self.parsed.bound.push((word, argument));
            }
            None if !self.contract.open && self.parsed.positional.len() == self.contract.positionals().count() => {
                self.parsed.problems.push(ArgumentProblem::Extra(word));
            }
            None => self.parsed.has_unlisted |= self.contract.open,
        }
        self.parsed.positional.push(word);
    }

    fn finish(mut self) -> ParsedArguments<'a> {
        let has_unknown_word =
            self.parsed.problems.iter().any(|problem| matches!(problem, ArgumentProblem::Unreadable(_)));
        let is_certain =
            |argument: &Argument| if argument.flag.is_some() { !has_unknown_word } else { !self.lost_position };
        let missing = self.contract.arguments.iter().filter(|argument| {
            argument.is_required() && is_certain(argument) && !self.given.contains(&argument.name.as_str())
        });
        self.parsed.problems.extend(missing.map(ArgumentProblem::Missing));
        self.parsed
    }
}
