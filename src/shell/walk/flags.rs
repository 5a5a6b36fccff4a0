//! The two ways that scripts read flags: a `case` in a loop that shifts, and `getopts`.

use super::state::Branch;
use super::{End, Walk};
use crate::shell::syntax::{Arm, Command, literal};
use crate::shell::trace::{Context, Flag};
use crate::shell::value::{Origin, Value};

/// The arguments that one round of a loop is given: a flag, its value, one more and the rest.
const ROUND: usize = 4;

impl<'a> Walk<'a> {
    /// How many of the script's arguments are gone, if the rest of them are the present ones.
    fn shifted(&self) -> Option<usize> {
        match &self.arguments[..] {
            [only] => only.origin().and_then(|origin| if let Origin::Rest(gone) = origin { *gone } else { None }),
            _ => None,
        }
    }

    fn start_flags(&mut self, after: usize) {
        self.trace.flags_after = Some(self.trace.flags_after.map_or(after, |earlier| earlier.min(after)));
    }

    pub(super) fn over_arguments(&mut self, body: &Command, rounds: impl FnOnce(&mut Self)) {
        let (lost, known) = (self.lost_arguments(), self.trace.flags.len());
        let Some(gone) = self.shifted() else {
            self.arguments.clone_from(&lost);
            return rounds(self);
        };
        self.start_flags(gone);
        let after_case = body.statements().iter().skip_while(|command| !matches!(command, Command::Case { .. }));
        let count = |operands: &[Vec<_>]| operands.first().and_then(|word| literal(word)?.parse::<u8>().ok());
        let shifts = after_case.filter_map(|command| command.call_of("shift"));
        self.trailing_shifts = shifts.map(|operands| usize::from(count(operands).unwrap_or(1))).sum();
        self.arguments = [Origin::Current, Origin::Next, Origin::Other, Origin::Rest(None)].map(Value::from).into();
        rounds(self);
        self.arguments = lost;
        // With another test in the loop, the `case` may not see every argument.
        let is_plain = |command: &Command| matches!(command, Command::Simple(_) | Command::Case { .. });
        if known > 0
            || self.trace.flags.is_empty()
            || self.context.conditional
            || !body.statements().iter().all(is_plain)
        {
            self.open();
        }
    }

    /// The contract stays open, since `-ab` and `-avalue` are valid too.
    pub(super) fn getopts(&mut self, operands: &[Value]) {
        let [letters, variable, given @ ..] = operands else { return };
        let own = given.iter().all(Value::is_rest).then(|| self.shifted()).flatten();
        self.set(variable.start(), own.map_or(Origin::Other, |_| Origin::Letter).into());
        self.set("OPTARG", Value::unknown());
        if self.arguments.iter().any(Value::is_rest) {
            self.open();
        }
        let (Some(gone), Some(letters)) = (own, letters.text()) else { return };
        self.start_flags(gone);
        for (at, letter) in letters.char_indices().filter(|(_, letter)| letter.is_ascii_alphanumeric()) {
            let takes_value = Some(letters[at + 1..].starts_with(':'));
            self.add_flag(vec![format!("-{letter}")], takes_value);
        }
    }

    /// A spelling belongs to the first flag that has it.
    fn add_flag(&mut self, mut spellings: Vec<String>, takes_value: Option<bool>) -> usize {
        if self.spend(self.trace.flags.len() * spellings.len()) {
            spellings.retain(|spelling| self.flag_spelt(spelling).is_none());
        }
        self.trace.flags.push(Flag { spellings, takes_value, variable: None });
        self.trace.flags.len() - 1
    }

    fn flag_spelt(&self, spelling: &str) -> Option<usize> {
        self.trace.flags.iter().position(|flag| flag.spellings.iter().any(|known| known == spelling))
    }

    /// Walks the arms of a `case`, if it is one over flags.
    pub(super) fn flag_arms(&mut self, subject: &Value, arms: &'a [Arm]) -> Option<Vec<Branch>> {
        match subject.origin()? {
            Origin::Letter => Some(arms.iter().map(|arm| self.letter_arm(arm)).collect()),
            Origin::Current => {
                let branches: Vec<_> = arms.iter().map(|arm| self.flag_arm(arm)).collect();
                let all = || arms.iter().zip(&branches).map(|(arm, branch)| (arm, branch.outcome.end == End::Fails));
                let refuses_others = all().any(|(arm, fails)| fails && arm.patterns.iter().any(|it| it == "*"));
                let only_flags = all().all(|(arm, fails)| fails || arm.patterns.iter().all(|it| is_flag(it)));
                if !(refuses_others && only_flags) {
                    self.open();
                }
                Some(branches)
            }
            _ => None,
        }
    }

    fn letter_arm(&mut self, arm: &'a Arm) -> Branch {
        let flag = match &arm.patterns[..] {
            [letter] if self.spend(self.trace.flags.len()) => self.flag_spelt(&format!("-{letter}")),
            _ => None,
        };
        self.arm(arm, |walk| walk.set("OPTARG", flag.map_or(Origin::Other, Origin::Flag).into()))
    }

    fn flag_arm(&mut self, arm: &'a Arm) -> Branch {
        let flag = self.add_flag(arm.patterns.iter().filter(|pattern| is_flag(pattern)).cloned().collect(), None);
        let branch = self.arm(arm, |walk| {
            let next = walk.arguments.iter_mut().filter(|value| value.origin() == Some(&Origin::Next));
            next.for_each(|value| *value = Origin::Flag(flag).into());
        });
        let trailing = if branch.outcome.end == End::GoesOn { self.trailing_shifts } else { 0 };
        let takes_value = match (ROUND.saturating_sub(branch.arguments.len()) + trailing, branch.outcome.end) {
            (1, _) | (0, End::Leaves | End::Fails) => Some(false),
            (2, _) => Some(true),
            _ => None,
        };
        if let Some(flag) = self.trace.flags.get_mut(flag) {
            flag.takes_value = takes_value;
        }
        branch
    }

    fn arm(&mut self, arm: &'a Arm, prepare: impl FnOnce(&mut Self)) -> Branch {
        let helping = arm.patterns.iter().all(|pattern| matches!(pattern.as_str(), "h" | "-h" | "--help"));
        self.branch(|walk| {
            prepare(walk);
            walk.within(Context { helping, ..walk.context }, |walk| walk.command(&arm.body))
        })
    }
}

fn is_flag(pattern: &str) -> bool {
    let name = pattern.trim_start_matches('-');
    name.len() < pattern.len()
        && !name.is_empty()
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}
