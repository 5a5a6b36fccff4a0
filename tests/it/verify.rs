//! `verify`: what it finds in a published folder, and what it says that it could not see.

use aws_sdk_s3::types::{BucketLifecycleConfiguration, ExpirationStatus, LifecycleExpiration, LifecycleRule};

use crate::support::minio::block_on;
use crate::support::publisher::{HELPER, PUBLISHED_MANIFEST, Publisher, SCRIPT, home};
use crate::support::stub::Answer;

#[test]
fn a_fresh_folder_passes_and_is_only_read() {
    for site in Publisher::both() {
        assert_eq!(site.verify().exits(1).faults(), ["unpublished-source"]);
        site.publish();
        assert_eq!(site.verify().exits(0).findings(), []);
        site.assert_wrote_nothing();
    }
}

#[test]
fn each_kind_of_object_is_checked_against_its_digest() {
    let Some(site) = Publisher::unversioned() else { return };
    site.set_version("1.0.0");
    site.publish();
    let released = site.content_key(SCRIPT);
    site.change(SCRIPT);
    site.set_version("2.0.0");
    site.publish();
    let companion = home(&format!("{SCRIPT}.sha256"));
    for key in [released, site.content_key(SCRIPT), home(SCRIPT), home(HELPER), home("native.yaml"), companion] {
        let (text, status) = (site.bucket.get(&key).unwrap(), if key.ends_with(".sha256") { 0 } else { 1 });
        site.bucket.put(&key, "other");
        let stale = site.verify().exits(status);
        site.bucket.delete(&key);
        let missing = site.verify().exits(status);
        assert_eq!([stale.faults(), missing.faults()], [["stale-object"], ["missing-object"]], "{key}");
        assert!(missing.finding("missing-object").message.contains(&key));
        site.bucket.put(&key, text);
    }
}

#[test]
fn a_deleted_manifest_is_found_though_releases_remain() {
    let Some(site) = Publisher::unversioned() else { return };
    site.set_version("1.0.0");
    site.publish();
    site.bucket.delete(&home(PUBLISHED_MANIFEST));
    assert_eq!(site.verify().exits(1).faults(), ["unpublished-source"]);
}

#[test]
fn a_content_key_that_no_manifest_names_is_found_by_listing() {
    let Some(site) = Publisher::unversioned() else { return };
    site.publish();
    site.bucket.put(&site.content_key("README.md"), "other");
    assert_eq!(site.verify().exits(1).faults(), ["stale-object"]);
}

#[test]
fn without_permission_to_list_it_follows_the_manifest_and_says_what_it_missed() {
    let Some(site) = Publisher::unversioned() else { return };
    site.publish();
    let earlier = site.content_key(SCRIPT);
    site.change(SCRIPT);
    site.set_version("1.0.0");
    site.publish();
    site.stub.script(|request| request.key.is_empty().then(|| Answer::error(403, "AccessDenied")));
    let run = site.verify().exits(0);
    assert!(run.finding("unverified-script").help.unwrap().contains("s3:ListBucket"));
    assert!(run.finding("expiring-object").help.unwrap().contains("s3:GetLifecycleConfiguration"));
    site.run(&format!("verify {} --fail-on note", site.source())).exits(1);

    site.stub.answer(&earlier, Answer::error(403, "AccessDenied"));
    site.stub.answer("releases/1.0.0.json", Answer::error(403, "AccessDenied"));
    let run = site.verify().exits(1).says("may also mean that it is missing");
    assert_eq!(run.faults(), ["unreadable-object", "unreadable-object"]);
}

#[test]
fn an_expiry_rule_of_a_real_bucket_is_a_warning() {
    let Some(site) = Publisher::versioned() else { return };
    site.publish();
    let rule = LifecycleRule::builder().id("tidy").status(ExpirationStatus::Enabled);
    let rule = rule.expiration(LifecycleExpiration::builder().days(30).build()).build().unwrap();
    let rules = BucketLifecycleConfiguration::builder().rules(rule).build().unwrap();
    let request = site.bucket.client().put_bucket_lifecycle_configuration().bucket(&site.bucket.name);
    block_on(request.lifecycle_configuration(rules).send()).unwrap();
    let message = site.verify().exits(0).finding("expiring-object").message;
    assert!(message.ends_with("`tidy`, which deletes 21 of its objects after 30 days"), "{message}");
}

#[test]
fn only_a_rule_that_takes_these_objects_away_counts() {
    let Some(site) = Publisher::versioned() else { return };
    site.publish();
    let expire = "<Expiration><Days>1</Days></Expiration>";
    let filtered = |filter: &str| format!("<Filter>{filter}</Filter>{expire}");
    let moved = |class: &str| format!("<Transition><Days>9</Days><StorageClass>{class}</StorageClass></Transition>");
    let old = "<NoncurrentVersionExpiration><NoncurrentDays>1</NoncurrentDays></NoncurrentVersionExpiration>";
    for (status, rule, expected) in [
        ("Enabled", filtered("<Prefix>templ</Prefix>"), Some("deletes 21")),
        ("Enabled", filtered("<And><Prefix>templates/aws-pcs/pcs-lifecycle/sha256/</Prefix></And>"), Some("deletes 6")),
        ("Enabled", "<Expiration><Date>2040-01-01T00:00:00Z</Date></Expiration>".into(), Some("from 2040-01-01")),
        ("Enabled", moved("DEEP_ARCHIVE"), Some("may archive 21 of its objects after 9 days")),
        ("Enabled", moved("GLACIER_IR"), None),
        ("Disabled", expire.into(), None),
        ("Enabled", filtered("<Prefix>logs/</Prefix>"), None),
        ("Enabled", format!("<Prefix>templates/aws-pcs/logs/</Prefix>{expire}"), None),
        ("Enabled", filtered("<Tag><Key>a</Key><Value>b</Value></Tag>"), None),
        ("Enabled", filtered("<ObjectSizeGreaterThan>99999</ObjectSizeGreaterThan>"), None),
        (
            "Enabled",
            "<Expiration><ExpiredObjectDeleteMarker>true</ExpiredObjectDeleteMarker></Expiration>".into(),
            None,
        ),
        ("Enabled", old.into(), None),
    ] {
        let xml =
            format!("<LifecycleConfiguration><Rule><Status>{status}</Status>{rule}</Rule></LifecycleConfiguration>");
        site.stub.script(move |request| request.query.starts_with("lifecycle").then(|| Answer::object(&xml)));
        let run = site.verify().exits(0);
        match expected {
            Some(text) => assert!(run.finding("expiring-object").message.contains(text), "{rule}: {run}"),
            None => assert_eq!(run.findings(), [], "{rule}"),
        }
    }
}

#[test]
fn what_is_denied_is_listed_as_unchecked() {
    let Some(site) = Publisher::versioned() else { return };
    site.publish();
    assert_eq!(site.verify().exits(0).json()["summary"]["unchecked"], serde_json::json!([]));
    let is_about_bucket = |query: &str| query.starts_with("lifecycle") || query.contains("list-type");
    site.stub.script(move |request| is_about_bucket(&request.query).then(|| Answer::error(403, "AccessDenied")));
    let unchecked = site.verify().exits(0).json()["summary"]["unchecked"].take();
    assert_eq!(unchecked[0]["what"], "the objects that no manifest names");
    assert_eq!(unchecked[1]["what"], "the bucket's lifecycle rules");
}
