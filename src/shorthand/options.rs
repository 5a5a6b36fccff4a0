//! A shorthand action's options. The nearest statement wins, and `AWS::NoValue` states nothing.

use super::action::{count, label, pin};
use super::arguments::Layout;
use super::context::ItemContext;
use super::error::{ResolveError, invalid};
use super::item::ListItem;
use super::place::{Anchor, UnplacedAction};
use super::replace::{self, REPLACES, Replaced};
use super::resolver::{Resolver, check_depth};
use crate::model::{Action, Form, Keyword, Name, Pin, PublishedScript, Script, Stage, Target, file_name};
use crate::native::ScriptSource;
use crate::template::{Cursor, Node, Value};

/// The options that settings can state too.
const IN_SETTINGS: [&str; 3] = ["Pin", "OnError", "ExecutionPolicy"];

/// The actions that one item makes of a script. There are several where an option that the output has no
/// field for is chosen by `Fn::If`. `native` is the `ScriptSource` of a native action in a list.
pub fn actions_of(
    resolver: &mut Resolver,
    item: &ListItem,
    script: Script,
    native: Option<ScriptSource>,
    context: &ItemContext,
) -> Result<Vec<UnplacedAction>, ResolveError> {
    replace::check_options(item, false)?;
    let takes_defaults = native.is_none() && !script.is_implied();
    let defaults = if takes_defaults { script.listing().cloned() } else { None };
    let action = unsplit_action(resolver, item, script, native, defaults.as_deref(), context)?;
    let default_stage = defaults.and_then(|defaults| defaults.stage).unwrap_or(Stage::Bootstrapped);
    let (stages, anchors) = (statements(resolver, "Stage", context), Anchor::statements(context));

    let mut actions = Vec::new();
    for (gate, stated_pin) in context.gate.first_stated(&statements(resolver, "Pin", context)) {
        let pin = pin(resolver, &action, stated_pin.as_ref())?;
        for (gate, stated_stage) in gate.first_stated(&stages) {
            let stage = match stated_stage {
                Some(at) => resolver.choose_keyword(&at, "Stage")?,
                None => default_stage,
            };
            for (gate, stated_anchor) in gate.first_stated(&anchors) {
                check_depth(&item.at, gate.0.len())?;
                let anchor = stated_anchor.map(|at| Anchor::read(resolver, &at, context)).transpose()?;
                let action = Action { gate, stage, pin, ..action.clone() };
                for (gate, stated_replaced) in action.gate.first_stated(item.option(REPLACES).as_slice()) {
                    let replaces = stated_replaced.map(|at| Replaced::read(resolver, &at, item)).transpose()?;
                    let action = Action { when: resolver.when(&gate), gate, ..action.clone() };
                    count(resolver, &action)?;
                    actions.push(UnplacedAction::new(action, anchor.clone(), replaces));
                }
            }
        }
    }
    Ok(actions)
}

/// All of an action but its stage, its pin and its place.
fn unsplit_action(
    resolver: &mut Resolver,
    item: &ListItem,
    script: Script,
    native: Option<ScriptSource>,
    defaults: Option<&PublishedScript>,
    context: &ItemContext,
) -> Result<Action, ResolveError> {
    let name = name(resolver, item, &script, context)?;
    let label = label(resolver, &name);
    let option = |key, default: Option<&str>| {
        let mut stated = statements(resolver, key, context);
        stated.extend(default.map(|word| item.what.holding(Node::text(word))));
        combine(stated)
    };
    let on_error = option("OnError", defaults.and_then(|defaults| defaults.on_error).map(Keyword::word));
    let execution_policy =
        option("ExecutionPolicy", defaults.and_then(|defaults| defaults.execution_policy).map(Keyword::word));
    let (form, own_checksum, version_id) = match native {
        Some(source) => (Form::Embedded, source.checksum, source.version_id),
        None => (Form::Shorthand, None, None),
    };
    let checksum = own_checksum.or_else(|| option("Checksum", None));

    // The macro has no local manifest, and what is inferred from a body may change with this tool's version.
    // Neither may decide the order of arguments.
    let names_arguments = !script.is_implied() && !matches!(script.target, Target::Body { .. });
    let contract = if names_arguments { script.contract.as_deref() } else { None };
    let arguments = match &item.arguments {
        Some(at) => Layout::list(at, resolver.scope(), &label, contract)?,
        None => None,
    };
    Ok(Action {
        group: resolver.resource.name.clone(),
        site: item.what.site(),
        via: context.via.clone(),
        specs: context.specs.iter().map(|spec| spec.name.clone()).collect(),
        gate: context.gate.clone(),
        when: resolver.when(&context.gate),
        stage: Stage::Bootstrapped,
        pin: Pin::None,
        label,
        form,
        name,
        script,
        checksum,
        version_id,
        arguments,
        on_error,
        execution_policy,
    })
}

/// An option's statements, nearest first: the item in the template, the settings, then the specs from the outside in.
fn statements(resolver: &Resolver, key: &str, context: &ItemContext) -> Vec<Cursor> {
    let (in_template, in_specs) = context.items.split_at(context.items.len().min(1));
    let mut statements: Vec<_> = in_template.iter().filter_map(|item| item.get(key)).collect();
    if IN_SETTINGS.contains(&key) {
        statements.extend(resolver.settings.all(key));
    }
    statements.extend(in_specs.iter().filter_map(|item| item.get(key)));
    statements
}

/// One expression for the output, in which each statement stands in where the one before gives no value.
fn combine(statements: Vec<Cursor>) -> Option<Cursor> {
    let stated = statements.into_iter().filter(|at| !at.is_no_value());
    stated.reduce(|near, far| near.holding(near.or_else(&far)))
}

/// The stated name, with the default name wherever none is stated.
fn name(
    resolver: &mut Resolver,
    item: &ListItem,
    script: &Script,
    context: &ItemContext,
) -> Result<Cursor, ResolveError> {
    let stated = combine(statements(resolver, "Name", context));
    if let Some(stated) = &stated
        && !stated.leaves().iter().any(|leaf| leaf.is_no_value())
    {
        return Ok(stated.clone());
    }
    let default = item.what.holding(Node::text(&*default_name(resolver, script, item)?));
    Ok(match stated {
        Some(stated) => stated.holding(stated.or_else(&default)),
        None => default,
    })
}

fn default_name(resolver: &mut Resolver, script: &Script, item: &ListItem) -> Result<Name, ResolveError> {
    let needs_name =
        |why: &str| Err(invalid(&item.what, format!("{why}, so the action needs a name"), "add `Name`").into());
    if let Target::Body { body, .. } = &script.target {
        return match body.path {
            Some(_) => Ok(Name::of_file(&body.content.key)),
            None => needs_name("this script is inline"),
        };
    }
    if let Some(name) = script.name()
        && !script.is_implied()
    {
        return Ok(name.clone());
    }
    let Some(written) = &script.written else { return needs_name("the location is not known") };
    let cases = resolver.trusted.scope.evaluate(written);
    let Some(Value::Text(text)) = cases.current() else { return needs_name("the location is not known") };
    // The name is cut from the location as `Fn::Sub` would show it. Any other way could rename a deployed action.
    let url = text.partial().to_string();
    let path = url.split(['?', '#']).next().unwrap_or_default();
    if file_name(path).contains("${") {
        return needs_name("the script's file name is not known");
    }
    if cases.0.len() > 1 || file_name(&text.to_string()).contains("${") {
        resolver.chosen_by.extend(cases.parameters());
    }
    Ok(Name::of_file(path))
}
