//! The stages, in order: read, fetch manifests, resolve, fetch objects, pin, check, render.

mod children;
mod fetch;
mod library;
mod manifest;
mod nested;
mod policy;
mod read;
mod stages;
mod verdict;

use std::rc::Rc;

pub use manifest::Checked;
pub use read::Template;

use crate::manifest::LocalManifest;
use crate::model::{Group, Report, Severity};
use crate::policy::Policy;
use crate::rules;
use crate::store::Store;
use crate::template::{Deployment, Node};
use fetch::FetchCache;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Host {
    Macro,
    CommandLine,
}

/// What the engine may read beyond local files.
#[derive(Clone)]
pub enum NetworkMode {
    /// The local manifest stands in for its source.
    Offline,
    Online(Rc<dyn Store>),
    /// The local manifest stands in for the source that it is about to become. Others are read.
    Publishing(Rc<dyn Store>),
}

/// It reads each object once, so it serves one command or one invocation.
pub struct Engine {
    pub host: Host,
    pub network: NetworkMode,
    pub local: Option<Rc<LocalManifest>>,
    pub deployment: Deployment,
    /// Beats each template's `FailOn`.
    pub fail_on: Option<Severity>,
    pub policy: Policy,
    pub cache: FetchCache,
}

/// Why a template goes through the stages.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// As the macro does it: script text and nested stacks are not looked at.
    Expand,
    Check,
    /// To be published byte for byte, so the macro must be able to expand it.
    CheckForMacro,
    CheckAndExpand,
    /// A template made up around a spec. Nobody deploys it, so no policy applies.
    TrySpec,
}

impl Purpose {
    fn expands(self) -> bool {
        matches!(self, Self::Expand | Self::CheckAndExpand)
    }

    fn runs_every_rule(self) -> bool {
        self != Self::Expand
    }
}

pub struct Expansion {
    pub report: Report,
    /// Plain CloudFormation, unless a finding fails the run.
    pub output: Option<Node>,
    pub groups: Vec<Group>,
}

impl Engine {
    pub fn new(host: Host, network: NetworkMode) -> Self {
        Self {
            host,
            network,
            local: None,
            deployment: Deployment::default(),
            fail_on: None,
            policy: Policy::default(),
            cache: FetchCache::default(),
        }
    }

    pub async fn expand(&self, template: &Template) -> Expansion {
        self.run(template, Purpose::Expand).await.0
    }

    /// Every rule, through nested stacks.
    pub async fn check(&self, templates: &[Template]) -> Report {
        let mut report = self.report_on_manifest(rules::of_manifest);
        self.cache.children.expect(templates.iter().filter_map(|template| template.path.as_deref()));
        for template in templates {
            report.merge(self.run(template, Purpose::Check).await.0.report);
        }
        report
    }

    fn is_online(&self) -> bool {
        matches!(self.network, NetworkMode::Online(_))
    }

    fn store(&self) -> Option<&dyn Store> {
        match &self.network {
            NetworkMode::Offline => None,
            NetworkMode::Online(store) | NetworkMode::Publishing(store) => Some(&**store),
        }
    }
}
