//! What the update does to a node group that both sides create.

use std::collections::BTreeSet;

use super::dependencies::Name;
use super::inputs::{Inputs, Store};
use super::pair::Pair;
use super::properties::{self, CLUSTER_ID, Effect, LAUNCH_TEMPLATE, with_doubt};
use super::replacement::{self, CLUSTER, ResourceType};
use super::resource::{LATEST_VERSION, ResourcePair};
use super::term::Term;
use super::update::Update;
use super::verdict::{Reason, Verdict};
use super::{block, difference};
use crate::template::Node;

/// The reasons and remarks for every property. What they assume is added to `assumed`.
pub fn compare(update: &Update, group: &ResourcePair, assumed: &mut BTreeSet<String>) -> Vec<Reason> {
    let mut all = of_inputs(update, "its Condition", Effect::Undocumented, &group.inputs_of_condition);
    assumed.extend(group.inputs_of_condition.assumed.iter().cloned());
    for name in group.property_names() {
        let (effect, mut inputs) = (Effect::of(&name), Inputs::default());
        let pair = group.property(&name, &mut inputs);
        let mut reasons = match effect {
            Some(Effect::Replaces) => pair.differences(&name, Verdict::Replaced),
            Some(Effect::Drains) if &*name == LAUNCH_TEMPLATE => of_launch_template(group, &pair, &inputs),
            Some(Effect::Drains) => pair.differences(&name, Verdict::Drains),
            Some(Effect::Actions) => block::compare(group, &pair, assumed),
            Some(Effect::Scaling | Effect::Subnets) if pair.is_identical() => Vec::new(),
            Some(Effect::Scaling) => pair.search(&name, |old, new| Ok(properties::of_scaling(&name, old, new))),
            Some(Effect::Subnets) => pair.search(&name, |old, new| Ok(properties::of_subnets(&name, old, new))),
            Some(Effect::Undocumented) => {
                with_doubt(pair.differences(&name, Verdict::Drains), "AWS does not say what that does to running nodes")
            }
            Some(Effect::Harmless) => pair.differences(&name, Verdict::Unchanged),
            None if name.starts_with("Fn::") && pair.differences(&name, Verdict::Unknown).is_empty() => Vec::new(),
            None if name.starts_with("Fn::") => {
                let doubt = format!("what `{name}` adds to the group may change, and only CloudFormation can read it");
                vec![Verdict::Unknown.because(doubt)]
            }
            None => with_doubt(pair.differences(&name, Verdict::Drains), "this version does not know the property"),
        };
        if &*name == CLUSTER_ID {
            reasons.extend(of_cluster_by_name(update, group, &mut inputs));
            reasons.extend(remarks_on_cluster(group, &inputs));
        }
        if effect != Some(Effect::Harmless) {
            reasons.extend(of_inputs(update, &name, effect.unwrap_or(Effect::Undocumented), &inputs));
            assumed.extend(inputs.assumed);
        }
        all.extend(reasons.into_iter().map(|reason| Reason { property: Some(name.to_string()), ..reason }));
    }
    all
}

/// What follows from the values that a property rests on, where the templates do not show them.
fn of_inputs(update: &Update, property: &str, effect: Effect, inputs: &Inputs) -> Vec<Reason> {
    let mut reasons = Vec::new();
    for name in inputs.parameters.intersection(&update.forced_parameters) {
        let message =
            format!("the new `Rules` or constraints refuse the value of {name}: give the one that it will have");
        reasons.push(Verdict::Unknown.because(message));
    }
    for stored in &inputs.stored {
        if let Some(writer) = update.writer_of(stored) {
            reasons
                .push(Verdict::Unknown.because(format!("{property} rests on {stored}, and `{writer}` may change it")));
        } else if stored.store != Store::Exports {
            reasons.push(Verdict::Unchanged.because(format!(
                "{property} rests on {stored}, which can change with no edit here; if it has changed, {}",
                effect.consequence()
            )));
        }
    }
    reasons
}

