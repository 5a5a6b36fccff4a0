//! The deployments that a part of a template tells apart.
//!
//! An update that reuses a processed template skips the macro, so a case counts even where today's parameters
//! rule it out.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use crate::pattern::{Language, RegexSolver};
use crate::template::{Choice, Condition, Scope, Undecided, Variable, World};

/// How many departures from this deployment a message names.
const NAMED: usize = 3;

/// This deployment, but for what has been chosen for some variables.
#[derive(Clone, Default)]
pub struct Case(BTreeMap<String, Rc<Setting>>);

struct Setting {
    variable: Rc<Variable>,
    choice: Choice,
    example: OnceCell<Option<String>>,
}

impl Setting {
    fn is_change(&self) -> bool {
        self.variable.known().is_some_and(|known| !self.choice.admits(known))
    }

    /// A value that fits the choice, this deployment's if it can be. `None` is one that no condition names.
    fn example(&self) -> Option<&str> {
        let find = || match (&self.choice, self.variable.known()) {
            (Choice::Equal(value), _) => Some(value.to_string()),
            (_, Some(known)) if !self.is_change() => Some(known.into()),
            _ if self.variable.declarations.is_empty() => None,
            _ => {
                let allowed = World(vec![(self.variable.clone(), self.choice.clone())]).language(&self.variable);
                RegexSolver::default().common(&allowed.ok()?, &Language::any()).ok()?
            }
        };
        self.example.get_or_init(find).as_deref()
    }

    fn admits(&self, other: &Self) -> bool {
        other.example().map_or(matches!(self.choice, Choice::NoneOf(_)), |value| self.choice.admits(value))
    }
}

fn is_secret(variable: &Variable) -> bool {
    variable.parameters().any(|parameter| parameter.is_secret())
}

/// No update changes it, as with a stack's Region.
fn is_fixed(variable: &Variable) -> bool {
    variable.known().is_some() && variable.parameters().next().is_none()
}

impl Case {
    pub fn holds(&self, condition: &Condition) -> bool {
        let decide = |variable: &Variable, value: &str| match self.0.get(&variable.id) {
            Some(setting) => Some(setting.choice.admits(value) && setting.example() == Some(value)),
            None => Some(variable.known() == Some(value)),
        };
        matches!(condition.given(&decide), Condition::Constant(true))
    }

    /// What a rule is shown of a variable, as its items.
    pub fn value(&self, variable: &Variable) -> Option<Vec<String>> {
        let is_stale = || {
            let mut changed = self.0.values().filter(|setting| setting.is_change());
            changed.any(|setting| {
                setting.variable.declarations.iter().any(|own| variable.inputs.iter().any(|it| Rc::ptr_eq(it, own)))
            })
        };
        match self.0.get(&variable.id) {
            _ if is_secret(variable) => None,
            Some(setting) if variable.value.is_some() || matches!(setting.choice, Choice::Equal(_)) => {
                Some(vec![setting.example()?.into()])
            }
            _ if !variable.inputs.is_empty() && is_stale() => None,
            _ => variable.value.clone(),
        }
    }

    /// Makes the other's choices too, unless they contradict these.
    pub fn adopt(&mut self, other: &Self) -> bool {
        let fits = other.0.iter().all(|(id, theirs)| self.0.get(id).is_none_or(|own| theirs.admits(own)));
        for (id, setting) in other.0.iter().filter(|_| fits) {
            self.0.entry(id.clone()).or_insert_with(|| setting.clone());
        }
        fits
    }

