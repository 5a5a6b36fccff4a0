//! Values that are secret, that are stored outside the template, or that the new template refuses.

use super::{STAYS, UNKNOWN, between, replacing};

fn with_key(head: &str, key: &str, resources: &str) -> String {
    format!(
        "{head}
Resources:
  Compute: {{Type: 'AWS::PCS::ComputeNodeGroup', Properties: {{SshKeyName: {key}}}}}
  {resources}"
    )
}

#[test]
fn a_value_is_not_shown_if_either_side_marks_it_no_echo() {
    for key in ["!Sub 'a-${Key}'", "!Select [0, !Split [',', !Ref Key]]"] {
        let clear = with_key("Parameters: {Key: {Type: String}}", key, "");
        let secret = clear.replace("String", "String, NoEcho: true");
        for (old, new) in [(&clear, &secret), (&secret, &clear)] {
            between(old, new, "--parameter Key=hush").exits(0).says(STAYS);
            let run = between(old, new, "--old-parameter Key=hush-1 --new-parameter Key=hush-2").exits(1);
            assert!(!run.stdout.contains("hush") && !run.stderr.contains("hush"), "{run}");
        }
    }
}

#[test]
fn the_properties_of_a_type_that_is_not_known_are_not_quoted() {
    let template =
        with_key("", "!Ref Database", "Database: {Type: 'AWS::RDS::DBInstance', Properties: {Password: hush}}");
    let run = replacing(&template, "hush", "shush").exits(1).says("`Database` is edited: see its Password");
    assert!(!run.stdout.contains("hush") && !run.stderr.contains("assumed"), "{run}");
}

#[test]
fn a_stored_value_that_the_same_update_writes_is_no_pass() {
    let secret =
        "Key: {Type: 'AWS::SecretsManager::Secret', Properties: {Name: key, SecretString: one, Description: x}}";
    let parameter = "Key: {Type: 'AWS::SSM::Parameter', Properties: {Name: /key, Value: one, Description: x}}";
    let cases = [
        ("'{{resolve:secretsmanager:key}}'", secret),
        ("'{{resolve:secretsmanager:key:SecretString:name}}'", secret),
        ("!Sub '{{resolve:secretsmanager:${Key}}}'", secret),
        ("'{{resolve:ssm:arn:aws:ssm:us-east-1:123456789012:parameter/key}}'", parameter),
    ];
    for (key, writer) in cases {
        replacing(&with_key("", key, writer), "one", "two").exits(1).says(UNKNOWN).says("`Key` may change it");
        replacing(&with_key("", key, writer), "Description: x", "Description: z").exits(0);
    }
    replacing(&with_key("", "'{{resolve:secretsmanager:other}}'", secret), "one", "two").exits(0);
}

#[test]
fn a_groups_condition_may_rest_on_a_stored_value() {
    let head = "
Parameters: {Wanted: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /wanted}}
Conditions: {IsWanted: !Equals [!Ref Wanted, always]}";
    let writer = "Switch: {Type: 'AWS::SSM::Parameter', Properties: {Name: /wanted, Value: one}}";
    let template = with_key(head, "admin", writer).replace("Group', ", "Group', Condition: IsWanted, ");
    between(&template, &template, "").exits(0).says("its Condition rests on `/wanted` in Parameter Store");
    replacing(&template, "Value: one", "Value: two").exits(1).says(UNKNOWN);
}

#[test]
fn a_value_that_the_new_constraints_refuse_cannot_stay() {
    let template = with_key("Parameters: {Most: {Type: Number, MaxValue: 64}}", "!Ref Most", "");
    let tighter = template.replace("64", "8");
    between(&template, &tighter, "--parameter Most=32").exits(1).says("constraints refuse the value of Most");
    between(&template, &tighter, "--parameter Most=8").exits(0);
}

#[test]
fn scripts_that_both_sides_take_from_one_manifest_are_named() {
    let project = super::twins();
    let shared = "both sides read the manifest's scripts from the same place";
    super::diff(&project, "shorthand.yaml", "--manifest new/publish-manifest.yml").exits(0).says(shared);
    assert!(!super::diff(&project, "shorthand.yaml", "").exits(0).stderr.contains(shared));
}
