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
use crate::model::{Location, Reader};
use crate::problem::Problem;
use crate::store::{ReadOptions, Request, Store, StoreError, paced};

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
        let fetch = async |location| drop(self.fetch_manifest(store, &location).await);
        iter(wanted).for_each_concurrent(limits::SOURCES, fetch).await;
    }

    pub(super) async fn fetch_manifest(
        &self,
        store: &dyn Store,
        location: &Location,
    ) -> Result<Rc<Catalog>, ManifestError> {
        if let Some(known) = self.manifest(location) {
            return known;
        }
        let read = read_manifest(store, location.clone()).await;
        self.manifests.borrow_mut().insert(location.clone(), read.clone());
        read
    }

    /// Each wanted object comes with whether it is a helper. The error says which limit they pass.
    pub(super) async fn fetch_objects(
        &self,
        store: &dyn Store,
        wanted: IndexMap<Request, bool>,
    ) -> Result<FetchedObjects, String> {
        let count = wanted.keys().filter(|request| request.reader == Reader::Caller).count();
        if count > limits::OBJECTS {
            return Err(format!("the template needs {count} objects, and the limit is {}", limits::OBJECTS));
        }
        let new: Vec<_> = wanted.iter().filter(|(request, _)| !self.objects.borrow().contains_key(*request)).collect();
        let reads = paced(new).map(|(request, is_helper)| fetch_object(store, request, *is_helper));
        let mut reads = Box::pin(reads.buffer_unordered(AT_ONCE));
        let mut total = 0;
        while let Some((request, answer)) = reads.next().await {
            total += match &answer {
                Ok(object) if request.reader == Reader::Caller => object.size,
                Err(StoreError::TooLarge) if wanted[request] => limits::FETCHED_BYTES + 1,
                _ => 0,
            };
            if total > limits::FETCHED_BYTES {
                let limit = limits::FETCHED_BYTES >> 20;
                return Err(format!("the scripts and helpers are larger than the limit of {limit} MiB"));
            }
            self.objects.borrow_mut().insert(request.clone(), answer);
        }
        drop(reads);
        let objects = self.objects.borrow();
        let answers = wanted.into_keys().filter_map(|request| Some((request.clone(), objects.get(&request)?.clone())));
        Ok(FetchedObjects::new(answers.collect()))
    }
}

async fn read_manifest(store: &dyn Store, location: Location) -> Result<Rc<Catalog>, ManifestError> {
    let request = Request::current(location);
    let fetched = store.get(&request, ReadOptions::whole(limits::MANIFEST_BYTES)).await;
    let bytes = fetched.map_err(ManifestError::Unreadable)?.bytes;
    Catalog::read(&request.location.to_string(), &bytes).map(Rc::new).map_err(ManifestError::Invalid)
}

/// PCS limits the size of a script, and not that of a helper.
async fn fetch_object<'a>(
    store: &dyn Store,
    request: &'a Request,
    is_helper: bool,
) -> (&'a Request, Result<ObjectInfo, StoreError>) {
    let limit = if is_helper { limits::FETCHED_BYTES } else { limits::SCRIPT_BYTES };
    (request, store.get(request, ReadOptions::digest(limit)).await.map(ObjectInfo::from))
}
