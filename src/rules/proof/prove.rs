//! Answers a question over all the deployments of a template, or over this one.

use super::question::Question;
use super::search::witness_in;
use super::witness::Witness;
use crate::pattern::RegexSolver;
use crate::template::{Answer, Assignment, Condition, Scope, Text, Undecided, Unknown, Variable};

/// How many witnesses are compared before the best of them is taken.
const MOST_WITNESSES: usize = 16;

/// Looks for a bad value. `None` is a proof that there is none. The witness is the shortest of those that change the
/// fewest other parameters.
pub fn prove(solver: &RegexSolver, question: Question) -> Result<Option<Witness>, Undecided> {
    // Most questions are settled by the constraints alone, however intricate the conditions are.
    if let Ok(None) = witness_in(solver, question, &Assignment::default()) {
        return Ok(None);
    }
    let about: Vec<_> = question.text.variables().cloned().collect();
    let (mut witnesses, mut doubt) = (Vec::new(), None);
    let searched = question.scope.search(question.when, &about, |assignment| {
        match witness_in(solver, question, assignment) {
            Ok(None) => {}
            // A loop may not have the item that the assignment chooses for it, so the witness proves nothing.
            Ok(Some(_)) if let Some(item) = loop_item(assignment) => doubt = Some(Undecided::Unknown(item.describe())),
            Ok(Some(witness)) => witnesses.push(witness),
            Err(reason) => doubt = Some(reason),
        }
        Ok((witnesses.len() >= MOST_WITNESSES).then_some(()))
    });
    if let Some(best) = witnesses.into_iter().min_by_key(Witness::rank) {
        return Ok(Some(best));
    }
    searched?;
    doubt.map_or(Ok(None), Err)
}

/// The item of a loop that is not unrolled, if the assignment chooses one.
fn loop_item(assignment: &Assignment) -> Option<&Variable> {
    assignment.settings().map(|setting| &*setting.variable).find(|variable| variable.kind == Unknown::LoopItem)
}

/// Whether `text` is known in this deployment, `when` holds there, and CloudFormation would accept the values.
///
/// Defaults that a template's `Rules` refuse are no deployment: they make the deployer give a value.
pub fn is_deployed(scope: &Scope, when: &Condition, text: &Text) -> Answer {
    let is_known = text.known().is_some_and(|value| !value.contains("{{resolve:"));
    if !is_known || when.known() != Some(true) {
        return Answer::No;
    }
    let mut goal = Vec::new();
    for variable in text.variables() {
        goal.extend(variable.known().map(|value| Condition::Is(variable.clone(), value.into())));
    }
    let goal = Condition::all(goal).and(when);
    // The first assignment is this deployment, if that is allowed.
    match scope.search(&goal, &[], |first| Ok(Some(first.changes().next().is_none()))) {
        Ok(Some(true)) => Answer::Yes,
        Ok(_) => Answer::No,
        // No search is needed where these very values satisfy every rule.
        Err(_) if scope.assumptions().iter().all(|rule| rule.known() == Some(true)) => Answer::Yes,
        Err(reason) => Answer::Unknown(reason),
    }
}
