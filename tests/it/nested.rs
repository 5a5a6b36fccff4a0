//! `check` through nested stacks.

use crate::support::cli::{Finding, Run};
use crate::support::project::Project;

const PARENT: &str = "parent.yaml";
const CHILD: &str = "native.yaml";
const URL: &str = "!Sub https://${S3BucketName}.s3.amazonaws.com/${S3KeyPrefix}native.yaml";
const TOKEN: &str = "Token: {Type: String, NoEcho: true}";
const HOME_PATTERN: &str = ", AllowedPattern: '^fs-[0-9a-f]{8,17}$'";

/// The acceptance project with these replacements in its parent.
fn parent(edits: &[(&str, &str)]) -> Project {
    let project = Project::acceptance();
    for (old, new) in edits {
        project.edit(PARENT, old, new);
    }
    project
}

/// The same, with one more parameter or condition, and one more value for the child.
fn passing(declared: &str, passed: &str) -> Project {
    let project = parent(&[("\nResources:", &format!("  {declared}\nResources:"))]);
    append(&project, PARENT, &format!("        {passed}\n"));
    project
}

/// The child has the action that takes an `ExporterImage` only with monitoring on.
fn passing_an_image(declared: &str, image: &str) -> Project {
    passing(declared, &format!("DeployMonitoring: 'true'\n        ExporterImage: {image}"))
}

fn append(project: &Project, file: &str, text: &str) {
    project.write(file, project.read(file) + text);
}

fn check(project: &Project) -> Run {
    project.run("check parent.yaml --format json")
}

#[track_caller]
fn is_clean(project: &Project) -> Run {
    let run = check(project).exits(0);
    assert!(run.faults().is_empty(), "{run}");
    run
}

/// The one error or warning, which must be of this rule and on the parent's line with this text.
#[track_caller]
fn only(project: &Project, rule: &str, line: &str) -> Finding {
    let run = check(project);
    assert_eq!(run.faults(), [rule], "{run}");
    let finding = run.finding(rule);
    assert_eq!(finding.file.as_deref(), Some(PARENT), "{run}");
    assert!(project.read(PARENT).lines().nth(finding.line.unwrap() - 1).unwrap().contains(line), "{run}");
    finding
}

fn stack(name: &str, url: &str, rest: &str) -> String {
    format!("  {name}: {{Type: 'AWS::CloudFormation::Stack', Properties: {{TemplateURL: {url}, {rest}}}}}\n")
}

#[test]
fn a_name_that_the_child_lacks_gets_a_suggestion() {
    let finding = only(&passing("", "LustreID: ''"), "undeclared-parameter", "LustreID");
    assert_eq!(finding.help.unwrap(), "did you mean `LustreId`?");
    is_clean(&passing("", "Bogus: !Ref AWS::NoValue"));
}

#[test]
fn a_required_value_that_one_branch_leaves_out_is_a_warning() {
    let project = passing("Flag: {Type: String, Default: a}\nConditions: {IsA: !Equals [!Ref Flag, a]}", "");
    project.edit(PARENT, "!Ref ClusterId", "!If [IsA, x, !Ref AWS::NoValue]");
    assert_eq!(only(&project, "missing-parameter", "ClusterId: !If").severity, "warning");
    project.run("check parent.yaml --parameter Flag=b").exits(1).says("error[missing-parameter]");
    append(&project, PARENT, "    Condition: IsA\n");
    is_clean(&project);
}

#[test]
fn a_refused_value_is_one_error() {
    for passed in ["LustreId: nonsense", "DeployMonitoring: maybe", "LustreId: !Ref Given"] {
        only(&passing("Given: {Type: String, Default: nonsense}", passed), "pattern-mismatch", passed);
    }
}

