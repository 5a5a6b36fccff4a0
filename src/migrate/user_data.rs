//! Says what a launch template's UserData does that lifecycle actions would have to take over.

use indexmap::IndexSet;

use crate::template::names::{self, NameKind};
use crate::template::{Cursor, Resource, Scope};

/// The keys of cloud-config that do what a boot script does.
const CLOUD_CONFIG: [&str; 7] = ["bootcmd", "runcmd", "packages", "package_update", "write_files", "mounts", "users"];

/// A note for each launch template that has UserData and may serve a node group.
pub fn notes(scope: &Scope) -> Vec<String> {
    let groups: Vec<_> = scope.node_groups().collect();
    let mut notes = Vec::new();
    for launch_template in scope.resources().filter(|resource| resource.kind() == "AWS::EC2::LaunchTemplate") {
        let Some(user_data) = launch_template.property("LaunchTemplateData").and_then(|data| data.get("UserData"))
        else {
            continue;
        };
        let name = &launch_template.name;
        let users: Vec<_> =
            groups.iter().filter(|group| launches_with(group, name)).map(|group| format!("`{}`", group.name)).collect();
        // A template without node groups may hold the launch templates for another template's groups.
        if user_data.is_no_value() || (users.is_empty() && !groups.is_empty()) {
            continue;
        }
        let nodes = if users.is_empty() { "that uses it".into() } else { format!("of {}", users.join(", ")) };
        notes.push(format!(
            "the UserData of `{name}` stays. To use lifecycle actions instead, move {}. The move replaces every node {nodes}",
            what_to_move(&user_data)
        ));
    }
    notes
}

fn launches_with(group: &Resource, launch_template: &str) -> bool {
    group.property("CustomLaunchTemplate").is_some_and(|at| referenced_names(&at).contains(launch_template))
}

/// Completes "move ...".
fn what_to_move(user_data: &Cursor) -> String {
    let text = strings_in(user_data).join("\n");
    let mut parts = Vec::new();
    for key in CLOUD_CONFIG {
        if text.lines().any(|line| line.trim().starts_with(&format!("{key}:"))) {
            parts.push(format!("its `{key}`"));
        }
    }
    if text.contains("text/x-shellscript") || (parts.is_empty() && text.contains("#!")) {
        parts.push("its shell script".into());
    }
    if parts.is_empty() {
        parts.push("what it runs".into());
    }
    let mut advice = format!("{} into scripts", parts.join(", "));
    let values = Vec::from_iter(referenced_names(user_data));
    if !values.is_empty() {
        advice.push_str(&format!(", and pass {} as arguments", values.join(", ")));
    }
    advice
}

/// The parameters and resources that an expression refers to.
fn referenced_names(at: &Cursor) -> IndexSet<String> {
    let mut found = IndexSet::new();
    names::each(at, &mut |reference| {
        if reference.kind != NameKind::Condition && reference.name != "AWS::NoValue" {
            found.insert(reference.name);
        }
    });
    found
}

fn strings_in(at: &Cursor) -> Vec<String> {
    match at.as_str() {
        Some(text) => vec![text.into()],
        None => at.children().iter().flat_map(strings_in).collect(),
    }
}
