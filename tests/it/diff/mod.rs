//! `diff`: what an update does to each node group and why, and when that is unknown.

mod conditions;
mod fleet;
mod formats;
mod generated;
mod hidden;
mod loops;
mod nested;
mod presence;
mod properties;
mod stack;
mod values;

use serde_json::{Value, json};

use crate::support::cli::Run;
use crate::support::minio::Minio;
use crate::support::project::Project;

const STAYS: &str = "Compute: does not drain";
const DRAINS: &str = "Compute: drains";
const UNKNOWN: &str = "Compute: cannot tell";

/// The acceptance project twice, under old/ and new/.
fn twins() -> Project {
    let project = Project::empty();
    project.copy("tests/fixtures/acceptance", "old").copy("tests/fixtures/acceptance", "new");
    project
}

fn diff(project: &Project, template: &str, flags: &str) -> Run {
    project.run(&format!("diff old/{template} new/{template} {flags}"))
}

#[track_caller]
fn edited(template: &str, old: &str, new: &str, flags: &str) -> Run {
    diff(twins().edit(&format!("new/{template}"), old, new), template, flags)
}

/// Compares two templates that are given as text, beside the acceptance project's manifest.
fn between(old: &str, new: &str, flags: &str) -> Run {
    Project::acceptance().write("old.yaml", old).write("new.yaml", new).run(&format!("diff old.yaml new.yaml {flags}"))
}

/// Compares a template with a copy in which one text is replaced.
#[track_caller]
fn replacing(template: &str, old: &str, new: &str) -> Run {
    assert!(template.contains(old), "{template} does not hold {old:?}");
    between(template, &template.replace(old, new), "")
}

/// The entry for a group in the output of `--format json`.
#[track_caller]
fn entry(run: &Run, group: &str) -> Value {
    let found = run.json()["groups"].as_array().unwrap().iter().find(|entry| entry["group"] == group).cloned();
    found.unwrap_or_else(|| panic!("there is no entry for {group}: {run}"))
}

/// A template that starts with `head`, and has the group `Compute` with one action that has these arguments.
fn with_arguments(head: &str, arguments: &str) -> String {
    format!(
        "{head}
Resources:
  Compute:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        Stages:
          NodeReady:
            - {{Name: a, ScriptSource: {{ScriptLocation: 's3://vendor-bucket/a.sh'}}, Arguments: [{arguments}]}}
"
    )
}

