//! The rules of `baseline.guard`, in Rust. They run on every call, of which Guard would take a third.
//!
//! A change to one must be made to the other. A test compares them.

use super::violation::Violation;
use crate::model::{Keyword, OnError, Rule, Stage};
use crate::native::{LOCATION, ON_ERROR, PROPERTY, SCRIPT_SOURCE, STAGES};
use crate::template::Node;

const MOUNT_BEFORE_READY: &str = "it mounts a file system in NodeReady, when jobs may already have started. \
    Fix: run it in the stage NodeBootstrapped";
const LOGS_BEFORE_TERMINATE: &str = "its failure terminates the node, and nothing before it ships the logs that would \
    say why. Fix: run aws/configure-cloudwatch-logs:1.0.0 first, with OnError CONTINUE";

pub fn is_baseline_rule(rule: &Rule) -> bool {
    matches!(rule.id(), "guard:mount_before_ready" | "guard:logs_before_terminate")
}

/// An action whose location is text. The rules pass over any other.
struct LocatedAction<'a> {
    group: &'a str,
    stage: Stage,
    index: usize,
    location: &'a str,
    terminates: bool,
}

impl LocatedAction<'_> {
    fn violation(&self, rule: &str, message: &str) -> Violation {
        let index = self.index.to_string();
        let path = ["Resources", self.group, "Properties", PROPERTY, STAGES, self.stage.word(), &index];
        Violation::new(rule, message, &path)
    }
}

/// What Guard would find in a template of node groups that has no conditions.
pub fn violations(template: &Node) -> Vec<Violation> {
    let (mut late_mounts, mut lost_logs) = (Vec::new(), Vec::new());
    for (name, group) in template.get("Resources").and_then(Node::as_map).into_iter().flatten() {
        let actions = located_actions(name, &group.value);
        for action in &actions {
            if action.stage == Stage::Ready && is_mount(action.location) {
                late_mounts.push(action.violation("mount_before_ready", MOUNT_BEFORE_READY));
            }
        }
        if let Some(first) = actions.iter().find(|action| action.terminates || ships_logs(action.location))
            && !ships_logs(up_to_separator(first.location))
        {
            lost_logs.push(first.violation("logs_before_terminate", LOGS_BEFORE_TERMINATE));
        }
    }
    late_mounts.into_iter().chain(lost_logs).collect()
}

/// A node group's actions, in the order that they run.
fn located_actions<'a>(name: &'a str, group: &'a Node) -> Vec<LocatedAction<'a>> {
    let mut located = Vec::new();
    for &stage in Stage::ALL {
        let actions = at(group, &["Properties", PROPERTY, STAGES, stage.word()]).and_then(Node::as_list);
        for (index, action) in actions.unwrap_or_default().iter().enumerate() {
            let Some(location) = at(action, &[SCRIPT_SOURCE, LOCATION]).and_then(Node::as_str) else { continue };
            let on_error = action.get(ON_ERROR).filter(|word| !word.is_null());
            let terminates = on_error.is_none_or(|word| word.as_str() == Some(OnError::Terminate.word()));
            located.push(LocatedAction { group: name, stage, index, location, terminates });
        }
    }
    located
}

fn at<'a>(node: &'a Node, keys: &[&str]) -> Option<&'a Node> {
    keys.iter().try_fold(node, |node, key| node.get(key))
}

fn is_mount(location: &str) -> bool {
    ["/mount-", "/mount_", "/configure-efs-homes"].iter().any(|name| location.contains(name))
}

fn ships_logs(location: &str) -> bool {
    location.contains("logs") || location.contains("cloudwatch")
}

/// `baseline.guard` joins the locations, and takes the first to end at a `|`, a `~` or what is not printable ASCII.
fn up_to_separator(location: &str) -> &str {
    location.split(|character| !matches!(character, ' '..='{' | '}')).next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::policy::guard;
    use crate::template::{Document, File, NODE_GROUP};

    fn random_action(random: &mut fastrand::Rng) -> Value {
        let files = ["a.sh", "mount-a", "mount_a", "mounta", "configure-efs-homes", "logs.sh", "cloudwatch", "Logs"];
        let folders = ["", "", "", "~ops/", "a|b/", "caf\u{e9}/", "${Prefix}/", "logs/"];
        let url = format!("s3://b/{}{}", random.choice(folders).unwrap(), random.choice(files).unwrap());
        let mut action = match random.u8(..8) {
            0 => json!({SCRIPT_SOURCE: {LOCATION: {"Ref": "logs"}}}),
            1 => json!({SCRIPT_SOURCE: {}}),
            _ => json!({SCRIPT_SOURCE: {LOCATION: url}}),
        };
        let words = [json!("TERMINATE"), json!("CONTINUE"), json!("STOP_SEQUENCE"), json!({"Ref": "P"}), json!(null)];
        if random.u8(..4) > 0 {
            action[ON_ERROR] = random.choice(words).unwrap();
        }
        action
    }

    fn random_group(random: &mut fastrand::Rng) -> Value {
        let mut stages = json!({});
        while stages == json!({}) {
            for stage in Stage::ALL {
                let actions: Vec<_> = (0..random.u8(..4)).map(|_| random_action(random)).collect();
                if !actions.is_empty() {
                    stages[stage.word()] = actions.into();
                }
            }
        }
        json!({"Type": NODE_GROUP, "Properties": {PROPERTY: {STAGES: stages}}})
    }

    /// All that a finding is made from.
    ///
    /// Guard repeats a violation for each side of an `or`, and lists the stages that a failed rule did not select.
    fn described(violations: &[Violation]) -> Vec<String> {
        let describe = |violation: &Violation| {
            let place = (violation.logical_id(), violation.action_position());
            format!("{} {place:?} {:?} {}", violation.rule, violation.problem_and_fix(), violation.is_unknown)
        };
        let in_actions = violations.iter().filter(|violation| violation.action_position().is_some());
        let mut described: Vec<_> = in_actions.map(describe).collect();
        described.dedup();
        described
    }

    #[test]
    fn guard_finds_the_same_with_the_file_of_rules() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut found = Vec::new();
        for _ in 0..300 {
            let text =
                json!({"Resources": {"0": random_group(&mut random), "1": random_group(&mut random)}}).to_string();
            let Ok(document) = Document::parse(File::new("t.json", &text)) else { panic!("no JSON: {text}") };
            let ours = violations(&document.root.node);
            let guards = guard::run(include_str!("baseline.guard"), std::slice::from_ref(&text)).unwrap();
            assert_eq!(described(&ours), described(&guards[0]), "{text}");
            found.extend(ours);
        }
        for rule in ["mount_before_ready", "logs_before_terminate"] {
            assert!(found.iter().filter(|violation| violation.rule == rule).count() > 100, "{rule} is seldom broken");
        }
    }
}
