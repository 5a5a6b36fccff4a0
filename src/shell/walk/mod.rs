//! Follows a script from its first line, through every branch and into its functions, running nothing.

mod builtins;
mod call;
mod control;
mod expand;
mod flags;
mod state;
mod test_builtin;

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::syntax::Command;
use super::trace::{CallContext, Requirement, Trace};
use super::value::{RuntimeValue, Value};

/// How much work one walk may do. Work is counted in bytes of values handled, so this also bounds the memory.
const BUDGET: usize = 32 << 20;
const STEP: usize = 128;
const MAX_DEPTH: usize = 1_000;

/// The state of the shell at one point of the walk, and the trace so far.
#[derive(Default)]
struct Walker<'a> {
    trace: Trace,
    context: CallContext,
    spent: usize,
    depth: usize,
    /// Each function, and whether a call has reached it.
    functions: IndexMap<&'a str, (&'a Command, bool)>,
    /// The functions that are being walked, outermost first.
    active: Vec<&'a str>,
    arguments: Vec<Value>,
    /// Each variable's items: one, unless it is an array.
    variables: HashMap<String, Vec<Value>>,
    /// What each assignment replaced, for undoing a branch.
    journal: Vec<state::Binding>,
    /// The values that the local variables of the active functions shadow.
    shadowed: Vec<state::Binding>,
    /// The variables that were read before they were set, and whether an exit may have depended on them.
    inherited: HashMap<String, bool>,
    /// The variables that a name reference may set in ways that the walk does not follow.
    unfollowed: HashSet<String>,
    nounset: bool,
    /// Code that cannot be read has run, and may have set any variable.
    sourced: bool,
    /// An `exit` that may report success has been passed.
    may_have_ended: bool,
    /// How many `return`s have been passed in this function. What follows one may not run.
    returns: usize,
    /// The same for `break` and `continue` in this loop.
    breaks: usize,
    /// In a loop over the arguments, how many it shifts after its `case`.
    trailing_shifts: usize,
}

/// What the walk learns from one command.
#[derive(Default)]
struct Effect {
    flow: Flow,
    /// The inputs that must have been given if it succeeds.
    if_true: Vec<Requirement>,
    /// The inputs that must have been given if it fails.
    if_false: Vec<Requirement>,
    never_fails: bool,
}

/// Where control goes after a command.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Flow {
    #[default]
    Continues,
    /// The next command is not reached.
    Leaves,
    /// The script ends with a failure.
    Fails,
}

impl From<Flow> for Effect {
    fn from(flow: Flow) -> Self {
        Self { flow, ..Self::default() }
    }
}

/// Walks a whole script. `options` are those that the shebang gives the shell.
pub fn trace(script: &Command, options: &[&str]) -> Trace {
    let mut walker = Walker { arguments: vec![RuntimeValue::Rest(Some(0)).into()], ..Walker::default() };
    walker.set_options(&options.iter().map(|option| Value::from(*option)).collect::<Vec<_>>());
    walker.command(script);
    walker.unreached_functions();
    Trace { complete: walker.spent <= BUDGET, ..walker.trace }
}

impl<'a> Walker<'a> {
    fn command(&mut self, command: &'a Command) -> Effect {
        self.nested(|walker| match command {
            Command::Simple(simple) => walker.simple(simple),
            Command::Sequence(commands) => walker.sequence(commands),
            Command::Pipeline(commands) => walker.pipeline(commands),
            Command::Subshell(body) => walker.subshell(body),
            Command::Not(body) => walker.negation(body),
            Command::And(both) => walker.and(both),
            Command::Or(both) => walker.or(both),
            Command::If(parts) => walker.choice(parts),
            Command::Loop(parts) => walker.repeat(parts),
            Command::For { variable, words, body } => walker.each(variable, words, body),
            Command::Case { word, arms } => walker.case(word, arms),
            Command::Function { name, body } => {
                walker.functions.insert(name, (body, false));
                Effect::default()
            }
        })
    }

    /// Takes one step further into the tree, unless the budget or the stack is used up.
    fn nested<T: Default>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        if !self.spend(if self.depth < MAX_DEPTH { STEP } else { BUDGET }) {
            return T::default();
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    /// Counts work, and says whether the walk is still within its budget.
    fn spend(&mut self, amount: usize) -> bool {
        self.spent = self.spent.saturating_add(amount);
        self.spent <= BUDGET
    }

    fn in_context<T>(&mut self, context: CallContext, step: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = step(self);
        self.context = outer;
        result
    }

    /// Walks the functions that no call reached, since a trap or a script that sources this one may call them.
    fn unreached_functions(&mut self) {
        self.context = CallContext { conditional: true, unreached: true, ..CallContext::default() };
        let mut index = 0;
        while let Some((&name, &(_, reached))) = self.functions.get_index(index) {
            if !reached {
                self.branch(|walker| walker.function(name, vec![RuntimeValue::Rest(None).into()]));
            }
            index += 1;
        }
    }

    /// Records that the script may read arguments in a way that the walk cannot follow.
    fn mark_usage_open(&mut self) {
        self.trace.open |= !self.context.unreached;
    }

    /// Records inputs that the script stops without, if every run of it comes this way.
    fn require(&mut self, requirements: impl IntoIterator<Item = Requirement>) {
        if self.context.conditional || self.context.subshell {
            return;
        }
        let holds = |requirement: &Requirement| match &requirement.input {
            RuntimeValue::Environment(name) => self.inherited.get(name) == Some(&false),
            _ => !self.may_have_ended,
        };
        let certain: Vec<_> = requirements.into_iter().filter(holds).collect();
        self.trace.requirements.extend(certain);
    }
}
