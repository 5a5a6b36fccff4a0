//! Takes one template through the stages.

use std::rc::Rc;

use super::library::Shelves;
use super::{Engine, Expansion, Host, Purpose, Template};
use crate::expand::{self, Pins};
use crate::model::{Body, Finding, Report, Rule, Target};
use crate::rules::{self, RuleContext};
use crate::shorthand::{self, Resolved};
use crate::template::{Node, Scope};

/// A template in one deployment, before its settings have had their say about the findings.
pub(super) struct Examined {
    pub resolved: Resolved,
    pub output: Option<Node>,
    pub objects: usize,
}

impl Engine {
    /// Also gives the bodies that belong in the local manifest's folder.
    pub(super) async fn run(&self, template: &Template, purpose: Purpose) -> (Expansion, Vec<Rc<Body>>) {
        let input = &template.document.root;
        let scope = Scope::new(input, &self.deployment);
        let Examined { resolved, output, objects } = self.examine(template, &scope, purpose).await;
        let (bodies, Resolved { groups, findings, suppressions, .. }) = (own_bodies(&resolved), resolved);
        let actions = groups.iter().map(|group| group.actions.len()).sum();
        let mut report = Report { findings, templates: 1, actions, objects, bucket_checked: self.is_online() };
        if purpose.runs_every_rule() {
            report.merge(self.nested(template, &scope).await);
        }
        report.findings = self.settle(report.findings, &suppressions, purpose);
        if !purpose.runs_every_rule() && rules::nested::stacks(&scope).next().is_some() {
            // An `Ignore` may be meant for a child.
            report.findings.retain(|finding| finding.rule != Rule::UnusedIgnore);
        }
        let own = report.findings.iter_mut().filter(|finding| finding.site.span.file_name() == input.span.file_name());
        own.for_each(|finding| finding.site.path = input.path_of(&finding.site));
        report.sort_and_dedup();
        let mut output = output.filter(|_| !report.failed());
        if let Some(output) = output.as_mut().filter(|_| self.host == Host::Macro || expand::has_transform(input)) {
            expand::list_warnings(output, input, &report.findings);
        }
        (Expansion { report, output, groups }, bodies)
    }

    pub(super) async fn examine(&self, template: &Template, scope: &Scope, purpose: Purpose) -> Examined {
        let mut resolved = self.resolve(template, scope, purpose).await;
        let Resolved { groups, sources, findings, .. } = &mut resolved;
        let readings = self.fetch_objects(groups).await.unwrap_or_else(|refusal| {
            findings.push(*refusal);
            groups.clear();
            Default::default()
        });
        let pins = Pins { objects: &readings, literal: self.is_online() };
        let context = RuleContext {
            scope,
            groups,
            sources,
            local: self.local.as_deref(),
            pins,
            can_read: self.store().is_some(),
            in_macro: self.host == Host::Macro,
        };
        findings.extend(rules::of_template(&context));
        if purpose.runs_every_rule() {
            findings.extend(rules::of_used_scripts(&context));
        }
        if !purpose.expands() {
            findings.extend(rules::missing_transform(&context));
        }
        let stops = |finding: &Finding| finding.blocking && finding.fails();
        let output = (!findings.iter().any(stops)).then(|| expand::template(scope, groups, pins));
        findings.extend(output.iter().flat_map(|output| rules::of_output(scope.template(), output)));
        if let Some(output) = &output {
            findings.extend(self.apply_policy(&context, output, purpose).await);
        }
        Examined { resolved, output, objects: readings.len() }
    }

    /// Resolving names the manifests that it lacks, and starts again once they are here.
    pub(super) async fn resolve(&self, template: &Template, scope: &Scope, purpose: Purpose) -> Resolved {
        loop {
            let shelves = Shelves::new(self, template, purpose);
            let mut resolved = shorthand::resolve(scope, &shelves);
            let (wanted, caveats) = shelves.finish();
            if wanted.is_empty() {
                resolved.findings.extend(caveats);
                return resolved;
            }
            self.fetch_manifests(wanted).await;
        }
    }
}

pub(super) fn own_bodies(resolved: &Resolved) -> Vec<Rc<Body>> {
    let actions = resolved.groups.iter().flat_map(|group| &group.actions);
    let own = actions.filter_map(|action| match &action.script.target {
        Target::Body { body, from_bucket: false, .. } => Some(body.clone()),
        _ => None,
    });
    own.collect()
}
