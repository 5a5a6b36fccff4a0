//! Which obsolete keys may go: the rule `obsolete-key-in-use`, as far as it takes the destination to tell.

use std::collections::HashSet;

use super::bundle::{Bundle, Phase};
use super::history::History;
use super::object_ref::ObjectRef;
use super::progress;
use super::remote::{ObjectState, RemoteState};
use crate::limits;
use crate::model::{Content, Finding, Rule, Severity, file_name};
use crate::problem::Problem;
use crate::store::ReadOptions;

#[derive(Default)]
pub struct Deletions {
    /// The objects to delete, all of which exist.
    pub targets: Vec<ObjectRef>,
    pub findings: Vec<Finding>,
    /// Each object that is deleted on the user's word, with the earlier script that fetches it.
    pub in_use: Vec<(ObjectRef, Content)>,
}

impl Deletions {
    /// With `delete_in_use`, a key goes even if an earlier script fetches it. One that a release fetches never does.
    pub async fn plan(
        bundle: &Bundle<'_>,
        remote: &RemoteState,
        history: &History,
        delete_in_use: bool,
    ) -> Result<Self, Problem> {
        let mut deletions = Self::default();
        let written: HashSet<_> = bundle.objects.iter().map(|object| object.target.url()).collect();
        let lookups = bundle.obsolete.iter().map(async |(obsolete, _)| {
            let is_present = ObjectState::is_present(obsolete).await?;
            Ok::<_, Problem>((is_present, ObjectState::is_present(&obsolete.companion()).await?))
        });
        let presence = progress::try_all("Looking for obsolete keys", lookups).await?;

        for ((obsolete, site), (is_present, has_companion)) in bundle.obsolete.iter().zip(presence) {
            let url = obsolete.url();
            if let Some(usage) = lasting_use(obsolete, bundle, remote) {
                let (message, help) = (format!("{url} is obsolete, but {usage}"), "take it out of `obsolete_keys`");
                deletions.findings.push(Finding::new(Rule::ObsoleteKeyInUse, site, message, help).blocking());
                continue;
            }
            // It is being copied here for a script that a template pins.
            if written.contains(&url) {
                continue;
            }
            let user = if is_present { earlier_user(obsolete, bundle, remote, history).await? } else { None };
            match user {
                Some(script) if delete_in_use => deletions.in_use.push((obsolete.clone(), script)),
                Some(script) => {
                    let message = format!("{url} is obsolete, and is kept, since {} fetches it", describe(&script));
                    let help = format!(
                        "update the groups that `pcs-lifecycle status --uses {}` lists, then publish with \
                         --delete-in-use",
                        file_name(&obsolete.key)
                    );
                    let finding = Finding::new(Rule::ObsoleteKeyInUse, site, message, help).severity(Severity::Warning);
                    deletions.findings.push(finding.note("deployed stacks may still be pinned to that script"));
                    continue;
                }
                None => {}
            }
            if is_present {
                deletions.targets.push(obsolete.clone());
            }
            if has_companion && !written.contains(&obsolete.companion().url()) {
                deletions.targets.push(obsolete.companion());
            }
        }
        // A companion may be listed as obsolete beside its script.
        let mut seen = HashSet::new();
        deletions.targets.retain(|target| seen.insert(target.url()));
        Ok(deletions)
    }
}

/// As in "the earlier setup.sh (0123456789ab)".
pub fn describe(script: &Content) -> String {
    format!("the earlier {} ({})", file_name(&script.key), script.sha256.short())
}

/// Says what needs an obsolete object for good, if anything does.
fn lasting_use(obsolete: &ObjectRef, bundle: &Bundle, remote: &RemoteState) -> Option<String> {
    let url = obsolete.url();
    for (version, release) in &remote.released {
        for (helper, script) in release.helpers() {
            if bundle.destination.url(&helper.key) == url {
                return Some(format!("`{script}` of release {version} fetches it"));
            }
        }
    }
    let mut companions = bundle.objects.iter().filter(|object| object.phase == Phase::Companions);
    let is_companion = companions.any(|object| object.target.key == obsolete.key && object.target.url() == url);
    is_companion.then(|| "it is the companion of a script that is published".into())
}

/// A script or body of an earlier publish that fetches an obsolete object.
///
/// A manifest records only the helpers in the project's folder, and a body cannot state those that its text does not
/// reveal. So for a body, a script with no record or a key elsewhere, it is enough that the text has the file's name.
async fn earlier_user(
    obsolete: &ObjectRef,
    bundle: &Bundle<'_>,
    remote: &RemoteState,
    history: &History,
) -> Result<Option<Content>, Problem> {
    let url = obsolete.url();
    let mut recorded = HashSet::new();
    for record in history.superseded.iter().rev() {
        if record.helpers().iter().any(|helper| bundle.destination.url(&helper.key) == url) {
            return Ok(Some(record.content()));
        }
        recorded.extend(record.script().map(|script| script.content().content_key()));
    }
    let released = remote.released.values().flat_map(|release| &release.scripts);
    recorded.extend(released.map(|script| script.content().content_key()));
    if !url.starts_with(&bundle.destination.url("")) {
        recorded.clear();
    }

    let current = bundle.manifest.iter().flat_map(|manifest| manifest.published.pinned());
    recorded.extend(current.map(|content| content.content_key()));
    let name = file_name(&obsolete.key);
    let is_candidate = |content: &Content| !recorded.contains(&content.content_key()) && *content.key != *name;
    let reads = remote.contents().filter(is_candidate).map(async |content| {
        let state = remote.read_with_deleted(&content.content_key(), ReadOptions::whole(limits::SCRIPT_BYTES)).await?;
        let has_name = state.found().is_some_and(|found| String::from_utf8_lossy(&found.bytes).contains(name));
        Ok::<_, Problem>(has_name.then_some(content))
    });
    Ok(progress::try_all("Reading earlier scripts", reads).await?.into_iter().flatten().next())
}
