//! Where `publish` writes, and that it writes nowhere else.

use std::os::unix::fs::symlink;

use crate::support::project::{Project, files_under};
use crate::support::publisher::{HOME, MANIFEST, PUBLISHED_MANIFEST, Publisher, SCRIPT, home};

const OUTSIDE: &str = "entries:\n  - {source: README.md, key: docs/README.md}\n";

#[test]
fn a_local_folder_gets_the_same_bytes_as_a_bucket() {
    let Some(site) = Publisher::versioned() else { return };
    site.project.run("publish --to out/été").exits(0);
    site.project.run("publish --to out/été").exits(0).says(": 0 changed");
    site.project.run("verify out/été --fail-on note").exits(0);
    site.publish();
    let keys = site.bucket.list("");
    assert_eq!(files_under(&site.project.path("out")).len(), keys.len());
    for key in keys {
        assert_eq!(site.bucket.get(&key), Some(site.project.read(&key.replace(HOME, "out/été/"))), "{key}");
    }
}

#[test]
fn to_replaces_bucket_prefix_and_project() {
    let Some(site) = Publisher::versioned() else { return };
    site.project.edit(MANIFEST, "entries:\n", OUTSIDE);
    site.run(&format!("publish --to {}", site.bucket.url("try/it"))).exits(0).says("`docs/README.md` is outside");
    assert_eq!(site.bucket.list(""), site.bucket.list("try/it/"));
    assert!(site.bucket.get(&format!("try/it/{SCRIPT}")).is_some());
    site.publish();
    assert!(site.bucket.get("templates/docs/README.md").is_some());
}

#[test]
fn a_manifest_with_no_project_publishes_under_its_prefix() {
    let Some(site) = Publisher::unversioned() else { return };
    site.project.edit(MANIFEST, "project: aws-pcs\n", "");
    site.publish();
    assert!(site.bucket.get(&home(SCRIPT)).is_some());
    assert!(site.bucket.get(&format!("templates/{PUBLISHED_MANIFEST}")).is_some());
    site.run(&format!("verify {}", site.bucket.url("templates"))).exits(0);
}

#[test]
fn odd_characters_in_keys_stay_text() {
    let Some(site) = Publisher::versioned() else { return };
    site.project.write("é +&%41?#.sh", "#!/bin/sh\n");
    site.project.edit(MANIFEST, "entries:\n", "entries:\n  - {source: 'é +&%41?#.sh', key: 'aws-pcs/é +&%41?#.sh'}\n");
    site.publish();
    assert!(site.bucket.get(&home("é +&%41?#.sh")).is_some());
    site.bucket.delete(&site.content_key("é +&%41?#.sh"));
    site.publish().says("restore ");
    assert_eq!(site.verify().exits(0).faults(), [""; 0]);
}

#[test]
fn a_manifest_cannot_write_outside_its_prefix() {
    for (old, new) in [
        ("key: aws-pcs/native.yaml", "key: aws-pcs/../../native.yaml"),
        ("key: aws-pcs/native.yaml", "key: /native.yaml"),
        ("key: aws-pcs/native.yaml", "key: aws-pcs/pcs-lifecycle/releases/1.json"),
        ("obsolete_keys: []", "obsolete_keys: [../other]"),
        ("project: aws-pcs", "project: .."),
        ("project: aws-pcs", "version: ../../x"),
    ] {
        let project = Project::acceptance();
        project.edit(MANIFEST, old, new).run("publish --to out/inner").exits(1).says("invalid-manifest");
        assert!(!project.path("out").exists());
    }
}

#[test]
fn a_link_in_a_local_folder_does_not_lead_out_of_it() {
    let project = Project::acceptance();
    project.write("out/keep", "").write("elsewhere/keep", "");
    symlink("../elsewhere", project.path("out/scripts")).unwrap();
    project.run("publish --to out").exits(2).says("a link leads out of the folder");
    assert_eq!(files_under(&project.path("elsewhere")).len(), 1);
}

#[test]
fn a_destination_that_cannot_work_is_refused_with_its_cause() {
    let project = Project::acceptance();
    project.run("publish --to .").exits(2).says("could overwrite");
    project.run("publish --to out --acl public-read").exits(2).says("leave out --acl");
    project.run("publish --to s3:/bucket/x").exits(2).says("neither s3:// nor https://");
    project.run("publish").exits(2).says("cannot be reached");
    Project::empty().run("publish").exits(2).says("no publish manifest");
    let Some(site) = Publisher::unversioned() else { return };
    site.run("publish --to s3://no-such-bucket/").exits(2).says("create the bucket");
}
