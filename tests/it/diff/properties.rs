//! The verdict for each property of a node group, and the ids of other resources, against AWS's schemas.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{between, entry};
use crate::support::cli::Run;
use crate::support::lint;

const NODE_GROUP: &str = "AWS::PCS::ComputeNodeGroup";

/// A property, its old and its new value, and the verdict. `null` leaves the property out.
fn cases() -> Vec<(&'static str, Value, Value, &'static str)> {
    let types = |names: &[&str]| json!(names.iter().map(|name| json!({"InstanceType": name})).collect::<Vec<_>>());
    let counts = |least: u32, most: Value| json!({"MinInstanceCount": least, "MaxInstanceCount": most});
    let template = |id: &str, version: &str| json!({"TemplateId": id, "Version": version});
    let action = |name: &str| json!({"Stages": {"NodeReady": [{"Name": name, "ScriptSource": {"ScriptLocation": "s3://vendor/a.sh"}}]}});
    let health = |mode: &str| json!({"HealthMonitoring": {"Mode": mode}});
    let spot = |strategy: &str| json!({"AllocationStrategy": strategy});
    let idle = |seconds: u32| json!({"ScaleDownIdleTimeInSeconds": seconds});
    vec![
        ("Name", json!("cpu"), json!("gpu"), "replaced"),
        ("Name", json!(null), json!("gpu"), "replaced"),
        ("ClusterId", json!("pcs_1"), json!("pcs_2"), "replaced"),
        ("InstanceConfigs", types(&["c6i.large"]), types(&["c7i.large"]), "replaced"),
        ("InstanceConfigs", types(&["c6i.large"]), types(&["c6i.large", "c7i.large"]), "replaced"),
        ("InstanceConfigs", types(&["c6i.large", "c7i.large"]), types(&["c7i.large", "c6i.large"]), "unknown"),
        ("NodeLifecycleActions", action("a"), action("b"), "drains"),
        ("NodeLifecycleActions", action("a"), json!(null), "drains"),
        ("AmiId", json!("ami-1"), json!("ami-2"), "drains"),
        ("AmiId", json!("ami-1"), json!(null), "drains"),
        ("AmiId", json!("ami-1"), json!("{{resolve:ssm:/images/gpu}}"), "unknown"),
        ("AmiId", json!("{{resolve:ssm:/images/gpu:1}}"), json!("{{resolve:ssm:/images/gpu:2}}"), "unknown"),
        ("CustomLaunchTemplate", template("lt-1", "1"), template("lt-2", "1"), "drains"),
        ("CustomLaunchTemplate", template("lt-1", "1"), template("lt-1", "2"), "drains"),
        ("LaunchTemplateMode", json!("CUSTOM"), json!("MANAGED"), "drains"),
        ("SecurityGroupIds", json!(["sg-1"]), json!(["sg-1", "sg-2"]), "drains"),
        ("SecurityGroupIds", json!(["sg-1", "sg-2"]), json!(["sg-2", "sg-1"]), "unknown"),
        ("SshKeyName", json!(null), json!("admin"), "drains"),
        ("InstanceHealthChecks", health("NONE"), health("STANDARD"), "drains"),
        ("ScalingConfiguration", counts(0, json!(10)), counts(0, json!(9)), "shrinks"),
        ("ScalingConfiguration", counts(0, json!("10")), counts(0, json!("9")), "shrinks"),
        ("ScalingConfiguration", counts(0, json!(9)), counts(0, json!(10)), "unchanged"),
        ("ScalingConfiguration", counts(4, json!(9)), counts(0, json!(9)), "unchanged"),
        ("ScalingConfiguration", counts(0, json!(9)), counts(0, json!({"Fn::ImportValue": "Most"})), "unknown"),
        ("ScalingConfiguration", counts(0, json!(9)), json!({"MaxInstanceCount": 9, "Warm": 1}), "unknown"),
        ("SubnetIds", json!(["subnet-1"]), json!(["subnet-1", "subnet-2"]), "unchanged"),
        ("SubnetIds", json!(["subnet-1", "subnet-2"]), json!(["subnet-2", "subnet-1"]), "unchanged"),
        ("SubnetIds", json!(["subnet-1", "subnet-2"]), json!(["subnet-1"]), "unknown"),
        ("SubnetIds", json!(["subnet-1"]), json!(["subnet-2", "subnet-3"]), "unknown"),
        ("IamInstanceProfileArn", json!("arn:one"), json!("arn:two"), "unknown"),
        ("PurchaseOption", json!("ONDEMAND"), json!("SPOT"), "unknown"),
        ("SpotOptions", spot("lowest-price"), spot("capacity-optimized"), "unchanged"),
        ("SlurmConfiguration", idle(60), idle(600), "unchanged"),
        ("Tags", json!({"Team": "a"}), json!({"Team": {"Fn::ImportValue": "Team"}}), "unchanged"),
    ]
}

