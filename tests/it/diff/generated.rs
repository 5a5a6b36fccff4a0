//! The verdicts on seeded pairs of templates, against an evaluator that shares nothing with the product.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::support::evaluate::decide;
use crate::support::project::Project;

const PARAMETERS: [&str; 3] = ["A", "B", "C"];
const VALUES: [&str; 3] = ["x", "y", "z"];
/// `Ax` holds if `A` is `x`, and so on. Each has an opposite, such as `NotAx`.
const CONDITIONS: [&str; 8] = ["Ax", "Ay", "Bx", "By", "Bz", "Cx", "Both", "Either"];
const GROUPS: usize = 40;

/// The value of each parameter.
type Values = BTreeMap<&'static str, &'static str>;

/// Makes one side. Both sides have the same `shared` seed, and differ where `own` says so.
struct Generator {
    shared: Rng,
    own: Rng,
}

impl Generator {
    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        let shared = options[self.shared.usize(..options.len())];
        if self.own.u8(..50) == 0 { options[self.own.usize(..options.len())] } else { shared }
    }

    /// Now and then a `Fn::If` between the value and another, in either of its two spellings.
    fn sometimes(&mut self, value: Value, other: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.shared.u8(..3) > 0 {
            return value;
        }
        let (condition, other) = (self.pick(&CONDITIONS), other(self));
        if self.own.u8(..8) == 0 {
            json!({"Fn::If": [format!("Not{condition}"), other, value]})
        } else {
            json!({"Fn::If": [condition, value, other]})
        }
    }

    fn optional(&mut self, value: Value) -> Value {
        self.sometimes(value, |_| json!({"Ref": "AWS::NoValue"}))
    }

    fn word(&mut self, options: &[&'static str]) -> Value {
        let word = json!(self.pick(options));
        self.sometimes(word, |this| json!(this.pick(options)))
    }

    fn action(&mut self) -> Value {
        let mut arguments = Vec::new();
        for _ in 0..self.shared.u8(..3) {
            let word = self.word(&["one", "two"]);
            arguments.push(self.optional(word));
        }
        let on_error = self.word(&["CONTINUE", "TERMINATE"]);
        let action = json!({
            "Name": self.pick(&["a", "b", "c"]),
            "ScriptSource": {"ScriptLocation": self.word(&["s3://vendor/a.sh", "s3://vendor/b.sh"])},
            "Arguments": self.optional(json!(arguments)),
            "OnError": self.optional(on_error),
        });
        self.optional(action)
    }

    fn group(&mut self) -> Value {
        let mut stages = Map::new();
        for stage in ["NodeBootstrapped", "NodeReady"] {
            let actions = (0..self.shared.u8(..3)).map(|_| self.action()).collect();
            stages.insert(stage.into(), self.optional(actions));
        }
        let block = json!({"ScriptCachingPolicy": self.word(&["CACHE_ONCE", "REFRESH_ON_REBOOT"]), "Stages": stages});
        let properties = json!({"NodeLifecycleActions": self.optional(block)});
        let properties = self.sometimes(properties, |_| json!({"Tags": {"Team": "hpc"}}));
        json!({"Type": "AWS::PCS::ComputeNodeGroup", "Properties": properties})
    }

    fn template(&mut self) -> Value {
        let mut template = json!({"Conditions": {
            "Both": {"Fn::And": [{"Condition": "Ax"}, {"Condition": "NotBy"}]},
            "Either": {"Fn::Or": [{"Condition": "Ay"}, {"Condition": "Cx"}]},
        }});
        for name in PARAMETERS {
            template["Parameters"][name] = json!({"Type": "String", "AllowedValues": VALUES});
        }
        for name in CONDITIONS {
            if name.len() == 2 {
                template["Conditions"][name] = json!({"Fn::Equals": [{"Ref": name[..1]}, name[1..]]});
            }
            template["Conditions"][format!("Not{name}")] = json!({"Fn::Not": [{"Condition": name}]});
        }
        for index in 0..GROUPS {
            template["Resources"][format!("G{index}")] = self.group();
        }
        template
    }
}

/// What PCS gets for a group. A stage with no actions is the same as none.
fn evaluated(template: &Value, group: &str, values: &Values) -> Value {
    let truth = |condition: &str| values[&condition[..1]] == &condition[1..];
    let properties = decide(&template["Resources"][group]["Properties"], template, &truth).unwrap();
    let block = &properties["NodeLifecycleActions"];
    let stage = |name: &str| block["Stages"][name].as_array().cloned().unwrap_or_default();
    json!([block["ScriptCachingPolicy"], stage("NodeBootstrapped"), stage("NodeReady")])
}

/// Every way to complete both sides' values, where a parameter with no value has the same one on both.
fn completions(old: Values, new: Values) -> Vec<(Values, Values)> {
    let Some(open) = PARAMETERS.into_iter().find(|name| !old.contains_key(name)) else { return vec![(old, new)] };
    let mut all = Vec::new();
    for value in VALUES {
        let (mut old, mut new) = (old.clone(), new.clone());
        old.insert(open, value);
        new.insert(open, value);
        all.extend(completions(old, new));
    }
    all
}

/// Checks every verdict for some seeds, with this many parameters given. Returns the verdicts that came up.
fn check_seeds(seeds: std::ops::Range<u64>, given: usize) -> BTreeSet<&'static str> {
    let mut verdicts = BTreeSet::new();
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let [old, new] = [rng.fork(), rng.fork()].map(|own| Generator { shared: Rng::with_seed(seed), own }.template());
        let (mut old_values, mut new_values, mut flags) = (Values::new(), Values::new(), String::new());
        for name in rng.choose_multiple(PARAMETERS, given) {
            let before = rng.choice(VALUES).unwrap();
            let after = if rng.u8(..3) == 0 { rng.choice(VALUES).unwrap() } else { before };
            old_values.insert(name, before);
            new_values.insert(name, after);
            flags += &format!(" --old-parameter {name}={before} --new-parameter {name}={after}");
        }
        let project = Project::empty();
        project.write("old.json", old.to_string()).write("new.json", new.to_string());
        let run = project.run(&format!("diff old.json new.json{flags}"));

        let deployments = completions(old_values, new_values);
        for group in (0..GROUPS).map(|index| format!("G{index}")) {
            let drains =
                |(before, after): &(Values, Values)| evaluated(&old, &group, before) != evaluated(&new, &group, after);
            let verdict = match deployments.iter().filter(|values| drains(values)).count() {
                0 => "does not drain",
                count if count == deployments.len() => "drains",
                _ => "cannot tell",
            };
            let line = format!("{group}: {verdict}");
            assert!(run.stdout.lines().any(|said| said == line), "seed {seed}: expected `{line}`\n{run}");
            verdicts.insert(verdict);
        }
    }
    verdicts
}

#[test]
fn with_every_value_given_a_group_drains_exactly_if_its_block_changes() {
    assert_eq!(check_seeds(0..15, PARAMETERS.len()), BTreeSet::from(["does not drain", "drains"]));
}

#[test]
fn with_values_left_open_the_verdict_is_what_every_combination_agrees_on() {
    for given in 0..PARAMETERS.len() {
        let first_seed = 100 * (given as u64 + 1);
        assert_eq!(check_seeds(first_seed..first_seed + 5, given).len(), 3);
    }
}
