//! `node-cannot-read`: an `https://` location in S3, which a node reads with no credentials and at that very host.

use super::context::RuleContext;
use crate::expand;
use crate::model::{Action, Family, Finding, Rule, S3Host, StoreError, Unchecked};
use crate::template::{Scope, Value};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (action, scope) in context.actions().filter(|(action, _)| !action.is_idle()) {
        let Some((message, help)) = dotted_host(action, scope).or_else(|| refusal(context, action, scope)) else {
            continue;
        };
        let finding = Finding::new(Rule::NodeCannotRead, &action.script.site, message, help);
        findings.push(finding.note(action.consequence(scope)).about(action));
    }
    findings
}

/// The message and the remedy, if the host's name is one that S3 has no certificate for.
fn dotted_host(action: &Action, scope: &Scope) -> Option<(String, &'static str)> {
    let cases = scope.evaluate(expand::location_of(action)?);
    let Value::Text(text) = cases.current()? else { return None };
    let url = text.partial().url_filled_with("unknown");
    let bucket = S3Host::of_url(&url).filter(|host| !host.has_certificate())?.bucket?;
    let message = format!(
        "the host of `{}` has the bucket {bucket} in it, and S3's certificate does not cover a name with a dot",
        action.label
    );
    Some((message, S3Host::PATH_STYLE))
}

/// The message and the remedy, if this run can read the object and the node's request for it is refused.
fn refusal(context: &RuleContext, action: &Action, scope: &Scope) -> Option<(String, &'static str)> {
    let objects = context.pins.objects;
    objects.found_for(action, scope)?;
    let request = expand::node_request(action, scope)?;
    let error = objects.get(&request)?.as_ref().err()?;
    let help = match error {
        StoreError::OtherRegion(_) => "name the bucket's Region in the host, or use s3://",
        StoreError::Denied { .. } | StoreError::Missing => {
            "use s3://, which a node reads with its role, or let anyone read the object; if the bucket's policy \
             admits the nodes' VPC endpoint, `Ignore` this"
        }
        _ => {
            let what = format!("whether a node can read `{}` with no credentials", action.label);
            context.not_checked(Unchecked::new(what, format!("it {error}"), &[Family::Bucket]));
            return None;
        }
    };
    Some((format!("a node reads `{}` over https:// unsigned, and {} {error}", action.label, request.location), help))
}
