//! Updates that reach a group through its launch template, its cluster and other resources. Each is tried in one
//! template, and again with the same resources spread over nested stacks.

use super::{DRAINS, STAYS, UNKNOWN, between, entry, replacing};
use crate::support::project::Project;

const PARAMETERS: &str = "
Parameters:
  Size: {Type: String, Default: SMALL}
  Cidr: {Type: String, Default: 10.0.0.0/24}
  Greeting: {Type: String, Default: hello}
  Most: {Type: Number, Default: 8}
  Unused: {Type: String, Default: one}
";

const NETWORK: &str = "
  Subnet: {Type: 'AWS::EC2::Subnet', Properties: {VpcId: vpc-1, CidrBlock: !Ref Cidr, MapPublicIpOnLaunch: false}}
  Firewall:
    Type: AWS::EC2::SecurityGroup
    Properties: {GroupDescription: nodes, SecurityGroupIngress: [{IpProtocol: tcp, FromPort: 22}]}
  Home: {Type: 'AWS::FSx::FileSystem', Properties: {StorageCapacity: 64, OpenZFSConfiguration: {ThroughputCapacity: 160, DeploymentType: SINGLE_AZ_1}}}
  Cluster:
    Type: AWS::PCS::Cluster
    Properties:
      Size: !Ref Size
      Scheduler: {Type: SLURM, Version: '25.05'}
      Networking: {SubnetIds: [!Ref Subnet]}
      Tags: {Team: hpc}
";

