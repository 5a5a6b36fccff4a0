//! The objects that actions depend on, and what reading them showed.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::model::{
    Action, Content, Digest, Fetched, Location, ManifestOrigin, Object, Reader, Request, S3Host, StoreError, Target,
};
use crate::shorthand::Resolved;
use crate::template::{Cursor, Scope};

/// What reading an object showed. Its bytes are not kept.
#[derive(Clone)]
pub struct ObjectInfo {
    pub digest: Digest,
    pub size: usize,
    pub version_id: Option<String>,
    pub region: Option<String>,
    /// The digest that it spells, if it is a `.sha256` companion.
    pub spells: Option<Digest>,
}

/// The answers for the objects that a template needs. By default no store was asked, as when offline.
#[derive(Default)]
pub struct FetchedObjects(Option<HashMap<Request, Result<ObjectInfo, StoreError>>>);

impl FetchedObjects {
    pub fn new(answers: HashMap<Request, Result<ObjectInfo, StoreError>>) -> Self {
        Self(Some(answers))
    }

    /// Whether there was a store to ask.
    pub fn were_requested(&self) -> bool {
        self.0.is_some()
    }

    pub fn count(&self) -> usize {
        self.0.iter().flat_map(HashMap::keys).filter(|request| request.reader == Reader::Caller).count()
    }

    pub fn get(&self, request: &Request) -> Option<&Result<ObjectInfo, StoreError>> {
        self.0.as_ref()?.get(request)
    }

    /// The request for an action's own object and its answer, if it was looked up.
    pub fn of_action(&self, action: &Action, scope: &Scope) -> Option<(&Request, &Result<ObjectInfo, StoreError>)> {
        self.0.as_ref()?.get_key_value(&object_of(action, scope)?)
    }

    /// An action's own object, if it was read.
    pub fn found_for(&self, action: &Action, scope: &Scope) -> Option<&ObjectInfo> {
        let (_, answer) = self.of_action(action, scope)?;
        answer.as_ref().ok()
    }

    /// The object, if it was read.
    pub fn found(&self, request: &Request) -> Option<&ObjectInfo> {
        self.get(request)?.as_ref().ok()
    }
}

impl From<Fetched> for ObjectInfo {
    fn from(Fetched { digest, size, bytes, version_id, region }: Fetched) -> Self {
        Self { digest, size, spells: Digest::from_companion(&bytes), version_id, region }
    }
}

/// The very object that the node will fetch, if it is known.
fn object_of(action: &Action, scope: &Scope) -> Option<Request> {
    let script = &action.script;
    if let Some(published) = script.publication() {
        if action.is_by_content() {
            return published.source.location(&published.content.content_key()).map(Request::current);
        }
        if script.written.is_none() {
            return published.source.location(&published.content.key).map(Request::current);
        }
    }
    let location = script.location.clone()?;
    let version_id = match (&action.version_id, &location) {
        (Some(at), Location::S3(_)) => Some(scope.evaluate(at).known()?),
        _ => None,
    };
    Some(Request { version_id, ..Request::current(location) })
}

/// The expression for the start of an action's location: its source, if the location is built from that.
pub fn location_of(action: &Action) -> Option<&Cursor> {
    source_of(action).or(action.script.written.as_ref())
}

/// The script's source, if its location is built from that.
pub fn source_of(action: &Action) -> Option<&Cursor> {
    if action.is_by_content() || action.script.written.is_none() { action.script.written_source() } else { None }
}

/// The host of an action's location, if that is an `https://` URL in S3.
fn s3_host_of(action: &Action, scope: &Scope) -> Option<S3Host> {
    S3Host::of_url(&scope.evaluate(location_of(action)?).known()?)
}

/// The request that a node makes for an action's object, where that differs from this run's own.
pub fn node_request(action: &Action, scope: &Scope) -> Option<Request> {
    let request = object_of(action, scope).filter(|request| matches!(request.location, Location::S3Https(_)))?;
    Some(Request { reader: Reader::Node(s3_host_of(action, scope)?), ..request })
}

/// What a script fetches for itself, which it does at the plain key.
pub fn helpers_of(action: &Action) -> Vec<(Request, &Content)> {
    let Target::Listed { source, listing, origin: ManifestOrigin::Bucket, .. } = &action.script.target else {
        return Vec::new();
    };
    listing
        .helpers
        .iter()
        .filter_map(|helper| Some((Request::current(source.location(&helper.key)?), helper)))
        .collect()
}

/// Where the publisher of a script that is not ours may have put its digest.
pub fn companion_of(action: &Action) -> Option<Request> {
    let beside = |object: &Object| Object::new(&object.bucket, &format!("{}.sha256", object.key));
    let location = match (&action.script.target, action.script.location.as_ref()?) {
        (Target::Aws { .. }, Location::S3(object)) if action.version_id.is_none() => Location::S3(beside(object)),
        (Target::Aws { .. } | Target::External, Location::S3Https(object)) => Location::S3Https(beside(object)),
        (Target::External, Location::Web(url)) if !url.contains(['?', '#']) => Location::Web(format!("{url}.sha256")),
        _ => return None,
    };
    Some(Request::current(location))
}

/// Each object to read, once, and whether it is a helper.
pub fn wanted(resolved: &Resolved) -> IndexMap<Request, bool> {
    let mut wanted = IndexMap::new();
    let in_loops = resolved.written_groups().filter(|group| group.resource.has_loop);
    for group in resolved.groups.iter().chain(in_loops) {
        for action in group.actions.iter().filter(|action| !action.is_idle() && !action.script.is_local()) {
            for request in object_of(action, &group.resource.scope).into_iter().chain(companion_of(action)) {
                wanted.insert(request, false);
            }
            wanted.extend(node_request(action, &group.resource.scope).map(|request| (request, false)));
            for (request, _) in helpers_of(action) {
                wanted.entry(request).or_insert(true);
            }
        }
    }
    wanted
}
