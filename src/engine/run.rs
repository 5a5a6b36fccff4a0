//! Takes a template through all four steps, to a report and an expansion.

use std::rc::Rc;

use super::inputs::Engine;
use super::nested;
use super::pins::{self, TemplatePin};
use super::steps::{apply_policy, examine};
use super::template::Template;
use crate::expand::{self, PinStyle};
use crate::model::{Body, ManifestOrigin, Report, Target};
use crate::rules::{self, RuleSet};
use crate::shorthand::Resolved;
use crate::template::{Node, Scope};

pub struct Expansion {
    pub report: Report,
    /// Plain CloudFormation, unless a finding fails the run.
    pub output: Option<Node>,
    /// The `Inline` and `File` bodies that belong in the local manifest's folder.
    pub bodies: Vec<Rc<Body>>,
    /// What else that folder must hold, if the template is published with it.
    pub pins: Vec<TemplatePin>,
}

/// Expands a template as the macro does.
pub async fn expand(engine: &Engine, template: &Template) -> Expansion {
    run(engine, template, PinStyle::Literal, RuleSet::Template).await
}

pub(super) async fn run(engine: &Engine, template: &Template, style: PinStyle, rules: RuleSet) -> Expansion {
    let input = &template.document.root;
    let scope = Scope::new(input, &engine.deployment);
    let mut examined = examine(engine, template, &scope, style, rules).await;
    apply_policy(engine, &scope, style, &mut examined).await;

    let (actions, objects) = (examined.action_count(), examined.resolution.objects.count());
    let mut report = Report { templates: 1, actions, objects, bucket_checked: engine.is_online(), ..Report::default() };
    if rules == RuleSet::TemplateAndFiles {
        report.merge(nested::check(engine, template, &scope, &mut examined.linted).await);
    }
    let resolved = &examined.resolution.resolved;
    report.merge(rules::suppress(examined.linted, &resolved.suppressions, engine.overrides()));
    for finding in &mut report.findings {
        if finding.site.span.file_name() == input.span.file_name() {
            finding.site.path = input.path_of(&finding.site);
        }
    }
    report.sort_and_dedup();

    let mut output = if report.failed() { None } else { examined.output };
    if template.names_transform
        && let Some(output) = &mut output
    {
        expand::list_warnings(output, input, &report.findings);
    }
    let pins = engine.local.as_ref().map(|local| pins::of_template(&examined.resolution, template.route, local));
    Expansion { report, output, bodies: local_bodies(resolved), pins: pins.unwrap_or_default() }
}

pub(super) fn local_bodies(resolved: &Resolved) -> Vec<Rc<Body>> {
    let mut bodies = Vec::new();
    for action in resolved.written_groups().flat_map(|group| &group.actions) {
        if let Target::Body { body, origin: ManifestOrigin::Local, .. } = &action.script.target {
            bodies.push(body.clone());
        }
    }
    bodies
}