const NODES: &str = "
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateName: nodes
      VersionDescription: first
      LaunchTemplateData:
        SecurityGroupIds: [!Ref Firewall]
        MetadataOptions: {HttpTokens: required}
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash
            echo ${Greeting}
            mount ${Home} /home
  Compute:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      Name: compute
      ClusterId: !Ref Cluster
      ScalingConfiguration: {MinInstanceCount: 0, MaxInstanceCount: !Ref Most}
      CustomLaunchTemplate: {TemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
";

fn flat() -> String {
    format!("{PARAMETERS}Resources:{NETWORK}{NODES}")
}

/// The group is two levels down, and comes before the stack whose outputs it uses.
fn nested() -> [(&'static str, String); 4] {
    let own = "Size: !Ref Size, Cidr: !Ref Cidr, Greeting: !Ref Greeting, Most: !Ref Most, Unused: !Ref Unused";
    let ids = ["Cluster", "Firewall", "Home"];
    let each = |line: &dyn Fn(&str) -> String| ids.map(line).concat();
    let declared = format!("{PARAMETERS}{}", each(&|id| format!("  {id}: {{Type: String}}\n")));
    let stack = |name: &str, file: &str, more: String| {
        format!(
            "  {name}: {{Type: 'AWS::CloudFormation::Stack', Properties: {{TemplateURL: {file}, Parameters: {{{own}{more}}}}}}}\n"
        )
    };
    let fleet = stack("Fleet", "parts/fleet.yaml", each(&|id| format!(", {id}: !GetAtt Network.Outputs.{id}")));
    let nodes = stack("Nodes", "nodes.yaml", each(&|id| format!(", {id}: !Ref {id}")));
    let outputs = each(&|id| format!("  {id}: {{Value: !Ref {id}}}\n"));
    [
        ("root.yaml", format!("{PARAMETERS}Resources:\n{fleet}{}", stack("Network", "network.yaml", String::new()))),
        ("network.yaml", format!("{PARAMETERS}Resources:{NETWORK}Outputs:\n{outputs}")),
        ("parts/fleet.yaml", format!("{declared}Resources:\n{nodes}")),
        ("parts/nodes.yaml", format!("{declared}Resources:{NODES}")),
    ]
}

/// Checks the verdict, and a text in the output, when one text of the templates is replaced.
#[track_caller]
fn assert_edit((old, new): (&str, &str), flags: &str, verdict: &str, says: &str) {
    assert!(flat().contains(old), "the template does not hold {old:?}");
    for (files, group) in [(vec![("root.yaml", flat())], "Compute"), (nested().to_vec(), "Fleet/Nodes/Compute")] {
        let project = Project::empty();
        for (file, text) in files {
            project.write(&format!("old/{file}"), &text).write(&format!("new/{file}"), text.replace(old, new));
        }
        let run = project.run(&format!("diff old/root.yaml new/root.yaml --format json {flags}"));
        assert_eq!(entry(&run, group)["verdict"], verdict, "{run}");
        assert_eq!(run.json()["groups"].as_array().unwrap().len(), 1, "{run}");
        run.exits(i32::from(verdict != "unchanged")).says(says);
    }
}

const NO_EDIT: (&str, &str) = ("", "");

#[test]
fn an_edit_of_the_launch_template_drains_a_group_that_follows_its_latest_version() {
    assert_edit(("echo ", "printf "), "", "drains", "UserData changes at line 2, from `echo hello` to `printf hello`");
    assert_edit(NO_EDIT, "--new-parameter Greeting=bye", "drains", "gets a new version");
    assert_edit(("required", "optional"), "", "drains", "MetadataOptions.HttpTokens changes from required to optional");
    assert_edit(("Name: nodes", "Name: workers"), "", "drains", "is replaced: LaunchTemplateName changes");
    assert_edit(("first", "second"), "", "unknown", "may get a new version");
    assert_edit(("Launch.", "Launch2."), "", "unknown", "CustomLaunchTemplate.Version");
}

#[test]
fn an_edit_of_the_launch_template_does_not_reach_a_fixed_version() {
    let edit =
        |version: &str| replacing(&flat().replace("!GetAtt Launch.LatestVersionNumber", version), "echo ", "printf ");
    edit("'3'").exits(0).says(STAYS).says("note: the group stays on version 3, although the launch template");
    edit("!GetAtt Launch.DefaultVersionNumber").exits(0).says("stays on the default version");
    edit("$Latest").exits(1).says(UNKNOWN).says("`$Latest`");
    edit("!ImportValue Version").exits(1).says(UNKNOWN);
    edit("!Sub '${Launch.LatestVersionNumber}'").exits(1).says(DRAINS);
}

#[test]
fn a_cluster_that_is_replaced_takes_its_groups_with_it() {
    assert_edit(NO_EDIT, "--new-parameter Size=LARGE", "replaced", "Size changes from SMALL to LARGE");
    assert_edit(NO_EDIT, "--new-parameter Cidr=10.0.1.0/24", "replaced", "is replaced: CidrBlock changes");
    assert_edit(("Team: hpc", "Team: ml"), "", "unchanged", "the cluster's Tags.Team changes from hpc to ml");
    assert_edit(("25.05", "25.11"), "", "unchanged", "new nodes need an AMI with that version");
    assert_edit(("Tags: {Team: hpc}", "Federation: on"), "", "unknown", "Federation");
}

#[test]
fn a_group_may_give_its_cluster_by_name() {
    let template =
        flat().replace("!Ref Cluster", "!Ref Unused").replace("Size: !Ref", "Name: !Ref Unused\n      Size: !Ref");
    between(&template, &template, "").exits(0);
    between(&template, &template, "--new-parameter Size=LARGE").exits(1).says("Compute: is replaced");
    replacing(&template, "Team: hpc", "Team: ml").exits(0).says("the cluster's Tags");
}

#[test]
fn a_resource_under_a_new_logical_id_is_a_new_resource() {
    let renamed =
        |name: &str| flat().replace(&format!("  {name}:"), "  Other:").replace(&format!("!Ref {name}"), "!Ref Other");
    between(&flat(), &renamed("Cluster"), "").exits(1).says("Compute: is replaced").says("the cluster `Other` is new");
    between(&flat(), &renamed("Firewall"), "").exits(1).says(DRAINS);
    let run = between(&flat(), &renamed("Compute"), "").exits(1).says("the place of `Compute`");
    assert!(run.stdout.starts_with("Other: is replaced\n") && !run.stdout.contains("is removed"), "{run}");
    let other_name = renamed("Compute").replace("Name: compute", "Name: other");
    between(&flat(), &other_name, "").exits(0).says("Other: is added").says("is deleted: its nodes end");
    let retained = flat().replace("  Compute:\n", "  Compute:\n    DeletionPolicy: Retain\n");
    between(&retained, &other_name, "").exits(0).says("keeps its nodes running");
}

#[test]
fn a_resource_that_changes_in_place_keeps_its_id() {
    assert_edit(NO_EDIT, "", "unchanged", r#""assumed": []"#);
    assert_edit(NO_EDIT, "--new-parameter Unused=two", "unchanged", r#""remarks": []"#);
    for edit in [("FromPort: 22", "FromPort: 23"), ("Capacity: 64", "Capacity: 128"), ("Launch: false", "Launch: true")]
    {
        assert_edit(edit, "", "unchanged", r#""remarks": []"#);
    }
    assert_edit(("Description: nodes", "Description: all"), "", "drains", "is replaced: GroupDescription changes");
    assert_edit(("Capacity: 160", "Capacity: 320"), "", "unchanged", r#""remarks": []"#);
    assert_edit(("SINGLE_AZ_1", "SINGLE_AZ_2"), "", "unknown", "is edited: OpenZFSConfiguration.DeploymentType");
}

#[test]
fn a_lower_maximum_loses_nodes() {
    assert_edit(NO_EDIT, "--new-parameter Most=4", "shrinks", "goes down from 8 to 4");
    assert_edit(NO_EDIT, "--new-parameter Most=16", "unchanged", "MaxInstanceCount changes from 8 to 16");
}

#[test]
fn user_data_is_compared_around_dynamic_references_and_many_conditions() {
    let with_secret = flat().replace("echo ${Greeting}", "echo ${Greeting} {{resolve:secretsmanager:${Unused}}}");
    between(&with_secret, &with_secret, "").exits(0).says("rests on `one` in Secrets Manager");
    between(&with_secret, &with_secret, "--new-parameter Unused=two").exits(1).says(UNKNOWN);
    replacing(&with_secret, "/home", "/shared").exits(1).says(DRAINS).says("at line 3");

    let choices = "!If [Big, a, b], ".repeat(10);
    let start = flat().find("Fn::Base64").unwrap();
    let joined = format!(
        "{}Fn::Base64: !Join ['', [{choices}!Ref Home, end]]\n{}Conditions: {{Big: !Equals [!Ref Size, LARGE]}}",
        &flat()[..start],
        &flat()[flat().find("  Compute:").unwrap()..]
    );
    replacing(&joined, "end]", "stop]").exits(1).says(DRAINS);
}

#[test]
fn an_include_in_the_launch_template_is_assumed_unchanged_until_something_that_it_may_use_changes() {
    let include = "Fn::Transform: {Name: 'AWS::Include', Parameters: {Location: 's3://snippets/v1.yaml'}}";
    for line in ["        MetadataOptions:", "      VersionDescription:", "    Type: AWS::EC2::LaunchTemplate"] {
        let indent = &line[..line.len() - line.trim_start().len()];
        let template = flat().replace(line, &format!("{indent}{include}\n{line}"));
        between(&template, &template, "").exits(0).says("assumed unchanged: what `Fn::Transform` includes");
        between(&template, &template, "--new-parameter Unused=two").exits(1).says(UNKNOWN);
        replacing(&template, "v1.yaml", "v2.yaml").exits(1).says(UNKNOWN);
    }
}

#[test]
fn a_value_that_can_move_outside_the_template_is_named() {
    let with_image =
        |value: &str| flat().replace("MetadataOptions:", &format!("ImageId: {value}\n        MetadataOptions:"));
    let stored = "Parameters:\n  Image: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /images/one/latest}";
    let moving = [
        with_image("'{{resolve:ssm:/images/one/latest}}'"),
        with_image("!Sub '{{resolve:ssm:/images/${Unused}/latest}}'"),
        with_image("!Ref Image").replace("Parameters:", stored),
    ];
    for template in moving {
        between(&template, &template, "").exits(0).says(
            "note: CustomLaunchTemplate rests on `/images/one/latest` in Parameter Store, which can change with no edit",
        );
        let writing = |name: &str| {
            format!("{template}  Pointer: {{Type: 'AWS::SSM::Parameter', Properties: {{Name: {name}, Value: ami-1}}}}")
        };
        replacing(&writing("/images/one/latest"), "ami-1", "ami-2")
            .exits(1)
            .says(UNKNOWN)
            .says("`Pointer` may change it");
        replacing(&writing("/images/other"), "ami-1", "ami-2").exits(0);
    }
    let fixed = with_image("'{{resolve:ssm:/images/one:7}}'");
    assert_eq!(between(&fixed, &fixed, "").exits(0).stdout, format!("{STAYS}\n"));
}

#[test]
fn resources_that_refer_to_one_another_or_form_a_long_chain_end_the_search() {
    let template = |length: usize, last: &str| {
        let link =
            |index: usize| format!("  R{index}: {{Type: 'Custom::Link', Properties: {{Next: !Ref R{}}}}}\n", index + 1);
        let chain: String = (0..length).map(link).collect();
        let end = format!("  R{length}: {{Type: 'Custom::Link', Properties: {{Next: {last}, Value: one}}}}\n");
        let group = |name: &str, key: &str| {
            format!("  {name}: {{Type: 'AWS::PCS::ComputeNodeGroup', Properties: {{SshKeyName: !Ref {key}}}}}\n")
        };
        format!("Resources:\n{chain}{end}{}{}", group("First", &format!("R{length}")), group("Compute", "R0"))
    };
    let cycle = template(3, "!Ref R0");
    between(&cycle, &cycle, "").exits(0);
    replacing(&cycle, "one", "two").exits(1).says("First: cannot tell").says(UNKNOWN);
    replacing(&template(5000, "end"), "one", "two").exits(1).says(UNKNOWN);
}
