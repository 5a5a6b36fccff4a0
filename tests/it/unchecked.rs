//! What the rules could not check is named in the summary, and an undecided question is never an error.

use crate::support::cli::Run;
use crate::support::project::Project;

const MANIFEST: &str = "bucket: example-hpc-assets
prefix: boot/
entries:
  - {source: plain.sh, key: plain.sh}
  - {source: mount.sh, key: mount.sh, arguments: [{name: id, pattern: 'fs-[0-9]+'}]}
  - {source: greet.sh, key: greet.sh, arguments: [{name: who}]}
  - {source: later.sh, key: later.sh, needs: [plain]}
  - {source: tool.py, key: tool.py}
  - {source: fetch.sh, key: fetch.sh}
";
const SOURCE: &str = "Source: 's3://example-hpc-assets/boot/'";
const AT_DEPLOYMENT: &str = "the value is only known at deployment";
const INTRICATE: &str = "its conditions are too intricate";

/// A project whose `t.yaml` has these sections, and a node group with these properties beside these resources.
fn project(sections: &str, properties: &str, resources: &str) -> Project {
    let project = Project::empty();
    for name in ["plain.sh", "mount.sh", "greet.sh", "later.sh"] {
        project.write(name, "#!/bin/bash\nset -e\ntrue\n");
    }
    project.write("tool.py", "#!/usr/bin/env python3\nprint(1)\n");
    project.write("fetch.sh", "#!/bin/bash\nset -e\naws s3 cp \"s3://$(cat /etc/bucket)/$(cat /etc/key)\" /opt/a\n");
    project.write(
        "child.yaml",
        "Parameters: {P: {Type: String, MinLength: 3}}\nResources: {T: {Type: 'AWS::SNS::Topic'}}\n",
    );
    let head = format!("Transform: PcsLifecycle\nMetadata: {{PcsLifecycle: {{{SOURCE}}}}}\n{sections}");
    let group = format!("G: {{Type: 'AWS::PCS::ComputeNodeGroup', Properties: {{{properties}}}}}");
    project.write("t.yaml", format!("{head}\nResources:\n  {group}\n  {resources}\n"));
    project.write("publish-manifest.yml", MANIFEST);
    project
}

fn running(sections: &str, actions: &str) -> Project {
    project(sections, &format!("NodeLifecycleActions: [{actions}]"), "")
}

fn check(project: &Project) -> Run {
    project.run("check t.yaml --format json")
}

/// What the summary names and why, apart from the bucket, which no run here reads.
fn unchecked(run: &Run) -> Vec<(String, String)> {
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let report = run.json();
    let items = report["summary"]["unchecked"].as_array().unwrap().iter().filter(|item| item["what"] != "the bucket");
    items.map(|item| (text(&item["what"]), text(&item["why"]))).collect()
}

/// Asserts that the summary names this, for a reason that starts with these words.
#[track_caller]
fn names(run: &Run, what: &str, why: &str) {
    assert!(unchecked(run).iter().any(|item| item.0 == what && item.1.starts_with(why)), "{what} ({why}): {run}");
}

/// Seventeen switches that are on, the condition `All` that they all are, and its opposite `Rare`.
fn seventeen_switches(more_parameters: &str) -> String {
    let each = |line: fn(usize) -> String| (0..17).map(line).collect::<Vec<_>>().join(", ");
    let parameters = each(|n| format!("P{n}: {{Type: String, Default: 'on'}}"));
    let conditions = each(|n| format!("C{n}: !Equals [!Ref P{n}, 'on']"));
    let all = each(|n| format!("!Condition C{n}"));
    format!(
        "Parameters: {{{parameters}, {more_parameters}}}\nConditions: {{{conditions}, All: !And [{all}], Rare: !Not [!Condition All]}}"
    )
}

#[test]
fn nothing_is_named_where_all_was_checked() {
    let run = check(&running("", "plain, later, {Script: mount, Arguments: [fs-1]}")).exits(0);
    assert_eq!(unchecked(&run), []);
}

