//! The objects that actions depend on, and what reading them showed.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::model::{Action, Content, Digest, Fetched, Group, Location, Object, Request, StoreError, Target};
use crate::template::Scope;

/// One GET, without its bytes.
#[derive(Clone)]
pub struct ObjectInfo {
    pub digest: Digest,
    pub size: usize,
    pub version_id: Option<String>,
    pub region: Option<String>,
    /// The digest that it spells, if it is a `.sha256` companion.
    pub spells: Option<Digest>,
}

pub type FetchedObjects = HashMap<Request, Result<ObjectInfo, StoreError>>;

impl From<Fetched> for ObjectInfo {
    fn from(Fetched { bytes, version_id, region }: Fetched) -> Self {
        Self {
            digest: Digest::of(&bytes),
            size: bytes.len(),
            spells: Digest::from_companion(&bytes),
            version_id,
            region,
        }
    }
}

fn current(location: Location) -> Request {
    Request { location, version_id: None }
}

/// The very object that the node will fetch, if it is known.
pub fn object_of(action: &Action, scope: &Scope) -> Option<Request> {
    let script = &action.script;
    match (script.published(), &script.target) {
        (Some((source, content, _)), _) if action.is_by_content() => {
            source.location(&content.content_key()).map(current)
        }
        (Some((source, content, _)), _) if script.written.is_none() => source.location(&content.key).map(current),
        (_, Target::Unresolved) => None,
        _ => {
            let location = script.location.clone()?;
            let stated = action.version_id.as_ref().filter(|_| matches!(location, Location::S3(_)));
            let version_id = match stated {
                Some(at) => Some(scope.evaluate(at).known()?),
                None => None,
            };
            Some(Request { location, version_id })
        }
    }
}

/// What a script fetches for itself, which it does at the plain key.
pub fn helpers_of(action: &Action) -> Vec<(Request, &Content)> {
    let Target::Listed { source, listing, from_bucket: true, .. } = &action.script.target else { return Vec::new() };
    listing.helpers.iter().filter_map(|helper| Some((current(source.location(&helper.key)?), helper))).collect()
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
    Some(current(location))
}

/// Each object to read, once, and whether it is a helper.
pub fn wanted(groups: &[Group]) -> IndexMap<Request, bool> {
    let mut wanted = IndexMap::new();
    for (action, scope) in
        groups.iter().flat_map(|group| group.actions.iter().map(|action| (action, &group.resource.scope)))
    {
        if !action.is_idle() && action.script.published().is_none_or(|(.., from_bucket)| from_bucket) {
            wanted.extend(
                object_of(action, scope).into_iter().chain(companion_of(action)).map(|request| (request, false)),
            );
            for (request, _) in helpers_of(action) {
                wanted.entry(request).or_insert(true);
            }
        }
    }
    wanted
}
