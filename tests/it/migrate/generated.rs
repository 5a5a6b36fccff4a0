//! The round trip on seeded native blocks.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::evaluate::assert_same_blocks;
use crate::support::project::Project;

const CONDITIONS: [&str; 4] = ["A", "B", "C", "D"];
const MANIFEST: &str = "
bucket: assets
prefix: boot/
entries:
  - {source: any.sh, key: plain.sh}
  - {source: any.sh, key: late.sh, stage: NodeReady, on_error: CONTINUE, execution_policy: EVERY_BOOT}
  - {source: any.sh, key: a/twin.sh, on_error: STOP_SEQUENCE}
  - {source: any.sh, key: b/twin.sh}
  - {source: any.sh, key: shared.sh}
  - {source: any.sh, key: flags.sh, arguments: [{name: mode, flag: --mode}, {name: v, flag: -v, switch: true}]}
";

struct Generator(Rng);

fn no_value() -> Value {
    json!({"Ref": "AWS::NoValue"})
}

impl Generator {
    fn pick<const N: usize>(&mut self, values: [Value; N]) -> Value {
        self.0.choice(values).unwrap()
    }

    /// Now and then a `Fn::If` between the value and another, in either order.
    fn sometimes(&mut self, value: Value, other: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.0.u8(..4) > 0 {
            return value;
        }
        let mut branches = [value, other(self)];
        self.0.shuffle(&mut branches);
        json!({"Fn::If": [self.0.choice(CONDITIONS), branches[0], branches[1]]})
    }

    fn optional(&mut self, value: Value) -> Value {
        self.sometimes(value, |_| no_value())
    }

    fn word(&mut self) -> Value {
        self.pick([json!("text"), json!("0755"), json!(7), json!("a: b, #c"), json!({"Ref": "Word"}), json!("yes")])
    }

    fn words(&mut self) -> Value {
        (0..self.0.u8(..3)).map(|_| self.word()).collect()
    }

    /// A location, and arguments that its script accepts.
    fn script(&mut self) -> (Value, Value) {
        let aws = |file| json!({"Fn::Sub": format!("s3://aws-pcs-repo-${{AWS::Region}}/aws-pcs-node-lifecycle-scripts/{file}.sh")});
        let (word, words) = (self.word(), self.words());
        let (key, arguments) = match self.0.u8(..8) {
            0 => return (json!("https://example.org/Tune.v2.sh"), words),
            1 => return (aws("configure-cloudwatch-logs-v1-latest"), json!(["--log-group-name", word])),
            2 => return (aws("mount-efs-v1.0.0"), json!(["--mount-point", "/a", "--file-system-id", "fs-11111111"])),
            3 => ("flags", self.pick([json!(["--mode", word, "-v"]), json!(["-v", "--mode", word])])),
            _ => {
                let key = self.0.choice(["plain", "late", "a/twin", "b/twin", "shared"]).unwrap();
                (key, self.sometimes(words, Self::words))
            }
        };
        let usual = json!({"Fn::Sub": format!("s3://${{Bucket}}/boot/{key}.sh")});
        let joined = json!({"Fn::Join": ["/", ["s3:/", {"Ref": "Bucket"}, format!("boot/{key}.sh")]]});
        (
            self.pick([usual.clone(), usual.clone(), usual, joined, json!(format!("s3://assets/boot/{key}.sh"))]),
            arguments,
        )
    }

    fn action(&mut self, name: &str) -> Value {
        let (location, arguments) = self.script();
        let mut action = json!({"Name": name, "ScriptSource": {"ScriptLocation": location}, "Arguments": arguments});
        if location.as_str().is_some_and(|url| url.starts_with("https")) && self.0.bool() {
            action["ScriptSource"]["Checksum"] = "ab".repeat(32).into();
        }
        let policies = [("OnError", ["CONTINUE", "TERMINATE"]), ("ExecutionPolicy", ["EVERY_BOOT", "FIRST_BOOT_ONLY"])];
        for (key, words) in policies {
            let word = json!(self.0.choice(words));
            if self.0.u8(..8) > 0 {
                action[key] = self.sometimes(word, |it| it.pick([json!(words[0]), json!(words[1]), no_value()]));
            }
        }
        action
    }

