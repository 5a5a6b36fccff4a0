//! Searches the deployments that constraints and `Rules` allow for one where a condition holds.

use std::collections::HashSet;
use std::rc::Rc;

use super::condition::Condition;
use super::value::Variable;
use crate::limits;
use crate::pattern::{Language, Meter, RegexSolver, Unchecked};

/// How many tests one search may look at.
const EFFORT: usize = 400_000;
/// What a visit to one world counts for.
const VISIT: usize = 50;

/// The id of a variable that stands for a formula too large to keep.
pub(super) const TOO_LARGE: &str = "too large: ";

/// Why a question stays open.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Undecided {
    #[error("{0}")]
    Pattern(Unchecked),
    #[error("its conditions are too intricate (the limit is {} variables)", limits::PROOF_VARIABLES)]
    Conditions,
    /// It hangs on a value that no parameter constrains: the variable's id.
    #[error("nothing is known about {0}")]
    Unknown(String),
    #[error("{0}")]
    Other(String),
}

impl From<Unchecked> for Undecided {
    fn from(reason: Unchecked) -> Self {
        Self::Pattern(reason)
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Choice {
    Equal(Rc<str>),
    NoneOf(Vec<Rc<str>>),
}

impl Choice {
    pub fn admits(&self, value: &str) -> bool {
        match self {
            Self::Equal(chosen) => **chosen == *value,
            Self::NoneOf(others) => others.iter().all(|other| **other != *value),
        }
    }

    /// Whether the variable is known to have another value in this deployment.
    fn changes(&self, variable: &Variable) -> bool {
        variable.known().is_some_and(|known| !self.admits(known))
    }
}

/// A family of deployments: what has been chosen for some of the variables.
#[derive(Clone, Default)]
pub struct World(pub Vec<(Rc<Variable>, Choice)>);

impl World {
    pub fn choice(&self, variable: &Variable) -> Option<&Choice> {
        self.0.iter().find(|(chosen, _)| chosen.id == variable.id).map(|(_, choice)| choice)
    }

    /// The choices that depart from this deployment.
    pub fn changes(&self) -> impl Iterator<Item = &(Rc<Variable>, Choice)> {
        self.0.iter().filter(|(variable, choice)| choice.changes(variable))
    }

    /// The values that a variable can have here.
    pub fn language(&self, variable: &Variable) -> Result<Language, Unchecked> {
        let mut language = match self.choice(variable) {
            Some(Choice::Equal(value)) => Language::literal(value),
            Some(Choice::NoneOf(values)) => Language::one_of(values).complement(),
            None => Language::any(),
        };
        for declaration in &variable.declarations {
            language = language.and(&declaration.language()?);
        }
        Ok(language)
    }
}

/// Calls `visit` on worlds where `goal` and every assumption hold, until it returns something.
/// Those that change nothing but `about` come first.
pub fn search<T>(
    goal: &Condition,
    assumptions: &[Condition],
    about: &[Rc<Variable>],
    visit: impl FnMut(&World) -> Result<Option<T>, Undecided>,
) -> Result<Option<T>, Undecided> {
    let formula = with_related(goal, assumptions, about);
    let mut variables = formula.variables();
    if variables.len() > limits::PROOF_VARIABLES || variables.iter().any(|variable| variable.id.starts_with(TOO_LARGE))
    {
        return Err(Undecided::Conditions);
    }
    variables.sort_by_key(|variable| about.iter().any(|other| other.id == variable.id));
    let parameter = variables.iter().find_map(|variable| variable.parameters().next());
    let solver = parameter.map(|parameter| parameter.solver.clone()).unwrap_or_default();
    let domains = variables.into_iter().map(|variable| Ok((domain(&formula, &variable, &solver)?, variable)));
    let domains = domains.collect::<Result<Vec<_>, Undecided>>()?;
    Search { world: World::default(), effort: solver.budget.meter(EFFORT), visit }.branch(&formula, &domains)
}

/// Adds the assumptions that share a variable with the question, directly or through one another.
fn with_related(goal: &Condition, assumptions: &[Condition], about: &[Rc<Variable>]) -> Condition {
    let names = |variable: &Rc<Variable>| {
        let inputs: Vec<_> = variable.inputs.iter().map(|parameter| parameter.name.to_string()).collect();
        inputs.into_iter().chain([variable.id.clone()])
    };
    let mut seen: HashSet<_> = goal.variables().iter().chain(about).flat_map(names).collect();
    let mut waiting: Vec<_> =
        assumptions.iter().map(|rule| (rule, rule.variables().iter().flat_map(names).collect::<Vec<_>>())).collect();
    let mut parts = vec![goal.clone()];
    while let Some(index) = waiting.iter().position(|(_, ids)| ids.iter().any(|id| seen.contains(id))) {
        let (rule, ids) = waiting.remove(index);
        seen.extend(ids);
        parts.push(rule.clone());
    }
    Condition::all(parts)
}

/// The values that the formula tells apart, as far as the variable's constraints admit them.
fn domain(formula: &Condition, variable: &Rc<Variable>, solver: &RegexSolver) -> Result<Vec<Choice>, Undecided> {
    let mut tested = indexmap::IndexSet::new();
    formula.each_test(&mut |other, value| {
        if other.id == variable.id {
            tested.insert(value.clone());
        }
    });
    let mut choices = Vec::new();
    for value in &tested {
        let breaches = variable.declarations.iter().map(|declaration| declaration.breach(value));
        if breaches.collect::<Result<Vec<_>, _>>()?.iter().all(Option::is_none) {
            choices.push(Choice::Equal(value.clone()));
        }
    }
    let rest = Choice::NoneOf(tested.into_iter().collect());
    let language = World(vec![(variable.clone(), rest.clone())]).language(variable)?;
    if variable.declarations.is_empty() || solver.common(&language, &Language::any())?.is_some() {
        choices.push(rest);
    }
    choices.sort_by_key(|choice| choice.changes(variable));
    Ok(choices)
}

struct Search<'a, F> {
    world: World,
    effort: Meter<'a>,
    visit: F,
}

impl<T, F: FnMut(&World) -> Result<Option<T>, Undecided>> Search<'_, F> {
    fn branch(&mut self, formula: &Condition, domains: &[(Vec<Choice>, Rc<Variable>)]) -> Result<Option<T>, Undecided> {
        let ((choices, variable), rest) = match (formula, domains.split_first()) {
            (Condition::Constant(true), _) => {
                self.effort.add(VISIT);
                return (self.visit)(&self.world);
            }
            (Condition::Constant(false), _) | (_, None) => return Ok(None),
            (_, Some(next)) => next,
        };
        let mut matters = false;
        formula.each_test(&mut |tested, _| {
            matters |= tested.id == variable.id;
            self.effort.add(choices.len());
        });
        if self.effort.is_spent() {
            return Err(Undecided::Conditions);
        }
        if !matters {
            return self.branch(formula, rest);
        }
        for choice in choices {
            let left = formula.given(&|tested, value| {
                (tested.id == variable.id).then(|| matches!(choice, Choice::Equal(chosen) if **chosen == *value))
            });
            self.world.0.push((variable.clone(), choice.clone()));
            let found = self.branch(&left, rest)?;
            self.world.0.pop();
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }
}
