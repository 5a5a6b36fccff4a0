//! Each limit gives a refusal that names it, in a process whose memory and processor time are capped.

use serde_json::{Value, json};

use crate::support::cli::{Cli, PROGRAM, Run};
use crate::support::project::Project;
use crate::support::stub::{Answer, Stub};

/// Past either cap the process is killed, which fails the test. The address space includes the program itself.
const CAPPED: &str = r#"ulimit -v 1000000 && ulimit -t 30 && exec "$0" "$@""#;
const SOURCE: &str = "s3://example-hpc-assets/templates/aws-pcs/";

fn capped(project: &Project, words: &str) -> Cli {
    let command =
        Cli::program("sh", "-c").arg(CAPPED).arg(PROGRAM).folder(project.path("")).env("MALLOC_ARENA_MAX", "1");
    words.split(' ').fold(command, Cli::arg)
}

#[track_caller]
fn refused(project: &Project, template: impl AsRef<[u8]>, words: &str) -> Run {
    let run = capped(project.write("big.yaml", template), "expand big.yaml")
        .run()
        .exits(1)
        .says("limit-exceeded")
        .says(words);
    assert_eq!(run.stdout, "");
    run
}

fn template(mut settings: Value, actions: Value) -> Value {
    settings["Source"] = json!(SOURCE);
    json!({
        "Transform": "PcsLifecycle",
        "Metadata": {"PcsLifecycle": settings},
        "Resources": {"Nodes": {"Type": "AWS::PCS::ComputeNodeGroup", "Properties": {"NodeLifecycleActions": actions}}},
    })
}

fn with_conditions(mut template: Value, count: usize) -> Value {
    for number in 0..count {
        template["Parameters"][format!("P{number}")] = json!({"Type": "String"});
        template["Conditions"][format!("C{number}")] = json!({"Fn::Equals": [{"Ref": format!("P{number}")}, "on"]});
    }
    template
}

/// Specs `s0` to `s{depth - 1}`, each made from the name of the next, and the last holding `leaf`.
fn specs(depth: usize, leaf: Value, body: impl Fn(String) -> Value) -> String {
    let chain = (0..depth - 1).map(|level| (format!("s{level}"), body(format!("s{}", level + 1))));
    let specs: Value = chain.chain([(format!("s{}", depth - 1), leaf)]).collect();
    template(json!({"Specs": specs}), json!(["s0"])).to_string()
}

#[test]
fn files_that_are_too_large() {
    let project = Project::acceptance();
    refused(&project, format!("Resources: {{}}\n#{}", "x".repeat(4 << 20)), "4 MiB");
    capped(&project, "expand /dev/zero").run().exits(1).says("4 MiB");
    capped(&project, "invoke /dev/zero").run().exits(2).says("6 MiB");
    let inline = json!([{"Inline": "x".repeat(2 << 20), "Name": "big"}]);
    capped(project.write("big.yaml", template(json!({}), inline).to_string()), "expand big.yaml")
        .run()
        .exits(1)
        .says("2 MiB");
    project.write("scripts/needrestart-guard.sh", format!("#!/bin/sh\n{}", "true\n".repeat(1 << 19)));
    capped(&project, "check").run().exits(1).says("script-size").says("2 MiB");
    project.write("publish-manifest.yml", "#".repeat((4 << 20) + 1));
    capped(&project, "check").run().exits(1).says("limit-exceeded").says("4 MiB");
}

#[test]
fn ten_thousand_levels_of_nesting() {
    let project = Project::empty();
    let brackets = format!("{}{}", "[".repeat(10_000), "]".repeat(10_000));
    let dashes = format!("Resources:\n  {}x", "- ".repeat(10_000));
    for text in [format!("Resources: {brackets}"), format!(r#"{{"Resources": {brackets}}}"#), dashes] {
        refused(&project, text, "100 levels");
    }
}

#[test]
fn an_alias_bomb() {
    let levels = (1..30).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9)));
    refused(
        &Project::empty(),
        format!("a0: &a0 lol\n{}Resources: {{}}\n", levels.collect::<String>()),
        "aliases expand",
    );
}

#[test]
fn conditions_nested_too_deep() {
    let nested = |depth| {
        (0..depth).fold(json!("needrestart-guard"), |inner, level| json!({"Fn::If": [format!("C{level}"), inner, []]}))
    };
    let text = |depth| with_conditions(template(json!({}), json!([nested(depth)])), 17).to_string();
    let project = Project::acceptance();
    refused(&project, text(17), "limit of 16");
    capped(project.write("big.yaml", text(16)), "expand big.yaml").run().exits(0);
}

