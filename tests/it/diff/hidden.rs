//! Includes, other transforms and modules, which only CloudFormation can read.

use super::{STAYS, UNKNOWN, between, diff, replacing, with_arguments};
use crate::support::project::Project;

const INCLUDE: &str = "Fn::Transform: {Name: AWS::Include, Parameters: {Location: s3://snippets/v1.yaml}}";
const PARAMETER: &str = "Parameters: {P: {Type: String, Default: one}}";

fn plain() -> String {
    with_arguments(PARAMETER, "x")
}

/// A template for each place where an include can bear on a group's actions.
fn with_includes() -> Vec<String> {
    let before = |line: &str, indent: &str| plain().replace(line, &format!("{indent}{INCLUDE}\n{line}"));
    vec![
        before("      NodeLifecycleActions:", "      "),
        before("    Properties:", "    "),
        before("  Compute:", "  "),
        before("Resources:", ""),
        format!("{PARAMETER}\nResources: {{Compute: {{Type: AWS::PCS::ComputeNodeGroup, Properties: {{{INCLUDE}}}}}}}"),
        format!("{PARAMETER}\nResources: {{Compute: {{{INCLUDE}}}}}"),
        with_arguments(PARAMETER, &format!("{{{INCLUDE}}}")),
        with_arguments(&format!("{PARAMETER}\nConditions: {{{INCLUDE}}}"), "!If [C, a, b]"),
        with_arguments(&format!("{PARAMETER}\nConditions: {{C: {{{INCLUDE}}}}}"), "!If [C, a, b]"),
    ]
}

#[test]
fn an_include_is_assumed_unchanged_until_its_location_or_a_value_that_it_may_use_changes() {
    for template in with_includes() {
        between(&template, &template, "").exits(0).says("assumed unchanged: what `Fn::Transform`");
        replacing(&template, "v1.yaml", "v2.yaml").exits(1).says(": cannot tell");
        between(&template, &template, "--new-parameter P=two").exits(1).says(": cannot tell");
    }
}

#[test]
fn an_included_mapping_may_change_with_its_location_alone() {
    for mappings in [format!("{{{INCLUDE}}}"), format!("{{M: {{{INCLUDE}}}}}")] {
        let template = with_arguments(&format!("{PARAMETER}\nMappings: {mappings}"), "!FindInMap [M, k, v]");
        between(&template, &template, "--new-parameter P=two").exits(0).says("assumed unchanged: what `Fn::Transform`");
        replacing(&template, "v1.yaml", "v2.yaml").exits(1).says(UNKNOWN);
    }
}

#[test]
fn an_include_that_no_action_can_depend_on_does_not_count() {
    replacing(&format!("{}Outputs: {{{INCLUDE}}}", plain()), "v1.yaml", "v2.yaml").exits(0).says(STAYS);
    replacing(&format!("{}Mappings: {{{INCLUDE}}}", plain()), "v1.yaml", "v2.yaml").exits(0).says(STAYS);
}

#[test]
fn a_group_that_moves_out_of_sight_is_not_taken_for_removed() {
    for resources in [INCLUDE, "Fleet: {Type: Acme::Hpc::Fleet::MODULE}"] {
        let hidden = format!("Resources: {{{resources}}}");
        between(&plain(), &hidden, "").exits(1).says(UNKNOWN);
        between(&hidden, &plain(), "").exits(1).says(UNKNOWN);
    }
}

#[test]
fn a_module_is_assumed_unchanged_until_its_properties_change() {
    let template = format!("{}  Fleet: {{Type: Acme::Hpc::Fleet::MODULE, Properties: {{Size: !Ref P}}}}", plain());
    between(&template, &template, "").exits(0).says("assumed unchanged: the module `Fleet`");
    between(&template, &template, "--new-parameter P=two").exits(1).says("Fleet: cannot tell").says(STAYS);
    let using_it = template.replace("[x]", "[!Ref FleetStorage]");
    between(&using_it, &using_it, "").exits(0);
    between(&using_it, &using_it, "--new-parameter P=two").exits(1).says(UNKNOWN);
}

#[test]
fn another_macro_may_change_any_group() {
    let template = format!("Transform: Acme\n{}", plain());
    between(&template, &template, "").exits(0).says("assumed unchanged: what the transform `Acme` makes");
    between(&plain(), &template, "").exits(1).says(UNKNOWN).says("`Acme`");
    between(&plain(), &template.replace("Acme", "AWS::LanguageExtensions"), "").exits(0).says(STAYS);
}

#[test]
fn a_macro_beside_a_value_may_change_it() {
    let mappings = "Mappings: {M: {k: {v: a, 'Fn::Transform': {Name: Rewrite, Parameters: {Mode: one}}}}}";
    let template = with_arguments(mappings, "!FindInMap [M, k, v]");
    between(&template, &template, "").exits(0).says("assumed unchanged: what `Fn::Transform` adds to Mappings/M/k");
    replacing(&template, "one", "two").exits(1).says(UNKNOWN);
}

#[test]
fn another_macro_may_act_on_any_edit_of_what_it_is_sent() {
    let call = "Fn::Transform: {Name: Acme}";
    let before = |line: &str, indent: &str| plain().replace(line, &format!("{indent}{call}\n{line}"));
    let templates = [
        format!("Transform: Acme\n{}", plain()),
        before("Resources:", ""),
        before("  Compute:", "  "),
        before("    Properties:", "    "),
    ];
    for template in templates.map(|template| template.replace("    Type: AWS::PCS", "    Count: 4\n    Type: AWS::PCS"))
    {
        between(&template, &template, "").exits(0);
        replacing(&template, "Count: 4", "Count: 2").exits(1).says(": cannot tell");
    }
}

#[test]
fn an_include_may_use_any_resource() {
    let template = format!("{}  Key: {{Type: 'AWS::EC2::KeyPair', Properties: {{KeyName: a}}}}\n  {INCLUDE}", plain());
    replacing(&template, "KeyName: a", "KeyName: b").exits(1).says("Fn::Transform: cannot tell");
}

#[test]
fn an_edit_of_an_included_file_is_a_change() {
    let (project, template) = (Project::empty(), format!("{}  {}", plain(), INCLUDE.replace("s3://", "")));
    for side in ["old", "new"] {
        project.write(&format!("{side}/t.yaml"), &template).write(&format!("{side}/snippets/v1.yaml"), "A: 1");
    }
    diff(&project, "t.yaml", "").exits(0);
    diff(project.write("new/snippets/v1.yaml", "A: 2"), "t.yaml", "").exits(1).says("Fn::Transform: cannot tell");
}

#[test]
fn a_stack_set_or_a_provisioned_product_may_hold_groups() {
    for kind in ["AWS::CloudFormation::StackSet", "AWS::ServiceCatalog::CloudFormationProvisionedProduct"] {
        let template = format!("{}  Fleets: {{Type: '{kind}', Properties: {{Version: v1}}}}", plain());
        between(&template, &template, "").exits(0).says("assumed unchanged: what `Fleets` deploys");
        replacing(&template, "v1", "v2").exits(1).says("Fleets: cannot tell").says(STAYS);
    }
}
