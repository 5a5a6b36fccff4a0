//! All that goes into a run beside its templates.

use std::cell::RefCell;
use std::rc::Rc;

use super::children::Children;
use super::fetch::FetchCache;
use crate::manifest::{LocalManifest, Lock};
use crate::model::Severity;
use crate::policy::Policy;
use crate::rules::Overrides;
use crate::store::Store;
use crate::template::Deployment;

/// Where the manifests and the objects of sources come from.
#[derive(Clone)]
pub enum NetworkMode {
    /// The local manifest stands in for its source, and the lock for others. No bucket is read.
    Offline,
    Online(Rc<dyn Store>),
    /// The local manifest stands in for the source that it is about to become. Other sources are read.
    Publishing(Rc<dyn Store>),
    /// Manifests are read where an offline run would want them from a lock, and are recorded in this one.
    Locking(Rc<dyn Store>, Rc<RefCell<Lock>>),
}

/// It reads each object and file once, so it serves one command or one invocation.
pub struct Engine {
    pub network: NetworkMode,
    pub local: Option<Rc<LocalManifest>>,
    pub lock: Option<Lock>,
    pub deployment: Deployment,
    /// Beats each template's `FailOn`.
    pub fail_on: Option<Severity>,
    pub policy: Policy,
    pub cache: FetchCache,
    pub children: Children,
}

impl Engine {
    pub fn new(network: NetworkMode) -> Self {
        Self {
            network,
            local: None,
            lock: None,
            deployment: Deployment::default(),
            fail_on: None,
            policy: Policy::default(),
            cache: FetchCache::default(),
            children: Children::default(),
        }
    }

    /// Whether every source is read from its bucket.
    pub fn is_online(&self) -> bool {
        matches!(self.network, NetworkMode::Online(_))
    }

    pub fn store(&self) -> Option<&dyn Store> {
        match &self.network {
            NetworkMode::Offline => None,
            NetworkMode::Online(store) | NetworkMode::Publishing(store) | NetworkMode::Locking(store, _) => {
                Some(&**store)
            }
        }
    }

    pub fn overrides(&self) -> Overrides<'_> {
        Overrides { local: self.local.as_deref(), fail_on: self.fail_on }
    }
}
