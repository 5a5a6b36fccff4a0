//! A deployer's or user's rules. They may read anything, so they see the whole expansion, in case after case.

use std::rc::Rc;

use indexmap::IndexMap;

use super::case::{self, Explorer};
use super::files::{RuleFile, unusable};
use super::violation::{Findings, Place, Violation};
use super::{PolicyContext, incomplete, sandbox, unchecked};
use crate::limits;
use crate::model::{Action, Finding, Group, Stage};
use crate::native::PROPERTY;
use crate::template::{Assignment, Condition, Cursor, Node, Scalars, Site, SymbolicValue};

const RESOURCES: &str = "Resources";
const OUTPUTS: &str = "Outputs";
/// A macro is not sent the first. The others have been applied, and could spell out a NoEcho value.
const LEFT_OUT: [&str; 4] = ["Transform", "Conditions", "Rules", "Mappings"];
const FEWER: &str = "use fewer conditions in one resource, or move resources into a nested stack";

/// A resource or an output.
struct Part<'a> {
    /// As the template has it.
    written: Cursor,
    site: Site,
    draft: SymbolicValue,
    decided: Condition,
    group: Option<&'a Group>,
}

/// The parts, by section and name.
struct Sheet<'a>(IndexMap<(&'static str, Rc<str>), Part<'a>>);

pub async fn check(files: &[RuleFile], context: &PolicyContext<'_>, explorer: &Explorer<'_>) -> Vec<Finding> {
    let sheet = Sheet::of(context);
    let mut findings: Vec<_> = context.groups.iter().filter(|group| !group.complete).map(incomplete).collect();
    let (cases, documents) = match sheet.documents(context, explorer) {
        Ok(documents) => documents,
        Err(refusal) => return vec![*refusal],
    };
    for file in files {
        let violations = match sandbox::run(&file.text, &documents).await {
            Ok(violations) => violations,
            // The next file could take as long to fail.
            Err(fault) => return findings.into_iter().chain([unusable(&file.name, &fault)]).collect(),
        };
        let mut found = Findings::new(&file.name);
        for (case, violations) in cases.iter().zip(&violations) {
            violations.iter().for_each(|violation| sheet.place(violation, case, context, &mut found));
        }
        findings.extend(found.all);
    }
    findings
}

impl<'a> Sheet<'a> {
    fn of(context: &PolicyContext<'a>) -> Self {
        let groups: IndexMap<_, _> = context.groups.iter().map(|group| (&group.resource.name, group)).collect();
        let expanded = context.scope.of_expansion(&Cursor::root(context.output.clone()));
        let written = context.scope.resources().chain(context.scope.outputs());
        let resources = expanded.resources().map(|resource| (RESOURCES, resource));
        let mut parts = IndexMap::new();
        for ((section, part), written) in
            resources.chain(expanded.outputs().map(|output| (OUTPUTS, output))).zip(written)
        {
            let when = part.at.get("Condition").map_or(Condition::TRUE, |name| part.scope.condition_at(&name));
            let draft = SymbolicValue::of(&part.at, &part.scope, Scalars::StringsUnder(PROPERTY));
            let draft = SymbolicValue::either(when, draft, SymbolicValue::Absent);
            let group = groups.get(&part.name).copied().filter(|_| section == RESOURCES);
            // Two loops that are not unrolled may spell their resources' names alike.
            let mut name = part.name;
            while parts.contains_key(&(section, name.clone())) {
                name = format!("{name}_").into();
            }
            parts.insert(
                (section, name),
                Part { decided: draft.decided(), draft, group, written: written.at, site: written.site },
            );
        }
        Self(parts)
    }

