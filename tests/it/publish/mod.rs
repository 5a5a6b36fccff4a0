//! `publish`: what it writes, in which order, and what it leaves alone.

mod destinations;
mod effects;
mod history;
mod lasting_pins;
mod mishaps;
mod pipelines;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::Value;

use crate::support::cli::Cli;
use crate::support::publisher::{HELPER, HOME, MANIFEST, PUBLISHED_MANIFEST, Publisher, SCRIPT, home, sha256};
use crate::support::stub::{Answer, Request};
use crate::support::tools;

fn kind(request: &Request) -> &'static str {
    match &request.key {
        _ if request.method == "DELETE" => "deletion",
        _ if request.method == "GET" => "read",
        key if key.contains("/sha256/") => "content",
        key if key.contains("/releases/") => "release",
        key if key.ends_with(PUBLISHED_MANIFEST) => "manifest",
        key if key.ends_with(".yaml") => "template",
        _ => "script",
    }
}

#[test]
fn writes_in_the_order_that_keeps_every_name_valid() {
    let Some(site) = Publisher::versioned() else { return };
    site.set_version("1.0.0");
    site.bucket.put("templates/old.sh", "old");
    site.project.edit(MANIFEST, "obsolete_keys: []", "obsolete_keys: [old.sh, never-there.sh]");
    site.run("publish").exits(0).says("delete  ");

    let requests = site.stub.requests();
    let mut kinds: Vec<_> = requests.iter().map(kind).collect();
    kinds.dedup();
    assert_eq!(
        kinds,
        ["read", "content", "release", "read", "script", "manifest", "template", "read", "deletion", "read"]
    );
    for write in requests.iter().filter(|request| request.method == "PUT") {
        let read_back = |read: &Request| read.number > write.number && read.key == write.key;
        assert!(requests.iter().any(read_back), "{} was not read back", write.key);
        assert_eq!(write.header("if-none-match"), Some("*"));
    }
    assert_eq!(site.writes().iter().filter(|write| write.method == "DELETE").count(), 1);
    assert_eq!(site.bucket.get("templates/old.sh"), None);
}

#[test]
fn a_script_is_uploaded_with_its_checksum_type_and_companion() {
    let Some(site) = Publisher::unversioned() else { return };
    site.run("publish").exits(0);
    let text = site.project.read(SCRIPT);
    let upload = site.writes().into_iter().find(|write| write.key == home(SCRIPT)).unwrap();
    let checksum = BASE64_STANDARD.encode(hex::decode(sha256(&text)).unwrap());
    assert_eq!(upload.header("x-amz-checksum-sha256"), Some(&*checksum));
    assert_eq!(upload.header("content-type"), Some("text/x-shellscript"));
    assert_eq!(upload.header("x-amz-acl"), None);
    let companion = format!("{}  needrestart-guard.sh\n", sha256(&text));
    assert_eq!(site.bucket.get(&home(&format!("{SCRIPT}.sha256"))), Some(companion));
    assert_eq!(site.bucket.get(&site.content_key(SCRIPT)), Some(text));
    assert_eq!(site.bucket.get(&home("native.yaml")), Some(site.project.read("native.yaml")));
    assert!(!site.bucket.get(&home(PUBLISHED_MANIFEST)).unwrap().contains(&site.bucket.name));
}

#[test]
fn a_second_publish_writes_nothing() {
    for site in Publisher::both() {
        for version in ["1.0.0", "1.1.0"] {
            site.set_version(version);
            site.change(SCRIPT);
            site.publish();
            site.run("publish").exits(0).says(": 0 changed");
            site.assert_wrote_nothing();
        }
    }
}

#[test]
fn publishing_a_then_b_then_a_gives_the_first_pins_again() {
    for site in Publisher::both() {
        let first_text = site.project.read(SCRIPT);
        site.publish();
        let first = site.pins();
        site.change(SCRIPT);
        site.publish().says("needrestart-guard: ");
        let second = site.pins();
        assert_ne!(first, second);
        site.assert_readable(&first);
        site.project.write(SCRIPT, first_text);
        site.publish();
        assert_eq!(site.pins(), first);
        site.assert_readable(&second);
    }
}

#[test]
fn a_plain_sync_over_the_same_keys_moves_no_pin() {
    let Some((site, aws)) = Publisher::versioned().zip(tools::find("aws")) else { return };
    site.publish();
    let (pins, before) = (site.pins(), site.bucket.version_id(&home(SCRIPT)));
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(3600);
    std::fs::File::open(site.project.path(SCRIPT)).unwrap().set_modified(later).unwrap();
    let sync = Cli::program(aws, &format!("s3 sync scripts {}scripts/", site.source()));
    sync.folder(site.project.path("")).endpoint(&site.bucket.endpoint()).run().exits(0);
    assert_ne!(site.bucket.version_id(&home(SCRIPT)), before);
    assert_eq!(site.pins(), pins);
    site.run("publish").exits(0);
    site.assert_wrote_nothing();
}

#[test]
fn a_dry_run_shows_the_plan_and_the_pins_that_would_move() {
    let Some(site) = Publisher::versioned() else { return };
    site.publish();
    let old = sha256(&site.project.read(SCRIPT));
    site.change(SCRIPT);
    let new = sha256(&site.project.read(SCRIPT));
    let source = site.source();
    let expected = format!(
        "create  {source}pcs-lifecycle/sha256/{new}/needrestart-guard.sh\n\
         replace {source}{SCRIPT}\n\
         replace {source}{SCRIPT}.sha256\n\
         replace {source}{PUBLISHED_MANIFEST}\n\
         For users of the folder (a group changes at its stack's next update, unless it names a release):\n  \
         needrestart-guard: its bytes change, {} -> {}\n    \
         drains the groups that pin it; under `Pin: None`, new nodes get it at once\n\
         Dry run for {source}: 4 changed, 18 unchanged; nothing was written.\n",
        &old[..12],
        &new[..12],
    );
    assert_eq!(site.run("publish --dry-run").exits(0).stdout, expected);
    site.assert_wrote_nothing();
}

