//! The commands that change the shell's own state or leave the script.

use std::ops::Range;

use super::{End, Outcome, Walk, test};
use crate::shell::value::{Origin, Value};

impl Walk<'_> {
    pub(super) fn builtin(&mut self, command: &Value, operands: &[Value], span: &Range<usize>) -> Outcome {
        let first = operands.first();
        match command.text().unwrap_or_default() {
            "test" => return test::outcome(operands, span),
            "[" => return test::outcome(operands.split_last().map_or(&[], |(_, inside)| inside), span),
            "echo" | "true" | ":" => return Outcome { never_fails: true, ..Outcome::default() },
            "exit" => return self.exit(first),
            "return" => {
                self.returns += 1;
                return End::Leaves.into();
            }
            "break" | "continue" => {
                self.breaks += 1;
                return End::Leaves.into();
            }
            "set" => self.set_options(operands),
            "shift" => self.shift(first.map_or(Some(1), |count| count.text()?.parse().ok())),
            "getopts" => self.getopts(operands),
            "trap" => self.trace.stops_on_error |= operands.iter().any(|signal| signal.is("ERR")),
            // The system's own files set variables, and have no use for a boot script's arguments.
            "source" | "." if first.is_some_and(|file| file.start().starts_with("/etc/")) => self.blur(),
            "source" | "." | "eval" => self.run_unread(),
            "printf" if first.is_some_and(|option| option.is("-v")) => self.forget(operands.get(1)),
            "read" | "mapfile" | "readarray" | "let" | "wait" | "unset" => self.forget(operands),
            _ => {}
        }
        Outcome::default()
    }

    /// Ends the script, with a failure only if the status is known to be one.
    pub(super) fn exit(&mut self, status: Option<&Value>) -> Outcome {
        if status.and_then(|status| status.text()?.parse::<u8>().ok()).is_some_and(|status| status > 0) {
            return End::Fails.into();
        }
        if !(self.context.subshell || self.context.helping) {
            self.may_have_ended = true;
            self.spend(self.inherited.len());
            self.inherited.values_mut().for_each(|excused| *excused = true);
        }
        End::Leaves.into()
    }

    pub(super) fn run_unread(&mut self) {
        self.blur();
        if self.arguments.iter().any(Value::is_rest) {
            self.open();
        }
    }

    fn forget<'v>(&mut self, names: impl IntoIterator<Item = &'v Value>) {
        for name in names {
            match name.start().split(['=', '[', '+']).next() {
                Some("") if name.text().is_none() => self.blur(),
                name => self.set(name.unwrap_or_default(), Value::unknown()),
            }
        }
    }

    fn shift(&mut self, count: Option<usize>) {
        self.arguments = match count {
            Some(count) => shifted(self.copy_arguments(), count),
            None => self.lost_arguments(),
        };
        if let Some(&Origin::Rest(Some(gone))) = self.arguments.first().and_then(Value::origin) {
            self.trace.positions = self.trace.positions.max(gone);
        }
    }

    pub(super) fn set_options(&mut self, words: &[Value]) {
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let Some((sign, letters)) = word
                .start()
                .split_at_checked(1)
                .filter(|(sign, letters)| matches!(*sign, "-" | "+") && !matches!(*letters, "" | "-"))
            else {
                let first = Some(word).filter(|word| !word.is_any(&["-", "--"]));
                return self.set_arguments(first.into_iter().chain(words));
            };
            let name = if letters.ends_with('o') { words.next().map_or("", Value::start) } else { "" };
            if letters.contains('u') || name == "nounset" {
                self.nounset = sign == "-" && (self.nounset || !self.context.conditional);
            }
            self.trace.stops_on_error |= sign == "-" && (letters.contains('e') || name == "errexit");
        }
    }

    /// An unknown word may be several, so the positions after it are not known either.
    fn set_arguments<'v>(&mut self, words: impl Iterator<Item = &'v Value>) {
        let known = words.map(|word| if word.text().is_some() { word.clone() } else { Origin::Rest(None).into() });
        self.arguments = known.collect();
    }
}

pub fn shifted(mut arguments: Vec<Value>, count: usize) -> Vec<Value> {
    let plain = arguments.iter().take(count).take_while(|value| !value.is_rest()).count();
    arguments.drain(..plain);
    match arguments.first().and_then(Value::origin) {
        _ if plain == count => arguments,
        Some(Origin::Rest(Some(gone))) if arguments.len() == 1 => {
            vec![Origin::Rest(Some(gone.saturating_add(count - plain))).into()]
        }
        Some(_) => vec![Origin::Rest(None).into()],
        None => arguments,
    }
}
