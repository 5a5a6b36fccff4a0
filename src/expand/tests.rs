//! Emitting, with a bucket in memory.

use serde_json::{Value, json};

use super::{FetchedObjects, PinStyle, Pins, emit};
use crate::model::Digest;
use crate::testing::{self, SCRIPT, group, rule_ids, scope};

/// The expansion, or the rules of what blocks it. Every object in the bucket holds `bytes`; `None` is offline.
fn emitted(template: &str, style: PinStyle, bytes: Option<&str>) -> Result<Value, String> {
    let scope = scope(template, &[]);
    let resolved = testing::resolve(&scope);
    let objects = bytes.map_or_else(FetchedObjects::default, |bytes| testing::objects(&resolved, bytes));
    match emit(&scope, &resolved, Pins { objects: &objects, style }) {
        Ok(output) => Ok(serde_json::from_str(&output.to_json()).unwrap()),
        Err(blockers) => Err(rule_ids(&blockers).join(" ")),
    }
}

fn stages(output: &Value) -> &Value {
    &output["Resources"]["G"]["Properties"]["NodeLifecycleActions"]["Stages"]
}

#[test]
fn a_literal_pin_names_the_object_and_a_portable_one_keeps_the_source() {
    let template = group("Parameters: {Bucket: {Type: String, Default: assets}}", "[tune]")
        .replace("'s3://assets/site/'", "!Sub 's3://${Bucket}/site/'");
    let digest = Digest::of(SCRIPT.as_bytes());
    let key = format!("site/pcs-lifecycle/sha256/{digest}/tune.sh");

    let literal = emitted(&template, PinStyle::Literal, Some(SCRIPT)).unwrap();
    assert_eq!(
        stages(&literal)["NodeReady"][0]["ScriptSource"],
        json!({"ScriptLocation": format!("s3://assets/{key}"), "Checksum": digest, "S3VersionId": "v1"})
    );
    let held = &literal["Rules"]["PcsLifecycleSource"]["Assertions"][0]["Assert"];
    assert_eq!(*held, json!({"Fn::Equals": [{"Ref": "Bucket"}, "assets"]}));

    let portable = emitted(&template, PinStyle::Portable, Some(SCRIPT)).unwrap();
    assert_eq!(
        stages(&portable)["NodeReady"][0]["ScriptSource"],
        json!({"ScriptLocation": {"Fn::Sub": format!("s3://${{Bucket}}/{key}")}, "Checksum": digest})
    );
    assert_eq!(portable.get("Rules"), None);
}

#[test]
fn every_blocker_comes_at_once() {
    let template = group("Parameters: {Which: {Type: String}}", "[tune, typo, {Script: !Ref Which}]");
    let blocked = emitted(&template, PinStyle::Literal, Some("other bytes"));
    assert_eq!(blocked, Err("unknown-script unresolved-source stale-object".into()));
}

#[test]
fn only_a_preview_may_lack_an_action_or_have_a_placeholder() {
    let open =
        group("Parameters: {Which: {Type: String}}", "[{Script: !Ref Which}, 'aws/configure-cloudwatch-logs:1.0.0']");
    assert_eq!(emitted(&open, PinStyle::Literal, None), Err("unresolved-source".into()));
    assert_eq!(emitted(&open, PinStyle::Portable, None), Err("unresolved-source".into()));
    let checksum = |output: Value| stages(&output)["NodeBootstrapped"][0]["ScriptSource"]["Checksum"].clone();
    assert_eq!(checksum(emitted(&open, PinStyle::Preview, None).unwrap()), "0".repeat(64));
    let closed = open.replace("{Script: !Ref Which}, ", "");
    assert_eq!(checksum(emitted(&closed, PinStyle::Literal, None).unwrap()), Value::Null);
}

#[test]
fn each_set_of_conditional_properties_is_expanded_in_its_place() {
    let native = "{Stages: {NodeReady: [{Name: a, ScriptSource: {ScriptLocation: 's3://assets/site/tune.sh'}}]}}";
    let template = format!(
        "Metadata: {{PcsLifecycle: {{Source: 's3://assets/site/', Pin: Content}}}}\nConditions: {{A: true, B: true}}\n\
         Resources: {{G: {{Type: 'AWS::PCS::ComputeNodeGroup', Properties: \
         !If [A, {{NodeLifecycleActions: [tune]}}, !If [B, {{Name: none}}, {{NodeLifecycleActions: {native}}}]]}}}}"
    );
    let output = emitted(&template, PinStyle::Literal, Some(SCRIPT)).unwrap();
    let outer = &output["Resources"]["G"]["Properties"]["Fn::If"];
    assert_eq!(outer[1]["NodeLifecycleActions"]["Stages"]["NodeReady"][0]["Name"], "tune");
    assert_eq!(outer[2]["Fn::If"][1], json!({"Name": "none"}));
    assert_eq!(
        outer[2]["Fn::If"][2]["NodeLifecycleActions"]["Stages"]["NodeReady"][0]["ScriptSource"],
        json!({"ScriptLocation": "s3://assets/site/tune.sh"})
    );
}