#[test]
fn a_failed_check_writes_nothing() {
    let Some(site) = Publisher::versioned() else { return };
    site.project.edit(SCRIPT, "\n", "\r\n");
    site.run("publish").exits(1).says("script-encoding").says("Nothing was written");
    site.assert_wrote_nothing();
}

#[test]
fn an_obsolete_key_that_a_script_fetches_stays() {
    let Some(site) = Publisher::versioned() else { return };
    site.publish();
    site.project.edit(MANIFEST, &format!("  - source: {HELPER}\n    key: aws-pcs/{HELPER}\n"), "");
    site.project.edit(MANIFEST, "obsolete_keys: []", &format!("obsolete_keys: [aws-pcs/{HELPER}]"));
    site.run("publish").exits(1).says("obsolete-key-in-use");
    site.assert_wrote_nothing();

    site.project.write("scripts/setup-directory.sh", "#!/bin/bash\nset -eu\necho \"$1 $2 $3\"\n");
    for _ in 0..2 {
        site.publish().says("warning[obsolete-key-in-use]").says("the earlier setup-directory.sh");
        assert_eq!(site.bucket.list(&home(HELPER)).len(), 2);
    }
    assert_eq!(site.verify().exits(0).faults(), [""; 0]);
    site.run("publish --delete-in-use --fail-on warning").exits(0).says("breaks at once the groups that are pinned");
    assert_eq!(site.bucket.list(&home(HELPER)), [""; 0], "the companion goes too");
    assert_eq!(site.verify().exits(0).faults(), ["missing-object"]);
}

#[test]
fn changing_a_helper_is_a_warning_since_it_reaches_pinned_scripts() {
    let Some(site) = Publisher::unversioned() else { return };
    site.publish();
    site.change(HELPER);
    site.run("publish --fail-on warning").exits(1).says("warning[changed-helper]").says("`setup-directory`");
    site.assert_wrote_nothing();
    site.publish().says("warning[changed-helper]");
    site.run("publish --fail-on warning").exits(0);
}

#[test]
fn an_entry_with_expand_is_published_as_plain_cloudformation() {
    let Some(site) = Publisher::versioned() else { return };
    let entry = "entries:\n  - {source: shorthand.yaml, key: aws-pcs/plain.yaml, expand: true}\n";
    site.project.edit(MANIFEST, "entries:\n", entry);
    site.publish();
    let plain = site.bucket.get(&home("plain.yaml")).unwrap();
    assert!(!plain.contains("PcsLifecycle") && !plain.contains("S3VersionId"), "{plain}");
    assert!(plain.contains(&site.content_key(SCRIPT).replace(HOME, "${S3KeyPrefix}")), "{plain}");
    assert_eq!(site.verify().exits(0).faults(), [""; 0]);
}

#[test]
fn bodies_are_stored_by_content_and_outlive_their_template() {
    let Some(site) = Publisher::versioned() else { return };
    let hooks =
        "        - {Inline: 'touch /etc/proxy', Name: proxy}\n        - File: hook.sh\n        - needrestart-guard\n";
    site.project.edit("shorthand.yaml", "        - needrestart-guard\n", hooks);
    site.project.write("hook.sh", "#!/bin/bash\nset -e\ntouch /etc/hook\n");
    site.publish();
    site.run("expand shorthand.yaml --online").exits(1).says("pcs-lifecycle publish");
    site.run("publish shorthand.yaml").exits(0);
    site.run("expand shorthand.yaml --online").exits(0);
    let manifest = || site.bucket.get(&home(PUBLISHED_MANIFEST)).unwrap().parse::<Value>().unwrap();
    let bodies = manifest()["bodies"].take();
    assert_eq!(bodies.as_array().unwrap().len(), 2);

    site.publish();
    assert_eq!(manifest()["earlier"], bodies);
    site.bucket.delete(&site.content_key("hook.sh"));
    assert_eq!(site.verify().exits(1).faults(), ["missing-object"]);
    site.publish().says("restore ");
    site.run("expand shorthand.yaml --online").exits(0);
}

/// MinIO has no ACLs, so the stub stands for them.
#[test]
fn public_read_is_set_and_then_tried_without_credentials() {
    let Some(site) = Publisher::versioned() else { return };
    site.run("publish --acl public-read").exits(2).says("cannot be read anonymously");
    assert!(site.writes().iter().all(|write| write.header("x-amz-acl") == Some("public-read")));

    site.stub.reset();
    let mut public = std::collections::HashSet::new();
    site.stub.script(move |request| {
        let sets = request.query.starts_with("acl") && request.header("x-amz-acl") == Some("public-read");
        public.extend(sets.then(|| request.key.clone()));
        (sets || request.region().is_none() && public.contains(&request.key)).then(|| Answer::object(""))
    });
    site.run("publish --acl public-read").exits(0).says("share   ");
    assert!(site.writes().iter().all(|write| write.query.starts_with("acl")), "no object gets a new version");
    site.run("publish --acl public-read").exits(0).says(": 0 changed");
}

#[test]
fn a_bucket_without_acls_gets_its_own_advice() {
    let Some(site) = Publisher::versioned() else { return };
    site.stub.answer("PUT ", Answer::error(400, "AccessControlListNotSupported"));
    site.run("publish --acl public-read").exits(2).says("leave out --acl");
}
