//! What a launch template's UserData does that lifecycle actions would have to take over.

use indexmap::IndexSet;

use crate::template::{Cursor, NODE_GROUP, Resource, Scope, names};

/// The keys of cloud-config that do what a boot script does.
const CLOUD_CONFIG: [&str; 7] = ["bootcmd", "runcmd", "packages", "package_update", "write_files", "mounts", "users"];

/// A template without node groups may hold the launch templates of another's.
pub fn notes(scope: &Scope) -> Vec<String> {
    let resources = scope.resources().collect::<Vec<_>>();
    let groups: Vec<_> = resources.iter().filter(|resource| resource.kind() == NODE_GROUP).collect();
    let note = |launch: &Resource| {
        let data = launch.property("LaunchTemplateData")?.get("UserData").filter(|data| !data.is_no_value())?;
        let uses = |group: &&&Resource| used(group.property("CustomLaunchTemplate")).contains(&*launch.name);
        let users: Vec<_> = groups.iter().filter(uses).map(|group| format!("`{}`", group.name)).collect();
        let nodes = if users.is_empty() { "that uses it".into() } else { format!("of {}", users.join(", ")) };
        (groups.is_empty() || !users.is_empty()).then(|| {
            format!(
                "the UserData of `{}` stays. To use lifecycle actions instead, move {}. The move replaces every node {nodes}",
                launch.name,
                work(&data)
            )
        })
    };
    resources.iter().filter(|resource| resource.kind() == "AWS::EC2::LaunchTemplate").filter_map(note).collect()
}

fn work(data: &Cursor) -> String {
    let text = strings(data).join("\n");
    let lines = || text.lines().map(str::trim);
    let keys =
        CLOUD_CONFIG.iter().filter(|key| lines().any(|line| line.split_once(':').is_some_and(|(it, _)| it == **key)));
    let mut parts: Vec<_> = keys.map(|key| format!("its `{key}`")).collect();
    if lines().any(|line| line.contains("text/x-shellscript")) || (parts.is_empty() && text.contains("#!")) {
        parts.push("its shell script".into());
    }
    let what = if parts.is_empty() { "what it runs".into() } else { parts.join(", ") };
    let values = Vec::from_iter(used(Some(data.clone())));
    let passed =
        if values.is_empty() { String::new() } else { format!(", and pass {} as arguments", values.join(", ")) };
    format!("{what} into scripts{passed}")
}

fn used(at: Option<Cursor>) -> IndexSet<String> {
    let mut found = IndexSet::new();
    at.iter().for_each(|at| {
        names::each(at, &mut |it| found.extend((it.kind != names::NameKind::Condition).then_some(it.name)))
    });
    found.shift_remove("AWS::NoValue");
    found
}

fn strings(at: &Cursor) -> Vec<String> {
    at.as_str().map_or_else(|| at.children().iter().flat_map(strings).collect(), |text| vec![text.into()])
}
