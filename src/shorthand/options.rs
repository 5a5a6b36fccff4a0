//! An action's options. The nearest statement wins, and `AWS::NoValue` states nothing.

use std::rc::Rc;

use super::arguments::Layout;
use super::budget::LEAST_ACTION_BYTES;
use super::item::{Item, invalid};
use super::library::Fault;
use super::list::Context;
use super::native::OwnPin;
use super::place::{Anchor, Draft};
use super::resolver::{Resolver, check_depth};
use super::sources::spell;
use crate::limits;
use crate::model::{
    Action, Finding, Form, Gate, Keyword, Location, Name, Pin, PublishedScript, Rule, Script, Stage, Target, file_name,
};
use crate::template::{Cursor, Node, Site, Value};

/// The options that settings can state too.
const IN_SETTINGS: [&str; 3] = ["Pin", "OnError", "ExecutionPolicy"];

impl Resolver<'_, '_> {
    /// The actions that one item makes of a script: more than one where an option has a `Fn::If` that cannot stay live.
    /// `own` is what a native action in a list has in its `ScriptSource`.
    pub fn draft(
        &mut self,
        item: &Item,
        script: Script,
        own: Option<OwnPin>,
        context: &Context,
        drafts: &mut Vec<Draft>,
    ) -> Result<(), Fault> {
        let listing = script.listing().filter(|_| own.is_none() && !script.is_implied()).cloned();
        let action = self.action(item, script, own, listing.as_deref(), context)?;
        let anchors =
            context.items.iter().rev().flat_map(|item| ["Before", "After"].map(|key| item.get(key))).flatten();
        let (anchors, stages) = (anchors.collect::<Vec<_>>(), self.statements("Stage", context));
        for (gate, pin) in split(&context.gate, &self.statements("Pin", context)) {
            let pin = self.pin(&action, pin.as_ref())?;
            for (gate, stated) in split(&gate, &stages) {
                let stage = stated.as_ref().map(|at| self.keyword(at, "Stage")).transpose()?;
                let stage = stage.or(listing.as_ref().and_then(|listing| listing.stage)).unwrap_or(Stage::Bootstrapped);
                for (gate, anchor) in split(&gate, &anchors) {
                    check_depth(&item.at, gate.0.len())?;
                    let anchor = anchor.map(|at| Anchor::read(self, &at, context)).transpose()?;
                    let action = Action { when: self.when(&gate), gate, stage, pin, ..action.clone() };
                    self.admit(&action)?;
                    drafts.push(Draft { action, anchor });
                }
            }
        }
        Ok(())
    }

