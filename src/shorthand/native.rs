//! The native form: whole blocks, and single actions inside a list of shorthand.

use super::item::Item;
use super::library::Fault;
use super::list::Context;
use super::options::split;
use super::place::Draft;
use super::resolver::Resolver;
use crate::model::{Action, Finding, Form, Gate, Keyword, Pin, Rule, Script, Severity, Stage, Target};
use crate::template::suggest::one_of;
use crate::template::{Condition, Cursor, Site};

/// What a `ScriptSource` states beside its location.
#[derive(Clone, Default)]
pub struct OwnPin {
    pub checksum: Option<Cursor>,
    pub version_id: Option<Cursor>,
}

/// A template can ignore these, in case PCS comes to accept more than this version knows.
fn refused(site: impl Into<Site>, message: impl Into<String>, help: impl Into<String>) -> Finding {
    Finding::new(Rule::InvalidAction, site, message, help)
}

impl Resolver<'_, '_> {
    pub fn native(&mut self, block: &Cursor, gate: &Gate) -> Vec<Action> {
        let mut actions = Vec::new();
        if !self.has_keys(block, "a native block", &["Stages"], &["ScriptCachingPolicy"], &[]) {
            return actions;
        }
        for (gate, stages) in block.get("Stages").map(|stages| gate.values(&stages)).unwrap_or_default() {
            if !self.has_keys(&stages, "`Stages`", &[], Stage::WORDS, &[]) {
                continue;
            }
            for (stage, lists) in Stage::ALL.iter().filter_map(|stage| Some((*stage, stages.get(stage.word())?))) {
                for (gate, list) in gate.values(&lists) {
                    actions.extend(self.stage(stage, &list, &gate));
                }
            }
        }
        actions
    }

    fn stage(&mut self, stage: Stage, list: &Cursor, gate: &Gate) -> Vec<Action> {
        if list.as_list().is_none() {
            let fault = unreadable(list, &format!("`{stage}`"), "a list of actions");
            self.leave_out(fault.into(), &[]);
            return Vec::new();
        }
        let items: Vec<_> = list.items().iter().flat_map(|item| gate.values(item)).collect();
        let none = Condition::any(items.iter().map(|(inner, _)| inner.formula(self.scope()))).negated();
        let empty = self.when(gate).and(&none);
        let has_fixed = items.iter().any(|(inner, _)| inner.0.len() == gate.0.len());
        if !has_fixed && self.scope().can_hold(&empty).unwrap_or(false) {
            let is_empty = items.is_empty() || empty.known() == Some(true);
            let message = format!("`{stage}` {} empty, which PCS refuses", if is_empty { "is" } else { "can be" });
            let fault = refused(
                list,
                message,
                "make the stage itself `AWS::NoValue` when it has no action, or use the shorthand",
            );
            self.report(fault.severity(if is_empty { Severity::Error } else { Severity::Warning }), &[]);
        }
        let mut actions = Vec::new();
        for (gate, item) in items {
            if let Err(fault) = self.native_action(stage, &item, &gate, &mut actions) {
                self.leave_out(fault, &[]);
            }
        }
        actions
    }

    fn native_action(
        &mut self,
        stage: Stage,
        at: &Cursor,
        gate: &Gate,
        actions: &mut Vec<Action>,
    ) -> Result<(), Fault> {
        self.has_keys(
            at,
            "a native action",
            &["Name", "ScriptSource"],
            &["Arguments", "OnError", "ExecutionPolicy"],
            &[],
        );
        let (name, source) = at.get("Name").zip(at.get("ScriptSource")).ok_or(Fault::Silent)?;
        let stated = |key| at.get(key).filter(|value| !value.is_no_value());
        let pins: Vec<_> = self.settings.0.iter().filter_map(|settings| settings.get("Pin")).collect();
        let label = self.label(&name);
        for (inner, value) in gate.values(&source) {
            for (inner, location, OwnPin { checksum, version_id }) in self.script_source(&value, &inner, &[])? {
                let script = self.locate(&location, &inner).unwrap_or_else(|fault| {
                    if let Fault::Found(finding) = fault {
                        self.report(Finding { action: Some(label.clone()), ..*finding }, &[]);
                    }
                    let (site, written) = (location.site(), Some(location.clone()));
                    Script { site, written, location: None, target: Target::Unresolved, contract: None }
                });
                for (inner, pin) in split(&inner, &pins) {
                    let mut action = Action {
                        group: self.resource.name.clone(),
                        label: label.clone(),
                        site: name.site(),
                        via: Vec::new(),
                        form: Form::Native { source: source.clone(), outer: gate.0.len() },
                        when: self.when(&inner),
                        gate: inner,
                        stage,
                        name: name.clone(),
                        script: script.clone(),
                        pin: Pin::None,
                        checksum: checksum.clone(),
                        version_id: version_id.clone(),
                        arguments: stated("Arguments"),
                        on_error: stated("OnError"),
                        execution_policy: stated("ExecutionPolicy"),
                    };
                    action.pin = self.pin(&action, pin.as_ref())?;
                    self.admit(&action)?;
                    actions.push(action);
                }
            }
        }
        Ok(())
    }

