//! One deployed action: what its nodes fetch, and what came of fetching the same.

use std::rc::Rc;

use super::Row;
use super::objects::Objects;
use super::source::{Source, Sources};
use crate::limits;
use crate::model::{
    Content, Digest, Family, Fetched, Finding, Key, Location, Name, OnError, Principal, PublishedScript, Reader,
    Report, Request, Rule, S3Host, Severity, StoreError, Unchecked, file_name,
};
use crate::pcs::{DeployedAction, DeployedGroup};
use crate::template::Span;

/// A shorter start of a digest could be a word.
const SHORTEST_DIGEST: usize = 6;

/// How an action stands, from the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Current,
    Behind,
    Unpinned,
    /// This run could not read what it depends on, though a node may.
    Unknown,
    Broken,
}

impl State {
    pub fn word(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::Behind => "behind",
            Self::Unpinned => "unpinned",
            Self::Unknown => "unknown",
            Self::Broken => "broken",
        }
    }
}

pub struct CheckedAction<'a> {
    group: &'a DeployedGroup,
    action: &'a DeployedAction,
    /// What a node asks for. `None` if the location cannot be parsed.
    pub request: Option<Request>,
    source: Option<&'a Source>,
    /// The file and the bytes that it runs, or should. The key is relative to the source.
    content: Option<Content>,
    script: Option<&'a Rc<PublishedScript>>,
    /// What its script fetches, as far as that has been followed.
    helpers: Vec<&'a Content>,
}

/// What judging an action has found so far.
struct Verdict {
    state: State,
    report: Report,
}

impl<'a> CheckedAction<'a> {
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

