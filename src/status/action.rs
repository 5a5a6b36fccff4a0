//! What the nodes of one deployed action fetch: its script, and the helpers that its source records for that.

use super::objects::Objects;
use super::source::{Source, Sources};
use crate::manifest::Pinned;
use crate::model::{Content, Digest, Fetched, Key, Location, Name, Reader, Request, S3Host, file_name};
use crate::pcs::{DeployedAction, DeployedGroup};

/// A shorter start of a digest could be a word.
const SHORTEST_DIGEST: usize = 4;

/// A file that an action's script fetches, itself or through another helper.
pub struct Helper {
    pub content: Content,
    pub request: Request,
    /// False if the script has been published again without it, so that this action may not need it.
    pub is_certain: bool,
}

pub struct Lookup<'a> {
    pub group: &'a DeployedGroup,
    pub action: &'a DeployedAction,
    /// What a node asks for. `None` if the location cannot be parsed.
    pub request: Option<Request>,
    pub source: Option<&'a Source>,
    /// The file and the bytes that it runs, or should. The key is relative to the source.
    pub content: Option<Content>,
    /// What the source records about those bytes, the newest first.
    records: Vec<Pinned>,
    /// What its script fetches, as far as that has been followed.
    pub helpers: Vec<Helper>,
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
        Self { group, action, request, source: None, content: None, records: Vec::new(), helpers: Vec::new() }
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
        self.records = self.content.iter().flat_map(|content| source.records_of(content)).cloned().collect();
        if self.records.is_empty() {
            self.records.extend(listed.cloned().map(Pinned::Script));
        }
        self.source = Some(source);
    }

    /// Lists the helpers anew by those that have been read, since one that has changed may fetch other files now.
    pub fn follow_helpers(&mut self, objects: &Objects) {
        let (Some(source), Some(request)) = (self.source, &self.request) else { return };
        let mut helpers = Vec::<Helper>::new();
        let add = |helpers: &mut Vec<Helper>, content: &Content, fetcher: &Request, is_certain| {
            if helpers.iter().all(|known| known.content.key != content.key) {
                let request = self.request_for(content, source, objects.downloads_in(fetcher));
                helpers.push(Helper { content: content.clone(), request, is_certain });
            }
        };
        for (position, record) in self.records.iter().enumerate() {
            for content in record.direct_helpers() {
                add(&mut helpers, content, request, position == 0);
            }
        }
        let mut next = 0;
        while let Some(helper) = helpers.get(next) {
            next += 1;
            let Some(Ok(found)) = objects.get(&helper.request) else { continue };
            let (fetcher, is_certain) = (helper.request.clone(), helper.is_certain);
            let as_it_is = Content { key: helper.content.key.clone(), sha256: found.digest };
            let fetched: Vec<_> = match source.records_of(&as_it_is).first() {
                Some(record) => record.direct_helpers().collect(),
                // Nothing records what it fetches now, so it is taken to fetch what it did.
                None => self.records.iter().take(1).flat_map(Pinned::helpers).collect(),
            };
            for content in fetched {
                add(&mut helpers, content, &fetcher, is_certain);
            }
        }
        self.helpers = helpers;
    }

    /// A script fetches a helper from its plain key, and may use the node's role for that.
    ///
    /// That key is in the script's own folder, unless one of the `downloads` that it names in full says otherwise.
    fn request_for(&self, helper: &Content, source: &Source, downloads: &[Location]) -> Request {
        let own = source.folder.join(&helper.key);
        let ending = format!("/{}", helper.key);
        let named: Vec<_> = downloads.iter().filter(|location| location.to_string().ends_with(&ending)).collect();
        if let Some(&elsewhere) = named.first()
            && named.iter().all(|location| location.object() != Some(&own))
        {
            return Request::current(elsewhere.clone());
        }
        let is_https = self.request.as_ref().is_some_and(|request| request.reader != Reader::Caller);
        Request::current(if is_https { Location::S3Https(own) } else { Location::S3(own) })
    }

    /// Whether a manifest says what it fetches. A body that lists no helper may be older than such records.
    pub fn has_recorded_helpers(&self) -> bool {
        self.records.iter().any(|record| record.script().is_some() || !record.helpers().is_empty())
    }

    /// Whether the action, its script or one of its helpers has this name, key, URL or digest, or may have.
    pub fn uses(&self, wanted: &str, objects: &Objects) -> bool {
        let is_file =
            |url: &str| url == wanted || url.ends_with(&format!("/{wanted}")) || *Name::of_file(url) == *wanted;
        let is_digest =
            |digest: Digest| wanted.len() >= SHORTEST_DIGEST && digest.to_string().starts_with(&wanted.to_lowercase());
        let is_wanted = |content: &Content| {
            is_digest(content.sha256)
                || self.source.is_some_and(|it| is_file(&it.folder.join(&content.key).to_string()))
        };
        let is_recorded = self.records.iter().any(|record| {
            record.script().is_some_and(|script| *script.name == *wanted)
                || is_wanted(&record.content())
                || record.helpers().iter().any(is_wanted)
        });
        let is_fetched = |helper: &Helper| is_wanted(&helper.content) || is_file(&helper.request.location.to_string());

        // Without a script's record, its text is searched for the file's name. One that is unread may have it.
        let found = self.found(objects);
        let file = format!("/{}", file_name(wanted));
        let is_in_text = self.records.iter().all(|record| record.script().is_none())
            && found.is_none_or(|found| String::from_utf8_lossy(&found.bytes).contains(&file));
        let digests = [self.checksum(), self.content.as_ref().map(|it| it.sha256), found.map(|found| found.digest)];
        is_recorded
            || self.helpers.iter().any(is_fetched)
            || is_in_text
            || self.action.name == wanted
            || is_file(&self.action.location)
            || digests.into_iter().flatten().any(is_digest)
    }

    /// What else must be read for it, once its script is known.
    pub fn further_requests(&self) -> Vec<Request> {
        self.helpers.iter().map(|helper| helper.request.clone()).chain(self.newest_at_plain_key()).collect()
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

    /// The request for the current object, if the action is pinned to one version of a key that is overwritten.
    pub fn newest_at_plain_key(&self) -> Option<Request> {
        let request = self.request.as_ref()?;
        let is_plain = Content::at(request.location.object()?).is_none();
        (is_plain && request.version_id.is_some()).then(|| Request { version_id: None, ..request.clone() })
    }
}
