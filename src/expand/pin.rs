//! One action in the native form, tied to its script's bytes.

use std::rc::Rc;

use super::objects::FetchedObjects;
use crate::model::{Action, Group, ManifestOrigin, Pin, Publication};
use crate::native;
use crate::template::{Cursor, Node, Parameter, Scope, sub};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PinStyle {
    /// Names the very objects that were read from a bucket, with their version ids.
    Literal,
    /// Leaves each `Source` an expression, so that any copy of its folder will do.
    Portable,
    /// Shows what the macro would write, as far as that is known. It is looked at and never deployed, so it may
    /// lack actions, and has a placeholder for a checksum that only the bucket can tell.
    Preview,
}

#[derive(Clone, Copy)]
pub struct Pins<'a> {
    pub objects: &'a FetchedObjects,
    pub style: PinStyle,
}

impl Pins<'_> {
    pub fn action(self, action: &Action, scope: &Scope) -> Node {
        native::action(action, self.script_source(action, scope))
    }

    pub fn script_source(self, action: &Action, scope: &Scope) -> Node {
        let stated = |at: &Option<Cursor>| at.as_ref().map(|at| at.node.clone());
        let mut location = stated(&action.script.written);
        let (mut checksum, mut version_id) = (stated(&action.checksum), stated(&action.version_id));
        if let Some(Publication { source, content, origin }) = action.script.publication()
            && (action.is_by_content() || location.is_none())
        {
            let key = if action.is_by_content() { content.content_key() } else { content.key.to_string() };
            let key = source.spell(&key);
            location = source.written.as_ref().map(|written| sub::append(written, &key));
            if action.pin != Pin::None {
                checksum = Some(Node::text(content.sha256.to_string()));
            }
            if action.pin != Pin::None && origin == ManifestOrigin::Bucket && self.style != PinStyle::Portable {
                location = Some(Node::text(format!("{}{key}", source.url)));
                let takes_version = action.pin == Pin::Version && !source.is_https();
                let object = if takes_version { self.objects.found_for(action, scope) } else { None };
                version_id = object.and_then(|object| object.version_id.as_deref()).map(Node::text);
            }
        } else if let Some(digest) = self.checksum_from_aws(action, scope) {
            checksum = Some(Node::text(digest));
        }
        native::script_source(location, checksum, version_id)
    }

    /// The parameters whose values the group's expansion has taken in.
    pub fn frozen(self, group: &Group) -> Vec<Rc<Parameter>> {
        let (scope, mut frozen) = (&group.resource.scope, group.chosen_by.clone());
        for action in group.actions.iter().filter(|action| action.pin != Pin::None) {
            if let Some(Publication { source, origin, .. }) = action.script.publication() {
                let is_written_out = match self.style {
                    PinStyle::Literal => origin == ManifestOrigin::Bucket,
                    PinStyle::Portable => false,
                    PinStyle::Preview => true,
                };
                if is_written_out {
                    frozen.extend(source.parameters.iter().cloned());
                }
            } else if let Some(written) = &action.script.written
                && self.checksum_from_aws(action, scope).is_some()
            {
                frozen.extend(scope.evaluate(written).parameters());
            }
        }
        frozen
    }

    /// The checksum for a fixed version of one of AWS's scripts, which is found by reading it.
    fn checksum_from_aws(&self, action: &Action, scope: &Scope) -> Option<String> {
        if !action.takes_read_checksum() {
            return None;
        }
        match self.objects.found_for(action, scope) {
            Some(object) => Some(object.digest.to_string()),
            None if self.style == PinStyle::Preview => Some("0".repeat(64)),
            None => None,
        }
    }
}
