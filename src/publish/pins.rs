//! Which pins a plan would move. A node group that uses one drains at its stack's next update.

use std::collections::{HashMap, HashSet};

use super::bundle::{Bundle, Phase};
use super::remote::RemoteState;
use super::step::Step;

/// A line for each script whose pin would move, with the reason.
pub fn moved(bundle: &Bundle, remote: &RemoteState, steps: &[Step]) -> Vec<String> {
    let (Some(new), Some(old)) = (&bundle.manifest, &remote.previous) else { return Vec::new() };
    let old_by_key: HashMap<_, _> = old.scripts.iter().map(|script| (&script.key, script)).collect();
    let old_by_name: HashMap<_, _> = old.scripts.iter().map(|script| (&script.name, script)).collect();
    let uploads = steps.iter().filter(|step| step.object.phase == Phase::Content && step.writes());
    let uploaded: HashSet<_> = uploads.map(|step| &step.object.target.key).collect();

    let mut lines = Vec::new();
    for script in &new.published.scripts {
        let Some(before) = old_by_key.get(&script.key).or_else(|| old_by_name.get(&script.name)) else { continue };
        let key = script.content().content_key();
        let reason = if before.sha256 != script.sha256 {
            format!("{} -> {}", before.sha256.short(), script.sha256.short())
        } else if before.content().content_key() != key {
            "its file has another name".into()
        } else if uploaded.contains(&key) && bundle.destination.bucket().is_some() {
            let hint = if remote.sees_deleted() { "" } else { "; allow s3:ListBucketVersions to keep the old one" };
            format!("its content key is written again, with a new version id if the bucket keeps versions{hint}")
        } else {
            continue;
        };
        lines.push(format!("{}: {reason}", script.name));
    }
    lines
}