    /// Its first action always runs, as PCS refuses an empty stage.
    fn stage(&mut self, names: [&str; 3], common: &[Value]) -> Value {
        let mut actions = vec![self.action(names[0])];
        for name in &names[1..self.0.usize(1..=3)] {
            let action = self.action(name);
            let action = self.sometimes(action, |it| it.action(name));
            actions.push(self.optional(action));
        }
        let at = self.0.choice([0, 0, 1]).unwrap();
        actions.splice(at..at, common.iter().take(self.0.usize(..6)).cloned());
        actions.into()
    }

    fn block(&mut self, common: &[Value]) -> Value {
        let mut block = json!({"Stages": {"NodeBootstrapped": self.stage(["plain", "Step 2", "tune-v2"], common)}});
        if self.0.bool() {
            let ready = self.stage(["late", "flags", "mount-efs"], &[]);
            block["Stages"]["NodeReady"] = self.optional(ready);
        }
        if self.0.bool() {
            block["ScriptCachingPolicy"] = self.pick([json!("CACHE_ONCE"), json!("REFRESH_ON_REBOOT")]);
        }
        block
    }

    fn template(&mut self) -> Value {
        let common = ["first", "second"].map(|name| self.action(name));
        let mut parameters = json!({"Bucket": {"Type": "String", "Default": "assets"}, "Word": {"Type": "String"}});
        let (mut conditions, mut groups) = (Map::new(), Map::new());
        for name in CONDITIONS {
            parameters[format!("Use{name}")] = json!({"Type": "String", "Default": self.0.choice(["on", "off"])});
            conditions.insert(name.into(), json!({"Fn::Equals": [{"Ref": format!("Use{name}")}, "on"]}));
        }
        for index in 0..self.0.u8(1..=3) {
            let block = self.block(&common);
            let block = self.sometimes(block, |it| if it.0.bool() { it.block(&[]) } else { no_value() });
            let group = json!({"Type": "AWS::PCS::ComputeNodeGroup", "Properties": {"NodeLifecycleActions": block}});
            groups.insert(format!("Group{index}"), group);
        }
        json!({"Parameters": parameters, "Conditions": conditions, "Resources": groups})
    }
}

fn block_style(value: &Value, column: usize) -> String {
    let line = |opening: String, value| format!("\n{}{opening} {}", " ".repeat(column), block_style(value, column + 2));
    match value {
        Value::Object(map) => map.iter().map(|(key, value)| line(format!("{key}:"), value)).collect(),
        Value::Array(items) if !items.is_empty() => items.iter().map(|item| line("-".into(), item)).collect(),
        other => other.to_string(),
    }
}

#[test]
fn generated_blocks_are_shortened_and_expand_to_themselves() {
    let mut forms = ["Defaults:", "Specs:", "Source:", " Script:", "ScriptSource:", "aws/", "{mode:", "If:"].to_vec();
    for seed in 0..60 {
        let project = Project::empty();
        if seed % 4 > 0 {
            project.write("publish-manifest.yml", MANIFEST).write("any.sh", "#!/bin/bash\nset -e\necho \"$@\"\n");
        }
        let template = Generator(Rng::with_seed(seed)).template();
        // A comment in front of JSON makes it YAML in flow style.
        let texts = [format!("{template:#}"), format!("# YAML\n{template:#}"), block_style(&template, 0)];
        project.write("native", &texts[seed as usize % texts.len()]);
        let run = project.run("migrate native").exits(0);
        assert!(!run.stderr.contains("stays native") && !run.stdout.contains("Stages"), "seed {seed}: {run}");
        assert_same_blocks(project.write("short", &run.stdout), "native", "short");
        forms.retain(|form| !run.stdout.contains(form));
    }
    assert!(forms.is_empty(), "no seed gave {forms:?}");
}
