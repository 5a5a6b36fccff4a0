//! Resolves the actions of a native block. The block stays as it is written, but for the pins that are asked for.

use super::action::{admit, count, label, pin};
use super::error::ResolveError;
use super::locate::locate;
use super::resolver::Resolver;
use crate::model::{Action, Finding, Form, Gate, Keyword, Pin, Rule, Script, Severity, Target};
use crate::native::{NativeAction, Reader, ScriptSource};
use crate::template::Cursor;

pub fn resolve(resolver: &mut Resolver, block: &Cursor, gate: &Gate) -> Vec<Action> {
    let (mut reader, mut actions) = (Reader::default(), Vec::new());
    let pins = stated_pins(resolver);
    for native in reader.stages(block, gate).into_iter().flat_map(|list| list.actions) {
        for source in reader.script_sources(&native.source, &native.gate) {
            match variants(resolver, &native, source, &pins) {
                Ok(variants) => actions.extend(variants),
                Err(error) => resolver.leave_out(error, &[]),
            }
        }
        if resolver.budget.is_spent() {
            break;
        }
    }
    resolver.gaps += usize::from(reader.has_skipped);
    for problem in reader.problems {
        resolver.report(problem, &[]);
    }
    actions
}

/// The statements of `Pin` that apply to the group's native blocks.
fn stated_pins(resolver: &mut Resolver) -> Vec<Cursor> {
    let pins = resolver.settings.all("Pin");
    if !resolver.resource.has_conditional_properties() {
        return pins;
    }
    // Such blocks have been deployed without pins, and adding pins would drain their nodes.
    if let Some(pin) = pins.first()
        && pin.as_str() != Some(Pin::None.word())
    {
        let message = "`Pin` does not apply to a native block where `Fn::If` chooses the whole of `Properties`";
        let help = "move the `Fn::If` inside `Properties`, or use the shorthand";
        resolver.report(Finding::new(Rule::FragilePin, pin, message, help).severity(Severity::Note), &[]);
    }
    Vec::new()
}

/// One form of a native action, once for each `Pin` that can be in force for it.
fn variants(
    resolver: &mut Resolver,
    native: &NativeAction,
    source: ScriptSource,
    pins: &[Cursor],
) -> Result<Vec<Action>, ResolveError> {
    resolver.check_budget()?;
    let label = label(resolver, &native.name);
    let script = locate(resolver, &source.location, &source.gate).unwrap_or_else(|mut error| {
        if let ResolveError::Invalid(findings) = &mut error {
            findings.iter_mut().for_each(|finding| finding.action = Some(label.clone()));
        }
        resolver.report_error(error, &[]);
        let (site, written) = (source.location.site(), Some(source.location.clone()));
        Script { site, written, location: None, target: Target::Unresolved, contract: None }
    });
    let mut actions = Vec::new();
    for (gate, stated_pin) in source.gate.first_stated(pins) {
        let mut action = Action {
            group: resolver.resource.name.clone(),
            label: label.clone(),
            site: native.name.site(),
            via: Vec::new(),
            specs: Vec::new(),
            form: Form::Native { source: native.source.clone(), outer: native.gate.0.len() },
            when: resolver.when(&gate),
            gate,
            stage: native.stage,
            name: native.name.clone(),
            script: script.clone(),
            pin: Pin::None,
            checksum: source.checksum.clone(),
            version_id: source.version_id.clone(),
            arguments: native.arguments.clone(),
            on_error: native.on_error.clone(),
            execution_policy: native.execution_policy.clone(),
        };
        action.pin = pin(resolver, &action, stated_pin.as_ref())?;
        count(resolver, &action)?;
        admit(resolver, &action);
        actions.push(action);
    }
    Ok(actions)
}
