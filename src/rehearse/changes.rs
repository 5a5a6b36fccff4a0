//! What an action does again on a reboot or a second node: a line that it adds twice, or a change to what is shared.

use std::collections::{BTreeMap, HashMap};

use super::run::Event;

/// What is shared, and the node's own files that are watched.
#[derive(Default)]
pub struct Snapshot {
    /// By where each is kept while its share is not mounted, which is the same before and after a mount.
    shared: BTreeMap<String, SharedEntry>,
    texts: BTreeMap<String, String>,
    /// Each mount point, with the folder where its share is kept.
    mounts: Vec<(String, String)>,
    /// Each folder of supplied files, with the folder where the share that got them is kept.
    seeded: Vec<(String, String)>,
    /// The shares have more entries than were listed.
    pub is_cut: bool,
}

struct SharedEntry {
    /// Where it is now.
    path: String,
    kind: String,
    mode: String,
    owner: String,
    modified: String,
    size: u64,
    /// What it holds, if it is a small text file.
    text: Option<String>,
}

/// One thing that an action does again.
pub struct Change {
    /// It goes on from the action's name.
    pub description: String,
    pub is_shared: bool,
}

impl Snapshot {
    pub fn of(events: &[Event]) -> Self {
        let mut snapshot = Self::default();
        for event in events {
            match event.fields()[..] {
                ["cut"] => snapshot.is_cut = true,
                ["mounted", point, store] => snapshot.mounts.push((point.into(), store.into())),
                ["seeded", folder, store] => snapshot.seeded.push((folder.into(), store.into())),
                ["file", path, text] => drop(snapshot.texts.insert(path.into(), text.into())),
                ["shared", path, kind, mode, owner, modified, size, ref text @ ..] => {
                    let (path, mounts) = (path.trim_end_matches('/'), &snapshot.mounts);
                    // The folder of a share that is mounted has been emptied, and says nothing.
                    if mounts.iter().any(|(_, store)| below(path, store).is_some()) {
                        continue;
                    }
                    let kept_at =
                        mounts.iter().rev().find_map(|(point, store)| Some(format!("{store}{}", below(path, point)?)));
                    let entry = SharedEntry {
                        path: path.into(),
                        kind: kind.replace(" empty", ""),
                        mode: mode.into(),
                        owner: owner.into(),
                        modified: modified.into(),
                        size: size.parse().unwrap_or(0),
                        text: text.first().map(ToString::to_string),
                    };
                    snapshot.shared.insert(kept_at.unwrap_or_else(|| path.into()), entry);
                }
                _ => {}
            }
        }
        snapshot
    }

    /// Where an entry of a share would be now.
    fn place_of(&self, key: &str) -> String {
        let mounted = self.mounts.iter().find_map(|(point, store)| Some(format!("{point}{}", below(key, store)?)));
        mounted.unwrap_or_else(|| key.into())
    }

    /// Where a file that the user has supplied is kept, once a share has got it.
    pub fn key_of_supplied(&self, name: &str) -> Option<String> {
        let name = format!("/{name}");
        self.seeded.iter().find_map(|(folder, store)| Some(format!("{store}{}", below(&name, folder)?)))
    }

    /// What has been done to a file that the user has supplied, unless it is as it was or has only grown.
    pub fn harm_to(&self, name: &str, bytes: &[u8]) -> Option<Change> {
        let key = self.key_of_supplied(name)?;
        let keeps_text = |text: &String| text.starts_with(&*String::from_utf8_lossy(bytes));
        let verb = match self.shared.get(&key) {
            None if self.is_cut => return None,
            None => "removes",
            Some(file) if file.size < bytes.len() as u64 || !file.text.as_ref().is_none_or(keeps_text) => "overwrites",
            Some(file) if file.owner != "0:0" => "changes the owner of",
            Some(file) if file.mode != "755" => "changes the mode of",
            Some(_) => return None,
        };
        let description = format!("{verb} the supplied {}", shown(&self.place_of(&key)));
        Some(Change { description, is_shared: true })
    }

