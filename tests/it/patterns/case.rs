//! A template with one action, `boot`, and a manifest with its contract.

use crate::support::cli::{Finding, Run};
use crate::support::project::Project;

/// The rules of the Patterns and Arguments groups that give notes. Notes on script text are of no interest here.
const NOTE: &str = "unchecked-pattern";

#[derive(Default)]
pub struct Case {
    script: String,
    entry: String,
    action: String,
    parameters: Vec<String>,
    conditions: Vec<String>,
    rules: Vec<String>,
    given: String,
}

impl Case {
    pub fn new(contract: &str, arguments: &str) -> Self {
        Self { entry: format!(", arguments: {contract}"), ..Self::inferred("echo \"$@\"", arguments) }
    }

    pub fn inferred(script: &str, arguments: &str) -> Self {
        Self { script: script.into(), action: format!("boot: {arguments}"), ..Self::default() }
    }

    pub fn parameter(mut self, entry: &str) -> Self {
        self.parameters.push(entry.into());
        self
    }

    pub fn condition(mut self, entry: &str) -> Self {
        self.conditions.push(entry.into());
        self
    }

    pub fn rule(mut self, rule: &str) -> Self {
        self.rules.push(format!("R{}: {rule}", self.rules.len()));
        self
    }

    /// The conditions `On0`, `On1` and so on, which are off until `S0`, `S1` and so on are `on`.
    pub fn switches(self, count: usize) -> Self {
        (0..count).fold(self, |case, index| {
            case.parameter(&format!("S{index}: {{Type: String, Default: 'off', AllowedValues: ['on', 'off']}}"))
                .condition(&format!("On{index}: !Equals [!Ref S{index}, 'on']"))
        })
    }

    pub fn only_if(self, condition: &str) -> Self {
        Self { action: format!("{}\n          If: {condition}", self.action), ..self }
    }

    pub fn given(self, assignment: &str) -> Self {
        Self { given: format!("{} --parameter {assignment}", self.given), ..self }
    }

    pub fn template(&self) -> String {
        let sections = [("Parameters", &self.parameters), ("Conditions", &self.conditions), ("Rules", &self.rules)];
        let sections = sections.iter().filter(|(_, entries)| !entries.is_empty());
        let sections = sections.map(|(name, entries)| format!("{name}:\n  {}\n", entries.join("\n  ")));
        format!(
            "Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/boot/
{}Resources:
  Compute:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - {}
",
            sections.collect::<Vec<_>>().concat(),
            self.action
        )
    }

    pub fn run(&self, format: &str) -> Run {
        let entry = format!("{{source: boot.sh, key: boot.sh{}}}", self.entry);
        Project::empty()
            .write("boot.sh", format!("#!/bin/bash\nset -euo pipefail\n{}\n", self.script))
            .write("publish-manifest.yml", format!("bucket: example-hpc-assets\nprefix: boot/\nentries: [{entry}]\n"))
            .write("template.yaml", self.template())
            .run(&format!("check template.yaml --format {format}{}", self.given))
    }

    #[track_caller]
    pub fn faults(&self) -> String {
        faults(&self.run("json"))
    }

    /// Its one finding.
    #[track_caller]
    pub fn only(&self) -> Finding {
        let run = self.run("json");
        let [only] = relevant(&run).try_into().unwrap_or_else(|_| panic!("expected one finding: {run}"));
        only
    }
}

/// The severity and rule of each finding, sorted and joined by commas.
#[track_caller]
pub fn faults(run: &Run) -> String {
    let mut found: Vec<_> = relevant(run).iter().map(|each| format!("{} {}", each.severity, each.rule)).collect();
    found.sort();
    found.join(", ")
}

#[track_caller]
fn relevant(run: &Run) -> Vec<Finding> {
    run.findings().into_iter().filter(|finding| finding.severity != "note" || finding.rule == NOTE).collect()
}
