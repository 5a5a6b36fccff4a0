//! The order of the scenarios for one kind of node. The first boot comes first, and the others then run side by side.

use std::collections::BTreeSet;

use super::boot::Boot;
use super::containers::Volume;
use super::node::Node;
use super::plan::NodePlan;
use super::results::Results;
use super::{Context, Scenario, faults};
use crate::problem::Problem;

pub async fn rehearse<'a>(context: &'a Context<'a>, plan: &'a NodePlan) -> Result<Results, Problem> {
    let results = Results::new(plan);
    let mut node = Node::start(context, plan, Scenario::Boot.word(), Volume::New).await?;
    let mut first = Boot::new(context, plan, &results, Scenario::Boot, None);
    if !plan.is_complete {
        first.state.doubt = Some("an action that could not be resolved".into());
    }
    first.run(&mut node).await?;
    futures::try_join!(later_boots(&first, &mut node), faults::rehearse(&first))?;
    Ok(results)
}

async fn later_boots(first: &Boot<'_>, node: &mut Node<'_>) -> Result<(), Problem> {
    let mut wanted = vec![Scenario::Reboot, Scenario::SecondNode];
    wanted.retain(|scenario| first.context.options.scenarios.contains(scenario));
    if wanted.is_empty() {
        return Ok(());
    }
    if first.ended_by.is_some() {
        first.results.leave_out(format!("the later boots of `{}`", first.plan.groups[0]), "the first does not finish");
    } else {
        node.power_off(&paths_named_by(first.plan)).await?;
        let container = node.container.clone();
        futures::try_join!(reboot(first, node), second_node(first, &container))?;
    }
    Ok(())
}

async fn reboot(first: &Boot<'_>, node: &mut Node<'_>) -> Result<(), Problem> {
    let Some(mut boot) = first.followed_by(Scenario::Reboot) else { return Ok(()) };
    boot.check_start(&node.power_on(Scenario::Reboot.word()).await?);
    boot.run(node).await
}

async fn second_node(first: &Boot<'_>, first_container: &str) -> Result<(), Problem> {
    let Some(mut boot) = first.followed_by(Scenario::SecondNode) else { return Ok(()) };
    let mut node =
        Node::start(first.context, first.plan, Scenario::SecondNode.word(), Volume::Of(first_container)).await?;
    boot.run(&mut node).await?;
    // The volume goes with the first node, and only if no other container still has it.
    node.stop().await;
    Ok(())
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
