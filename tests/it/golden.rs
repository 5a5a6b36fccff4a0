//! Each template under `tests/golden` against what `expand` printed for it when it was released.
//!
//! A change under `pass/` can drain users' fleets. `UPDATE_GOLDEN=1` writes the files anew.

use std::path::PathBuf;
use std::{env, fs};

use crate::support::cli::{Cli, Run};
use crate::support::project::files_under;
use crate::support::{repository, tools};

fn templates(folder: &str) -> Vec<PathBuf> {
    let files = files_under(&repository("tests/golden").join(folder));
    let templates: Vec<_> =
        files.into_iter().filter(|path| path.extension().is_some_and(|end| end == "yaml")).collect();
    assert!(!templates.is_empty());
    templates
}

fn run(words: &str, template: &std::path::Path) -> Run {
    let root = repository("tests/golden");
    Cli::new(words).folder(&root).arg(template.strip_prefix(&root).unwrap()).run()
}

fn compare(template: &std::path::Path, printed: &str) {
    let path = template.with_extension("out");
    if env::var_os("UPDATE_GOLDEN").is_some() {
        fs::write(&path, printed).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == printed, "{} is now:\n{printed}", path.display());
}

#[test]
fn each_form_expands_as_it_always_has() {
    for template in templates("pass") {
        compare(&template, &run("expand", &template).exits(0).stdout);
    }
}

#[test]
fn each_fault_is_explained_and_nothing_is_printed() {
    for template in templates("fail") {
        let run = run("expand", &template).exits(1);
        assert_eq!(run.stdout, "");
        compare(&template, &run.stderr);
    }
}

#[test]
fn the_macro_gives_what_the_command_line_gives() {
    for template in templates("pass") {
        let event = run("event", &template).exits(0).stdout;
        let reply = Cli::new("invoke -").folder(repository("tests/golden")).stdin(&event).run();
        if event.contains("\"File\"") {
            reply.exits(1).says("the macro cannot read a `File`");
            continue;
        }
        let mut expanded = run("expand --format json", &template).json();
        expanded.as_object_mut().unwrap().remove("Transform");
        assert_eq!(reply.exits(0).json()["fragment"], expanded, "{}", template.display());
    }
}

#[test]
fn cfn_lint_accepts_each_expansion() {
    let Some(cfn_lint) = tools::find("cfn-lint") else { return };
    let outputs = templates("pass").into_iter().map(|template| template.with_extension("out"));
    let report = outputs.fold(Cli::program(cfn_lint, "--format json --template"), Cli::arg).run().json();
    // The groups have no property but the one under test.
    let is_elsewhere = |found: &&serde_json::Value| {
        found["Rule"]["Id"] == "E3003" && found["Location"]["Path"].as_array().unwrap().last().unwrap() == "Properties"
    };
    let (elsewhere, faults): (Vec<_>, Vec<_>) = report.as_array().unwrap().iter().partition(is_elsewhere);
    assert!(!elsewhere.is_empty() && faults.is_empty(), "{faults:#?}");
}
