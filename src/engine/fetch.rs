//! The reads from the network. Each kind makes its requests side by side, and none twice.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use futures::StreamExt;
use futures::stream::iter;
use indexmap::IndexMap;

use crate::expand::{FetchedObjects, ObjectInfo};
use crate::limits;
use crate::manifest::Catalog;
use crate::model::Location;
use crate::problem::Problem;
use crate::store::{Fetched, Request, Store, StoreError};

/// Enough for one round trip with every script and helper of a large cluster.
const AT_ONCE: usize = 128;

#[derive(Default)]
pub struct FetchCache {
    manifests: RefCell<HashMap<Location, Result<Rc<Catalog>, ManifestError>>>,
    objects: RefCell<HashMap<Request, Result<ObjectInfo, StoreError>>>,
}

#[derive(Clone)]
pub(super) enum ManifestError {
    Unreadable(StoreError),
    /// Its cause completes "the manifest ...".
    Invalid(Problem),
}

impl FetchCache {
    /// `None` until it has been fetched.
    pub(super) fn manifest(&self, location: &Location) -> Option<Result<Rc<Catalog>, ManifestError>> {
        self.manifests.borrow().get(location).cloned()
    }

    pub(super) fn manifest_count(&self) -> usize {
        self.manifests.borrow().len()
    }

    pub(super) async fn fetch_manifests(&self, store: &dyn Store, wanted: Vec<Location>) {
        let fetch = async |location: Location| (location.clone(), fetch_manifest(store, location).await);
        let fetched: Vec<_> = iter(wanted).map(fetch).buffer_unordered(limits::SOURCES).collect().await;
        self.manifests.borrow_mut().extend(fetched);
    }

    /// Each wanted object comes with whether it is a helper. The error says which limit they pass.
    pub(super) async fn fetch_objects(
        &self,
        store: &dyn Store,
        wanted: IndexMap<Request, bool>,
    ) -> Result<FetchedObjects, String> {
        if wanted.len() > limits::OBJECTS {
            return Err(format!("the template needs {} objects, and the limit is {}", wanted.len(), limits::OBJECTS));
        }
        let new = wanted.iter().filter(|(request, _)| !self.objects.borrow().contains_key(*request)).collect();
        let Some(fetched) = fetch_within_limit(store, new).await else {
            let limit = limits::FETCHED_BYTES >> 20;
            return Err(format!("the scripts and helpers are larger than the limit of {limit} MiB"));
        };
        // Hashing waits until all are here, so that it cannot make a request run out of time.
        let mut objects = self.objects.borrow_mut();
        for (request, fetched) in fetched {
            objects.insert(request.clone(), fetched.map(ObjectInfo::from));
        }
        let answers = wanted.into_keys().filter_map(|request| Some((request.clone(), objects.get(&request)?.clone())));
        Ok(FetchedObjects::new(answers.collect()))
    }
}

async fn fetch_manifest(store: &dyn Store, location: Location) -> Result<Rc<Catalog>, ManifestError> {
    let request = Request { location, version_id: None };
    let fetched = store.get(&request, limits::MANIFEST_BYTES).await.map_err(ManifestError::Unreadable)?;
    Catalog::read(&request.location.to_string(), &fetched.bytes).map(Rc::new).map_err(ManifestError::Invalid)
}

/// `None` if the objects have too many bytes between them.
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
        let fetched = store.get(request, room).await;
        if matches!(fetched, Err(StoreError::TooLarge)) {
            return None;
        }
        room -= size(&fetched);
        all.push((request, fetched));
    }
    Some(all)
}
