//! What each parser must do with any input: not panic, hang or grow, and keep the promise that is asserted.

use std::path::Path;
use std::rc::Rc;

use crate::expand::{self, Pins, FetchedObjects};
use crate::manifest::{Catalog, LocalManifest};
use crate::model::{Finding, Source, Version};
use crate::pattern::{RegexSolver, Language, Pattern};
use crate::shorthand::{self, Fault, Library};
use crate::template::{Deployment, Document, Node, Scope, Site, rewrite, write};
use crate::{limits, rules, shell};

const MANIFEST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/golden/publish-manifest.yml");

fn read(bytes: &[u8]) -> Option<Document> {
    Document::read("input", bytes, limits::TEMPLATE_BYTES).ok()
}

fn reads_as(text: &str, tree: &Node) {
    let again = Document::read("output", text.as_bytes(), usize::MAX);
    assert!(again.as_ref().map_or_else(|fault| fault.over_limit, |again| again.root.node == *tree), "{text}");
}

/// What is written reads back the same.
pub fn template(bytes: &[u8]) {
    let Some(document) = read(bytes).filter(|document| document.root.as_map().is_some()) else { return };
    reads_as(&document.root.to_json(), &document.root);
    reads_as(&write::document(&document.root), &document.root);
    let scope = Scope::new(&document.root, &Deployment::default());
    for value in document.root.children().iter().flat_map(|section| section.children()) {
        scope.evaluate(&value).parameters();
    }
}

struct Golden(LocalManifest);

impl Library for Golden {
    fn catalog(&self, _: &Source, _: Option<&Version>, _: &Site) -> Result<Rc<Catalog>, Fault> {
        Ok(self.0.catalog())
    }

    fn reads(&self, _: &Source) -> bool {
        false
    }

    fn file(&self, path: &str, _: &Site) -> Result<(String, Vec<u8>), Fault> {
        Ok((path.into(), b"#!/bin/sh\n".into()))
    }

    fn local(&self) -> Option<&LocalManifest> {
        Some(&self.0)
    }

    fn only_checks(&self) -> bool {
        false
    }
}

impl Golden {
    fn expand(&self, document: &Document) -> Option<Node> {
        let scope = Scope::new(&document.root, &Deployment::default());
        let (resolved, readings) = (shorthand::resolve(&scope, self), FetchedObjects::new());
        let (groups, sources) = (&resolved.groups, &resolved.sources);
        let pins = Pins { readings: &readings, literal: false };
        let subject = rules::RuleContext {
            scope: &scope,
            groups,
            sources,
            local: self.local(),
            pins,
            can_read: false,
            in_macro: false,
        };
        let findings =
            [resolved.findings.clone(), rules::of_template(&subject), rules::of_used_scripts(&subject)].concat();
        let output = (!findings.iter().any(Finding::fails)).then(|| expand::template(&scope, groups, pins))?;
        rules::of_output(&document.root, &output).is_none().then_some(output)
    }
}

/// The text of an expansion holds that expansion, and expanding it again changes nothing.
pub fn shorthand(bytes: &[u8]) {
    thread_local! {
        static GOLDEN: Golden = Golden(LocalManifest::load(Path::new(MANIFEST), &std::fs::read(MANIFEST).unwrap(), None).unwrap());
    }
    let Some(document) = read(bytes).filter(|document| document.root.as_map().is_some()) else { return };
    GOLDEN.with(|golden| {
        let Some(output) = golden.expand(&document) else { return };
        let text = rewrite(&document, &output);
        reads_as(&text, &output);
        let again = read(text.as_bytes()).and_then(|document| golden.expand(&document));
        assert!(again.is_none_or(|again| again == output), "{text}");
    });
}

/// The first line is a pattern and the rest a value. A witness matches, and a match means that there is a witness.
pub fn pattern(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let (pattern, value) = text.split_once('\n').unwrap_or((&text, ""));
    let Ok(pattern) = Pattern::parse(pattern) else { return };
    let solver = RegexSolver::default();
    let matches = solver.matches(&pattern, value);
    match pattern.language().and_then(|language| solver.witness(&[language], &Language::any())) {
        Ok(Some(example)) => assert_ne!(solver.matches(&pattern, &example.concat()), Ok(false)),
        Ok(None) => assert_ne!(matches, Ok(true)),
        Err(_) => {}
    }
}

/// As a local manifest, whose published form must be readable; as a published one; and as a script.
pub fn manifest(bytes: &[u8]) {
    if let Ok(local) = LocalManifest::load(Path::new(MANIFEST), bytes, None) {
        assert!(Catalog::read("published", &local.published().to_bytes()).is_ok());
        rules::of_manifest(&local);
        rules::of_all_scripts(&local);
    }
    Catalog::read("input", bytes).ok();
    if bytes.starts_with(b"#!") {
        shell::analyse(bytes);
    }
}
