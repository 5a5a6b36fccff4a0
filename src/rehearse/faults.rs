//! The scenario `faults`: each outside step that an action took in the first boot fails once, and fails for good.
//! Each trial has a new node.

use futures::future::try_join_all;
use indexmap::IndexMap;

use super::boot::Boot;
use super::containers::Volume;
use super::node::Node;
use super::plan::{NodePlan, PlannedAction};
use super::results::Results;
use super::run::{End, Run, Step};
use super::script::safe_name;
use super::verdict::{Gap, NodeState, Verdict};
use super::{Context, Scenario, findings};
use crate::limits::rehearsal::STEPS_OF_A_KIND;
use crate::model::Finding;
use crate::problem::Problem;

pub struct Fault {
    pub step: Step,
    /// Whether the step fails for good, or only once.
    pub lasts: bool,
}

/// A step whose fault the action does not handle, with the run that shows it.
type Mishandled<'a> = Option<(&'a Step, Run)>;

/// The trials of one action.
struct Trials<'a> {
    context: &'a Context<'a>,
    plan: &'a NodePlan,
    first: &'a Boot<'a>,
    results: &'a Results,
    index: usize,
    /// The steps that it took with no fault.
    steps: &'a [Step],
}

pub async fn rehearse(first: &Boot<'_>) -> Result<(), Problem> {
    let Boot { context, plan, results, .. } = *first;
    if !context.options.scenarios.contains(&Scenario::Faults) {
        return Ok(());
    }
    let mut actions = Vec::new();
    for (index, run) in first.runs.iter().enumerate() {
        match run {
            Some((run, Verdict::Passed)) if run.steps.is_empty() => results.skip(index, Scenario::Faults),
            Some((run, Verdict::Passed)) => {
                actions.push(Trials { context, plan, first, results, index, steps: &run.steps })
            }
            // A fault shows nothing about an action that does not get through without one.
            _ => {}
        }
    }
    try_join_all(actions.iter().map(Trials::run_all)).await.map(drop)
}

impl Trials<'_> {
    async fn run_all(&self) -> Result<(), Problem> {
        let mut steps = Vec::<&Step>::new();
        for step in self.steps {
            if steps.iter().filter(|chosen| chosen.kind == step.kind).count() < STEPS_OF_A_KIND {
                steps.push(step);
            } else {
                self.results.leave_out(format!("a fault in {step}"), "its action has too many such steps");
            }
        }
        let lasting = try_join_all(steps.iter().map(|step| self.fail_for_good(step)));
        let (transient, ignored) = futures::try_join!(self.fail_each_once(&steps), lasting)?;
        self.report(transient, findings::transient_failure);
        self.report(ignored, findings::ignored_failure);
        Ok(())
    }

    /// Adds one finding for each kind of step, about the first such step, since one helper usually takes them all.
    fn report(&self, outcomes: Vec<Mishandled>, finding: fn(&PlannedAction, &[&Step], &Run) -> Finding) {
        let mut by_kind = IndexMap::<&str, (Vec<&Step>, Run)>::new();
        for (step, run) in outcomes.into_iter().flatten() {
            by_kind.entry(&step.kind).or_insert((Vec::new(), run)).0.push(step);
        }
        for (steps, run) in by_kind.values() {
            self.results.add(self.index, Scenario::Faults, finding(&self.plan.actions[self.index], steps, run));
        }
    }

    /// An action that overcomes one fault in every step needs only one node to show it. Each step must have been
    /// tried again before the next fault, since the retry of a later step may repair what an earlier fault has done.
    async fn fail_each_once<'s>(&self, steps: &[&'s Step]) -> Result<Vec<Mishandled<'s>>, Problem> {
        let mut open = steps.to_vec();
        if steps.len() > 1
            && let Some((run, Verdict::Passed)) = self.trial(steps, false).await?
        {
            open.retain(|step| !run.overcome.contains(step));
        }
        try_join_all(open.into_iter().map(|step| self.fail_once(step))).await
    }

    async fn fail_once<'s>(&self, step: &'s Step) -> Result<Mishandled<'s>, Problem> {
        match self.trial_of_one(step, false).await? {
            Some((run, Verdict::Failed)) => Ok(Some((step, run))),
            _ => Ok(None),
        }
    }

    async fn fail_for_good<'s>(&self, step: &'s Step) -> Result<Mishandled<'s>, Problem> {
        let Some((run, verdict)) = self.trial_of_one(step, true).await? else { return Ok(None) };
        // A step of the same kind that the first boot did not need, such as a second mirror, has taken its place.
        let is_new =
            |other: &Step| other.kind == step.kind && self.steps.iter().all(|usual| usual.target != other.target);
        let has_fallback = matches!(verdict, Verdict::Passed) && run.steps.iter().any(is_new);
        let exits_0 = matches!(run.end, End::Succeeded | End::AssertFailed(_));
        Ok((exits_0 && !has_fallback).then_some((step, run)))
    }

    /// A trial that says something about this step. For any other, it records why not.
    async fn trial_of_one(&self, step: &Step, lasts: bool) -> Result<Option<(Run, Verdict)>, Problem> {
        const REMEDY: &str = "make the scripts do the same on every node, as by using no random name";
        let (gap, run) = match self.trial(&[step], lasts).await? {
            Some((run, Verdict::Unknown(gap))) => (Gap::new(format!("{} once {step} fails", gap.why), gap.remedy), run),
            Some((run, verdict)) if run.faults.contains(step) => return Ok(Some((run, verdict))),
            Some((run, _)) => (Gap::new(format!("it does not come to {step} on another node"), REMEDY), run),
            None => (Gap::new("an action before it ends differently on another node", REMEDY), Run::default()),
        };
        let finding = findings::not_rehearsed(&self.plan.actions[self.index], Scenario::Faults, &gap, &run);
        self.results.add(self.index, Scenario::Faults, finding);
        Ok(None)
    }

    /// Boots a new node up to the action, and runs that with faults. `None` if the node does not get there as before.
    async fn trial(&self, steps: &[&Step], lasts: bool) -> Result<Option<(Run, Verdict)>, Problem> {
        let action = &self.plan.actions[self.index];
        self.context.progress.inc_length(1);
        let _slot = self.context.slots.acquire().await;
        let mut node = Node::start(self.context, self.plan, &self.label(steps, lasts), Volume::None).await?;
        let faults: Vec<_> = steps.iter().map(|step| Fault { step: (*step).clone(), lasts }).collect();
        let mut outcome = None;
        for (index, (planned, usual)) in self.plan.actions.iter().zip(&self.first.runs).enumerate() {
            let (Ok(script), Some((usual, _))) = (&planned.script, usual) else { continue };
            if index == self.index {
                let run = node.run(index, script, &faults).await?;
                self.results.note_run(index, Scenario::Faults, action, &run);
                // It has passed on such a node, so only the fault can make it fail.
                let verdict = Verdict::of(&run, action, &NodeState::default());
                outcome = Some((run, verdict));
                break;
            }
            if node.run(index, script, &[]).await?.end != usual.end {
                break;
            }
        }
        self.context.progress.inc(1);
        Ok(outcome)
    }

    /// What the trial is called in the progress line and under `--logs`.
    fn label(&self, steps: &[&Step], lasts: bool) -> String {
        let which = match steps {
            [step] => format!("{}-{}", self.steps.iter().position(|known| known == *step).unwrap_or(0) + 1, step.kind),
            _ => "each-step".into(),
        };
        let name = safe_name(&self.plan.actions[self.index].name);
        format!("faults/{name}-{}-{}", safe_name(&which), if lasts { "for-good" } else { "once" })
    }
}
