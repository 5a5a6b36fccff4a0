//! Turns violations into findings.

use std::collections::HashSet;
use std::rc::Rc;

use super::violation::Violation;
use crate::model::{Action, Finding, Rule, Target};
use crate::template::{Path, Site};

const UNKNOWN_VALUE: &str =
    "the value is not known here, so it cannot pass; a parameter's can be given with --parameter";

/// Where a violation is in the template.
pub enum ViolationSite<'a> {
    Action(&'a Action),
    /// In the resource or output of this name, and outside its actions.
    Definition(&'a Rc<str>, Site),
    /// Outside any resource or output.
    Template(Site),
}

/// Collects the findings of one file of rules: one for each violation, under however many assignments it occurs.
pub struct FindingCollector<'a> {
    file: &'a str,
    seen: HashSet<Identity>,
    pub findings: Vec<Finding>,
}

/// What makes two violations the same one.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    rule: String,
    message: String,
    owner: Option<Rc<str>>,
    offset: usize,
    path: Path,
}

impl<'a> FindingCollector<'a> {
    pub fn new(file: &'a str) -> Self {
        Self { file, seen: HashSet::new(), findings: Vec::new() }
    }

    /// Adds a finding unless it is a repeat. `changes` says how its assignment differs from this deployment.
    pub fn add(&mut self, violation: &Violation, at: ViolationSite, changes: impl FnOnce() -> Option<String>) {
        let (problem, fix) = violation.problem_and_fix();
        let (site, owner, mut message) = match &at {
            ViolationSite::Action(action) => {
                (site_of(action), Some(action.group.clone()), format!("`{}`: {problem}", action.label))
            }
            ViolationSite::Definition(name, site) => (site.clone(), Some(Rc::clone(name)), problem),
            ViolationSite::Template(site) => (site.clone(), None, problem),
        };
        let identity = Identity {
            rule: violation.rule.clone(),
            message: message.clone(),
            owner: owner.clone(),
            offset: site.span.start,
            path: site.path.clone(),
        };
        if !self.seen.insert(identity) {
            return;
        }
        if let Some(changes) = changes() {
            message.push_str(&format!(" (when {changes})"));
        }
        let help = match fix {
            Some(fix) => fix.to_owned(),
            None => format!("change the template, or ask the owner of {}", self.file),
        };
        let rule = Rule::Guard(format!("guard:{}", violation.rule).into());
        let mut finding = Finding { group: owner, ..Finding::new(rule, site, message, help).blocking() };
        if violation.is_unknown {
            finding = finding.note(UNKNOWN_VALUE);
        }
        if let ViolationSite::Action(action) = at {
            finding = finding.about(action);
        }
        self.findings.push(finding);
    }
}

/// Where a finding about an action points. An inline script is cited by its name, since a report would
/// otherwise print its text, and any secret in that.
fn site_of(action: &Action) -> Site {
    match &action.script.target {
        Target::Body { body, .. } if body.path.is_none() => action.name.site(),
        _ => action.site.clone(),
    }
}
