//! The objects that a fleet depends on, each read once.

use std::collections::HashMap;

use indexmap::IndexSet;

use crate::model::{Fetched, ReadOptions, Request, StoreError};
use crate::store::Store;
use crate::{limits, publish};

pub struct Objects<'a> {
    store: &'a dyn Store,
    options: ReadOptions<'static>,
    answers: HashMap<Request, Result<Fetched, StoreError>>,
}

impl<'a> Objects<'a> {
    /// With `keeps_text`, as much of each object stays in memory as a script can have.
    pub fn new(store: &'a dyn Store, keeps_text: bool) -> Self {
        let mut options = ReadOptions::digest(limits::FETCHED_BYTES);
        if keeps_text {
            options.keep = limits::SCRIPT_BYTES;
        }
        Self { store, options, answers: HashMap::new() }
    }

    /// Reads those that are new, side by side.
    pub async fn read(&mut self, requests: impl Iterator<Item = Request>) {
        let new: IndexSet<_> = requests.filter(|request| !self.answers.contains_key(request)).collect();
        let reads = new.iter().map(|request| self.store.get(request, self.options));
        let answers = publish::progress::all("Reading", reads).await;
        self.answers.extend(new.into_iter().zip(answers));
    }

    pub fn get(&self, request: &Request) -> Option<&Result<Fetched, StoreError>> {
        self.answers.get(request)
    }

    pub fn count(&self) -> usize {
        self.answers.len()
    }
}
