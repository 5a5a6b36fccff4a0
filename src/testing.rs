//! What the unit tests of the engine's steps share: templates from text, and a source that is held in memory.

use std::collections::HashMap;
use std::rc::Rc;

use crate::expand::{self, FetchedObjects, ObjectInfo};
use crate::manifest::{Catalog, LocalManifest};
use crate::model::{Digest, Fetched, Finding, ManifestOrigin, Rule, Source, Version};
use crate::shorthand::{self, ManifestProvider, Resolved};
use crate::template::{Deployment, Document, File, Scope, Site};

/// What every script of the source holds.
pub const SCRIPT: &str = "#!/bin/sh\n";

/// A deployment of a template, with parameter values such as `"A=1"`.
pub fn scope(template: &str, parameters: &[&str]) -> Scope {
    let pairs = parameters.iter().map(|pair| pair.split_once('=').unwrap());
    let parameters = pairs.map(|(name, value)| (name.into(), value.into())).collect();
    scope_in(template, &Deployment { parameters, ..Deployment::default() })
}

pub fn scope_in(template: &str, deployment: &Deployment) -> Scope {
    let Ok(document) = Document::parse(File::new("t.yaml", template)) else { panic!("no YAML: {template}") };
    Scope::new(&document.root, deployment)
}

/// A template with these further sections, and one node group `G` whose source is the one in memory.
pub fn group(sections: &str, actions: &str) -> String {
    format!(
        "Metadata: {{PcsLifecycle: {{Source: 's3://assets/site/'}}}}\n{sections}\n\
         Resources: {{G: {{Type: 'AWS::PCS::ComputeNodeGroup', Properties: {{NodeLifecycleActions: {actions}}}}}}}\n"
    )
}

/// Every source has the scripts `tune`, and `mount`, which takes an id; and the spec `node`. None has a release.
struct InMemory;

impl ManifestProvider for InMemory {
    fn catalog(&self, _: &Source, release: Option<&Version>, site: &Site) -> Result<Rc<Catalog>, Box<Finding>> {
        if release.is_some() {
            return Err(Finding::new(Rule::UnpublishedSource, site, "no such release", "publish it").into());
        }
        let sha256 = Digest::of(SCRIPT.as_bytes());
        let manifest = serde_json::json!({
            "format": 1,
            "scripts": [
                {"name": "tune", "key": "tune.sh", "sha256": sha256, "stage": "NodeReady", "on_error": "CONTINUE",
                 "contract": {"arguments": []}},
                {"name": "mount", "key": "mount.sh", "sha256": sha256,
                 "contract": {"arguments": [{"name": "id", "pattern": "fs-[0-9]+"}]}},
            ],
            "specs": {"node": ["tune", {"mount": [{"Ref": "Id"}]}]},
        });
        Ok(Rc::new(Catalog::read("manifest.json", manifest.to_string().as_bytes()).unwrap()))
    }

    fn origin(&self, _: &Source) -> ManifestOrigin {
        ManifestOrigin::Bucket
    }

    fn file(&self, path: &str, _: &Site) -> Result<(String, Vec<u8>), Box<Finding>> {
        Ok((path.into(), SCRIPT.into()))
    }

    fn local(&self) -> Option<&LocalManifest> {
        None
    }
}

pub fn resolve(scope: &Scope) -> Resolved {
    shorthand::resolve(scope, &InMemory)
}

/// A bucket in which every object that the template needs holds `bytes`, as version `v1`.
pub fn objects(resolved: &Resolved, bytes: &str) -> FetchedObjects {
    let object = ObjectInfo::from(Fetched { version_id: Some("v1".into()), ..Fetched::of_bytes(bytes.into()) });
    let answers: HashMap<_, _> =
        expand::wanted(resolved).into_keys().map(|request| (request, Ok(object.clone()))).collect();
    FetchedObjects::new(answers)
}

pub fn rule_ids(findings: &[Finding]) -> Vec<&str> {
    findings.iter().map(|finding| finding.rule.id()).collect()
}
