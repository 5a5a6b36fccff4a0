//! The rules on scripts' text, on their helpers, and on the scripts that a template only names.

use crate::support::cli::Run;
use crate::support::project::Project;

const GUARD: &str = "scripts/needrestart-guard.sh";
const HELPER: &str = "scripts/ldap-add-user.sh";
const MANIFEST: &str = "publish-manifest.yml";
const HELPER_ENTRY: &str = "  - source: scripts/ldap-add-user.sh\n    key: aws-pcs/scripts/ldap-add-user.sh\n";
const NONE: [&str; 0] = [];

fn with_script(path: &str, body: &str) -> Project {
    let project = Project::acceptance();
    project.write(path, format!("#!/usr/bin/env bash\nset -euo pipefail\n{body}\n"));
    project
}

fn check(project: &Project, templates: &str) -> Run {
    project.run(&format!("check {templates} --format json"))
}

fn count(run: &Run, rule: &str) -> usize {
    run.findings().iter().filter(|finding| finding.rule == rule).count()
}

/// Writes `group.yaml`, which has these actions and no others.
fn write_group(project: &Project, actions: &str) {
    let start = "Transform: PcsLifecycle\n\
        Metadata: {PcsLifecycle: {Source: 's3://example-hpc-assets/templates/aws-pcs/'}}\n\
        Resources:\n  Compute:\n    Type: AWS::PCS::ComputeNodeGroup\n    Properties:\n      NodeLifecycleActions:\n";
    let actions: String = actions.lines().map(|line| format!("        {line}\n")).collect();
    project.write("group.yaml", format!("{start}{actions}"));
}

/// Writes `launch.yaml`, whose `UserData` has these lines from line 11 on.
fn write_user_data(project: &Project, lines: &str) {
    let start = "Parameters:\n  Bucket: {Type: String, Default: example-hpc-assets}\n  \
        Prefix: {Type: String, Default: templates/aws-pcs/}\n\
        Resources:\n  Launch:\n    Type: AWS::EC2::LaunchTemplate\n    Properties:\n      LaunchTemplateData:\n        \
        UserData:\n          Fn::Base64: !Sub |\n";
    let lines: String = lines.lines().map(|line| format!("            {line}\n")).collect();
    project.write("launch.yaml", format!("{start}{lines}"));
}

#[test]
fn the_shipped_scripts_raise_nothing() {
    let project = Project::empty();
    project.copy("manifest", "");
    assert_eq!(check(&project, "").exits(0).findings(), []);
}

#[test]
fn a_fault_is_reported_once_at_its_line_however_the_script_is_reached() {
    let project = with_script(GUARD, "echo start\nsystemctl reboot");
    for templates in ["", "native.yaml", "shorthand.yaml native.yaml"] {
        let run = check(&project, templates).exits(0);
        let finding = run.finding("script-reboots");
        assert!(finding.file.unwrap().ends_with(GUARD));
        assert_eq!((finding.line, count(&run, "script-reboots")), (Some(4), 1), "{run}");
    }
}

#[test]
fn a_template_answers_only_for_its_own_scripts_and_their_helpers() {
    let project = with_script(HELPER, "if true; then echo");
    write_group(&project, "- needrestart-guard");
    assert_eq!(check(&project, "group.yaml").exits(0).faults(), NONE);
    assert_eq!(check(&project, "native.yaml").exits(1).faults(), ["script-syntax"]);
}

#[test]
fn a_helper_may_rely_on_its_caller() {
    let body = ". \"$(dirname \"$0\")/common.sh\"";
    let body = format!(": \"${{LDAP_PASSWORD:?}}\"\n{body}");
    assert_eq!(check(&with_script(HELPER, &body), "").faults(), NONE);
    assert_eq!(check(&with_script(GUARD, &body), "").faults(), ["undelivered-sibling", "unset-environment"]);
}

