//! The built-in rules. They run on every call, so Guard is shown only what they read, and nothing twice.
//!
//! All but one judge an action alone, and for those one view of a node group with every action in it will do.
//! The other asks what ran before the first action that terminates, so it gets each case of that beginning.

use indexmap::IndexMap;

use super::case::{self, Explorer};
use super::violation::{Findings, Place};
use super::{PolicyContext, Profile, guard, incomplete, unchecked};
use crate::model::{Action, Finding, Group, Keyword, OnError, Severity, Stage};
use crate::native::PROPERTY;
use crate::template::{Assignment, Condition, Cursor, NODE_GROUP, Node, Scalars, SymbolicValue, Undecided};

const BASELINE: &str = include_str!("baseline.guard");
const PRODUCTION: &str = include_str!("production.guard");

/// An action in one case.
#[derive(Clone)]
struct Shown<'a> {
    action: &'a Action,
    native: Node,
    case: Assignment,
}

/// Node groups as Guard reads them, each with all the lists of actions that read the same.
#[derive(Default)]
struct Views<'a>(IndexMap<String, Vec<Vec<Shown<'a>>>>);

pub fn check(profile: Profile, context: &PolicyContext, explorer: &Explorer) -> Vec<Finding> {
    let (mut views, mut advice, mut errors) = (Views::default(), Vec::new(), Vec::new());
    for group in context.groups {
        let mut actions: Vec<_> = group.actions.iter().map(|it| (it, draft(it, group, profile, context))).collect();
        actions.sort_by_key(|(action, _)| action.stage);
        let undecided = |reason: Undecided| {
            let message = format!("the built-in policy is unchecked: {reason}");
            unchecked(&group.at, message, "use fewer conditions in one node group").in_group(&group.resource.name)
        };
        match every_action(&actions, explorer) {
            Ok(view) => views.add(view),
            Err(reason) if profile == Profile::Production => errors.push(undecided(reason)),
            Err(reason) => advice.push(undecided(reason)),
        }
        match beginnings(&actions, explorer) {
            Ok(beginnings) => beginnings.into_iter().for_each(|view| views.add(view)),
            Err(reason) => advice.push(undecided(reason)),
        }
        errors.extend((profile == Profile::Production && !group.complete).then(|| incomplete(group)));
    }
    advice.extend(views.judge("baseline", BASELINE));
    if profile == Profile::Production {
        errors.extend(views.judge("production", PRODUCTION));
    }
    let advice = advice.into_iter().map(|finding| Finding { blocking: false, ..finding.severity(Severity::Note) });
    errors.into_iter().chain(advice).collect()
}

fn draft(action: &Action, group: &Group, profile: Profile, context: &PolicyContext) -> SymbolicValue {
    let scope = &group.resource.scope;
    let mut native = context.pins.action(action, scope);
    ["Name", "Arguments", "ExecutionPolicy"].iter().for_each(|unread| native.remove(unread));
    if let Some(source) = native.get_mut("ScriptSource").filter(|_| profile == Profile::Baseline) {
        ["Checksum", "S3VersionId"].iter().for_each(|unread| source.remove(unread));
    }
    SymbolicValue::of(&Cursor::root(native), scope, Scalars::Strings)
}

fn show<'a>((action, draft): &(&'a Action, SymbolicValue), case: &Assignment) -> Option<Shown<'a>> {
    Some(Shown { action, native: draft.under(case)?, case: case.clone() })
}

/// Each action that can run, in each form that it can take.
fn every_action<'a>(actions: &[(&'a Action, SymbolicValue)], explorer: &Explorer) -> Result<Vec<Shown<'a>>, Undecided> {
    let mut view = Vec::<Shown>::new();
    for entry @ (action, draft) in actions {
        let (decided, start) = (draft.decided(), view.len());
        if matches!(decided, Condition::Constant(true)) && action.when.known() == Some(true) {
            view.extend(show(entry, &Assignment::default()));
            continue;
        }
        for shown in explorer.cases(&action.when.and(&decided))?.iter().filter_map(|case| show(entry, case)) {
            if view[start..].iter().all(|earlier| earlier.native != shown.native) {
                view.push(shown);
            }
        }
    }
    Ok(view)
}

