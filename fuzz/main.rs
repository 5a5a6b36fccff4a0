//! Feeds libFuzzer's input to the parser that `FUZZ_TARGET` names. See `scripts/fuzz`.

#![no_main]

use std::sync::LazyLock;

use pcs_lifecycle::fuzzing;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("FUZZ_TARGET").as_deref() {
    Ok("template") => fuzzing::template,
    Ok("shorthand") => fuzzing::shorthand,
    Ok("pattern") => fuzzing::pattern,
    Ok("manifest") => fuzzing::manifest,
    _ => panic!("set FUZZ_TARGET to template, shorthand, pattern or manifest"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
