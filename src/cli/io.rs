//! Files and the standard streams. Results go to standard output, all else to standard error.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use super::error::CommandError;
use crate::engine::Template;
use crate::files::read_limited;
use crate::limits;
use crate::model::Report;
use crate::template::Encoding;

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// Reads a file, or standard input for `-`, up to one byte past `limit`.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>, CommandError> {
    tracing::debug!("reading {}", name(path));
    let bytes = if is_standard_input(path) {
        read_limited(io::stdin(), limit)
    } else {
        fs::File::open(path).and_then(|file| read_limited(file, limit))
    };
    bytes.map_err(|error| {
        CommandError::cannot_run(format!("cannot read {}: {error}", name(path)), "give the path of a file")
    })
}

/// A path as messages name it.
pub fn name(path: &Path) -> String {
    if is_standard_input(path) { "<stdin>".into() } else { path.display().to_string() }
}

pub fn read_template(path: &Path) -> Result<Template, CommandError> {
    let on_disk = Some(path).filter(|path| !is_standard_input(path));
    let template = Template::read(&name(path), on_disk, &read(path, limits::TEMPLATE_BYTES)?);
    template.map_err(|finding| CommandError::Findings(Report { templates: 1, ..Report::of(vec![*finding]) }))
}

/// Writes a result to standard output. It is no error if the reader has closed the pipe, as `head` does.
pub fn print(result: impl AsRef<[u8]>) -> Result<(), CommandError> {
    let mut output = io::stdout().lock();
    match output.write_all(result.as_ref()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(CommandError::cannot_run(format!("cannot write the result: {error}"), "send it somewhere else"))
        }
        _ => Ok(()),
    }
}

/// Prints a template as UTF-8, whatever its encoding. A UTF-8 byte order mark is kept.
pub fn print_template(text: &str, encoding: Encoding) -> Result<(), CommandError> {
    if encoding == Encoding::Utf8WithBom { print(encoding.encode(text)) } else { print(text) }
}

pub fn print_json(result: &impl serde::Serialize) -> Result<(), CommandError> {
    let text = serde_json::to_string_pretty(result)
        .map_err(|error| CommandError::cannot_run(format!("cannot write JSON: {error}"), "please report this"))?;
    print(text + "\n")
}

/// Writes one line to standard error. A failure is ignored, since there is nowhere left to report it.
pub fn tell(line: impl AsRef<str>) {
    writeln!(io::stderr(), "{}", line.as_ref()).ok();
}

/// Whether a stream is a terminal and `NO_COLOR` is not set.
pub fn takes_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
