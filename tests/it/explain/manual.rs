//! Makes docs/rules.md from what `explain` prints. `UPDATE_DOCS=1 cargo test --test it explain::manual` writes it.

use std::{env, fs};

use super::example::BASE;
use super::{Row, page, rows};
use crate::support::project::files_under;
use crate::support::repository;

const OPENING: &str = "\
# Rules

<!-- Made from src/report/explain by: UPDATE_DOCS=1 cargo test --test it explain::manual -->

`pcs-lifecycle explain RULE` prints one of these texts, and `pcs-lifecycle explain` the list.

A value that **is** wrong is an error. One that **could be** is a warning, with an example value. A guess from a
script's text is never an error. Errors fail a run; `--fail-on` or the setting `FailOn` makes warnings or notes fail too.

To accept a finding, give its rule and a reason. Guard rules, and faults that stop the expansion, cannot be ignored.

```yaml
# In a template, or on one node group. `Action` and `Parameter` narrow an entry.
Metadata:
  PcsLifecycle:
    Ignore: [{Rule: loose-pattern, Parameter: HomeId, Reason: the pipeline checks the id}]
```

```yaml
# On a manifest entry, for a finding in its script.
ignore: [{rule: fixed-temp-path, reason: runs before any login}]
```

What these texts say of nodes and stacks comes from AWS's documentation. None of it has been run against AWS.

| Rule | Family | Severity | Finds |
|---|---|---|---|
";

const PROJECT: &str = "
## The project in the examples

Each example is laid over these files and runs as a test, with MinIO as the bucket. A key in an example replaces the
first key of that name in the file, or is added to it; a script is replaced whole. Unless the example has its own
commands, the command is `pcs-lifecycle check template.yaml`.
";

fn manual() -> String {
    let rows = rows();
    let mut manual = String::from(OPENING);
    for Row { family, id, severity, summary } in &rows {
        manual += &format!("| [`{id}`](#{}) | {family} | {severity} | {summary} |\n", anchor(id, severity));
    }
    for family in rows.chunk_by(|a, b| a.family == b.family) {
        manual += &format!("\n## {}\n", family[0].family);
        manual.extend(family.iter().map(|row| format!("\n##{}", page(&row.id))));
    }
    manual += PROJECT;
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
