//! Checks all that the local manifest publishes.

use std::collections::HashMap;
use std::rc::Rc;

use super::stages::own_bodies;
use super::{Engine, Purpose, Template};
use crate::manifest::{LocalManifest, Role};
use crate::model::{Body, Family, Finding, Key, Report, Rule};
use crate::rules;
use crate::shorthand::{PROPERTY, SETTINGS};
use crate::template::{Cursor, Document, File, NODE_GROUP, Node, Scope};

/// What is needed to publish the local manifest.
#[derive(Default)]
pub struct Checked {
    pub report: Report,
    /// The `Inline` and `File` bodies of its specs and templates, and of the further templates: sorted, and each once.
    pub bodies: Vec<Rc<Body>>,
    /// What to publish for each entry with `expand`, by its key.
    pub expanded: HashMap<Key, Vec<u8>>,
}

impl Engine {
    /// Checks all that the local manifest publishes, and further templates.
    pub async fn check_manifest(&self, further: &[Template]) -> Checked {
        let mut checked = Checked { report: self.report_on_manifest(rules::of_manifest), ..Checked::default() };
        checked.report.merge(self.report_on_manifest(rules::of_all_scripts));
        self.cache.children.expect(further.iter().filter_map(|template| template.path.as_deref()));
        if let Some(local) = &self.local {
            let templates = local.entries.iter().filter(|entry| entry.role == Role::Template);
            self.cache.children.expect(templates.map(|entry| entry.path.as_path()));
            self.check_specs(local, &mut checked).await;
            self.check_entries(local, &mut checked).await;
        }
        for template in further {
            let (expansion, bodies) = self.run(template, Purpose::Check).await;
            checked.add(expansion.report, bodies);
        }
        checked.bodies.sort_by(|a, b| a.content.cmp(&b.content));
        checked.bodies.dedup_by(|a, b| a.content == b.content);
        checked.report.sort_and_dedup();
        checked
    }

    async fn check_entries(&self, local: &LocalManifest, checked: &mut Checked) {
        for entry in local.entries.iter().filter(|entry| entry.role == Role::Template) {
            let template = match Template::read(&entry.file_name(), Some(&entry.path), &entry.bytes) {
                Ok(template) => template,
                Err(fault) => {
                    checked.report.merge(Report { templates: 1, ..Report::of(vec![*fault]) });
                    continue;
                }
            };
            let purpose = if entry.stated.expand { Purpose::CheckAndExpand } else { Purpose::CheckForMacro };
            let (expansion, bodies) = self.run(&template, purpose).await;
            checked.add(expansion.report, bodies);
            if let Some(output) = expansion.output.filter(|_| entry.stated.expand) {
                checked.expanded.insert(entry.stated.key.clone(), template.text_of(&output).into());
            }
        }
    }

    /// A spec is published whether or not a template here uses it, so each is tried in a template of its own.
    async fn check_specs(&self, local: &LocalManifest, checked: &mut Checked) {
        for (name, spec) in local.specs() {
            let template = user_of(&name, &spec, local);
            let scope = Scope::new(&template.document.root, &self.deployment);
            let resolved = self.examine(&template, &scope, Purpose::TrySpec).await.resolved;
            let bodies = own_bodies(&resolved);
            let findings = resolved.findings.into_iter().filter(holds_in_any_template);
            let findings = findings.map(|mut finding| {
                finding.related.retain(|(site, _)| site.path != spec.path);
                Finding { group: None, ..finding }
            });
            checked.add(Report::of(self.apply_own_settings(findings.collect())), bodies);
        }
    }
}

impl Checked {
    fn add(&mut self, report: Report, bodies: Vec<Rc<Body>>) {
        self.report.merge(report);
        self.bodies.extend(bodies);
    }
}

/// The rest depends on the parameters, conditions, sources and other actions of the template that uses a spec.
fn holds_in_any_template(finding: &Finding) -> bool {
    use Rule::*;
    let is_certain = matches!(
        finding.rule,
        InvalidShorthand
            | InvalidAction
            | UnquotedValue
            | LimitExceeded
            | UnknownScript
            | ObsoleteKeyInUse
            | ArgumentMismatch
            | UnknownFlag
    );
    (is_certain && finding.fails())
        || (finding.rule == ArgumentCount && finding.blocking)
        || finding.rule.family() == Family::Scripts
}

fn user_of(name: &str, spec: &Cursor, local: &LocalManifest) -> Template {
    let actions = spec.holding(Node::list([spec.holding(Node::text(name)).node])).node;
    let group = Node::map([("Type", Node::text(NODE_GROUP)), ("Properties", Node::map([(PROPERTY, actions)]))]);
    let settings = Node::map([(SETTINGS, Node::map([("Source", Node::text(local.home.to_string()))]))]);
    let root = Cursor::root(Node::map([("Metadata", settings), ("Resources", Node::map([(name, group)]))]));
    Template { document: Document { file: File::new(name, ""), root, is_json: false }, path: None }
}
