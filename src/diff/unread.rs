//! The parts of a pin that the macro reads from a bucket, and that an offline expansion therefore lacks.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use crate::expand::PinStyle;
use crate::model::{Action, Group, Pin, Target};
use crate::native::{CHECKSUM, VERSION_ID};

/// An action's name, and the field that it lacks.
pub type UnreadFields = BTreeSet<(String, &'static str)>;

/// The fields that were not read, by node group.
#[derive(Default)]
pub struct Unread(HashMap<Rc<str>, UnreadFields>);

impl Unread {
    /// The unread fields of a template that was expanded offline.
    pub fn of(groups: &[Group], style: PinStyle) -> Self {
        let mut unread = HashMap::<_, UnreadFields>::new();
        for group in groups {
            for action in group.actions.iter().filter(|action| action.when.known() != Some(false)) {
                let Some(field) = field_from_bucket(action, style) else { continue };
                for (_, name) in group.resource.scope.evaluate(&action.name).texts() {
                    let name = name.partial().to_string();
                    unread.entry(action.group.clone()).or_default().insert((name, field));
                }
            }
        }
        Self(unread)
    }

    pub fn in_group(&self, group: &str) -> &UnreadFields {
        static NONE: UnreadFields = BTreeSet::new();
        self.0.get(group).unwrap_or(&NONE)
    }
}

fn field_from_bucket(action: &Action, style: PinStyle) -> Option<&'static str> {
    let takes_version = action.pin == Pin::Version && style == PinStyle::Literal;
    match (action.script.publication(), &action.script.target) {
        (Some(published), _) if takes_version && !published.source.is_https() => Some(VERSION_ID),
        (None, Target::Aws { fixed: true, .. }) if action.pin != Pin::None => Some(CHECKSUM),
        _ => None,
    }
}
