//! Guard rules on an expansion: the built-in ones, and those that its deployer imposes.

mod assignments;
mod baseline;
mod built_in;
mod files;
mod findings;
mod guard;
mod imposed;
mod sandbox;
mod unseen;
mod violation;

use tokio::sync::OnceCell;

pub use baseline::is_baseline_rule;
pub use files::RuleLocation;
pub use sandbox::serve_if_asked;
pub use unseen::unchecked;

use crate::expand::Pins;
use crate::model::{Finding, Group, Report};
use crate::template::{Node, Scope};
use assignments::CachedSolver;
use files::RuleFile;

/// Which built-in rules apply.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Profile {
    #[default]
    Baseline,
    Production,
}

impl Profile {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "baseline" => Some(Self::Baseline),
            "production" => Some(Self::Production),
            _ => None,
        }
    }
}

/// The rules in force. It reads its files once, so it serves one command or one invocation.
#[derive(Default)]
pub struct Policy {
    profile: Profile,
    locations: Vec<RuleLocation>,
    files: OnceCell<Result<Vec<RuleFile>, Box<Finding>>>,
}

/// What the rules are applied to: one template in one deployment, with its expansion.
pub struct PolicyContext<'a> {
    pub scope: &'a Scope,
    pub groups: &'a [Group],
    pub pins: Pins<'a>,
    pub output: &'a Node,
}

impl Policy {
    pub fn new(profile: Profile, locations: Vec<RuleLocation>) -> Self {
        Self { profile, locations, files: OnceCell::new() }
    }

    /// Reads the imposed rules, unless that has been done or begun.
    pub async fn load(&self) -> Result<(), Box<Finding>> {
        self.files().await.map(drop)
    }

    async fn files(&self) -> Result<&[RuleFile], Box<Finding>> {
        self.files.get_or_init(|| files::read(&self.locations)).await.as_deref().map_err(Clone::clone)
    }

    /// Applies the built-in rules and the imposed ones. The report also names what they could not see.
    pub async fn check(&self, context: &PolicyContext<'_>) -> Report {
        let solver = CachedSolver::new(context.scope);
        let mut report = Report { findings: built_in::check(self.profile, context, &solver), ..Report::default() };
        if self.profile == Profile::Production || !self.locations.is_empty() {
            report.merge(unseen::partly_seen_groups(context));
        }
        match self.files().await {
            Ok([]) => {}
            Ok(files) => report.merge(imposed::check(files, context, &solver).await),
            Err(unusable) => report.findings.push(*unusable),
        }
        report
    }
}
