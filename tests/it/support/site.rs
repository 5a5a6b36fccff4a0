//! A small project in a bucket of its own: `tune`, and `setup`, which fetches a helper.

use serde_json::Value;

use super::cli::{Cli, Run};
use super::evaluate;
use super::minio::{Bucket, Minio};
use super::project::Project;
use super::publisher::{MANIFEST, sha256};
use super::stub::Stub;

const ENTRIES: &str = "bucket: example-hpc-assets
prefix: boot/
entries:
  - {source: tune.sh, key: tune.sh, stage: NodeReady, on_error: CONTINUE}
  - {source: setup.sh, key: setup.sh}
  - {source: lib/helper.sh, key: lib/helper.sh}
";

/// A script that does nothing, and whose bytes follow from `tag`.
pub fn script(tag: &str) -> String {
    format!("#!/bin/bash\nset -eu\necho {tag}\n")
}

pub struct Site {
    pub project: Project,
    pub bucket: Bucket<'static>,
    /// It stands between the commands and MinIO.
    pub stub: Stub,
}

impl Site {
    pub fn versioned() -> Option<Self> {
        Minio::shared().map(|minio| Self::with(minio, minio.versioned()))
    }

    pub fn unversioned() -> Option<Self> {
        Minio::shared().map(|minio| Self::with(minio, minio.unversioned()))
    }

    fn with(minio: &Minio, bucket: Bucket<'static>) -> Self {
        let project = Project::empty();
        project.write(MANIFEST, ENTRIES).write("tune.sh", script("tune")).write("lib/helper.sh", script("helper"));
        project.use_bucket(&bucket.name);
        let site = Self { project, bucket, stub: Stub::before(minio) };
        site.make_setup_fetch("lib/helper.sh");
        site
    }

    pub fn make_setup_fetch(&self, key: &str) {
        self.project.write("setup.sh", format!("{}aws s3 cp {}{key} /opt/helper\n", script("setup"), self.source()));
    }

    pub fn source(&self) -> String {
        self.bucket.url("boot/")
    }

    pub fn cli(&self, words: &str) -> Cli {
        self.project.cli(words).endpoint(&self.stub.endpoint())
    }

    #[track_caller]
    pub fn run(&self, words: &str) -> Run {
        self.cli(words).run()
    }

    #[track_caller]
    pub fn publish(&self) -> Run {
        self.run("publish").exits(0)
    }

    /// Gives `tune` new bytes, and publishes that as a release.
    #[track_caller]
    pub fn release(&self, version: &str) {
        let manifest = self.project.read(MANIFEST);
        let rest = &manifest[manifest.find("bucket:").unwrap()..];
        self.project.write(MANIFEST, format!("version: {version}\n{rest}")).write("tune.sh", script(version));
        self.publish();
    }

    /// Adds lines to the manifest: further entries, or keys after them.
    pub fn add_to_manifest(&self, lines: &str) {
        self.project.write(MANIFEST, format!("{}{lines}\n", self.project.read(MANIFEST)));
    }

    /// Writes a template whose group `G` has these actions, and whose source is its parameter `Source`.
    pub fn write_template(&self, file: &str, actions: &str) {
        let text = format!(
            "Transform: PcsLifecycle\nMetadata:\n  PcsLifecycle:\n    Source: !Ref Source\n\
             Parameters:\n  Source: {{Type: String, Default: '{}'}}\n\
             Resources:\n  G:\n    Type: AWS::PCS::ComputeNodeGroup\n    Properties:\n      \
             NodeLifecycleActions: [{actions}]\n",
            self.source()
        );
        self.project.write(file, text);
    }

    /// The actions that the macro would give such a group now.
    #[track_caller]
    pub fn expand(&self, actions: &str) -> Vec<Value> {
        self.write_template("t.yaml", actions);
        evaluate::actions(&self.run("expand t.yaml --online --format json").exits(0).json(), "G", &|_| true)
    }

    /// Where a file's present bytes are kept, as a key of the bucket.
    pub fn content_key(&self, file: &str) -> String {
        let name = file.rsplit('/').next().unwrap();
        format!("boot/pcs-lifecycle/sha256/{}/{name}", sha256(&self.project.read(file)))
    }

    #[track_caller]
    pub fn verify(&self) -> Run {
        self.run(&format!("verify {} --format json", self.source()))
    }
}
