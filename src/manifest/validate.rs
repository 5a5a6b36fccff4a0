//! What makes a manifest invalid, short of reading its files.

use std::collections::{HashMap, HashSet};

use super::published::OWN_FOLDER;
use super::schema::{Entry, Manifest};
use crate::limits;
use crate::model::{Argument, Finding, Folder, Key, Name, Rule};
use crate::template::suggest::did_you_mean;
use crate::template::{Cursor, Node};

/// Reads the keys and types. Each entry is read by itself, so that all faulty ones are reported.
pub fn shape(at: &Cursor) -> Result<Manifest, Vec<Finding>> {
    let entries = at.get("entries").map(|list| list.items()).unwrap_or_default();
    if entries.len() > limits::MANIFEST_ENTRIES {
        let message =
            format!("the manifest has {} entries, and the limit is {}", entries.len(), limits::MANIFEST_ENTRIES);
        return Err(vec![
            Finding::new(Rule::LimitExceeded, at.key_site("entries"), message, "split it into projects").blocking(),
        ]);
    }
    at.read().map_err(|first| {
        let mut rest = at.node.clone();
        rest.set("entries", Node::list([]));
        let top = if entries.is_empty() { Some(first) } else { at.holding(rest).read::<Manifest>().err() };
        let faults = top.into_iter().chain(entries.iter().filter_map(|entry| entry.read::<Entry>().err()));
        faults.map(|fault| Finding::mismatch(Rule::InvalidManifest, fault)).collect()
    })
}

/// A prefix with its final `/`, however it was written.
pub fn as_folder(prefix: Option<&str>) -> String {
    match prefix.unwrap_or_default() {
        folder if folder.is_empty() || folder.ends_with('/') => folder.into(),
        folder => format!("{folder}/"),
    }
}

pub fn meaning(at: &Cursor, manifest: &Manifest) -> Vec<Finding> {
    let mut faults = Faults(Vec::new());
    faults.destination(at, manifest);
    let sites = at.get("entries").map(|list| list.items()).unwrap_or_default();
    let entries: Vec<_> = manifest.entries.iter().zip(&sites).collect();
    faults.keys(at, manifest, &entries);
    faults.names(at, manifest, &entries);
    for (entry, at) in entries {
        faults.blanks(at);
        faults.contract(entry.arguments.as_deref().unwrap_or_default(), &child(at, "arguments"));
        for (ignore, at) in entry.ignore.iter().zip(child(at, "ignore").items()) {
            if Rule::parse(&ignore.rule).is_none() {
                let help = did_you_mean(&ignore.rule, Rule::ids(), "`pcs-lifecycle explain` lists the rules");
                faults.add(&child(&at, "rule"), format!("there is no rule `{}`", ignore.rule), help);
            } else if ignore.reason.trim().is_empty() {
                faults.add(&child(&at, "reason"), "the reason is empty", "say why the finding does not apply");
            }
        }
    }
    faults.0
}

fn child(at: &Cursor, key: &str) -> Cursor {
    at.get(key).unwrap_or_else(|| at.clone())
}

struct Faults(Vec<Finding>);

impl Faults {
    fn add(&mut self, at: &Cursor, message: impl Into<String>, help: impl Into<String>) {
        self.0.push(Finding::new(Rule::InvalidManifest, at, message, help).blocking());
    }

    /// A blank `on_error` would mean TERMINATE without a word.
    fn blanks(&mut self, entry: &Cursor) {
        for key in ["name", "stage", "on_error", "execution_policy"] {
            if let Some(blank) = entry.get(key).filter(|value| value.is_null()) {
                self.add(&blank, format!("`{key}` has no value"), "give it one, or remove the key");
            }
        }
    }

    fn destination(&mut self, at: &Cursor, manifest: &Manifest) {
        if !Folder::parse(&format!("s3://{}/", manifest.bucket)).is_ok_and(|folder| folder.prefix.is_empty()) {
            self.add(
                &child(at, "bucket"),
                format!("`{}` is no bucket name", manifest.bucket),
                "give the name alone, with no s3://",
            );
        }
        for (key, folder) in [("prefix", &manifest.prefix), ("project", &manifest.project)] {
            if let Some(Err(fault)) = as_folder(folder.as_deref()).strip_suffix('/').map(Key::parse) {
                self.add(&child(at, key), fault, "write a folder such as `templates/`");
            }
        }
    }

