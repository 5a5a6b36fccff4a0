//! `--parameters FILE`, in the forms that other tools read. A value may be a secret, so no error repeats one.

mod pairs;
mod samconfig;
mod tree;

use std::collections::BTreeMap;
use std::path::Path;

use super::io;
use super::outcome::CommandError;
use crate::limits;
use crate::template::{Document, File, Span, Unreadable};

/// Stands for a value that only the deployed stack knows. The engine treats it as unknown.
const PREVIOUS_VALUE: &str = "{{changeSet:UsePreviousValue}}";

/// One parameter, and where the file sets it.
struct Setting {
    key: String,
    value: String,
    span: Span,
}

struct Fault {
    span: Span,
    cause: String,
    remedy: String,
}

/// Reads the values in a parameter file, by name.
pub fn read(path: &Path) -> Result<BTreeMap<String, String>, CommandError> {
    let (name, bytes) = (io::name(path), io::read(path, limits::TEMPLATE_BYTES)?);
    let values = parse(&name, &bytes).and_then(distinct).map_err(|Fault { span, cause, remedy }| {
        CommandError::cannot_run(format!("{}:{}: {cause}", span.file_name(), span.position().0), remedy)
    })?;
    tracing::debug!("{name} sets the parameters {:?}", values.keys());
    Ok(values)
}

fn parse(name: &str, bytes: &[u8]) -> Result<Vec<Setting>, Fault> {
    if bytes.len() > limits::TEMPLATE_BYTES {
        let cause = format!("the file is larger than the limit of {} MiB", limits::TEMPLATE_BYTES >> 20);
        return Err(Fault::new(&Span::whole(name), cause, "give a file that holds only parameter values"));
    }
    let file = File::decode(name, bytes).map_err(Unreadable::from)?;
    // A failed export leaves such a file, and the defaults would then be checked in its place.
    if file.text.trim().is_empty() {
        return Err(Fault::new(&Span::whole(name), "the file is empty", "write the values, or leave --parameters out"));
    }
    if samconfig::is_toml(&file) {
        samconfig::settings(&samconfig::parse_toml(&file)?)
    } else if pairs::is_lines(&file) {
        pairs::lines(&file)
    } else {
        let root = Document::parse(file)?.root;
        if samconfig::is_one(&root) { samconfig::settings(&root) } else { tree::settings(&root) }
    }
}

fn distinct(settings: Vec<Setting>) -> Result<BTreeMap<String, String>, Fault> {
    let mut seen = BTreeMap::<_, Setting>::new();
    for setting in settings {
        if let Some(first) = seen.get(&setting.key) {
            let cause = format!("`{}` is given twice, first on line {}", first.key, first.span.position().0);
            return Err(Fault::new(&setting.span, cause, "remove one of them"));
        }
        seen.insert(setting.key.clone(), setting);
    }
    Ok(seen.into_iter().map(|(key, setting)| (key, setting.value)).collect())
}

/// Whether CloudFormation allows this as the name of a parameter.
fn is_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

impl Setting {
    fn new(key: &str, value: impl Into<String>, span: &Span) -> Result<Self, Fault> {
        if !is_name(key) {
            let cause = "a parameter's name here is not made of letters and digits";
            return Err(Fault::new(span, cause, "write the name as the template declares it"));
        }
        Ok(Self { key: key.into(), value: value.into(), span: span.clone() })
    }
}

impl Fault {
    fn new(span: &Span, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { span: span.clone(), cause: cause.into(), remedy: remedy.into() }
    }
}

impl From<Unreadable> for Fault {
    fn from(fault: Unreadable) -> Self {
        Self::new(&fault.span, fault.message, fault.help)
    }
}
