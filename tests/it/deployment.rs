//! What is deployed: `template.yaml`, the Lambda's zip, and the example cluster.

use std::collections::BTreeSet;
use std::env::consts::{ARCH, OS};
use std::fs;

use serde_json::{Value, json};

use crate::support::cli::Cli;
use crate::support::project::Project;
use crate::support::{emulator, evaluate, lint, repository, tools};

fn read(relative: &str) -> String {
    fs::read_to_string(repository(relative)).unwrap()
}

/// A template as the JSON that CloudFormation makes of it.
fn parse(template: &str) -> Value {
    Cli::new("event -").stdin(template).run().exits(0).json()["fragment"].take()
}

/// The keys directly under a section of `template.yaml`.
fn names_in(section: &str) -> Vec<String> {
    parse(&read("template.yaml"))[section].as_object().unwrap().keys().cloned().collect()
}

/// All that a template grants, as `Resource: action`. Both branches of an `Fn::If` count.
fn grants(template: &str) -> BTreeSet<String> {
    let mut grants = BTreeSet::new();
    for (name, resource) in parse(template)["Resources"].as_object().unwrap() {
        let mut actions = Vec::new();
        collect_actions(resource, &mut actions);
        // SAM gives a function without a role one of its own making.
        if resource["Type"] == "AWS::Serverless::Function" && resource["Properties"]["Role"] != own_role() {
            actions.push("another role".into());
        }
        grants.extend(actions.iter().map(|action| format!("{name}: {action}")));
    }
    grants
}

fn own_role() -> Value {
    json!({"Fn::GetAtt": ["Role", "Arn"]})
}

/// Collects each `Action` at any depth. A key that grants without naming actions is collected itself.
fn collect_actions(value: &Value, actions: &mut Vec<String>) {
    for item in value.as_array().into_iter().flatten() {
        collect_actions(item, actions);
    }
    for (key, child) in value.as_object().into_iter().flatten() {
        match key.as_str() {
            "Action" => {
                let listed = child.as_array().map_or(std::slice::from_ref(child), Vec::as_slice);
                actions.extend(listed.iter().map(|action| action.as_str().map_or(action.to_string(), String::from)));
            }
            "NotAction" | "NotResource" | "ManagedPolicyArns" | "Connectors" | "Roles" => actions.push(key.clone()),
            _ => collect_actions(child, actions),
        }
    }
}

#[test]
fn the_template_passes_cfn_lint_in_three_partitions() {
    let Some(program) = tools::find("cfn-lint") else { return };
    let words = "--include-checks I --regions us-east-1 us-gov-west-1 cn-north-1 --template template.yaml";
    Cli::program(program, words).folder(repository("")).run().exits(0);
}

#[test]
fn the_template_grants_only_reading_logging_and_invoking() {
    let allowed = [
        "DeployerPolicy: lambda:InvokeFunction",
        "Role: kms:Decrypt",
        "Role: logs:CreateLogStream",
        "Role: logs:PutLogEvents",
        "Role: pcs:GetComputeNodeGroup",
        "Role: pcs:ListClusters",
        "Role: pcs:ListComputeNodeGroups",
        "Role: s3:GetLifecycleConfiguration",
        "Role: s3:GetObject",
        "Role: s3:GetObjectVersion",
        "Role: s3:ListBucket",
        "Role: sts:AssumeRole",
        r#"Role: {"Fn::If":["HasWatch","s3:ListBucketVersions",{"Ref":"AWS::NoValue"}]}"#,
        "WatchBucketPermission: lambda:InvokeFunction",
        "WatchChangesPermission: lambda:InvokeFunction",
        "WatchSchedulePermission: lambda:InvokeFunction",
    ];
    assert_eq!(Vec::from_iter(grants(&read("template.yaml"))), allowed);
}

#[test]
fn a_wider_grant_is_seen_however_it_is_written() {
    let template = read("template.yaml");
    let granted = grants(&template);
    let reading = "Action: [s3:GetObject, s3:GetObjectVersion]";
    let edits = [
        (reading, "Action:\n                  - s3:GetObject\n                  - s3:PutObject", "Role: s3:PutObject"),
        (reading, "'Action': s3:*", "Role: s3:*"),
        (reading, "NotAction: iam:*", "Role: NotAction"),
        ("Action: kms:Decrypt", "Action: [kms:Decrypt, kms:Encrypt]", "Role: kms:Encrypt"),
        ("      Policies:", "      ManagedPolicyArns: [admin]\n      Policies:", "Role: ManagedPolicyArns"),
        ("Role: !GetAtt Role.Arn", "Policies: [AmazonS3FullAccess]", "Function: another role"),
    ];
    for (old, new, grant) in edits {
        assert_eq!(Vec::from_iter(&grants(&template.replace(old, new)) - &granted), [grant]);
    }
}

/// Deployed stacks and pipelines hold these names.
#[test]
fn parameters_and_outputs_keep_their_names_and_are_in_the_manual() {
    let (parameters, outputs) = (names_in("Parameters"), names_in("Outputs"));
    let names = "Buckets KmsKeys Architecture PolicyProfile PolicyRules WatchSources WatchNodeGroups UseFipsEndpoints";
    assert_eq!(parameters.join(" "), names);
    assert_eq!(outputs, ["DeployerPolicyArn", "FunctionArn", "RoleArn", "LogGroupName", "WatchTopicArn"]);
    let manual = read("docs/deploying.md");
    for name in parameters.iter().chain(&outputs) {
        assert!(manual.contains(&format!("| `{name}` |")), "docs/deploying.md has no row for {name}");
    }
}

