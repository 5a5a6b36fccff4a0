//! Follows a template's nested stacks, and takes each child through the steps with what its parent passes.

use std::collections::HashSet;
use std::rc::Rc;

use super::children::{Child, why_unreadable};
use super::inputs::Engine;
use super::steps::{Examined, apply_policy, examine};
use super::template::Template;
use crate::expand::PinStyle;
use crate::limits;
use crate::model::{Finding, Report, Rule, Severity, Unchecked};
use crate::rules::nested::{self, Nesting};
use crate::rules::{self, Linted, RuleSet};
use crate::template::{Condition, Cursor, Resource, Scope};

const UNREADABLE: &str = "its template cannot be read";

/// A walk through all the stacks below one template.
struct Walk<'a> {
    engine: &'a Engine,
    /// The stacks that are being followed, outermost first: each one's file and logical id.
    ancestors: Vec<(String, Rc<str>)>,
    /// How much has been examined.
    stacks: usize,
    bytes: usize,
    is_stopped: bool,
    /// The children whose numbers are in the report.
    counted: HashSet<*const Child>,
    /// Which of the children's own findings have been reported.
    reported: HashSet<(*const Child, usize)>,
    /// The children's numbers, and the findings that belong to no one level.
    report: Report,
}

/// A template that a stack can be made from.
struct Candidate {
    child: Rc<Child>,
    at: Cursor,
    when: Condition,
}

/// Adds what is found in a template's nested stacks, at any depth. Returns how much was looked at in them.
pub(super) async fn check(engine: &Engine, template: &Template, scope: &Scope, linted: &mut Linted) -> Report {
    let mut walk = Walk::new(engine);
    walk.stacks_of(template, scope, linted).await;
    linted.add_findings(std::mem::take(&mut walk.report.findings));
    linted.add_unchecked(std::mem::take(&mut walk.report.unchecked));
    walk.report
}

impl<'a> Walk<'a> {
    fn new(engine: &'a Engine) -> Self {
        let (ancestors, counted, reported, report) = Default::default();
        Self { engine, ancestors, stacks: 0, bytes: 0, is_stopped: false, counted, reported, report }
    }

    /// Follows each nested stack of a template, and adds what is found to the template's own results.
    async fn stacks_of(&mut self, parent: &Template, scope: &Scope, linted: &mut Linted) {
        const STOPPED: &str = "the stacks nest without end or past a limit";
        for stack in scope.nested_stacks() {
            if self.is_stopped {
                linted.add_unchecked([nested::not_followed(&stack, STOPPED)]);
                continue;
            }
            for candidate in self.candidates(parent, &stack, linted) {
                let step = (candidate.at.span.file_name().to_owned(), stack.name.clone());
                if self.may_enter(&step, &candidate) {
                    self.ancestors.push(step);
                    Box::pin(self.follow(&stack, &candidate, linted)).await;
                    self.ancestors.pop();
                } else {
                    linted.add_unchecked([nested::not_followed(&stack, STOPPED)]);
                }
            }
        }
    }

    /// The templates that a stack can be made from. Branches that lead to the same file are one candidate.
    fn candidates(&self, parent: &Template, stack: &Resource, linted: &mut Linted) -> Vec<Candidate> {
        let local = self.engine.local.as_deref();
        let (mut candidates, mut unreadable) = (Vec::<Candidate>::new(), Vec::new());
        let mut are_all_read = true;
        for address in nested::addresses(stack, local, linted) {
            let Some(path) = address.file(parent.folder()) else {
                are_all_read = false;
                continue;
            };
            match self.engine.children.get(&path, local) {
                Ok(child) => match candidates.iter_mut().find(|candidate| Rc::ptr_eq(&candidate.child, &child)) {
                    Some(same) => same.when = Condition::any([same.when.clone(), address.when]),
                    None => candidates.push(Candidate { child, at: address.at, when: address.when }),
                },
                Err(error) => {
                    are_all_read = false;
                    linted.add_unchecked([nested::not_followed(stack, UNREADABLE)]);
                    let fault = format!("cannot be read from {}: {error}", path.display());
                    let help = "give a path from the parent's folder, or an S3 URL";
                    let finding = nested::unknown_template(stack, &address.at, &fault, help);
                    // A path in a branch is often for a tree that only a build step makes.
                    let is_certain = matches!(address.when, Condition::Constant(true)) && parent.path.is_some();
                    unreadable.push(if is_certain {
                        address.soften(finding, stack)
                    } else {
                        finding.severity(Severity::Note)
                    });
                }
            }
        }
        match &mut candidates[..] {
            [] => linted.add_findings(unreadable),
            [only] if are_all_read => only.when = Condition::TRUE,
            _ => {}
        }
        candidates
    }

