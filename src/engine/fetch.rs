//! The two stages that use the network. Each makes its requests side by side, and none twice.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use futures::StreamExt;
use futures::stream::iter;

use super::Engine;
use crate::expand::{self, Reading, Readings};
use crate::limits;
use crate::manifest::Catalog;
use crate::model::{Finding, Group, Location, Rule};
use crate::store::{Fault, Request};

/// Enough for one round trip with every script and helper of a large cluster.
const AT_ONCE: usize = 128;

#[derive(Default)]
pub struct Memory {
    pub(super) manifests: RefCell<HashMap<Location, Result<Rc<Catalog>, Unusable>>>,
    readings: RefCell<Readings>,
    pub(super) children: super::children::Children,
}

#[derive(Clone)]
pub(super) enum Unusable {
    Unread(Fault),
    /// What is wrong, as in "the manifest ...", and what to do.
    Invalid(String, &'static str),
}

impl Engine {
    pub(super) async fn fetch_manifests(&self, wanted: Vec<Location>) {
        let fetch = async |location: Location| {
            let request = Request { location, version_id: None };
            let fetched = match self.store() {
                Some(store) => store.get(&request, limits::MANIFEST_BYTES).await,
                None => Err(Fault::NotContacted),
            };
            let catalog = fetched.map_err(Unusable::Unread).and_then(|fetched| {
                let catalog = Catalog::read(&request.location.to_string(), &fetched.bytes);
                catalog.map(Rc::new).map_err(|(fault, help)| Unusable::Invalid(fault, help))
            });
            (request.location, catalog)
        };
        let fetched: Vec<_> = iter(wanted).map(fetch).buffer_unordered(limits::SOURCES).collect().await;
        self.memory.manifests.borrow_mut().extend(fetched);
    }

    /// The error is a limit that has been passed.
    pub(super) async fn fetch_objects(&self, groups: &[Group]) -> Result<Readings, Box<Finding>> {
        let Some((store, first)) = self.store().zip(groups.first()) else { return Ok(Readings::new()) };
        let refuse = |message| {
            let help = "use fewer or smaller scripts, or move node groups into a nested stack";
            Box::new(Finding::new(Rule::LimitExceeded, &first.at, message, help).blocking())
        };
        let wanted = expand::wanted(groups);
        if wanted.len() > limits::OBJECTS {
            return Err(refuse(format!(
                "the template needs {} objects, and the limit is {}",
                wanted.len(),
                limits::OBJECTS
            )));
        }
        let too_much = || {
            refuse(format!("the scripts and helpers are larger than the limit of {} MiB", limits::FETCHED_BYTES >> 20))
        };
        let read = async |request: &Request, limit| {
            let known = self.memory.readings.borrow().get(request).cloned();
            let reading = match known {
                Some(reading) if reading.is_ok() || limit == limits::SCRIPT_BYTES => reading,
                _ => store.get(request, limit).await.map(Reading::from),
            };
            self.memory.readings.borrow_mut().insert(request.clone(), reading.clone());
            (request.clone(), reading)
        };
        let (mut readings, mut room) = (Readings::new(), limits::FETCHED_BYTES);
        let mut answers =
            iter(wanted.keys()).map(|request| read(request, limits::SCRIPT_BYTES)).buffer_unordered(AT_ONCE);
        while let Some((request, reading)) = answers.next().await {
            room = room.checked_sub(reading.as_ref().map_or(0, |reading| reading.size)).ok_or_else(too_much)?;
            readings.insert(request, reading);
        }
        // A helper may be larger than a script. Those are read one at a time, to bound the memory.
        for (request, is_helper) in &wanted {
            if *is_helper && matches!(readings.get(request), Some(Err(Fault::TooLarge))) {
                let (request, reading) = read(request, room).await;
                let size = if matches!(reading, Err(Fault::TooLarge)) {
                    usize::MAX
                } else {
                    reading.as_ref().map_or(0, |read| read.size)
                };
                room = room.checked_sub(size).ok_or_else(too_much)?;
                readings.insert(request, reading);
            }
        }
        Ok(readings)
    }
}
