//! How reads fare when S3 redirects, refuses, throttles, stalls or cuts a body short.

use std::time::Duration;

use crate::support::cli::{Cli, Run};
use crate::support::emulator::Emulator;
use crate::support::pcs::Pcs;
use crate::support::project::Project;
use crate::support::publisher::sha256;
use crate::support::repository;
use crate::support::stub::{Answer, Stub};

const OBJECT: &str = "group.yaml";

fn published() -> Stub {
    let stub = Stub::in_memory();
    stub.put_folder("assets/site/", &repository("tests/fixtures/format-1"));
    stub
}

fn verify(stub: &Stub) -> Run {
    Cli::new("verify s3://assets/site/ --format json").endpoint(&stub.endpoint()).run()
}

fn attempts(stub: &Stub) -> usize {
    stub.requests().iter().filter(|request| request.key.ends_with(OBJECT)).count()
}

#[test]
fn a_transient_fault_is_retried() {
    for (answer, times) in [
        (Answer::error(503, "SlowDown"), 4),
        (Answer::error(500, "InternalError"), 1),
        (Answer::error(400, "RequestTimeout"), 1),
        (Answer::error(400, "KMS.ThrottlingException"), 1),
        (Answer::error(408, "Timeout"), 1),
        (Answer::error(429, "TooManyRequests"), 1),
        (Answer::CutShort, 2),
        (Answer::Lost, 1),
        (Answer::Stalled, 1),
        (Answer::Silent, 1),
    ] {
        let stub = published();
        stub.answer_times(OBJECT, times, answer);
        assert_eq!(verify(&stub).exits(0).findings(), []);
        assert_eq!(attempts(&stub), times + 1);
    }
}

#[test]
fn lasting_faults_are_told_apart() {
    let huge = Answer::object("").header("content-length", "999999999999");
    for (answer, status, rule, text, tries) in [
        (Answer::error(404, "NoSuchKey"), 1, "missing-object", "does not exist", 1),
        (Answer::error(403, "AccessDenied"), 1, "unreadable-object", "may also mean that it is missing", 1),
        (Answer::error(403, "InvalidObjectState"), 1, "unreadable-object", "is archived", 1),
        (huge, 1, "unreadable-object", "is too large", 1),
        (Answer::object("other"), 1, "stale-object", "has the SHA-256", 1),
        // The SDK loads the credentials anew before it tries again.
        (Answer::error(400, "ExpiredToken"), 2, "unreadable-object", "does not accept the AWS credentials", 5),
        (Answer::error(403, "InvalidAccessKeyId"), 2, "unreadable-object", "does not accept the AWS credentials", 1),
        (Answer::error(400, "KMS.DisabledException"), 1, "unreadable-object", "is denied", 1),
        (Answer::error(400, "KMS.ThrottlingException"), 2, "unreadable-object", "after 5 attempts", 5),
        (Answer::error(503, "SlowDown"), 2, "unreadable-object", "503 (SlowDown), after 5 attempts", 5),
        (Answer::CutShort, 2, "unreadable-object", "cannot be reached", 5),
        (Answer::moved("eu-west-1"), 2, "unreadable-object", "keeps redirecting", 5),
        (Answer::moved("no.region/"), 2, "unreadable-object", "301 (PermanentRedirect)", 1),
    ] {
        let stub = published();
        stub.answer(OBJECT, answer);
        assert_eq!(verify(&stub).exits(status).says(text).faults(), [rule]);
        assert_eq!(attempts(&stub), tries, "{text}");
    }
}

fn verify_with(stub: &Stub, variable: &str, value: &str) -> Run {
    Cli::new("verify s3://assets/site/").endpoint(&stub.endpoint()).env(variable, value).run()
}

#[test]
fn the_aws_settings_give_the_number_of_attempts() {
    let project = Project::empty();
    project.write("config", "[default]\nmax_attempts = 3\nretry_mode = legacy\n");
    let config = project.path("config").display().to_string();
    for (variable, value, expected) in [
        ("AWS_MAX_ATTEMPTS", "1", 1),
        ("AWS_MAX_ATTEMPTS", "6", 6),
        ("AWS_CONFIG_FILE", &config, 3),
        ("AWS_RETRY_MODE", "adaptive", 5),
        ("AWS_RETRY_MODE", "legacy", 5),
        ("AWS_RETRY_MODE", "", 5),
    ] {
        for answer in [Answer::error(500, "InternalError"), Answer::CutShort] {
            let stub = published();
            stub.answer(OBJECT, answer);
            verify_with(&stub, variable, value).exits(2);
            assert_eq!(attempts(&stub), expected, "{variable}={value}");
        }
    }
}

#[test]
fn broken_bodies_and_error_responses_share_the_attempts() {
    let stub = published();
    stub.answer(OBJECT, Answer::error(500, "InternalError"));
    stub.answer_times(OBJECT, 2, Answer::CutShort);
    verify(&stub).exits(2).says("500 (InternalError), after 5 attempts");
    assert_eq!(attempts(&stub), 5);
}

