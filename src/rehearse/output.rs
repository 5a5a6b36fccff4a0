//! A rehearsal as a table and as JSON, and its plan as command lines.

use std::borrow::Cow;
use std::io::Write;

use serde_json::{Map, Value, json};
use tabwriter::TabWriter;

use super::Scenario;
use super::plan::{NodePlan, Plan, PlannedAction};
use super::results::{Cell, Rehearsal};
use crate::model::Rule;
use crate::report::{self, printable};

impl Plan {
    /// The command line of each action, as a node would run it.
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        for node in &self.nodes {
            text += &format!("{}\n", printable(&node.groups.join(", ")));
            for action in &node.actions {
                let PlannedAction { name, stage, on_error, execution_policy, .. } = action;
                text += &format!("  # {}: {stage}, {execution_policy}, {on_error}\n", printable(name));
                let line = match &action.script {
                    Ok(script) => command_line(&script.file_name, &action.arguments),
                    Err(unrunnable) => format!("# It cannot be rehearsed: {}; {}", unrunnable.why, unrunnable.remedy),
                };
                text += &format!("  {}\n", printable(&line));
            }
        }
        text + &self.made_up_line() + &report::unchecked_line(&self.report)
    }

    pub fn to_json(&self) -> String {
        let actions = self.nodes.iter().flat_map(|node| node.actions.iter().map(|action| action_json(node, action)));
        report::printable_json(&json!({
            "format": 1,
            "actions": Value::from_iter(actions),
            "made_up": self.made_up_json(),
            "unchecked": report::unchecked(&self.report),
        }))
    }

    fn made_up_line(&self) -> String {
        if self.made_up.is_empty() {
            return String::new();
        }
        let values: Vec<_> = self.made_up.iter().map(ToString::to_string).collect();
        format!("made up: {}\n", printable(&values.join(", ")))
    }

    fn made_up_json(&self) -> Value {
        self.made_up.iter().map(|made_up| json!({"for": made_up.subject, "value": made_up.value})).collect()
    }
}

fn command_line(file_name: &str, arguments: &[String]) -> String {
    let quoted = arguments.iter().map(|word| shlex::try_quote(word).unwrap_or(Cow::Borrowed(word)));
    Vec::from_iter([Cow::Owned(format!("./{file_name}"))].into_iter().chain(quoted)).join(" ")
}

fn action_json(node: &NodePlan, action: &PlannedAction) -> Value {
    json!({
        "groups": node.groups,
        "name": action.name,
        "stage": action.stage,
        "on_error": action.on_error,
        "execution_policy": action.execution_policy,
        "script": action.script.as_ref().ok().map(|script| &script.file_name),
        "arguments": action.arguments,
    })
}

impl Cell {
    fn words(&self) -> Vec<&str> {
        match self {
            Self::NotRun => vec!["not-run"],
            Self::Skipped => vec!["skipped"],
            Self::Ran(rules) if rules.is_empty() => vec!["passed"],
            Self::Ran(rules) => rules.iter().map(Rule::id).collect(),
        }
    }
}

/// An action with its node, and its cell for each scenario that was asked for.
struct Row<'a> {
    node: &'a NodePlan,
    action: &'a PlannedAction,
    cells: Vec<(Scenario, Cell)>,
}

impl Rehearsal {
    fn rows(&self) -> Vec<Row<'_>> {
        let mut rows = Vec::new();
        for (node, cells) in self.plan.nodes.iter().zip(&self.cells) {
            for (action, cells) in node.actions.iter().zip(cells) {
                let cell = |scenario: &Scenario| (*scenario, cells.get(scenario).cloned().unwrap_or_default());
                rows.push(Row { node, action, cells: self.scenarios.iter().map(cell).collect() });
            }
        }
        rows
    }

    /// A line for each action, and a column for each scenario.
    pub fn to_table(&self) -> String {
        let headings = self.scenarios.iter().map(|scenario| scenario.word().to_uppercase());
        let mut lines = vec![Vec::from_iter(["GROUP".into(), "ACTION".into()].into_iter().chain(headings))];
        for Row { node, action, cells } in self.rows() {
            let groups = match &node.groups[..] {
                [first, rest @ ..] if rest.len() > 2 => format!("{first} and {} more", rest.len()),
                few => few.join(", "),
            };
            let cells = cells.iter().map(|(_, cell)| cell.words().join(", "));
            lines.push([printable(&groups), printable(&action.name)].into_iter().chain(cells).collect());
        }
        let mut table = TabWriter::new(Vec::new());
        for line in lines {
            writeln!(table, "{}", line.join("\t")).expect("it writes to memory");
        }
        let table = String::from_utf8_lossy(&table.into_inner().expect("it writes to memory")).into_owned();
        format!("{table}{}\n", self.plan.made_up_line())
    }

    /// The JSON report, with `actions` and `made_up` added.
    pub fn to_json(&self) -> String {
        let mut actions = Vec::new();
        for Row { node, action, cells } in self.rows() {
            let mut entry = action_json(node, action);
            let cells = cells.iter().map(|(scenario, cell)| (scenario.word().into(), json!(cell.words())));
            entry["scenarios"] = Map::from_iter(cells).into();
            actions.push(entry);
        }
        let mut json = report::to_json(&self.report);
        json["actions"] = actions.into();
        json["made_up"] = self.plan.made_up_json();
        report::printable_json(&json)
    }
}