/// What can run up to the first action that terminates, where conditions have a say in that.
fn beginnings<'a>(
    actions: &[(&'a Action, SymbolicValue)],
    explorer: &Explorer,
) -> Result<Vec<Vec<Shown<'a>>>, Undecided> {
    let always = |(action, _): &(&Action, SymbolicValue)| {
        action.gate.0.is_empty() && terminates(action.on_error.as_deref()) == Some(true)
    };
    let ever = |(action, _): &(&Action, SymbolicValue)| terminates(action.on_error.as_deref()) != Some(false);
    let end = actions.iter().position(always).or_else(|| actions.iter().rposition(ever));
    let is_open = |end: &usize| actions[..*end].iter().any(|(action, _)| !action.gate.0.is_empty());
    let Some(actions) = end.filter(is_open).map(|end| &actions[..=end]) else { return Ok(Vec::new()) };
    let decided = |(action, draft): &(&Action, SymbolicValue)| {
        Condition::any([action.when.negated(), action.when.and(&draft.decided())])
    };
    let mut views = IndexMap::new();
    for case in explorer.cases(&Condition::all(actions.iter().map(decided)))?.iter() {
        let running = actions.iter().filter(|(action, _)| case.holds(&action.when));
        let mut view: Vec<_> = running.filter_map(|entry| show(entry, case)).collect();
        if let Some(first) = view.iter().position(|shown| terminates(shown.native.get("OnError")) == Some(true)) {
            view.truncate(first + 1);
            views.entry(Vec::from_iter(view.iter().map(|shown| std::ptr::from_ref(shown.action)))).or_insert(view);
        }
    }
    Ok(views.into_values().collect())
}

/// `None` if an expression decides it.
fn terminates(on_error: Option<&Node>) -> Option<bool> {
    on_error.map_or(Some(true), |stated| Some(stated.as_str()? == OnError::Terminate.word()))
}

fn in_stage<'a, 'b>(view: &'b [Shown<'a>], stage: Stage) -> impl Iterator<Item = &'b Shown<'a>> {
    view.iter().filter(move |shown| shown.action.stage == stage)
}

impl<'a> Views<'a> {
    fn add(&mut self, view: Vec<Shown<'a>>) {
        let stages = Stage::ALL.iter().filter(|stage| in_stage(&view, **stage).next().is_some());
        let stages = stages.map(|it| (it.word(), Node::list(in_stage(&view, *it).map(|shown| shown.native.clone()))));
        let stages = Node::map(stages).to_json();
        if !view.is_empty() {
            self.0.entry(stages).or_default().push(view);
        }
    }

    fn judge(&self, name: &str, rules: &str) -> Vec<Finding> {
        let Some(first) = self.0.values().flatten().flatten().next() else { return Vec::new() };
        let resource = |(index, stages): (usize, &String)| {
            format!(r#""{index}":{{"Type":"{NODE_GROUP}","Properties":{{"{PROPERTY}":{{"Stages":{stages}}}}}}}"#)
        };
        let resources: Vec<_> = self.0.keys().enumerate().map(resource).collect();
        let lost = |fault: &str| {
            unchecked(&first.action.site, format!("the {name} rules {fault}"), "please report this as a bug")
        };
        let violations = match guard::run(rules, &[format!(r#"{{"Resources":{{{}}}}}"#, resources.join(","))]) {
            Ok(violations) => violations,
            Err(fault) => return vec![lost(&fault)],
        };
        let mut findings = Findings::new(name);
        for violation in violations.iter().flatten() {
            let views = violation.path.get(1).and_then(|index| self.0.get_index(index.parse().ok()?));
            let Some(((_, views), (stage, index))) = views.zip(violation.action()) else {
                findings.all.push(lost("failed outside any action"));
                continue;
            };
            for Shown { action, case, .. } in views.iter().filter_map(|view| in_stage(view, stage).nth(index)) {
                findings.add(violation, Place::Action(action), || case::departures(case, None));
            }
        }
        findings.all
    }
}
