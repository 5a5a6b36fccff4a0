//! Which pins a plan would move. A node group that uses one drains at its stack's next update.

use std::collections::{HashMap, HashSet};

use super::bundle::{Bundle, Phase};
use super::plan::Step;
use super::survey::Survey;

pub fn moved(bundle: &Bundle, survey: &Survey, steps: &[Step]) -> Vec<String> {
    let Some((new, old)) = bundle.manifest.as_ref().zip(survey.previous.as_ref()) else { return Vec::new() };
    let by_key: HashMap<_, _> = old.scripts.iter().map(|script| (&script.key, script)).collect();
    let by_name: HashMap<_, _> = old.scripts.iter().map(|script| (&script.name, script)).collect();
    let uploads = steps.iter().filter(|step| step.item.phase == Phase::Content && step.writes());
    let uploaded: HashSet<_> = uploads.map(|step| &step.item.spot.key).collect();
    let moved = new.published.scripts.iter().filter_map(|script| {
        let before = by_key.get(&script.key).or_else(|| by_name.get(&script.name))?;
        let key = script.content().content_key();
        let why = if before.sha256 != script.sha256 {
            format!("{} -> {}", before.sha256.short(), script.sha256.short())
        } else if before.content().content_key() != key {
            "its file has another name".into()
        } else if uploaded.contains(&key) && bundle.home.bucket().is_some() {
            let unseen = if survey.sees_deleted() { "" } else { "; allow s3:ListBucketVersions to keep the old one" };
            format!("its content key is written again, with a new version id if the bucket keeps versions{unseen}")
        } else {
            return None;
        };
        Some(format!("{}: {why}", script.name))
    });
    moved.collect()
}
