//! A fleet's status as a table and as JSON.

use std::io::Write;

use serde_json::{Value, json};
use tabwriter::TabWriter;

use super::{FleetStatus, Row};
use crate::report::{self, printable};

impl FleetStatus {
    /// A line for each action, and one that says how much was read.
    pub fn to_table(&self) -> String {
        let mut table = TabWriter::new(Vec::new());
        let heading = ["CLUSTER", "GROUP", "ACTION", "SOURCE", "RELEASE", "STATE"].map(String::from);
        if !self.rows.is_empty() {
            for cells in [heading].into_iter().chain(self.rows.iter().map(cells)) {
                writeln!(table, "{}", cells.map(|cell| printable(&cell)).join("\t")).expect("it writes to memory");
            }
        }
        let table = String::from_utf8_lossy(&table.into_inner().expect("it writes to memory")).into_owned();
        let count = |number: usize, noun: &str| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
        let (actions, groups) = (count(self.rows.len(), "action"), count(self.groups, "node group"));
        format!("{table}Listed {actions} from {groups} of {} in {}.\n\n", count(self.clusters, "cluster"), self.region)
    }

    /// The JSON report, with `actions` added.
    pub fn to_json(&self) -> String {
        let action = |Row { cluster, group, name, location, state, .. }: &Row| json!({"cluster": cluster, "group": group, "name": name, "location": location, "state": state.word()});
        let mut json = report::to_json(&self.report);
        json["actions"] = self.rows.iter().map(action).collect::<Value>();
        report::printable_json(&json)
    }
}

fn cells(row: &Row) -> [String; 6] {
    let releases = match &row.releases[..] {
        [] => "-".into(),
        [first, _, _, .., last] => format!("{first}, ..., {last}"),
        few => few.join(", "),
    };
    let source = row.source.as_ref().unwrap_or(&row.location).clone();
    [row.cluster.clone(), row.group.clone(), row.name.clone(), source, releases, row.state.word().into()]
}
