//! The scenarios of one kind of node: its first boot, a reboot and a second node. `faults` has the fourth.

use std::collections::BTreeSet;
use std::time::Duration;

use super::changes::Snapshot;
use super::containers::Volume;
use super::node::Node;
use super::plan::NodePlan;
use super::results::Results;
use super::run::{NodeState, Run, Verdict};
use super::{Context, Scenario, faults, findings};
use crate::limits::rehearsal::SLOW_BOOT;
use crate::model::{ExecutionPolicy, OnError, Stage};
use crate::problem::Problem;

/// What became of one boot.
pub struct Boot {
    /// By the position of each action in the plan. `None` for one that did not run.
    pub runs: Vec<Option<(Run, Verdict)>>,
    state: NodeState,
    /// The action after which the node was terminated or could run nothing more.
    ended_by: Option<usize>,
}

pub async fn rehearse<'a>(context: &'a Context<'a>, plan: &'a NodePlan) -> Result<Results, Problem> {
    let results = Results::new(plan);
    let is_wanted = |scenario| context.options.scenarios.contains(&scenario);
    let mut state = NodeState::default();
    if !plan.is_complete {
        state.doubt = Some("an action that could not be resolved".into());
    }
    let mut first_node = Node::start(context, plan, Scenario::Boot.word(), Volume::New).await?;
    let first = boot(context, &mut first_node, plan, Scenario::Boot, state, &results).await?;

    let later_boots = async {
        let later = Vec::from_iter(
            [Scenario::Reboot, Scenario::SecondNode].into_iter().filter(|scenario| is_wanted(*scenario)),
        );
        if let Some(index) = first.ended_by {
            for scenario in later {
                results.leave_out(
                    format!("the scenario {}", scenario.word()),
                    format!("the first boot ends at `{}`", plan.actions[index].name),
                );
            }
            return Ok(());
        }
        if later.is_empty() {
            return Ok(());
        }
        first_node.power_off(&paths_named_by(plan)).await?;
        let first_container = first_node.container.clone();
        let reboot = async {
            if is_wanted(Scenario::Reboot) {
                let mut state = first.state.clone();
                if let Some(want) = first_node.power_on(Scenario::Reboot.word()).await? {
                    state.doubt.get_or_insert(format!("a start of the node that lacks {want}"));
                }
                boot(context, &mut first_node, plan, Scenario::Reboot, state, &results).await?;
            }
            Ok::<_, Problem>(())
        };
        let second_node = async {
            if is_wanted(Scenario::SecondNode) {
                let mut node =
                    Node::start(context, plan, Scenario::SecondNode.word(), Volume::Of(&first_container)).await?;
                boot(context, &mut node, plan, Scenario::SecondNode, first.state.clone(), &results).await?;
                // The volume goes with the first node, and only if no other container still has it.
                node.stop().await;
            }
            Ok(())
        };
        futures::try_join!(reboot, second_node).map(drop)
    };
    let with_faults = async {
        if is_wanted(Scenario::Faults) { faults::rehearse(context, plan, &first, &results).await } else { Ok(()) }
    };
    futures::try_join!(later_boots, with_faults)?;
    Ok(results)
}

