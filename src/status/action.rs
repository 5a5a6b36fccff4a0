//! What the nodes of one deployed action fetch: its script, and the helpers that its source records for that.

use std::rc::Rc;

use super::objects::Objects;
use super::source::{Source, Sources};
use crate::model::{
    Content, Digest, Fetched, Key, Location, Name, PublishedScript, Reader, Request, S3Host, file_name,
};
use crate::pcs::{DeployedAction, DeployedGroup};

/// A shorter start of a digest could be a word.
const SHORTEST_DIGEST: usize = 6;

pub struct Lookup<'a> {
    pub group: &'a DeployedGroup,
    pub action: &'a DeployedAction,
    /// What a node asks for. `None` if the location cannot be parsed.
    pub request: Option<Request>,
    pub source: Option<&'a Source>,
    /// The file and the bytes that it runs, or should. The key is relative to the source.
    pub content: Option<Content>,
    pub script: Option<&'a Rc<PublishedScript>>,
    /// What its script fetches, as far as that has been followed.
    helpers: Vec<&'a Content>,
}

impl<'a> Lookup<'a> {
    pub fn new(group: &'a DeployedGroup, action: &'a DeployedAction) -> Self {
        let request = Location::parse(&action.location).ok().map(|location| {
            let host = S3Host::of_url(&action.location).filter(|_| location.object().is_some());
            Request {
                location,
                version_id: action.version_id.clone(),
                reader: host.map_or(Reader::Caller, Reader::Node),
            }
        });
        Self { group, action, request, source: None, content: None, script: None, helpers: Vec::new() }
    }

    /// Finds its source, and what that records about its script.
    pub fn look_up(&mut self, sources: &'a Sources, objects: &Objects) {
        let Some(object) = self.request.as_ref().and_then(|request| request.location.object()) else { return };
        let Some(source) = sources.containing(object) else { return };
        let key = source.folder.relative(object).unwrap_or_default();
        let listed = source.latest().and_then(|latest| latest.scripts.iter().find(|script| *script.key == *key));
        let digest = self.checksum().or(self.found(objects).map(|found| found.digest));
        let at_plain_key = || Some(Content { key: Key::parse(key).ok()?, sha256: digest? });
        self.content = Content::of_content_key(key).or_else(at_plain_key);
        self.script = self.content.as_ref().and_then(|content| source.script(content)).or(listed);
        self.source = Some(source);
    }

    /// Lists the helpers anew by those that have been read, since one that has changed may fetch other files now.
    pub fn follow_helpers(&mut self, objects: &Objects) {
        let (Some(source), Some(script)) = (self.source, self.script) else { return };
        let (mut helpers, mut next): (Vec<_>, _) = (script.direct_helpers().collect(), 0);
        while let Some(&helper) = helpers.get(next) {
            next += 1;
            let found = self.request_for(helper).and_then(|request| objects.get(&request)?.as_ref().ok());
            let as_it_is =
                found.and_then(|found| source.script(&Content { key: helper.key.clone(), sha256: found.digest }));
            let fetched: Vec<_> = match as_it_is {
                Some(record) => record.direct_helpers().collect(),
                // Nothing records what it fetches now, so it is taken to fetch what it did.
                None if found.is_some() => script.helpers.iter().collect(),
                None => Vec::new(),
            };
            for further in fetched {
                if helpers.iter().all(|known| known.key != further.key) {
                    helpers.push(further);
                }
            }
        }
        self.helpers = helpers;
    }

    /// Whether the action, its script or one of its helpers has this name or digest, or may have.
    pub fn uses(&self, wanted: &str, objects: &Objects) -> bool {
        let is_file =
            |path: &str| path == wanted || path.ends_with(&format!("/{wanted}")) || *Name::of_file(path) == *wanted;
        let is_digest =
            |digest: Digest| wanted.len() >= SHORTEST_DIGEST && digest.to_string().starts_with(&wanted.to_lowercase());
        let found = self.found(objects);
        let digests = [self.checksum(), self.content.as_ref().map(|it| it.sha256), found.map(|found| found.digest)];
        let is_recorded_or_named = match self.script {
            Some(script) => {
                *script.name == *wanted
                    || is_file(&script.key)
                    || script
                        .helpers
                        .iter()
                        .chain(self.helpers.iter().copied())
                        .any(|helper| is_file(&helper.key) || is_digest(helper.sha256))
            }
            // Nothing records its helpers, so its text is searched for a file of that name. If it is unread, it may.
            None => found
                .is_none_or(|found| String::from_utf8_lossy(&found.bytes).contains(&format!("/{}", file_name(wanted)))),
        };
        is_recorded_or_named
            || self.action.name == wanted
            || is_file(&self.action.location)
            || digests.into_iter().flatten().any(is_digest)
    }

    /// What else must be read for it, once its script is known.
    pub fn further_requests(&self) -> Vec<Request> {
        self.helpers().into_iter().map(|(request, _)| request).chain(self.newest_at_plain_key()).collect()
    }

    pub fn group_path(&self) -> String {
        format!("{}/{}", self.group.cluster, self.group.name)
    }

    pub fn checksum(&self) -> Option<Digest> {
        Digest::parse(self.action.checksum.as_ref()?)
    }

    fn found<'b>(&self, objects: &'b Objects) -> Option<&'b Fetched> {
        objects.get(self.request.as_ref()?)?.as_ref().ok()
    }

    pub fn helpers(&self) -> Vec<(Request, &Content)> {
        self.helpers.iter().filter_map(|helper| Some((self.request_for(helper)?, *helper))).collect()
    }

    /// A script fetches a helper from its plain key, and may use the node's role for that.
    fn request_for(&self, helper: &Content) -> Option<Request> {
        let object = self.source?.folder.join(&helper.key);
        let is_https = self.request.as_ref()?.reader != Reader::Caller;
        Some(Request::current(if is_https { Location::S3Https(object) } else { Location::S3(object) }))
    }

    /// The request for the current object, if the action is pinned to one version of a key that is overwritten.
    pub fn newest_at_plain_key(&self) -> Option<Request> {
        let request = self.request.as_ref()?;
        let is_plain = Content::at(request.location.object()?).is_none();
        (is_plain && request.version_id.is_some()).then(|| Request { version_id: None, ..request.clone() })
    }
}