/// The resources of one type among a property's inputs.
fn resources_among<'a>(group: &ResourcePair<'a>, inputs: &Inputs, kind: &str) -> Vec<ResourcePair<'a>> {
    let mut found = Vec::new();
    for (stack, name) in &inputs.resources {
        if group.changes.new.resource(stack, name).is_some_and(|resource| resource.kind() == kind) {
            found.extend(ResourcePair::find(group.changes, stack, name));
        }
    }
    found
}

/// The changes of `CustomLaunchTemplate`, or else what becomes of an edit of the launch template that it names.
fn of_launch_template(group: &ResourcePair, pair: &Pair, inputs: &Inputs) -> Vec<Reason> {
    let differences = pair.differences(LAUNCH_TEMPLATE, Verdict::Drains);
    if !differences.is_empty() {
        return differences;
    }
    let mut edits = Vec::new();
    for template in resources_among(group, inputs, replacement::LAUNCH_TEMPLATE) {
        let latest = Name::Attribute(format!("{}.{LATEST_VERSION}", template.new.name).into());
        let change = group.changes.of_name(template.new.scope.path(), latest).change;
        edits.extend(change.into_iter().flat_map(|change| change.causes));
    }
    if edits.is_empty() {
        return Vec::new();
    }
    pair.search(LAUNCH_TEMPLATE, |old, new| {
        let mut reasons = difference::between(LAUNCH_TEMPLATE, old, new, Verdict::Drains);
        for edit in &edits {
            reasons.push(match fixed_version(new) {
                Some(version) => Verdict::Unchanged.because(format!("the group stays on {version}, although {edit}")),
                None => Verdict::Unknown.because(format!(
                    "{edit}; the group's Version is not known to be a number, and AWS does not say when PCS follows \
                     `$Latest`"
                )),
            });
        }
        Ok(reasons)
    })
}

/// The version in a `CustomLaunchTemplate`, in words, if an edit of the launch template cannot move it.
fn fixed_version(value: Option<&Node>) -> Option<String> {
    let version = Term::of(value?.get("Version")?)?;
    let text = version.to_string();
    if text.parse::<u64>().is_ok() {
        Some(format!("version {text}"))
    } else if text == "$Default" || (!version.is_known() && text.ends_with(".DefaultVersionNumber}")) {
        Some("the default version".into())
    } else {
        None
    }
}

/// The reasons for a group that gives its cluster's name, if that cluster is replaced. The cluster joins `inputs`.
fn of_cluster_by_name(update: &Update, group: &ResourcePair, inputs: &mut Inputs) -> Vec<Reason> {
    let Some(cluster) = update.cluster_named_by(group.new) else { return Vec::new() };
    let prospect = update.changes.of_name(cluster.scope.path(), Name::Attribute(cluster.name.clone()));
    inputs.extend(&prospect.inputs);
    let Some(change) = prospect.change else { return Vec::new() };
    let verdict = if change.is_certain { Verdict::Replaced } else { Verdict::Unknown };
    change
        .causes
        .iter()
        .map(|cause| verdict.because(format!("{CLUSTER_ID} is a cluster's name, and {cause}")))
        .collect()
}

/// The changes that the group's cluster takes in place. The others change `ClusterId`.
fn remarks_on_cluster(group: &ResourcePair, inputs: &Inputs) -> Vec<Reason> {
    let in_place = ResourceType::named(CLUSTER).map_or(&[][..], |cluster| cluster.in_place);
    let mut remarks = Vec::new();
    for cluster in resources_among(group, inputs, CLUSTER) {
        for &name in in_place {
            for difference in cluster.property(name, &mut Inputs::default()).differences(name, Verdict::Unchanged) {
                let advice =
                    if name == "Scheduler" { "; new nodes need an AMI with that version of Slurm" } else { "" };
                remarks.push(Verdict::Unchanged.because(format!("the cluster's {}{advice}", difference.message)));
            }
        }
    }
    remarks
}
