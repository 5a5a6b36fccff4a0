//! The failed clauses in Guard's report, and the findings that they become.

use std::collections::HashSet;
use std::rc::Rc;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Action, Finding, Keyword, Rule, Stage, Target};
use crate::native::PROPERTY;
use crate::template::Site;

/// Where each kind of clause has the value that it looked at. A literal has no path, so the next is tried.
const VALUES: [&str; 6] = [
    "/check/Resolved/value",
    "/check/Resolved/from",
    "/check/Resolved/to",
    "/check/InResolved/from",
    "/check/UnResolved/value/traversed_to",
    "/unresolved/traversed_to",
];

#[derive(Default, Serialize, Deserialize)]
pub struct Violation {
    rule: String,
    /// What stands between `<<` and `>>`.
    message: Option<String>,
    clause: String,
    /// The keys that lead to the value.
    pub path: Vec<String>,
    /// The value is an intrinsic function.
    is_unknown: bool,
}

impl Violation {
    pub fn of_rule(report: &Value) -> Vec<Self> {
        // Clauses outside any rule are in one named `FILE/default`.
        let name = report["Rule"]["name"].as_str().and_then(|name| name.rsplit('/').next()).unwrap_or("default");
        let mut found = Self::within(report);
        if found.is_empty() {
            found.push(Self { clause: "the rule".into(), ..Self::default() });
        }
        found.into_iter().map(|violation| Self { rule: name.into(), ..violation }).collect()
    }

    fn within(report: &Value) -> Vec<Self> {
        let Some((kind, body)) = report.as_object().and_then(|report| report.iter().next()) else { return Vec::new() };
        let inner = || body["checks"].as_array().into_iter().flatten().flat_map(Self::within);
        match kind.as_str() {
            "Clause" => Self::within(body),
            "Rule" => inner().map(|it| Self { message: message_of(body).or(it.message), ..it }).collect(),
            "Disjunctions" => Self::alternatives(inner().collect()),
            _ => vec![Self::of_clause(body)],
        }
    }

    /// They failed together, so they get one message, and one finding for each place.
    fn alternatives(mut all: Vec<Self>) -> Vec<Self> {
        let message = all.iter().find_map(|violation| violation.message.clone());
        let clauses: IndexSet<_> = all.iter().map(|violation| violation.clause.clone()).collect();
        let clause = Vec::from_iter(clauses).join(" or ");
        if all.iter().any(|violation| !violation.path.is_empty()) {
            all.retain(|violation| !violation.path.is_empty());
        }
        all.into_iter().map(|it| Self { message: message.clone(), clause: clause.clone(), ..it }).collect()
    }

    fn of_clause(clause: &Value) -> Self {
        let mut values = VALUES.iter().filter_map(|pointer| clause.pointer(pointer));
        let value = values.find(|value| value["path"] != "").unwrap_or(&Value::Null);
        let is_call = |key: &String| key == "Ref" || key.starts_with("Fn::");
        Self {
            rule: String::new(),
            message: message_of(clause),
            clause: one_line(clause["context"].as_str().unwrap_or_default()),
            path: value["path"].as_str().unwrap_or_default().split('/').skip(1).map(Into::into).collect(),
            is_unknown: value["value"].as_object().is_some_and(|map| map.len() == 1 && map.keys().all(is_call)),
        }
    }

    /// The stage and position of the action that it is in.
    pub fn action(&self) -> Option<(Stage, usize)> {
        let [_, _, _, property, _, stage, index, ..] = &self.path[..] else { return None };
        Some((Stage::from_word(stage).filter(|_| property == PROPERTY)?, index.parse().ok()?))
    }

    /// What is wrong, and what to do if the message has a `Fix:`, as in AWS's own rules.
    fn wording(&self) -> (String, Option<&str>) {
        let Some(message) = &self.message else { return (format!("`{}` does not hold", self.clause), None) };
        let (fault, fix) = message.split_once("Fix:").map_or((&**message, None), |(fault, fix)| (fault, Some(fix)));
        (fault.trim_start_matches("Violation:").trim().trim_end_matches('.').into(), fix.map(str::trim))
    }
}

fn message_of(report: &Value) -> Option<String> {
    report["messages"]["custom_message"].as_str().map(one_line).filter(|message| !message.is_empty())
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// An inline script is cited by its name, since a report would print its text, and any secret in that.
fn site_of(action: &Action) -> Site {
    match &action.script.target {
        Target::Body { body, .. } if body.path.is_none() => action.name.site(),
        _ => action.site.clone(),
    }
}

/// Where a violation is in the template.
pub enum Place<'a> {
    Action(&'a Action),
    /// With the resource, if it is in one.
    Other(Site, Option<&'a Rc<str>>),
}

/// The findings of one file of rules: one for each violation, in however many cases it occurs.
pub struct Findings<'a> {
    file: &'a str,
    seen: HashSet<(String, String, String)>,
    pub all: Vec<Finding>,
}

impl<'a> Findings<'a> {
    pub fn new(file: &'a str) -> Self {
        Self { file, seen: HashSet::new(), all: Vec::new() }
    }

    /// `departures` says how the case differs from this deployment.
    pub fn add(&mut self, violation: &Violation, place: Place, departures: impl FnOnce() -> Option<String>) {
        let (fault, fix) = violation.wording();
        let (site, owner, mut message) = match &place {
            Place::Action(action) => (site_of(action), Some(&action.group), format!("`{}`: {fault}", action.label)),
            Place::Other(site, resource) => (site.clone(), *resource, fault),
        };
        let at = format!("{}:{}:{}", owner.map_or("", |owner| owner), site.span.start, site.path);
        if !self.seen.insert((violation.rule.clone(), message.clone(), at)) {
            return;
        }
        message.extend(departures().map(|departures| format!(" (when {departures})")));
        let help = fix.map_or_else(|| format!("change the template, or ask the owner of {}", self.file), Into::into);
        let finding = Finding::new(Rule::Guard(format!("guard:{}", violation.rule).into()), site, message, help);
        let unknown = "the value is not known here, so it cannot pass; a parameter's can be given with --parameter";
        let finding = Finding { note: violation.is_unknown.then(|| unknown.into()), ..finding.blocking() };
        self.all.push(match place {
            Place::Action(action) => finding.about(action),
            Place::Other(_, resource) => Finding { group: resource.cloned(), ..finding },
        });
    }
}
