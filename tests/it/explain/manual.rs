//! Makes docs/rules.md from what `explain` prints. `UPDATE_DOCS=1 cargo test --test it explain::manual` writes it.

use std::{env, fs};

use super::example::BASE;
use super::{Row, page, rows};
use crate::support::project::files_under;
use crate::support::repository;

/// The page's own text. The rules go in place of `{rules}`, and the base project at the end.
const PAGE: &str = include_str!("page.md");

fn manual() -> String {
    let rows = rows();
    let mut manual = String::new();
    for Row { family, id, severity, summary } in &rows {
        manual += &format!("| [`{id}`](#{}) | {family} | {severity} | {summary} |\n", anchor(id, severity));
    }
    for family in rows.chunk_by(|a, b| a.family == b.family) {
        manual += &format!("\n## {}\n", family[0].family);
        manual.extend(family.iter().map(|row| format!("\n##{}", page(&row.id))));
    }
    manual = PAGE.replace("{rules}", &manual);
    for path in files_under(&repository(BASE)) {
        let name = path.strip_prefix(repository(BASE)).unwrap().display().to_string();
        let language = if name.ends_with(".sh") { "bash" } else { "yaml" };
        manual += &format!("\n`{name}`:\n```{language}\n{}```\n", fs::read_to_string(path).unwrap());
    }
    manual
}

/// What GitHub makes of the heading `id (severity)`.
fn anchor(id: &str, severity: &str) -> String {
    format!("{}-{severity}", id.to_lowercase().replace(':', ""))
}

#[test]
fn the_rules_page_is_current() {
    let (path, manual) = (repository("docs/rules.md"), manual());
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &manual).unwrap();
    }
    let is_current = fs::read_to_string(path).is_ok_and(|text| text == manual);
    assert!(is_current, "docs/rules.md is stale; run: UPDATE_DOCS=1 cargo test --test it explain::manual");
}
