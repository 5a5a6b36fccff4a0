//! The parts of a pin that the macro reads from a bucket, and that an offline expansion therefore lacks.

use std::collections::HashSet;
use std::rc::Rc;

use crate::manifest::{Catalog, Local};
use crate::model::{Action, Pin, Source, Target, Version};
use crate::shorthand::{self, Fault, Library};
use crate::template::{Scope, Site};

pub const CHECKSUM: &str = "Checksum";
pub const VERSION_ID: &str = "S3VersionId";

/// Node group, action and field.
#[derive(Default)]
pub struct Unread(HashSet<(Rc<str>, Rc<str>, &'static str)>);

impl Unread {
    /// For a template that expands offline.
    pub fn of(scope: &Scope, local: Option<&Local>) -> Self {
        let groups = shorthand::resolve(scope, &Offline(local)).groups;
        let actions = groups.iter().flat_map(|group| &group.actions).filter(|it| it.when.known() != Some(false));
        Self(actions.filter_map(|it| Some((it.group.clone(), it.label.clone(), field(it)?))).collect())
    }

    pub fn has(&self, group: &Rc<str>, action: &str, field: &'static str) -> bool {
        self.0.contains(&(group.clone(), action.into(), field))
    }
}

fn field(action: &Action) -> Option<&'static str> {
    match (action.script.published(), &action.script.target) {
        (Some((source, ..)), _) => (action.pin == Pin::Version && !source.is_https()).then_some(VERSION_ID),
        (_, Target::Aws { fixed: true, .. }) => (action.pin != Pin::None).then_some(CHECKSUM),
        _ => None,
    }
}

/// Only the kind of each pin is wanted, so any text will do for a file.
struct Offline<'a>(Option<&'a Local>);

impl Library for Offline<'_> {
    fn catalog(&self, _: &Source, _: Option<&Version>, _: &Site) -> Result<Rc<Catalog>, Fault> {
        self.0.map(Local::catalog).ok_or(Fault::Silent)
    }

    fn reads(&self, _: &Source) -> bool {
        false
    }

    fn file(&self, path: &str, _: &Site) -> Result<(String, Vec<u8>), Fault> {
        Ok((path.into(), b"#!/bin/sh\ntrue\n".to_vec()))
    }

    fn local(&self) -> Option<&Local> {
        self.0
    }

    fn only_checks(&self) -> bool {
        false
    }
}
