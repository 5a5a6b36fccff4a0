//! Follows a template's nested stacks, and takes each child through the stages with what its parent passes.

use std::collections::HashSet;
use std::rc::Rc;

use super::children::Child;
use super::inputs::Engine;
use super::steps::{Examined, apply_policy, examine};
use super::template::Template;
use crate::expand::PinStyle;
use crate::limits;
use crate::model::{Finding, Report, Rule, Severity, Unchecked};
use crate::rules::nested::{self, Address, File, Nesting};
use crate::rules::{self, Linted, RuleSet};
use crate::template::{Condition, Cursor, Resource, Scope};

/// The way down from one template.
struct Walk<'a> {
    engine: &'a Engine,
    /// The stacks that are being followed, outermost first: each one's file and logical id.
    trail: Vec<(String, Rc<str>)>,
    /// How much has been examined.
    stacks: usize,
    bytes: usize,
    is_stopped: bool,
    counted: HashSet<*const Child>,
    /// Which of the children's own findings have been reported.
    said: HashSet<(*const Child, usize)>,
    /// The children's numbers, and the findings that belong to no one level.
    report: Report,
}

/// A template that a stack can be made from.
struct Choice {
    child: Rc<Child>,
    at: Cursor,
    when: Condition,
}

/// Adds what is found in a template's nested stacks, at any depth. Returns how much was looked at in them.
pub(super) async fn check(engine: &Engine, template: &Template, scope: &Scope, linted: &mut Linted) -> Report {
    let mut walk = Walk::new(engine);
    linted.add_findings(walk.stacks_of(template, scope).await);
    linted.add_findings(std::mem::take(&mut walk.report.findings));
    linted.add_unchecked(std::mem::take(&mut walk.report.unchecked));
    walk.report
}

impl<'a> Walk<'a> {
    fn new(engine: &'a Engine) -> Self {
        let (trail, counted, said, report) = Default::default();
        Self { engine, trail, stacks: 0, bytes: 0, is_stopped: false, counted, said, report }
    }

    async fn stacks_of(&mut self, parent: &Template, scope: &Scope) -> Vec<Finding> {
        let mut findings = Vec::new();
        for stack in scope.nested_stacks() {
            if self.is_stopped {
                break;
            }
            for choice in self.choices(parent, &stack, &mut findings) {
                let step = (choice.at.span.file_name().to_owned(), stack.name.clone());
                if self.may_enter(&step, &choice) {
                    self.trail.push(step);
                    findings.extend(Box::pin(self.follow(&stack, &choice)).await);
                    self.trail.pop();
                }
            }
        }
        findings
    }

    /// Branches that lead to one file are one choice.
    fn choices(&self, parent: &Template, stack: &Resource, findings: &mut Vec<Finding>) -> Vec<Choice> {
        let local = self.engine.local.as_deref();
        let addresses = nested::addresses(stack, local);
        let (count, mut choices, mut lost) = (addresses.len(), Vec::<Choice>::new(), Vec::new());
        let mut reached = 0;
        for Address { at, when, file, finding } in addresses {
            findings.extend(finding);
            let path = match file {
                Some(File::Relative(path)) => parent.folder().join(path),
                Some(File::Listed(path)) => path,
                None => continue,
            };
            match self.engine.children.get(&path, local) {
                Ok(child) => {
                    reached += 1;
                    match choices.iter_mut().find(|choice| Rc::ptr_eq(&choice.child, &child)) {
                        Some(same) => same.when = Condition::any([same.when.clone(), when]),
                        None => choices.push(Choice { child, at, when }),
                    }
                }
                Err(error) => {
                    let fault = format!("cannot be read from {}: {error}", path.display());
                    let finding = nested::unknown_template(
                        stack,
                        &at,
                        &fault,
                        "give a path from the parent's folder, or an S3 URL",
                    );
                    // A path in a branch is often for a tree that only a build step makes.
                    let is_certain = matches!(when, Condition::Constant(true)) && parent.path.is_some();
                    lost.push(if is_certain { finding } else { finding.severity(Severity::Note) });
                }
            }
        }
        match &mut choices[..] {
            [] => findings.extend(lost),
            [only] if reached == count => only.when = Condition::TRUE,
            _ => {}
        }
        choices
    }