#[test]
fn the_scripts_that_other_values_would_choose_are_named() {
    const WHY: &str = "its actions are chosen for one value";
    let project = running("Parameters: {Which: {Type: String, Default: plain}}", "{Script: !Ref Which}");
    names(&check(&project).exits(0), "`G` for other values of `Which`", WHY);
    assert_eq!(unchecked(&project.run("check t.yaml --format json --parameter Which=plain")), []);

    let passing = |value: &str, flags: &str| {
        let parent = format!(
            "Parameters: {{Env: {{Type: String, Default: dev}}}}
Conditions: {{IsProd: !Equals [!Ref Env, prod]}}
Resources:
  Child: {{Type: 'AWS::CloudFormation::Stack', Properties: {{TemplateURL: t.yaml, Parameters: {{Which: {value}}}}}}}"
        );
        project.write("parent.yaml", parent).run(&format!("check parent.yaml --format json {flags}")).exits(0)
    };
    names(&passing("!If [IsProd, gone, plain]", ""), "`G` for other values of `Env` in t.yaml", WHY);
    assert_eq!(unchecked(&passing("!If [IsProd, gone, plain]", "--parameter Env=dev")), []);
    assert_eq!(unchecked(&passing("plain", "")), []);
}

/// A project whose one native action, `a`, is at this location.
fn located(location: &str) -> Project {
    let sections = "Parameters:
  Env: {Type: String, Default: dev}
  File: {Type: String, Default: plain}
  Bucket: {Type: String, Default: example-hpc-assets}
Conditions: {IsProd: !Equals [!Ref Env, prod]}";
    let action = format!("{{Name: a, ScriptSource: {{ScriptLocation: {location}}}}}");
    project(sections, &format!("NodeLifecycleActions: {{Stages: {{NodeReady: [{action}]}}}}"), "")
}

#[test]
fn the_scripts_that_other_values_would_put_in_a_location_are_named() {
    for (location, parameter, value) in [
        ("!Sub ['s3://example-hpc-assets/boot/${F}', {F: !If [IsProd, gone.sh, plain.sh]}]", "Env", "dev"),
        ("!Join ['', [!If [IsProd, 'ftp://', 's3://'], example-hpc-assets/boot/plain.sh]]", "Env", "dev"),
        ("!Sub 's3://example-hpc-assets/boot/${File}.sh'", "File", "plain"),
        ("!Sub 's3://theirs/${File}.sh'", "File", "plain"),
    ] {
        let what = format!("the script of `a` for other values of `{parameter}`");
        let (with_source, without) = (located(location), located(location));
        without.edit("t.yaml", SOURCE, "");
        for project in [with_source, without] {
            names(&check(&project).exits(0), &what, "its location is checked for one value");
            let given = project.run(&format!("check t.yaml --format json --parameter {parameter}={value}"));
            assert!(unchecked(&given.exits(0)).iter().all(|item| item.0 != what), "{location}");
        }
    }
}

#[test]
fn a_parameter_that_only_names_the_folder_chooses_no_script() {
    for source in ["", "Source: !Sub 's3://${Bucket}/boot/'"] {
        let project = located("!Sub 's3://${Bucket}/boot/plain.sh'");
        assert_eq!(unchecked(&check(project.edit("t.yaml", SOURCE, source)).exits(0)), []);
    }
}

#[test]
fn a_script_that_no_manifest_lists_is_named() {
    let run = check(&running("", "'s3://theirs/a.sh'")).exits(0);
    names(&run, "the arguments of `a`", "no manifest");
    names(&run, "the `needs` of `a`", "no manifest");
    names(&run, "the text of `a`", "it is not among the local files");
}

#[test]
fn a_script_that_is_not_analysed_is_named() {
    let project = running("", "tool, fetch");
    let run = check(&project).exits(0);
    names(&run, "the text of `tool.py`", "it is not a shell script");
    names(&run, "the arguments of `tool`", "it is not known which");
    names(&run, "a download in `fetch.sh`", "too little of the URL");
    names(&project.run("check --format json"), "the text of `tool.py`", "it is not a shell script");
}

