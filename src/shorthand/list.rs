//! Walks a list of shorthand, and the specs that it uses, in the order written.

use super::context::{ItemContext, Spec};
use super::error::{ResolveError, included, invalid};
use super::item::{ItemForm, ListItem};
use super::locate::locate;
use super::named::{self, Found};
use super::options::actions_of;
use super::place::{self, UnplacedAction};
use super::rebind::Bindings;
use super::resolver::{Resolver, check_depth};
use super::{body, budget, replace};
use crate::limits;
use crate::model::{Action, Finding, Gate, Rule};
use crate::native::Reader;
use crate::template::{Cursor, INCLUDE};

/// The actions of a list that stands behind `gate`, after those of `Defaults`.
pub fn resolve(resolver: &mut Resolver, list: &Cursor, gate: Gate) -> Vec<Action> {
    let (context, gaps_before) = (ItemContext { gate, ..ItemContext::default() }, resolver.gaps);
    let defaults = resolver.settings.get("Defaults");
    let mut walk = Walk { resolver, actions: Vec::new() };
    for list in defaults.iter().chain([list]) {
        walk.value(list, &context);
    }
    let Walk { resolver, mut actions } = walk;
    if let Err(error) = replace::apply_replacements(resolver, &mut actions) {
        resolver.leave_out(error, &[]);
    }
    replace::drop_unmatched(resolver, &mut actions, resolver.gaps == gaps_before);
    let is_complete = resolver.gaps == gaps_before;
    place::place(resolver, actions, is_complete)
}

struct Walk<'a, 'b> {
    resolver: &'a mut Resolver<'b>,
    actions: Vec<UnplacedAction>,
}

impl Walk<'_, '_> {
    /// An item or a list. A list inside a list is spliced in, as when a `Fn::If` stands for several actions.
    fn value(&mut self, at: &Cursor, context: &ItemContext) {
        for (gate, value) in context.gate.values(at) {
            self.resolver.budget.work(budget::VISIT);
            if self.resolver.budget.is_spent() {
                return;
            }
            let context = context.behind(gate);
            if value.as_list().is_some() {
                for item in value.items() {
                    self.value(&item, &context);
                }
                continue;
            }
            match ListItem::parse(&value) {
                Ok(item) => self.item(&item, context),
                Err(error) => self.resolver.leave_out(error, &context.via),
            }
        }
    }

    fn item(&mut self, item: &ListItem, mut context: ItemContext) {
        context.items.push(item.at.clone());
        for gate in gates(item, &context.gate) {
            for (gate, what) in gate.values(&item.what) {
                let context = context.behind(gate);
                if let Err(error) = self.branch(item, &what, &context) {
                    self.resolver.leave_out(error, &context.via);
                }
            }
        }
    }

    /// One of the things that an item can run.
    fn branch(&mut self, item: &ListItem, what: &Cursor, context: &ItemContext) -> Result<(), ResolveError> {
        check_depth(&item.at, context.gate.0.len().max(item.at.if_depth()))?;
        self.resolver.check_budget()?;
        if what.get(INCLUDE).is_some() {
            return Err(included(what, "the script"));
        }
        let script = match item.form {
            ItemForm::Native => return self.native_action(item, what, context),
            ItemForm::Inline => body::inline(self.resolver, what, context)?,
            ItemForm::File => body::file(self.resolver, what, context)?,
            ItemForm::Reference => match named::look_up(self.resolver, what, context)? {
                Found::Script(script) => script,
                Found::Spec(spec) => return self.spec(spec, item, what, context),
                Found::Nothing => return Ok(()),
            },
        };
        self.actions.extend(actions_of(self.resolver, item, script, None, context)?);
        Ok(())
    }

    fn native_action(&mut self, item: &ListItem, at: &Cursor, context: &ItemContext) -> Result<(), ResolveError> {
        let mut reader = Reader::default();
        let sources = reader.script_sources(at, &context.gate);
        // In a list the action is written anew, so whatever is not understood would be lost.
        if !reader.problems.is_empty() {
            return Err(ResolveError::Invalid(reader.problems));
        }
        for source in sources {
            let script = locate(self.resolver, &source.location, &source.gate)?;
            let context = context.behind(source.gate.clone());
            self.actions.extend(actions_of(self.resolver, item, script, Some(source), &context)?);
        }
        Ok(())
    }

    fn spec(&mut self, spec: Spec, item: &ListItem, what: &Cursor, context: &ItemContext) -> Result<(), ResolveError> {
        replace::check_options(item, true)?;
        check_nesting(&spec, &context.specs, what)?;
        if !spec.list.leaves().iter().all(|value| value.as_list().is_some() || value.is_no_value()) {
            let message = format!("the spec `{}` is {}", spec.name, spec.list.describe());
            return Err(invalid(&spec.list, message, "write a list of actions").through(&[what.site()]).into());
        }
        for (gate, arguments) in context.gate.first_stated(item.arguments.as_slice()) {
            let budget = &mut *self.resolver.budget;
            let own =
                arguments.map(|at| Bindings::new(&at, &spec.name, context.bindings.clone(), budget)).transpose()?;
            let mut inner = context.behind(gate);
            inner.bindings = own.clone().or(inner.bindings);
            inner.via.push(what.site());
            inner.specs.push(spec.clone());
            let list = match &inner.bindings {
                Some(bindings) => spec.list.holding(bindings.apply(&spec.list, budget)),
                None => spec.list.clone(),
            };
            let (gaps_before, start) = (self.resolver.gaps, self.actions.len());
            self.value(&self.resolver.resource.iteration.apply(&list), &inner);
            let mut of_spec = self.actions.split_off(start);
            replace::apply_replacements(self.resolver, &mut of_spec)?;
            let is_complete = self.resolver.gaps == gaps_before;
            replace::apply_without(self.resolver, &mut of_spec, item, &inner, is_complete)?;
            self.actions.append(&mut of_spec);

            // In a loop's copy the items may have replaced some names, so the loop's body is judged instead.
            let saw_every_name = self.resolver.gaps == gaps_before
                && !self.resolver.budget.is_spent()
                && self.resolver.pinnable.is_none();
            if saw_every_name && let Some(own) = own {
                for finding in own.unused(&spec.name) {
                    self.resolver.report(finding, &context.via);
                }
            }
        }
        Ok(())
    }
}

/// The gates that an item's `If` leaves. It is `true` or `false` where a spec's condition was rebound so.
fn gates(item: &ListItem, gate: &Gate) -> Vec<Gate> {
    let mut gates = Vec::new();
    for (gate, condition) in gate.first_stated(item.at.get("If").as_slice()) {
        match condition {
            None => gates.push(gate),
            Some(name) if name.as_scalar() == Some("true") => gates.push(gate),
            Some(name) if name.as_scalar() == Some("false") => {}
            Some(name) => gates.extend(gate.and(&name, true)),
        }
    }
    gates
}

fn check_nesting(spec: &Spec, around: &[Spec], at: &Cursor) -> Result<(), ResolveError> {
    if let Some(start) = around.iter().position(|outer| outer.is(spec)) {
        let names: Vec<_> = around[start..].iter().chain([spec]).map(|spec| &*spec.name).collect();
        let message = format!("specs use one another in a cycle: {}", names.join(" -> "));
        return Err(invalid(at, message, "remove one of these uses").into());
    }
    if around.len() >= limits::SPEC_DEPTH {
        let message = format!("specs are nested deeper than the limit of {}", limits::SPEC_DEPTH);
        return Err(Finding::new(Rule::LimitExceeded, at, message, "flatten the specs").into());
    }
    Ok(())
}
