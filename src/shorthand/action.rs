//! What every action goes through, whichever form it was written in: its label, its pin and the limits.

use std::rc::Rc;

use super::budget::LEAST_ACTION_BYTES;
use super::error::{ResolveError, invalid};
use super::resolver::Resolver;
use super::settings::{SOURCE, SOURCES};
use crate::limits;
use crate::model::{Action, Finding, Form, Location, Pin, Rule, Script, Target};
use crate::template::Cursor;

/// An action's name as messages, `Before`, `After` and `Ignore` know it.
pub fn label(resolver: &Resolver, name: &Cursor) -> Rc<str> {
    let cases = resolver.trusted.scope.evaluate(name);
    if let Some(known) = cases.known() {
        return known.into();
    }
    cases.texts().next().map_or("?".into(), |(_, text)| text.to_string().into())
}

/// How an action is pinned, given the `Pin` in force for it. Only shorthand is pinned by default,
/// and a native action keeps a pin of its own.
pub fn pin(resolver: &mut Resolver, action: &Action, stated: Option<&Cursor>) -> Result<Pin, ResolveError> {
    let wanted: Option<Pin> = stated.map(|at| resolver.choose_keyword(at, "Pin")).transpose()?;
    let pin = wanted.unwrap_or(if action.is_native() { Pin::None } else { Pin::Version });
    let (script, label) = (&action.script, &action.label);
    let refuse = |finding: Finding| match stated {
        Some(at) => Err(finding.related(at, "stated here").into()),
        None => Err(finding.into()),
    };
    if pin == Pin::None && matches!(script.target, Target::Listed { released: true, .. }) {
        let message =
            format!("`{label}` is in a release, and under `Pin: None` it would run whatever is published last");
        return refuse(invalid(&action.site, message, "use `Pin: Content`, or leave the version out"));
    }
    let has_own_pin = action.checksum.is_some() || action.version_id.is_some();
    if has_own_pin && !matches!(action.form, Form::Shorthand) {
        return Ok(Pin::None);
    }
    if matches!(script.target, Target::Listed { .. } | Target::Body { .. } | Target::Aws { .. }) && !script.is_implied()
    {
        return Ok(pin);
    }
    if wanted.is_some_and(|pin| pin != Pin::None) && !has_own_pin && lacks_source(resolver, script) {
        let message = format!("`{label}` cannot be pinned, since no source is set");
        let help = "add its project's folder as `Source` under Metadata.PcsLifecycle, or give it a `Checksum`";
        return refuse(Finding::new(Rule::UnresolvedSource, &script.site, message, help));
    }
    Ok(Pin::None)
}

/// Whether the script could be in a source, and the settings name none.
fn lacks_source(resolver: &Resolver, script: &Script) -> bool {
    let settings = &resolver.settings;
    let is_on_the_web = matches!(script.location, Some(Location::Web(_)));
    !is_on_the_web && settings.get(SOURCE).is_none() && settings.names(SOURCES).is_empty()
}

/// Counts an action against the limits.
pub fn count(resolver: &mut Resolver, action: &Action) -> Result<(), ResolveError> {
    let fields = [&action.arguments, &action.checksum, &action.on_error, &action.execution_policy];
    let size: usize =
        fields.into_iter().flatten().chain([&action.name]).map(|at| at.json_size(limits::OUTPUT_BYTES)).sum();
    resolver.budget.write(LEAST_ACTION_BYTES + size);
    resolver.check_budget()
}

/// Checks the names in an action that is to run, and notes the parameters that chose its script.
pub fn admit(resolver: &mut Resolver, action: &Action) {
    for expression in action.expressions() {
        resolver.check_names(expression, &action.via);
    }
    for test in &action.gate.0 {
        if let Some(finding) = resolver.declared.check_condition(&test.condition, resolver.scope()) {
            resolver.report(finding, &action.via);
        }
    }

    let script_shapes_output = action.pin != Pin::None || matches!(action.form, Form::Shorthand);
    if let (Some(written), Target::Listed { source, .. }) = (&action.script.written, &action.script.target)
        && script_shapes_output
        && !action.script.is_implied()
    {
        for parameter in resolver.scope().evaluate(written).parameters() {
            if !parameter.is_among(&source.parameters) {
                resolver.chosen_by.push(parameter);
            }
        }
    }
}
