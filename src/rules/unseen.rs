//! The parts of a template that no rule can look at, because something else supplies them.

use std::rc::Rc;

use super::context::RuleContext;
use crate::expand::{self, PinStyle};
use crate::model::{Action, Content, Family, Finding, Publication, Rule, Unchecked};
use crate::template::{Cases, Cursor, INCLUDE, Node, NodeKind, Parameter, Part, Resource, Scope};

/// What only CloudFormation can add to a template: includes, transforms, modules and loops that stay open.
pub fn unseen_parts(scope: &Scope) -> Vec<Unchecked> {
    let mut parts = Vec::new();
    let mut unseen = |what: String, why: &str| parts.push(Unchecked::new(what, why, Family::ALL));
    for include in includes(scope.template()) {
        let name = include.node.get("Name").and_then(Node::as_str).unwrap_or(INCLUDE);
        unseen(format!("what `{name}` adds at {}", include.path), "only CloudFormation runs it");
    }
    for name in expand::transform_names(scope.template()) {
        if expand::is_opaque_transform(name) {
            unseen(format!("what the transform `{name}` changes"), "only CloudFormation runs it");
        }
    }
    for module in scope.resources().filter(Resource::is_module) {
        unseen(format!("the module `{}`", module.name), "only CloudFormation can read it");
    }
    for open in scope.open_loops() {
        unseen(format!("the rounds of `{}`", open.name), open.why);
    }
    parts
}

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let scope = context.scope;
    for part in unseen_parts(scope) {
        context.not_checked(part);
    }

    for (name, parameter) in scope.loop_parameters() {
        if scope.deployment().given(parameter).is_none() {
            let what = format!("`{name}` for other values of `{}`", parameter.name);
            context.not_checked(Unchecked::new(what, "a loop is unrolled for one value", &[]));
        }
    }

    for group in &context.resolved.groups {
        for parameter in group.chosen_by.iter().filter(|parameter| scope.is_left_to_deployer(parameter)) {
            let what = format!("`{}` for other values of `{}`", group.resource.name, parameter.name);
            context.not_checked(Unchecked::new(what, "its actions are chosen for one value", &[]));
        }
        for action in &group.actions {
            for parameter in choosing_script(action, &group.resource.scope) {
                if scope.is_left_to_deployer(&parameter) && !parameter.is_among(&group.chosen_by) {
                    let what = format!("the script of `{}` for other values of `{}`", action.label, parameter.name);
                    context.not_checked(Unchecked::new(what, "its location is checked for one value", &[]));
                }
            }
        }
    }

    // In any other style these block the expansion, and are errors.
    if context.pins.style != PinStyle::Preview {
        return Vec::new();
    }
    let rule = Rule::UnverifiedScript;
    let as_warning = |finding: &Finding| Finding { rule: rule.clone(), severity: rule.severity(), ..finding.clone() };
    context.resolved.not_given.iter().map(as_warning).collect()
}

/// The parameters that can make an action's location name another script, and not just another copy of its folder.
fn choosing_script(action: &Action, scope: &Scope) -> Vec<Rc<Parameter>> {
    let Some(written) = &action.script.written else { return Vec::new() };
    let cases = scope.evaluate(written);
    let of_folder = match action.script.publication() {
        // With no `Source` to say which parameters name the folder, they are those in front of a whole key.
        Some(Publication { content, .. }) if action.script.is_implied() && ends_in_key(&cases, &content) => {
            cases.ingredients()
        }
        Some(Publication { source, .. }) => source.parameters.clone(),
        None if cases.known().is_some() => Vec::new(),
        // A location that is not known is named as such.
        None => return Vec::new(),
    };
    cases.parameters().into_iter().filter(|parameter| !parameter.is_among(&of_folder)).collect()
}

/// Whether each form of a location spells out the script's plain key or its content key.
fn ends_in_key(location: &Cases, content: &Content) -> bool {
    location.texts().all(|(_, text)| match text.parts().last() {
        Some(Part::Literal(end)) => end.ends_with(&*content.key) || end.ends_with(&content.content_key()),
        _ => false,
    })
}

/// The argument of each `Fn::Transform`.
fn includes(at: &Cursor) -> Vec<Cursor> {
    // Most templates have none, and looking at plain nodes spares them a path for each.
    if !has_include(at) {
        return Vec::new();
    }
    let mut found = Vec::from_iter(at.get(INCLUDE));
    for child in at.children() {
        found.extend(includes(&child));
    }
    found
}

fn has_include(node: &Node) -> bool {
    match &node.kind {
        NodeKind::Map(map) => map.iter().any(|(key, entry)| &**key == INCLUDE || has_include(&entry.value)),
        NodeKind::List(items) => items.iter().any(has_include),
        _ => false,
    }
}
