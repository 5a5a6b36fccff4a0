//! The rules, with a file for each rule or close family. They are synchronous and do no I/O.

mod action;
mod arguments;
mod bucket;
mod manifest;
mod mentions;
pub mod nested;
mod node_role;
mod order;
mod output;
mod parameters;
mod pins;
mod proof;
mod scripts;
mod settled;
mod unquoted;

use std::rc::Rc;

pub use output::{missing_transform, of_output};

use crate::expand::Pins;
use crate::manifest::{Catalog, LocalManifest};
use crate::model::{Action, Finding, Group, Source};
use crate::template::Scope;

/// One template in one deployment, with its actions resolved.
pub struct RuleContext<'a> {
    pub scope: &'a Scope,
    pub groups: &'a [Group],
    /// Each source that was opened, with its manifest or the local one that stands in for it.
    pub sources: &'a [(Rc<Source>, Rc<Catalog>)],
    pub local: Option<&'a LocalManifest>,
    /// What reading the objects showed.
    pub pins: Pins<'a>,
    /// False offline.
    pub can_read: bool,
    pub in_macro: bool,
}

impl RuleContext<'_> {
    /// Each action, with the scope that its expressions are evaluated in.
    pub fn actions(&self) -> impl Iterator<Item = (&Action, &Scope)> {
        self.groups.iter().flat_map(|group| group.actions.iter().map(|action| (action, &group.resource.scope)))
    }
}

type Check<T> = fn(&T) -> Vec<Finding>;

/// What the macro and every command run on a template.
pub fn of_template(context: &RuleContext) -> Vec<Finding> {
    let table: &[fn(&RuleContext) -> Vec<Finding>] = &[
        action::check,
        order::check,
        unquoted::check,
        output::misspelt_transform,
        bucket::check,
        pins::check,
        node_role::check,
        parameters::check,
        arguments::check,
        mentions::check,
    ];
    table.iter().flat_map(|check| check(context)).collect()
}

/// What `check` and `publish` also run on a template: the text of the scripts that it uses.
pub fn of_used_scripts(context: &RuleContext) -> Vec<Finding> {
    let table: &[Check<RuleContext>] = &[scripts::used];
    table.iter().flat_map(|check| check(context)).collect()
}

/// What `check` and `publish` run once on the local manifest.
pub fn of_manifest(local: &LocalManifest) -> Vec<Finding> {
    let table: &[Check<LocalManifest>] = &[manifest::name_mismatch, manifest::unknown_needs, manifest::helpers];
    table.iter().flat_map(|check| check(local)).collect()
}

/// What they also run when the whole manifest is checked: the text of every script in it.
pub fn of_all_scripts(local: &LocalManifest) -> Vec<Finding> {
    let table: &[Check<LocalManifest>] = &[scripts::all];
    table.iter().flat_map(|check| check(local)).collect()
}