#[test]
fn each_cause_of_a_drain_is_named() {
    let guard = "        - needrestart-guard\n";
    let home = "        - mount-openzfs-home: [!Ref HomeId]\n";
    let with = |option: &str| format!("        - Script: needrestart-guard\n          {option}\n");
    let cases = [
        (guard, String::new(), "`needrestart-guard` is removed from NodeBootstrapped"),
        (guard, format!("{guard}        - aws/configure-cloudwatch-logs\n"), "`configure-cloudwatch-logs` is added"),
        (
            &format!("{guard}{home}"),
            format!("{home}{guard}"),
            "`mount-openzfs-home` now runs before `needrestart-guard`",
        ),
        (guard, with("OnError: TERMINATE"), "OnError changes from CONTINUE to TERMINATE"),
        (guard, with("ExecutionPolicy: EVERY_BOOT"), "ExecutionPolicy changes from FIRST_BOOT_ONLY to EVERY_BOOT"),
        (guard, with("Stage: NodeReady"), "moves from NodeBootstrapped to NodeReady"),
        (guard, with("Pin: None"), "the kind of pin changes from a content key to none"),
        ("CACHE_ONCE", "REFRESH_ON_REBOOT".into(), "ScriptCachingPolicy changes from CACHE_ONCE to REFRESH_ON_REBOOT"),
        ("[!Ref HomeId]", "[fs-22222222]".into(), r#"Arguments changes from ["fs-11111111"] to ["fs-22222222"]"#),
        ("Default: example-hpc-assets", "Default: a-copy".into(), "ScriptLocation changes"),
    ];
    for (old, new, reason) in cases {
        edited("shorthand.yaml", old, &new, "--parameter HomeId=fs-11111111").exits(1).says(DRAINS).says(reason);
    }
}

#[test]
fn changed_bytes_drain_only_where_the_script_is_pinned_and_runs() {
    let project = twins();
    project.edit("new/scripts/mount-lustre-fsx.sh", "set -", "# Changed.\nset -");
    let runs = "--parameter LustreId=fs-11111111";
    diff(&project, "shorthand.yaml", "").exits(0).says(STAYS);
    diff(&project, "shorthand.yaml", runs).exits(1).says("`mount-lustre-fsx`: the script's bytes change, from");
    diff(&project, "native.yaml", runs).exits(0).says(STAYS).says("drains nothing but reaches new nodes");
    diff(&project, "shorthand.yaml", &format!("{runs} --manifest old/publish-manifest.yml")).exits(0);
    diff(&project, "shorthand.yaml", &format!("{runs} --old-manifest new/publish-manifest.yml")).exits(0);
}

#[test]
fn another_spelling_of_the_same_block_drains_nothing() {
    let project = Project::acceptance();
    project.edit("shorthand.yaml", "    Source:", "    Pin: None\n    Source:");
    for template in ["native.yaml", "shorthand.yaml"] {
        project.edit(template, "Default: none, ", "").edit(template, "Default: '', AllowedPattern", "AllowedPattern");
    }
    project
        .run("diff native.yaml shorthand.yaml")
        .exits(0)
        .says(STAYS)
        .says("assumed unchanged: ClusterId, DirectoryRole, HomeId");
}

#[test]
fn each_side_has_its_own_parameters() {
    let project = twins();
    project.write("on.json", r#"[{"ParameterKey": "DeployMonitoring", "ParameterValue": "true"}]"#);
    let run = |flags| diff(&project, "native.yaml", flags);
    run("--parameters on.json").exits(0);
    run("--new-parameters on.json").exits(1).says("`install-monitoring` is added to NodeReady");
    run("--old-parameters on.json").exits(1).says("`install-monitoring` is removed");
    run("--parameter DeployMonitoring=true --old-parameter DeployMonitoring=false").exits(1).says("is added");
    project.write("keep.json", r#"[{"ParameterKey": "DeployMonitoring", "UsePreviousValue": true}]"#);
    run("--old-parameters on.json --new-parameters keep.json").exits(0);
    run("--new-parameter MonitoringVersion=v3").exits(0);
    run("--new-parameter Monitoring=true").exits(2).says("`Monitoring`");
}

#[test]
fn what_cannot_be_known_is_no_pass() {
    diff(&twins(), "native.yaml", "--new-parameter HomeId=fs-11111111").exits(1).says(UNKNOWN);
    let pin = "    Pin: Content\n    Source:";
    edited("shorthand.yaml", "    Source:", pin, "").exits(1).says(UNKNOWN).says("S3VersionId would be removed");
    let include = "        Fn::Transform: {Name: AWS::Include}\n        Stages:";
    edited("native.yaml", "        Stages:", include, "").exits(1).says(UNKNOWN);

    let project = twins();
    for side in ["old", "new"] {
        project.edit(&format!("{side}/native.yaml"), "Default: 'false', ", "");
    }
    project.edit("new/native.yaml", "v2.10.2", "v3");
    diff(&project, "native.yaml", "").exits(1).says(UNKNOWN).says("for some values of DeployMonitoring");
}

#[test]
fn a_resource_that_changes_may_change_what_is_read_from_it() {
    let project = twins();
    for template in ["old/native.yaml", "new/native.yaml"] {
        let home = "Resources:\n  Home: {Type: AWS::FSx::FileSystem, Properties: {SubnetIds: [!Ref SubnetId]}}";
        project.edit(template, "Resources:", home).edit(template, "[!Ref HomeId]", "[!Ref Home]");
    }
    diff(&project, "native.yaml", "").exits(0);
    diff(&project, "native.yaml", "--new-parameter SubnetId=subnet-11111111").exits(1).says(UNKNOWN).says("${Home}");
}

#[test]
fn a_secret_that_changes_is_not_shown() {
    let project = twins();
    for template in ["old/native.yaml", "new/native.yaml"] {
        project.edit(template, "HomeId: {", "HomeId: {NoEcho: true, ");
    }
    let run = diff(&project, "native.yaml", "--old-parameter HomeId=hush-1 --new-parameter HomeId=hush-2").exits(1);
    assert!(!(run.stdout.contains("hush") || run.stderr.contains("hush")), "{run}");
}

#[test]
fn groups_that_come_or_go_drain_nothing() {
    edited("native.yaml", "  Compute:", "  Other:", "").exits(0).says("Other: is added").says("Compute: is removed");
    edited("native.yaml", "  Compute:", "  Compute:\n    Condition: HasLustre", "").exits(0).says("is removed");
}

#[test]
fn a_side_that_does_not_expand_is_not_compared_but_a_fixed_fault_is() {
    edited("shorthand.yaml", "- needrestart-guard", "- nothing", "").exits(2).says("unknown-script");
    let project = twins();
    project.edit("old/shorthand.yaml", "[!Ref HomeId]", "[wrong]");
    diff(&project, "shorthand.yaml", "--parameter HomeId=fs-11111111").exits(1).says(DRAINS);
}

#[test]
fn a_template_body_may_be_a_string_but_not_the_original_shorthand() {
    let project = Project::acceptance();
    let body = |template| json!({"TemplateBody": project.read(template)}).to_string();
    project.cli("diff - native.yaml").stdin(body("native.yaml")).run().exits(0).says("old bytes are not known");
    project.cli("diff - native.yaml").stdin(body("shorthand.yaml")).run().exits(2).says("--template-stage Processed");
}

#[test]
fn a_processed_template_with_version_ids_is_compared_with_a_local_one() {
    let Some(minio) = Minio::shared() else { return };
    let (project, bucket) = (Project::acceptance(), minio.versioned());
    project.use_bucket(&bucket.name);
    let online = |words: &str| project.cli(words).endpoint(&bucket.endpoint()).run();
    online("publish").exits(0);
    let processed = online("expand shorthand.yaml --online --format json").exits(0).says("S3VersionId").json();
    project.write("stack.json", json!({"TemplateBody": processed, "StagesAvailable": ["Processed"]}).to_string());

    project.run("diff stack.json shorthand.yaml").exits(0).says(STAYS).says("S3VersionId is assumed unchanged");
    assert_eq!(online("diff stack.json shorthand.yaml --online").exits(0).stdout, format!("{STAYS}\n"));
    assert!(!online("diff stack.json shorthand.yaml --online").stderr.contains("unpublished-change"));
    project.edit("publish-manifest.yml", "on_error: TERMINATE", "on_error: STOP_SEQUENCE");
    online("diff stack.json shorthand.yaml --online").exits(0).says("`mount-openzfs-home` differs from what is");
    project.edit("publish-manifest.yml", "on_error: STOP_SEQUENCE", "on_error: TERMINATE");
    online("diff shorthand.yaml shorthand.yaml --online").exits(0).says("OLD was pinned to what is published now");
    project.edit("scripts/needrestart-guard.sh", "set -", "# Changed.\nset -");
    project.run("diff stack.json shorthand.yaml").exits(1).says("the script's bytes change");
    online("diff stack.json shorthand.yaml --online")
        .exits(0)
        .says("`needrestart-guard` differs from what is published: its bytes change");
    project.edit("shorthand.yaml", "    Source:", "    Pin: Content\n    Source:");
    project.run("diff stack.json shorthand.yaml").exits(1).says(DRAINS).says("S3VersionId changes");
}

#[test]
fn a_version_id_that_neither_side_read_is_named_as_assumed() {
    diff(&twins(), "shorthand.yaml", "").exits(0).says("each S3VersionId that only --online can read");
}

#[test]
fn an_unread_version_id_is_noticed_whatever_gives_the_action_its_name() {
    let old = "
Transform: PcsLifecycle
Metadata: {PcsLifecycle: {Pin: Content, Source: 's3://example-hpc-assets/templates/aws-pcs/'}}
Parameters: {Team: {Type: String}}
Resources:
  Compute:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions: [{Script: needrestart-guard, Name: !Sub 'guard-${Team}'}]
";
    replacing(old, "Pin: Content, ", "").exits(1).says(UNKNOWN).says("S3VersionId would be added");
}

#[test]
fn a_transform_changes_what_an_unquoted_number_means() {
    let transform = "Transform: AWS::LanguageExtensions";
    between(&with_arguments("", "0770"), &with_arguments("", "'0770'"), "").exits(0);
    between(&with_arguments("", "0770"), &with_arguments(transform, "0770"), "").exits(1).says("504");
    replacing(&with_arguments(transform, "'25.10'"), "'25.10'", "25.10").exits(1).says("Compute: drains");
}

#[test]
fn a_value_that_the_new_rules_refuse_cannot_stay() {
    let template = |declaration: &str, argument: &str| {
        let rules = "Rules: {R: {Assertions: [{Assert: !Contains [[a, c], !Ref P]}]}}";
        with_arguments(&format!("Parameters: {{P: {{Type: String{declaration}}}}}\n{rules}"), argument)
    };
    for declaration in ["", ", Default: a"] {
        replacing(&template(declaration, "!Ref P"), "[a, c]", "[b, d]").exits(1).says("refuse the value of P");
        replacing(&template(declaration, "!Ref P"), "[a, c]", "[a, d]").exits(0).says(STAYS);
        replacing(&template(declaration, "other"), "[a, c]", "[b, d]").exits(0).says(STAYS);
    }
}

#[test]
fn rules_are_said_not_to_apply() {
    let template = with_arguments("", "x");
    between(&template, &template, "--rules production").exits(0).says("--rules has no effect");
}