fn group_with(property: &str, value: &Value) -> Value {
    let properties = if value.is_null() { json!({}) } else { json!({property: value}) };
    json!({"Type": NODE_GROUP, "Properties": properties})
}

fn compare(old: &Value, new: &Value) -> Run {
    let template = |resources: &Value| json!({"Resources": resources}).to_string();
    between(&template(old), &template(new), "--format json")
}

/// The top-level properties that a list of a schema, such as `readOnlyProperties`, names or reaches into.
fn listed<'a>(schema: &'a Value, list: &str) -> BTreeSet<&'a str> {
    let pointers = schema[list].as_array().into_iter().flatten();
    pointers.map(|pointer| pointer.as_str().unwrap().split('/').nth(2).unwrap()).collect()
}

fn writable(schema: &Value) -> BTreeSet<&str> {
    let is_read_only = |name: &&String| {
        let read_only = schema["readOnlyProperties"].as_array().unwrap();
        read_only.contains(&json!(format!("/properties/{name}")))
    };
    schema["properties"].as_object().unwrap().keys().filter(|name| !is_read_only(name)).map(String::as_str).collect()
}

#[test]
fn each_change_gets_its_verdict_and_is_named() {
    for (property, old, new, verdict) in cases() {
        let [old, new] = [old, new].map(|value| json!({"Compute": group_with(property, &value)}));
        let run = compare(&old, &new).exits(i32::from(verdict != "unchanged"));
        let group = entry(&run, "Compute");
        assert_eq!(group["verdict"], verdict, "{property}: {run}");
        let said = if verdict == "unchanged" { "remarks" } else { "reasons" };
        assert_eq!(group[said][0]["property"], property, "{run}");
        assert_eq!(group["reasons"] == json!([]), verdict == "unchanged", "{run}");
        assert!(!run.stdout.contains("does not know the property"), "{run}");
        compare(&new, &new).exits(0);
    }
}

#[test]
fn the_cases_cover_every_writable_property_of_the_schema() {
    let Some(schemas) = lint::schemas(&[NODE_GROUP]) else { return };
    let schema = &schemas[NODE_GROUP];
    assert_eq!(cases().iter().map(|case| case.0).collect::<BTreeSet<_>>(), writable(schema));
    let replacing: BTreeSet<_> = cases().iter().filter(|case| case.3 == "replaced").map(|case| case.0).collect();
    assert_eq!(replacing, listed(schema, "createOnlyProperties"));
}

#[test]
fn a_property_that_this_version_does_not_know_counts_only_if_it_changes() {
    let with = |value: Value| json!({"Compute": group_with("WarmPool", &value)});
    compare(&with(json!(1)), &with(json!(1))).exits(0);
    for new in [json!(2), json!(null)] {
        let run = compare(&with(json!(1)), &with(new)).exits(1).says("does not know the property");
        assert_eq!(entry(&run, "Compute")["verdict"], "unknown");
    }
}

