//! What is deployed: `template.yaml`, the Lambda's zip, and the example cluster.

use std::collections::BTreeSet;
use std::env::consts::{ARCH, OS};
use std::fs;

use crate::support::cli::Cli;
use crate::support::project::Project;
use crate::support::{emulator, lint, repository, tools};

fn read(relative: &str) -> String {
    fs::read_to_string(repository(relative)).unwrap()
}

/// The keys directly under a section of `template.yaml`.
fn names_in(section: &str) -> Vec<String> {
    let template = read("template.yaml");
    let lines = template.lines().skip_while(|line| *line != format!("{section}:")).skip(1);
    let keys = lines.take_while(|line| line.is_empty() || line.starts_with(' ')).filter_map(|line| {
        line.strip_prefix("  ")?.strip_suffix(':').filter(|key| key.chars().all(char::is_alphanumeric))
    });
    keys.map(str::to_owned).collect()
}

#[test]
fn the_template_passes_cfn_lint_in_three_partitions() {
    let Some(program) = tools::find("cfn-lint") else { return };
    let words = "--include-checks I --regions us-east-1 us-gov-west-1 cn-north-1 --template template.yaml";
    Cli::program(program, words).folder(repository("")).run().exits(0);
}

#[test]
fn the_template_grants_only_reading_logging_and_invoking() {
    let template = read("template.yaml");
    let lists = template.lines().filter_map(|line| line.trim().strip_prefix("Action: "));
    let granted: BTreeSet<_> = lists.flat_map(|list| list.trim_matches(['[', ']']).split(", ")).collect();
    let allowed = BTreeSet::from([
        "kms:Decrypt",
        "lambda:InvokeFunction",
        "logs:CreateLogStream",
        "logs:PutLogEvents",
        "s3:GetLifecycleConfiguration",
        "s3:GetObject",
        "s3:GetObjectVersion",
        "s3:ListBucket",
        "sts:AssumeRole",
    ]);
    assert_eq!(granted, allowed);
}

/// Deployed stacks and pipelines hold these names.
#[test]
fn parameters_and_outputs_keep_their_names_and_are_in_the_manual() {
    let (parameters, outputs) = (names_in("Parameters"), names_in("Outputs"));
    assert_eq!(parameters, ["Buckets", "KmsKeys", "Architecture", "PolicyProfile", "PolicyRules", "WatchSources"]);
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
