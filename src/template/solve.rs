//! The solver: searches the deployments that constraints and `Rules` allow for one where a condition holds.

use std::collections::HashSet;
use std::rc::Rc;

use indexmap::IndexSet;

use super::assignment::{Assignment, Choice, Setting};
use super::condition::Condition;
use super::variable::{Unknown, Variable};
use crate::limits;
use crate::pattern::{Language, Meter, RegexSolver, Unanalysable};

/// How many tests one search may look at.
const EFFORT: usize = 400_000;
/// How many tests a visit to one assignment counts for.
const VISIT: usize = 50;

/// Whether a condition can hold.
#[derive(Clone, Debug)]
#[must_use]
pub enum Answer {
    Yes,
    No,
    Unknown(Undecided),
}

/// Why a question stays open.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Undecided {
    #[error("{0}")]
    Pattern(Unanalysable),
    #[error("its conditions are too intricate (the limit is {} variables)", limits::PROOF_VARIABLES)]
    Conditions,
    /// It depends on a value that no parameter constrains, which the text describes.
    #[error("nothing is known about {0}")]
    Unknown(String),
    #[error("{0}")]
    Other(String),
}

impl From<Unanalysable> for Undecided {
    fn from(reason: Unanalysable) -> Self {
        Self::Pattern(reason)
    }
}

/// Whether `goal` holds in this deployment, or in any other that the assumptions allow.
pub fn can_hold(goal: &Condition, assumptions: &[Condition]) -> Answer {
    if goal.known() == Some(true) {
        return Answer::Yes;
    }
    // A loop may not have the item that an assignment chooses for it, so such an assignment proves nothing.
    let mut loop_item = None;
    let found = search(goal, assumptions, &[], |assignment| {
        match assignment.settings().find(|setting| setting.variable.kind == Unknown::LoopItem) {
            Some(setting) => {
                loop_item = Some(setting.variable.clone());
                Ok(None)
            }
            None => Ok(Some(())),
        }
    });
    match (found, loop_item) {
        (Ok(Some(())), _) => Answer::Yes,
        (Ok(None), None) => Answer::No,
        (Ok(None), Some(item)) => Answer::Unknown(Undecided::Unknown(item.describe())),
        (Err(reason), _) => Answer::Unknown(reason),
    }
}

/// Calls `visit` on the assignments where `goal` and every assumption hold, until it returns something.
/// Those that change nothing but the variables in `about` come first.
pub fn search<T>(
    goal: &Condition,
    assumptions: &[Condition],
    about: &[Rc<Variable>],
    visit: impl FnMut(&Assignment) -> Result<Option<T>, Undecided>,
) -> Result<Option<T>, Undecided> {
    let formula = with_related(&goal.given_fixed_values(), assumptions, about);
    let mut variables = formula.variables();
    let is_too_large = variables.iter().any(|variable| variable.kind == Unknown::TooLarge);
    if is_too_large || variables.len() > limits::PROOF_VARIABLES {
        return Err(Undecided::Conditions);
    }
    variables.sort_by_key(|variable| about.iter().any(|other| other.id == variable.id));
    let parameter = variables.iter().find_map(|variable| variable.parameters().next());
    let solver = parameter.map(|parameter| parameter.solver.clone()).unwrap_or_default();
    let mut domains = Vec::new();
    for variable in variables {
        domains.push(Domain::of(variable, &formula, &solver)?);
    }
    Search { assignment: Assignment::default(), effort: solver.budget.meter(EFFORT), visit }.branch(&formula, &domains)
}

/// Like [`search`], for a caller whose conclusion must hold under every assignment, and so is safe with a few too many.
/// Only effort limits it, and a variable whose constraints cannot be followed is searched without them.
pub fn search_widely<T>(
    goal: &Condition,
    assumptions: &[Condition],
    visit: impl FnMut(&Assignment) -> Result<Option<T>, Undecided>,
) -> Result<Option<T>, Undecided> {
    let formula = with_related(goal, assumptions, &[]);
    let solver = RegexSolver::default();
    let mut domains = Vec::new();
    for variable in formula.variables() {
        let unconstrained = Rc::new(Variable { declarations: Vec::new(), ..Variable::clone(&variable) });
        domains
            .push(Domain::of(variable, &formula, &solver).or_else(|_| Domain::of(unconstrained, &formula, &solver))?);
    }
    let effort = solver.budget.meter(usize::MAX);
    Search { assignment: Assignment::default(), effort, visit }.branch(&formula, &domains)
}

