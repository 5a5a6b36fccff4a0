//! How each side finds its nested stacks, and what is said of those that it cannot read.

use super::{diff, entry, twins};
use crate::support::minio::Minio;
use crate::support::project::Project;

const GROUP: &str = "
Parameters: {Image: {Type: String, Default: ami-1}}
Resources:
  Compute: {Type: 'AWS::PCS::ComputeNodeGroup', Properties: {Name: compute, AmiId: !Ref Image}}
";

fn parent(head: &str, stack: &str) -> String {
    format!("{head}\nResources:\n  Nodes: {{Type: 'AWS::CloudFormation::Stack', {stack}}}\n")
}

/// Both sides, each with this parent and with `GROUP` as child.yaml.
fn with_parent(template: &str) -> Project {
    let project = Project::empty();
    for side in ["old", "new"] {
        project.write(&format!("{side}/parent.yaml"), template).write(&format!("{side}/child.yaml"), GROUP);
    }
    project
}

#[test]
fn each_side_finds_a_published_child_through_its_own_manifest() {
    let project = twins();
    assert_eq!(diff(&project, "parent.yaml", "").exits(0).stdout, "Nodes/Compute: does not drain\n");
    diff(&project, "parent.yaml", "--parameter S3BucketName=a-copy").exits(0).says("for which the local file stood in");
    project.edit("new/parent.yaml", "DirectoryRole: client", "DirectoryRole: none");
    diff(&project, "parent.yaml", "").exits(1).says("Nodes/Compute: drains").says("`setup-directory` is removed");
}

#[test]
fn a_child_in_shorthand_is_expanded_with_what_its_parent_passes() {
    let project = twins();
    for side in ["old", "new"] {
        project.write(&format!("{side}/native.yaml"), project.read("old/shorthand.yaml"));
    }
    project.edit("new/scripts/mount-lustre-fsx.sh", "set -", "# Changed.\nset -");
    diff(&project, "parent.yaml", "").exits(0);
    project.edit("new/scripts/setup-directory.sh", "set -", "# Changed.\nset -");
    diff(&project, "parent.yaml", "").exits(1).says("`setup-directory`: the script's bytes change");
    project.edit("new/native.yaml", "- needrestart-guard", "- nothing");
    diff(&project, "parent.yaml", "").exits(2).says("unknown-script");
}

#[test]
fn a_childs_default_counts_only_where_its_parent_passes_nothing() {
    for (passed, code) in [("{}", 1), ("{Image: !Ref 'AWS::NoValue'}", 1), ("{Image: ami-1}", 0)] {
        let project =
            with_parent(&parent("", &format!("Properties: {{TemplateURL: child.yaml, Parameters: {passed}}}")));
        diff(project.edit("new/child.yaml", "ami-1", "ami-2"), "parent.yaml", "").exits(code);
    }
}

#[test]
fn a_value_that_a_child_takes_as_its_own_changes_with_what_is_passed() {
    let kinds =
        ["String, NoEcho: true", "'AWS::SSM::Parameter::Value<String>'", "String, MinLength: 1", "CommaDelimitedList"];
    for kind in kinds {
        let head = "Parameters: {Id: {Type: String}}";
        let project =
            with_parent(&parent(head, "Properties: {TemplateURL: child.yaml, Parameters: {Image: !Sub 'hush-${Id}'}}"));
        project.edit("old/child.yaml", "String", kind).edit("new/child.yaml", "String", kind);
        diff(&project, "parent.yaml", "").exits(0);
        let run = diff(project.edit("new/parent.yaml", "hush-", "shush-"), "parent.yaml", "").exits(1);
        assert_eq!(run.stdout.contains("hush"), !kind.contains("NoEcho"), "{run}");
    }
}

#[test]
fn a_stack_that_holds_no_group_or_is_not_created_gets_no_line() {
    let head = "Parameters: {Gpu: {Type: String, Default: 'no'}}\nConditions: {HasGpu: !Equals [!Ref Gpu, 'yes']}";
    let project = with_parent(&parent(head, "Condition: HasGpu, Properties: {TemplateURL: child.yaml}"));
    assert_eq!(diff(&project, "parent.yaml", "").exits(0).says("no node group was found").stdout, "");
    diff(&project, "parent.yaml", "").says("is not compared, and these parameters have their defaults: Gpu");
    assert!(!diff(&project, "parent.yaml", "--parameter Gpu=no").stderr.contains("defaults"));
    diff(&project, "parent.yaml", "--new-parameter Gpu=yes").exits(0).says("Nodes/Compute: is added");
    diff(&project, "parent.yaml", "--old-parameter Gpu=yes").exits(0).says("Nodes/Compute: is removed");
    for side in ["old", "new"] {
        project.write(&format!("{side}/child.yaml"), "Resources: {Vpc: {Type: 'AWS::EC2::VPC'}}");
    }
    assert_eq!(diff(&project, "parent.yaml", "--parameter Gpu=yes").exits(0).stdout, "");
}

#[test]
fn a_group_that_moves_into_a_nested_stack_is_replaced() {
    let project = with_parent(&parent("", "Properties: {TemplateURL: child.yaml}"));
    let run = project.run("diff old/child.yaml new/parent.yaml --format json").exits(1);
    assert_eq!(entry(&run, "Nodes/Compute")["verdict"], "replaced");
}