#[test]
fn the_worst_verdict_wins_and_every_reason_is_listed() {
    let group = |ami: &str, most: u32, kind: &str, profile: &str| {
        let properties = json!({
            "IamInstanceProfileArn": profile,
            "AmiId": ami,
            "ScalingConfiguration": {"MaxInstanceCount": most},
            "InstanceConfigs": [{"InstanceType": kind}],
        });
        json!({"Compute": {"Type": NODE_GROUP, "Properties": properties}})
    };
    let old = group("ami-1", 8, "c6i", "a");
    let worse_and_worse = [
        (group("ami-1", 8, "c6i", "b"), "unknown", "IamInstanceProfileArn"),
        (group("ami-2", 8, "c6i", "b"), "drains", "AmiId"),
        (group("ami-2", 4, "c6i", "b"), "shrinks", "ScalingConfiguration"),
        (group("ami-2", 4, "c7i", "b"), "replaced", "InstanceConfigs"),
    ];
    for (index, (new, verdict, first_reason)) in worse_and_worse.into_iter().enumerate() {
        let said = entry(&compare(&old, &new).exits(1), "Compute");
        assert_eq!([&said["verdict"], &said["reasons"][0]["property"]], [verdict, first_reason]);
        assert_eq!(said["reasons"].as_array().unwrap().len(), index + 1);
    }
}

#[test]
fn the_loss_of_the_last_action_says_what_aws_leaves_open() {
    let action = |name: &str| json!({"Name": name, "ScriptSource": {"ScriptLocation": "s3://vendor/a.sh"}});
    let with = |block: Value| json!({"Compute": group_with("NodeLifecycleActions", &block)});
    let [two, one] = [json!([action("a"), action("b")]), json!([action("a")])]
        .map(|list| with(json!({"Stages": {"NodeReady": list}})));
    compare(&one, &with(json!(null))).exits(1).says("AWS does not document whether PCS then clears");
    assert!(!compare(&two, &one).exits(1).stdout.contains("AWS does not document"));
}

/// Each writable property of each type is changed in a resource of its own, whose id one group uses.
#[test]
fn an_id_is_said_to_stay_or_to_change_only_where_the_schema_says_so() {
    let types = [
        "AWS::PCS::Cluster",
        "AWS::EC2::LaunchTemplate",
        "AWS::EC2::CapacityReservation",
        "AWS::EC2::PlacementGroup",
        "AWS::EC2::SecurityGroup",
        "AWS::EC2::Subnet",
        "AWS::EC2::VPC",
        "AWS::EFS::FileSystem",
        "AWS::FSx::FileSystem",
        "AWS::IAM::InstanceProfile",
        "AWS::KMS::Key",
        "AWS::Logs::LogGroup",
        "AWS::S3::Bucket",
        "AWS::SecretsManager::Secret",
    ];
    let Some(schemas) = lint::schemas(&types) else { return };
    for (kind, schema) in schemas.as_object().unwrap() {
        let resources = |value: &str| {
            let mut resources = json!({});
            for property in writable(schema) {
                resources[format!("With{property}")] = json!({"Type": kind, "Properties": {property: value}});
                resources[property] = group_with("SshKeyName", &json!({"Ref": format!("With{property}")}));
            }
            resources
        };
        let run = compare(&resources("one"), &resources("two")).exits(1);
        assert!(run.stdout.contains(r#": "drains""#) || run.stdout.contains(r#": "unchanged""#), "{kind}: {run}");
        let replacing = listed(schema, "createOnlyProperties");
        let may_replace = listed(schema, "conditionalCreateOnlyProperties");
        for property in writable(schema) {
            let fits_schema = match entry(&run, property)["verdict"].as_str().unwrap() {
                "drains" => replacing.contains(property),
                "unchanged" => !replacing.contains(property) && !may_replace.contains(property),
                verdict => verdict == "unknown" && kind != "AWS::PCS::Cluster",
            };
            assert!(fits_schema, "{kind} {property}: {run}");
        }
    }
}
