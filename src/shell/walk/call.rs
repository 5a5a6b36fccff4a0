//! A simple command: its assignments, and the function or program that it calls.

use super::{End, Outcome, Walk};
use crate::shell::syntax::{Assignment, Redirect, Simple};
use crate::shell::trace::{Call, Context, program};
use crate::shell::value::{Origin, Value};

/// Programs that run their operands, each with its options that take a value.
const WRAPPERS: &[(&str, &[&str])] = &[
    ("sudo", &["-u", "-g", "--user", "--group"]),
    ("runuser", &["-u", "-g"]),
    ("env", &["-u", "-C"]),
    ("timeout", &["-k", "-s", "--kill-after", "--signal"]),
    ("nice", &[]),
    ("nohup", &[]),
    ("setsid", &[]),
    ("stdbuf", &[]),
    ("command", &[]),
    ("builtin", &[]),
    ("exec", &["-a"]),
    ("eval", &[]),
    ("retry", &[]),
];

impl<'a> Walk<'a> {
    pub(super) fn simple(&mut self, simple: &'a Simple) -> Outcome {
        let mut words = self.values(&simple.words);
        let outputs = self.outputs(simple);
        match words.first().map(Value::start) {
            None => simple.assignments.iter().for_each(|assignment| self.assign(assignment)),
            Some("export" | "readonly" | "local" | "declare" | "typeset") => self.declare(simple, &words),
            Some(_) => {
                return self.scope(|walk| {
                    for assignment in &simple.assignments {
                        walk.hide(&assignment.name);
                        walk.assign(assignment);
                    }
                    walk.invoke(simple, words, outputs)
                });
            }
        }
        if !(words.is_empty() && outputs.is_empty()) {
            let command = if words.is_empty() { ":".into() } else { words.remove(0) };
            self.record(simple, command, words, outputs);
        }
        Outcome::default()
    }

    /// A fault in a redirection fails its command alone, so nothing in one is demanded.
    fn outputs(&mut self, simple: &'a Simple) -> Vec<(Redirect, Value)> {
        self.within(Context { conditional: true, ..self.context }, |walk| {
            let all = simple.redirects.iter().map(|(kind, word)| (*kind, walk.value(word)));
            all.filter(|(kind, target)| *kind != Redirect::Other && !target.start().starts_with("/dev/std"))
                .filter(|(_, target)| !target.is("/dev/null"))
                .collect()
        })
    }

    fn declare(&mut self, simple: &'a Simple, words: &[Value]) {
        let has = |letter| words.iter().any(|word| word.start().starts_with('-') && word.start().contains(letter));
        let is_local = !words.iter().any(|word| word.is_any(&["export", "readonly"])) && !has('g') && !has('p');
        let is_local = is_local && !self.active.is_empty();
        for word in words.iter().skip(1).filter(|word| !word.start().starts_with('-')) {
            match word.text() {
                Some(name) if name.contains('=') => self.blur(),
                Some(name) if is_local => {
                    self.hide(name);
                    self.set(name, Value::default());
                }
                Some(_) => {}
                None => self.blur(),
            }
        }
        for assignment in &simple.assignments {
            if is_local {
                self.hide(&assignment.name);
            }
            self.assign(assignment);
            if has('n') {
                let targets = self.items(&assignment.name).unwrap_or_default();
                self.unfollowed.extend(targets.iter().map(|target| target.start().to_owned()));
                self.set(&assignment.name, Value::unknown());
            }
        }
    }

    fn assign(&mut self, Assignment { name, words, is_array, appends }: &'a Assignment) {
        let mut items = if *appends { self.items(name).unwrap_or_default() } else { Vec::new() };
        if *is_array {
            items.extend(self.values(words));
            if items.iter().any(Value::is_rest) {
                self.open();
            }
        } else {
            let mut value = items.into_iter().next().unwrap_or_default();
            words.iter().for_each(|word| value.append(self.value(word)));
            self.name_input(name, &value);
            items = vec![value];
        }
        self.bind(name, Some(items));
    }

