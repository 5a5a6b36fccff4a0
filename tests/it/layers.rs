//! Each module imports only from those above it in the table of docs/architecture.md.

use std::fs;

use crate::support::project::files_under;
use crate::support::repository;

/// What only tests and the fuzzer compile. It may use any module, and any module's tests may use it.
const OUTSIDE_THE_TABLE: [&str; 5] = ["bin", "lib", "fuzzing", "schemas", "testing"];

fn modules_in_order() -> Vec<String> {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let section = page.split("## Modules").nth(1).unwrap().split("\n## ").next().unwrap();
    let first_cells = section.lines().filter(|line| line.starts_with("| `")).map(|row| row.split('|').nth(1).unwrap());
    first_cells.flat_map(|cell| cell.split(',')).map(|name| name.trim().trim_matches('`').to_owned()).collect()
}

/// The first segment of each path that starts with `crate::`, also inside `crate::{...}`.
fn imports(source: &str) -> Vec<&str> {
    let first_word =
        |path: &'_ str| path.trim_start().find(|c: char| !c.is_ascii_lowercase()).unwrap_or(path.trim_start().len());
    let mut names = Vec::new();
    for rest in source.split("crate::").skip(1) {
        let paths =
            rest.strip_prefix('{').map_or(vec![rest], |list| list.split('}').next().unwrap().split(',').collect());
        names.extend(paths.into_iter().map(|path| &path.trim_start()[..first_word(path)]));
    }
    names.retain(|name| !name.is_empty());
    names
}

#[test]
fn no_module_imports_from_one_below_it() {
    let (order, root) = (modules_in_order(), repository("src"));
    let place = |name: &str| {
        order.iter().position(|module| module == name).unwrap_or_else(|| panic!("the table lacks `{name}`"))
    };
    for file in files_under(&root).iter().filter(|file| file.extension().is_some_and(|extension| extension == "rs")) {
        let top = file.strip_prefix(&root).unwrap().iter().next().unwrap();
        let module = top.to_str().unwrap().trim_end_matches(".rs");
        if OUTSIDE_THE_TABLE.contains(&module) {
            continue;
        }
        let source = fs::read_to_string(file).unwrap();
        for imported in imports(&source).into_iter().filter(|name| !OUTSIDE_THE_TABLE.contains(name)) {
            assert!(place(imported) <= place(module), "{} imports `{imported}`", file.display());
        }
    }
}
