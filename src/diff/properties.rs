//! What a change of each property of a node group does to its running nodes.

use super::difference;
use super::term::Term;
use super::verdict::{Reason, Verdict};
use crate::native::PROPERTY;
use crate::template::Node;

pub const CLUSTER_ID: &str = "ClusterId";
pub const LAUNCH_TEMPLATE: &str = "CustomLaunchTemplate";
pub const NAME: &str = "Name";
const MAXIMUM: &str = "MaxInstanceCount";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// CloudFormation makes a new group, and deletes the old one.
    Replaces,
    /// PCS lets the nodes finish their jobs, and replaces them.
    Drains,
    /// It drains, and the differences are told action by action.
    Actions,
    /// A lower maximum ends nodes at once.
    Scaling,
    /// Running nodes stay if no subnet is taken away.
    Subnets,
    /// It is a launch setting of which AWS does not say what a change does.
    Undocumented,
    /// Running nodes stay.
    Harmless,
}

/// Every writable property of `AWS::PCS::ComputeNodeGroup`.
const PROPERTIES: [(&str, Effect); 17] = [
    (NAME, Effect::Replaces),
    (CLUSTER_ID, Effect::Replaces),
    ("InstanceConfigs", Effect::Replaces),
    (PROPERTY, Effect::Actions),
    ("AmiId", Effect::Drains),
    (LAUNCH_TEMPLATE, Effect::Drains),
    ("LaunchTemplateMode", Effect::Drains),
    ("SecurityGroupIds", Effect::Drains),
    ("SshKeyName", Effect::Drains),
    ("InstanceHealthChecks", Effect::Drains),
    ("ScalingConfiguration", Effect::Scaling),
    ("SubnetIds", Effect::Subnets),
    ("IamInstanceProfileArn", Effect::Undocumented),
    ("PurchaseOption", Effect::Undocumented),
    ("SpotOptions", Effect::Harmless),
    ("SlurmConfiguration", Effect::Harmless),
    ("Tags", Effect::Harmless),
];

impl Effect {
    /// `None` for a property that this version does not know.
    pub fn of(property: &str) -> Option<Self> {
        PROPERTIES.iter().find(|(name, _)| *name == property).map(|(_, effect)| *effect)
    }

    /// Completes "if it has changed, ...".
    pub fn consequence(self) -> &'static str {
        match self {
            Self::Replaces => "the update replaces the group",
            Self::Drains | Self::Actions => "the update drains the group",
            Self::Scaling | Self::Subnets | Self::Undocumented => "the update may disturb running nodes",
            Self::Harmless => "running nodes stay",
        }
    }
}

/// The same reasons with the verdict "cannot tell", and a clause that says why.
pub fn with_doubt(reasons: Vec<Reason>, doubt: &str) -> Vec<Reason> {
    reasons.into_iter().map(|reason| Verdict::Unknown.because(format!("{}; {doubt}", reason.message))).collect()
}

pub fn of_scaling(path: &str, old: Option<&Node>, new: Option<&Node>) -> Vec<Reason> {
    let (Some(old), Some(new)) =
        (old.filter(|it| it.get(MAXIMUM).is_some()), new.filter(|it| it.get(MAXIMUM).is_some()))
    else {
        return difference::between(path, old, new, Verdict::Unknown);
    };
    let maximum = |of: &Node| Term::of(of.get(MAXIMUM)?)?.to_string().trim().parse::<f64>().ok();
    let of_maximum = |effect| difference::between(MAXIMUM, old.get(MAXIMUM), new.get(MAXIMUM), effect);
    let mut reasons = match (maximum(old), maximum(new)) {
        (Some(before), Some(after)) if after < before => {
            let message =
                format!("{MAXIMUM} goes down from {before} to {after}: nodes above it end, and their jobs fail");
            vec![Verdict::Shrinks.because(message)]
        }
        (Some(_), Some(_)) => of_maximum(Verdict::Unchanged),
        _ => with_doubt(of_maximum(Verdict::Unknown), "if it goes down, nodes end and their jobs fail"),
    };
    const MINIMUM: &str = "MinInstanceCount";
    reasons.extend(difference::between(MINIMUM, old.get(MINIMUM), new.get(MINIMUM), Verdict::Unchanged));
    let others = |of: &Node| {
        let mut others = of.clone();
        others.remove(MAXIMUM);
        others.remove(MINIMUM);
        others
    };
    reasons.extend(difference::between(path, Some(&others(old)), Some(&others(new)), Verdict::Unknown));
    reasons
}

pub fn of_subnets(path: &str, old: Option<&Node>, new: Option<&Node>) -> Vec<Reason> {
    let subnets = |of: Option<&Node>| of?.as_list()?.iter().map(Term::of).collect::<Option<Vec<_>>>();
    if let (Some(before), Some(after)) = (subnets(old), subnets(new))
        && before.iter().all(|subnet| after.contains(subnet))
    {
        let (before, after) = (old.and_then(Term::of), new.and_then(Term::of));
        return difference::between_terms(path, before.as_ref(), after.as_ref(), Verdict::Unchanged);
    }
    let differences = difference::between(path, old, new, Verdict::Drains);
    with_doubt(differences, "AWS does not say what becomes of the nodes in a subnet that is taken away")
}