    /// Whether a stack is within the limits. A template may nest itself unless the same stack comes round again.
    fn may_enter(&mut self, step: &(String, Rc<str>), candidate: &Candidate) -> bool {
        if self.is_stopped {
            return false;
        }
        self.stacks += 1;
        self.bytes += candidate.child.size;
        let refusal = if let Some(start) = self.ancestors.iter().position(|earlier| earlier == step) {
            let files: Vec<_> =
                self.ancestors.iter().skip(start).chain([step]).map(|(file, _)| file.as_str()).collect();
            let message = format!("the stacks nest without end: {}", files.join(" -> "));
            Finding::new(Rule::InvalidTemplate, &candidate.at, message, "correct one of these templates' `TemplateURL`")
        } else if let Some(limit) = limits::passed_by_nesting(self.stacks, self.bytes, self.ancestors.len()) {
            let message = format!("the nested stacks are past the limit of {limit}, so the rest were not checked");
            Finding::new(
                Rule::LimitExceeded,
                &candidate.at,
                message,
                "check the children by themselves, or nest fewer stacks",
            )
        } else {
            return true;
        };
        self.report.findings.push(refusal.blocking());
        self.is_stopped = true;
        false
    }

    /// Checks one stack with one template, and moves the child's findings to the parent.
    async fn follow(&mut self, stack: &Resource, Candidate { child, at, when }: &Candidate, linted: &mut Linted) {
        let template = match &child.template {
            Ok(template) => template,
            Err(fault) => {
                linted.add_unchecked([nested::not_followed(stack, UNREADABLE)]);
                if !child.is_checked_alone {
                    linted.add_findings([Finding::new(fault.rule.clone(), at, why_unreadable(fault), &fault.help)]);
                }
                return;
            }
        };
        let nesting = Nesting::new(stack, stack.when().and(when), &template.document.root);
        let (examined, inner) = self.examine(template, &nesting.child).await;
        if !child.is_checked_alone && self.counted.insert(Rc::as_ptr(child)) {
            self.report.templates += 1;
            self.report.actions += examined.action_count();
            self.report.objects += examined.resolution.objects.count();
        }
        nested::check(&nesting, &examined.resolution.resolved, linted);
        let own = if inner.is_empty() { Rc::default() } else { self.own_findings(child, template).await };
        for finding in inner {
            let position = position_among(&own, &finding);
            if let Some(position) = position
                && (child.is_checked_alone || !self.reported.insert((Rc::as_ptr(child), position)))
            {
                continue;
            }
            linted.add_findings([nesting.at_parent(finding, position.is_some())]);
        }
    }

    /// Examines a child and the stacks below it. Also returns their findings, less those that the child suppresses.
    async fn examine(&mut self, template: &Template, scope: &Scope) -> (Examined, Vec<Finding>) {
        let (engine, style) = (self.engine, PinStyle::Preview);
        let mut examined = Box::pin(examine(engine, template, scope, style, RuleSet::TemplateAndFiles)).await;
        Box::pin(apply_policy(engine, scope, style, &mut examined)).await;
        let mut linted = std::mem::take(&mut examined.linted);
        self.stacks_of(template, scope, &mut linted).await;
        let mut report = rules::suppress(linted, &examined.resolution.resolved.suppressions, engine.overrides());
        // An `Ignore` that this parent's values do not need may be there for another parent.
        report.findings.retain(|finding| finding.rule != Rule::UnusedIgnore);
        // The child's list already has what its findings say was not checked.
        report.findings.iter_mut().for_each(|finding| finding.unchecked = None);
        let file = template.document.root.span.file_name();
        let in_child = |item: Unchecked| Unchecked { what: format!("{} in {file}", item.what), ..item };
        self.report.unchecked.extend(report.unchecked.into_iter().map(in_child));
        (examined, report.findings)
    }

    /// The faults that a child has whatever its parent passes, which are reported only once.
    async fn own_findings(&self, child: &Child, template: &Template) -> Rc<[Finding]> {
        if self.is_stopped || child.own_findings.borrow().is_some() {
            return child.own_findings.borrow().clone().unwrap_or_default();
        }
        // A child that nests itself asks again before there is an answer.
        child.own_findings.replace(Some(Rc::default()));
        let scope = Scope::new(&template.document.root, &self.engine.deployment);
        let (_, findings) = Box::pin(Walk::new(self.engine).examine(template, &scope)).await;
        child.own_findings.borrow_mut().insert(findings.into()).clone()
    }
}

/// Finds a finding among a child's own.
///
/// The example in a warning about an action depends on the parent's constraints, and is still the same fault.
fn position_among(own: &[Finding], nested: &Finding) -> Option<usize> {
    let identity = |Finding { rule, severity, site, group, action, .. }: &Finding| {
        (rule.clone(), *severity, site.span.file_name().to_owned(), site.span.start, group.clone(), action.clone())
    };
    let alike = || own.iter().enumerate().filter(|(_, own)| identity(own) == identity(nested));
    let has_example = nested.severity == Severity::Warning && nested.action.is_some() && !nested.parameters.is_empty();
    let same = alike().find(|(_, own)| own.message == nested.message);
    // So does the case that a Guard finding names.
    same.or_else(|| alike().find(|_| has_example || matches!(nested.rule, Rule::Guard(_))))
        .map(|(position, _)| position)
}
