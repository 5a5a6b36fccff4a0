//! Resolves every node group of a template.
//!
//! A group in a loop is resolved twice over. As it is written, it gives the expansion, which stays in the loop.
//! Unrolled, it gives the groups that are analysed.

use std::collections::HashSet;
use std::rc::Rc;

use super::budget::Budget;
use super::cache::Cache;
use super::declared::Declared;
use super::group;
use super::provider::{ManifestProvider, OpenSource};
use super::resolver::{Problems, Resolver};
use super::settings::{Settings, Suppressions};
use crate::model::{Family, Finding, Group, Target, Unchecked};
use crate::native::PROPERTY;
use crate::template::{Path, Resource, Scope};

/// A template's node groups, as far as the manifests and the values at hand allow.
#[derive(Default)]
pub struct Resolved {
    /// The groups that the stack will have, with loops unrolled.
    pub groups: Vec<Group>,
    /// The groups that have a loop, as they are written.
    written_in_loops: Vec<Group>,
    /// The latest manifest of each source that was opened.
    pub manifests: Vec<OpenSource>,
    pub findings: Vec<Finding>,
    /// The errors for actions that were left out for want of something that the macro will have, such as a
    /// parameter's value. They keep the template from being expanded here, and not from being deployed.
    pub not_given: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
    pub suppressions: Suppressions,
}

impl Resolved {
    /// The groups as the template has them, which is how they are expanded.
    pub fn written_groups(&self) -> impl Iterator<Item = &Group> + Clone {
        self.groups.iter().filter(|group| !group.resource.has_loop).chain(&self.written_in_loops)
    }

    /// Leaves out some groups and what was found in them, so that the others can be expanded.
    pub fn leave_out_groups(&mut self, is_left_out: impl Fn(&Rc<str>) -> bool) {
        for groups in [&mut self.groups, &mut self.written_in_loops] {
            groups.retain(|group| !is_left_out(&group.resource.name));
        }
        for findings in [&mut self.findings, &mut self.not_given] {
            findings.retain(|finding| !finding.group.as_ref().is_some_and(&is_left_out));
        }
    }

    /// Gives up on every group. A part of an expansion would only give findings that mislead.
    pub fn drop_groups(&mut self) {
        self.groups.clear();
        self.written_in_loops.clear();
    }
}

pub fn resolve(scope: &Scope, provider: &dyn ManifestProvider) -> Resolved {
    let mut resolved = Resolved::default();
    let settings = Settings::default().read(scope.template(), None, &mut resolved.suppressions, &mut resolved.findings);
    let mut template = TemplateResolver { provider, declared: Declared::new(scope), cache: Cache::default(), settings };

    let (mut plain, mut loops, mut budget) = (Pass::default(), Pass::default(), Budget::default());
    for resource in scope.written_node_groups() {
        let pass = if resource.has_loop { &mut loops } else { &mut plain };
        template.resolve_group(resource, None, &mut budget, pass);
        if budget.is_spent() {
            break;
        }
    }
    let mut unrolled = Pass::default();
    if !budget.is_spent() {
        unrolled = template.resolve_unrolled(scope, &loops.groups).unwrap_or_else(|| {
            resolved.unchecked.push(Unchecked::new("the node groups in loops", "they are too many", Family::ALL));
            Pass::default()
        });
    }

    // Of what is found in a loop's body, only what stops the expansion counts: the rest is judged on the real items.
    loops.problems.findings.retain(|finding| finding.blocking && !is_among(finding, &unrolled.problems.findings));
    loops.problems.not_given.retain(|finding| !is_among(finding, &unrolled.problems.not_given));
    resolved.written_in_loops = loops.groups;
    for Pass { groups, problems, suppressions } in [plain, unrolled] {
        resolved.groups.extend(groups);
        resolved.findings.extend(problems.findings);
        resolved.not_given.extend(problems.not_given);
        resolved.suppressions.extend(suppressions);
    }
    resolved.findings.extend(loops.problems.findings);
    resolved.not_given.extend(loops.problems.not_given);
    resolved.manifests = template.cache.latest_manifests();
    if budget.is_spent() {
        resolved.drop_groups();
    }
    resolved
}

/// Whether another finding says the same of the same place, and weighs as much.
fn is_among(finding: &Finding, others: &[Finding]) -> bool {
    others.iter().any(|other| {
        other.rule == finding.rule && other.site.path == finding.site.path && other.blocking == finding.blocking
    })
}

/// What comes of resolving some node groups.
#[derive(Default)]
struct Pass {
    groups: Vec<Group>,
    problems: Problems,
    suppressions: Suppressions,
}

struct TemplateResolver<'a> {
    provider: &'a dyn ManifestProvider,
    declared: Declared,
    cache: Cache,
    /// The template's own settings.
    settings: Settings,
}

impl TemplateResolver<'_> {
    /// Resolves the groups that loops make. `None` if they pass the budget.
    fn resolve_unrolled(&mut self, scope: &Scope, written: &[Group]) -> Option<Pass> {
        let pinnable = pinnable_locations(written);
        let (mut pass, mut budget) = (Pass::default(), Budget::default());
        for resource in scope.node_groups().filter(|resource| resource.has_loop) {
            self.resolve_group(resource, Some(&pinnable), &mut budget, &mut pass);
            if budget.is_spent() {
                return None;
            }
        }
        Some(pass)
    }

    fn resolve_group(
        &mut self,
        resource: Resource,
        pinnable: Option<&HashSet<Path>>,
        budget: &mut Budget,
        pass: &mut Pass,
    ) {
        let (name, findings) = (Some(&resource.name), &mut pass.problems.findings);
        let settings = self.settings.read(&resource.at, name, &mut pass.suppressions, findings);
        let Some(at) = resource.property(PROPERTY) else { return };
        let resolver = Resolver {
            provider: self.provider,
            declared: &self.declared,
            cache: &mut self.cache,
            budget,
            problems: &mut pass.problems,
            settings: settings.in_iteration(&resource.iteration),
            trusted: Resource { scope: resource.scope.trusting_stored_values(), ..resource.clone() },
            resource,
            pinnable,
            chosen_by: Vec::new(),
            gaps: 0,
        };
        pass.groups.push(group::resolve(resolver, at));
    }
}

/// The places of the locations whose script is known without a loop's item.
fn pinnable_locations(written: &[Group]) -> HashSet<Path> {
    let mut places = HashSet::new();
    for action in written.iter().flat_map(|group| &group.actions) {
        let script = &action.script;
        if matches!(script.target, Target::Listed { .. } | Target::Aws { .. }) && !script.is_implied() {
            places.extend(script.written.as_ref().map(|at| at.path.clone()));
        }
    }
    places
}