    /// Each case that Guard is to see, and the template in it as JSON.
    fn documents(
        &self,
        context: &PolicyContext,
        explorer: &Explorer,
    ) -> Result<(Vec<Assignment>, Vec<String>), Box<Finding>> {
        let cases_of = |((_, name), part): (&(&str, Rc<str>), &Part)| {
            explorer.cases(&part.decided).map_err(|reason| {
                Box::new(unchecked(&part.site, format!("the policy is unchecked: {reason}"), FEWER).in_group(name))
            })
        };
        let parts = self.0.iter().map(cases_of).collect::<Result<Vec<_>, _>>()?;
        let (mut cases, mut documents, mut room) = (Vec::new(), Vec::new(), limits::POLICY_BYTES);
        let frame = frame(context);
        for case in case::cover(&parts) {
            let document = self.write(frame.clone(), &case).to_json();
            room = room.checked_sub(document.len()).ok_or_else(|| {
                let limit = limits::POLICY_BYTES >> 20;
                let message = format!("the policy is unchecked: the template's cases pass the limit of {limit} MiB");
                unchecked(context.scope.template().key_site(RESOURCES), message, FEWER)
            })?;
            cases.push(case);
            documents.push(document);
        }
        Ok((cases, documents))
    }

    fn write(&self, mut template: Node, case: &Assignment) -> Node {
        for ((section, name), part) in &self.0 {
            let Some(value) = part.draft.under(case) else { continue };
            template.get_mut(section).into_iter().for_each(|section| section.set(name, value.clone()));
        }
        template
    }

    fn place(&self, violation: &Violation, case: &Assignment, context: &PolicyContext, findings: &mut Findings) {
        let found = match &violation.path[..] {
            [section, name, rest @ ..] => ([RESOURCES, OUTPUTS].into_iter().find(|known| known == section))
                .and_then(|section| self.0.get_key_value(&(section, name.as_str().into())))
                .map(|found| (found, rest)),
            _ => None,
        };
        let Some((((_, name), part), rest)) = found else {
            let root = context.scope.template();
            let site = follow(root, root.key_site(RESOURCES), &violation.path);
            return findings.add(violation, Place::Other(site, None), || case::departures(case, None));
        };
        let action = violation.action().and_then(|(stage, index)| running(part.group?, stage, case).nth(index));
        let other = || Place::Other(follow(&part.written, part.site.clone(), rest), Some(name));
        findings
            .add(violation, action.map_or_else(other, Place::Action), || case::departures(case, Some(&part.decided)));
    }
}

/// The expansion without its parts, and without anything that a NoEcho parameter could be.
fn frame(context: &PolicyContext) -> Node {
    let mut frame = context.output.clone();
    LEFT_OUT.iter().for_each(|section| frame.remove(section));
    for section in [RESOURCES, OUTPUTS].into_iter().filter(|section| context.output.get(section).is_some()) {
        frame.set(section, Node::map::<&str>([]));
    }
    for secret in context.scope.parameters().filter(|parameter| parameter.is_secret()) {
        if let Some(declaration) = secret.at.path.follow_mut(&mut frame) {
            ["Default", "AllowedValues"].iter().for_each(|key| declaration.remove(key));
        }
    }
    frame
}

/// The actions of a stage in a case, in the order of its list. None is known by its position if some are left out.
fn running<'a>(group: &'a Group, stage: Stage, case: &Assignment) -> impl Iterator<Item = &'a Action> {
    let actions = group.actions.iter().filter(move |action| group.complete && action.stage == stage);
    actions.filter(|action| case.holds(&action.when))
}

/// The last place on a path that the template has in the same shape.
fn follow(at: &Cursor, site: Site, path: &[String]) -> Site {
    let Some((step, rest)) = path.split_first() else { return site };
    let items = at.items();
    let keeps_positions = items.iter().all(|item| item.as_call().is_none());
    match (at.get(step), step.parse().ok().and_then(|index: usize| items.get(index))) {
        (Some(value), _) => follow(&value, at.key_site(step), rest),
        (_, Some(item)) if keeps_positions => follow(item, item.site(), rest),
        _ => site,
    }
}