#[test]
fn the_macro_does_not_call_an_ignore_unused_that_check_needs() {
    for (script, rule) in [("mount", "argument-count"), ("later", "wrong-order")] {
        let action =
            format!("{{Name: a, ScriptSource: {{ScriptLocation: 's3://example-hpc-assets/boot/{script}.sh'}}}}");
        let project = project("", &format!("NodeLifecycleActions: {{Stages: {{NodeReady: [{action}]}}}}"), "");
        project.edit("t.yaml", SOURCE, &format!("Ignore: [{{Rule: {rule}, Reason: known}}]"));
        assert_eq!(check(&project).exits(0).faults(), [""; 0]);

        let elsewhere = Project::empty();
        elsewhere.write("event.json", project.run("event t.yaml").exits(0).stdout);
        let run = elsewhere.run("invoke event.json").exits(0).says("the arguments of `a`");
        assert!(!run.to_string().contains("unused-ignore"), "{run}");
    }
}

#[test]
fn a_value_that_is_only_known_at_deployment_is_named() {
    let stored = "Parameters: {Stored: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /a}}";
    for value in ["!GetAtt Disk.Id", "!ImportValue id", "!Ref Stored"] {
        let actions = format!(
            "{{Script: mount, Arguments: [{value}]}}, {{Script: greet, Arguments: [{value}], OnError: {value}}}"
        );
        let project =
            project(stored, &format!("NodeLifecycleActions: [{actions}]"), "Disk: {Type: 'AWS::EFS::FileSystem'}");
        let run = check(&project).exits(0);
        for what in ["the id of `mount`", "the who of `greet`", "the `OnError` of `greet`"] {
            names(&run, what, AT_DEPLOYMENT);
        }
    }
}

#[test]
fn a_stored_parameter_never_makes_the_macro_refuse_an_argument() {
    let long = "a".repeat(5_000);
    for (kind, arguments) in [("String", "[!Ref Stored]"), ("List<String>", "!Ref Stored")] {
        let declared = format!("Stored: {{Type: 'AWS::SSM::Parameter::Value<{kind}>', AllowedPattern: '/.+'}}");
        let project =
            running(&format!("Parameters: {{{declared}}}"), &format!("{{Script: mount, Arguments: {arguments}}}"));
        let mut event = project.run("event t.yaml --parameter Stored=/disks/home").exits(0).json();
        for sent in ["/disks/home", "fs-1", "", "a,b", &long] {
            event["templateParameterValues"]["Stored"] = sent.into();
            project.write("event.json", event.to_string());
            let run = project.run("invoke event.json").exits(0).says("of `mount`");
            assert_eq!(run.json()["status"], "success", "{run}");
        }
    }
}

#[test]
fn a_secret_that_has_constraints_is_named_if_it_was_given() {
    let project = running("Parameters: {Key: {Type: String, NoEcho: true, MinLength: 20}}", "plain");
    assert_eq!(unchecked(&check(&project)), []);
    let run = project.run("check t.yaml --format json --parameter Key=hunter2").exits(0);
    names(&run, "the value given for `Key`", "the value is secret");
    assert!(!run.stdout.contains("hunter2"), "{run}");
}

