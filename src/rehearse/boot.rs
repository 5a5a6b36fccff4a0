//! One boot with no fault: a node's actions by their stages and policies, and what is found in them.

use std::time::Duration;

use super::changes::Snapshot;
use super::node::Node;
use super::plan::NodePlan;
use super::results::Results;
use super::run::Run;
use super::verdict::{Gap, NodeState, Verdict};
use super::{Context, Scenario, findings};
use crate::limits::rehearsal::SLOW_BOOT;
use crate::model::{ExecutionPolicy, OnError, Stage};
use crate::problem::Problem;

pub struct Boot<'a> {
    pub context: &'a Context<'a>,
    pub plan: &'a NodePlan,
    pub results: &'a Results,
    scenario: Scenario,
    /// The first boot, unless this is it.
    first: Option<&'a Boot<'a>>,
    /// By the position of each action in the plan. `None` for one that did not run.
    pub runs: Vec<Option<(Run, Verdict)>>,
    pub state: NodeState,
    /// The action after which the node was terminated or could run nothing more.
    pub ended_by: Option<usize>,
    stopped_stage: Option<Stage>,
    /// What was on the node after its latest action. The first boot looks only if files have been supplied.
    snapshot: Option<Snapshot>,
}

impl<'a> Boot<'a> {
    pub fn new(
        context: &'a Context<'a>,
        plan: &'a NodePlan,
        results: &'a Results,
        scenario: Scenario,
        first: Option<&'a Self>,
    ) -> Self {
        let runs = plan.actions.iter().map(|_| None).collect();
        let state =
            NodeState { doubt: None, played: first.map(|first| first.state.played.clone()).unwrap_or_default() };
        Self {
            context,
            plan,
            results,
            scenario,
            first,
            runs,
            state,
            ended_by: None,
            stopped_stage: None,
            snapshot: None,
        }
    }

    /// A later boot, if its scenario was asked for.
    pub fn followed_by(&'a self, scenario: Scenario) -> Option<Self> {
        let is_wanted = self.context.options.scenarios.contains(&scenario);
        is_wanted.then(|| Self::new(self.context, self.plan, self.results, scenario, Some(self)))
    }

    pub async fn run(&mut self, node: &mut Node<'_>) -> Result<(), Problem> {
        self.context.progress.inc_length(1);
        for (index, action) in self.plan.actions.iter().enumerate() {
            if self.scenario == Scenario::Reboot && action.execution_policy != ExecutionPolicy::EveryBoot {
                self.results.skip(index, self.scenario);
            } else if self.ended_by.is_some() || self.stopped_stage == Some(action.stage) {
                let what = format!("`{}` in the scenario {}", action.name, self.scenario.word());
                self.results.leave_out(what, "an action before it stops the boot");
            } else {
                self.run_action(node, index).await?;
            }
        }
        self.check_duration();
        if self.first.is_none() {
            self.note_unused_files();
        }
        self.context.progress.inc(1);
        Ok(())
    }

    /// Judges what happens at a reboot before any action runs. A line of /etc/fstab counts for the action that wrote it.
    pub fn check_start(&mut self, start: &Run) {
        if let Some(want) = start.wants.first() {
            self.state.doubt = Some(format!("a start of the node that lacks {want}"));
        }
        let first_runs = self.first.map_or(&[][..], |first| &first.runs);
        for (line, said) in &start.fstab_failures {
            let has_line = |run: &Option<(Run, Verdict)>| run.as_ref().is_some_and(|(run, _)| run.fstab.contains(line));
            let Some(index) = first_runs.iter().position(has_line) else { continue };
            let action = &self.plan.actions[index];
            let finding = match start.wants.iter().find(|want| said.contains(*want)) {
                Some(want) => {
                    let gap = Gap::new(format!("its line in /etc/fstab needs {want}"), "try that line on a real node");
                    findings::not_rehearsed(action, self.scenario, &gap, &Run::default())
                }
                None => findings::unmountable(action, line, said),
            };
            self.results.add(index, self.scenario, finding);
        }
    }