    /// How it departs from this deployment, in the template's own words. `among` narrows that to its variables.
    pub fn departures(&self, among: Option<&Condition>) -> Option<String> {
        let among = among.map(Condition::variables);
        let matters = |setting: &&Rc<Setting>| {
            let is_among = |all: &Vec<Rc<Variable>>| all.iter().any(|variable| variable.id == setting.variable.id);
            setting.is_change() && !is_secret(&setting.variable) && among.as_ref().is_none_or(is_among)
        };
        let describe = |setting: &Rc<Setting>| {
            let name = &setting.variable.declarations.first()?.name;
            Some(match &setting.choice {
                Choice::Equal(value) => format!("{name} is {value:?}"),
                Choice::NoneOf(values) => {
                    let values: Vec<_> = values.iter().map(|value| format!("{value:?}")).collect();
                    format!("{name} is not {}", values.join(" or "))
                }
            })
        };
        let all: Vec<_> = self.0.values().filter(matters).filter_map(describe).collect();
        let more = if all.len() > NAMED { " and more differs" } else { "" };
        (!all.is_empty()).then(|| format!("{}{more}", all[..all.len().min(NAMED)].join(" and ")))
    }
}

pub type Cases = Rc<[Case]>;

/// Finds cases, once for each question, as node groups tend to share their conditions.
pub struct Explorer<'a> {
    scope: &'a Scope,
    found: RefCell<HashMap<String, Result<Cases, Undecided>>>,
}

impl<'a> Explorer<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        Self { scope, found: RefCell::default() }
    }

    /// Each way for `goal` to hold, this deployment's first.
    pub fn cases(&self, goal: &Condition) -> Result<Cases, Undecided> {
        let goal = goal.given(&|variable, value| is_fixed(variable).then(|| variable.known() == Some(value)));
        let mut question = String::new();
        spell(&goal, &mut question);
        self.found.borrow_mut().entry(question).or_insert_with(|| self.search(&goal)).clone()
    }

    fn search(&self, goal: &Condition) -> Result<Cases, Undecided> {
        let (mut cases, mut settings) = (Vec::new(), HashMap::new());
        let mut setting = |(variable, choice): &(Rc<Variable>, Choice)| {
            let new =
                || Rc::new(Setting { variable: variable.clone(), choice: choice.clone(), example: OnceCell::new() });
            (variable.id.clone(), settings.entry((variable.id.clone(), choice.clone())).or_insert_with(new).clone())
        };
        self.scope.search(goal, &[], |world| {
            if !world.changes().any(|(variable, _)| is_fixed(variable)) {
                cases.push(Case(world.0.iter().map(&mut setting).collect()));
            }
            Ok(None::<()>)
        })?;
        // A finding then names no more departures than it takes.
        cases.sort_by_cached_key(|case| case.0.values().filter(|setting| setting.is_change()).count());
        Ok(cases.into())
    }
}

fn spell(condition: &Condition, text: &mut String) {
    match condition {
        Condition::Constant(holds) => text.push(if *holds { 'T' } else { 'F' }),
        Condition::Is(variable, value) => text.push_str(&format!("{:?}={value:?}", variable.id)),
        Condition::Not(inner) => {
            text.push('!');
            spell(inner, text);
        }
        Condition::AtLeast(count, parts) => {
            text.extend([&count.to_string(), "("]);
            parts.iter().for_each(|part| spell(part, text));
            text.push(')');
        }
    }
}

/// Whole deployments that between them take each case of each part. Parts share them, so cases do not multiply.
pub fn cover(parts: &[Cases]) -> impl Iterator<Item = Case> {
    let mut seen = HashSet::new();
    let distinct = parts.iter().filter(|cases| seen.insert(Rc::as_ptr(cases)));
    let mut parts: Vec<_> = distinct.map(|cases| (cases, cases.iter().collect::<Vec<_>>())).collect();
    let mut is_first = true;
    std::iter::from_fn(move || {
        if !std::mem::take(&mut is_first) && parts.iter().all(|(_, waiting)| waiting.is_empty()) {
            return None;
        }
        let (mut whole, mut others) = (Case::default(), Vec::new());
        for (all, waiting) in &mut parts {
            match waiting.iter().position(|case| whole.adopt(case)) {
                Some(index) => _ = waiting.remove(index),
                None => others.push(*all),
            }
        }
        others.iter().for_each(|all| _ = all.iter().find(|case| whole.adopt(case)));
        Some(whole)
    })
}