    pub fn embedded(
        &mut self,
        item: &Item,
        source: &Cursor,
        context: &Context,
        drafts: &mut Vec<Draft>,
    ) -> Result<(), Fault> {
        let faults = self.shared.findings.len();
        let variants = self.script_source(source, &context.gate, &context.via);
        // Here the output is built anew, so what is not understood would be lost.
        self.shared.findings[faults..]
            .iter_mut()
            .for_each(|fault| *fault = fault.clone().severity(Severity::Error).blocking());
        for (gate, location, own) in variants? {
            let script = self.locate(&location, &gate)?;
            self.draft(item, script, Some(own), &context.behind(gate), drafts)?;
        }
        Ok(())
    }

    /// Each location in a `ScriptSource`, with the checksum and version id that go with it.
    fn script_source(&mut self, at: &Cursor, gate: &Gate, via: &[Site]) -> Result<Vec<(Gate, Cursor, OwnPin)>, Fault> {
        self.has_keys(at, "`ScriptSource`", &["ScriptLocation"], &["Checksum", "S3VersionId"], via);
        let stated = |gate: &Gate, key| split(gate, at.get(key).as_slice());
        let mut variants = Vec::new();
        for (gate, location) in gate.branches(&at.get("ScriptLocation").ok_or(Fault::Silent)?) {
            for (gate, checksum) in stated(&gate, "Checksum") {
                let own =
                    |(gate, version_id)| (gate, location.clone(), OwnPin { checksum: checksum.clone(), version_id });
                variants.extend(stated(&gate, "S3VersionId").into_iter().map(own));
                self.shared.budget.work(variants.len());
                if self.shared.budget.is_spent() {
                    return Err(Fault::Silent);
                }
            }
        }
        Ok(variants)
    }

    /// Reports what is missing or unknown. False if the value is no mapping at all.
    fn has_keys(&mut self, at: &Cursor, what: &str, required: &[&str], optional: &[&str], via: &[Site]) -> bool {
        let Some(map) =
            at.as_map().filter(|map| at.as_call().is_none() && !map.keys().any(|key| key.starts_with("Fn::")))
        else {
            self.leave_out(unreadable(at, what, "a mapping").into(), via);
            return false;
        };
        let known = [required, optional].concat();
        let unknown = map.keys().filter(|key| !known.contains(&&***key));
        let mut faults: Vec<_> = unknown
            .map(|key| refused(at.key_site(key), format!("{what} has no key `{key}`"), one_of(key, &known)))
            .collect();
        if faults.is_empty() {
            let missing = required.iter().filter(|key| !map.contains_key(**key));
            faults.extend(missing.map(|key| refused(at, format!("{what} needs `{key}`"), format!("add `{key}`"))));
        }
        faults.into_iter().for_each(|fault| self.report(fault, via));
        true
    }
}

fn unreadable(at: &Cursor, what: &str, wanted: &str) -> Finding {
    if at.as_map().is_some_and(|map| at.as_call().is_some() || map.keys().any(|key| key.starts_with("Fn::"))) {
        let message = format!("{what} is made by an intrinsic function, so its scripts were not checked");
        return Finding::new(Rule::UnverifiedScript, at, message, "write it out, with `Fn::If` for what varies");
    }
    let help = format!("write {wanted}; shorthand is a list right under `NodeLifecycleActions`");
    refused(at, format!("{what} is {}", at.describe()), help)
}
