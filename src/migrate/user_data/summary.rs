//! What the user is told: what moved, what stayed and why, and what remains to be done.

use indexmap::IndexSet;

use super::launch_template::{LaunchTemplate, Outcome, in_spec, is_pseudo_parameter};
use super::plan::Plan;
use super::project::Project;
use super::users::mentions;
use crate::limits::pcs::ARGUMENT_CHARS;
use crate::problem::{Problem, quoted};
use crate::template::{Scope, write};

/// The lines about each UserData of a template.
pub fn of_template(launch_templates: &[LaunchTemplate], scope: &Scope) -> Vec<String> {
    let mut lines: Vec<_> = launch_templates.iter().flat_map(|each| of_launch_template(each, scope)).collect();
    for other in scope.resources().filter(|resource| resource.property("UserData").is_some()) {
        lines.push(format!("{}: its UserData stays, because it is no launch template", other.name));
    }
    if lines.is_empty() {
        lines.push("no launch template has UserData".into());
    }
    lines
}

pub fn of_new_version(group: &str) -> String {
    format!("{group}: now follows the launch template's latest version, since its fixed one has the old UserData")
}

fn of_launch_template(launch_template: &LaunchTemplate, scope: &Scope) -> Vec<String> {
    let LaunchTemplate { name, outcome, calls } = launch_template;
    let plan = match outcome {
        Outcome::InPlace { plan, .. } | Outcome::AsSpec { plan, .. } => plan,
        Outcome::NoGroup => return vec![format!("{name}: its UserData stays, because no node group uses it")],
        Outcome::Unreadable(Problem { cause, remedy }) => {
            return vec![format!("{name}: its UserData stays, because it {cause}; {remedy}")];
        }
    };
    let scripts = quoted(calls.iter().map(|call| call.script.as_str()));
    let into = if calls.is_empty() { String::new() } else { format!(" into {scripts}") };
    let mut lines = vec![format!("{name}: {} moved{into}, and {} stayed", steps(plan.moved), plan.stayed)];
    for (place, reason) in &plan.reasons {
        lines.push(format!("  {place} of the UserData stays, because {reason}"));
    }
    if let held @ 1.. = plan.stayed - plan.reasons.len() {
        lines.push(format!("  {} stayed for running before one of those, or sharing its shell's state", steps(held)));
    }
    lines.extend(of_values(plan));
    if let Outcome::AsSpec { reason, spec: Some(spec), .. } = outcome {
        lines.extend(of_spec(plan, reason, spec));
    } else if !calls.is_empty()
        && let Some(output) = scope.outputs().find(|output| mentions(&output.at, name))
    {
        lines.push(format!(
            "  not checked: who uses the output `{}`, beyond the templates given and the manifest's; a node group that \
             does needs these actions too",
            output.name
        ));
    }
    lines
}

fn of_values(plan: &Plan) -> Vec<String> {
    let mut lines = Vec::new();
    if !plan.may_differ.is_empty() {
        let labels = quoted(plan.may_differ.iter().map(|value| plan.values[*value].shown.as_str()));
        lines.push(format!("  differs if a value has quotes, `$` or other syntax, which is now plain text: {labels}"));
    }
    if !plan.unbounded.is_empty() {
        let labels = quoted(plan.unbounded.iter().map(|value| plan.values[*value].shown.as_str()));
        lines.push(format!(
            "  PCS refuses an argument of over {ARGUMENT_CHARS} characters, so give a MaxLength to {labels}"
        ));
    }
    lines
}

/// What to edit by hand.
fn of_spec(plan: &Plan, reason: &str, spec: &str) -> Vec<String> {
    let removal = if plan.rest.is_none() { "it".into() } else { format!("its lines {}", plan.moved_lines) };
    let mut lines = vec![
        format!("  The UserData is unchanged, because {reason}. To finish the move:"),
        format!("  - remove {removal} by hand, which makes a new version of the launch template"),
        "  - give the groups' template `Transform: PcsLifecycle`, and the project as its `Source`".into(),
        format!("  - put the spec `{spec}` first in each group's NodeLifecycleActions"),
        "  - in that same update, set each group's launch template `Version` to the new one, or the steps run twice"
            .into(),
    ];
    let used: IndexSet<_> = plan.scripts.iter().flat_map(|script| &script.arguments).map(|(value, _)| *value).collect();
    let bound = used.into_iter().map(|value| &plan.values[value]).filter(|value| !is_pseudo_parameter(value));
    let (named, computed): (Vec<_>, Vec<_>) = bound.partition(|value| value.expression == in_spec(value));
    if !named.is_empty() || !computed.is_empty() {
        lines.push(format!(
            "  - give the spec its values, as that template's parameters or as in `{spec}: {{NAME: VALUE}}`; \
             copy what they need from here:"
        ));
    }
    if !named.is_empty() {
        lines.push(format!("      {}, as they are named here", quoted(named.iter().map(|value| value.label.as_str()))));
    }
    for value in computed {
        lines.push(format!("      `{}: {}`", value.label, write::flow(&value.expression)));
    }
    lines
}

/// What remains to be done after any move.
pub fn notes(launch_templates: &[&LaunchTemplate], project: &Project) -> Vec<String> {
    let mut mounting = IndexSet::new();
    for launch_template in launch_templates {
        let scripts = launch_template.plan().into_iter().flat_map(|plan| &plan.scripts).zip(&launch_template.calls);
        mounting.extend(scripts.filter(|(script, _)| script.mounts).map(|(_, call)| call.script.as_str()));
    }
    if launch_templates.iter().all(|launch_template| launch_template.calls.is_empty()) {
        return Vec::new();
    }
    let source = &project.destination.source;
    let mut notes = vec![
        "the move replaces every node once, when the stack is updated".into(),
        "actions run later than UserData, so a proxy or a route that the PCS agent needs has to stay behind".into(),
        "read the scripts before you publish them, since not every secret in their text can be recognised".into(),
        format!("the nodes' role needs s3:GetObject and s3:GetObjectVersion on {source}"),
        "the nodes' image needs PCS agent 1.5.0-1 or later, and 1.5.1-1 for a bucket in another Region".into(),
        "run `pcs-lifecycle check` and `pcs-lifecycle publish`; then deploy with the macro, or what `expand` prints"
            .into(),
        "a node still takes jobs when a script fails; give those that it needs `on_error: TERMINATE` and `set -e`"
            .into(),
    ];
    if !mounting.is_empty() {
        notes.push(format!(
            "a mount that is not in /etc/fstab ends at a reboot; if it is safe to repeat, give \
             `execution_policy: EVERY_BOOT` to {}",
            quoted(mounting)
        ));
    }
    let version = project.destination.manifest.as_ref().and_then(|manifest| manifest.version.as_ref());
    if let Some(version) = version {
        notes.push(format!("if the release {version} is published already, raise the manifest's `version`"));
    }
    notes
}

fn steps(count: usize) -> String {
    format!("{count} step{}", if count == 1 { "" } else { "s" })
}