    fn keys(&mut self, at: &Cursor, manifest: &Manifest, entries: &[(&Entry, &Cursor)]) {
        let own = format!("{}{OWN_FOLDER}", as_folder(manifest.project.as_deref()));
        let mut listed = HashMap::new();
        let obsolete = manifest.obsolete_keys.iter().zip(child(at, "obsolete_keys").items());
        let all = entries.iter().map(|(entry, at)| (&entry.key, child(at, "key"), false));
        for (key, at, is_obsolete) in all.chain(obsolete.map(|(key, at)| (key, at, true))) {
            let line = at.span.position().0;
            match listed.insert(key, (line, is_obsolete)) {
                Some((first, false)) if is_obsolete => {
                    self.add(
                        &at,
                        format!("`{key}` is obsolete, and also published on line {first}"),
                        "remove one of the two",
                    );
                }
                Some((first, _)) => self.add(
                    &at,
                    format!("the key `{key}` stands twice, first on line {first}"),
                    "give each file its own key",
                ),
                None if key.starts_with(&own) => {
                    self.add(
                        &at,
                        format!("`{key}` is inside `{own}`, where pins and releases are kept"),
                        "choose another key",
                    );
                }
                None => {}
            }
        }
    }

    /// Default names may clash, as in a tree written before scripts had names. That is reported where one is used.
    fn names(&mut self, at: &Cursor, manifest: &Manifest, entries: &[(&Entry, &Cursor)]) {
        let mut taken = HashSet::new();
        for (name, at) in entries.iter().filter_map(|(entry, at)| Some((entry.name.as_ref()?, child(at, "name")))) {
            if !taken.insert(name) {
                self.add(&at, format!("two scripts are named `{name}`"), "give each its own name");
            }
        }
        let scripts = entries.iter().filter(|(entry, _)| entry.has_script_keys() || super::is_script_name(&entry.key));
        let scripts: HashSet<_> =
            scripts.map(|(entry, _)| entry.name.clone().unwrap_or_else(|| Name::of_file(&entry.key))).collect();
        for name in manifest.specs.iter().flat_map(|specs| specs.keys()).filter(|name| scripts.contains(*name)) {
            self.add(
                &child(&child(at, "specs"), name),
                format!("`{name}` names both a spec and a script"),
                "rename one of them",
            );
        }
    }

    fn contract(&mut self, arguments: &[Argument], at: &Cursor) {
        let (mut names, mut flags, mut after_optional) = (HashSet::new(), HashSet::new(), false);
        for (argument, at) in arguments.iter().zip(at.items()) {
            let name = &argument.name;
            if name.is_empty() || name == "Ref" || name.starts_with("Fn::") || !names.insert(name) {
                self.add(
                    &child(&at, "name"),
                    format!("`{name}` is empty, reserved or taken"),
                    "give each argument its own name",
                );
            }
            for flag in argument.flag.iter().chain(&argument.aliases) {
                if !flag.starts_with('-')
                    || flag.contains(char::is_whitespace)
                    || flag.contains("{{")
                    || !flags.insert(flag)
                {
                    self.add(
                        &child(&at, "flag"),
                        format!("`{flag}` is no flag, or is taken"),
                        "write one word with its dashes, such as `--mount-point`",
                    );
                }
            }
            if argument.flag.is_none() {
                if argument.switch || !argument.aliases.is_empty() {
                    self.add(&at, format!("`{name}` has `switch` or `aliases`, but no flag"), "add `flag`");
                } else if after_optional && !argument.optional {
                    self.add(
                        &at,
                        format!("`{name}` is required, but follows an optional argument"),
                        "give the earlier one `may_be_empty: true` instead",
                    );
                }
                after_optional |= argument.optional;
            }
            if let Some(Err(fault)) = argument.compiled() {
                let message = format!("the pattern of `{name}` is not valid in Java's syntax: {fault}");
                self.0.push(
                    Finding::new(Rule::InvalidPattern, &child(&at, "pattern"), message, "correct the pattern")
                        .blocking(),
                );
            }
        }
    }
}
