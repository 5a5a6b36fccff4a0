//! Applies a deployer's or a user's rules. They may read anything, so they get the whole expansion, once for each
//! assignment.

use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexMap;

use super::assignments::{CachedSolver, Covering, describe_changes};
use super::files::{RuleFile, unusable};
use super::findings::{FindingCollector, ViolationSite};
use super::unseen::{not_checked, unchecked};
use super::violation::Violation;
use super::{PolicyContext, sandbox};
use crate::limits;
use crate::model::{Action, Finding, Group, Report};
use crate::native::PROPERTY;
use crate::template::{Assignment, Condition, Cursor, Node, Path, Resource, Scalars, Scope, Site, SymbolicValue};

const RESOURCES: &str = "Resources";
const OUTPUTS: &str = "Outputs";
/// The sections that rules do not see. A macro is not sent the first. The others have been applied, and could
/// spell out a NoEcho value.
const HIDDEN_SECTIONS: [&str; 4] = ["Transform", "Conditions", "Rules", "Mappings"];

pub async fn check(files: &[RuleFile], context: &PolicyContext<'_>, solver: &CachedSolver<'_>) -> Report {
    let expanded = context.scope.of_expansion(&Cursor::root(context.output.clone()));
    let mut report = Report::default();
    // Expanding makes a loop's body larger, so a loop that was unrolled in the template may not be here.
    for open in expanded.open_loops() {
        if context.scope.open_loops().iter().all(|written| written.name != open.name) {
            report.unchecked.push(not_checked(format!("the policy on the rounds of `{}`", open.name), open.why));
        }
    }
    let template = SymbolicTemplate::new(context, &expanded);
    let (assignments, documents) = match template.documents(solver) {
        Ok(both) => both,
        Err(too_many) => return Report { findings: vec![*too_many], ..report },
    };
    for file in files {
        let violations_by_document = match sandbox::run(&file.text, &documents).await {
            Ok(violations) => violations,
            Err(error) => {
                report.findings.push(unusable(&file.name, &error));
                // The next file could take as long to fail.
                break;
            }
        };
        let mut collector = FindingCollector::new(&file.name);
        for (assignment, violations) in assignments.iter().zip(&violations_by_document) {
            for violation in violations {
                template.report(violation, assignment, &mut collector);
            }
        }
        report.findings.extend(collector.findings);
    }
    report
}

/// An expansion with its loops unrolled, which can be written out under any assignment.
struct SymbolicTemplate<'a> {
    /// The template before it was expanded, which findings point into.
    written: &'a Cursor,
    /// The sections that are the same under every assignment.
    skeleton: Node,
    /// By section and name.
    definitions: IndexMap<(&'static str, Rc<str>), Definition<'a>>,
}

/// A resource or an output.
struct Definition<'a> {
    value: SymbolicValue,
    /// The value's [`SymbolicValue::decided`].
    decided: Condition,
    site: Site,
    /// What it was expanded from. There is none in a loop that is unrolled only before the expansion.
    written: Option<Cursor>,
    group: Option<&'a Group>,
}

/// What a definition has in common with its expansion. The path tells apart loops that spell their names alike.
fn identity(definition: &Resource) -> (Path, Rc<str>) {
    (definition.at.path.clone(), definition.name.clone())
}

impl<'a> SymbolicTemplate<'a> {
    fn new(context: &PolicyContext<'a>, expanded: &Scope) -> Self {
        let groups: HashMap<_, _> = context.groups.iter().map(|group| (identity(&group.resource), group)).collect();
        let written = context.scope.resources().chain(context.scope.outputs());
        let written: HashMap<_, _> = written.map(|definition| (identity(&definition), definition.at)).collect();

        let resources = expanded.resources().map(|resource| (RESOURCES, resource));
        let outputs = expanded.outputs().map(|output| (OUTPUTS, output));
        let mut definitions = IndexMap::new();
        for (section, resource) in resources.chain(outputs) {
            let value = value_if_created(&resource);
            let identity = identity(&resource);
            let definition = Definition {
                decided: value.decided(),
                value,
                site: resource.site,
                written: written.get(&identity).cloned(),
                group: groups.get(&identity).copied(),
            };
            // Two loops that are not unrolled may spell their resources' names alike, and rules must see both.
            let mut name = resource.name;
            while definitions.contains_key(&(section, name.clone())) {
                name = format!("{name}_").into();
            }
            definitions.insert((section, name), definition);
        }
        Self { written: context.scope.template(), skeleton: skeleton(context), definitions }
    }

