//! Reads a native block, with `Fn::If` at any level, into flat lists of actions that each stand behind a gate.

use super::{
    ARGUMENTS, CACHING_POLICY, CHECKSUM, EXECUTION_POLICY, LOCATION, NAME, ON_ERROR, SCRIPT_SOURCE, STAGES, VERSION_ID,
};
use crate::model::{Family, Finding, Gate, Keyword, Rule, Stage, Unchecked};
use crate::template::suggest::one_of;
use crate::template::{Cursor, INCLUDE, Site};

/// How many forms the `Fn::If`s of one `ScriptSource` may give it.
const MOST_SOURCES: usize = 2_000;

/// One list that a stage can be.
pub struct StageList {
    pub stage: Stage,
    pub at: Cursor,
    pub gate: Gate,
    /// The gate of each item, also of those that could not be read.
    pub item_gates: Vec<Gate>,
    pub actions: Vec<NativeAction>,
}

/// A field that is absent or `AWS::NoValue` is `None`.
#[derive(Clone)]
pub struct NativeAction {
    pub at: Cursor,
    pub gate: Gate,
    pub stage: Stage,
    pub name: Cursor,
    /// The value of `ScriptSource`, for [`Reader::script_sources`].
    pub source: Cursor,
    pub arguments: Option<Cursor>,
    pub on_error: Option<Cursor>,
    pub execution_policy: Option<Cursor>,
}

/// One location, with the checksum and the version id that go with it.
pub struct ScriptSource {
    pub gate: Gate,
    pub location: Cursor,
    pub checksum: Option<Cursor>,
    pub version_id: Option<Cursor>,
}

/// Reads as much as it can, and keeps what it finds wrong on the way.
#[derive(Default)]
pub struct Reader {
    /// They do not block, so that a template can ignore them if PCS comes to accept more than this version knows.
    pub problems: Vec<Finding>,
    /// Whether something that may hold an action was passed over.
    pub has_skipped: bool,
}

impl Reader {
    /// The lists in a value of `NodeLifecycleActions` that stands behind `gate`.
    pub fn stages(&mut self, at: &Cursor, gate: &Gate) -> Vec<StageList> {
        let mut lists = Vec::new();
        for (gate, block) in gate.values(at) {
            if !self.check_mapping(&block, "a native block", &[STAGES], &[CACHING_POLICY]) {
                continue;
            }
            for (gate, stages) in values_under(&block, STAGES, &gate) {
                if !self.check_mapping(&stages, "`Stages`", &[], Stage::WORDS) {
                    continue;
                }
                for &stage in Stage::ALL {
                    for (gate, list) in values_under(&stages, stage.word(), &gate) {
                        lists.extend(self.stage(stage, list, gate));
                    }
                }
            }
        }
        lists
    }

    fn stage(&mut self, stage: Stage, at: Cursor, gate: Gate) -> Option<StageList> {
        if at.as_list().is_none() {
            self.skip(&at, &format!("`{stage}`"), "a list of actions");
            return None;
        }
        let (mut item_gates, mut actions) = (Vec::new(), Vec::new());
        for (gate, item) in at.items().iter().flat_map(|item| gate.values(item)) {
            item_gates.push(gate.clone());
            actions.extend(self.action(stage, item, gate));
        }
        Some(StageList { stage, at, gate, item_gates, actions })
    }

    fn action(&mut self, stage: Stage, at: Cursor, gate: Gate) -> Option<NativeAction> {
        self.check_mapping(&at, "a native action", &[NAME, SCRIPT_SOURCE], &[ARGUMENTS, ON_ERROR, EXECUTION_POLICY]);
        let (Some(name), Some(source)) = (at.get(NAME), at.get(SCRIPT_SOURCE)) else {
            self.has_skipped = true;
            return None;
        };
        let stated = |key| at.get(key).filter(|value| !value.is_no_value());
        let (arguments, on_error, execution_policy) = (stated(ARGUMENTS), stated(ON_ERROR), stated(EXECUTION_POLICY));
        Some(NativeAction { at, gate, stage, name, source, arguments, on_error, execution_policy })
    }

