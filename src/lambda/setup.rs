//! What the function's deployer has set, and the clients, which are all that lasts between invocations.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::engine::{Engine, Host, Reach};
use crate::manifest::Local;
use crate::model::{Finding, Report, Rule};
use crate::store::{self, S3};
use crate::template::Span;

pub struct Setup {
    store: Rc<S3>,
    /// The manifest that stands in for a bucket, under `sam local invoke` alone.
    bundled: Option<PathBuf>,
}

/// SAM passes a variable with no value as an empty one.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl Setup {
    pub fn from_environment() -> Self {
        let has_endpoint = ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"].into_iter().any(|name| variable(name).is_some());
        let is_sample = variable("AWS_SAM_LOCAL").as_deref() == Some("true") && !has_endpoint;
        let bundled =
            || Path::new(&variable("LAMBDA_TASK_ROOT").unwrap_or_default()).join("manifest/publish-manifest.yml");
        Self { store: store::for_macro(), bundled: is_sample.then(bundled) }
    }

    pub async fn engine(&self) -> Result<Engine, Report> {
        let Some(path) = &self.bundled else { return Ok(Engine::new(Host::Macro, Reach::Online(self.store.clone()))) };
        let bytes = std::fs::read(path).map_err(|error| {
            let message = format!("the bundled manifest cannot be read: {error}");
            let site = Span::whole(&path.display().to_string());
            Report::of(vec![Finding::new(
                Rule::InvalidManifest,
                site,
                message,
                "run `sam build`, or set AWS_ENDPOINT_URL",
            )])
        })?;
        let local = Local::load(path, &bytes, None).map_err(Report::of)?;
        Ok(Engine { local: Some(Rc::new(local)), ..Engine::new(Host::Macro, Reach::Offline) })
    }
}
