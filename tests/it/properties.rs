//! What holds of every expansion, on seeded random shorthand.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::cli::Cli;
use crate::support::evaluate::{Truth, decide};
use crate::support::repository;

const SEEDS: u64 = 60;
const CONDITIONS: [&str; 4] = ["A", "B", "C", "D"];

struct Generator {
    random: Rng,
    actions: usize,
}

impl Generator {
    fn condition(&mut self) -> &'static str {
        self.random.choice(CONDITIONS).unwrap()
    }

    /// Sometimes behind `Fn::If`s, and if `optional` with `AWS::NoValue` in a branch.
    fn maybe_if(&mut self, depth: u8, optional: bool, make: &dyn Fn(&mut Self) -> Value) -> Value {
        if depth == 0 || self.random.u8(..3) > 0 {
            return make(self);
        }
        let mut branches = [self.maybe_if(depth - 1, optional, make), json!({"Ref": "AWS::NoValue"})];
        if !optional || self.random.bool() {
            branches[1] = self.maybe_if(depth - 1, optional, make);
        }
        self.random.shuffle(&mut branches);
        json!({"Fn::If": [self.condition(), branches[0], branches[1]]})
    }

    fn word(&mut self, words: &'static [&str]) -> Value {
        self.maybe_if(1, true, &|this| json!(this.random.choice(words).unwrap()))
    }

    fn action(&mut self) -> Value {
        self.actions += 1;
        let mut action = match self.random.u8(..6) {
            0 => json!({"Script": self.maybe_if(1, false, &|this| json!(this.random.choice(["plain", "second"])))}),
            1 => json!({"mount": {"id": "fs-0123abcd", "path": self.word(&["/a", "/b"]), "options": "ro"}}),
            2 => json!({"agent": {"endpoint": "example.org", "interval": self.word(&["5", "30"])}}),
            3 => json!({"storage": {"HomeId": "fs-0123abcd", "Folder": "home", "HasHome": "Always"}}),
            4 => json!({"Inline": "echo hello"}),
            _ => json!({"ScriptSource": {"ScriptLocation": "s3://example-vendor/x.sh"}}),
        };
        action["Name"] = json!(format!("action-{}", self.actions));
        let options: [(_, &[_]); 3] = [
            ("Stage", &["NodeBootstrapped", "NodeReady"]),
            ("OnError", &["CONTINUE", "TERMINATE"]),
            ("Pin", &["None", "Content"]),
        ];
        for (key, words) in options {
            if self.random.u8(..3) == 0 {
                action[key] = self.word(words);
            }
        }
        if self.random.bool() {
            action["If"] = json!(self.condition());
        }
        action
    }

    fn list(&mut self) -> Value {
        (0..self.random.u8(..5)).map(|_| self.maybe_if(2, true, &Self::action)).collect()
    }
}

fn template(seed: u64) -> Value {
    let mut generator = Generator { random: Rng::with_seed(seed), actions: 0 };
    let mut template = json!({
        "Transform": "PcsLifecycle",
        "Metadata": {"PcsLifecycle": {"Source": "s3://example-hpc-assets/templates/golden/"}, "Kept": [1.10, true, null]},
        "Conditions": {"Always": {"Fn::Equals": ["x", "x"]}},
        "Resources": {"Other": {"Type": "AWS::SNS::Topic", "Properties": {"NodeLifecycleActions": ["plain"]}}},
    });
    for name in CONDITIONS {
        template["Parameters"][name] = json!({"Type": "String"});
        template["Conditions"][name] = json!({"Fn::Equals": [{"Ref": name}, "on"]});
    }
    let actions = generator.maybe_if(2, true, &Generator::list);
    template["Resources"]["Nodes"] =
        json!({"Type": "AWS::PCS::ComputeNodeGroup", "Properties": {"Name": "nodes", "NodeLifecycleActions": actions}});
    template
}

const PROPERTY: &str = "/Resources/Nodes/Properties/NodeLifecycleActions";

fn expand(template: &Value) -> Value {
    let run = Cli::new("expand -").folder(repository("tests/golden")).stdin(format!("{template:#}")).run();
    assert!(run.code == 0, "{run}\n{template:#}");
    run.json()
}

