//! Risks in the files that a script runs and writes.

use std::collections::HashSet;

use super::is_interpreter;
use crate::shell::syntax::Redirect;
use crate::shell::trace::{Call, Trace};
use crate::shell::value::{Atom, Origin, Value};
use crate::shell::{Observation, Risk};

const SHARED_FOLDERS: &[&str] = &["/tmp/", "/var/tmp/", "/dev/shm/"];

/// A file is not missed if an earlier command may have made it or looked for it.
pub fn undelivered_siblings(trace: &Trace) -> Vec<Observation> {
    let (mut found, mut named) = (Vec::new(), HashSet::new());
    let (mut at_home, mut unpacked) = (true, false);
    for call in trace.calls.iter().filter(|call| !call.context.unreached) {
        let is_named = |segment: &str| !matches!(segment, "" | "." | "..") && named.contains(segment);
        let missing = file_run(call).and_then(|file| beside_script(file, at_home));
        if let Some(path) = missing.filter(|path| !(unpacked || call.tolerated || path.split('/').any(is_named))) {
            found.push(Observation::new(Risk::UndeliveredSibling, &call.span, path));
        }
        let goes_home = call.operands.last().is_some_and(|folder| in_own_folder(folder).is_some());
        match call.program() {
            "cd" | "pushd" => at_home = goes_home,
            "tar" | "unzip" | "git" | "rsync" | "aws"
                if call.program() != "aws" || call.has(&["sync", "--recursive"]) =>
            {
                unpacked |= at_home || call.operands.iter().any(|operand| in_own_folder(operand).is_some());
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

fn file_run(call: &Call) -> Option<&Value> {
    match is_interpreter(call.program()) {
        true => call
            .subjects()
            .next()
            .filter(|_| !call.piped && !call.has_option('c', "--command") && !call.has(&["-m", "-e", "-s", "-"])),
        false => Some(&call.command).filter(|command| command.end().contains('/')),
    }
}

/// The rest of a path that starts at the script's own folder.
fn in_own_folder(path: &Value) -> Option<&str> {
    let is_folder = |value: &Value| value.origin() == Some(&Origin::Folder);
    let (first, rest) = match path.atoms() {
        [first] => (first, ""),
        [first, Atom::Text(rest)] => (first, rest.trim_start_matches('/')),
        _ => return None,
    };
    match first {
        Atom::Unknown(Origin::Folder) => Some(rest),
        // After code that cannot be read, a variable is only likely to hold the folder still.
        Atom::OneOf(values) if values.first().is_some_and(is_folder) => Some(rest),
        _ => None,
    }
}

fn beside_script(file: &Value, at_home: bool) -> Option<&str> {
    let is_relative =
        |path: &&str| at_home && !path.starts_with(['/', '~']) && path.contains('.') && !path.contains(' ');
    in_own_folder(file).or_else(|| file.text().filter(is_relative)).filter(|path| !path.is_empty())
}

/// The files that a call writes, and whether it adds to each.
fn written(call: &Call) -> Vec<(&Value, bool)> {
    let redirected = call.outputs.iter().map(|(kind, path)| (path, *kind == Redirect::Append));
    let named: Vec<_> = match call.program() {
        "tee" | "touch" | "mkdir" | "curl" | "wget" => call.subjects().collect(),
        "cp" | "mv" | "install" | "git" => call.subjects().next_back().into_iter().collect(),
        "aws" => call.subjects().skip_while(|word| !word.start().starts_with("s3://")).skip(1).collect(),
        _ => Vec::new(),
    };
    let appends = call.program() == "tee" && call.has_option('a', "--append");
    redirected.chain(named.into_iter().map(|path| (path, appends))).collect()
}

pub fn fixed_temp_paths(trace: &Trace) -> Vec<Observation> {
    let observed = trace.calls.iter().flat_map(|call| {
        let shared = written(call).into_iter().filter_map(|(path, _)| {
            let path = path.text()?;
            let (folder, rest) = SHARED_FOLDERS.iter().find_map(|folder| Some((folder, path.strip_prefix(folder)?)))?;
            rest.split('/').next().filter(|name| !name.is_empty()).map(|name| format!("{folder}{name}"))
        });
        shared.map(|path| Observation::new(Risk::FixedTempPath, &call.span, path))
    });
    observed.collect()
}

/// What fails or piles up when it runs again, unless a test or an earlier command may have seen to that.
pub fn not_idempotent(trace: &Trace) -> Vec<Observation> {
    let (mut found, mut reset) = (Vec::new(), HashSet::new());
    for call in &trace.calls {
        let files = written(call);
        let fresh = |path: &Value| reset.contains(path.end());
        let appended = files.iter().filter(|(path, appends)| *appends && !fresh(path));
        let piles_up = appended.filter_map(|(path, _)| path.text().filter(|path| is_setting(path)));
        let mut causes: Vec<_> = piles_up.map(|path| format!("appends to {path}")).collect();
        if is_once_only(call) && !call.tolerated && !call.subjects().next_back().is_some_and(fresh) {
            causes.push(format!("runs {}", call.program()));
        }
        if !call.context.conditional && !call.after_exit {
            found.extend(causes.into_iter().map(|cause| Observation::new(Risk::NotIdempotent, &call.span, cause)));
        }
        reset.extend(files.iter().filter(|(_, appends)| !appends).map(|(path, _)| path.end()));
        if matches!(call.program(), "sed" | "rm" | "truncate" | "mktemp") {
            reset.extend(call.subjects().map(Value::end));
        }
    }
    found
}

fn is_setting(path: &str) -> bool {
    let passing = ["/var/log/", "/dev/", "/proc/", "/sys/", "/run/"].iter().chain(SHARED_FOLDERS);
    !path.ends_with(".log") && !passing.into_iter().any(|folder| path.starts_with(folder))
}

fn is_once_only(call: &Call) -> bool {
    let is_lasting = || call.subjects().next_back().and_then(Value::text).is_some_and(is_setting);
    match call.program() {
        "useradd" => true,
        "groupadd" => !call.has_option('f', "--force"),
        "ln" => !call.has_option('f', "--force") && is_lasting(),
        "mkdir" => !call.has_option('p', "--parents") && is_lasting(),
        "git" => call.has(&["clone"]) && call.subjects().count() > 2 && is_lasting(),
        program => program.starts_with("mkfs"),
    }
}
