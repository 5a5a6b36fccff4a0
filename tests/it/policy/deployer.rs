//! A deployer's policy in the built Lambda, under AWS's emulator and with MinIO.

use std::time::Duration;

use serde_json::{Value, json};

use super::{for_each_action, unusable};
use crate::support::emulator::Emulator;
use crate::support::minio::{Bucket, Minio};
use crate::support::project::Project;
use crate::support::stub::{Answer, Stub};

const FILE: &str = "rules/site.guard";

struct Account {
    bucket: Bucket<'static>,
    stub: Stub,
    function: Emulator,
    event: Value,
}

impl Account {
    /// `key` is where the function is told that the rules are.
    fn new(key: &str) -> Option<Self> {
        let minio = Minio::shared()?;
        let (project, bucket, stub) = (Project::acceptance(), minio.versioned(), Stub::before(minio));
        project.use_bucket(&bucket.name).cli("publish").endpoint(&bucket.endpoint()).run().exits(0);
        let event = project.run("event shorthand.yaml --parameter HomeId=fs-0123abcd").exits(0).json();
        let settings = [("AWS_ENDPOINT_URL", &*stub.endpoint()), ("PCS_LIFECYCLE_RULES", &*bucket.url(key))];
        let function = Emulator::start(&settings)?;
        Some(Self { bucket, stub, function, event })
    }

    #[track_caller]
    fn accepts(&self) {
        let reply = self.function.invoke(&self.event);
        assert_eq!(reply["status"], "success", "{reply}");
    }
}

#[track_caller]
fn assert_refused(function: &Emulator, event: &Value, words: &[&str]) {
    let reply = function.invoke(event);
    let message = reply["errorMessage"].as_str().unwrap_or_default();
    assert!(reply["status"] == "failure" && words.iter().all(|word| message.contains(word)), "{words:?}: {reply}");
}

const NO_GUARD: &str = "Name != 'needrestart-guard' <<the image does that>>";

#[test]
fn a_rule_refuses_a_stack_whatever_it_ignores_until_the_rule_changes() {
    let Some(mut account) = Account::new(FILE) else { return };
    account.bucket.put(FILE, for_each_action(NO_GUARD));
    account.event["fragment"]["Metadata"]["PcsLifecycle"]["Ignore"] = json!([{"Rule": "guard:site", "Reason": "no"}]);
    let words = ["[guard:site] Compute/needrestart-guard", "the image does that"];
    assert_refused(&account.function, &account.event, &words);
    account.bucket.put(FILE, for_each_action("ScriptSource.S3VersionId exists"));
    account.accepts();
}

#[test]
fn thirty_groups_that_break_a_rule_give_thirty_findings() {
    let Some(mut account) = Account::new("rules/") else { return };
    account.bucket.put(FILE, for_each_action(NO_GUARD));
    let resources = &mut account.event["fragment"]["Resources"];
    (1..30).for_each(|number| resources[format!("More{number}")] = resources["Compute"].clone());
    assert_refused(&account.function, &account.event, &["30 errors"]);
    let count = |rule: &str| account.function.records().iter().filter(|it| it["finding"]["rule"] == rule).count();
    assert_eq!([count("guard:site"), count("guard:logs_before_terminate")], [30, 30]);
}

#[test]
fn broken_rules_are_named_and_the_next_invocation_works() {
    let Some(account) = Account::new(FILE) else { return };
    let url = account.bucket.url(FILE);
    assert_refused(&account.function, &account.event, &[&url, "does not exist"]);
    let process = account.function.pid();
    for (rules, words) in unusable::broken().into_iter().chain([(unusable::endless(), "did not finish within 10 s")]) {
        account.bucket.put(FILE, rules);
        assert_refused(&account.function, &account.event, &[&url, words]);
    }
    account.bucket.put(FILE, for_each_action("Name exists"));
    account.stub.answer_times(FILE, 1, Answer::error(403, "AccessDenied"));
    assert_refused(&account.function, &account.event, &[&url, "denied"]);
    account.accepts();
    assert_eq!(account.function.pid(), process);
}

#[test]
fn a_folder_of_rules_costs_no_further_round_trip() {
    let Some(account) = Account::new("rules/") else { return };
    account.bucket.put(FILE, for_each_action("Name exists"));
    account.bucket.put("rules/more.guard", for_each_action("OnError exists"));
    account.stub.answer("", Answer::Slow(Duration::from_secs(1)));
    account.accepts();
    let rounds: Vec<_> = account.stub.requests().iter().map(|request| request.round).collect();
    assert_eq!(rounds, [1, 1, 2, 2, 2, 2, 2, 2, 2, 2], "the manifest and the list, then six objects and two files");
}

#[test]
fn the_profile_applies_and_a_setting_that_makes_no_sense_refuses_all() {
    let project = Project::empty();
    let event = project.copy("tests/fixtures/policy/on_error_is_stated", "");
    let event =
        event.edit("fails.yaml", "s3://example-scripts/", "https://example.com/").run("event fails.yaml").json();
    for (name, value, words) in [
        ("PCS_LIFECYCLE_PROFILE", "production", "[guard:on_error_is_stated] Compute/tune"),
        ("PCS_LIFECYCLE_PROFILE", "Production", "baseline or production"),
        ("PCS_LIFECYCLE_RULES", "/etc/rules.guard", "an s3:// file or folder"),
    ] {
        let Some(function) = Emulator::start(&[(name, value)]) else { return };
        assert_refused(&function, &event, &[words]);
    }
}
