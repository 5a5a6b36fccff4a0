//! What a walk through a script saw: each call, and each input that it reads or needs.

use std::collections::HashMap;
use std::ops::Range;

use super::Need;
use super::syntax::Redirect;
use super::value::{RuntimeValue, Value};

#[derive(Default)]
pub struct Trace {
    /// In the order that they would run. Functions are followed, and are not calls themselves.
    pub calls: Vec<Call>,
    pub requirements: Vec<Requirement>,
    /// The highest position that is read.
    pub positions: usize,
    /// The variable that first takes each position.
    pub names: HashMap<usize, String>,
    pub flags: Vec<Flag>,
    /// How many arguments come before the flags.
    pub flags_after: Option<usize>,
    /// `$#` is read.
    pub counts: bool,
    /// The script may read arguments in a way that the walk could not follow.
    pub open: bool,
    pub stops_on_error: bool,
    /// False if the walk ran out of steps.
    pub complete: bool,
}

/// An input without which the script certainly stops.
#[derive(Clone)]
pub struct Requirement {
    pub input: RuntimeValue,
    pub need: Need,
    pub span: Range<usize>,
}

pub struct Flag {
    pub spellings: Vec<String>,
    /// `None` if that is not certain.
    pub takes_value: Option<bool>,
    pub variable: Option<String>,
}

/// One command that the script may run.
pub struct Call {
    /// The first word as written, once `sudo` and its like are taken off.
    pub command: Value,
    pub operands: Vec<Value>,
    pub outputs: Vec<(Redirect, Value)>,
    pub span: Range<usize>,
    pub context: CallContext,
    /// The script may have ended with success before it.
    pub after_exit: bool,
    /// It reads the output of the call before it.
    pub piped: bool,
    /// It is in a loop or a wrapper that tries again.
    pub retried: bool,
    /// The script goes on if it fails.
    pub tolerated: bool,
}

/// The circumstances in which a command runs.
#[derive(Clone, Copy, Default)]
pub struct CallContext {
    /// It runs on some paths through the script only.
    pub conditional: bool,
    /// An `exit` here does not end the script.
    pub subshell: bool,
    /// It is inside `$( )`.
    pub substituted: bool,
    /// Its status is looked at.
    pub checked: bool,
    /// In a function that no call was seen to reach.
    pub unreached: bool,
    /// In the arm of `--help`, which no node takes.
    pub in_help_arm: bool,
}

impl Call {
    /// The program's file name, or nothing if that is not known.
    pub fn program(&self) -> &str {
        program(&self.command)
    }

    pub fn has(&self, words: &[&str]) -> bool {
        self.operands.iter().any(|operand| operand.is_any(words))
    }

    /// Whether an option is given, alone or among other letters, or by a name that starts with `long`.
    pub fn has_option(&self, letter: char, long: &str) -> bool {
        self.operands.iter().flat_map(Value::alternatives).map(Value::start).any(|word| match word.strip_prefix('-') {
            Some(letters) if !letters.starts_with('-') => {
                letters.chars().take_while(char::is_ascii_alphabetic).any(|given| given == letter)
            }
            _ => word.starts_with(long),
        })
    }

    /// The operands that are no options.
    pub fn non_options(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.operands.iter().filter(|operand| !operand.start().starts_with('-'))
    }
}

/// The file name of the program that a command word names, or "" if that is not known.
pub fn program(command: &Value) -> &str {
    let likely = command.alternatives().iter().find(|value| !value.end().is_empty()).unwrap_or(command);
    match likely.end().rsplit_once('/') {
        Some((_, name)) => name,
        None => likely.text().unwrap_or_default(),
    }
}
