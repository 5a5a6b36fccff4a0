//! Writes one native action as an item of shorthand.

use super::arguments::{quoted, shorten};
use super::script::ScriptReference;
use crate::model::Keyword;
use crate::native::{ARGUMENTS, CHECKSUM, EXECUTION_POLICY, NAME, NativeAction, ON_ERROR, SCRIPT_SOURCE};
use crate::template::{Node, write};

/// What is left of a line for an item's first key and its arguments.
const ITEM_WIDTH: usize = 108;

pub struct ShorthandItem {
    pub action: NativeAction,
    pub script: ScriptReference,
}

/// A text that is the same for two actions that can be written once.
pub fn identity(action: &NativeAction) -> String {
    let mut identity = action.stage.to_string();
    for test in &action.gate.0 {
        identity.push_str(&format!("{}{}", test.condition.to_json(), test.holds));
    }
    let mut fields = action.at.entries();
    fields.sort_by(|(a, _), (b, _)| a.cmp(b));
    for (key, value) in fields {
        identity.push_str(&format!("{key}{}", value.to_json()));
    }
    identity
}

impl ShorthandItem {
    /// The item. It keeps the span of the action, which tells where that action's comments belong.
    pub fn write(&self) -> Node {
        // The innermost condition that must hold becomes the option `If`. The others stay `Fn::If`s.
        let mut tests = self.action.gate.0.clone();
        let condition = tests.iter().rposition(|test| test.holds).map(|index| tests.remove(index).condition.node);

        let mut fields = self.script_and_arguments();
        fields.extend(self.options(condition));
        let mut item = match &fields[..] {
            [("Script", name)] if name.as_str().is_some() => name.clone(),
            _ => Node::map(fields),
        };
        for test in tests.iter().rev() {
            item = test.choose(item, Node::no_value());
        }
        Node { span: self.action.at.span.clone(), ..item }
    }

    fn script_and_arguments(&self) -> Vec<(&str, Node)> {
        let Self { action, script } = self;
        let arguments = action.arguments.as_ref().map(|at| shorten(at, script.contract.as_deref()));
        if let Some(name) = script.written.as_ref().and_then(Node::as_str)
            && let Some(arguments) = arguments
        {
            return vec![on_one_line(name, arguments)];
        }
        let mut fields = match &script.written {
            Some(written) => vec![("Script", written.clone())],
            None => vec![on_one_line(SCRIPT_SOURCE, quoted(&action.source))],
        };
        if let Some(arguments) = arguments {
            fields.push(on_one_line(ARGUMENTS, arguments));
        }
        fields
    }

    /// The options for all that the script's defaults do not give.
    fn options(&self, condition: Option<Node>) -> Vec<(&str, Node)> {
        let Self { action, script } = self;
        let mut options = Vec::new();
        if script.default_name.as_deref().is_none_or(|name| action.name.as_str() != Some(name)) {
            options.push((NAME, quoted(&action.name)));
        }
        if let Some(condition) = condition {
            options.push(("If", condition));
        }
        if action.stage != script.default_stage() {
            options.push(("Stage", Node::text(action.stage.word())));
        }
        if script.written.is_some()
            && let Some(checksum) = action.source.get(CHECKSUM)
        {
            options.push((CHECKSUM, quoted(&checksum)));
        }
        for (key, stated, default) in [
            (ON_ERROR, &action.on_error, script.default_on_error()),
            (EXECUTION_POLICY, &action.execution_policy, script.default_execution_policy()),
        ] {
            if let Some(stated) = stated
                && default.is_none_or(|default| stated.as_str() != Some(default))
            {
                options.push((key, stated.node.clone()));
            }
        }
        options
    }
}

/// A field whose value is on its key's line, if it fits there.
fn on_one_line(key: &str, value: Node) -> (&str, Node) {
    (key, write::one_line_within(value, ITEM_WIDTH.saturating_sub(key.len())))
}