#[test]
fn a_single_attempt_still_follows_a_redirect() {
    let stub = published();
    stub.move_to("eu-west-1");
    verify_with(&stub, "AWS_MAX_ATTEMPTS", "1").exits(0);
}

#[test]
fn a_retry_setting_that_makes_no_sense_gets_a_remedy() {
    for (variable, value) in [("AWS_RETRY_MODE", "eager"), ("AWS_MAX_ATTEMPTS", "0"), ("AWS_MAX_ATTEMPTS", "many")] {
        let run = verify_with(&published(), variable, value).exits(2);
        let run = run.says(&format!("`{value}`")).says(&format!("set {variable}, or the profile's"));
        assert!(!run.stderr.contains("panicked"), "{}", run.stderr);
    }
}

#[test]
fn verbose_shows_each_request_and_no_credentials() {
    let stub = published();
    stub.answer_times(OBJECT, 1, Answer::CutShort);
    stub.answer_times(OBJECT, 1, Answer::error(503, "SlowDown"));
    stub.move_to("eu-west-1");
    let verify = Cli::new("verify s3://assets/site/ --verbose").endpoint(&stub.endpoint());
    let secrets = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
    let run = secrets.into_iter().fold(verify, |verify, name| verify.env(name, "hunter2")).run().exits(0);
    let request = format!(r#"operation="GetObject" url="s3://assets/site/{OBJECT}""#);
    let run = run
        .says("CredentialsEnvVars")
        .says("redirected to eu-west-1")
        .says(&format!("S3 answered 503 {request} attempt=1"))
        .says("trying again")
        .says(&format!("done {request} attempt=3"));
    assert!(!run.stderr.contains("hunter2"), "{run}");
}

#[test]
fn a_missing_bucket_and_a_dead_endpoint_are_told_apart() {
    let stub = Stub::in_memory();
    stub.answer("", Answer::error(404, "NoSuchBucket"));
    assert_eq!(verify(&stub).exits(1).says("a bucket that does not exist").faults(), ["unpublished-source"]);
    Cli::new("verify s3://assets/site/").run().exits(2).says("Connection refused");
}

#[test]
fn a_bucket_is_followed_to_its_region_once() {
    let malformed = Answer::error(400, "AuthorizationHeaderMalformed").header("x-amz-bucket-region", "eu-west-1");
    for answer in [Answer::moved("eu-west-1"), malformed] {
        let stub = published();
        stub.script(move |request| (request.region() != Some("eu-west-1")).then(|| answer.clone()));
        assert_eq!(verify(&stub).exits(0).findings(), []);
        assert_eq!(attempts(&stub), 1);
    }
}

#[test]
fn without_credentials_only_an_https_source_is_read() {
    let stub = published();
    let anonymous = |source: &str| {
        let verify = Cli::new("verify").arg(source).endpoint(&stub.endpoint());
        verify.env("AWS_ACCESS_KEY_ID", "").env("AWS_SECRET_ACCESS_KEY", "").run()
    };
    anonymous("s3://assets/site/").exits(2).says("there are no AWS credentials").says("AWS_PROFILE");
    assert_eq!(stub.requests().len(), 0);
    anonymous("https://assets.s3.amazonaws.com/site/").exits(0);
    assert!(stub.requests().iter().all(|request| request.header("authorization").is_none()));
}

#[test]
fn an_endpoint_for_s3_alone_is_used_path_style() {
    let stub = published();
    let endpoint = stub.endpoint().replace("127.0.0.1", "localhost");
    Cli::new("verify s3://assets/site/").env("AWS_ENDPOINT_URL_S3", endpoint).run().exits(0);
}

#[test]
fn the_version_id_null_is_never_pinned() {
    let (project, stub) = (Project::acceptance(), Stub::in_memory());
    project.run("publish --to out").exits(0);
    stub.put_folder("example-hpc-assets/templates/aws-pcs/", &project.path("out"));
    let script = Answer::object(project.read("scripts/needrestart-guard.sh"));
    for (id, is_pinned) in [("null", false), ("v1", true)] {
        stub.answer("needrestart-guard.sh", script.clone().header("x-amz-version-id", id));
        let run = project.cli("expand shorthand.yaml --online").endpoint(&stub.endpoint()).run().exits(0);
        assert_eq!(run.stdout.contains("S3VersionId"), is_pinned, "{run}");
    }
}

/// A template with one node group that runs these actions.
pub fn group(actions: &str) -> String {
    let settings = "Transform: PcsLifecycle\nMetadata: {PcsLifecycle: {Source: 's3://assets/site/'}}";
    let group = format!("{{Type: 'AWS::PCS::ComputeNodeGroup', Properties: {{NodeLifecycleActions: [{actions}]}}}}");
    format!("{settings}\nResources:\n  Group: {group}\n")
}

/// A project with forty published scripts, and a template that runs them all.
fn forty_scripts() -> (Project, Stub, String) {
    let (project, stub) = (Project::empty(), Stub::in_memory());
    let mut manifest = "bucket: assets\nprefix: site/\nentries:\n".to_owned();
    for n in 0..40 {
        project.write(&format!("s{n}.sh"), format!("#!/bin/sh\n# {n}\n"));
        let stage = if n < 20 { "NodeBootstrapped" } else { "NodeReady" };
        manifest += &format!("- {{source: s{n}.sh, key: s{n}.sh, stage: {stage}}}\n");
    }
    project.write("publish-manifest.yml", manifest).run("publish --to out").exits(0);
    stub.put_folder("assets/site/", &project.path("out"));
    let actions: Vec<_> = (0..40).map(|n| format!("s{n}")).collect();
    (project, stub, group(&actions.join(", ")))
}

#[test]
fn forty_scripts_take_two_round_trips() {
    let (project, stub, template) = forty_scripts();
    stub.answer("/sha256/", Answer::Slow(Duration::from_secs(3)));
    project.cli("expand - --online").stdin(template).endpoint(&stub.endpoint()).run().exits(0);
    assert_eq!(stub.requests().iter().map(|request| request.round).max(), Some(2));
}

#[test]
fn forty_reads_that_fail_together_are_all_retried() {
    let (project, stub, template) = forty_scripts();
    for n in 0..40 {
        stub.answer_times(&format!("/s{n}.sh"), 3, Answer::error(500, "InternalError"));
    }
    project.cli("expand - --online").stdin(template).endpoint(&stub.endpoint()).run().exits(0);
    assert_eq!(stub.requests().len(), 1 + 40 * 4);
}

#[test]
fn a_redirect_with_no_header_is_followed_by_its_body_or_by_asking_the_bucket() {
    let in_body = "<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-1</Region></Error>";
    for (answer, head) in [
        (Answer::xml(400, in_body), Answer::error(500, "NeverAsked")),
        (Answer::error(301, "PermanentRedirect"), Answer::moved("eu-west-1")),
        (Answer::error(301, "PermanentRedirect"), Answer::object("").header("x-amz-bucket-region", "eu-west-1")),
    ] {
        let stub = published();
        stub.script(move |request| (request.region() != Some("eu-west-1")).then(|| answer.clone()));
        stub.answer("HEAD ", head);
        assert_eq!(verify(&stub).exits(0).findings(), []);
    }
}

#[test]
fn a_denial_is_shown_with_s3s_own_reason() {
    let reason = "User: arn:aws:iam::111122223333:user/ci is not authorized, with an explicit deny in a bucket policy";
    let denial = Answer::xml(403, &format!("<Error><Code>AccessDenied</Code><Message>{reason}</Message></Error>"));
    let stub = published();
    stub.answer(OBJECT, denial.clone());
    verify(&stub).exits(1).says(reason);
    stub.answer("PUT ", denial);
    Project::acceptance().cli("publish").endpoint(&stub.endpoint()).run().exits(2).says(reason).says("--sse");
}

#[test]
fn the_credentials_of_aws_login_sign_the_requests() {
    let (home, stub) = (Project::empty(), published());
    let session = "arn:aws:iam::111122223333:user/ci";
    let token = serde_json::json!({
        "accessToken": {
            "accessKeyId": "from-login", "secretAccessKey": "dummy", "sessionToken": "dummy",
            "accountId": "111122223333", "expiresAt": "2999-01-01T00:00:00Z",
        },
        "tokenType": "aws_sigv4", "refreshToken": "dummy", "idToken": "dummy", "clientId": "dummy", "dpopKey": "dummy",
    });
    home.write("config", format!("[default]\nlogin_session = {session}\n"));
    home.write(&format!(".aws/login/cache/{}.json", sha256(session)), token.to_string());
    let verify = Cli::new("verify s3://assets/site/").endpoint(&stub.endpoint()).env("HOME", home.path(""));
    let verify = verify.env("AWS_CONFIG_FILE", home.path("config"));
    verify.without("AWS_ACCESS_KEY_ID").without("AWS_SECRET_ACCESS_KEY").run().exits(0);
    assert!(stub.requests()[0].header("authorization").unwrap().contains("Credential=from-login/"));
}

/// The SDK refuses FIPS together with another endpoint, which shows that the setting reaches it and sends nothing.
#[test]
fn the_function_asks_for_fips_endpoints_when_it_is_told_to() {
    let (stub, pcs) = (published(), Pcs::start());
    let event = std::fs::read_to_string(repository("events/schedule.json")).unwrap();
    for (setting, refusals) in [("false", 0), ("true", 2)] {
        let Some(function) = Emulator::start(&[
            ("AWS_ENDPOINT_URL", &stub.endpoint()),
            ("AWS_ENDPOINT_URL_PCS", &pcs.stub.endpoint()),
            ("PCS_LIFECYCLE_WATCH", "s3://assets/site/"),
            ("PCS_LIFECYCLE_WATCH_NODE_GROUPS", "true"),
            ("AWS_USE_FIPS_ENDPOINT", setting),
        ]) else {
            return;
        };
        function.invoke_text(&event);
        let about_fips = function.records().into_iter().filter(|record| record["finding"].to_string().contains("FIPS"));
        assert_eq!(about_fips.count(), refusals, "{}", function.logs());
    }
}