#[test]
fn a_node_role_that_cannot_be_checked_is_named() {
    let with = |profile: &str, role: &str, more: &str| {
        let properties = format!("IamInstanceProfileArn: {profile}, NodeLifecycleActions: [plain]");
        let profile = "Profile: {Type: 'AWS::IAM::InstanceProfile', Properties: {Roles: [!Ref Role]}}";
        let resources = format!("Role: {{Type: 'AWS::IAM::Role', Properties: {{{role}}}}}\n  {profile}\n  {more}");
        let run = check(&project("Parameters: {Names: {Type: CommaDelimitedList}}", &properties, &resources)).exits(0);
        assert_eq!(run.faults(), [""; 0], "{run}");
        run
    };
    let own = "!GetAtt Profile.Arn";
    let allowing = |rest: &str| {
        format!(
            "Policies: [{{PolicyDocument: {{Statement: {{Effect: Allow, Action: 's3:*', Resource: '*', {rest}}}}}}}]"
        )
    };
    assert_eq!(unchecked(&with(own, &allowing(""), "")), []);
    names(&with(own, &allowing("Condition: {Bool: {a: b}}"), ""), "the node role `Role`", "a statement has");
    names(&with(own, "ManagedPolicyArns: [!ImportValue p]", ""), "the node role `Role`", "some of its policies");
    names(&with("!ImportValue profile", "", ""), "the node role of `G`", "it is outside the template");
    for hidden in [
        "'Fn::Transform': {Name: 'AWS::Include'}",
        "'Fn::ForEach::P': [N, !Ref Names, {'P${N}': {Type: 'AWS::IAM::Policy'}}]",
    ] {
        names(&with(own, "", hidden), "the node role of `G`", "an include, or a loop");
    }
}

fn nesting(sections: &str, stack: &str) -> Project {
    project(sections, "NodeLifecycleActions: [plain]", &format!("S: {{{stack}}}"))
}

#[test]
fn a_nested_stack_that_was_not_followed_is_named() {
    let sections = "Conditions: {C: !Equals [!Ref 'AWS::Region', us-east-1]}";
    for (url, why) in [
        ("'https://theirs.s3.amazonaws.com/a.yaml'", "it is not known to be in"),
        ("'https://example-hpc-assets.s3.amazonaws.com/boot/a.yaml'", "the manifest does not publish"),
        ("!If [C, gone.yaml, child.yaml]", "its template cannot be read"),
        ("plain.sh", "its template cannot be read"),
        ("t.yaml", "the stacks nest without end"),
        ("[a]", "its location is not"),
    ] {
        let run = check(&nesting(
            sections,
            &format!("Type: 'AWS::CloudFormation::Stack', Properties: {{TemplateURL: {url}}}"),
        ));
        assert!(
            unchecked(&run).iter().any(|item| item.0.starts_with("the nested stack `S`") && item.1.starts_with(why)),
            "{run}"
        );
    }
    let application = "Type: 'AWS::Serverless::Application', Properties: {Location: {ApplicationId: a}}";
    names(&check(&nesting("", application)).exits(0), "the nested stack `S`", "its location is not");
    names(&check(&nesting("", "Type: 'AWS::CloudFormation::Stack'")), "the nested stack `S`", "it does not say");
}

#[test]
fn what_a_parent_passes_is_named_if_it_is_not_known() {
    let passing = |rest: &str| {
        let stack = format!("Type: 'AWS::CloudFormation::Stack', Properties: {{TemplateURL: child.yaml, {rest}}}");
        check(&nesting("", &stack)).exits(0)
    };
    let include = "'Fn::Transform': {Name: 'AWS::Include'}";
    names(&passing(&format!("Parameters: {{{include}}}")), "the parameters that `S` passes", "an include");
    names(&passing(include), "the parameters that `S` passes", "an include");
    names(&passing("Parameters: {P: !GetAtt G.Id}"), "what `S` passes as `P`", AT_DEPLOYMENT);
}

#[test]
fn an_undecided_question_about_an_action_is_a_warning() {
    let sections = seventeen_switches("Key: {Type: String, NoEcho: true}");
    let location = "ScriptLocation: 's3://example-hpc-assets/boot/plain.sh'";
    let source = format!("{location}, Checksum: !Join ['', [{}]]", "a".repeat(64));
    let pinned = format!("!If [Rare, {{Name: a, ScriptSource: {{{source}}}}}, !Ref 'AWS::NoValue']");
    for (actions, rule, what) in [
        ("{Script: later, If: Rare}", "wrong-order", "the `needs` of `later`"),
        ("plain, {Script: plain, If: Rare}", "duplicate-name", "the names in `G`"),
        ("{Script: greet, Arguments: [!Ref Key], If: Rare}", "secret-argument", "the arguments of `greet`"),
        ("{Script: plain, Name: !If [Rare, 'a/b', a]}", "invalid-action", "the `Name` of `a`"),
        (&pinned, "wrong-pin", "the pin of `a`"),
    ] {
        let run = check(&running(&sections, actions)).exits(0);
        assert_eq!(run.finding(rule).severity, "warning", "{run}");
        names(&run, what, INTRICATE);
    }
}

