//! The watch in the built Lambda, under AWS's emulator and with MinIO.

use std::fs;

use serde_json::{Value, json};

use crate::support::emulator::Emulator;
use crate::support::minio::{Bucket, Minio};
use crate::support::project::{EXAMPLE_BUCKET, Project};
use crate::support::repository;
use crate::support::stub::{Answer, Stub};

const FOLDER: &str = "templates/aws-pcs/";
const EVENTS: [&str; 3] = ["schedule", "s3-notification", "s3-eventbridge"];

fn sample(name: &str) -> String {
    fs::read_to_string(repository(&format!("events/{name}.json"))).unwrap()
}

struct Watch {
    project: Project,
    bucket: Bucket<'static>,
    stub: Stub,
    function: Emulator,
}

impl Watch {
    /// Of the published acceptance project, and of further keys in its bucket.
    fn new(further: &[&str], seconds: &str) -> Option<Self> {
        let minio = Minio::shared()?;
        let (project, bucket, stub) = (Project::acceptance(), minio.versioned(), Stub::before(minio));
        let sources: Vec<_> = [FOLDER].iter().chain(further).map(|key| bucket.url(key)).collect();
        let function = Emulator::start(&[
            ("AWS_ENDPOINT_URL", &stub.endpoint()),
            ("PCS_LIFECYCLE_WATCH", &sources.join(",")),
            ("AWS_LAMBDA_FUNCTION_NAME", "the-macro"),
            ("AWS_LAMBDA_FUNCTION_TIMEOUT", seconds),
        ])?;
        project.use_bucket(&bucket.name);
        let watch = Self { project, bucket, stub, function };
        watch.publish();
        Some(watch)
    }

    fn publish(&self) {
        self.project.cli("publish").endpoint(&self.bucket.endpoint()).run().exits(0);
    }

    /// What an event adds to the log.
    fn log_of(&self, event: &str) -> Vec<Value> {
        let before = self.function.records().len();
        let reply = self.function.invoke_text(&event.replace(EXAMPLE_BUCKET, &self.bucket.name));
        assert!(reply.contains("brokenObjects"), "{reply}");
        self.function.records().split_off(before)
    }

    #[track_caller]
    fn assert_counts(&self, event: &str, broken: usize, words: &str) {
        let log = json!(self.log_of(&sample(event)));
        let summary = log.as_array().unwrap().last().unwrap();
        assert!(summary["BrokenObjects"] == broken && log.to_string().contains(words), "{event}: {log:#}");
    }
}

#[test]
fn deleting_a_content_key_raises_the_metric_and_publishing_lowers_it() {
    let Some(watch) = Watch::new(&[], "100") else { return };
    let key = watch.bucket.list(&format!("{FOLDER}pcs-lifecycle/sha256/")).remove(0);
    for event in EVENTS {
        watch.assert_counts(event, 0, "");
        watch.bucket.delete(&key);
        watch.assert_counts(event, 1, &key);
        watch.publish();
    }
    watch.assert_counts("schedule", 0, "");
    assert!(watch.stub.requests().iter().all(|request| request.method == "GET"));
}

#[test]
fn the_count_is_an_embedded_metric() {
    let Some(watch) = Watch::new(&[], "100") else { return };
    let record = watch.log_of(&sample("schedule")).pop().unwrap();
    let metric = json!({"Name": "BrokenObjects", "Unit": "Count"});
    assert_eq!(
        record["_aws"]["CloudWatchMetrics"],
        json!([{"Namespace": "PcsLifecycle", "Dimensions": [["FunctionName"]], "Metrics": [metric]}])
    );
    assert!(record["_aws"]["Timestamp"].as_u64().unwrap() > 1_700_000_000_000, "it is in milliseconds");
    assert_eq!(record["FunctionName"], "the-macro");
}

#[test]
fn a_change_has_every_source_verified_or_none() {
    let Some(watch) = Watch::new(&["never published/"], "100") else { return };
    watch.assert_counts("s3-notification", 1, "unpublished-source");
    let about = |folder| watch.log_of(&sample("s3-notification").replace(FOLDER, folder)).pop().unwrap();
    assert_eq!(about("never+published/")["BrokenObjects"], 1);

    watch.stub.reset();
    let record = about("logs/");
    assert!(record.get("_aws").is_none() && record["sources"] == 0 && watch.stub.requests().is_empty(), "{record}");
}

#[test]
fn what_was_not_read_is_not_sound() {
    let Some(watch) = Watch::new(&[], "100") else { return };
    let denied = || Answer::error(403, "AccessDenied");
    for text in ["manifest.json", "scripts/ldap-add-user.sh"] {
        watch.stub.script(move |request| request.key.ends_with(text).then(denied));
        watch.assert_counts("schedule", 1, "unreadable-object");
        watch.stub.reset();
    }
    watch.stub.script(move |request| request.query.contains("list-type").then(denied));
    watch.assert_counts("schedule", 1, "s3:ListBucket");

    let Some(mistyped) = Watch::new(&["no-final-slash"], "100") else { return };
    mistyped.assert_counts("schedule", 1, "correct PCS_LIFECYCLE_WATCH");
}

#[test]
fn the_deadline_counts_as_broken() {
    let Some(watch) = Watch::new(&[], "4") else { return };
    watch.stub.answer("", Answer::Silent);
    watch.assert_counts("schedule", 1, "did not finish");
}

#[test]
fn an_event_of_no_known_kind_is_an_error_unless_it_may_be_cloudformations() {
    let Some(function) = Emulator::start(&[]) else { return };
    let other = json!({"source": "aws.ec2", "detail-type": "EC2 Instance State-change Notification", "detail": {}});
    for event in [json!({}), json!([1]), json!({"Records": []}), json!({"Records": [{"body": "hunter2"}]}), other] {
        let reply = function.invoke(&event);
        assert!(reply["errorType"] == "UnknownEvent" && reply.to_string().contains("a scheduled event"), "{reply}");
    }
    assert!(function.logs().contains("no known kind") && !function.logs().contains("hunter2"));
    for event in [json!({"requestId": "r"}), json!({"fragment": 7}), json!({"transformId": null, "Records": []})] {
        assert_eq!(function.invoke(&event)["status"], "failure");
    }
    assert!(function.invoke_text(&sample("schedule")).contains("set WatchSources"));
}

#[test]
fn invoke_says_what_to_run_instead() {
    let project = Project::empty();
    for event in EVENTS {
        project.cli("invoke -").stdin(sample(event)).run().exits(2).says("pcs-lifecycle verify SOURCE");
    }
    project.cli("invoke -").stdin("{}").run().exits(2).says("no known kind");
}
