//! `sam build` and `sam local invoke`, as the manual gives them, on the built function and a local base image.

use std::env::consts::{ARCH, OS};
use std::net::IpAddr;
use std::process;

use aws_sdk_s3::types::BucketVersioningStatus;
use serde_json::Value;

use crate::support::cli::{Cli, Run};
use crate::support::minio::Minio;
use crate::support::process::DEAD_ENDPOINT;
use crate::support::project::{EXAMPLE_BUCKET, Project, files_under};
use crate::support::{emulator, repository, tools};

/// A base image and a network of this name, removed when it is dropped.
struct Docker {
    name: String,
}

impl Docker {
    fn prepare(purpose: &str) -> Option<Self> {
        tools::find("docker")?;
        if OS != "linux" || docker("info").code != 0 {
            tools::skip("it needs a running Docker engine on Linux");
            return None;
        }
        let prepared = Self { name: format!("pcs-lifecycle-test-{purpose}-{}", process::id()) };
        Cli::program(repository("scripts/build-base-image"), &prepared.name).arg(emulator::PROGRAM).run().exits(0);
        docker(&format!("network create {}", prepared.name)).exits(0);
        Some(prepared)
    }

    /// This machine's address on the network.
    fn gateway(&self) -> IpAddr {
        let network = docker(&format!("network inspect {}", self.name)).exits(0).json();
        network[0]["IPAM"]["Config"][0]["Gateway"].as_str().unwrap().parse().unwrap()
    }
}

impl Drop for Docker {
    fn drop(&mut self) {
        // SAM makes a second image under the same name.
        let images = docker(&format!("images --quiet {}", self.name)).stdout;
        docker(&format!("rmi --force {images}"));
        docker(&format!("network rm {}", self.name));
    }
}

fn docker(words: &str) -> Run {
    Cli::program("docker", words).run()
}

/// A copy of what SAM reads.
struct Checkout {
    project: Project,
}

impl Checkout {
    fn new() -> Option<Self> {
        tools::find("sam")?;
        let project = Project::empty();
        for path in ["template.yaml", "samconfig.toml", "Makefile", "scripts", "manifest", "events"] {
            project.copy(path, path);
        }
        // A check dated 2100 keeps SAM from asking for its latest version.
        project.write("home/.aws-sam/metadata.json", r#"{"lastVersionCheck": 4102444800}"#);
        Some(Self { project })
    }

    /// Built, and set to use the local image. No host name resolves in the container.
    fn built(docker: &Docker) -> Option<Self> {
        tools::find("make")?;
        let (checkout, name, architecture) = (Self::new()?, &docker.name, ARCH.replace("aarch64", "arm64"));
        let settings = format!(
            "invoke_image = ['{name}']\ndocker_network = '{name}'\ncontainer_dns = ['127.0.0.1']\n\
             parameter_overrides = \"Architecture={architecture} "
        );
        checkout.project.edit("samconfig.toml", "parameter_overrides = \"", &settings);
        // The image has this machine's glibc, however new.
        let build = checkout.sam("build").env("LAMBDA_BINARY", emulator::PROGRAM).env("LAMBDA_GLIBC", "99.0");
        build.env("LAMBDA_ARCHITECTURE", architecture).run().exits(0);
        Some(checkout)
    }

    fn sam(&self, words: &str) -> Cli {
        let sam = Cli::program("sam", words).folder(self.project.path("")).env("HOME", self.project.path("home"));
        // SAM asks STS for the account, also when the function is to have no endpoint.
        sam.env("AWS_ENDPOINT_URL_STS", DEAD_ENDPOINT).env("AWS_MAX_ATTEMPTS", "1")
    }

    fn invoke(&self, event: &str) -> Cli {
        self.sam(&format!("local invoke -e events/{event}"))
    }
}

#[test]
fn the_template_passes_sam_validate() {
    let Some(checkout) = Checkout::new() else { return };
    checkout.sam("validate --lint").run().exits(0).says("is a valid SAM Template");
}

/// The pins in a reply, however deep.
fn script_sources(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(map) => {
            map.get("ScriptSource").into_iter().chain(map.values().flat_map(script_sources)).collect()
        }
        Value::Array(items) => items.iter().flat_map(script_sources).collect(),
        _ => Vec::new(),
    }
}

#[track_caller]
fn assert_refused(run: &Run, cause: &str) {
    let reply = run.json();
    assert!(reply["status"] == "failure" && reply["errorMessage"].as_str().unwrap().contains(cause), "{run}");
}

#[test]
fn each_sample_event_runs_with_no_account() {
    let Some(docker) = Docker::prepare("samples") else { return };
    let Some(checkout) = Checkout::built(&docker) else { return };
    for file in files_under(&repository("events")) {
        let name = file.file_name().unwrap().to_str().unwrap();
        let event: Value = serde_json::from_str(&checkout.project.read(&format!("events/{name}"))).unwrap();

        let run = checkout.invoke(name).without("AWS_ENDPOINT_URL").run().exits(0);

        let reply = run.json();
        assert_eq!(reply["requestId"], event["requestId"], "{run}");
        match name {
            "success.json" => {
                let pins = script_sources(&reply["fragment"]);
                assert!(!pins.is_empty() && pins.iter().all(|pin| pin["Checksum"].is_string()), "{run}");
            }
            "native.json" => assert_eq!(reply["fragment"], event["fragment"], "{run}"),
            "missing-script.json" => assert_refused(&run, "unknown-script"),
            "bad-shorthand.json" => assert_refused(&run, "invalid-shorthand"),
            _ if event.get("fragment").is_some() => assert_eq!(reply["status"], "success", "{run}"),
            _ => assert!(reply.get("errorType").is_none() && run.stderr.contains(r#""BrokenObjects":0"#), "{run}"),
        }
    }
}

#[test]
fn the_function_pins_what_a_bucket_holds_and_refuses_what_it_has_lost() {
    let Some(docker) = Docker::prepare("bucket") else { return };
    let Some(minio) = Minio::start(docker.gateway()) else { return };
    let Some(checkout) = Checkout::built(&docker) else { return };
    let bucket = minio.named(EXAMPLE_BUCKET);
    bucket.set_versioning(BucketVersioningStatus::Enabled);
    checkout.project.cli("publish").endpoint(&bucket.endpoint()).run().exits(0);
    let invoke = || checkout.invoke("success.json").endpoint(&bucket.endpoint()).run().exits(0);

    let run = invoke();
    let reply = run.json();
    let Some(pin) = script_sources(&reply["fragment"]).pop() else { panic!("nothing is pinned: {run}") };
    let key = pin["ScriptLocation"].as_str().unwrap().strip_prefix(&bucket.url("")).unwrap();
    assert_eq!(pin["S3VersionId"], bucket.version_id(key).unwrap());

    bucket.delete(key);
    assert_refused(&invoke(), "missing-object");
}