    /// What has been done again since this snapshot. `is_exempt` says which shared files may be written anew.
    pub fn changes(&self, after: &Self, is_exempt: impl Fn(&str) -> bool) -> Vec<Change> {
        let mut changes = Vec::new();
        for (path, text) in &self.texts {
            if let Some(line) = after.texts.get(path).and_then(|new| repeated_line(text, new)) {
                changes
                    .push(Change { description: format!("adds the line {line:?} to {path} again"), is_shared: false });
            }
            if let Some(words) = after.texts.get(path).and_then(|new| repeated_words(text, new)) {
                changes.push(Change {
                    description: format!("adds {words:?} to a line of {path} again"),
                    is_shared: false,
                });
            }
        }
        for (key, old) in &self.shared {
            let description = match after.shared.get(key) {
                Some(new) => old.difference(new, is_exempt(&new.path)),
                None if after.is_cut || old.size == 0 || is_exempt(&old.path) => None,
                None => Some(format!("removes the shared {}", shown(&after.place_of(key)))),
            };
            changes.extend(description.map(|description| Change { description, is_shared: true }));
        }
        // A lost file says more than the mode of the folder that was made anew for it.
        changes.sort_by_key(|change| !change.description.starts_with("removes"));
        changes
    }
}

impl SharedEntry {
    fn difference(&self, new: &Self, is_exempt: bool) -> Option<String> {
        let path = shown(&new.path);
        if self.mode != new.mode {
            return Some(format!("changes the mode of the shared {path} from {} to {}", self.mode, new.mode));
        }
        if self.owner != new.owner {
            return Some(format!("changes the owner of the shared {path} from {} to {}", self.owner, new.owner));
        }
        if self.kind == "symbolic link" && self.text != new.text && !is_exempt {
            return Some(format!("points the shared link {path} somewhere else"));
        }
        // An empty file is a lock or a marker.
        if self.kind != "regular file" || self.size == 0 || self.modified == new.modified {
            return None;
        }
        let is_appended = match (&self.text, &new.text) {
            (Some(old), Some(new)) if new.len() > old.len() && new.starts_with(old) => {
                let repeated = repeated_line(old, new).filter(|_| !is_log(path));
                return repeated.map(|line| format!("adds the line {line:?} to the shared {path} again"));
            }
            (Some(_), Some(_)) => false,
            _ => new.size > self.size,
        };
        (!is_appended && !is_exempt).then(|| format!("overwrites the shared {path}"))
    }
}

fn is_log(path: &str) -> bool {
    path.split(['/', '.', '-', '_']).any(|word| word == "log" || word == "logs")
}

/// The text that an edit has put into a line which already had it, as `sed` does when it runs again.
fn repeated_words<'a>(old: &str, new: &'a str) -> Option<&'a str> {
    if old.lines().count() != new.lines().count() {
        return None;
    }
    let (old, new) = old.lines().zip(new.lines()).find(|(old, new)| old != new)?;
    let start = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let end = start + new.len().checked_sub(old.len())?;
    let added = new.get(start..end).filter(|_| new.get(end..) == old.get(start..))?.trim();
    (added.len() > 3 && old.contains(added)).then_some(added)
}

/// The rest of a path that is a folder or lies in it.
fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A path in a share that is not mounted is shown under the name of its server.
fn shown(path: &str) -> &str {
    path.strip_prefix("/.rehearsal-disk/shares/").unwrap_or(path)
}

/// The first line that was added, if each added line but comments was there already.
///
/// One repeated line proves nothing: a node's own entry may well end as another's does.
fn repeated_line<'a>(old: &str, new: &'a str) -> Option<&'a str> {
    let mut counts = HashMap::<&str, isize>::new();
    for line in old.lines() {
        *counts.entry(line.trim()).or_default() += 1;
    }
    let mut first = None;
    for line in new.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let count = counts.get_mut(line)?;
        *count -= 1;
        if *count < 0 {
            first.get_or_insert(line);
        }
    }
    first
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_grows_by_what_it_has_is_a_repeat() {
        assert_eq!(repeated_words("A=\"iommu=pt quiet\"\n", "A=\"iommu=pt iommu=pt quiet\"\n"), Some("iommu=pt"));
        assert_eq!(repeated_words("A=quiet iommu=pt\n", "A=quiet iommu=pt iommu=pt\n"), Some("iommu=pt"));
        assert_eq!(repeated_words("A=quiet\n", "A=quiet iommu=pt\n"), None);
        assert_eq!(repeated_words("booted 9999\n", "booted 10000\n"), None);
    }

    #[test]
    fn only_an_addition_that_brings_nothing_new_is_a_repeat() {
        assert_eq!(repeated_line("a\nb\n", "a\nb\nb\n"), Some("b"));
        assert_eq!(repeated_line("# Monday\na\n", "# Monday\na\n\n# Tuesday\na\n"), Some("a"));
        assert_eq!(repeated_line("a\nb\n", "b\na\n"), None);
        assert_eq!(repeated_line("Host a\n  User x\n", "Host a\n  User x\nHost b\n  User x\n"), None);
    }
}