#[test]
fn an_undecided_question_about_a_nested_stack_is_a_warning() {
    for (properties, rule) in [
        ("TemplateURL: child.yaml", "missing-parameter"),
        ("TemplateURL: child.yaml, Parameters: {P: abc, Q: a}", "undeclared-parameter"),
        ("TemplateURL: child.yaml, Parameters: {P: a}", "pattern-mismatch"),
        ("TemplateURL: gone.yaml", "unknown-template"),
    ] {
        let stack = format!("Type: 'AWS::CloudFormation::Stack', Condition: Rare, Properties: {{{properties}}}");
        let run = check(&nesting(&seventeen_switches(""), &stack)).exits(0);
        assert_eq!(run.finding(rule).severity, "warning", "{run}");
        assert!(unchecked(&run).iter().any(|(_, why)| why.starts_with(INTRICATE)), "{run}");
    }
}

#[test]
fn a_wrong_value_in_this_deployment_is_an_error_however_many_conditions_hold() {
    let sections = seventeen_switches("Id: {Type: String, Default: nonsense}");
    let run = check(&running(&sections, "{Script: mount, Arguments: [!Ref Id], If: All}")).exits(1);
    assert_eq!(run.finding("argument-mismatch").severity, "error");
}

#[test]
fn a_stage_with_more_conditions_than_the_solver_takes_is_named() {
    let action = |n| {
        format!("!If [C{n}, {{Name: a{n}, ScriptSource: {{ScriptLocation: 's3://theirs/a.sh'}}}}, !Ref 'AWS::NoValue']")
    };
    let actions = (0..17).map(action).collect::<Vec<_>>().join(", ");
    let block = format!("NodeLifecycleActions: {{Stages: {{NodeReady: [{actions}]}}}}");
    let run = check(&project(&seventeen_switches(""), &block, "")).exits(0);
    assert!(unchecked(&run).iter().any(|(_, why)| why.starts_with(INTRICATE)), "{run}");
}

#[test]
fn a_check_of_a_manifest_with_no_template_says_that_it_read_none() {
    let project = running("", "misspelt");
    project.run("check").exits(0).says("any template (the manifest lists none");
    project.write("publish-manifest.yml", format!("{MANIFEST}  - {{source: child.yaml, key: child.yaml}}\n"));
    assert!(!project.run("check").exits(0).stdout.contains("any template"));
}

#[test]
fn actions_that_a_slip_hides_are_a_warning() {
    for resource in [
        "{Type: 'AWS::PCS::ComputeNodeGroup', Properties: {NodeLifeCycleActions: [plain]}}",
        "{Type: 'AWS::PCS::ComputeNodeGroup', Properties: {NodeLifecycleAction: [plain]}}",
        "{Type: 'AWS::PCS::ComputeNodeGroup', Properties: {Name: a}, NodeLifecycleActions: [plain]}",
        "{Type: 'AWS::PCS::ComputeNodegroup', Properties: {NodeLifecycleActions: [plain]}}",
    ] {
        assert_eq!(
            check(&project("", "", &format!("H: {resource}"))).exits(0).faults(),
            ["misspelt-actions"],
            "{resource}"
        );
    }
    let other = "H: {Type: 'Custom::NodeGroup', Properties: {NodeLifecycleActions: [plain]}}";
    assert_eq!(check(&project("", "", other)).faults(), [""; 0]);
}
