//! One item of a list of shorthand: what it runs, and with which arguments.

use super::error::{ResolveError, included, invalid};
use super::replace::{REPLACES, WITHOUT};
use crate::model::Finding;
use crate::template::suggest::{closest, one_of};
use crate::template::{Cursor, INCLUDE, Node, Site};

pub const OPTIONS: [&str; 9] =
    ["Name", "Stage", "OnError", "ExecutionPolicy", "If", "Pin", "Checksum", "Before", "After"];
/// These are options only beside another key that says what to run, since a script may have such a name.
const OPTIONS_BESIDE_A_SCRIPT: [&str; 2] = [WITHOUT, REPLACES];
const FORMS: [&str; 4] = ["Script", "Inline", "File", "ScriptSource"];
const ARGUMENTS: &str = "Arguments";

/// How an item says what to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ItemForm {
    Reference,
    Inline,
    File,
    Native,
}

pub struct ListItem {
    /// The whole item, whose other keys are its options.
    pub at: Cursor,
    pub form: ItemForm,
    /// The reference, the body, the path or the `ScriptSource`.
    pub what: Cursor,
    pub arguments: Option<Cursor>,
}

impl ListItem {
    pub fn parse(at: &Cursor) -> Result<Self, ResolveError> {
        if at.is_null() {
            return Err(invalid(at, "this action is empty", "name a script, or remove the item").into());
        }
        if at.get(INCLUDE).is_some() {
            return Err(included(at, "this action"));
        }
        if at.as_map().is_none() || at.as_call().is_some() {
            return Ok(Self { at: at.clone(), form: ItemForm::Reference, what: at.clone(), arguments: None });
        }
        let (key, value) = main_entry(at)?;
        let stated = at.get(ARGUMENTS);
        let (form, what, arguments) = match key {
            "Script" => (ItemForm::Reference, value, stated),
            "Inline" => (ItemForm::Inline, value, stated),
            "File" => (ItemForm::File, value, stated),
            "ScriptSource" => (ItemForm::Native, value, stated),
            _ if stated.is_some() && !value.is_null() => {
                let help = format!("give them after `{key}:` or under `{ARGUMENTS}`");
                return Err(invalid(at.key_site(ARGUMENTS), "the arguments are given twice", help).into());
            }
            _ => {
                let Site { span, path } = at.key_site(key);
                (ItemForm::Reference, Cursor { node: Node { span, ..Node::text(key) }, path }, stated.or(Some(value)))
            }
        };
        let arguments = arguments.filter(|arguments| !arguments.is_null());
        // An included file is a list or a mapping, which are laid out differently. Another macro gives one value.
        if let Some(leaf) = arguments.iter().flat_map(Cursor::leaves).find(is_file_include) {
            return Err(included(&leaf, "the argument list"));
        }
        Ok(Self { at: at.clone(), form, what, arguments })
    }

    /// The value of `Without` or `Replaces`, unless that key is the name of the script.
    pub fn option(&self, key: &str) -> Option<Cursor> {
        self.at.get(key).filter(|_| main_entry(&self.at).is_ok_and(|(main, _)| main != key))
    }
}

fn is_file_include(at: &Cursor) -> bool {
    at.dig(&[INCLUDE, "Name"]).is_some_and(|name| name.as_str() == Some("AWS::Include"))
}

fn known_keys() -> impl Iterator<Item = &'static str> {
    OPTIONS.into_iter().chain(FORMS).chain([ARGUMENTS])
}

/// Script names are in lower case, so a key with a capital is more likely meant as an option.
fn is_capitalised(key: &str) -> bool {
    !FORMS.contains(&key) && key.starts_with(char::is_uppercase)
}

fn resembles_option(key: &str) -> bool {
    !FORMS.contains(&key) && closest(key, known_keys()).is_some()
}

/// The one key that says what to run, and its value.
fn main_entry(at: &Cursor) -> Result<(&str, Cursor), ResolveError> {
    let keys = at.as_map().into_iter().flat_map(|map| map.keys()).map(|key| &**key);
    let mut others: Vec<_> = keys.filter(|key| !OPTIONS.contains(key) && *key != ARGUMENTS).collect();
    if others.iter().any(|key| !OPTIONS_BESIDE_A_SCRIPT.contains(key)) {
        others.retain(|key| !OPTIONS_BESIDE_A_SCRIPT.contains(key));
    }
    // Of several keys, the one that least looks like a mistyped option is the script, in whatever order they stand.
    if others.len() > 1 {
        others.sort_by_cached_key(|key| (is_capitalised(key), resembles_option(key), !FORMS.contains(key), *key));
    }
    let has_main = others.first().is_some_and(|key| !(is_capitalised(key) && resembles_option(key)));
    let main = if has_main { Some(others.remove(0)) } else { None };
    if !others.is_empty() {
        return Err(ResolveError::Invalid(others.iter().map(|key| extra_key(at, key, main)).collect()));
    }
    if let Some(key) = main
        && let Some(value) = at.get(key)
    {
        return Ok((key, value));
    }
    let help = "add a script's name as a key, or one of `Script`, `Inline`, `File` and `ScriptSource`";
    Err(invalid(at, "this action does not say what to run", help).into())
}

fn extra_key(at: &Cursor, key: &str, main: Option<&str>) -> Finding {
    let site = at.key_site(key);
    if let Some(main) = main
        && !is_capitalised(key)
        && !resembles_option(key)
    {
        let message = format!("this action names both `{main}` and `{key}`");
        return invalid(site, message, "start each action with its own `- `, and indent named arguments");
    }
    let known: Vec<_> = known_keys().chain(OPTIONS_BESIDE_A_SCRIPT).collect();
    let help = if key == "Condition" { "write `If`".into() } else { one_of(key, &known) };
    invalid(site, format!("unknown option `{key}`"), help)
}
