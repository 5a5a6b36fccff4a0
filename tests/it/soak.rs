//! A thousand good and bad invocations of one function, while S3 throttles, stalls and cuts bodies short.

use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::emulator::Emulator;
use crate::support::minio::Minio;
use crate::support::project::Project;
use crate::support::stub::{Answer, Stub};

const SECRET: &str = "hunter2";

fn resident_kibibytes(process: u32) -> usize {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    status
        .lines()
        .find_map(|line| line.strip_prefix("RssAnon:"))
        .unwrap()
        .trim_end_matches("kB")
        .trim()
        .parse()
        .unwrap()
}

/// Each differs from every other, so that a cache of any of it would grow.
fn spoil(event: &mut Value, number: usize) {
    let junk = format!("junk-{number}-{}", "x".repeat(4000));
    let (pointer, value) = match number / 2 % 5 {
        0 => ("/fragment/Resources/Compute/Properties/NodeLifecycleActions/0", json!(junk)),
        1 => (
            "/fragment/Resources/Compute/Properties/NodeLifecycleActions/1/mount-openzfs-home/0",
            json!({"Ref": "Password"}),
        ),
        2 => ("/fragment/Parameters/HomeId/AllowedPattern", json!(junk)),
        3 => ("/templateParameterValues/S3KeyPrefix", json!(format!("nowhere-{number}/"))),
        _ => ("/fragment", json!([SECRET, junk])),
    };
    *event.pointer_mut(pointer).unwrap() = value;
}

#[test]
fn no_crash_no_wrong_pin_no_growth_and_no_secret() {
    let Some(minio) = Minio::shared() else { return };
    let (project, bucket, stub) = (Project::acceptance(), minio.versioned(), Stub::before(minio));
    project.use_bucket(&bucket.name).cli("publish").endpoint(&bucket.endpoint()).run().exits(0);
    let Some(function) = Emulator::start(&[("AWS_ENDPOINT_URL", &stub.endpoint())]) else { return };
    let mut good = project.run("event shorthand.yaml --parameter HomeId=fs-0123abcd").json();
    good["fragment"]["Parameters"]["Password"] = json!({"Type": "String", "NoEcho": true, "AllowedPattern": "[a-z]+"});
    good["templateParameterValues"]["Password"] = json!(SECRET);
    let pinned = function.invoke(&good);
    assert_eq!(pinned["fragment"].to_string().matches("S3VersionId").count(), 5);

    let mut random = Rng::with_seed(7);
    stub.script(move |request| match random.u8(..100) {
        // Each stall takes the client's whole time limit.
        _ if request.number % 2000 == 500 => Some(Answer::Stalled),
        _ if request.number % 2000 == 1500 => Some(Answer::Silent),
        // Long enough to outlast the retries.
        _ if (1000..1040).contains(&request.number) => Some(Answer::error(503, "SlowDown")),
        0 | 1 => Some(Answer::error(503, "SlowDown")),
        2 | 3 => Some(Answer::CutShort),
        _ => None,
    });
    let (process, mut settled, mut outages) = (function.pid(), 0, 0);
    for number in 0..1000 {
        let mut event = good.clone();
        if number % 2 == 1 {
            spoil(&mut event, number);
        }
        let reply = function.invoke(&event);
        assert!(!reply.to_string().contains(SECRET), "{reply}");
        match reply["errorMessage"].as_str() {
            Some(_) if event != good => assert_eq!(reply["status"], "failure"),
            Some(message) if message.contains("cannot be reached") => outages += 1,
            _ => assert!(event == good && reply == pinned, "invocation {number}: {reply}"),
        }
        if number == 200 {
            settled = resident_kibibytes(process);
        }
    }
    let resident = resident_kibibytes(function.pid());
    println!("{outages} outages; {settled} KiB after 200 invocations, {resident} KiB after 1000");
    assert!(function.pid() == process && (1..20).contains(&outages));
    assert!(resident < settled + 1024, "memory grew from {settled} to {resident} KiB");
    assert!(!function.logs().contains(SECRET) && !function.logs().contains("panic"));
}