#[test]
fn a_child_that_cannot_be_read_is_no_pass() {
    let open = "Parameters: {P: {Type: String}}\nConditions: {C: !Equals [!Ref P, a]}";
    let cases = [
        ("TemplateURL: 'https://vendor.s3.amazonaws.com/nodes.yaml'", "there is no manifest"),
        ("TemplateURL: gone.yaml", "gone.yaml cannot be read"),
        ("TemplateURL: !If [C, child.yaml, parent.yaml]", "depends on P; give that a value"),
        ("Parameters: {}", "does not say where"),
    ];
    for (properties, why) in cases {
        let project = with_parent(&parent(open, &format!("Properties: {{{properties}}}")));
        diff(&project, "parent.yaml", "").exits(1).says("Nodes: cannot tell").says(why);
    }
    let project = with_parent(&parent("", "Properties: {TemplateURL: child.yaml}"));
    let run =
        diff(project.write("new/child.yaml", "password: hush"), "parent.yaml", "").exits(1).says("not read in NEW");
    assert!(!run.stdout.contains("is removed") && !run.stdout.contains("hush"), "{run}");
    let endless = with_parent(&parent("", "Properties: {TemplateURL: parent.yaml}"));
    diff(&endless, "parent.yaml", "").exits(1).says("past the limit of 100 levels");
}

#[test]
fn a_child_that_both_sides_read_from_one_file_is_named() {
    let project = with_parent(&parent("", "Properties: {TemplateURL: child.yaml}"));
    project.write("new/before.yaml", project.read("new/parent.yaml"));
    project.run("diff new/before.yaml new/parent.yaml").exits(0).says("both sides read child.yaml from the same place");
    assert!(!project.run("diff new/parent.yaml new/parent.yaml").exits(0).stderr.contains("same place"));
}

#[test]
fn only_the_new_side_reads_a_child_from_its_bucket() {
    let Some(minio) = Minio::shared() else { return };
    let (project, bucket) = (with_parent(&parent("", "Properties: {TemplateURL: child.yaml}")), minio.versioned());
    project.edit("new/parent.yaml", "child.yaml", &format!("'https://s3.amazonaws.com/{}/packaged.yaml'", bucket.name));
    let online = |sides: &str| project.cli(&format!("diff {sides} --online")).endpoint(&bucket.endpoint()).run();
    online("old/parent.yaml new/parent.yaml").exits(1).says("packaged.yaml does not exist");
    bucket.put("packaged.yaml", GROUP.replace("ami-1", "ami-2"));
    online("old/parent.yaml new/parent.yaml").exits(1).says("Nodes/Compute: drains");
    project.edit(
        "new/parent.yaml",
        "packaged.yaml",
        &format!("packaged.yaml?versionId={}", bucket.version_id("packaged.yaml").unwrap()),
    );
    bucket.put("packaged.yaml", GROUP);
    online("old/parent.yaml new/parent.yaml").exits(1).says("Nodes/Compute: drains");
    online("new/parent.yaml new/parent.yaml").exits(1).says("not read in OLD").says("--stack");
}

#[test]
fn the_stacks_of_a_loop_are_compared_one_by_one_if_its_items_are_known() {
    let project = with_parent(
        "
Transform: AWS::LanguageExtensions
Parameters: {Kinds: {Type: CommaDelimitedList}}
Resources:
  Fn::ForEach::Stacks:
    - K
    - !Ref Kinds
    - ${K}: {Type: 'AWS::CloudFormation::Stack', Properties: {TemplateURL: child.yaml, Parameters: {Image: !Ref K}}}",
    );
    let run = diff(&project, "parent.yaml", "--old-parameter Kinds=Cpu --new-parameter Kinds=Cpu,Gpu").exits(0);
    assert_eq!(run.stdout, "Cpu/Compute: does not drain\nGpu/Compute: is added\n");
    diff(&project, "parent.yaml", "").exits(0).says("the rounds of `Fn::ForEach::Stacks`");
    diff(project.edit("new/parent.yaml", "!Ref Kinds", "!Split [',', !ImportValue Kinds]"), "parent.yaml", "").exits(1);
    diff(&project, "parent.yaml", "").says("Fn::ForEach::Stacks: cannot tell");
}

#[test]
fn a_url_that_changes_is_no_pass_unless_the_manifest_is_known_to_publish_it() {
    let project = twins();
    diff(&project, "parent.yaml", "--new-parameter S3BucketName=vendor").exits(1).says("Nodes: cannot tell");
    for side in ["old", "new"] {
        let parent = format!("{side}/parent.yaml");
        project.edit(
            &parent,
            "Parameters:\n  ClusterId: {",
            "Parameters:\n  A: {Type: String}\n  B: {Type: String}\n  ClusterId: {",
        );
        project.edit(&parent, "${S3KeyPrefix}native", "${A}native");
    }
    diff(&project, "parent.yaml", "").exits(0).says("for which the local file stood in");
    diff(&project, "parent.yaml", "--old-parameter A=templates/aws-pcs/").exits(1).says("TemplateURL may change");
    diff(project.edit("new/parent.yaml", "${A}", "${B}"), "parent.yaml", "").exits(1).says("Nodes: cannot tell");
}

#[test]
fn an_export_that_the_update_changes_reaches_those_who_import_it() {
    let sibling = "  Images: {Type: 'AWS::CloudFormation::Stack', Properties: {TemplateURL: images.yaml}}";
    let nodes = parent("", "Properties: {TemplateURL: child.yaml, Parameters: {Image: !ImportValue gpu}}");
    let project = with_parent(&format!("{nodes}{sibling}"));
    let images =
        "Resources: {}\nOutputs: {A: {Value: ami-1, Export: {Name: gpu}}, B: {Value: ami-2, Export: {Name: cpu}}}";
    project.write("old/images.yaml", images).write("new/images.yaml", images.replace("ami-2", "ami-3"));
    diff(&project, "parent.yaml", "").exits(0).says("assumed unchanged: the export `gpu`");
    diff(project.edit("new/images.yaml", "ami-1", "ami-3"), "parent.yaml", "")
        .exits(1)
        .says("`Images/Outputs/A` may change it");
}