    /// The assignments that rules are tried under, and for each the template as JSON.
    fn documents(&self, solver: &CachedSolver) -> Result<(Vec<Assignment>, Vec<String>), Box<Finding>> {
        let mut assignments_by_definition = Vec::new();
        for ((_, name), definition) in &self.definitions {
            match solver.satisfying(&definition.decided) {
                Ok(assignments) => assignments_by_definition.push(assignments),
                Err(reason) => return Err(too_many_cases(&definition.site, &reason.to_string()).in_group(name).into()),
            }
        }
        let (mut assignments, mut documents, mut bytes) = (Vec::new(), Vec::new(), 0);
        for assignment in Covering::of(&assignments_by_definition) {
            let document = self.under(&assignment).to_json();
            bytes += document.len();
            if bytes > limits::POLICY_BYTES {
                let reason = format!("the template's cases pass the limit of {} MiB", limits::POLICY_BYTES >> 20);
                return Err(too_many_cases(&self.written.key_site(RESOURCES), &reason).into());
            }
            assignments.push(assignment);
            documents.push(document);
        }
        Ok((assignments, documents))
    }

    fn under(&self, assignment: &Assignment) -> Node {
        let mut template = self.skeleton.clone();
        for ((section, name), definition) in &self.definitions {
            if let Some(value) = definition.value.under(assignment) {
                template.set_in(section, name, value);
            }
        }
        template
    }

    /// Adds a finding at the place in the written template that a violation comes from.
    fn report(&self, violation: &Violation, assignment: &Assignment, collector: &mut FindingCollector) {
        let Some((name, definition)) = self.definition_at(&violation.path) else {
            let site = nearest_site(self.written, self.written.key_site(RESOURCES), &violation.path);
            collector.add(violation, ViolationSite::Template(site), || describe_changes(assignment, None));
            return;
        };
        let site = match definition.action_at(violation, assignment) {
            Some(action) => ViolationSite::Action(action),
            None => ViolationSite::Definition(name, definition.site_at(&violation.path[2..])),
        };
        collector.add(violation, site, || describe_changes(assignment, Some(&definition.decided)));
    }

    /// The resource or output that a path leads into, with its name.
    fn definition_at(&self, path: &[String]) -> Option<(&Rc<str>, &Definition<'a>)> {
        let [section, name, ..] = path else { return None };
        let section = [RESOURCES, OUTPUTS].into_iter().find(|known| known == section)?;
        let ((_, name), definition) = self.definitions.get_key_value(&(section, name.as_str().into()))?;
        Some((name, definition))
    }
}

impl<'a> Definition<'a> {
    /// The action that a violation is in. A position says nothing where some actions could not be read.
    fn action_at(&self, violation: &Violation, assignment: &Assignment) -> Option<&'a Action> {
        let group = self.group?;
        if !group.complete {
            return None;
        }
        let (stage, index) = violation.action_position()?;
        group.actions.iter().filter(|action| action.stage == stage && assignment.holds(&action.when)).nth(index)
    }

    fn site_at(&self, path: &[String]) -> Site {
        match &self.written {
            Some(written) => nearest_site(written, self.site.clone(), path),
            None => self.site.clone(),
        }
    }
}

/// A definition's value, which is absent where its `Condition` does not hold.
fn value_if_created(definition: &Resource) -> SymbolicValue {
    let Resource { at, scope, .. } = definition;
    let is_created = at.get("Condition").map_or(Condition::TRUE, |name| scope.condition_at(&name));
    let value = SymbolicValue::of(at, scope, Scalars::StringsUnder(PROPERTY));
    SymbolicValue::either(is_created, value, SymbolicValue::Absent)
}

/// The expansion without its resources and outputs, and without anything that a NoEcho parameter could be.
fn skeleton(context: &PolicyContext) -> Node {
    let mut skeleton = context.output.clone();
    for section in HIDDEN_SECTIONS {
        skeleton.remove(section);
    }
    for section in [RESOURCES, OUTPUTS] {
        if let Some(definitions) = skeleton.get_mut(section) {
            *definitions = Node::map::<&str>([]);
        }
    }
    for secret in context.scope.parameters().filter(|parameter| parameter.is_secret()) {
        if let Some(declaration) = secret.at.path.follow_mut(&mut skeleton) {
            declaration.remove("Default");
            declaration.remove("AllowedValues");
        }
    }
    skeleton
}

fn too_many_cases(site: &Site, reason: &str) -> Finding {
    let help = "use fewer conditions in one resource, or move resources into a nested stack";
    unchecked(site, format!("the policy is unchecked: {reason}"), help)
        .not_checked(not_checked("the imposed rules", reason))
}

/// Follows a path from `at`, which is at `site`, for as long as the template has the shape that Guard saw.
fn nearest_site(at: &Cursor, site: Site, path: &[String]) -> Site {
    let Some((step, rest)) = path.split_first() else { return site };
    if let Some(value) = at.get(step) {
        return nearest_site(&value, at.key_site(step), rest);
    }
    // An intrinsic function can drop its item, which moves the items after it.
    let items = at.items();
    if items.iter().all(|item| item.as_call().is_none())
        && let Ok(index) = step.parse::<usize>()
        && let Some(item) = items.get(index)
    {
        return nearest_site(item, item.site(), rest);
    }
    site
}
