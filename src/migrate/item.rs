//! One native action as an item of shorthand.

use super::arguments::{quoted, shorten};
use super::native::{Action, POLICIES};
use super::script::Script;
use crate::model::Keyword;
use crate::template::{Node, write};

/// What is left of a line for an item's first key and its arguments.
const ROOM: usize = 108;

pub struct Item {
    pub action: Action,
    pub script: Script,
}

impl Item {
    /// The policy that the item has to state where the settings state `general`.
    pub fn policy(&self, key: &str, general: Option<&Node>) -> Option<Node> {
        let inherited = general.cloned().or_else(|| self.script.policy(key));
        self.action.stated(key).map(|at| at.node).filter(|stated| Some(stated) != inherited.as_ref())
    }

    /// It keeps the span of the action, which tells where that action's comments belong.
    pub fn write(&self, settings: &Node) -> Node {
        let mut tests = self.action.gate.0.clone();
        let condition = tests.iter().rposition(|test| test.holds).map(|index| tests.remove(index).condition.node);
        let options = self.options(settings, condition);
        let subject = self.subject();
        let item = match &subject[..] {
            [(key, name)] if options.is_empty() && key == "Script" && name.as_str().is_some() => name.clone(),
            _ => Node::map(subject.into_iter().chain(options)),
        };
        let item = tests.iter().rev().fold(item, |inside, test| test.choose(inside, Node::no_value()));
        Node { span: self.action.at.span.clone(), ..item }
    }

    fn subject(&self) -> Vec<(String, Node)> {
        let Self { action, script } = self;
        let arguments = action.stated("Arguments").map(|at| shorten(&at, script.contract.as_deref()));
        let fitted =
            |key: &str, value: Node| (key.into(), write::one_line_within(value, ROOM.saturating_sub(key.len())));
        let what = match &script.reference {
            Some(reference) => match (reference.as_str(), &arguments) {
                (Some(name), Some(arguments)) => return vec![fitted(name, arguments.clone())],
                _ => ("Script".into(), reference.clone()),
            },
            None => fitted("ScriptSource", quoted(&action.source)),
        };
        [what].into_iter().chain(arguments.map(|arguments| fitted("Arguments", arguments))).collect()
    }

    fn options(&self, settings: &Node, condition: Option<Node>) -> Vec<(String, Node)> {
        let Self { action, script } = self;
        let has_own_name = script.name.as_deref().is_none_or(|name| action.name.as_str() != Some(name));
        let checksum = action.source.get("Checksum").filter(|_| script.reference.is_some());
        let options = [
            ("Name", has_own_name.then(|| quoted(&action.name))),
            ("If", condition),
            ("Stage", (action.stage != script.stage()).then(|| Node::text(action.stage.word()))),
            ("Checksum", checksum.map(|at| quoted(&at))),
        ];
        let policies = POLICIES.map(|key| (key, self.policy(key, settings.get(key))));
        options.into_iter().chain(policies).filter_map(|(key, value)| Some((key.into(), value?))).collect()
    }
}
