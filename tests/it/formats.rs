//! The four formats of a report, and the macro's line for the stack's events.

use std::fs;

use serde_json::{Value, json};

use crate::support::cli::{Cli, Run};
use crate::support::project::Project;
use crate::support::repository;
use crate::support::stub::Stub;

const FORMATS: [&str; 4] = ["text", "json", "sarif", "github"];
/// Colour, a workflow command on a new line, placeholders, a link, and marks that reorder or break text.
const HOSTILE: &str = "a\u{1b}[31m\r\n::error::100%0A{0}[x](y)\u{202e}\u{9b}\u{2028}é";

/// One warning, whose use and declaration are far apart.
fn with_a_warning() -> Project {
    let project = Project::acceptance();
    project.edit("shorthand.yaml", ", AllowedPattern: '^[a-z0-9]+$'", "");
    project
}

/// A one-line template whose node groups each have one of these unknown options.
fn with_options(names: impl IntoIterator<Item = String>) -> Value {
    let group = |(number, name): (usize, String)| {
        let action = json!({"Script": "s3://example-hpc-assets/greet.sh", name: "x"});
        let group = json!({"Type": "AWS::PCS::ComputeNodeGroup", "Properties": {"NodeLifecycleActions": [action]}});
        (format!("Group{number}"), group)
    };
    json!({"Transform": "PcsLifecycle", "Resources": Value::from_iter(names.into_iter().enumerate().map(group))})
}

fn check(name: &str, template: impl ToString, format: &str) -> Run {
    Project::empty().write(name, template.to_string()).cli("check --format").arg(format).arg(name).run()
}

#[track_caller]
fn valid_sarif(run: &Run) -> Value {
    let schema = serde_json::from_slice(&fs::read(repository("tests/fixtures/sarif/schema.json")).unwrap()).unwrap();
    let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
    let mut log = run.json();
    let faults: Vec<_> = validator.iter_errors(&log).map(|fault| fault.to_string()).collect();
    assert!(faults.is_empty(), "{faults:?}: {run}");
    log["runs"][0].take()
}

#[test]
fn text_shows_the_use_and_the_declaration() {
    let run = with_a_warning().run("check shorthand.yaml").exits(0);
    let run = run.says("warning[empty-argument]: ").says("  --> shorthand.yaml:46:42\n");
    let run = run.says("\n17 |   LustreMountName: {Type: String, Default: fsx}\n   |   ---");
    let run = run.says(&format!("\n   | {}{} ", " ".repeat(41), "^".repeat("!Ref LustreMountName".len())));
    let run = run.says("   = note: ").says("   = help: ");
    let summary = run.stdout.lines().last().unwrap();
    assert!(summary.starts_with("passed: 1 warning") && summary.ends_with("; the bucket was not checked"), "{run}");
}

#[test]
fn text_shows_a_related_place_in_another_file() {
    let project = Project::acceptance();
    project.edit("parent.yaml", "        HomeId: !Ref ClusterHomeId\n", "");
    project
        .run("check parent.yaml")
        .exits(1)
        .says("--> parent.yaml:")
        .says("::: native.yaml:9:")
        .says("failed: 1 error");
}

#[test]
fn a_long_line_is_cut_and_keeps_its_true_column() {
    let template = with_options((0..300).map(|number| format!("Missing{number}é"))).to_string();
    let run = check("one-line.json", &template, "text").exits(1);
    assert_eq!(run.stdout.matches("error[invalid-shorthand]").count(), 300);
    assert!(run.stdout.lines().all(|line| line.len() < 300), "{run}");
    let findings = check("one-line.json", &template, "json").findings();
    let column = findings.iter().rfind(|finding| finding.rule == "invalid-shorthand").unwrap().column.unwrap();
    assert!(template.chars().skip(column - 1).take(20).collect::<String>().contains("Missing299"));
    run.says(&format!("--> one-line.json:1:{column}\n"));
}

#[test]
fn a_value_of_many_lines_shows_its_first() {
    let run = check("list.yaml", format!("Resources:\n{}", "  - item\n".repeat(1000)), "text").exits(1);
    assert!(run.stdout.matches("- item").count() == 1, "{run}");
}