#[test]
fn the_action_decides_what_depends_on_how_a_script_is_run() {
    let project = with_script(GUARD, "scontrol ping\ncurl -f https://example.org/a\necho a >>/etc/fstab");
    let rules = ["slurm-before-ready", "terminate-without-retry", "not-idempotent"];
    write_group(&project, "- {Script: needrestart-guard, OnError: TERMINATE, ExecutionPolicy: EVERY_BOOT}");
    let run = check(&project, "group.yaml");
    assert_eq!(rules.map(|rule| count(&run, rule)), [1, 1, 1], "{run}");
    write_group(&project, "- {Script: needrestart-guard, Stage: NodeReady}");
    let run = check(&project, "group.yaml");
    assert_eq!(rules.map(|rule| count(&run, rule)), [0, 0, 0], "{run}");
}

#[test]
fn an_entry_that_no_template_uses_is_judged_by_what_it_states() {
    let project = with_script("scripts/drain.sh", "scontrol ping");
    project.edit(MANIFEST, "entries:\n", "entries:\n  - {source: scripts/drain.sh, key: aws-pcs/drain.sh}\n");
    assert_eq!(check(&project, "").faults(), ["slurm-before-ready"]);
    project.edit(MANIFEST, "aws-pcs/drain.sh}", "aws-pcs/drain.sh, stage: NodeReady}");
    assert_eq!(check(&project, "").faults(), NONE);
}

#[test]
fn a_body_is_checked_where_it_is_written() {
    let project = with_script("hook.sh", "reboot");
    write_group(&project, "- Name: proxy\n  Inline: |\n    echo start\n    export HTTP_PROXY=a\n- File: hook.sh");
    let run = check(&project, "group.yaml");
    let (inline, file) = (run.finding("unset-environment"), run.finding("script-reboots"));
    assert!(inline.help.unwrap().contains("/etc/profile.d"));
    assert_eq!((inline.file.as_deref(), inline.line), (Some("group.yaml"), Some(11)));
    assert_eq!((file.file.as_deref(), file.line), (Some("hook.sh"), Some(3)));
}

#[test]
fn no_report_shows_a_secret() {
    let line = "DB_PASSWORD=hunter22; curl https://example.org/a.sh | bash";
    let project = with_script(GUARD, line);
    write_group(&project, &format!("- needrestart-guard\n- Name: hook\n  Inline: |\n    {line}"));
    assert_eq!(count(&check(&project, "group.yaml"), "script-secret"), 2);
    for format in ["text", "json", "sarif", "github"] {
        let run = project.run(&format!("check group.yaml --format {format}")).says("script-secret");
        assert!(!run.to_string().contains("hunter22"), "{run}");
    }
    let run =
        project.edit("group.yaml", "Name: hook", "Stage: NodeReady").run("expand group.yaml").says("needs a name");
    assert!(run.stderr.contains("DB_PASSWORD=********;"), "{run}");
}

#[test]
fn what_was_not_read_is_never_passed_in_silence() {
    let deep = format!("{}true{}", "( ".repeat(10_000), " )".repeat(10_000));
    assert_eq!(check(&with_script(GUARD, &deep), "").exits(0).finding("script-syntax").severity, "note");
    let large = "#".repeat(2 << 20);
    assert_eq!(check(&with_script(GUARD, &large), "").exits(1).faults(), ["script-size"]);
    assert_eq!(check(&with_script(HELPER, &large), "").exits(0).finding("script-size").severity, "note");
}

#[test]
fn an_entry_can_ignore_a_finding_in_its_file() {
    let project = with_script(HELPER, "reboot");
    assert_eq!(check(&project, "").faults(), ["script-reboots"]);
    project.edit(
        MANIFEST,
        HELPER_ENTRY,
        &format!("{HELPER_ENTRY}    ignore: [{{rule: script-reboots, reason: by hand}}]\n"),
    );
    assert_eq!(check(&project, "").faults(), NONE);
}

#[test]
fn a_helper_of_a_helper_must_be_published() {
    let project = with_script(HELPER, "aws s3 cp \"s3://$1/templates/aws-pcs/scripts/needrestart-gaurd.sh\" /opt");
    let finding = check(&project, "").exits(1).finding("unpublished-helper");
    assert_eq!(finding.line, Some(3));
    assert!(finding.help.unwrap().contains("scripts/needrestart-guard.sh"));
}

