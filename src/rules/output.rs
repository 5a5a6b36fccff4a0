//! `limit-exceeded`: CloudFormation's limits on what a transform returns.

use super::context::RuleContext;
use crate::limits::{CONDITIONS, INLINE_OUTPUT_BYTES, OUTPUT_BYTES};
use crate::model::{Finding, Rule, Severity};
use crate::template::Node;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let input = context.scope.template();
    let Some(output) = context.output.filter(|output| **output != input.node) else { return Vec::new() };
    let finding = |message, help| Finding::new(Rule::LimitExceeded, input.key_site("Resources"), message, help);
    let split = "move node groups into a nested stack";

    let size = output.json_size(OUTPUT_BYTES);
    if size > OUTPUT_BYTES {
        return vec![
            finding(format!("the expansion is larger than the limit of {OUTPUT_BYTES} bytes"), split).blocking(),
        ];
    }
    let conditions = output.get("Conditions").and_then(Node::as_map).map_or(0, |conditions| conditions.len());
    if conditions > CONDITIONS {
        let message = format!("the expansion has {conditions} conditions, and the limit is {CONDITIONS}");
        return vec![finding(message, split).blocking()];
    }
    if size > INLINE_OUTPUT_BYTES {
        let message =
            format!("the expansion has {size} bytes, and a template sent inline may have {INLINE_OUTPUT_BYTES}");
        let help = "deploy it from S3, as `aws cloudformation deploy --s3-bucket` does";
        return vec![finding(message, help).severity(Severity::Note)];
    }
    Vec::new()
}