#[test]
fn the_remedy_for_a_looser_parent_works() {
    let project = parent(&[(HOME_PATTERN, "")]);
    let finding = only(&project, "parent-looser", "HomeId: !Ref");
    assert_eq!(finding.help.unwrap(), "give `ClusterHomeId` AllowedPattern: '^fs-[0-9a-f]{8,17}$'");

    let project = passing("Watch: {Type: String, Default: 'false'}", "DeployMonitoring: !Ref Watch");
    let help = only(&project, "parent-looser", "!Ref Watch").help.unwrap();
    project.edit(PARENT, "Default: 'false'", help.strip_prefix("give `Watch` ").unwrap());
    is_clean(&project);
}

#[test]
fn ranges_are_compared_and_types_alone_are_not() {
    let project = passing("Count: {Type: Number, MinValue: 1, MaxValue: 9}", "Count: !Ref Count");
    project.edit(CHILD, "Parameters:\n", "Parameters:\n  Count: {Type: Number, MinValue: 1, MaxValue: 8}\n");
    assert!(only(&project, "parent-looser", "!Ref Count").message.contains(r#"can pass "9""#));
    project.edit(PARENT, "MaxValue: 9", "MaxValue: 8").edit(PARENT, "'AWS::EC2::Subnet::Id'", "String");
    is_clean(&project);
}

#[test]
fn a_name_that_must_exist_in_the_account_gets_no_made_up_example() {
    is_clean(&passing("Key: {Type: 'AWS::EC2::KeyPair::KeyName'}", "LustreMountName: !Ref Key"));
    only(&passing("Key: {Type: String}", "LustreMountName: !Ref Key"), "parent-looser", "!Ref Key");
}

#[test]
fn rules_can_make_a_parent_strict_enough() {
    let rules = "Rules: {R: {Assertions: [{Assert: !Not [!Equals [!Ref ClusterHomeId, '']]}]}}\nResources:";
    let project = parent(&[("'^fs-", "'^$|^fs-")]);
    only(&project, "parent-looser", "HomeId: !Ref");
    is_clean(project.edit(PARENT, "Resources:", rules));
}

#[test]
fn a_value_reaches_the_script_and_counts_only_where_the_stack_is_created() {
    let project = passing("Flag: {Type: String, AllowedValues: [a, b]}\nConditions: {IsA: !Equals [!Ref Flag, a]}", "");
    project.edit(CHILD, HOME_PATTERN, "").edit(PARENT, "!Ref ClusterHomeId", "!If [IsA, !Ref ClusterHomeId, home]");
    let finding = only(&project, "argument-mismatch", "HomeId: !If");
    assert!(finding.message.starts_with("in the stack `Nodes`, `mount-openzfs-home`"), "{}", finding.message);
    project.run("check parent.yaml").says("native.yaml:");
    append(&project, PARENT, "    Condition: IsA\n");
    is_clean(&project);
}

#[test]
fn a_secret_stays_secret_in_the_child() {
    for passed in ["!Ref Token", "!Sub 'x${Token}'"] {
        let project = passing_an_image(TOKEN, passed);
        let run = project.run("check parent.yaml --format json --parameter Token=hunter2").exits(1);
        assert_eq!(run.faults(), ["secret-argument"], "{run}");
        assert!(!run.stdout.contains("hunter2"), "{run}");
    }
    is_clean(&passing(TOKEN, "ExporterImage: !Ref Token"));
}

#[test]
fn values_are_carried_through_every_level() {
    let project = passing_an_image("Image: {Type: String}", "!Ref Image");
    let given = "Parameters: {ClusterId: a, SubnetId: b, ProfileArn: c, ClusterHomeId: fs-11111111, Image: !Ref Token}";
    project.write("top.yaml", format!("Parameters: {{{TOKEN}}}\nResources:\n{}", stack("All", PARENT, given)));
    let run = project.run("check top.yaml --format json").exits(1);
    assert_eq!(run.faults(), ["secret-argument"], "{run}");
    assert_eq!(run.finding("secret-argument").file.unwrap(), "top.yaml");
}

#[test]
fn either_template_can_ignore_a_finding() {
    let ignore = "Metadata: {PcsLifecycle: {Ignore: [{Rule: secret-argument, Reason: known}]}}\nResources:";
    for file in [PARENT, CHILD] {
        let project = passing_an_image(TOKEN, "!Ref Token");
        is_clean(project.edit(file, "\nResources:", &format!("\n{ignore}")));
    }
}

#[test]
fn a_childs_own_fault_is_said_once() {
    let project = Project::acceptance();
    let first = project.read(PARENT).split_once("  Nodes:").unwrap().1.to_owned();
    append(&project, PARENT, &format!("  More:{first}"));
    project.edit(CHILD, "guard.sh", "gaurd.sh");
    only(&project, "unknown-script", "Nodes:");
    for command in ["check --format json", "check parent.yaml native.yaml --format json"] {
        let run = project.run(command).exits(1);
        assert_eq!(run.faults(), ["unknown-script"], "{run}");
        assert_eq!(run.finding("unknown-script").file.unwrap(), CHILD);
    }
}

#[test]
fn only_a_parameter_that_names_a_place_must_be_forwarded() {
    only(&parent(&[("        S3KeyPrefix: !Ref S3KeyPrefix\n", "")]), "source-not-forwarded", "Parameters:");
    only(
        &parent(&[("        S3BucketName: !Ref S3BucketName\n", ""), (URL, CHILD)]),
        "source-not-forwarded",
        "Parameters:",
    );
    is_clean(&passing("LustreMountName: {Type: String, Default: fsx}", ""));
}

#[test]
fn another_default_is_a_note() {
    let project = passing("Name: {Type: String, Default: b, AllowedPattern: '[a-z]+'}", "LustreMountName: !Ref Name");
    assert!(is_clean(&project).finding("default-drift").message.contains(r#"`Name` defaults to "b""#));
}

#[test]
fn a_child_is_found_though_parts_of_its_url_are_not_known() {
    for edit in [
        (".s3.amazonaws.com", ".s3.${AWS::Region}.${AWS::URLSuffix}"),
        (", Default: example-hpc-assets", ""),
        ("Default: example-hpc-assets", "Default: a-copy"),
        (URL, "./native.yaml"),
    ] {
        let project = parent(&[edit, ("DirectoryRole:", "Bogus:")]);
        only(&project, "undeclared-parameter", "Bogus");
    }
}

#[test]
fn a_child_that_is_not_found_is_reported() {
    let finding = only(&parent(&[("native.yaml", "natve.yaml")]), "unknown-template", "TemplateURL");
    assert!(finding.severity == "error" && finding.help.unwrap().contains("aws-pcs/native.yaml"));
    only(&parent(&[(URL, "gone.yaml")]), "unknown-template", "TemplateURL");
    only(&parent(&[(URL, "scripts/ldap-add-user.sh")]), "invalid-template", "TemplateURL");

    let elsewhere = parent(&[(URL, "https://theirs.s3.amazonaws.com/native.yaml")]);
    assert!(is_clean(&elsewhere).finding("unknown-template").message.contains("was not checked"));

    let branch = format!("!If [IsLocal, gone.yaml, !Sub '{}']", &URL["!Sub ".len()..]);
    let condition = "Conditions: {IsLocal: !Equals [!Ref S3BucketName, local]}\nResources:";
    let run = is_clean(&parent(&[(URL, &branch), ("Resources:", condition)]));
    assert!(!run.stdout.contains("unknown-template"), "{run}");
}

#[test]
fn a_child_must_not_be_obsolete() {
    let project = parent(&[("native.yaml", "old.yaml")]);
    let manifest = project.read("publish-manifest.yml").replace("obsolete_keys: []\n", "");
    project.write("publish-manifest.yml", format!("obsolete_keys: [aws-pcs/old.yaml]\n{manifest}"));
    only(&project, "obsolete-key-in-use", "TemplateURL");
}

#[test]
fn a_cycle_is_named_and_a_recursion_that_ends_is_none() {
    let project = Project::empty();
    project.write(PARENT, format!("Resources:\n{}", stack("A", "b.yaml", "")));
    project.write("b.yaml", format!("Resources:\n{}", stack("B", PARENT, "")));
    assert!(only(&project, "invalid-template", "b.yaml").message.ends_with("parent.yaml -> b.yaml -> parent.yaml"));

    let head = "Parameters: {Level: {Type: String, Default: top}}\nConditions: {IsTop: !Equals [!Ref Level, top]}";
    let itself = stack("A", PARENT, "Parameters: {Level: inner}").replace("{Type:", "{Condition: IsTop, Type:");
    is_clean(project.write(PARENT, format!("{head}\nResources:\n{itself}")));
}

#[test]
fn stacks_that_fan_out_or_go_deep_meet_a_limit() {
    for (levels, width, limit) in [(30, 10, "500 stacks"), (150, 1, "100 levels")] {
        let project = Project::empty();
        let head = "Parameters: {P: {Type: String}}\nConditions: {C: !Equals [!Ref AWS::StackName, x]}\nResources:\n";
        for level in 0..levels {
            let next = |n| {
                stack(
                    &format!("S{n}"),
                    &format!("{}.yaml", level + 1),
                    "Parameters: {P: !If [C, !Ref P, !Sub '${P}${P}']}",
                )
            };
            project.write(&format!("{level}.yaml"), format!("{head}{}", (0..width).map(next).collect::<String>()));
        }
        project.write(&format!("{levels}.yaml"), format!("{head}  Topic: {{Type: 'AWS::SNS::Topic'}}\n"));
        let run = project.run("check 0.yaml --format json").exits(1);
        assert!(run.finding("limit-exceeded").message.contains(limit), "{run}");
    }
}

#[test]
fn expanding_does_not_follow_children() {
    parent(&[(URL, "gone.yaml")]).run("expand parent.yaml").exits(0);
}

/// A parent with one stack, and a child that needs a value for `P`.
fn one_stack(kind: &str, properties: &str) -> Project {
    let project = Project::empty();
    let head = "Parameters: {Flag: {Type: String, Default: a}}\nConditions: {IsA: !Equals [!Ref Flag, a]}";
    project.write(PARENT, format!("{head}\nResources:\n  App:\n    Type: {kind}\n    Properties: {properties}\n"));
    project.write("child.yaml", "Parameters: {P: {Type: String}}\nResources: {T: {Type: 'AWS::SNS::Topic'}}\n");
    project
}

#[test]
fn a_serverless_application_is_followed_like_a_stack() {
    let application = |properties| one_stack("AWS::Serverless::Application", properties);
    only(&application("{Location: child.yaml}"), "missing-parameter", "App:");
    only(&application("{Location: child.yaml, Parameters: {P: a, Q: b}}"), "undeclared-parameter", "Q: b");
    is_clean(&application("{Location: child.yaml, Parameters: {P: a}}"));
}

#[test]
fn the_location_of_an_application_is_no_mention_of_a_script() {
    let url = "s3://example-hpc-assets/templates/aws-pcs/scripts/gone.sh";
    for (properties, rule) in [
        (format!("Location: '{url}'"), "unknown-template"),
        (format!("Location: {{ApplicationId: a}}, Parameters: {{Location: '{url}'}}"), "unknown-script"),
    ] {
        let project = Project::acceptance();
        let application = format!("App: {{Type: 'AWS::Serverless::Application', Properties: {{{properties}}}}}");
        only(project.write(PARENT, format!("Resources:\n  {application}\n")), rule, "gone.sh");
    }
}

#[test]
fn properties_under_a_condition_are_checked_in_each_branch() {
    let with = |otherwise: &str| {
        let then = "{TemplateURL: child.yaml, Parameters: {P: a}}";
        one_stack("AWS::CloudFormation::Stack", &format!("!If [IsA, {then}, {{TemplateURL: child.yaml, {otherwise}}}]"))
    };
    is_clean(&with("Parameters: {P: b}"));
    only(&with("Parameters: {P: b, Q: c}"), "undeclared-parameter", "Q: c");
    assert_eq!(only(&with(""), "missing-parameter", "!If").severity, "warning");
}