/// Calls `check` with each assignment of the conditions whose number `step` divides.
fn each_assignment(step: usize, check: impl Fn(Truth)) {
    for bits in (0..1_u32 << CONDITIONS.len()).step_by(step) {
        check(&|name| CONDITIONS.iter().position(|known| *known == name).is_none_or(|bit| bits >> bit & 1 == 1));
    }
}

fn block(template: &Value, truth: Truth) -> Option<Value> {
    decide(template.pointer(PROPERTY)?, template, truth)
}

fn shuffled(value: &Value, random: &mut Rng) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| shuffled(item, random)).collect(),
        Value::Object(map) => {
            let mut entries: Vec<_> = map.iter().map(|(key, value)| (key.clone(), shuffled(value, random))).collect();
            random.shuffle(&mut entries);
            entries.into_iter().collect()
        }
        scalar => scalar.clone(),
    }
}

#[test]
fn expanding_twice_changes_nothing() {
    for seed in 0..SEEDS {
        let once = expand(&template(seed));
        assert_eq!(expand(&once).to_string(), once.to_string(), "seed {seed}");
    }
}

#[test]
fn the_order_of_keys_changes_nothing() {
    for seed in 0..SEEDS {
        let template = template(seed);
        assert_eq!(expand(&shuffled(&template, &mut Rng::with_seed(seed))), expand(&template), "seed {seed}");
    }
}

#[test]
fn all_else_is_left_alone() {
    for seed in 0..SEEDS {
        let (mut input, mut output) = (template(seed), expand(&template(seed)));
        input.as_object_mut().unwrap().shift_remove("Transform");
        input["Metadata"].as_object_mut().unwrap().shift_remove("PcsLifecycle");
        output["Conditions"].as_object_mut().unwrap().retain(|name, _| !name.starts_with("PcsLifecycleAny"));
        output.pointer_mut(PROPERTY).unwrap().clone_from(input.pointer(PROPERTY).unwrap());
        assert_eq!(output.to_string(), input.to_string(), "seed {seed}");
    }
}

#[test]
fn no_assignment_of_the_conditions_gives_an_empty_stage() {
    let outputs: Vec<_> = (0..SEEDS).map(|seed| expand(&template(seed))).collect();
    assert!(outputs.iter().filter(|output| output.to_string().contains("PcsLifecycleAny")).count() > 5);
    for output in outputs {
        each_assignment(1, |truth| {
            let Some(block) = block(&output, truth) else { return };
            let stages = block["Stages"].as_object().unwrap();
            assert!(!stages.is_empty() && stages.values().all(|stage| stage != &json!([])), "{block} of {output:#}");
        });
    }
}

/// An action whose `If` fails is dropped; the rest lose theirs.
fn without_gates(list: &Value, truth: Truth) -> Value {
    let runs = |action: &&Value| action["If"].as_str().is_none_or(truth);
    let mut actions: Vec<_> = list.as_array().unwrap().iter().filter(runs).cloned().collect();
    actions.iter_mut().for_each(|action| drop(action.as_object_mut().unwrap().shift_remove("If")));
    actions.into()
}

#[test]
fn conditions_may_be_decided_before_or_after_expanding() {
    for seed in 0..SEEDS {
        let (input, output) = (template(seed), expand(&template(seed)));
        each_assignment(5, |truth| {
            let mut decided = input.clone();
            *decided.pointer_mut(PROPERTY).unwrap() = without_gates(&block(&input, truth).unwrap_or(json!([])), truth);
            assert_eq!(block(&expand(&decided), truth), block(&output, truth), "seed {seed}");
        });
    }
}

#[test]
fn a_condition_is_made_of_more_than_ten_others() {
    let mut template = template(0);
    let names: Vec<_> = (0..15).map(|number| format!("C{number}")).collect();
    for name in &names {
        template["Conditions"][name] = json!({"Fn::Equals": [{"Ref": "A"}, name]});
    }
    *template.pointer_mut(PROPERTY).unwrap() =
        names.iter().map(|name| json!({"plain": null, "Name": name, "If": name})).collect();
    let output = expand(&template);
    assert_eq!(block(&output, &|_| false), None);
    for only in &names {
        assert_eq!(block(&output, &|name| name == only).unwrap()["Stages"]["NodeBootstrapped"][0]["Name"], **only);
    }
}
