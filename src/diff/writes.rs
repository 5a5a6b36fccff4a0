//! What the update itself writes to Parameter Store, to Secrets Manager and to exports.

use super::changes::Changes;
use super::inputs::{Inputs, Store, StoredValue};
use super::pair::Pair;
use super::resource::{self, ResourcePair};
use super::term::Term;
use super::unknowns::{Unknowns, spelling};
use super::verdict::Verdict;
use crate::template::{Condition, Resource, SymbolicValue};

/// Each type of resource that writes to a store, with the properties that make up the value.
const WRITERS: [(&str, Store, &[&str]); 2] = [
    ("AWS::SSM::Parameter", Store::Parameters, &["Name", "Value"]),
    ("AWS::SecretsManager::Secret", Store::Secrets, &["Name", "SecretString", "GenerateSecretString"]),
];

/// A value that the update may change.
pub struct Write {
    store: Store,
    name: Term,
    /// The logical id of the resource or the output that writes it.
    pub writer: String,
}

impl Write {
    pub fn all(changes: &Changes) -> Vec<Self> {
        let mut writes = exports(changes);
        for (kind, store, properties) in WRITERS {
            for (id, writer) in changes.new.resources_of_type(kind) {
                let pair = ResourcePair::find(changes, writer.scope.path(), &writer.name);
                let stays = pair.is_some_and(|pair| {
                    properties.iter().all(|name| is_unchanged(&pair.property(name, &mut Inputs::default())))
                });
                if !stays && writer.when().known() != Some(false) {
                    writes.push(Self::new(changes, store, &resource::property(writer, "Name"), id));
                }
            }
        }
        writes
    }

    fn new(changes: &Changes, store: Store, name: &SymbolicValue, writer: String) -> Self {
        let name = Term::with_unknowns(&spelling(&Unknowns::after(changes).value(name)));
        Self { store, name, writer }
    }

    /// Whether this may be the value that something reads.
    pub fn may_reach(&self, read: &StoredValue) -> bool {
        let may_be = |name: &str| self.name.equals(&Term::with_unknowns(name)) != Some(false);
        // The name of a secret may be followed by a key and a version.
        let may_start = |name: &str| name.match_indices(':').any(|(end, _)| may_be(&name[..end]));
        self.store == read.store && (read.name.starts_with("arn:") || may_be(&read.name) || may_start(&read.name))
    }
}

fn is_unchanged(pair: &Pair) -> bool {
    pair.differences("", Verdict::Unknown).is_empty()
}

/// The exports whose values may change.
fn exports(changes: &Changes) -> Vec<Write> {
    let field = |output: &Resource, keys: &[&str]| match output.at.dig(keys) {
        Some(at) => SymbolicValue::with_variables(&at, &output.scope),
        None => SymbolicValue::Absent,
    };
    let mut writes = Vec::new();
    for (path, stack) in &changes.new.stacks {
        let old_outputs = changes.old.stacks.get(path).map_or(Vec::new(), |old| old.scope.outputs().collect());
        for output in stack.scope.outputs().filter(|output| output.at.get("Export").is_some()) {
            let stays = old_outputs.iter().find(|old| old.name == output.name).is_some_and(|old| {
                let pair = |keys| {
                    Pair::new(
                        changes,
                        [&field(old, keys), &field(&output, keys)],
                        &Condition::TRUE,
                        &mut Inputs::default(),
                    )
                };
                is_unchanged(&pair(&["Value"])) && is_unchanged(&pair(&["Export"]))
            });
            if !stays && output.when().known() != Some(false) {
                let writer = format!("{path}Outputs/{}", output.name);
                writes.push(Write::new(changes, Store::Exports, &field(&output, &["Export", "Name"]), writer));
            }
        }
    }
    writes
}
