//! `rehearse`: runs the actions of node groups in containers, as the PCS agent would, and says what would happen.
//!
//! | Step | Files |
//! |---|---|
//! | A [`Plan`] has each kind of node with its actions, scripts and arguments | `plan`, `script`, `values` |
//! | A node is a container that takes requests, and whose stand-ins send events | `containers`, `node`, `answers` |
//! | The scenarios boot nodes, and judge each run of an action | `scenarios`, `boot`, `faults`, `run`, `verdict`, `changes` |
//! | The result is a table and findings | `results`, `findings`, `output` |
//!
//! Nothing in the Lambda calls this module, so the linker leaves it out.

mod answers;
mod boot;
mod changes;
mod containers;
mod faults;
mod findings;
mod node;
mod output;
mod plan;
mod results;
mod run;
mod scenarios;
mod script;
mod values;
mod verdict;

use std::path::PathBuf;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tokio::sync::Semaphore;

pub use answers::OwnStandIns;
pub use containers::{ContainerOptions, Containers};
pub use plan::Plan;
pub use results::Rehearsal;

use crate::engine::Engine;
use crate::problem::Problem;

const MOST_NODES_AT_ONCE: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Scenario {
    /// A first boot
    Boot,
    /// The same node again, after someone has changed the modes of what is shared
    Reboot,
    /// A new node on the shared folders that the first one left
    SecondNode,
    /// Each outside step of an action fails once, and fails for good
    Faults,
}

impl Scenario {
    pub const ALL: [Self; 4] = [Self::Boot, Self::Reboot, Self::SecondNode, Self::Faults];

    pub fn word(self) -> &'static str {
        match self {
            Self::Boot => "boot",
            Self::Reboot => "reboot",
            Self::SecondNode => "second-node",
            Self::Faults => "faults",
        }
    }
}

pub struct Options {
    /// The first boot always runs, since the others start from it.
    pub scenarios: Vec<Scenario>,
    /// For one action, in real time.
    pub timeout: Duration,
    /// The folders that the image itself mounts from a share.
    pub shared: Vec<String>,
    pub stand_ins: OwnStandIns,
    pub logs: Option<PathBuf>,
}

/// What all the nodes of one rehearsal share.
struct Context<'a> {
    engine: &'a Engine,
    options: &'a Options,
    containers: &'a Containers,
    /// Limits how many nodes with a fault run at once.
    slots: Semaphore,
    progress: ProgressBar,
}

/// Rehearses every node of a plan. The caller removes the containers, whether or not this finishes.
pub async fn run(
    engine: &Engine,
    plan: Plan,
    options: &Options,
    containers: &Containers,
) -> Result<Rehearsal, Problem> {
    // A container spends much of its start waiting, so one more than there are cores keeps them busy.
    let at_once = std::thread::available_parallelism().map_or(2, |cores| cores.get() + 1).min(MOST_NODES_AT_ONCE);
    let style = ProgressStyle::with_template("{spinner} {elapsed}, {pos} of {len} boots: {wide_msg}");
    let progress = ProgressBar::new(0)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
        .with_finish(ProgressFinish::AndClear);
    progress.enable_steady_tick(Duration::from_millis(100));
    let context = Context { engine, options, containers, slots: Semaphore::new(at_once), progress };

    let nodes = stream::iter(&plan.nodes).map(|node| scenarios::rehearse(&context, node));
    let results = nodes.buffered(at_once).try_collect().await?;
    Ok(Rehearsal::new(engine, plan, results, &options.scenarios))
}
