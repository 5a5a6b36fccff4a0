//! The parts of a pin that the macro reads from a bucket, and that an offline expansion therefore lacks.

use std::collections::HashSet;
use std::rc::Rc;

use crate::model::{Action, Group, Pin, Target};

pub const CHECKSUM: &str = "Checksum";
pub const VERSION_ID: &str = "S3VersionId";

/// Node group, action and field.
#[derive(Default)]
pub struct Unread(HashSet<(Rc<str>, Rc<str>, &'static str)>);

impl Unread {
    /// For the groups of a template that was expanded offline.
    pub fn of(groups: &[Group]) -> Self {
        let actions = groups.iter().flat_map(|group| &group.actions).filter(|it| it.when.known() != Some(false));
        Self(actions.filter_map(|it| Some((it.group.clone(), it.label.clone(), field(it)?))).collect())
    }

    pub fn has(&self, group: &Rc<str>, action: &str, field: &'static str) -> bool {
        self.0.contains(&(group.clone(), action.into(), field))
    }
}

fn field(action: &Action) -> Option<&'static str> {
    match (action.script.publication(), &action.script.target) {
        (Some(published), _) => (action.pin == Pin::Version && !published.source.is_https()).then_some(VERSION_ID),
        (_, Target::Aws { fixed: true, .. }) => (action.pin != Pin::None).then_some(CHECKSUM),
        _ => None,
    }
}
