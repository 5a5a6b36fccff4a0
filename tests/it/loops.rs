//! A template with loops gets the same errors and warnings as its unrolled form, with cfn-lint doing the unrolling.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::cli::Cli;
use crate::support::project::{EXAMPLE_BUCKET, Project};
use crate::support::tools;

const SEEDS: u64 = 100;
const ITEMS: [&str; 3] = ["Cpu", "Gpu", "Login"];

struct Generator(Rng);

impl Generator {
    fn pick(&mut self, choices: &[Value]) -> Value {
        self.0.choice(choices).unwrap().clone()
    }

    fn some_items(&mut self) -> Vec<&'static str> {
        let mut items = ITEMS.to_vec();
        self.0.shuffle(&mut items);
        items.truncate(self.0.usize(1..=3));
        items
    }

    fn collection(&mut self) -> Value {
        let written = json!(self.some_items());
        self.pick(&[written, json!({"Ref": "Queues"}), json!({"Fn::FindInMap": ["Lists", "All", "Items"]})])
    }

    /// An expression that uses the loops' variables `Queue` and `Zone`.
    fn value(&mut self) -> Value {
        self.pick(&[
            json!("fs-0123abcd"),
            json!({"Ref": "Queue"}),
            json!({"Ref": {"Fn::Sub": "${Queue}Home"}}),
            json!({"Ref": {"Fn::Sub": "${Queue}Home"}}),
            json!({"Fn::FindInMap": ["Homes", {"Ref": "Queue"}, "Id"]}),
            json!({"Fn::Sub": "fs-0123ab&{Zone}"}),
            json!({"Fn::Sub": "fs-0123ab${Zone}"}),
            json!({"Fn::Sub": ["fs-0123${Part}&{Zone}", {"Part": {"Ref": "Part"}}]}),
            json!({"Fn::Join": ["", ["fs-0123abc", {"Fn::Select": [1, {"Fn::Split": ["-", {"Ref": "Zone"}]}]}]]}),
            json!({"Fn::If": ["HasGpu", {"Ref": "GpuHome"}, {"Fn::Sub": "fs-0123ab&{Zone}"}]}),
        ])
    }

    fn action(&mut self) -> Value {
        let (first, second) = (self.value(), self.value());
        let mut action = self.pick(&[
            json!({"mount-openzfs-home": [first]}),
            json!({"mount-openzfs-home": {"filesystem-id": first}}),
            json!({"mount-lustre-fsx": [first, second]}),
            json!({"install-monitoring": [first]}),
            json!({"Inline": "set -eu\necho \"${1:?}\" '${Queue}'\n", "Name": "body", "Arguments": [first]}),
            json!({"Script": "setup-directory"}),
        ]);
        if self.0.bool() {
            action["Name"] =
                self.pick(&[json!({"Fn::Sub": "on-${Queue}"}), json!("on-Gpu"), json!({"Fn::Sub": "${Zone}!"})]);
        }
        if self.0.u8(..3) == 0 {
            action["If"] = json!(format!("Has{}", self.0.choice(ITEMS).unwrap()));
        }
        action
    }

    fn native(&mut self) -> Value {
        let script = self.0.choice(["mount-openzfs-home", "${Queue}", "mount-&{Zone}"]).unwrap();
        let location = json!({"Fn::Sub": format!("s3://{EXAMPLE_BUCKET}/templates/aws-pcs/scripts/{script}.sh")});
        json!({"Stages": {"NodeReady": [{"Name": "a", "ScriptSource": {"ScriptLocation": location}, "Arguments": [self.value()]}]}})
    }

    fn template(&mut self) -> Value {
        let actions =
            if self.0.u8(..4) == 0 { self.native() } else { (0..self.0.usize(1..4)).map(|_| self.action()).collect() };
        let mut group = json!({"Type": "AWS::PCS::ComputeNodeGroup", "Properties": {"NodeLifecycleActions": actions}});
        if self.0.bool() {
            group["Condition"] = json!({"Fn::Sub": "Has${Queue}"});
        }
        let zones = &["c-1", "d-2"][..self.0.usize(1..=2)];
        let zones = json!(["Zone", zones, {"${Queue}Nodes&{Zone}": group}]);
        let mut parameters = json!({
            "Queues": {"Type": "CommaDelimitedList", "Default": self.some_items().join(",")},
            "Part": {"Type": "String", "Default": "ab", "AllowedPattern": self.0.choice(["[a-f]{2}", "[a-z]+"])},
        });
        let mut homes = json!({});
        for item in ITEMS {
            let pattern = self.0.choice(["fs-[0-9a-f]{8}", "|fs-[0-9a-f]{8}", ".*"]);
            parameters[format!("{item}Home")] =
                json!({"Type": "String", "Default": "fs-0123abcd", "AllowedPattern": pattern});
            homes[item] = json!({"Id": self.0.choice(["fs-0123abcd", "fs-0123abcd", "", "oops"])});
        }
        let has_home = json!({"Fn::Not": [{"Fn::Equals": [{"Ref": {"Fn::Sub": "${Item}Home"}}, ""]}]});
        let url = json!({"Fn::Sub": format!("s3://{EXAMPLE_BUCKET}/templates/aws-pcs/scripts/${{Script}}.sh")});
        let scripts = &["needrestart-guard", "gone"][..1 + usize::from(self.0.u8(..8) == 0)];
        json!({
            "Transform": ["PcsLifecycle", "AWS::LanguageExtensions"],
            "Metadata": {"PcsLifecycle": {"Source": format!("s3://{EXAMPLE_BUCKET}/templates/aws-pcs/")}},
            "Parameters": parameters,
            "Mappings": {"Homes": homes, "Lists": {"All": {"Items": self.some_items()}}},
            "Conditions": {"Fn::ForEach::Homes": ["Item", ITEMS, {"Has${Item}": has_home}]},
            "Resources": {"Fn::ForEach::Queues": ["Queue", self.collection(), {"Fn::ForEach::Zones": zones}]},
            "Outputs": {"Fn::ForEach::Urls": ["Script", scripts, {"Url&{Script}": {"Value": url}}]},
        })
    }
}

