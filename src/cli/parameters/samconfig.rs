//! The `parameter_overrides` that `sam deploy` would use, from samconfig.toml or its YAML twin.

use std::rc::Rc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Fault, Setting, pairs, tree};
use crate::template::{Cursor, File, Node, NodeKind, Span};

const OVERRIDES: &str = "parameter_overrides";

/// Standard input has no name to go by.
pub fn is_toml(file: &File) -> bool {
    let is_table = |line: &str| line.starts_with('[') && line.trim_end().ends_with(".parameters]");
    file.name.ends_with(".toml") || file.text.lines().any(is_table)
}

pub fn parse_toml(file: &Rc<File>) -> Result<Cursor, Fault> {
    let table = DeTable::parse(&file.text).map_err(|error| {
        let span = Span::new(file, error.span().unwrap_or_default());
        Fault::new(&span, format!("not valid TOML: {}", error.message()), "correct the syntax here")
    })?;
    Ok(Cursor::root(node(file, &Spanned::new(table.span(), DeValue::Table(table.into_inner())))))
}

fn node(file: &Rc<File>, value: &Spanned<DeValue>) -> Node {
    let node = match value.get_ref() {
        DeValue::String(text) => Node::text(&**text),
        DeValue::Array(items) => Node::list(items.iter().map(|item| node(file, item))),
        DeValue::Table(table) => Node::map(table.iter().map(|(key, value)| (&**key.get_ref(), node(file, value)))),
        _ => Node::text(file.text.get(value.span()).unwrap_or_default()),
    };
    Node { span: Span::new(file, value.span()), ..node }
}

pub fn is_one(root: &Cursor) -> bool {
    root.children().iter().any(|environment| overrides(environment).is_some())
}

fn overrides(environment: &Cursor) -> Option<Cursor> {
    ["deploy", "global"].into_iter().find_map(|command| environment.dig(&[command, "parameters", OVERRIDES]))
}

pub fn settings(root: &Cursor) -> Result<Vec<Setting>, Fault> {
    let environments = root.entries().into_iter().filter_map(|(name, at)| Some((name, overrides(&at)?)));
    let environments: Vec<_> = environments.collect();
    match (environments.iter().find(|(name, _)| &**name == "default"), environments.as_slice()) {
        (Some((_, overrides)), _) | (None, [(_, overrides)]) => flatten(overrides),
        (None, []) => {
            let cause = format!("the file has no `{OVERRIDES}` for `sam deploy`");
            Err(Fault::new(&root.span, cause, "add them under [default.deploy.parameters], or leave --parameters out"))
        }
        (None, [(first, _), (second, at), ..]) => {
            let cause = format!("both `{first}` and `{second}` have `{OVERRIDES}`, and `default` has none");
            Err(Fault::new(&at.span, cause, "give a file that holds only the environment to check"))
        }
    }
}

fn flatten(overrides: &Cursor) -> Result<Vec<Setting>, Fault> {
    match &overrides.kind {
        NodeKind::Text(text) | NodeKind::Typed { spelling: text, .. } => pairs::words(text, &overrides.span),
        NodeKind::Map(_) => tree::mapping(overrides),
        NodeKind::List(_) | NodeKind::Null => {
            let nested: Result<Vec<_>, _> = overrides.items().iter().map(flatten).collect();
            Ok(nested?.into_iter().flatten().collect())
        }
    }
}
