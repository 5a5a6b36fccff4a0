//! `Inline` and `File` bodies, which are stored by their content.

use std::collections::HashMap;
use std::rc::Rc;

use super::item::invalid;
use super::library::Fault;
use super::list::Context;
use super::resolver::Resolver;
use crate::model::{Body, Content, Contract, Digest, Finding, Key, Rule, Script, Target, file_name};
use crate::template::Cursor;
use crate::{limits, manifest, shell};

/// Both are part of every stored body's key, so a change would drain each fleet that uses one.
const SHEBANG: &str = "#!/bin/bash\n";
const INLINE_FILE: &str = "inline.sh";

type Read = (Rc<Body>, Option<Rc<Contract>>);

/// Each body is read and hashed once, however often a spec repeats it.
#[derive(Default)]
pub struct Bodies {
    /// By the address of the text, which the cursor keeps alive.
    inline: HashMap<*const u8, (Cursor, Read)>,
    files: HashMap<String, Read>,
}

impl Resolver<'_, '_> {
    pub fn inline(&mut self, at: &Cursor, context: &Context) -> Result<Script, Fault> {
        let text = at.as_str().ok_or_else(|| {
            let help = "write the script as literal text, where `${...}` stays shell, and pass values as `Arguments`";
            invalid(at, format!("`Inline` is {}", at.describe()), help)
        })?;
        if !self.shared.bodies.inline.contains_key(&text.as_ptr()) {
            let shebang = if text.starts_with("#!") || text.trim().is_empty() { "" } else { SHEBANG };
            let read = self.read_body(at, INLINE_FILE, format!("{shebang}{text}").into(), None)?;
            self.shared.bodies.inline.insert(text.as_ptr(), (at.clone(), read));
        }
        self.stored(at, self.shared.bodies.inline[&text.as_ptr()].1.clone(), context)
    }

    pub fn file(&mut self, at: &Cursor, context: &Context) -> Result<Script, Fault> {
        if context.origin.is_some() {
            let help = "give the file an entry in the manifest, and use its name";
            return Err(invalid(at, "a spec in a manifest cannot use `File`", help).into());
        }
        let path = self.chosen(at, "`File`")?;
        if !self.shared.bodies.files.contains_key(&path) {
            let (name, bytes) = self.shared.library.file(&path, &at.site())?;
            let read = self.read_body(at, file_name(&path), bytes, Some(name))?;
            self.shared.bodies.files.insert(path.clone(), read);
        }
        self.stored(at, self.shared.bodies.files[&path].clone(), context)
    }

    fn read_body(&self, at: &Cursor, file: &str, bytes: Vec<u8>, path: Option<String>) -> Result<Read, Fault> {
        let key = Key::parse(file).map_err(|fault| invalid(at, fault, "rename the file"))?;
        let unfit = |message: String, help| Err(Finding::new(Rule::ScriptSize, at, message, help).blocking().into());
        if bytes.len() > limits::SCRIPT_BYTES {
            let message = format!("the script is larger than the {} MiB that PCS runs", limits::SCRIPT_BYTES >> 20);
            return unfit(message, "have a small script fetch the rest");
        }
        if bytes.trim_ascii().is_empty() {
            return unfit("the script is empty".into(), "write its commands, or remove the action");
        }
        let contract = self.shared.library.only_checks().then(|| manifest::infer(&shell::analyse(&bytes))).flatten();
        let content = Content { key, sha256: Digest::of(&bytes) };
        Ok((Rc::new(Body { content, bytes, path }), contract.map(Rc::new)))
    }

    fn stored(&mut self, at: &Cursor, (body, contract): Read, context: &Context) -> Result<Script, Fault> {
        let source = match &context.origin {
            Some(origin) => origin.source.clone(),
            None => self.source(None, &at.site())?,
        };
        self.check_readable(&source)?;
        let from_bucket = context
            .origin
            .as_ref()
            .map_or_else(|| self.shared.library.reads(&source), |origin| origin.catalog.from_bucket);
        let target = Target::Body { source, body, from_bucket };
        Ok(Script { site: at.site(), written: None, location: None, target, contract })
    }
}
