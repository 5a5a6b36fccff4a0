//! Guard rules on an expansion: the built-in ones, and those that its deployer imposes.

mod built_in;
mod case;
mod files;
mod guard;
mod imposed;
mod sandbox;
mod violation;

use tokio::sync::OnceCell;

pub use files::RuleLocation;
pub use sandbox::serve_if_asked;

use crate::expand::Pins;
use crate::model::{Finding, Group, Rule};
use crate::template::{Node, Scope, Site};
use case::Explorer;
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

/// It reads its files once, so it serves one command or one invocation.
#[derive(Default)]
pub struct Policy {
    profile: Profile,
    origins: Vec<RuleLocation>,
    files: OnceCell<Result<Vec<RuleFile>, Box<Finding>>>,
}

/// One expanded template.
pub struct PolicyContext<'a> {
    pub scope: &'a Scope,
    pub groups: &'a [Group],
    pub pins: Pins<'a>,
    pub output: &'a Node,
}

impl Policy {
    pub fn new(profile: Profile, origins: Vec<RuleLocation>) -> Self {
        Self { profile, origins, files: OnceCell::new() }
    }

    /// Reads the imposed rules, unless that has been done or begun.
    pub async fn load(&self) -> Result<(), Box<Finding>> {
        self.files().await.map(drop)
    }

    async fn files(&self) -> Result<&[RuleFile], Box<Finding>> {
        self.files.get_or_init(|| files::read(&self.origins)).await.as_deref().map_err(Clone::clone)
    }

    pub async fn check(&self, context: &PolicyContext<'_>) -> Vec<Finding> {
        let explorer = Explorer::new(context.scope);
        let mut findings = built_in::check(self.profile, context, &explorer);
        match self.files().await {
            Ok([]) => {}
            Ok(files) => findings.extend(imposed::check(files, context, &explorer).await),
            Err(fault) => findings.push(*fault),
        }
        findings
    }
}

/// Rules could not be applied, which is never a pass.
pub fn unchecked(site: impl Into<Site>, message: impl Into<String>, help: impl Into<String>) -> Finding {
    Finding::new(Rule::Guard("guard:unchecked".into()), site, message, help).blocking()
}

/// A node group of which some actions are unknown.
fn incomplete(group: &Group) -> Finding {
    let message = "some of its actions cannot be read, so the policy is unchecked";
    unchecked(&group.at, message, "write them out, with `Fn::If` for what varies").in_group(&group.resource.name)
}
