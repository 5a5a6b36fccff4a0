//! Walks a list of shorthand, and the specs that it uses, in the order written.

use std::rc::Rc;

use super::budget;
use super::item::{Item, Way, invalid};
use super::library::Fault;
use super::named::{Found, Spec};
use super::place::Draft;
use super::rebind::Bindings;
use super::resolver::{Resolver, check_depth};
use super::sources::Origin;
use crate::limits;
use crate::model::{Action, Finding, Gate, Rule};
use crate::template::{Cursor, Site};

/// What an item inherits from the conditions and specs around it.
#[derive(Clone, Default)]
pub struct Context {
    pub gate: Gate,
    /// The items that state options for it, outermost first. The last is its own.
    pub items: Vec<Cursor>,
    pub via: Vec<Site>,
    /// The manifest that the enclosing spec is in.
    pub origin: Option<Origin>,
    bindings: Option<Rc<Bindings>>,
    specs: Vec<Spec>,
}

impl Context {
    pub fn behind(&self, gate: Gate) -> Self {
        Self { gate, ..self.clone() }
    }
}

impl Resolver<'_, '_> {
    pub fn shorthand(&mut self, list: &Cursor, gate: Gate) -> Vec<Action> {
        let (context, gaps, mut drafts) = (Context { gate, ..Context::default() }, self.gaps, Vec::new());
        let findings = self.shared.findings.len();
        for list in self.settings.get("Defaults").iter().chain([list]) {
            self.walk(list, &context, &mut drafts);
        }
        let actions = self.place(drafts, gaps == self.gaps);
        if gaps != self.gaps {
            self.forbid_expanding(list, findings);
        }
        actions
    }

    /// A list that has lost an action must never be written out, so no error in it can be ignored.
    fn forbid_expanding(&mut self, list: &Cursor, first_finding: usize) {
        let errors = self.shared.findings[first_finding..].iter_mut().filter(|finding| finding.fails());
        errors.for_each(|finding| finding.blocking = true);
        let is_stopped = self.shared.budget.is_spent() || self.shared.findings.iter().any(|finding| finding.blocking);
        if !is_stopped && !self.shared.library.only_checks() {
            self.report(
                invalid(list, "an action of this list could not be resolved", "run `pcs-lifecycle check`"),
                &[],
            );
        }
    }

    /// A list inside a list is spliced in, as when a `Fn::If` or a YAML alias stands for several actions.
    fn walk(&mut self, at: &Cursor, context: &Context, drafts: &mut Vec<Draft>) {
        for (gate, value) in context.gate.values(at) {
            self.shared.budget.work(budget::VISIT);
            if self.shared.budget.is_spent() {
                return;
            }
            let context = context.behind(gate);
            if value.as_list().is_some() {
                value.items().iter().for_each(|item| self.walk(item, &context, drafts));
                continue;
            }
            match Item::parse(&value) {
                Ok(item) => self.item(&item, context, drafts),
                Err(faults) => faults.into_iter().for_each(|fault| self.leave_out(fault.into(), &context.via)),
            }
        }
    }

    fn item(&mut self, item: &Item, mut context: Context, drafts: &mut Vec<Draft>) {
        context.items.push(item.at.clone());
        for gate in gates(item, &context.gate) {
            for (gate, what) in gate.values(&item.what) {
                let context = context.behind(gate);
                if let Err(fault) = self.branch(item, &what, &context, drafts) {
                    self.leave_out(fault, &context.via);
                }
            }
        }
    }

    fn branch(&mut self, item: &Item, what: &Cursor, context: &Context, drafts: &mut Vec<Draft>) -> Result<(), Fault> {
        check_depth(&item.at, context.gate.0.len().max(item.at.if_depth()))?;
        if self.shared.budget.is_spent() {
            return Err(Fault::Silent);
        }
        let script = match item.way {
            Way::Native => return self.embedded(item, what, context, drafts),
            Way::Inline => self.inline(what, context)?,
            Way::File => self.file(what, context)?,
            Way::Reference => match self.reference(what, context)? {
                Found::Script(script) => script,
                Found::Spec(spec) => return self.spec(spec, item, what, context, drafts),
                Found::Nothing => return Ok(()),
            },
        };
        self.draft(item, script, None, context, drafts)
    }

    fn spec(
        &mut self,
        spec: Spec,
        item: &Item,
        what: &Cursor,
        context: &Context,
        drafts: &mut Vec<Draft>,
    ) -> Result<(), Fault> {
        check_nesting(&spec, &context.specs, what)?;
        if !spec.list.leaves().iter().all(|value| value.as_list().is_some() || value.is_no_value()) {
            let message = format!("the spec `{}` is {}", spec.name, spec.list.describe());
            return Err(invalid(&spec.list, message, "write a list of actions").through(&[what.site()]).into());
        }
        let unbound = || vec![(context.gate.clone(), None)];
        let stated =
            |arguments| context.gate.branches(arguments).into_iter().map(|(gate, at)| (gate, Some(at))).collect();
        for (gate, arguments) in item.arguments.as_ref().map_or_else(unbound, stated) {
            let arguments = arguments.filter(|arguments| !arguments.is_no_value());
            let own = arguments
                .map(|at| Bindings::new(&at, &spec.name, context.bindings.clone(), &mut self.shared.budget))
                .transpose()?;
            let mut inner = Context { origin: spec.origin.clone(), ..context.behind(gate) };
            inner.bindings = own.clone().or(inner.bindings);
            inner.via.push(what.site());
            inner.specs.push(spec.clone());
            let list = match &inner.bindings {
                Some(bindings) => spec.list.holding(bindings.apply(&spec.list, &mut self.shared.budget)),
                None => spec.list.clone(),
            };
            let gaps = self.gaps;
            self.walk(&list, &inner, drafts);
            if let Some(own) = own.filter(|_| gaps == self.gaps && !self.shared.budget.is_spent()) {
                own.unused(&spec.name).into_iter().for_each(|fault| self.report(fault, &context.via));
            }
        }
        Ok(())
    }
}

/// The gates that an item's `If` leaves. It is `true` or `false` where a spec's condition was rebound so.
fn gates(item: &Item, gate: &Gate) -> Vec<Gate> {
    let Some(condition) = item.at.get("If") else { return vec![gate.clone()] };
    let narrow = |(gate, name): (Gate, Cursor)| match name.as_scalar() {
        Some("true") => Some(gate),
        Some("false") => None,
        _ if name.is_no_value() => Some(gate),
        _ => gate.and(&name, true),
    };
    gate.branches(&condition).into_iter().filter_map(narrow).collect()
}

fn check_nesting(spec: &Spec, around: &[Spec], at: &Cursor) -> Result<(), Fault> {
    if let Some(start) = around.iter().position(|outer| outer.is(spec)) {
        let names: Vec<_> = around[start..].iter().chain([spec]).map(|spec| &*spec.name).collect();
        let message = format!("specs use one another in a cycle: {}", names.join(" -> "));
        return Err(invalid(at, message, "remove one of these uses").into());
    }
    if around.len() >= limits::SPEC_DEPTH {
        let message = format!("specs are nested deeper than the limit of {}", limits::SPEC_DEPTH);
        return Err(Finding::new(Rule::LimitExceeded, at, message, "flatten the specs").blocking().into());
    }
    Ok(())
}