/// Each error and warning, without its place in the file.
fn faults(project: &Project, file: &str) -> BTreeSet<[String; 5]> {
    let report = project.run(&format!("check {file} --format json")).json();
    let faults = report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "note");
    faults
        .map(|finding| ["rule", "severity", "node_group", "action", "message"].map(|key| finding[key].to_string()))
        .collect()
}

#[test]
fn loops_change_no_error_and_no_warning() {
    let Some(cfn_lint) = tools::find("cfn-lint") else { return };
    let project = Project::acceptance();
    let files: Vec<_> = (0..SEEDS).map(|seed| format!("loop-{seed:03}.json")).collect();
    for (file, seed) in files.iter().zip(0..) {
        project.write(file, Generator(Rng::with_seed(seed)).template().to_string());
    }
    // It logs each template once it has applied the transforms. Its own rules are switched off.
    let words = format!("{} --info --ignore-checks E W I", files.join(" "));
    let log = Cli::program(cfn_lint, &words).folder(project.path("")).run().stderr;
    let scans: Vec<_> = log.split("Run scan of template ").skip(1).collect();
    assert_eq!(scans.len(), files.len(), "{log}");

    let (mut clean, mut rules) = (0, BTreeSet::new());
    for scan in scans {
        let file = scan.lines().next().unwrap();
        let (_, logged) = scan.split_once("Transformed template: ").unwrap_or_else(|| panic!("{scan}"));
        let unrolled: Value = serde_json::Deserializer::from_str(logged).into_iter().next().unwrap().unwrap();
        assert!(!unrolled.to_string().contains("Fn::ForEach"), "{unrolled}");
        project.write("unrolled.json", unrolled.to_string());

        let expected = faults(&project, "unrolled.json");
        assert_eq!(faults(&project, file), expected, "{file}: {}", project.read(file));
        clean += usize::from(expected.is_empty());
        rules.extend(expected.into_iter().map(|[rule, ..]| rule));
    }
    assert!(clean >= 3 && rules.len() >= 7, "{clean} templates were clean, and these rules were met: {rules:?}");
}

/// A loop over the parameter `Ids`, whose placeholder is `NONE`. `group` and `action` are further keys of each.
fn optional_loop(group: &str, action: &str) -> Project {
    let project = Project::acceptance();
    let template = format!(
        "Transform: [PcsLifecycle, AWS::LanguageExtensions]
Metadata: {{PcsLifecycle: {{Source: 's3://{EXAMPLE_BUCKET}/templates/aws-pcs/'}}}}
Parameters: {{Ids: {{Type: CommaDelimitedList, Default: NONE}}}}
Conditions: {{Any: !Not [!Equals [!Select [0, !Ref Ids], NONE]]}}
Resources:
  Fn::ForEach::Groups:
    - Id
    - !Ref Ids
    - G&{{Id}}:
        Type: AWS::PCS::ComputeNodeGroup
        {group}
        Properties:
          NodeLifecycleActions:
            - {{mount-openzfs-home: [!Ref Id], {action}}}
            - {{Script: !Sub 's3://{EXAMPLE_BUCKET}/templates/aws-pcs/scripts/&{{Id}}.sh', Name: own, {action}}}
"
    );
    project.write("t.yaml", template);
    project
}

#[test]
fn a_placeholder_in_a_loop_that_is_switched_off_is_no_fault() {
    for project in [optional_loop("Condition: Any", ""), optional_loop("", "If: Any")] {
        let off = project.run("check t.yaml --format json").exits(0);
        assert_eq!(off.says("`Fn::ForEach::Groups` for other values of `Ids`").faults(), [""; 0]);
        project.run("expand t.yaml").exits(0);
        let on = project.run("check t.yaml --format json --parameter Ids=oops").exits(1);
        assert_eq!(on.faults(), ["argument-mismatch", "unknown-script"]);
        let good = project.run("check t.yaml --format json --parameter Ids=fs-0123abcd");
        assert!(!good.stdout.contains("filesystem-id"), "{good}");
    }
}
