//! Which actions a rehearsal runs, with which scripts and arguments. Most of this shows in `--dry-run`.

use serde_json::{Value, json};

use super::{column, finds};
use crate::support::cli::Run;
use crate::support::images;
use crate::support::minio::Minio;
use crate::support::project::Project;

/// The project of the rules' examples, with these parameters and conditions, and these actions in one group.
fn project(head: &str, actions: &str) -> Project {
    let project = Project::empty();
    project.copy("tests/fixtures/rules", "");
    let settings = "Transform: PcsLifecycle\nMetadata: {PcsLifecycle: {Source: 's3://example-hpc-assets/boot/'}}";
    project.write("template.yaml", format!("{settings}\n{head}\nResources:\n{}", group("Compute", actions)));
    project
}

fn group(name: &str, actions: &str) -> String {
    format!("  {name}:\n    Type: AWS::PCS::ComputeNodeGroup\n    Properties:\n      NodeLifecycleActions: {actions}\n")
}

fn append(project: &Project, text: &str) {
    project.write("template.yaml", project.read("template.yaml") + text);
}

#[track_caller]
fn dry_run(project: &Project, words: &str) -> Run {
    project.run(&format!("rehearse {words} --dry-run --format json")).exits(0)
}

fn each(run: &Run, key: &str) -> Value {
    run.json()["actions"].as_array().unwrap().iter().map(|action| action[key].clone()).collect()
}

#[test]
fn native_blocks_shorthand_and_nested_stacks_give_the_same_command_lines() {
    let project = Project::acceptance();
    let lines = |template| {
        let run = dry_run(&project, template);
        ["name", "script", "arguments", "stage", "on_error", "execution_policy"].map(|key| each(&run, key))
    };
    assert_eq!(lines("native.yaml"), lines("shorthand.yaml"));
    assert!(lines("native.yaml")[1].as_array().unwrap().iter().all(Value::is_string));

    let rules = Project::empty();
    rules.copy("tests/fixtures/rules", "");
    let run = dry_run(&rules, "parent.yaml --parameter ClusterHomeId=fs-12345678 --group Nodes/Compute");
    assert_eq!(each(&run, "arguments"), json!([["fs-12345678"], []]));
    rules.run("rehearse parent.yaml --dry-run --group Nodes/Computer").exits(2).says("did you mean `Nodes/Compute`?");
}

#[test]
fn a_made_up_value_fits_its_pattern_and_its_contract_and_is_shown() {
    let head = "Parameters:
  Id: {Type: String}
  Digits: {Type: String, AllowedPattern: '[0-9]*'}
  Mode: {Type: String, AllowedValues: [fast, safe]}
  Key: {Type: String, NoEcho: true}";
    let actions = "[mount-home: [!Ref Id], {mount-home: [!Sub 'fs-${Digits}'], Name: second},
        tune: [!Ref Mode, !Ref Key, !GetAtt Lustre.DNSName, !Ref 'AWS::Region', 'it''s']]";
    let project = project(head, actions);
    append(&project, "  Lustre: {Type: AWS::FSx::FileSystem}\n");
    let run = dry_run(&project, "template.yaml --parameter Key=hunter2");
    let third =
        json!(["fast", "RehearsalSecret0", "fs-0123456789abcd005.fsx.us-east-1.amazonaws.com", "us-east-1", "it's"]);
    assert_eq!(each(&run, "arguments"), json!([["fs-0123456789abcd001"], ["fs-00000000"], third]));
    let text = project.run("rehearse template.yaml --dry-run").exits(0);
    text.says("made up: \"fs-0123456789abcd001\" for `Id`, \"00000000\" for `Digits`").says(" us-east-1 \"it's\"\n");
}

#[test]
fn an_open_condition_runs_its_action_and_a_false_one_is_named() {
    let head = "Parameters: {Id: {Type: String}, Tuning: {Type: String, Default: 'off'}}
Conditions: {HasHome: !Not [!Equals [!Ref Id, '']], Tunes: !Equals [!Ref Tuning, 'on']}";
    let project = project(head, "[{mount-home: [!Ref Id], If: HasHome}, {Script: tune, If: Tunes}]");
    let run = dry_run(&project, "template.yaml").says("`tune`").says("its condition is false");
    assert_eq!(each(&run, "name"), json!(["mount-home"]));
    assert_eq!(
        each(&dry_run(&project, "template.yaml --parameter Id= --parameter Tuning=on"), "name"),
        json!(["tune"])
    );
    project.run("rehearse template.yaml --dry-run --parameter Id=").exits(2).says("has no action to rehearse");
}

