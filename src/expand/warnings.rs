//! The warnings of a transform that succeeds, which CloudFormation has no other place to show.

use std::collections::BTreeSet;

use crate::model::{Finding, Rule, Severity};
use crate::template::Node;

const KEY: &str = "PcsLifecycleWarnings";
/// The log has them all.
const MOST: usize = 100;

/// Lists them by rule and path. A template that had nothing to expand keeps the list that it came with.
pub fn list_warnings(output: &mut Node, input: &Node, findings: &[Finding]) {
    // Braces in a key could be read as a variable or a dynamic reference.
    let path = |finding: &Finding| finding.site.path.to_string().replace('{', "(").replace('}', ")");
    // The macro has no lock and no local files, so what is said of those must not make the expansion differ from its.
    let is_about_checkout = |finding: &Finding| matches!(finding.rule, Rule::StaleLock | Rule::UnpublishedChange);
    let warnings =
        findings.iter().filter(|finding| finding.severity == Severity::Warning && !is_about_checkout(finding));
    let warnings: BTreeSet<_> = warnings.map(|finding| (path(finding), finding.rule.id())).collect();
    let has_list = input.get("Metadata").is_some_and(|metadata| metadata.get(KEY).is_some());
    if warnings.is_empty() || (has_list && output == input) {
        return;
    }
    let entry = |(path, rule): (String, &str)| Node::map([("Rule", Node::text(rule)), ("Path", Node::text(path))]);
    output.set_in("Metadata", KEY, Node::list(warnings.into_iter().take(MOST).map(entry)));
}
