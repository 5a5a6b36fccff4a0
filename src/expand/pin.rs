//! One action in the native form, tied to its script's bytes.

use std::rc::Rc;

use super::objects::{FetchedObjects, ObjectInfo, object_of};
use crate::model::{Action, Group, Pin};
use crate::template::{Cursor, Node, Parameter, Scope, sub};

#[derive(Clone, Copy)]
pub struct Pins<'a> {
    pub objects: &'a FetchedObjects,
    /// Name the very objects that were read. Otherwise a `Source` stays an expression, and any copy of it will do.
    pub literal: bool,
}

impl Pins<'_> {
    pub fn action(self, action: &Action, scope: &Scope) -> Node {
        Node::fields([
            ("Name", Some(action.name.node.clone())),
            ("ScriptSource", Some(self.script_source(action, scope))),
            ("Arguments", stated(&action.arguments)),
            ("ExecutionPolicy", stated(&action.execution_policy)),
            ("OnError", stated(&action.on_error)),
        ])
    }

    pub fn script_source(self, action: &Action, scope: &Scope) -> Node {
        let script = &action.script;
        let mut location = stated(&script.written);
        let (mut checksum, mut version_id) = (stated(&action.checksum), stated(&action.version_id));
        if let Some((source, content, _)) = script.published().filter(|_| action.is_by_content() || location.is_none())
        {
            let key =
                source.spell(&if action.is_by_content() { content.content_key() } else { content.key.to_string() });
            location = source.written.as_ref().map(|written| sub::append(written, &key));
            if self.is_literal(action) {
                location = Some(Node::text(format!("{}{key}", source.url)));
                let has_version = action.pin == Pin::Version && !source.is_https();
                let read = self.reading(action, scope).and_then(|reading| reading.version_id.as_deref());
                version_id = read.filter(|_| has_version).map(Node::text);
            }
            if action.pin != Pin::None {
                checksum = Some(Node::text(content.sha256.to_string()));
            }
        } else if let Some(reading) = self.fixed_by_aws(action, scope) {
            checksum = Some(Node::text(reading.digest.to_string()));
        }
        Node::fields([("ScriptLocation", location), ("Checksum", checksum), ("S3VersionId", version_id)])
    }

    /// The parameters whose values the group's expansion has taken in.
    pub fn frozen(self, group: &Group) -> Vec<Rc<Parameter>> {
        let (scope, mut frozen) = (&group.resource.scope, group.chosen_by.clone());
        for action in &group.actions {
            match (action.script.published(), &action.script.written) {
                (Some((source, ..)), _) if self.is_literal(action) => frozen.extend(source.parameters.iter().cloned()),
                (_, Some(written)) if self.fixed_by_aws(action, scope).is_some() => {
                    frozen.extend(scope.evaluate(written).parameters());
                }
                _ => {}
            }
        }
        frozen
    }

    fn is_literal(self, action: &Action) -> bool {
        self.literal
            && action.pin != Pin::None
            && action.script.published().is_some_and(|(.., from_bucket)| from_bucket)
    }

    fn fixed_by_aws(&self, action: &Action, scope: &Scope) -> Option<&ObjectInfo> {
        action.takes_read_checksum().then(|| self.reading(action, scope)).flatten()
    }

    fn reading(&self, action: &Action, scope: &Scope) -> Option<&ObjectInfo> {
        self.objects.get(&object_of(action, scope)?)?.as_ref().ok()
    }
}

fn stated(at: &Option<Cursor>) -> Option<Node> {
    at.as_ref().map(|at| at.node.clone())
}