    /// Each form of a `ScriptSource` that stands behind `gate`.
    pub fn script_sources(&mut self, at: &Cursor, gate: &Gate) -> Vec<ScriptSource> {
        let mut sources = Vec::new();
        for (gate, source) in gate.values(at) {
            self.check_mapping(&source, "`ScriptSource`", &[LOCATION], &[CHECKSUM, VERSION_ID]);
            let Some(locations) = source.get(LOCATION) else {
                self.has_skipped = true;
                continue;
            };
            for (gate, location) in gate.branches(&locations) {
                for (gate, checksum) in gate.first_stated(source.get(CHECKSUM).as_slice()) {
                    for (gate, version_id) in gate.first_stated(source.get(VERSION_ID).as_slice()) {
                        let (location, checksum) = (location.clone(), checksum.clone());
                        sources.push(ScriptSource { gate, location, checksum, version_id });
                    }
                    if sources.len() > MOST_SOURCES {
                        let message = format!("`ScriptSource` has more forms than the limit of {MOST_SOURCES}");
                        self.problems
                            .push(Finding::new(Rule::LimitExceeded, at, message, "use fewer `Fn::If`s").blocking());
                        self.has_skipped = true;
                        return Vec::new();
                    }
                }
            }
        }
        sources
    }

    /// Reports the keys that are missing or unknown. Returns false if the value is no plain mapping.
    fn check_mapping(&mut self, at: &Cursor, what: &str, required: &[&str], optional: &[&str]) -> bool {
        let Some(map) = at.as_map().filter(|_| !is_computed(at)) else {
            self.skip(at, what, "a mapping");
            return false;
        };
        let known = [required, optional].concat();
        let unknown: Vec<_> = map.keys().filter(|key| !known.contains(&&***key)).collect();
        for key in &unknown {
            self.refuse(at.key_site(key), format!("{what} has no key `{key}`"), one_of(key, &known));
        }
        // A key that is missing beside an unknown one has most likely been mistyped, which has been said.
        if unknown.is_empty() {
            for key in required.iter().filter(|key| !map.contains_key(**key)) {
                self.refuse(at, format!("{what} needs `{key}`"), format!("add `{key}`"));
            }
        }
        true
    }

    fn skip(&mut self, at: &Cursor, what: &str, wanted: &str) {
        self.has_skipped = true;
        if !is_computed(at) {
            let help = format!("write {wanted}; shorthand is a list right under `NodeLifecycleActions`");
            return self.refuse(at, format!("{what} is {}", at.describe()), help);
        }
        let message = format!("{what} is made by an intrinsic function, so its scripts were not checked");
        let mut finding =
            Finding::new(Rule::UnverifiedScript, at, message, "write it out, with `Fn::If` for what varies");
        // Includes are listed once for the whole template.
        if at.get(INCLUDE).is_none() {
            let actions = format!("the actions at {}", at.path);
            finding = finding.not_checked(Unchecked::new(actions, "an intrinsic function makes them", Family::ALL));
        }
        self.problems.push(finding);
    }

    fn refuse(&mut self, site: impl Into<Site>, message: String, help: String) {
        self.problems.push(Finding::new(Rule::InvalidAction, site, message, help));
    }
}

fn values_under(mapping: &Cursor, key: &str, gate: &Gate) -> Vec<(Gate, Cursor)> {
    mapping.get(key).map(|at| gate.values(&at)).unwrap_or_default()
}

/// Whether an intrinsic function makes the value, or adds to it.
fn is_computed(at: &Cursor) -> bool {
    at.as_call().is_some() || at.as_map().is_some_and(|map| map.keys().any(|key| key.starts_with("Fn::")))
}
