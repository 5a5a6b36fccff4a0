//! The two stages that use the network. Each makes its requests side by side, and none twice.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use futures::StreamExt;
use futures::stream::iter;

use super::Engine;
use crate::expand::{self, FetchedObjects, ObjectInfo};
use crate::limits;
use crate::manifest::Catalog;
use crate::model::{Finding, Group, Location, Rule};
use crate::store::{Fetched, Request, Store, StoreError};

/// Enough for one round trip with every script and helper of a large cluster.
const AT_ONCE: usize = 128;

#[derive(Default)]
pub struct FetchCache {
    pub(super) manifests: RefCell<HashMap<Location, Result<Rc<Catalog>, Unusable>>>,
    readings: RefCell<FetchedObjects>,
    pub(super) children: super::children::Children,
}

#[derive(Clone)]
pub(super) enum Unusable {
    Unread(StoreError),
    /// What is wrong, as in "the manifest ...", and what to do.
    Invalid(String, &'static str),
}

impl Engine {
    pub(super) async fn fetch_manifests(&self, wanted: Vec<Location>) {
        let fetch = async |location: Location| {
            let request = Request { location, version_id: None };
            let fetched = match self.store() {
                Some(store) => store.get(&request, limits::MANIFEST_BYTES).await,
                None => Err(StoreError::NotContacted),
            };
            let catalog = fetched.map_err(Unusable::Unread).and_then(|fetched| {
                let catalog = Catalog::read(&request.location.to_string(), &fetched.bytes);
                catalog.map(Rc::new).map_err(|(fault, help)| Unusable::Invalid(fault, help))
            });
            (request.location, catalog)
        };
        let fetched: Vec<_> = iter(wanted).map(fetch).buffer_unordered(limits::SOURCES).collect().await;
        self.cache.manifests.borrow_mut().extend(fetched);
    }

    /// The error is a limit that has been passed.
    pub(super) async fn fetch_objects(&self, groups: &[Group]) -> Result<FetchedObjects, Box<Finding>> {
        let Some((store, first)) = self.store().zip(groups.first()) else { return Ok(FetchedObjects::new()) };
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
        let known = |request: &Request| self.cache.readings.borrow().contains_key(request);
        let fetched = fetch_within_limit(store, wanted.iter().filter(|(request, _)| !known(request)).collect()).await;
        let too_much =
            || format!("the scripts and helpers are larger than the limit of {} MiB", limits::FETCHED_BYTES >> 20);
        let mut readings = self.cache.readings.borrow_mut();
        // Hashing waits until all are here, so that it cannot make a request run out of time.
        for (request, fetched) in fetched.ok_or_else(|| refuse(too_much()))? {
            readings.insert(request.clone(), fetched.map(ObjectInfo::from));
        }
        Ok(wanted.into_keys().filter_map(|request| Some((request.clone(), readings.get(&request)?.clone()))).collect())
    }
}

/// Each request comes with whether it is for a helper. `None` if there are too many bytes.
async fn fetch_within_limit<'a>(
    store: &dyn Store,
    wanted: Vec<(&'a Request, &bool)>,
) -> Option<Vec<(&'a Request, Result<Fetched, StoreError>)>> {
    let size = |fetched: &Result<Fetched, StoreError>| fetched.as_ref().map_or(0, |fetched| fetched.bytes.len());
    let fetch = async |(request, is_helper): (&'a Request, &bool)| {
        (request, *is_helper, store.get(request, limits::SCRIPT_BYTES).await)
    };
    let mut answers = iter(wanted).map(fetch).buffer_unordered(AT_ONCE);
    let (mut all, mut large, mut room) = (Vec::new(), Vec::new(), limits::FETCHED_BYTES);
    while let Some((request, is_helper, fetched)) = answers.next().await {
        room = room.checked_sub(size(&fetched))?;
        match fetched {
            Err(StoreError::TooLarge) if is_helper => large.push(request),
            fetched => all.push((request, fetched)),
        }
    }
    // A helper may be larger than a script. Those are read one at a time, to bound the memory.
    for request in large {
        let fetched =
            Some(store.get(request, room).await).filter(|fetched| !matches!(fetched, Err(StoreError::TooLarge)))?;
        room -= size(&fetched);
        all.push((request, fetched));
    }
    Some(all)
}