#[test]
fn groups_run_once_unless_a_script_can_tell_them_apart() {
    let project = project("", "[tune]");
    append(&project, &(group("Same", "[tune]") + &group("Other", "[tune: [flag]]")));
    assert_eq!(each(&dry_run(&project, "template.yaml"), "groups"), json!([["Compute", "Same"], ["Other"]]));
    project.write("scripts/tune.sh", "#!/bin/bash\n[[ $PCS_COMPUTE_NODE_GROUP_NAME != Same ]]\n");
    let Some(image) = images::node() else { return };
    let run = project.run(&format!("rehearse template.yaml --image {image} --scenario boot --format json"));
    assert_eq!(column(&run, "boot"), ["passed", "boot-fails", "passed"]);
}

#[test]
fn a_template_that_does_not_expand_gets_its_findings() {
    let run = project("", "[tnue]").run("rehearse template.yaml --image unused --format json").exits(1);
    assert_eq!(run.faults(), ["unknown-script"]);
}

#[test]
fn a_body_is_run_and_its_failure_points_into_the_template() {
    let project = project(
        "",
        "\n        - Name: hook\n          Inline: |\n            #!/bin/bash\n            set -e\n            ls /absent",
    );
    let Some(image) = images::node() else { return };
    let finding = project.run(&format!("rehearse template.yaml --image {image} --format json")).finding("boot-fails");
    let line = project.read("template.yaml").lines().position(|line| line.contains("ls /absent")).unwrap() + 1;
    assert_eq!((finding.file.as_deref(), finding.line), (Some("template.yaml"), Some(line)));
}

#[test]
fn the_launch_template_decides_whether_metadata_needs_a_token() {
    let project = project("", "[tune]\n      CustomLaunchTemplate: {TemplateId: !Ref Launch}");
    append(
        &project,
        "  Launch:\n    Type: AWS::EC2::LaunchTemplate\n    Properties: {LaunchTemplateData: {MetadataOptions: {HttpTokens: required}}}\n",
    );
    project.write("scripts/tune.sh", "#!/bin/bash\ncurl -f http://169.254.169.254/latest/meta-data/instance-id\n");
    let Some(image) = images::node() else { return };
    let words = format!("rehearse template.yaml --image {image} --scenario boot --format json");
    finds(project.run(&words), &["boot-fails"]).says("401");
    finds(project.edit("template.yaml", "required", "optional").run(&words), &[]);
}

#[test]
fn a_script_that_is_not_local_is_fetched_only_online() {
    let (Some(image), Some(minio)) = (images::node(), Minio::shared()) else { return };
    let (bucket, theirs) = (minio.versioned(), minio.versioned());
    let project = project("", "[tune, {Name: theirs, Script: 's3://THEIRS/theirs.sh'}]");
    project.edit("template.yaml", "THEIRS", &theirs.name);
    project.write(
        "scripts/tune.sh",
        "#!/bin/bash\nset -e\naws s3 cp s3://example-hpc-assets/boot/data.txt /data\ngrep published /data\n",
    );
    project.write("data.txt", "published\n");
    project.write(
        "publish-manifest.yml",
        project.read("publish-manifest.yml") + "  - {source: data.txt, key: data.txt}\n",
    );
    project.use_bucket(&bucket.name);
    project.cli("publish").endpoint(&bucket.endpoint()).run().exits(0);
    let words = format!("rehearse template.yaml --image {image} --scenario boot --format json");
    let online = || project.cli(&format!("{words} --online")).endpoint(&bucket.endpoint()).run();

    assert_eq!(column(&project.run(&words).says("pass --online"), "boot"), ["passed", "not-rehearsed"]);
    assert_eq!(online().exits(1).faults(), ["missing-object", "not-rehearsed"]);

    // Online, it is the published script and helper that run.
    theirs.put("theirs.sh", "#!/bin/bash\nexit 7\n");
    project.write("scripts/tune.sh", "#!/bin/bash\nexit 1\n").write("data.txt", "edited\n");
    assert_eq!(column(&online().says("exits with status 7"), "boot"), ["passed", "boot-fails"]);
    project.edit("template.yaml", "Name: theirs,", &format!("Name: theirs, Checksum: {},", "a".repeat(64)));
    online().exits(1).says("does not have the stated `Checksum`");
}

#[test]
fn an_assert_is_not_published() {
    let project = project("", "[tune]");
    project.run("publish --to before").exits(0);
    project.edit("publish-manifest.yml", "    key: tune.sh\n", "    key: tune.sh\n    assert: test -e /etc/tuned\n");
    project.run("publish --to after").exits(0);
    assert_eq!(project.read("after/pcs-lifecycle/manifest.json"), project.read("before/pcs-lifecycle/manifest.json"));
}