#[test]
fn no_format_shows_the_default_of_a_no_echo_parameter() {
    let key = json!({"AllowedPattern": "(", "Default": "hunter2", "NoEcho": true, "Type": "String"});
    let template = json!({"Parameters": {"Key": key}, "Resources": {}});
    let one_line = template.to_string();
    let broken = one_line.replace(r#","NoEcho""#, r#" "NoEcho""#);
    for format in FORMATS {
        for text in [&one_line, &format!("{template:#}"), &broken] {
            let run = check("secret.json", text, format).exits(1);
            assert!(!run.to_string().contains("hunter2"), "{run}");
        }
    }
    check("secret.json", one_line, "text").says(r#""Default":*********"#);
}

#[test]
fn no_format_shows_a_secret_in_a_script() {
    let project = Project::acceptance();
    project.edit("scripts/needrestart-guard.sh", "echo ", "LDAP_PASSWORD='q7Zt-4mVx9-Lw2Rk'; reboot; echo ");
    for format in FORMATS {
        let run = project.cli("check --format").arg(format).run().says("script-secret").says("script-reboots");
        assert!(!run.to_string().contains("4mVx9"), "{run}");
    }
}

#[test]
fn json_has_the_documented_shape() {
    let report = with_a_warning().run("check shorthand.yaml --format json").exits(0).json();
    let keys = |value: &Value| value.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ");
    assert_eq!((keys(&report).as_str(), &report["format"]), ("format findings summary", &json!(1)));
    assert_eq!(
        keys(&report["summary"]),
        "passed errors warnings notes templates actions objects bucket_checked unchecked"
    );
    let summary = ["passed", "errors", "warnings", "bucket_checked"].map(|key| &report["summary"][key]);
    assert_eq!(json!(summary), json!([true, 0, 1, false]));

    let finding = report["findings"].as_array().unwrap().iter().find(|found| found["severity"] == "warning").unwrap();
    assert_eq!(keys(finding), "rule severity message help file line column path note node_group action related");
    let place = ["file", "line", "column", "node_group", "action"].map(|key| &finding[key]);
    assert_eq!(json!(place), json!(["shorthand.yaml", 46, 42, "Compute", "mount-lustre-fsx"]));
    assert_eq!(keys(&finding["related"][0]), "message file line column path");
    assert_eq!(finding["related"][0]["path"], "Parameters/LustreMountName");

    let project = Project::acceptance();
    let run = project.edit("shorthand.yaml", "[!Ref HomeId]", "[home]").run("check shorthand.yaml --format json");
    let path = "Resources/Compute/Properties/NodeLifecycleActions/1/mount-openzfs-home/0";
    assert_eq!(run.finding("argument-mismatch").path, path);
    assert_eq!(finding["path"], "Resources/Compute/Properties/NodeLifecycleActions/2/mount-lustre-fsx/mount-name");
}

#[test]
fn sarif_is_valid_and_carries_the_rule_texts() {
    let run = valid_sarif(&with_a_warning().run("check shorthand.yaml --format sarif").exits(0));
    let result = run["results"].as_array().unwrap().iter().find(|result| result["level"] == "warning").unwrap();
    let region = json!({"startLine": 46, "startColumn": 42, "endColumn": 62});
    let location = json!({"artifactLocation": {"uri": "shorthand.yaml"}, "region": region});
    assert_eq!(result["locations"][0]["physicalLocation"], location);
    let rule = &run["tool"]["driver"]["rules"][usize::try_from(result["ruleIndex"].as_u64().unwrap()).unwrap()];
    assert_eq!(rule["id"], "empty-argument");
    assert_eq!(rule["shortDescription"]["text"], "An argument that the script needs is empty, or can be.");
    assert!(rule["help"]["text"].as_str().unwrap().contains("Give the parameter an `AllowedPattern`."));

    assert_eq!(valid_sarif(&check("empty.yaml", "Resources: {}", "sarif"))["results"], json!([]));
}

#[test]
fn sarif_gives_an_object_in_a_bucket_a_relative_uri() {
    let stub = Stub::in_memory();
    let verify = Cli::new("verify s3://assets/site/ --format sarif").endpoint(&stub.endpoint());
    let run = valid_sarif(&verify.run().exits(1));
    let url = "s3://assets/site/pcs-lifecycle/manifest.json";
    let artifact = json!({"uri": "assets/site/pcs-lifecycle/manifest.json", "description": {"text": url}});
    assert_eq!(run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"], artifact);
}

#[test]
fn github_gets_one_command_for_each_finding() {
    let run = with_a_warning().run("check ./shorthand.yaml --format github").exits(0);
    let run = run.says("::warning title=empty-argument,file=shorthand.yaml,line=46,col=42,endColumn=62::");
    let commands = run.stdout.lines().filter(|line| line.starts_with("::")).count();
    let summary = ["not checked: ", "passed: "];
    assert_eq!(commands, run.stdout.lines().count() - summary.len(), "{run}");
    let run = run.says(summary[0]).says(summary[1]);
    run.says("%0Ahelp: ");
}

#[test]
fn a_file_with_no_text_is_still_named() {
    let run = |format| check("empty.yaml", "", format).exits(1);
    run("text").says("--> empty.yaml\n").says("= help: ");
    run("github").says("::error title=invalid-template,file=empty.yaml::");
    let finding = run("json").finding("invalid-template");
    assert_eq!((finding.file.as_deref(), finding.line), (Some("empty.yaml"), None));
    assert_eq!(valid_sarif(&run("sarif"))["results"][0]["ruleId"], "invalid-template");
}

#[test]
fn the_format_never_changes_the_exit_status() {
    let project = with_a_warning();
    for format in FORMATS {
        for (flags, status) in [("", 0), ("--fail-on warning", 1), ("absent.yaml", 2), ("--online", 2)] {
            let cli = project.cli(&format!("check shorthand.yaml --format {format} {flags}"));
            cli.env("AWS_MAX_ATTEMPTS", "1").run().exits(status);
        }
    }
}

#[test]
fn users_text_stays_text() {
    let run = |format| check("a, 100%: b\n.json", with_options([HOSTILE.into()]), format).exits(1);
    for format in FORMATS {
        let run = run(format);
        assert!(!run.stdout.contains(['\u{1b}', '\r', '\u{202e}', '\u{9b}', '\u{2028}']), "{run}");
        assert!(!run.stdout.lines().any(|line| line.trim_start().starts_with("::error::")), "{run}");
    }
    run("text").says(r"a\u{1b}[31m\r\n::error::100%0A{0}[x](y)\u{202e}\u{9b}\u{2028}é");
    run("github").says(r"file=a%2C 100%25%3A b\n.json,").says("100%250A");
    assert!(run("json").finding("invalid-shorthand").message.contains(HOSTILE));
    let sarif = valid_sarif(&run("sarif")).to_string();
    assert!(sarif.contains(r"{{0}}\\[x\\](y)") && sarif.contains("a%2C%20100%25%3A%20b%0A.json"), "{sarif}");
}

fn failure_line(names: impl IntoIterator<Item = String>) -> String {
    let project = Project::empty();
    let event = project.write("template.json", with_options(names).to_string()).run("event template.json").exits(0);
    let line = project.cli("invoke -").stdin(event.stdout).run().json()["errorMessage"].as_str().unwrap().to_owned();
    assert!(line.len() <= 1000 && !line.contains(char::is_control), "{line}");
    line
}

#[test]
fn the_failure_line_counts_what_it_leaves_out() {
    let line = failure_line((0..40).map(|number| format!("Missing{number}")));
    assert!(line.starts_with("40 errors: [invalid-shorthand] Group0"), "{line}");
    let shown = line.matches(". Fix: ").count();
    assert!(shown > 1 && line.ends_with(&format!(" | {} more in the macro's log", 40 - shown)), "{line}");
}

#[test]
fn the_failure_line_keeps_its_first_remedy_whole() {
    let remedy = |line: String| line.split_once(". Fix: ").unwrap().1.to_owned();
    let long = failure_line([HOSTILE.repeat(200)]);
    assert!(long.len() > 900 && long.contains("..."), "{long}");
    assert_eq!(remedy(long), remedy(failure_line([HOSTILE.into()])));
}