/// Adds the assumptions that share a variable with the question, directly or through one another.
fn with_related(goal: &Condition, assumptions: &[Condition], about: &[Rc<Variable>]) -> Condition {
    let mut seen: HashSet<_> = names_in(&goal.variables()).into_iter().chain(names_in(about)).collect();
    let mut waiting: Vec<_> = assumptions.iter().map(|rule| (rule, names_in(&rule.variables()))).collect();
    let mut parts = vec![goal.clone()];
    while let Some(index) = waiting.iter().position(|(_, names)| names.iter().any(|name| seen.contains(name))) {
        let (rule, names) = waiting.remove(index);
        seen.extend(names);
        parts.push(rule.clone());
    }
    Condition::all(parts)
}

/// The ids of the variables, and the names of the parameters that they are computed from.
fn names_in(variables: &[Rc<Variable>]) -> Vec<Rc<str>> {
    let mut names = Vec::new();
    for variable in variables {
        names.push(variable.id.clone());
        names.extend(variable.inputs.iter().map(|parameter| parameter.name.clone()));
    }
    names
}

/// The choices for one variable that a formula tells apart and that its constraints admit.
struct Domain {
    variable: Rc<Variable>,
    /// This deployment's choice comes first.
    settings: Vec<Rc<Setting>>,
}

impl Domain {
    fn of(variable: Rc<Variable>, formula: &Condition, solver: &RegexSolver) -> Result<Self, Undecided> {
        let mut tested = IndexSet::new();
        formula.each_test(&mut |other, value| {
            if other.id == variable.id {
                tested.insert(value.clone());
            }
        });
        let mut settings = Vec::new();
        for value in &tested {
            if admits(&variable, value)? {
                settings.push(Rc::new(Setting::new(variable.clone(), Choice::Equal(value.clone()))));
            }
        }
        let rest = Setting::new(variable.clone(), Choice::NoneOf(tested.into_iter().collect()));
        if variable.declarations.is_empty() || solver.common(&rest.language()?, &Language::any())?.is_some() {
            settings.push(Rc::new(rest));
        }
        settings.sort_by_key(|setting| setting.is_change());
        Ok(Self { variable, settings })
    }
}

fn admits(variable: &Variable, value: &str) -> Result<bool, Unanalysable> {
    for declaration in &variable.declarations {
        if declaration.breach(value)?.is_some() {
            return Ok(false);
        }
    }
    Ok(true)
}

struct Search<'a, F> {
    assignment: Assignment,
    effort: Meter<'a>,
    visit: F,
}

impl<T, F: FnMut(&Assignment) -> Result<Option<T>, Undecided>> Search<'_, F> {
    /// Tries each choice for the first variable, and goes on with what is left of the formula.
    fn branch(&mut self, formula: &Condition, domains: &[Domain]) -> Result<Option<T>, Undecided> {
        if let Condition::Constant(holds) = formula {
            if !holds {
                return Ok(None);
            }
            self.effort.add(VISIT);
            return (self.visit)(&self.assignment);
        }
        let Some((Domain { variable, settings }, rest)) = domains.split_first() else { return Ok(None) };
        let mut is_tested = false;
        formula.each_test(&mut |tested, _| {
            is_tested |= tested.id == variable.id;
            self.effort.add(settings.len());
        });
        if self.effort.is_spent() {
            return Err(Undecided::Conditions);
        }
        if !is_tested {
            return self.branch(formula, rest);
        }
        for setting in settings {
            let left = formula.given(&|tested, value| {
                let is_chosen = matches!(&setting.choice, Choice::Equal(chosen) if **chosen == *value);
                (tested.id == variable.id).then_some(is_chosen)
            });
            self.assignment.push(setting.clone());
            let found = self.branch(&left, rest)?;
            self.assignment.pop();
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }
}
