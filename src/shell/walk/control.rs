//! Sequences, branches and loops, and the guards among them: tests whose one side ends the script.

use super::{End, Outcome, Walk};
use crate::shell::syntax::{Arm, Command, Word};
use crate::shell::trace::Context;
use crate::shell::value::Value;

/// A `for` over more words is walked once, with an unknown one.
const MOST_ROUNDS: usize = 64;

impl<'a> Walk<'a> {
    pub(super) fn sequence(&mut self, commands: &'a [Command]) -> Outcome {
        let (jumps, mut last) = ((self.returns, self.breaks), Outcome::default());
        for (index, command) in commands.iter().enumerate() {
            if last.end != End::GoesOn {
                break;
            }
            if jumps != (self.returns, self.breaks) {
                self.maybe(|walk| walk.deeper(|walk| walk.sequence(&commands[index..])));
                return Outcome::default();
            }
            last = self.command(command);
        }
        last
    }

    pub(super) fn pipeline(&mut self, commands: &'a [Command]) -> Outcome {
        for (index, command) in commands.iter().enumerate() {
            let first = self.trace.calls.len();
            self.subshell(command);
            if let Some(call) = self.trace.calls.get_mut(first) {
                call.piped |= index > 0;
            }
        }
        Outcome::default()
    }

    pub(super) fn subshell(&mut self, body: &'a Command) -> Outcome {
        let (context, kept) = (Context { subshell: true, ..self.context }, (self.returns, self.breaks, self.nounset));
        self.branch(|walk| walk.within(context, |walk| walk.command(body)));
        (self.returns, self.breaks, self.nounset) = kept;
        Outcome::default()
    }

    pub(super) fn negation(&mut self, body: &'a Command) -> Outcome {
        let Outcome { end, if_true, if_false, .. } = self.condition(body);
        Outcome { end, if_true: if_false, if_false: if_true, never_fails: false }
    }

    fn condition(&mut self, command: &'a Command) -> Outcome {
        self.within(Context { checked: true, ..self.context }, |walk| walk.command(command))
    }

    pub(super) fn and(&mut self, [left, right]: &'a [Command; 2]) -> Outcome {
        let mut left = self.condition(left);
        let right = self.maybe(|walk| walk.command(right));
        if right.end == End::Fails {
            self.demand(std::mem::take(&mut left.if_false));
        }
        left.if_true.extend(right.if_true);
        let if_false = if right.never_fails { left.if_false } else { Vec::new() };
        Outcome { if_true: left.if_true, if_false, ..Outcome::default() }
    }

    pub(super) fn or(&mut self, [left, right]: &'a [Command; 2]) -> Outcome {
        let first = self.trace.calls.len();
        let mut left = self.condition(left);
        let tested = first..self.trace.calls.len();
        let right = self.maybe(|walk| walk.command(right));
        match right.end {
            End::Fails => self.demand(left.if_true),
            End::GoesOn => self.tolerate(tested),
            End::Leaves => {}
        }
        left.if_false.extend(right.if_false);
        Outcome { if_false: left.if_false, never_fails: right.never_fails, ..Outcome::default() }
    }

    pub(super) fn choice(&mut self, [condition, then, otherwise]: &'a [Command; 3]) -> Outcome {
        let first = self.trace.calls.len();
        let condition = self.condition(condition);
        let tested = first..self.trace.calls.len();
        let both = [then, otherwise].map(|body| self.branch(|walk| walk.command(body)));
        match both.each_ref().map(|branch| branch.outcome.end) {
            [End::Fails, _] => self.demand(condition.if_false),
            [_, End::Fails] => self.demand(condition.if_true),
            _ => self.tolerate(tested),
        }
        self.join(&both).into()
    }

    fn tolerate(&mut self, calls: std::ops::Range<usize>) {
        self.spend(calls.len());
        self.trace.calls[calls].iter_mut().for_each(|call| call.tolerated = true);
    }

    pub(super) fn case(&mut self, subject: &'a Word, arms: &'a [Arm]) -> Outcome {
        let subject = self.value(subject);
        let mut branches = self
            .flag_arms(&subject, arms)
            .unwrap_or_else(|| arms.iter().map(|arm| self.branch(|walk| walk.command(&arm.body))).collect());
        if !arms.iter().flat_map(|arm| &arm.patterns).any(|pattern| pattern == "*") {
            branches.push(self.branch(|_| Outcome::default()));
        }
        self.join(&branches).into()
    }

    pub(super) fn repeat(&mut self, [condition, body]: &'a [Command; 2]) -> Outcome {
        self.looping(body, |walk| {
            walk.condition(condition);
            walk.maybe(|walk| walk.command(body));
        })
    }

    pub(super) fn each(&mut self, variable: &str, words: &'a [Word], body: &'a Command) -> Outcome {
        let mut values = self.values(words);
        if values.iter().any(Value::is_rest) {
            self.open();
        }
        if values.is_empty() || values.len() > MOST_ROUNDS || values.iter().any(Value::is_rest) {
            values = vec![Value::unknown()];
        }
        self.looping(body, |walk| {
            for value in values {
                let is_glob = value.end().contains(['*', '?']) || value.start().contains(['*', '?']);
                walk.set(variable, if is_glob { Value::unknown() } else { value });
                walk.maybe(|walk| walk.command(body));
            }
        })
    }

    /// A loop that can wait or stop early is taken to be trying again.
    fn looping(&mut self, body: &Command, rounds: impl FnOnce(&mut Self)) -> Outcome {
        let (first, breaks, shifts) = (self.trace.calls.len(), self.breaks, body.shifts());
        if shifts {
            self.over_arguments(body, rounds);
        } else {
            rounds(self);
        }
        self.breaks = breaks;
        self.spend(self.trace.calls.len() - first);
        let calls = &mut self.trace.calls[first..];
        if calls.iter().any(|call| matches!(call.program(), "sleep" | "break" | "return")) {
            calls.iter_mut().for_each(|call| call.retried = true);
        }
        Outcome::default()
    }
}
