//! Sequences, branches and loops, and the guards among them: tests whose one side ends the script.

use super::{Effect, Flow, Walker};
use crate::shell::syntax::{Arm, Command, Word};
use crate::shell::trace::CallContext;
use crate::shell::value::Value;

/// A `for` over more words is walked once, with an unknown one.
const MAX_ROUNDS: usize = 64;

impl<'a> Walker<'a> {
    pub(super) fn sequence(&mut self, commands: &'a [Command]) -> Effect {
        let (jumps, mut last) = ((self.returns, self.breaks), Effect::default());
        for (index, command) in commands.iter().enumerate() {
            if last.flow != Flow::Continues {
                break;
            }
            if jumps != (self.returns, self.breaks) {
                self.maybe(|walker| walker.nested(|walker| walker.sequence(&commands[index..])));
                return Effect::default();
            }
            last = self.command(command);
        }
        last
    }

    pub(super) fn pipeline(&mut self, commands: &'a [Command]) -> Effect {
        for (index, command) in commands.iter().enumerate() {
            let first = self.trace.calls.len();
            self.subshell(command);
            if let Some(call) = self.trace.calls.get_mut(first) {
                call.piped |= index > 0;
            }
        }
        Effect::default()
    }

    pub(super) fn subshell(&mut self, body: &'a Command) -> Effect {
        let (context, kept) =
            (CallContext { subshell: true, ..self.context }, (self.returns, self.breaks, self.nounset));
        self.branch(|walker| walker.in_context(context, |walker| walker.command(body)));
        (self.returns, self.breaks, self.nounset) = kept;
        Effect::default()
    }

    pub(super) fn negation(&mut self, body: &'a Command) -> Effect {
        let Effect { flow, if_true, if_false, .. } = self.condition(body);
        Effect { flow, if_true: if_false, if_false: if_true, never_fails: false }
    }

    fn condition(&mut self, command: &'a Command) -> Effect {
        self.in_context(CallContext { checked: true, ..self.context }, |walker| walker.command(command))
    }

    pub(super) fn and(&mut self, [left, right]: &'a [Command; 2]) -> Effect {
        let mut left = self.condition(left);
        let right = self.maybe(|walker| walker.command(right));
        if right.flow == Flow::Fails {
            self.require(std::mem::take(&mut left.if_false));
        }
        left.if_true.extend(right.if_true);
        let if_false = if right.never_fails { left.if_false } else { Vec::new() };
        Effect { if_true: left.if_true, if_false, ..Effect::default() }
    }

    pub(super) fn or(&mut self, [left, right]: &'a [Command; 2]) -> Effect {
        let first = self.trace.calls.len();
        let mut left = self.condition(left);
        let tested = first..self.trace.calls.len();
        let right = self.maybe(|walker| walker.command(right));
        match right.flow {
            Flow::Fails => self.require(left.if_true),
            Flow::Continues => self.tolerate(tested),
            Flow::Leaves => {}
        }
        left.if_false.extend(right.if_false);
        Effect { if_false: left.if_false, never_fails: right.never_fails, ..Effect::default() }
    }

    pub(super) fn choice(&mut self, [condition, then, otherwise]: &'a [Command; 3]) -> Effect {
        let first = self.trace.calls.len();
        let condition = self.condition(condition);
        let tested = first..self.trace.calls.len();
        let both = [then, otherwise].map(|body| self.branch(|walker| walker.command(body)));
        match both.each_ref().map(|branch| branch.effect.flow) {
            [Flow::Fails, _] => self.require(condition.if_false),
            [_, Flow::Fails] => self.require(condition.if_true),
            _ => self.tolerate(tested),
        }
        self.join(&both).into()
    }

    /// Records that the script goes on if one of these calls fails.
    fn tolerate(&mut self, calls: std::ops::Range<usize>) {
        self.spend(calls.len());
        self.trace.calls[calls].iter_mut().for_each(|call| call.tolerated = true);
    }

    pub(super) fn case(&mut self, word: &'a Word, arms: &'a [Arm]) -> Effect {
        let word = self.value(word);
        let mut branches = match self.flag_arms(&word, arms) {
            Some(branches) => branches,
            None => arms.iter().map(|arm| self.branch(|walker| walker.command(&arm.body))).collect(),
        };
        if !arms.iter().flat_map(|arm| &arm.patterns).any(|pattern| pattern == "*") {
            branches.push(self.branch(|_| Effect::default()));
        }
        self.join(&branches).into()
    }

    pub(super) fn repeat(&mut self, [condition, body]: &'a [Command; 2]) -> Effect {
        self.walk_loop(body, |walker| {
            walker.condition(condition);
            walker.maybe(|walker| walker.command(body));
        })
    }

    pub(super) fn each(&mut self, variable: &str, words: &'a [Word], body: &'a Command) -> Effect {
        let mut values = self.values(words);
        if values.iter().any(Value::is_rest) {
            self.mark_usage_open();
        }
        if values.is_empty() || values.len() > MAX_ROUNDS || values.iter().any(Value::is_rest) {
            values = vec![Value::unknown()];
        }
        self.walk_loop(body, |walker| {
            for value in values {
                let is_glob = value.end().contains(['*', '?']) || value.start().contains(['*', '?']);
                walker.set(variable, if is_glob { Value::unknown() } else { value });
                walker.maybe(|walker| walker.command(body));
            }
        })
    }

    /// Walks a loop. If it can sleep or stop early, its calls are assumed to be retried.
    fn walk_loop(&mut self, body: &Command, rounds: impl FnOnce(&mut Self)) -> Effect {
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
        Effect::default()
    }
}