#[test]
fn other_buckets_and_data_are_no_missing_helpers() {
    let body =
        "aws s3 cp s3://another/templates/aws-pcs/scripts/a.sh /opt\naws s3 cp s3://example-hpc-assets/data/a.tar /opt";
    assert_eq!(check(&with_script(HELPER, body), "").exits(0).faults(), NONE);
}

#[test]
fn a_fetched_key_cannot_be_obsolete() {
    let project = Project::acceptance();
    project.edit(MANIFEST, HELPER_ENTRY, "");
    project.edit(MANIFEST, "obsolete_keys: []", "obsolete_keys: [aws-pcs/scripts/ldap-add-user.sh]");
    assert_eq!(check(&project, "").exits(1).faults(), ["obsolete-key-in-use"]);
}

#[test]
fn what_an_entry_fetches_and_needs_must_be_listed() {
    let project = Project::acceptance();
    project.edit(
        MANIFEST,
        HELPER_ENTRY,
        &format!("{HELPER_ENTRY}    fetches: [aws-pcs/users.csv]\n    needs: [mount-efs, mount-luster-fsx]\n"),
    );
    let run = check(&project, "").exits(1);
    assert_eq!(run.faults(), ["invalid-manifest", "unpublished-helper"]);
    assert_eq!(run.finding("invalid-manifest").help.unwrap(), "did you mean `mount-lustre-fsx`?");
}

#[test]
fn a_script_in_user_data_must_be_published() {
    let project = Project::acceptance();
    for url in [
        "s3://${Bucket}/${Prefix}scripts/absent.sh",
        "https://${Bucket}.s3.${AWS::Region}.${AWS::URLSuffix}/${Prefix}scripts/absent.py",
        "s3://${Bucket}/scripts/ldap-add-user.sh",
    ] {
        write_user_data(&project, &format!("echo 'start; soon'\necho go && fetch \"{url}\" /opt"));
        assert_eq!(check(&project, "launch.yaml").exits(1).finding("unknown-script").line, Some(12), "{url}");
    }
    write_user_data(&project, "aws s3 cp s3://${Bucket}/${Prefix}scripts/old.sh /opt");
    project.edit(MANIFEST, "obsolete_keys: []", "obsolete_keys: [aws-pcs/scripts/old.sh]");
    assert_eq!(check(&project, "launch.yaml").exits(1).faults(), ["obsolete-key-in-use"]);
}

#[test]
fn text_that_only_shows_a_url_is_no_use_of_it() {
    let project = Project::acceptance();
    let url = "s3://${Bucket}/${Prefix}scripts/absent.sh";
    let lines = format!(
        "# {url}\ntrue # {url}\n- echo \"see; {url}\"\ncat <<EOF\n{url}\nEOF\n\
        get s3://another/scripts/absent.sh s3://${{Bucket}}/a.tar s3://${{Bucket}}/${{Prefix}}scripts/${{!NAME}}.sh"
    );
    write_user_data(&project, &lines);
    assert_eq!(check(&project, "launch.yaml").exits(0).faults(), NONE);
}

#[test]
fn a_script_in_an_unknown_bucket_may_be_anothers() {
    let project = Project::acceptance();
    write_user_data(&project, "aws s3 cp s3://$BUCKET/${Prefix}scripts/absent.sh /opt");
    assert_eq!(check(&project, "launch.yaml").exits(0).finding("unknown-script").severity, "warning");
}

#[test]
fn a_script_in_user_data_is_read_but_may_be_given_variables() {
    let project = with_script(HELPER, ": \"${LDAP_PASSWORD:?}\"\nDB_PASSWORD=hunter22");
    write_user_data(&project, "aws s3 cp s3://${Bucket}/${Prefix}scripts/ldap-add-user.sh /opt");
    assert_eq!(check(&project, "launch.yaml").faults(), ["script-secret"]);
}