#[test]
fn specs_nested_too_deep() {
    let (project, chain) =
        (Project::acceptance(), |depth| specs(depth, json!(["needrestart-guard"]), |next| json!([next])));
    refused(&project, chain(9), "limit of 8");
    capped(project.write("big.yaml", chain(8)), "expand big.yaml").run().exits(0);
}

#[test]
fn specs_that_fan_out() {
    let project = Project::acceptance();
    let leaves = [
        json!(["needrestart-guard"]),
        json!([]),
        json!(["no-such-script"]),
        json!([{"Inline": "x".repeat(1 << 20), "Name": "x"}]),
    ];
    for leaf in leaves {
        refused(&project, specs(8, leaf, |next| json!(vec![next; 100])), "1000000 bytes");
    }
    let doubled = |next: String| json!([{next: {"X": {"Fn::Join": ["", vec![json!({"Ref": "X"}); 100]]}}}]);
    refused(&project, specs(8, json!([{"setup-directory": [{"Ref": "X"}]}]), doubled), "1000000 bytes");
}

#[test]
fn too_much_output() {
    let project = Project::acceptance();
    let with_groups = |count| {
        let mut template = template(json!({}), json!(["needrestart-guard"]));
        for number in 0..count {
            template["Resources"][format!("More{number}")] = template["Resources"]["Nodes"].clone();
        }
        template.to_string()
    };
    refused(&project, with_groups(2500), "1000000 bytes");
    capped(project.write("big.yaml", with_groups(200)), "expand big.yaml")
        .run()
        .exits(0)
        .says("note[limit-exceeded]")
        .says("51200");
    let either = json!([{"needrestart-guard": null, "If": "C0"}, {"ldap-add-user": ["a"], "If": "C1"}]);
    refused(&project, with_conditions(template(json!({}), either), 200).to_string(), "201 conditions");
}

#[test]
fn too_many_sources_or_entries() {
    let project = Project::acceptance();
    let sources: Value = (0..16).map(|number| (format!("s{number}"), json!(SOURCE))).collect();
    refused(&project, template(json!({"Sources": sources}), json!([])).to_string(), "17 sources");
    let entries = (0..2001).map(|number| format!("- {{source: native.yaml, key: k{number}}}\n"));
    project.write("publish-manifest.yml", format!("bucket: abc\nentries:\n{}", entries.collect::<String>()));
    capped(&project, "check").run().exits(1).says("limit-exceeded").says("2001 entries");
}

#[test]
fn too_many_objects_or_bytes() {
    let (project, stub) = (Project::empty(), Stub::in_memory());
    let expand = |count| {
        let mut template = json!({});
        for number in 0..count {
            let properties = json!({"NodeLifecycleActions": [format!("s3://vendor/s{number}.sh")]});
            template["Resources"][format!("G{number}")] =
                json!({"Type": "AWS::PCS::ComputeNodeGroup", "Properties": properties});
        }
        capped(project.write("big.yaml", template.to_string()), "expand big.yaml --online")
            .endpoint(&stub.endpoint())
            .run()
    };
    expand(501).exits(1).says("limit-exceeded").says("501 objects");
    assert!(stub.requests().is_empty());
    stub.answer("", Answer::object(vec![b'x'; 2 << 20]));
    expand(65).exits(1).says("limit-exceeded").says("128 MiB");
    stub.answer("", Answer::object(vec![b'x'; (2 << 20) + 1]));
    expand(1).exits(1).says("script-size");
}

#[test]
fn the_failure_line_stays_short_however_many_faults_there_are() {
    let project = Project::acceptance();
    let names: Value = (0..2000).map(|number| format!("missing-{number}")).collect();
    let event = json!({"requestId": "r", "fragment": template(json!({}), names)});
    let reply = capped(project.write("event.json", event.to_string()), "invoke event.json").run().exits(1).json();
    let line = reply["errorMessage"].as_str().unwrap();
    assert!(line.len() <= 1000 && line.contains("2000") && line.contains("missing-0"), "{line}");
}

/// The cap leaves no room for the stack of the thread that parses scripts.
#[test]
fn scripts_are_checked_where_no_thread_can_be_had() {
    let project = Project::empty();
    project.write("publish-manifest.yml", "bucket: example-hpc-assets\nentries: [{source: a.sh, key: a.sh}]\n");
    project.write("a.sh", "#!/bin/bash\nif true; then\n");
    let check = Cli::program("sh", "-c").arg(r#"ulimit -d 60000 && exec "$0" check"#).arg(PROGRAM);
    check.folder(project.path("")).run().exits(1).says("is not valid bash");
}
