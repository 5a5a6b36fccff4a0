//! Risks in the files that a script runs and writes.

use std::collections::HashSet;

use super::is_interpreter;
use crate::shell::syntax::Redirect;
use crate::shell::trace::{Call, Trace};
use crate::shell::value::{Atom, RuntimeValue, Value};
use crate::shell::{Observation, Risk};

const SHARED_FOLDERS: &[&str] = &["/tmp/", "/var/tmp/", "/dev/shm/"];

/// Finds files that a script runs from its own folder, although PCS delivers each script alone.
///
/// A file is not reported if an earlier command may have made it or looked for it.
pub fn undelivered_siblings(trace: &Trace) -> Vec<Observation> {
    let (mut found, mut named) = (Vec::new(), HashSet::new());
    let (mut in_script_folder, mut unpacked) = (true, false);
    for call in trace.calls.iter().filter(|call| !call.context.unreached) {
        let is_named = |segment: &str| !matches!(segment, "" | "." | "..") && named.contains(segment);
        let missing = file_run(call).and_then(|file| beside_script(file, in_script_folder));
        if let Some(path) = missing.filter(|path| !(unpacked || call.tolerated || path.split('/').any(is_named))) {
            found.push(Observation::new(Risk::UndeliveredSibling, &call.span, path));
        }
        let enters_script_folder = call.operands.last().is_some_and(|folder| in_own_folder(folder).is_some());
        match call.program() {
            "cd" | "pushd" => in_script_folder = enters_script_folder,
            "tar" | "unzip" | "git" | "rsync" | "aws"
                if call.program() != "aws" || call.has(&["sync", "--recursive"]) =>
            {
                unpacked |= in_script_folder || call.operands.iter().any(|operand| in_own_folder(operand).is_some());
            }
            "chmod" | "echo" if call.outputs.is_empty() => {}
            _ => {
                let paths = call.operands.iter().chain(call.outputs.iter().map(|(_, path)| path));
                named.extend(paths.flat_map(Value::alternatives).filter_map(|path| path.end().rsplit('/').next()));
            }
        }
    }
    found
}

/// The file that a call runs, directly or through an interpreter.
fn file_run(call: &Call) -> Option<&Value> {
    if is_interpreter(call.program()) {
        let runs_no_file = call.piped || call.has_option('c', "--command") || call.has(&["-m", "-e", "-s", "-"]);
        return if runs_no_file { None } else { call.non_options().next() };
    }
    if call.command.end().contains('/') { Some(&call.command) } else { None }
}

/// The rest of a path that starts at the script's own folder.
fn in_own_folder(path: &Value) -> Option<&str> {
    let is_folder = |value: &Value| value.as_unknown() == Some(&RuntimeValue::Folder);
    let (first, rest) = match path.atoms() {
        [first] => (first, ""),
        [first, Atom::Text(rest)] => (first, rest.trim_start_matches('/')),
        _ => return None,
    };
    match first {
        Atom::Unknown(RuntimeValue::Folder) => Some(rest),
        // After code that cannot be read, a variable is only likely to hold the folder still.
        Atom::OneOf(values) if values.first().is_some_and(is_folder) => Some(rest),
        _ => None,
    }
}

/// A file's path relative to the script's folder, if it is in there.
fn beside_script(file: &Value, in_script_folder: bool) -> Option<&str> {
    let is_relative =
        |path: &&str| in_script_folder && !path.starts_with(['/', '~']) && path.contains('.') && !path.contains(' ');
    in_own_folder(file).or_else(|| file.text().filter(is_relative)).filter(|path| !path.is_empty())
}

/// The files that a call writes, and whether it adds to each.
fn written(call: &Call) -> Vec<(&Value, bool)> {
    let redirected = call.outputs.iter().map(|(kind, path)| (path, *kind == Redirect::Append));
    let named: Vec<_> = match call.program() {
        "tee" | "touch" | "mkdir" | "curl" | "wget" => call.non_options().collect(),
        "cp" | "mv" | "install" | "git" => call.non_options().next_back().into_iter().collect(),
        "aws" => call.non_options().skip_while(|word| !word.start().starts_with("s3://")).skip(1).collect(),
        _ => Vec::new(),
    };
    let appends = call.program() == "tee" && call.has_option('a', "--append");
    redirected.chain(named.into_iter().map(|path| (path, appends))).collect()
}

pub fn fixed_temp_paths(trace: &Trace) -> Vec<Observation> {
    let mut found = Vec::new();
    for call in &trace.calls {
        for (path, _) in written(call) {
            if let Some(path) = path.text().and_then(top_of_shared_folder) {
                found.push(Observation::new(Risk::FixedTempPath, &call.span, path));
            }
        }
    }
    found
}

/// `/tmp/a` for `/tmp/a/b`. `None` for a path that is in no shared folder.
fn top_of_shared_folder(path: &str) -> Option<String> {
    let folder = SHARED_FOLDERS.iter().find(|folder| path.starts_with(**folder))?;
    let name = path[folder.len()..].split('/').next()?;
    if name.is_empty() { None } else { Some(format!("{folder}{name}")) }
}

/// Finds commands that fail or add duplicates when the script runs again. One is not reported if a test guards it, or
/// if an earlier command resets its file.
pub fn not_idempotent(trace: &Trace) -> Vec<Observation> {
    let (mut found, mut reset) = (Vec::new(), HashSet::new());
    for call in &trace.calls {
        let files = written(call);
        let fresh = |path: &Value| reset.contains(path.end());
        let appended = files.iter().filter(|(path, appends)| *appends && !fresh(path));
        let piles_up = appended.filter_map(|(path, _)| path.text().filter(|path| is_persistent(path)));
        let mut causes: Vec<_> = piles_up.map(|path| format!("appends to {path}")).collect();
        if fails_when_repeated(call) && !call.tolerated && !call.non_options().next_back().is_some_and(fresh) {
            causes.push(format!("runs {}", call.program()));
        }
        if !call.context.conditional && !call.after_exit {
            found.extend(causes.into_iter().map(|cause| Observation::new(Risk::NotIdempotent, &call.span, cause)));
        }
        reset.extend(files.iter().filter(|(_, appends)| !appends).map(|(path, _)| path.end()));
        if matches!(call.program(), "sed" | "rm" | "truncate" | "mktemp") {
            reset.extend(call.non_options().map(Value::end));
        }
    }
    found
}

/// Whether a path holds lasting state, and is not a log, a device or a temporary file.
fn is_persistent(path: &str) -> bool {
    let temporary = ["/var/log/", "/dev/", "/proc/", "/sys/", "/run/"].iter().chain(SHARED_FOLDERS);
    !path.ends_with(".log") && !temporary.into_iter().any(|folder| path.starts_with(folder))
}

fn fails_when_repeated(call: &Call) -> bool {
    let targets_persistent_path = || call.non_options().next_back().and_then(Value::text).is_some_and(is_persistent);
    match call.program() {
        "useradd" => true,
        "groupadd" => !call.has_option('f', "--force"),
        "ln" => !call.has_option('f', "--force") && targets_persistent_path(),
        "mkdir" => !call.has_option('p', "--parents") && targets_persistent_path(),
        "git" => call.has(&["clone"]) && call.non_options().count() > 2 && targets_persistent_path(),
        program => program.starts_with("mkfs"),
    }
}