    /// Whether the action, its script or one of its helpers has this name or digest.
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
                    || self.helpers.iter().any(|helper| is_file(&helper.key) || is_digest(helper.sha256))
            }
            // Nothing records its helpers, so its text is searched for a file of that name.
            None => {
                let text = found.map(|found| String::from_utf8_lossy(&found.bytes)).unwrap_or_default();
                text.contains(&format!("/{}", file_name(wanted)))
            }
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

    pub fn judge(&self, objects: &Objects) -> (Row, Report) {
        let mut verdict = Verdict { state: State::Current, report: Report::default() };
        self.check_script(objects, &mut verdict);
        self.check_helpers(objects, &mut verdict);
        let row = Row {
            cluster: self.group.cluster.clone(),
            group: self.group.name.clone(),
            name: self.action.name.clone(),
            location: self.action.location.clone(),
            source: self.source.map(|source| source.folder.to_string()),
            releases: self
                .source
                .zip(self.content.as_ref())
                .map(|(it, content)| it.releases_with(content))
                .unwrap_or_default(),
            state: verdict.state,
        };
        (row, verdict.report)
    }

    fn check_script(&self, objects: &Objects, verdict: &mut Verdict) {
        let (name, location) = (&self.action.name, &self.action.location);
        let site = Span::whole(location);
        let Some((request, answer)) = self.request.as_ref().and_then(|request| Some((request, objects.get(request)?)))
        else {
            let message = format!("the location of `{name}` is not one that this tool can read");
            return self.add(
                verdict,
                State::Unknown,
                Finding::new(Rule::UnverifiedScript, site, message, "check it by hand"),
            );
        };
        if matches!(&request.reader, Reader::Node(host) if !host.has_certificate()) {
            let message =
                format!("the host of `{name}` has a bucket with a dot in it, which S3's certificate does not cover");
            return self.add(
                verdict,
                State::Broken,
                Finding::new(Rule::NodeCannotRead, site, message, S3Host::PATH_STYLE),
            );
        }
        let version = request.version_id.as_ref().map(|id| format!("version {id} of ")).unwrap_or_default();
        let what = format!("{version}the script of `{name}`");
        let found = match answer {
            Ok(found) if found.size > limits::SCRIPT_BYTES => {
                return self.add_unread(verdict, &what, request, &StoreError::TooLarge);
            }
            Ok(found) => found,
            Err(error) => return self.add_unread(verdict, &what, request, error),
        };

        let by_key = request.location.object().and_then(Content::at).map(|(_, content)| content.sha256);
        let starts = format!("{what} at {location} has the SHA-256 {}", found.digest.short());
        if let Some(digest) = by_key.filter(|digest| *digest != found.digest) {
            let message = format!("{starts}, and its key says {}", digest.short());
            let help = "find out who overwrote it, then publish the revision that had it";
            self.add(verdict, State::Broken, Finding::new(Rule::StaleObject, site, message, help));
        } else if let Some(checksum) = &self.action.checksum
            && self.checksum() != Some(found.digest)
        {
            let message = format!("{starts}, and the group's `Checksum` is {checksum}");
            let help = "put the old bytes back, or update the group";
            self.add(verdict, State::Broken, Finding::new(Rule::WrongPin, site, message, help));
        } else if by_key.is_none() && self.action.checksum.is_none() && request.version_id.is_none() {
            verdict.state = State::Unpinned;
        } else {
            self.check_age(found, by_key.is_some(), objects, verdict);
        }
    }

    /// Tells whether a pin that works is to the newest bytes.
    fn check_age(&self, found: &Fetched, is_by_content: bool, objects: &Objects, verdict: &mut Verdict) {
        let what = format!("whether `{}` is behind", self.action.name);
        if let Some(answer) = self.newest_at_plain_key().and_then(|request| objects.get(&request)) {
            match answer {
                Ok(newest) if newest.digest == found.digest => {}
                Ok(_) | Err(StoreError::Missing) => verdict.state = State::Behind,
                Err(_) => verdict.cannot_tell(what, "its newest version could not be read"),
            }
            return;
        }
        let (true, Some(source), Some(content)) = (is_by_content, self.source, &self.content) else { return };
        match source.latest() {
            Some(latest) if latest.pins(content) => {}
            Some(_) => verdict.state = State::Behind,
            None => verdict.cannot_tell(what, "its source's manifest could not be read"),
        }
        let Some(version_id) = &self.action.version_id else { return };
        match source.is_current_version(content, version_id) {
            Some(true) => {}
            Some(false) => {
                let message =
                    format!("`{}` is pinned to version {version_id}, which is no longer current", self.action.name);
                let help =
                    "publish, which brings back a key that was deleted; if the key was written again, update the stack";
                let finding = Finding::new(Rule::FragilePin, Span::whole(&self.action.location), message, help);
                self.add(verdict, State::Behind, finding.note("a lifecycle rule can expire an old version"));
            }
            None => {
                let what = format!("whether the pinned versions in {} can expire", source.folder);
                verdict.report.unchecked.push(Unchecked::new(
                    what,
                    "that takes s3:ListBucketVersions",
                    &[Family::Bucket],
                ));
            }
        }
    }

    fn check_helpers(&self, objects: &Objects, verdict: &mut Verdict) {
        let what = format!("what `{}` fetches", self.action.name);
        if self.script.is_none() {
            verdict.report.unchecked.push(Unchecked::new(&what, "no manifest lists its helpers", &[Family::Bucket]));
        }
        for (request, helper) in self.helpers() {
            match objects.get(&request) {
                Some(Ok(found)) if found.digest != helper.sha256 => {
                    let message = format!("{what} at {} has changed since the script was published", request.location);
                    let (site, help) =
                        (Span::whole(&request.location.to_string()), "check that the two still work together");
                    self.add(verdict, State::Current, Finding::new(Rule::ChangedHelper, site, message, help));
                }
                Some(Err(StoreError::TooLarge)) => verdict.cannot_tell(what.clone(), "it is too large to be read"),
                Some(Err(error)) => self.add_unread(verdict, &what, &request, error),
                Some(Ok(_)) | None => {}
            }
        }
    }

    /// Adds the finding for an object that could not be read. What stops this run's credentials may not stop a node.
    fn add_unread(&self, verdict: &mut Verdict, what: &str, request: &Request, error: &StoreError) {
        let site = Span::whole(&request.location.to_string()).into();
        let mut finding = error.to_finding(what, &request.location, &site);
        let is_on_the_web = request.location.object().is_none();
        let state = match error {
            StoreError::Denied { to: Principal::Anonymous, .. } if request.reader != Reader::Caller => {
                finding.rule = Rule::NodeCannotRead;
                finding.help = "use s3://, which a node reads with its role, or let anyone read the object".into();
                State::Broken
            }
            StoreError::Denied { .. } if is_on_the_web => State::Broken,
            StoreError::Denied { .. } | StoreError::Unreachable(_) | StoreError::NotContacted => State::Unknown,
            StoreError::Missing if request.version_id.is_some() => {
                finding.help = "publish, then update the group's stack: no upload can bring a version id back".into();
                State::Broken
            }
            _ => State::Broken,
        };
        self.add(verdict, state, finding);
    }

    fn add(&self, verdict: &mut Verdict, state: State, mut finding: Finding) {
        if state == State::Broken {
            finding = finding.severity(Severity::Error).note(OnError::consequence(self.action.on_error));
        } else if state == State::Unknown {
            let what = format!("`{}` of {}", self.action.name, self.group_path());
            finding = finding.not_checked(Unchecked::new(what, "it could not be read from here", &[Family::Bucket]));
        }
        finding.action = Some(self.action.name.as_str().into());
        verdict.state = verdict.state.max(state);
        verdict.report.merge(Report::of(vec![finding.in_group(&self.group_path().into())]));
    }

    fn group_path(&self) -> String {
        format!("{}/{}", self.group.cluster, self.group.name)
    }

    fn checksum(&self) -> Option<Digest> {
        Digest::parse(self.action.checksum.as_ref()?)
    }

    fn found<'b>(&self, objects: &'b Objects) -> Option<&'b Fetched> {
        objects.get(self.request.as_ref()?)?.as_ref().ok()
    }

    fn helpers(&self) -> Vec<(Request, &Content)> {
        self.helpers.iter().filter_map(|helper| Some((self.request_for(helper)?, *helper))).collect()
    }

    /// A script fetches a helper from its plain key, and may use the node's role for that.
    fn request_for(&self, helper: &Content) -> Option<Request> {
        let object = self.source?.folder.join(&helper.key);
        let is_https = self.request.as_ref()?.reader != Reader::Caller;
        Some(Request::current(if is_https { Location::S3Https(object) } else { Location::S3(object) }))
    }

    /// The request for the current object, if the action is pinned to one version of a key that is overwritten.
    fn newest_at_plain_key(&self) -> Option<Request> {
        let request = self.request.as_ref()?;
        let is_plain = Content::at(request.location.object()?).is_none();
        (is_plain && request.version_id.is_some()).then(|| Request { version_id: None, ..request.clone() })
    }
}

impl Verdict {
    fn cannot_tell(&mut self, what: String, why: &str) {
        self.state = self.state.max(State::Unknown);
        self.report.unchecked.push(Unchecked::new(what, why, &[Family::Bucket]));
    }
}