    /// All of an action that does not depend on how it is split.
    fn action(
        &mut self,
        item: &Item,
        script: Script,
        own: Option<OwnPin>,
        listing: Option<&PublishedScript>,
        context: &Context,
    ) -> Result<Action, Fault> {
        let word = |word: Option<&str>| word.map(|word| item.what.holding(Node::text(word)));
        let mut names = self.statements("Name", context);
        if live(names.clone()).is_none_or(|name| name.leaves().iter().any(|leaf| leaf.is_no_value())) {
            names.extend(word(Some(&self.default_name(&script, item)?)));
        }
        let name = live(names).ok_or(Fault::Silent)?;
        let label = self.label(&name);
        let stated = |key, default| live(self.statements(key, context).into_iter().chain(word(default)).collect());
        let on_error = stated("OnError", listing.and_then(|listing| listing.on_error).map(Keyword::word));
        let execution_policy =
            stated("ExecutionPolicy", listing.and_then(|listing| listing.execution_policy).map(Keyword::word));
        let form = if own.is_some() { Form::Embedded } else { Form::Shorthand };
        let OwnPin { checksum, version_id } = own.unwrap_or_default();
        let checksum = checksum.or_else(|| stated("Checksum", None));

        // The macro has no local manifest and reads no shell, so those contracts cannot name arguments.
        let names_arguments = !script.is_implied() && !matches!(script.target, Target::Body { .. });
        let contract = script.contract.as_deref().filter(|_| names_arguments);
        let mut layout = Layout { scope: self.scope(), script: &label, contract, faults: Vec::new() };
        let arguments = item.arguments.as_ref().and_then(|at| layout.list(at));
        let faults = layout.faults;
        if !faults.is_empty() {
            faults
                .into_iter()
                .for_each(|fault| self.report(Finding { action: Some(label.clone()), ..fault }, &context.via));
            return Err(Fault::Silent);
        }
        Ok(Action {
            group: self.resource.name.clone(),
            site: item.what.site(),
            via: context.via.clone(),
            gate: context.gate.clone(),
            when: self.when(&context.gate),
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

    /// Nearest first: the item in the template, the settings, then the specs from the outside in.
    fn statements(&self, key: &str, context: &Context) -> Vec<Cursor> {
        let settings = if IN_SETTINGS.contains(&key) { &self.settings.0[..] } else { &[] };
        let (template, specs) = context.items.split_at(context.items.len().min(1));
        template.iter().chain(settings).chain(specs).filter_map(|options| options.get(key)).collect()
    }

    fn default_name(&mut self, script: &Script, item: &Item) -> Result<Name, Fault> {
        let needs_name =
            |why: &str| Err(invalid(&item.what, format!("{why}, so the action needs a name"), "add `Name`").into());
        match (&script.target, &script.written) {
            (Target::Body { body, .. }, _) if body.path.is_none() => needs_name("this script is inline"),
            (Target::Body { body, .. }, _) => Ok(Name::of_file(&body.content.key)),
            _ if let Some(name) = script.name().filter(|_| !script.is_implied()) => Ok(name.clone()),
            (_, written) => {
                let cases = written.as_ref().map(|at| self.scope().evaluate(at));
                let Some((cases, Value::Text(text))) = cases.as_ref().and_then(|cases| Some((cases, cases.current()?)))
                else {
                    return needs_name("the location is not known");
                };
                let url = spell(text);
                let path = url.split(['?', '#']).next().unwrap_or_default();
                if file_name(path).contains("${") {
                    return needs_name("the script's file name is not known");
                }
                if cases.0.len() > 1 || file_name(&text.to_string()).contains("${") {
                    self.chosen_by.extend(cases.parameters());
                }
                Ok(Name::of_file(path))
            }
        }
    }

    pub fn label(&self, name: &Cursor) -> Rc<str> {
        let cases = self.scope().evaluate(name);
        let first = || cases.texts().next().map(|(_, text)| text.to_string());
        cases.known().or_else(first).unwrap_or_else(|| "?".into()).into()
    }

    /// How an action is pinned. Only shorthand is by default, and a native action keeps a pin of its own.
    pub fn pin(&mut self, action: &Action, stated: Option<&Cursor>) -> Result<Pin, Fault> {
        let wanted: Option<Pin> = stated.map(|at| self.keyword(at, "Pin")).transpose()?;
        let pin = wanted.unwrap_or(if action.is_native() { Pin::None } else { Pin::Version });
        let has_own = action.checksum.is_some() || action.version_id.is_some();
        let script = &action.script;
        let related = |finding: Finding| {
            Fault::from(stated.into_iter().fold(finding, |finding, at| finding.related(at, "stated here")))
        };
        match &script.target {
            Target::Listed { released: true, .. } if pin == Pin::None => {
                let message = format!(
                    "`{}` is in a release, and under `Pin: None` it would run whatever is published last",
                    action.label
                );
                Err(related(invalid(&action.site, message, "use `Pin: Content`, or leave the version out")))
            }
            _ if has_own && !matches!(action.form, Form::Shorthand) => Ok(Pin::None),
            Target::Listed { .. } | Target::Body { .. } | Target::Aws { .. } if !script.is_implied() => Ok(pin),
            _ if wanted.is_some_and(|pin| pin != Pin::None) && !has_own && self.has_no_source(script) => {
                let message = format!("`{}` cannot be pinned, since no source is set", action.label);
                let help = "add its project's folder as `Source` under Metadata.PcsLifecycle, or give it a `Checksum`";
                Err(related(Finding::new(Rule::UnresolvedSource, &script.site, message, help).blocking()))
            }
            _ => Ok(Pin::None),
        }
    }

    fn has_no_source(&self, script: &Script) -> bool {
        let could_be_in_one = !matches!(script.location, Some(Location::Web(_)));
        could_be_in_one && self.settings.get("Source").is_none() && self.settings.names("Sources").is_empty()
    }

    /// Counts an action against the limits, checks its names, and notes the parameters that chose its script.
    pub fn admit(&mut self, action: &Action) -> Result<(), Fault> {
        let sizes =
            [&action.arguments, &action.checksum, &action.on_error, &action.execution_policy].into_iter().flatten();
        let size: usize = sizes.chain([&action.name]).map(|at| at.json_size(limits::OUTPUT_BYTES)).sum();
        self.shared.budget.write(LEAST_ACTION_BYTES + size);
        if self.shared.budget.is_spent() {
            return Err(Fault::Silent);
        }
        let via: &[Site] = &action.via;
        action.expressions().for_each(|expression| self.check_names(expression, via));
        for test in &action.gate.0 {
            let fault = self.shared.declared.condition_fault(&test.condition, self.scope());
            fault.into_iter().for_each(|fault| self.report(fault, via));
        }
        let decides_output = action.pin != Pin::None || matches!(action.form, Form::Shorthand);
        if let (Some(written), Target::Listed { source, .. }) = (&action.script.written, &action.script.target)
            && decides_output
            && !action.script.is_implied()
        {
            let parameters = self.scope().evaluate(written).parameters().into_iter();
            self.chosen_by
                .extend(parameters.filter(|parameter| !source.parameters.iter().any(|own| Rc::ptr_eq(own, parameter))));
        }
        Ok(())
    }
}

/// One expression that stays live in the output, each statement standing in where the one before gives no value.
fn live(statements: Vec<Cursor>) -> Option<Cursor> {
    let stated = statements.into_iter().filter(|at| !at.is_no_value());
    stated.reduce(|near, far| near.holding(near.or_else(&far)))
}

/// The statement in force behind each gate, for an option that the output has no place for.
pub fn split(gate: &Gate, statements: &[Cursor]) -> Vec<(Gate, Option<Cursor>)> {
    let Some((near, far)) = statements.split_first().filter(|_| gate.0.len() <= limits::IF_DEPTH) else {
        return vec![(gate.clone(), None)];
    };
    let settle = |(gate, at): (Gate, Cursor)| if at.is_no_value() { split(&gate, far) } else { vec![(gate, Some(at))] };
    gate.branches(near).into_iter().flat_map(settle).collect()
}