/// Runs a node's actions by their stages and policies, and records what is found.
async fn boot(
    context: &Context<'_>,
    node: &mut Node<'_>,
    plan: &NodePlan,
    scenario: Scenario,
    state: NodeState,
    results: &Results,
) -> Result<Boot, Problem> {
    context.progress.inc_length(1);
    let mut boot = Boot { runs: plan.actions.iter().map(|_| None).collect(), state, ended_by: None };
    let mut stopped_stage = None;
    let mut snapshot = None;
    for (index, action) in plan.actions.iter().enumerate() {
        if scenario == Scenario::Reboot && action.execution_policy != ExecutionPolicy::EveryBoot {
            results.skip(index, scenario);
            continue;
        }
        if boot.ended_by.is_some() || stopped_stage == Some(action.stage) {
            results.leave_out(
                format!("`{}` in the scenario {}", action.name, scenario.word()),
                "an action before it stops the boot",
            );
            continue;
        }
        let script = match &action.script {
            Ok(script) => script,
            Err(unrunnable) => {
                results.add(index, scenario, findings::unrunnable(action, unrunnable));
                boot.state.doubt.get_or_insert(format!("`{}`, which was not rehearsed", action.name));
                continue;
            }
        };
        if scenario != Scenario::Boot && snapshot.is_none() {
            snapshot = Some(Snapshot::of(&node.snapshot().await?));
        }
        let run = node.run(index, script, &[]).await?;
        let verdict = run.verdict(action, &boot.state);
        results.note_run(index, scenario, action, &run);
        match &verdict {
            Verdict::Passed => {}
            Verdict::Failed => {
                results.add(index, scenario, findings::boot_fails(action, scenario, &run));
                match action.on_error {
                    OnError::Terminate => boot.ended_by = Some(index),
                    OnError::StopSequence => stopped_stage = Some(action.stage),
                    OnError::Continue => {}
                }
            }
            Verdict::Unknown(why) => {
                results.add(index, scenario, findings::not_rehearsed(action, scenario, why, &run));
                boot.state.doubt.get_or_insert(format!("`{}`, which was not rehearsed", action.name));
            }
        }
        if run.end.ends_node() {
            boot.ended_by = Some(index);
        } else if let Some(before) = snapshot.take() {
            let after = Snapshot::of(&node.snapshot().await?);
            let own_names = node.own_names();
            let is_exempt = |path: &str| {
                run.touched.iter().any(|touched| touched == path) || own_names.iter().any(|name| path.contains(name))
            };
            if let Some(finding) = findings::repeated_change(action, scenario, &before.changes(&after, is_exempt)) {
                results.add(index, scenario, finding);
            }
            if after.is_cut {
                results.leave_out("changes to some shared files", "the shares have too many entries");
            }
            snapshot = Some(after);
        }
        boot.state.services.extend(run.services.iter().cloned());
        boot.runs[index] = Some((run, verdict));
    }
    check_duration(plan, &boot, scenario, results);
    context.progress.inc(1);
    Ok(boot)
}

/// Reports a first stage that is slow, at its slowest action. The waits of a run that went wrong do not count.
fn check_duration(plan: &NodePlan, boot: &Boot, scenario: Scenario, results: &Results) {
    let mut durations = Vec::new();
    for (index, action) in plan.actions.iter().enumerate() {
        if let Some((run, verdict)) = &boot.runs[index]
            && action.stage == Stage::Bootstrapped
            && !run.end.ends_node()
            && !matches!(verdict, Verdict::Unknown(_))
        {
            durations.push((run.real_time + run.skipped_time, index, run));
        }
    }
    let total: Duration = durations.iter().map(|(duration, ..)| *duration).sum();
    if total > SLOW_BOOT
        && let Some((_, index, run)) = durations.iter().max_by_key(|(duration, ..)| *duration)
    {
        results.add(*index, scenario, findings::slow_boot(&plan.actions[*index], scenario, total, run));
    }
}

/// The absolute paths in the scripts and their arguments, but for those where a repeated line does no harm.
fn paths_named_by(plan: &NodePlan) -> Vec<String> {
    const UNWATCHED: [&str; 6] = ["/var/log/", "/tmp/", "/run/", "/dev/", "/proc/", "/sys/"];
    let mut paths = BTreeSet::new();
    for action in &plan.actions {
        let Ok(script) = &action.script else { continue };
        let text = format!("{} {}", script.text(), action.arguments.join(" "));
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"/._-".contains(c));
        let is_watched = |word: &&str| {
            word.starts_with('/') && !word.ends_with(".log") && !UNWATCHED.iter().any(|start| word.starts_with(start))
        };
        paths.extend(words.filter(is_watched).map(String::from));
    }
    paths.into_iter().take(1000).collect()
}
