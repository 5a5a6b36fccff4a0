//! `missing-transform`, and CloudFormation's limits on what a transform returns.

use super::RuleContext;
use crate::expand::{self, TRANSFORM};
use crate::limits;
use crate::model::{Action, Finding, Pin, Rule, Severity, Target};
use crate::shorthand::PROPERTY;
use crate::template::{Cursor, Node};

/// For a template that will be deployed as it is. One with a `File` can only be meant for `expand`.
pub fn missing_transform(context: &RuleContext) -> Option<Finding> {
    let is_file = |action: &Action| matches!(&action.script.target, Target::Body { body, .. } if body.path.is_some());
    if expand::has_transform(context.scope.template()) || context.actions().any(|(action, _)| is_file(action)) {
        return None;
    }
    let group = context
        .groups
        .iter()
        .find(|group| group.is_shorthand || group.actions.iter().any(|action| action.pin != Pin::None))?;
    let (what, effect) = match group.is_shorthand {
        true => ("uses the shorthand", "CloudFormation would refuse the list"),
        false => ("states `Pin`", "its scripts would not be pinned"),
    };
    let message = format!("the template {what}, but does not name the transform");
    let site = group.resource.at.get("Properties")?.key_site(PROPERTY);
    let finding = Finding::new(Rule::MissingTransform, site, message, format!("add `Transform: {TRANSFORM}`"));
    Some(finding.note(effect).in_group(&group.resource.name))
}

/// Such a name would stay in the expansion, where CloudFormation finds no macro for it.
pub fn misspelt_transform(context: &RuleContext) -> Vec<Finding> {
    let Some(section) = context.scope.template().get("Transform") else { return Vec::new() };
    let names = expand::transforms(&section).iter().filter_map(Node::as_str);
    let is_slip =
        |name: &&str| *name != TRANSFORM && strsim::osa_distance(&name.to_lowercase(), &TRANSFORM.to_lowercase()) <= 1;
    let finding = |name| {
        let finding = Finding::new(
            Rule::MissingTransform,
            &section,
            format!("`{name}` is not this macro's name"),
            format!("write `{TRANSFORM}`"),
        );
        finding.severity(Severity::Warning)
    };
    names.filter(is_slip).map(finding).collect()
}

pub fn of_output(input: &Cursor, output: &Node) -> Option<Finding> {
    if input.node == *output {
        return None;
    }
    let conditions = output.get("Conditions").and_then(Node::as_map).map_or(0, |conditions| conditions.len());
    let finding = |message, help| Finding::new(Rule::LimitExceeded, input.key_site("Resources"), message, help);
    let split = "move node groups into a nested stack";
    match output.json_size(limits::OUTPUT_BYTES) {
        size if size > limits::OUTPUT_BYTES => Some(
            finding(format!("the expansion is larger than the limit of {} bytes", limits::OUTPUT_BYTES), split)
                .blocking(),
        ),
        _ if conditions > limits::CONDITIONS => Some(
            finding(
                format!("the expansion has {conditions} conditions, and the limit is {}", limits::CONDITIONS),
                split,
            )
            .blocking(),
        ),
        size if size > limits::INLINE_OUTPUT_BYTES => {
            let message = format!(
                "the expansion has {size} bytes, and a template sent inline may have {}",
                limits::INLINE_OUTPUT_BYTES
            );
            Some(
                finding(message, "deploy it from S3, as `aws cloudformation deploy --s3-bucket` does")
                    .severity(Severity::Note),
            )
        }
        _ => None,
    }
}
