//! Whether a template can get through the macro: `missing-transform`, and a source that the macro cannot know.

use super::context::RuleContext;
use crate::expand::{self, TRANSFORM};
use crate::model::{Action, Finding, Group, Pin, Route, Rule, Severity, Target};
use crate::native::PROPERTY;

/// Whether the template is, or may be, deployed as it is written. One with a `File` can only be meant for `expand`.
fn may_go_to_macro(context: &RuleContext) -> bool {
    let is_file = |action: &Action| matches!(&action.script.target, Target::Body { body, .. } if body.path.is_some());
    context.route != Route::Expand && !context.actions().any(|(action, _)| is_file(action))
}

pub fn missing_transform(context: &RuleContext) -> Vec<Finding> {
    if context.names_transform || !may_go_to_macro(context) {
        return Vec::new();
    }
    let needs_macro = |group: &&Group| group.is_shorthand || group.actions.iter().any(|action| action.pin != Pin::None);
    let Some(group) = context.resolved.groups.iter().find(needs_macro) else { return Vec::new() };
    let (what, effect) = if group.is_shorthand {
        ("uses the shorthand", "CloudFormation would refuse the list")
    } else {
        ("states `Pin`", "its scripts would not be pinned")
    };
    let message = format!("the template {what}, but does not name the transform");
    let site = group.resource.property_site(PROPERTY).unwrap_or_else(|| group.at.site());
    let finding = Finding::new(Rule::MissingTransform, site, message, format!("add `Transform: {TRANSFORM}`"));
    vec![finding.note(effect).in_group(&group.resource.name)]
}

/// Such a name would stay in the expansion, where CloudFormation finds no macro for it.
pub fn misspelt_transform(context: &RuleContext) -> Vec<Finding> {
    let template = context.scope.template();
    let Some(section) = template.get("Transform") else { return Vec::new() };
    let mut findings = Vec::new();
    for name in expand::transform_names(template) {
        if name != TRANSFORM && strsim::osa_distance(&name.to_lowercase(), &TRANSFORM.to_lowercase()) <= 1 {
            let (message, help) = (format!("`{name}` is not this macro's name"), format!("write `{TRANSFORM}`"));
            findings.push(Finding::new(Rule::MissingTransform, &section, message, help).severity(Severity::Warning));
        }
    }
    findings
}

/// The local manifest stands in for a source that is not known, but the macro has to read it.
pub fn source_for_macro(context: &RuleContext) -> Vec<Finding> {
    let mut findings = Vec::new();
    if !context.names_transform || !may_go_to_macro(context) {
        return findings;
    }
    for group in context.resolved.written_groups() {
        let scope = &group.resource.scope;
        // The macro leaves the location of a native action alone if it cannot read the source.
        let mut in_lists =
            group.actions.iter().filter(|action| action.script.is_local() && action.script.written.is_none());
        let unknown = in_lists.find_map(|action| {
            let source = action.script.written_source()?;
            Some((source, scope.unknown_to_macro(&scope.evaluate(source))?))
        });
        let Some((source, variable)) = unknown else { continue };
        let message = format!("the macro cannot read this source, since it depends on {}", variable.describe());
        let help = "build it from parameters and literals, or deploy what `pcs-lifecycle expand` prints";
        let severity = if context.route == Route::Macro { Severity::Error } else { Severity::Warning };
        findings.push(Finding::new(Rule::UnresolvedSource, source, message, help).severity(severity));
    }
    findings
}