/// `scripts/build-lambda` on the built function, with the project as its target folder.
fn build_lambda(project: &Project, architecture: &str) -> Option<Cli> {
    if OS != "linux" {
        tools::skip("the built function is not a Linux program");
        return None;
    }
    let script = Cli::program(repository("scripts/build-lambda"), architecture);
    Some(script.env("LAMBDA_BINARY", emulator::PROGRAM).env("CARGO_TARGET_DIR", project.path("target")))
}

/// This machine's architecture and the other one, as Lambda names them.
fn architectures() -> (&'static str, &'static str) {
    if ARCH == "aarch64" { ("arm64", "x86_64") } else { ("x86_64", "arm64") }
}

#[test]
fn the_zip_holds_a_runnable_bootstrap_and_the_manifest() {
    const LIST: &str = "import sys, zipfile
for entry in zipfile.ZipFile(sys.argv[1]).infolist(): print(entry.filename, oct(entry.external_attr >> 16))";
    let (project, (own, _)) = (Project::empty(), architectures());
    let Some(python) = tools::find("python-boto3") else { return };
    let Some(script) = build_lambda(&project, own) else { return };
    let small = script.env("LAMBDA_BINARY", "/bin/sh").env("LAMBDA_GLIBC", "99.0");
    let zip = project.path(&format!("target/lambda/pcs-lifecycle-{own}.zip"));

    assert_eq!(small.run().exits(0).stdout.trim_end(), zip.to_str().unwrap());

    let listed = Cli::program(python, "-c").arg(LIST).arg(zip).run().exits(0);
    assert!(listed.stdout.starts_with("bootstrap 0o100755\n"), "{listed}");
    listed.says("\nmanifest/publish-manifest.yml ").says("\nmanifest/scripts/needrestart-guard.sh ");
}

#[test]
fn a_program_that_needs_a_newer_glibc_than_the_lambda_has_is_refused() {
    let (project, (own, _)) = (Project::empty(), architectures());
    let header = &fs::read(emulator::PROGRAM).unwrap()[..64];
    for (versions, code) in [("", 0), ("GLIBC_2.4\0GLIBC_2.34\0GLIBC_2.2.5", 0), ("GLIBC_2.9\0GLIBC_2.35", 1)] {
        project.write("program", [header, versions.as_bytes()].concat());
        let Some(script) = build_lambda(&project, own) else { return };
        let run = script.env("LAMBDA_BINARY", project.path("program")).env("ARTIFACTS_DIR", project.path("out")).run();
        assert_eq!(run.stderr.contains("needs glibc 2.35, and the Lambda has 2.34"), code == 1, "{run}");
        run.exits(code);
    }
}

#[test]
fn a_program_for_another_processor_is_refused() {
    let (project, (_, other)) = (Project::empty(), architectures());
    for (architecture, cause) in [(other, "is not a Linux program for"), ("aarch64", "choose x86_64 or arm64")] {
        let Some(script) = build_lambda(&project, architecture) else { return };
        script.run().exits(1).says(cause);
    }
    assert!(!project.path("target").exists());
}

#[test]
fn sam_build_does_not_fall_back_on_x86_64_where_the_stack_may_be_arm64() {
    let project = Project::empty();
    let (arm, x86) = (project.path("arm64"), project.path("x86_64"));
    for (path, machine) in [(&arm, 0xb7), (&x86, 0x3e)] {
        fs::write(path, [&b"\x7fELF"[..], &[0; 14], &[machine, 0]].concat()).unwrap();
    }
    let build = |architecture: &str, binary| {
        let script = build_lambda(&project, architecture)?.folder(project.path(""));
        Some(script.env("LAMBDA_BINARY", binary).env("ARTIFACTS_DIR", project.path("out")).run())
    };
    let Some(first) = build("", &x86) else { return };
    first.exits(0).says("building for x86_64");
    build("arm64", &arm).unwrap().exits(0);
    build("", &x86).unwrap().exits(1).says("the last build here was for arm64").says("LAMBDA_ARCHITECTURE");
    build("x86_64", &x86).unwrap().exits(0);
    project.write("samconfig.toml", r#"parameter_overrides = "Buckets=\"a\" Architecture=\"arm64\"""#);
    build("", &x86).unwrap().exits(1).says("samconfig.toml deploys to arm64");
}

#[test]
fn the_role_names_its_partition_and_gains_nothing_without_a_watch() {
    let template = parse(&read("template.yaml"));
    let role_where = |holding: &str| {
        evaluate::decide(&template["Resources"]["Role"], &template, &|name| name == holding).unwrap().to_string()
    };
    for (condition, partition) in [("IsInAws", "aws"), ("IsInGovCloud", "aws-us-gov"), ("IsInChina", "aws-cn")] {
        let role = role_where(condition);
        assert!(role.matches(&format!(",arn:{partition}:s3:::")).count() == 2 && !role.contains("arn:*"), "{role}");
        assert!(!role.contains("pcs:") && !role.contains("ListBucketVersions"), "{role}");
    }
    assert!(role_where("WatchesNodeGroups").contains("pcs:GetComputeNodeGroup"));
}

#[test]
fn the_example_and_its_scripts_have_no_finding_to_mend_and_expand_to_valid_cloudformation() {
    let project = Project::empty();
    project.copy("manifest", "manifest").copy("examples/cluster.yaml", "examples/cluster.yaml");
    for words in ["check --format json", "check examples/cluster.yaml --format json"] {
        assert_eq!(project.run(words).exits(0).faults(), [""; 0], "{words}");
    }
    let expanded = project.run("expand examples/cluster.yaml").exits(0).stdout;
    assert_eq!(expanded.matches("Checksum: ").count(), 8, "four scripts in two groups:\n{expanded}");
    lint::assert_clean(&expanded);
}
