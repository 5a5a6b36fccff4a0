//! `mirror`: whole folders and single releases, between buckets and local folders.

use crate::support::minio::{Bucket, Minio};
use crate::support::project::Project;
use crate::support::publisher::{HELPER, HOME, PUBLISHED_MANIFEST, Publisher, SCRIPT, home};
use crate::support::stub::Answer;

/// A source with an earlier publish and two releases, and an empty bucket.
fn source_and_target() -> Option<(Publisher, Bucket<'static>)> {
    let site = Publisher::versioned()?;
    site.publish();
    for version in ["1.0.0", "2.0.0"] {
        site.change(SCRIPT);
        site.change(HELPER);
        site.set_version(version);
        site.publish();
    }
    Some((site, Minio::shared()?.versioned()))
}

fn contents(bucket: &Bucket, prefix: &str) -> Vec<(String, Option<String>)> {
    bucket.list(prefix).iter().map(|key| (key.replacen(prefix, "", 1), bucket.get(key))).collect()
}

#[test]
fn a_copy_in_another_region_is_whole_and_its_manifest_comes_last() {
    let Some((site, target)) = source_and_target() else { return };
    let name = target.name.clone();
    site.stub.script(move |request| {
        (request.bucket == name && request.region() != Some("eu-west-1")).then(|| Answer::moved("eu-west-1"))
    });
    let mirror = format!("mirror {} {}", site.source(), target.url("copy"));
    site.run(&format!("{mirror} --dry-run")).exits(0);
    site.assert_wrote_nothing();
    site.run(&mirror).exits(0);
    assert_eq!(site.writes().last().unwrap().key, format!("copy/{PUBLISHED_MANIFEST}"));
    assert_eq!(contents(&target, "copy/"), contents(&site.bucket, HOME));
    site.stub.reset();
    site.run(&mirror).exits(0);
    site.assert_wrote_nothing();
}

#[test]
fn a_local_folder_carries_it_between_buckets() {
    let Some((site, target)) = source_and_target() else { return };
    site.run(&format!("mirror {} carried", site.source())).exits(0);
    site.run(&format!("mirror carried {}", target.url(""))).exits(0);
    assert_eq!(contents(&target, ""), contents(&site.bucket, HOME));
}

#[test]
fn earlier_pins_are_copied_without_leave_to_list_the_source() {
    let Some((site, target)) = source_and_target() else { return };
    let name = site.bucket.name.clone();
    site.stub.script(move |request| {
        (request.bucket == name && request.key.is_empty()).then(|| Answer::error(403, "AccessDenied"))
    });
    site.run(&format!("mirror {} {}", site.source(), target.url(""))).exits(0).says("was not listed");
    assert_eq!(contents(&target, ""), contents(&site.bucket, HOME));
}

#[test]
fn it_resumes_where_it_stopped() {
    let Some((site, target)) = source_and_target() else { return };
    let mirror = format!("mirror {} {}", site.source(), target.url(""));
    site.stub.answer(&format!("PUT {}/native.yaml", target.name), Answer::error(403, "AccessDenied"));
    site.run(&mirror).exits(2).says("allow s3:PutObject");
    assert_eq!(target.get(PUBLISHED_MANIFEST), None);
    site.stub.reset();
    site.run(&mirror).exits(0);
    assert!(site.writes().iter().all(|write| !write.key.contains("/sha256/") && !write.key.contains("/releases/")));
    assert_eq!(contents(&target, ""), contents(&site.bucket, HOME));
}

#[test]
fn one_release_is_staged_with_its_helper_as_it_was() {
    let Some((site, target)) = source_and_target() else { return };
    site.run(&format!("mirror {} {} --release 1.0.0", site.source(), target.url(HOME))).exits(0);
    assert_eq!(target.list(&home("pcs-lifecycle/releases/")), [home("pcs-lifecycle/releases/1.0.0.json")]);
    assert_eq!(target.get(&home(PUBLISHED_MANIFEST)), None);
    assert_eq!(target.get(&site.content_key(SCRIPT)), None);
    site.run(&format!("verify {} --fail-on note", target.url(HOME))).exits(0);

    let template = site.project.read("shorthand.yaml").replace(&site.bucket.name, &target.name);
    let actions = "NodeLifecycleActions: ['needrestart-guard:1.0.0']\n";
    let template = format!("{}{actions}", template.split("NodeLifecycleActions:").next().unwrap());
    site.cli("expand - --online").stdin(template).run().exits(0).says(&target.url(&home("pcs-lifecycle/sha256/")));
    site.run(&format!("mirror {} copy --release 3.0.0", site.source())).exits(1).says("3.0.0.json does not exist");
}

#[test]
fn staging_a_release_leaves_a_published_destination_intact() {
    let Some(((site, _), other)) = source_and_target().zip(Publisher::unversioned()) else { return };
    other.publish();
    site.run(&format!("mirror {} {} --release 1.0.0", site.source(), other.source())).exits(0);
    assert_eq!(other.verify().exits(0).faults(), ["changed-helper"]);
}

#[test]
fn the_destination_keeps_its_own_pins_and_releases() {
    let Some(((site, _), other)) = source_and_target().zip(Publisher::unversioned()) else { return };
    other.project.write(SCRIPT, "#!/bin/bash\nset -e\n");
    other.publish();
    let mirror = format!("mirror {} {}", site.source(), other.source());
    site.run(&mirror).exits(0).says("drains the groups that pin it");
    site.run(&mirror).exits(0).says(": 0 changed");
    other.bucket.delete(&other.content_key(SCRIPT));
    other.verify().exits(1).finding("missing-object");

    other.set_version("1.0.0");
    other.run("publish --to own").exits(0);
    other.run(&format!("mirror own {}", site.source())).exits(1).says("release-conflict").says("Nothing was written");
}

#[test]
fn a_broken_source_is_not_copied() {
    let Some((site, target)) = source_and_target() else { return };
    site.bucket.put(&site.content_key(SCRIPT), "other");
    site.run(&format!("mirror {} {}", site.source(), target.url(""))).exits(1).says("stale-object");
    site.assert_wrote_nothing();
}

#[test]
fn a_published_manifest_cannot_make_it_write_elsewhere() {
    for key in ["../group.yaml", "/group.yaml", "pcs-lifecycle/releases/9.json"] {
        let project = Project::empty();
        project.copy("tests/fixtures/format-1", "from");
        project.edit(&format!("from/{PUBLISHED_MANIFEST}"), "\"group.yaml\"", &format!("\"{key}\""));
        project.run("mirror from to/inner").exits(1).says("invalid-manifest").says(key);
        assert!(!project.path("to").exists());
    }
}
