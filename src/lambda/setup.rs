//! What the function's deployer has set, and the clients, which are all that lasts between invocations.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use indexmap::IndexSet;

use crate::engine::{Engine, NetworkMode};
use crate::manifest::LocalManifest;
use crate::model::{Finding, Folder, Location, Object, Report, Rule};
use crate::policy::{self, Policy, Profile, RuleLocation};
use crate::store::{self, Address, ObjectStore, S3, variable};
use crate::template::Span;

const PROFILE: &str = "PCS_LIFECYCLE_PROFILE";
const RULES: &str = "PCS_LIFECYCLE_RULES";
pub const WATCH: &str = "PCS_LIFECYCLE_WATCH";
const WATCH_NODE_GROUPS: &str = "PCS_LIFECYCLE_WATCH_NODE_GROUPS";

pub struct Setup {
    pub store: Rc<S3>,
    /// The manifest that stands in for a bucket, under `sam local invoke` alone.
    bundled: Option<PathBuf>,
    profile: Option<String>,
    rules: Option<String>,
    watch: String,
    pub watches_node_groups: bool,
}

pub fn is_sam_local() -> bool {
    variable("AWS_SAM_LOCAL").as_deref() == Some("true")
}

impl Setup {
    pub fn from_environment() -> Self {
        let is_sample = is_sam_local() && store::lambda_endpoint("S3").is_none();
        let bundled =
            || Path::new(&variable("LAMBDA_TASK_ROOT").unwrap_or_default()).join("manifest/publish-manifest.yml");
        Self {
            store: store::for_macro(),
            bundled: is_sample.then(bundled),
            profile: variable(PROFILE),
            rules: variable(RULES),
            watch: variable(WATCH).unwrap_or_default(),
            watches_node_groups: variable(WATCH_NODE_GROUPS).as_deref() == Some("true"),
        }
    }

    pub fn engine(&self) -> Result<Engine, Report> {
        let policy = self.policy().map_err(|fault| Report::of(vec![*fault]))?;
        let online = || Ok(Engine::new(NetworkMode::Online(self.store.clone())));
        Ok(Engine { policy, ..self.sample_engine().unwrap_or_else(online)? })
    }

    /// The engine that reads the bundled manifest, where that stands in for a bucket.
    pub fn sample_engine(&self) -> Option<Result<Engine, Report>> {
        let engine = |local| Engine { local: Some(Rc::new(local)), ..Engine::new(NetworkMode::Offline) };
        self.bundled.as_deref().map(|path| read_bundled(path).map(engine))
    }

    /// Each source once, as it was written.
    pub fn watched(&self) -> Vec<&str> {
        let sources = self.watch.split(',').map(str::trim).filter(|source| !source.is_empty());
        IndexSet::<_>::from_iter(sources).into_iter().collect()
    }

    pub fn object_store(&self, folder: Folder) -> ObjectStore {
        ObjectStore::new(&self.store, Address::S3(folder))
    }

    /// A setting that makes no sense refuses every stack, as it was meant to refuse some.
    fn policy(&self) -> Result<Policy, Box<Finding>> {
        let unfit = |name: &str, value: &str, wanted: &str| {
            let help = format!("whoever deployed the macro must set it to {wanted}");
            Box::new(policy::unchecked(Span::whole(name), format!("the function's {name} is `{value}`"), help))
        };
        let profile = self
            .profile
            .as_deref()
            .map(|name| Profile::named(name).ok_or_else(|| unfit(PROFILE, name, "baseline or production")));
        let origin = self
            .rules
            .as_deref()
            .map(|url| self.origin(url).ok_or_else(|| unfit(RULES, url, "an s3:// file or folder")));
        Ok(Policy::new(profile.transpose()?.unwrap_or_default(), Vec::from_iter(origin.transpose()?)))
    }

    fn origin(&self, url: &str) -> Option<RuleLocation> {
        let Ok(Location::S3(Object { bucket, key })) = Location::parse(url) else { return None };
        let (prefix, file) = key.split_at(key.rfind('/').map_or(0, |slash| slash + 1));
        let folder = self.object_store(Folder { bucket, prefix: prefix.into() });
        Some(RuleLocation { folder, file: (!file.is_empty()).then(|| file.into()) })
    }
}

fn read_bundled(path: &Path) -> Result<LocalManifest, Report> {
    let bytes = std::fs::read(path).map_err(|error| {
        let message = format!("the bundled manifest cannot be read: {error}");
        let (site, help) = (Span::whole(&path.display().to_string()), "run `sam build`, or set AWS_ENDPOINT_URL");
        Report::of(vec![Finding::new(Rule::InvalidManifest, site, message, help)])
    })?;
    LocalManifest::load(path, &bytes, None).map_err(Report::of)
}
