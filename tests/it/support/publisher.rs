//! The acceptance project with a bucket of its own, and a stub between them that sees every request.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::cli::{Cli, Run};
use super::minio::{Bucket, Minio};
use super::project::Project;
use super::stub::{Request, Stub};

pub const MANIFEST: &str = "publish-manifest.yml";
/// The project's folder in the bucket.
pub const HOME: &str = "templates/aws-pcs/";
/// A script that the template runs, and one that another fetches.
pub const SCRIPT: &str = "scripts/needrestart-guard.sh";
pub const HELPER: &str = "scripts/ldap-add-user.sh";
pub const PUBLISHED_MANIFEST: &str = "pcs-lifecycle/manifest.json";

pub struct Publisher {
    pub project: Project,
    pub bucket: Bucket<'static>,
    pub stub: Stub,
}

/// What an expanded template tells a node to fetch.
#[derive(Debug, PartialEq)]
pub struct Pin {
    location: String,
    version_id: Option<String>,
    checksum: String,
}

/// A key of the project as a key of the bucket.
pub fn home(key: &str) -> String {
    format!("{HOME}{key}")
}

pub fn sha256(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

impl Publisher {
    pub fn versioned() -> Option<Self> {
        Minio::shared().map(|minio| Self::with(minio, minio.versioned()))
    }

    pub fn unversioned() -> Option<Self> {
        Minio::shared().map(|minio| Self::with(minio, minio.unversioned()))
    }

    /// One of each kind, or none without MinIO.
    pub fn both() -> impl Iterator<Item = Self> {
        Self::versioned().into_iter().chain(Self::unversioned())
    }

    fn with(minio: &Minio, bucket: Bucket<'static>) -> Self {
        let project = Project::acceptance();
        project.use_bucket(&bucket.name);
        Self { project, bucket, stub: Stub::before(minio) }
    }

    pub fn cli(&self, words: &str) -> Cli {
        self.project.cli(words).endpoint(&self.stub.endpoint())
    }

    #[track_caller]
    pub fn run(&self, words: &str) -> Run {
        self.cli(words).run()
    }

    /// Publishes, which must succeed, and then forgets the requests.
    #[track_caller]
    pub fn publish(&self) -> Run {
        let run = self.run("publish").exits(0);
        self.stub.reset();
        run
    }

    #[track_caller]
    pub fn verify(&self) -> Run {
        self.run(&format!("verify {} --format json", self.source()))
    }

    pub fn source(&self) -> String {
        self.bucket.url(HOME)
    }

    /// Gives a file other bytes that mean the same.
    pub fn change(&self, file: &str) {
        self.project.write(file, self.project.read(file) + "# changed\n");
    }

    pub fn set_version(&self, version: &str) {
        let text = self.project.read(MANIFEST);
        let rest: Vec<_> = text.lines().filter(|line| !line.starts_with("version:")).collect();
        self.project.write(MANIFEST, format!("version: {version}\n{}\n", rest.join("\n")));
    }

    /// Where a script's present bytes are kept, as a key of the bucket.
    pub fn content_key(&self, file: &str) -> String {
        let name = file.rsplit('/').next().unwrap();
        home(&format!("pcs-lifecycle/sha256/{}/{name}", sha256(&self.project.read(file))))
    }

    /// The requests so far that could change the bucket.
    pub fn writes(&self) -> Vec<Request> {
        self.stub.requests().into_iter().filter(|request| request.method != "GET").collect()
    }

    #[track_caller]
    pub fn assert_wrote_nothing(&self) {
        assert_eq!(self.writes().iter().map(Request::line).collect::<Vec<_>>(), [""; 0]);
    }

    /// What the shorthand template is pinned to, as the bucket is now.
    #[track_caller]
    pub fn pins(&self) -> Vec<Pin> {
        let expand = self.project.cli("expand shorthand.yaml --online --format json");
        let pins = pins_in(&expand.endpoint(&self.bucket.endpoint()).run().exits(0).json());
        assert_eq!(pins.len(), 5);
        pins
    }

    /// Fetches and hashes each, as a node would.
    #[track_caller]
    pub fn assert_readable(&self, pins: &[Pin]) {
        for pin in pins {
            let key = pin.location.strip_prefix(&self.bucket.url("")).unwrap();
            let text = self.bucket.get_version(key, pin.version_id.as_deref());
            assert_eq!(text.as_deref().map(sha256).as_ref(), Some(&pin.checksum), "{pin:?}");
        }
    }
}

pub fn pins_in(value: &Value) -> Vec<Pin> {
    let text = |key: &str| value[key].as_str().map(str::to_owned);
    match (value, text("ScriptLocation").zip(text("Checksum"))) {
        (_, Some((location, checksum))) => vec![Pin { location, version_id: text("S3VersionId"), checksum }],
        (Value::Object(map), _) => map.values().flat_map(pins_in).collect(),
        (Value::Array(items), _) => items.iter().flat_map(pins_in).collect(),
        _ => Vec::new(),
    }
}
