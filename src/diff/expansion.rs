//! Expands a tree that has faults, for the commands that compare expansions and judge nothing else.

use crate::engine::{Engine, Expansion, Template};
use crate::model::Rule;
use crate::shorthand::SETTINGS;
use crate::template::{Cursor, Document, Node};

/// Expands `tree` in the template's place. Findings of these rules stop nothing, unless they cannot be ignored.
pub async fn expand_despite(engine: &Engine, template: &Template, mut tree: Node, rules: &[Rule]) -> Expansion {
    let part = |owner: &Node, key| owner.get(key).cloned().unwrap_or_else(|| Node::map::<&str>([]));
    let mut metadata = part(&tree, "Metadata");
    let mut settings = part(&metadata, SETTINGS);
    let stated = settings.get("Ignore").and_then(Node::as_list).unwrap_or_default().to_vec();
    let entry = |rule: &Rule| Node::map([("Rule", Node::text(rule.id())), ("Reason", Node::text("not asked"))]);
    settings.set("Ignore", Node::list(stated.into_iter().chain(rules.iter().map(entry))));
    metadata.set(SETTINGS, settings);
    tree.set("Metadata", metadata);
    let document = Document { root: Cursor::root(tree), ..template.document.clone() };
    let mut expansion = engine.expand(&Template { document, path: template.path.clone() }).await;
    expansion.report.findings.retain(|finding| finding.rule != Rule::UnusedIgnore);
    expansion
}
