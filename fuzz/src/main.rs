//! Feeds libFuzzer's input to the parser that `FUZZ_TARGET` names. See `scripts/fuzz`.
//!
//! The library's modules are private, so those that do no networking are compiled in here again.

#![no_main]
#![allow(dead_code, unused_imports, reason = "the targets call only a part of each module")]

#[path = "../../src/expand/mod.rs"]
mod expand;
#[path = "../../src/limits.rs"]
mod limits;
#[path = "../../src/manifest/mod.rs"]
mod manifest;
#[path = "../../src/model/mod.rs"]
mod model;
#[path = "../../src/pattern/mod.rs"]
mod pattern;
#[path = "../../src/rules/mod.rs"]
mod rules;
#[path = "../../src/shell/mod.rs"]
mod shell;
#[path = "../../src/shorthand/mod.rs"]
mod shorthand;
#[path = "../../src/template/mod.rs"]
mod template;

mod targets;

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("FUZZ_TARGET").as_deref() {
    Ok("template") => targets::template,
    Ok("shorthand") => targets::shorthand,
    Ok("pattern") => targets::pattern,
    Ok("manifest") => targets::manifest,
    _ => panic!("set FUZZ_TARGET to template, shorthand, pattern or manifest"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