    async fn run_action(&mut self, node: &mut Node<'_>, index: usize) -> Result<(), Problem> {
        let (action, scenario) = (&self.plan.actions[index], self.scenario);
        let script = match &action.script {
            Ok(script) => script,
            Err(unrunnable) => {
                self.results.add(index, scenario, findings::unrunnable(action, unrunnable));
                self.note_gap(index);
                return Ok(());
            }
        };
        if self.first.is_some() && self.snapshot.is_none() {
            self.snapshot = Some(Snapshot::of(&node.snapshot().await?));
        }
        let run = node.run(index, script, &[]).await?;
        let verdict = Verdict::of(&run, action, self.state_for(index));
        self.results.note_run(index, scenario, action, &run);
        match &verdict {
            Verdict::Passed if run.refused_steps.is_empty() => {}
            Verdict::Passed => self.results.add(index, scenario, findings::ignored_refusal(action, scenario, &run)),
            Verdict::Failed => {
                let shares = self.state.played.and(&run.played).shares;
                self.results.add(index, scenario, findings::boot_fails(action, scenario, &run, &shares));
                match action.on_error {
                    OnError::Terminate => self.ended_by = Some(index),
                    OnError::StopSequence => self.stopped_stage = Some(action.stage),
                    OnError::Continue => {}
                }
            }
            Verdict::Unknown(gap) => {
                self.results.add(index, scenario, findings::not_rehearsed(action, scenario, gap, &run));
                self.note_gap(index);
            }
        }
        if run.end.ends_node() {
            self.ended_by = Some(index);
        } else {
            self.check_supplied_files(node, index).await?;
            self.check_changes(node, index, &run).await?;
        }
        self.state.played = self.state.played.and(&run.played);
        self.runs[index] = Some((run, verdict));
        Ok(())
    }

    /// The first boot, if this is a later one and that could not rehearse the action either.
    fn first_with_gap_at(&self, index: usize) -> Option<&'a Self> {
        self.first.filter(|first| !matches!(first.runs[index], Some((_, Verdict::Passed | Verdict::Failed))))
    }

    /// What may excuse an action's failure. What the first boot lacked does not, if the action passed without it.
    fn state_for(&self, index: usize) -> &NodeState {
        self.first_with_gap_at(index).map_or(&self.state, |first| &first.state)
    }

    fn note_gap(&mut self, index: usize) {
        if self.first_with_gap_at(index).is_none() {
            self.state.doubt.get_or_insert(format!("`{}`, which was not rehearsed", self.plan.actions[index].name));
        }
    }

    /// In the first boot, reports what an action does to the files that `--stand-ins` has put on a share.
    async fn check_supplied_files(&mut self, node: &mut Node<'_>, index: usize) -> Result<(), Problem> {
        let seeds = &self.context.options.stand_ins.seeds;
        if self.first.is_some() || seeds.is_empty() {
            return Ok(());
        }
        let after = Snapshot::of(&node.snapshot().await?);
        let mut changes = Vec::new();
        for (name, bytes) in seeds {
            let was_whole = self.snapshot.as_ref().is_none_or(|before| before.harm_to(name, bytes).is_none());
            changes.extend(after.harm_to(name, bytes).filter(|_| was_whole));
        }
        if let Some(finding) = findings::repeated_change(&self.plan.actions[index], self.scenario, &changes) {
            self.results.add(index, self.scenario, finding);
        }
        self.snapshot = Some(after);
        Ok(())
    }

    /// Names the supplied files that this boot has not put on any share.
    fn note_unused_files(&self) {
        let is_unused = |name: &str| self.snapshot.as_ref().is_none_or(|last| last.key_of_supplied(name).is_none());
        let seeds = &self.context.options.stand_ins.seeds;
        if let Some((name, _)) = seeds.iter().find(|(name, _)| is_unused(name)) {
            let what = format!("shares/{name} in `{}`", self.plan.groups[0]);
            self.results.leave_out(what, "no share has that server or mount point");
        }
    }

    /// In a later boot, reports what an action has done again.
    async fn check_changes(&mut self, node: &mut Node<'_>, index: usize, run: &Run) -> Result<(), Problem> {
        let Some(before) = self.snapshot.take_if(|_| self.first.is_some()) else { return Ok(()) };
        let after = Snapshot::of(&node.snapshot().await?);
        let own_names = node.own_names();
        let is_exempt = |path: &str| {
            run.touched.iter().any(|touched| touched == path) || own_names.iter().any(|name| path.contains(name))
        };
        let changes = before.changes(&after, is_exempt);
        if let Some(finding) = findings::repeated_change(&self.plan.actions[index], self.scenario, &changes) {
            self.results.add(index, self.scenario, finding);
        }
        if after.is_cut {
            self.results.leave_out("changes to some shared files", "the shares have too many entries");
        }
        self.snapshot = Some(after);
        Ok(())
    }

    /// Reports a first stage that is slow, at its slowest action. A run that hangs or is not rehearsed does not count.
    fn check_duration(&self) {
        let mut durations = Vec::new();
        for (index, action) in self.plan.actions.iter().enumerate() {
            if let Some((run, Verdict::Passed | Verdict::Failed)) = &self.runs[index]
                && action.stage == Stage::Bootstrapped
                && !run.end.ends_node()
            {
                durations.push((run.real_time + run.skipped_time, index, run));
            }
        }
        let total: Duration = durations.iter().map(|(duration, ..)| *duration).sum();
        if total > SLOW_BOOT
            && let Some((_, index, run)) = durations.into_iter().max_by_key(|(duration, ..)| *duration)
        {
            self.results.add(
                index,
                self.scenario,
                findings::slow_boot(&self.plan.actions[index], self.scenario, total, run),
            );
        }
    }
}
