//! Collects what the scenarios find, as a table of actions and as a report.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;

use super::plan::{NodePlan, Plan, PlannedAction};
use super::run::Run;
use super::script::BootScript;
use super::{Scenario, findings};
use crate::engine::Engine;
use crate::model::{Family, Finding, Report, Rule, Unchecked};
use crate::rules::{self, Linted};

/// What became of one action in one scenario.
#[derive(Clone, Default)]
pub enum Cell {
    /// Something kept it from running.
    #[default]
    NotRun,
    /// The scenario does not apply: it runs only at the first boot, or takes no outside step.
    Skipped,
    /// It ran, and has findings of these rules.
    Ran(Vec<Rule>),
}

/// What has been found for one kind of node. Its scenarios run side by side, and all add to it.
pub struct Results {
    actions: RefCell<Vec<ActionResults>>,
    unchecked: RefCell<Vec<Unchecked>>,
}

#[derive(Default)]
struct ActionResults {
    cells: BTreeMap<Scenario, Cell>,
    findings: Vec<(Scenario, Finding)>,
}

impl Results {
    pub fn new(plan: &NodePlan) -> Self {
        let actions = plan.actions.iter().map(|_| ActionResults::default()).collect();
        Self { actions: RefCell::new(actions), unchecked: RefCell::default() }
    }

    pub fn skip(&self, index: usize, scenario: Scenario) {
        self.actions.borrow_mut()[index].cells.entry(scenario).or_insert(Cell::Skipped);
    }

    pub fn leave_out(&self, what: impl Display, why: impl Display) {
        self.unchecked.borrow_mut().push(Unchecked::new(what, why, &[Family::Rehearsal]));
    }

    /// Records that an action ran, and what holds for its run however that ended.
    pub fn note_run(&self, index: usize, scenario: Scenario, action: &PlannedAction, run: &Run) {
        self.actions.borrow_mut()[index].cells.entry(scenario).or_insert(Cell::Ran(Vec::new()));
        for (what, why) in &run.assumed {
            self.leave_out(what, why);
        }
        if action.script.as_ref().is_ok_and(BootScript::looks_for_hardware) {
            self.leave_out(format!("what `{}` does with a node's devices", action.name), "a container has none");
        }
        if run.leaves_processes {
            self.leave_out(format!("what `{}` leaves running", action.name), "a rehearsal does not wait for it");
        }
        if let Some(line) = &run.leak {
            self.add(index, scenario, findings::secret_in_log(action, scenario, line));
        }
    }

    pub fn add(&self, index: usize, scenario: Scenario, finding: Finding) {
        let action = &mut self.actions.borrow_mut()[index];
        if let Cell::Ran(rules) = action.cells.entry(scenario).or_insert(Cell::Ran(Vec::new()))
            && !rules.contains(&finding.rule)
        {
            rules.push(finding.rule.clone());
            rules.sort_by(|a, b| a.id().cmp(b.id()));
        }
        action.findings.push((scenario, finding));
    }
}

pub struct Rehearsal {
    pub plan: Plan,
    pub scenarios: Vec<Scenario>,
    /// For each action of each node of the plan.
    pub(super) cells: Vec<Vec<BTreeMap<Scenario, Cell>>>,
    pub report: Report,
}

impl Rehearsal {
    pub(super) fn new(engine: &Engine, mut plan: Plan, results: Vec<Results>, scenarios: &[Scenario]) -> Self {
        let (mut report, mut cells) = (std::mem::take(&mut plan.report), Vec::new());
        for (node, results) in plan.nodes.iter().zip(results) {
            let mut cells_of_node = Vec::new();
            for (action, found) in node.actions.iter().zip(results.actions.into_inner()) {
                for finding in without_repeats(found.findings) {
                    report.merge(in_its_groups(engine, node, action, &finding));
                }
                cells_of_node.push(found.cells);
                report.actions += 1;
            }
            cells.push(cells_of_node);
            // The scenarios end in any order.
            let mut unchecked = results.unchecked.into_inner();
            unchecked.sort_by(|a, b| (&a.why, &a.what).cmp(&(&b.why, &b.what)));
            report.unchecked.extend(unchecked);
        }
        for scenario in Scenario::ALL.iter().filter(|scenario| !scenarios.contains(scenario)) {
            let what = format!("the scenario {}", scenario.word());
            report.unchecked.push(Unchecked::new(what, "--scenario leaves it out", &[Family::Rehearsal]));
        }
        // A finding that is ignored does not make what it stopped any more rehearsed.
        report.is_incomplete = report.findings.iter().any(|finding| finding.rule == Rule::NotRehearsed)
            || cells.iter().flatten().any(|row| scenarios.iter().any(|scenario| is_gap(row.get(scenario))));
        report.sort_and_dedup();
        Self { plan, scenarios: scenarios.to_vec(), cells, report }
    }
}

fn is_gap(cell: Option<&Cell>) -> bool {
    match cell {
        None | Some(Cell::NotRun) => true,
        Some(Cell::Skipped) => false,
        Some(Cell::Ran(rules)) => rules.contains(&Rule::NotRehearsed),
    }
}

/// Keeps an action's finding from the earliest scenario that shows it. The table has the others.
fn without_repeats(mut findings: Vec<(Scenario, Finding)>) -> Vec<Finding> {
    findings.sort_by(|(a, first), (b, second)| (a, &first.message).cmp(&(b, &second.message)));
    let mut kept = Vec::<(Scenario, Finding)>::new();
    for (scenario, finding) in findings {
        let is_repeat = |(earlier, known): &(Scenario, Finding)| {
            let can_differ =
                [Rule::TransientFailure, Rule::IgnoredFailure, Rule::RepeatedChange].contains(&finding.rule);
            let says_the_same = known.message.replacen(earlier.word(), scenario.word(), 1) == finding.message;
            known.rule == finding.rule && (says_the_same || !can_differ)
        };
        if !kept.iter().any(is_repeat) {
            kept.push((scenario, finding));
        }
    }
    kept.into_iter().map(|(_, finding)| finding).collect()
}

/// A finding as the strictest of the groups that run the action has it, unless all of them ignore it.
fn in_its_groups(engine: &Engine, node: &NodePlan, action: &PlannedAction, finding: &Finding) -> Report {
    let mut reports = Vec::new();
    for ((used, suppressions), path) in action.uses.iter().zip(&node.groups) {
        let mut finding = Finding { action: Some(used.label.clone()), ..finding.clone().in_group(&used.group) };
        let written_at = used.via.first().unwrap_or(&used.site);
        if written_at.span.file_name() != finding.site.span.file_name() {
            finding = finding.related(written_at, "this action");
        }
        let mut linted = Linted::default();
        linted.add_findings([finding]);
        let mut report = rules::suppress(linted, suppressions, engine.overrides());
        // `Ignore` knows a group by its logical id, which two nested stacks may share.
        report.findings.iter_mut().for_each(|finding| finding.group = Some(path.as_str().into()));
        reports.push(report);
    }
    reports.into_iter().rev().max_by_key(|report| (report.failed(), report.findings.len())).unwrap_or_default()
}
