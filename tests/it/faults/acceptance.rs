//! The three statements in the acceptance project's README.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{NATIVE, PARENT, SHORTHAND};
use crate::support::minio::Minio;
use crate::support::project::Project;

#[test]
fn the_templates_have_no_error_and_no_warning() {
    let project = Project::acceptance();
    for template in [SHORTHAND, NATIVE, PARENT] {
        let run = project.cli("check --format json").arg(template).run().exits(0);
        assert!(run.faults().is_empty(), "{run}");
        assert_eq!(run.json()["summary"]["actions"], 5, "{run}");
    }
}

#[test]
fn unpinned_shorthand_expands_to_the_native_template() {
    let project = Project::acceptance();
    project.edit(SHORTHAND, "    ScriptCachingPolicy:", "    Pin: None\n    ScriptCachingPolicy:");
    let expand = |template| project.cli("expand --format json").arg(template).run().exits(0).json();
    assert_eq!(expand(SHORTHAND), expand(NATIVE));
}

fn script_sources(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(map) if map.contains_key("ScriptLocation") => vec![value],
        Value::Object(map) => map.values().flat_map(script_sources).collect(),
        Value::Array(items) => items.iter().flat_map(script_sources).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn published_actions_get_the_checksum_and_version_of_their_object() {
    let Some(minio) = Minio::shared() else { return };
    let (bucket, project) = (minio.versioned(), Project::acceptance());
    project.use_bucket(&bucket.name).cli("publish").endpoint(&bucket.endpoint()).run().exits(0);
    let expand = project.cli("expand shorthand.yaml --online --format json").endpoint(&bucket.endpoint());
    let expanded = expand.run().exits(0).json();
    let sources = script_sources(&expanded);
    assert_eq!(sources.len(), 5);
    for source in sources {
        let key = source["ScriptLocation"].as_str().unwrap().strip_prefix(&bucket.url("")).unwrap();
        let script = project.read(&format!("scripts/{}", key.rsplit('/').next().unwrap()));
        assert_eq!(bucket.get(key).as_ref(), Some(&script));
        assert_eq!(source["Checksum"], hex::encode(Sha256::digest(script)));
        assert_eq!(source["S3VersionId"], bucket.version_id(key).unwrap());
    }
}
