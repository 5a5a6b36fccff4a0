//! `--verbose`: this crate's debug events on standard error.
//!
//! An event may name a parameter, but must never hold its value.

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::debug_fn;
use tracing_subscriber::prelude::*;

use crate::report::printable;

/// Starts writing events. Those of other crates are left out, since the AWS SDK's hold headers and credentials.
pub fn enable() {
    let printable_fields = debug_fn(|writer, field, value| {
        let text = printable(&format!("{value:?}"));
        if field.name() == "message" { write!(writer, "{text}") } else { write!(writer, "{field}={text}") }
    });
    let lines = tracing_subscriber::fmt::layer()
        .fmt_fields(printable_fields.delimited(" "))
        .without_time()
        .with_target(false)
        .log_internal_errors(false)
        .with_writer(std::io::stderr);
    let this_crate = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::DEBUG);
    tracing_subscriber::registry().with(lines).with(this_crate).init();
}
