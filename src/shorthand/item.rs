//! One item of a list of shorthand: what it runs, and with which arguments.

use crate::model::{Finding, Rule};
use crate::template::suggest::{closest, one_of};
use crate::template::{Cursor, Node, Site};

pub const OPTIONS: [&str; 9] =
    ["Name", "Stage", "OnError", "ExecutionPolicy", "If", "Pin", "Checksum", "Before", "After"];
const FORMS: [&str; 4] = ["Script", "Inline", "File", "ScriptSource"];
const ARGUMENTS: &str = "Arguments";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Reference,
    Inline,
    File,
    Native,
}

pub struct Item {
    /// The whole item, whose other keys are its options.
    pub at: Cursor,
    pub way: Way,
    pub what: Cursor,
    pub arguments: Option<Cursor>,
}

pub fn invalid(site: impl Into<Site>, message: impl Into<String>, help: impl Into<String>) -> Finding {
    Finding::new(Rule::InvalidShorthand, site, message, help).blocking()
}

impl Item {
    pub fn parse(at: &Cursor) -> Result<Self, Vec<Finding>> {
        if at.is_null() {
            return Err(vec![invalid(at, "this action is empty", "name a script, or remove the item")]);
        }
        if at.as_map().is_none() || at.as_call().is_some() {
            return Ok(Self { at: at.clone(), way: Way::Reference, what: at.clone(), arguments: None });
        }
        let (key, value) = subject(at)?;
        let stated = at.get(ARGUMENTS);
        let (way, what, arguments) = match key {
            "Script" => (Way::Reference, value, stated),
            "Inline" => (Way::Inline, value, stated),
            "File" => (Way::File, value, stated),
            "ScriptSource" => (Way::Native, value, stated),
            _ if stated.is_some() && !value.is_null() => {
                let help = format!("give them after `{key}:` or under `{ARGUMENTS}`");
                return Err(vec![invalid(at.key_site(ARGUMENTS), "the arguments are given twice", help)]);
            }
            _ => {
                let Site { span, path } = at.key_site(key);
                (Way::Reference, Cursor { node: Node { span, ..Node::text(key) }, path }, stated.or(Some(value)))
            }
        };
        Ok(Self { at: at.clone(), way, what, arguments: arguments.filter(|arguments| !arguments.is_null()) })
    }
}

/// The one key that says what to run, and its value.
fn subject(at: &Cursor) -> Result<(&str, Cursor), Vec<Finding>> {
    let known = || OPTIONS.iter().chain(&FORMS).chain(&[ARGUMENTS]).copied();
    let keys = at.as_map().into_iter().flat_map(|map| map.keys()).map(|key| &**key);
    let mut others: Vec<_> = keys.filter(|key| !OPTIONS.contains(key) && *key != ARGUMENTS).collect();
    // Of several keys, the one that least looks like a mistyped option is the script, in whatever order they stand.
    let like_option = |key: &str| !FORMS.contains(&key) && closest(key, known()).is_some();
    let capital = |key: &str| !FORMS.contains(&key) && key.starts_with(char::is_uppercase);
    if others.len() > 1 {
        others.sort_by_cached_key(|key| (capital(key), like_option(key), !FORMS.contains(key), *key));
    }
    let subject = others.first().copied().filter(|key| !(capital(key) && like_option(key)));
    let fault = |key: &&str| match subject {
        Some(first) if !capital(key) && !like_option(key) => {
            let message = format!("this action names both `{first}` and `{key}`");
            invalid(at.key_site(key), message, "start each action with its own `- `, and indent named arguments")
        }
        _ if *key == "Condition" => invalid(at.key_site(key), "unknown option `Condition`", "write `If`"),
        _ => invalid(at.key_site(key), format!("unknown option `{key}`"), one_of(key, &known().collect::<Vec<_>>())),
    };
    let faults: Vec<_> = others.iter().skip(usize::from(subject.is_some())).map(fault).collect();
    if !faults.is_empty() {
        return Err(faults);
    }
    subject.and_then(|key| Some((key, at.get(key)?))).ok_or_else(|| {
        let help = "add a script's name as a key, or one of `Script`, `Inline`, `File` and `ScriptSource`";
        vec![invalid(at, "this action does not say what to run", help)]
    })
}
