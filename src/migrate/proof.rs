//! Holds the expansion of a shortened template against the expansion of the original.

use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexMap;

use super::same::same;
use crate::engine::{self, Engine, Expansion, Template};
use crate::expand::PinStyle;
use crate::model::{Finding, Report, Rule};
use crate::native::PROPERTY;
use crate::template::{Cursor, Node, NodeKind, Scope};

/// What speaks against a shortened template, by node group where it is about one.
pub type Objections = IndexMap<Option<Rc<str>>, String>;

pub struct Baseline<'a> {
    engine: &'a Engine,
    template: &'a Template,
    /// The errors that the template has already.
    errors: Vec<Finding>,
    /// The groups that do not expand. They are left alone, and take no part in the proof.
    broken: Vec<Cursor>,
    blocks: HashMap<Rc<str>, Cursor>,
}

impl<'a> Baseline<'a> {
    pub async fn of(engine: &'a Engine, template: &'a Template, scope: &Scope) -> Result<Self, Report> {
        let findings = engine::expand(engine, template).await.report.findings;
        let errors: Vec<_> = findings.into_iter().filter(Finding::fails).collect();
        let stops = |name: &Rc<str>| errors.iter().any(|error| error.blocking && error.group.as_ref() == Some(name));
        let broken =
            scope.written_node_groups().into_iter().filter(|it| stops(&it.name)).map(|group| group.at).collect();
        let mut baseline = Self { engine, template, errors, broken, blocks: HashMap::new() };
        let Expansion { report, output, .. } = baseline.expand(&template.document.root).await;
        let output = output.filter(|_| !baseline.errors.iter().any(|error| error.outage));
        let output = output.ok_or_else(|| Report { findings: baseline.errors.clone(), ..report })?;
        baseline.blocks = baseline.blocks_in(output).into_iter().map(|(name, _, block)| (name, block)).collect();
        Ok(baseline)
    }

    /// Why a group must not be touched.
    pub fn obstacle(&self, group: &Rc<str>) -> Option<String> {
        let is_first_transform = self.template.document.root.get("Transform").is_none();
        self.errors.iter().find_map(|error| {
            let (line, is_own) = (error.site.span.position().0, error.group.as_ref() == Some(group));
            match error.rule {
                Rule::UnquotedValue if is_own || is_first_transform => Some(format!(
                    "a transform can change the unquoted value on line {line}; quote it as it is deployed, then run this again"
                )),
                _ => (is_own && error.blocking).then(|| format!("line {line}: {}", error.message)),
            }
        })
    }

    /// The error is an outage.
    pub async fn objections(&self, tree: &Node) -> Result<Objections, Report> {
        let Expansion { report, output, .. } = self.expand(tree).await;
        if report.has_outage() {
            return Err(report);
        }
        let Some(output) = output else {
            let objection = |error: &Finding| (error.group.clone(), format!("as shorthand, {}", error.message));
            return Ok(report.findings.iter().filter(|finding| finding.fails()).map(objection).collect());
        };
        let mut objections = Objections::new();
        for (name, scope, block) in self.blocks_in(output) {
            if !self.blocks.get(&name).is_some_and(|before| same(&scope, before, &block)) {
                objections.insert(Some(name), "no shorthand was found that expands to the same block".into());
            }
        }
        Ok(objections)
    }

    pub fn notes(&self, tree: &Node) -> Vec<String> {
        let root = &self.template.document.root;
        let mut notes = Vec::new();
        if !self.errors.is_empty() {
            notes.push("the template had errors before, which would fail the macro: run `pcs-lifecycle check`".into());
        }
        if root.get("Transform").is_none() && tree.get("Transform").is_some() {
            notes.extend(retyped(root));
        }
        notes
    }

    async fn expand(&self, tree: &Node) -> Expansion {
        let mut tree = tree.clone();
        for group in &self.broken {
            group.path.follow_mut(&mut tree).into_iter().for_each(|group| *group = Node::map::<&str>([]));
        }
        let mut template = self.template.clone();
        template.document.root = Cursor::root(tree);
        let scope = Scope::new(&template.document.root, &self.engine.deployment);
        let output = engine::resolve(self.engine, &template, &scope).await.emit(&scope, PinStyle::Literal);
        let mut report = engine::expand(self.engine, &template).await.report;
        let is_old = |finding: &Finding| self.errors.iter().any(|error| error.rule == finding.rule);
        report.findings.retain(|finding| finding.blocking || !is_old(finding));
        Expansion { output: output.ok().filter(|_| !report.failed()), report, bodies: Vec::new() }
    }

    fn blocks_in(&self, output: Node) -> Vec<(Rc<str>, Scope, Cursor)> {
        let groups = Scope::new(&Cursor::root(output), &self.engine.deployment).written_node_groups().into_iter();
        groups.filter_map(|it| it.property(PROPERTY).map(|block| (it.name, it.scope, block))).collect()
    }
}

/// CloudFormation reads numbers anew once a template has a transform.
fn retyped(at: &Cursor) -> Vec<String> {
    match &at.kind {
        NodeKind::Typed { spelling, json } if at.as_scalar() != Some(json) => {
            vec![format!("with a transform, `{spelling}` on line {} is read as {json}: quote it", at.span.position().0)]
        }
        _ => at.children().iter().flat_map(retyped).collect(),
    }
}