    /// A template may nest itself as long as the same stack does not come round again.
    fn may_enter(&mut self, step: &(String, Rc<str>), choice: &Choice) -> bool {
        if self.is_stopped {
            return false;
        }
        self.stacks += 1;
        self.bytes += choice.child.size;
        let refusal = if let Some(start) = self.trail.iter().position(|earlier| earlier == step) {
            let files: Vec<_> = self.trail.iter().skip(start).chain([step]).map(|(file, _)| file.as_str()).collect();
            let message = format!("the stacks nest without end: {}", files.join(" -> "));
            Finding::new(Rule::InvalidTemplate, &choice.at, message, "correct one of these templates' `TemplateURL`")
        } else if let Some(limit) = self.passed_limit() {
            let message = format!("the nested stacks are past the limit of {limit}, so the rest were not checked");
            Finding::new(
                Rule::LimitExceeded,
                &choice.at,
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

    fn passed_limit(&self) -> Option<String> {
        let limits = [
            (self.stacks > limits::NESTED_STACKS, limits::NESTED_STACKS, "stacks"),
            (self.bytes > limits::NESTED_BYTES, limits::NESTED_BYTES >> 20, "MiB of templates"),
            (self.trail.len() >= limits::NESTING_DEPTH, limits::NESTING_DEPTH, "levels"),
        ];
        limits.iter().find(|(is_passed, ..)| *is_passed).map(|(_, most, unit)| format!("{most} {unit}"))
    }

    async fn follow(&mut self, stack: &Resource, Choice { child, at, when }: &Choice) -> Vec<Finding> {
        let template = match &child.template {
            Ok(template) => template,
            Err(_) if child.is_checked_alone => return Vec::new(),
            Err(fault) => return vec![unreadable(at, fault)],
        };
        let nesting = Nesting::new(stack, stack.when().and(when), &template.document.root);
        let (examined, inner) = self.examine(template, &nesting.child).await;
        if !child.is_checked_alone && self.counted.insert(Rc::as_ptr(child)) {
            self.report.templates += 1;
            self.report.actions += examined.action_count();
            self.report.objects += examined.resolution.objects.count();
        }
        let mut findings = nesting.check(&examined.resolution.resolved);
        let own = if inner.is_empty() { Rc::default() } else { self.own_findings(child, template).await };
        for finding in inner {
            let position = position_among(&own, &finding);
            let is_first = |position| !child.is_checked_alone && self.said.insert((Rc::as_ptr(child), position));
            if position.is_none_or(is_first) {
                findings.push(nesting.at_parent(finding, position.is_some()));
            }
        }
        findings
    }

    /// Examines a child and the stacks below it. Also returns their findings, less those that the child suppresses.
    async fn examine(&mut self, template: &Template, scope: &Scope) -> (Examined, Vec<Finding>) {
        let (engine, style) = (self.engine, PinStyle::Preview);
        let mut examined = Box::pin(examine(engine, template, scope, style, RuleSet::TemplateAndFiles)).await;
        Box::pin(apply_policy(engine, scope, style, &mut examined)).await;
        let mut linted = std::mem::take(&mut examined.linted);
        linted.add_findings(self.stacks_of(template, scope).await);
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

    /// The faults that a child has whatever its parent passes, which are said only once.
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

/// The file is not quoted: a `TemplateURL` can name any file on the machine, and a report may be public.
fn unreadable(at: &Cursor, fault: &Finding) -> Finding {
    let message = format!("{}, line {}: {}", fault.site.span.file_name(), fault.site.span.position().0, fault.message);
    Finding::new(fault.rule.clone(), at, message, &fault.help)
}
