//! Follows a script from its first line, through every branch and into its functions, running nothing.

mod builtins;
mod call;
mod control;
mod expand;
mod flags;
mod state;
mod test;

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::syntax::Command;
use super::trace::{Context, Demand, Trace};
use super::value::{Origin, Value};

/// Work is counted in bytes of values handled, so this also bounds the memory.
const BUDGET: usize = 32 << 20;
const STEP: usize = 128;
const DEEPEST: usize = 1_000;

#[derive(Default)]
struct Walk<'a> {
    trace: Trace,
    context: Context,
    spent: usize,
    depth: usize,
    /// Each function, and whether a call has reached it.
    functions: IndexMap<&'a str, (&'a Command, bool)>,
    active: Vec<&'a str>,
    arguments: Vec<Value>,
    /// Each variable's items: one, unless it is an array.
    variables: HashMap<String, Vec<Value>>,
    /// What each assignment replaced, for undoing a branch.
    journal: Vec<state::Binding>,
    /// What the locals of the active functions hide.
    hidden: Vec<state::Binding>,
    /// The variables that were read before they were set, and whether an exit may have depended on them.
    inherited: HashMap<String, bool>,
    /// The variables that a reference or a loop may set out of sight.
    unfollowed: HashSet<String>,
    nounset: bool,
    /// Code that cannot be read has run, and may have set any variable.
    sourced: bool,
    may_have_ended: bool,
    returns: usize,
    breaks: usize,
    /// In a loop over the arguments, how many it shifts after its `case`.
    trailing_shifts: usize,
}

/// What follows from a command.
#[derive(Default)]
struct Outcome {
    end: End,
    /// What was given if it succeeds, and if it fails.
    if_true: Vec<Demand>,
    if_false: Vec<Demand>,
    never_fails: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum End {
    #[default]
    GoesOn,
    /// The next command is not reached.
    Leaves,
    /// The script ends with a failure.
    Fails,
}

impl From<End> for Outcome {
    fn from(end: End) -> Self {
        Self { end, ..Self::default() }
    }
}

/// `options` are those that the shebang gives the shell.
pub fn trace(script: &Command, options: &[&str]) -> Trace {
    let mut walk = Walk { arguments: vec![Origin::Rest(Some(0)).into()], ..Walk::default() };
    walk.set_options(&options.iter().map(|option| Value::from(*option)).collect::<Vec<_>>());
    walk.command(script);
    walk.unreached_functions();
    Trace { complete: walk.spent <= BUDGET, ..walk.trace }
}

impl<'a> Walk<'a> {
    fn command(&mut self, command: &'a Command) -> Outcome {
        self.deeper(|walk| match command {
            Command::Simple(simple) => walk.simple(simple),
            Command::Sequence(commands) => walk.sequence(commands),
            Command::Pipeline(commands) => walk.pipeline(commands),
            Command::Subshell(body) => walk.subshell(body),
            Command::Not(body) => walk.negation(body),
            Command::And(both) => walk.and(both),
            Command::Or(both) => walk.or(both),
            Command::If(parts) => walk.choice(parts),
            Command::Loop(parts) => walk.repeat(parts),
            Command::For { variable, words, body } => walk.each(variable, words, body),
            Command::Case { subject, arms } => walk.case(subject, arms),
            Command::Function { name, body } => {
                walk.functions.insert(name, (body, false));
                Outcome::default()
            }
        })
    }

    /// Takes one step, unless the budget or the stack is used up.
    fn deeper<T: Default>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        if !self.spend(if self.depth < DEEPEST { STEP } else { BUDGET }) {
            return T::default();
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    fn spend(&mut self, amount: usize) -> bool {
        self.spent = self.spent.saturating_add(amount);
        self.spent <= BUDGET
    }

    fn within<T>(&mut self, context: Context, step: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = step(self);
        self.context = outer;
        result
    }

    /// A trap, or a script that sources this one, may call them.
    fn unreached_functions(&mut self) {
        self.context = Context { conditional: true, unreached: true, ..Context::default() };
        let mut index = 0;
        while let Some((&name, &(_, reached))) = self.functions.get_index(index) {
            if !reached {
                self.branch(|walk| walk.function(name, vec![Origin::Rest(None).into()]));
            }
            index += 1;
        }
    }

    fn open(&mut self) {
        self.trace.open |= !self.context.unreached;
    }

    /// Records what the script stops without, if every run comes this way.
    fn demand(&mut self, demands: impl IntoIterator<Item = Demand>) {
        if self.context.conditional || self.context.subshell {
            return;
        }
        let holds = |demand: &Demand| match &demand.origin {
            Origin::Environment(name) => self.inherited.get(name) == Some(&false),
            _ => !self.may_have_ended,
        };
        let certain: Vec<_> = demands.into_iter().filter(holds).collect();
        self.trace.demands.extend(certain);
    }
}
