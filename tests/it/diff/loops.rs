//! Node groups and conditions that `Fn::ForEach` makes.

use super::{DRAINS, between, replacing};

const HEAD: &str = "
Transform: [PcsLifecycle, AWS::LanguageExtensions]
Metadata: {PcsLifecycle: {Source: 's3://example-hpc-assets/templates/aws-pcs/'}}
Parameters:
  Gpu: {Type: String, Default: 'false', AllowedValues: ['true', 'false']}
  CpuHome: {Type: String, Default: fs-11111111}
  GpuHome: {Type: String, Default: fs-11111111}
  Kinds: {Type: CommaDelimitedList}";

fn groups_for(collection: &str) -> String {
    format!(
        "{HEAD}
Resources:
  Fn::ForEach::Groups:
    - K
    - {collection}
    - G${{K}}:
        Type: AWS::PCS::ComputeNodeGroup
        Properties:
          NodeLifecycleActions:
            - mount-openzfs-home: [Ref: !Sub '${{K}}Home']
"
    )
}

#[test]
fn a_condition_that_a_loop_defines_is_followed() {
    let template = format!(
        "{HEAD}
Conditions:
  Fn::ForEach::Flags: [K, [Gpu], {{'Has${{K}}': !Equals [Ref: !Ref K, 'true']}}]
Resources:
  Compute:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions: [needrestart-guard, {{install-monitoring: [v1], If: HasGpu}}]
"
    );
    between(&template, &template, "").exits(0);
    between(&template, &template, "--new-parameter Gpu=true")
        .exits(1)
        .says(DRAINS)
        .says("`install-monitoring` is added");
}

#[test]
fn the_groups_of_a_loop_are_compared_one_by_one() {
    let template = groups_for("[Cpu, Gpu]");
    let run = between(&template, &template, "--new-parameter GpuHome=fs-22222222").exits(1);
    run.says("GCpu: does not drain").says("GGpu: drains");
    let run = replacing(&groups_for("[Cpu]"), "[Cpu]", "[Cpu, Gpu]").exits(0);
    assert_eq!(run.stdout, "GCpu: does not drain\nGGpu: is added\n");
}

#[test]
fn a_loop_that_is_not_unrolled_is_unknown_unless_nothing_about_it_differs() {
    let template = groups_for("!Ref Kinds");
    let unknown = "G${K}: cannot tell";
    between(&template, &template, "").exits(0).says("the rounds of `Fn::ForEach::Groups`");
    between(&template, &template, "--new-parameter GpuHome=fs-22222222").exits(1).says(unknown);
    replacing(&template, "}Home", "}Other").exits(1).says(unknown);
    between(&template, &template, "--new-parameter Kinds=Gpu").exits(1).says(unknown).says("GGpu: cannot tell");
    between(&template, &template, "--parameter Kinds=Gpu").exits(0).says("GGpu: does not drain");
}

#[test]
fn an_item_that_changes_under_the_same_logical_id_changes_what_is_read_from_its_resource() {
    let template = super::with_arguments("Parameters: {Names: {Type: CommaDelimitedList, Default: a-b}}", "!Ref Storeab").replace(
        "Resources:\n",
        "Resources:\n  Fn::ForEach::Stores: [K, !Ref Names, {'Store&{K}': {Type: 'AWS::S3::Bucket', Properties: {BucketName: !Ref K}}}]\n",
    );
    super::between(&template, &template, "").exits(0);
    super::between(&template, &template, "--new-parameter Names=ab").exits(1).says(DRAINS);
}