    /// An input is named after the first variable that takes it, unless that is a function's own parameter.
    fn name_input(&mut self, variable: &str, value: &Value) {
        match value.alternatives().first().and_then(Value::origin) {
            Some(Origin::Argument(position)) if self.arguments.last().is_some_and(Value::is_rest) => {
                self.trace.names.entry(*position).or_insert_with(|| variable.into());
            }
            Some(Origin::Flag(index)) => {
                if let Some(flag) = self.trace.flags.get_mut(*index) {
                    flag.variable.get_or_insert_with(|| variable.into());
                }
            }
            _ => {}
        }
    }

    fn invoke(&mut self, simple: &Simple, mut words: Vec<Value>, outputs: Vec<(Redirect, Value)>) -> Outcome {
        let (first, mut wrappers) = (self.trace.calls.len(), Vec::new());
        while self.callee(&words).is_none()
            && self.spend(words.len())
            && let Some((wrapper, start)) = wrapped(&words)
        {
            words.drain(..start);
            if wrapper == "eval" {
                words = words.into_iter().flat_map(Value::split).collect();
            }
            wrappers.push(wrapper);
        }
        let callee = self.callee(&words);
        let mut words = words.into_iter();
        let (command, operands) = (words.next().unwrap_or_default(), words.collect::<Vec<_>>());
        let mut outcome = if let Some(name) = callee {
            if !outputs.is_empty() {
                self.record(simple, ":".into(), Vec::new(), outputs);
            }
            self.function(name, operands)
        } else {
            if command.is_rest() || operands.iter().any(Value::is_rest) {
                self.open();
            }
            let outcome = self.builtin(&command, &operands, &simple.span);
            self.record(simple, command, operands, outputs);
            outcome
        };
        for wrapper in wrappers {
            match wrapper {
                "retry" => self.trace.calls[first..].iter_mut().for_each(|call| call.retried = true),
                "exec" => outcome = self.exit(None),
                "eval" => self.run_unread(),
                _ => {}
            }
        }
        outcome
    }

    fn callee(&self, words: &[Value]) -> Option<&'a str> {
        let (name, _) = self.functions.get_key_value(words.first()?.text()?)?;
        Some(*name).filter(|name| !self.active.contains(name))
    }

    pub(super) fn function(&mut self, name: &'a str, arguments: Vec<Value>) -> Outcome {
        let Some((body, reached)) = self.functions.get_mut(name) else { return Outcome::default() };
        *reached = true;
        let (body, jumps) = (*body, (self.returns, self.breaks));
        let outer = std::mem::replace(&mut self.arguments, arguments);
        self.active.push(name);
        let outcome = self.scope(|walk| walk.command(body));
        self.active.pop();
        self.arguments = outer;
        match std::mem::replace(&mut self.returns, jumps.0) == jumps.0 {
            true => outcome,
            false => End::GoesOn.into(),
        }
    }

    fn record(&mut self, simple: &Simple, command: Value, operands: Vec<Value>, outputs: Vec<(Redirect, Value)>) {
        self.trace.calls.push(Call {
            command,
            operands,
            outputs,
            span: simple.span.clone(),
            context: self.context,
            after_exit: self.may_have_ended,
            piped: false,
            retried: false,
            tolerated: false,
        });
    }
}

/// The wrapper that these words start with, and where the command that it runs begins.
fn wrapped(words: &[Value]) -> Option<(&'static str, usize)> {
    let name = program(words.first()?);
    // A function that was sourced cannot be read, but its name tells what it does.
    let name = if name.contains("retry") && !name.contains('.') { "retry" } else { name };
    let (wrapper, with_value) = WRAPPERS.iter().find(|(wrapper, _)| *wrapper == name)?;
    let mut start = 1;
    loop {
        let word = words.get(start)?;
        let is_setting = word.start().starts_with(|c: char| c == '-' || c.is_ascii_digit())
            || (word.start().contains('=') && !word.start().contains(' '))
            || (matches!(name, "timeout" | "retry") && word.origin().is_some() && !word.is_rest());
        match word {
            _ if name == "command" && word.is_any(&["-v", "-V"]) => return None,
            _ if word.is_any(with_value) => start += 2,
            _ if is_setting => start += 1,
            _ => return Some((wrapper, start)),
        }
    }
}
