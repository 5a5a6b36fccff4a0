//! Fetches the script and the helpers of each deployed action as its nodes would, and says how each action stands.
//!
//! However many groups share an object, it is read once.

mod action;
mod objects;
mod output;
mod source;
mod verdict;

use std::rc::Rc;

pub use verdict::State;

use crate::model::{Family, Report, Unchecked};
use crate::pcs::Fleet;
use crate::store::{S3, Store};
use action::Lookup;
use objects::Objects;
use source::Sources;

pub struct FleetStatus {
    pub region: String,
    pub clusters: usize,
    pub groups: usize,
    pub rows: Vec<Row>,
    pub report: Report,
}

/// One action of one node group.
pub struct Row {
    pub cluster: String,
    pub group: String,
    pub name: String,
    pub location: String,
    /// The published folder that it is in, if any.
    pub source: Option<String>,
    /// The releases that have its script, oldest first.
    pub releases: Vec<String>,
    pub state: State,
}

impl Row {
    fn new(Lookup { group, action, source, content, .. }: &Lookup, state: State) -> Self {
        let releases = match (source, content) {
            (Some(source), Some(content)) => source.releases_with(content),
            _ => Vec::new(),
        };
        Self {
            cluster: group.cluster.clone(),
            group: group.name.clone(),
            name: action.name.clone(),
            location: action.location.clone(),
            source: source.map(|source| source.folder.to_string()),
            releases,
            state,
        }
    }
}

/// Checks every action of a fleet, or only those that `uses` a script or helper with this name or digest.
pub async fn check(fleet: Fleet, store: &dyn Store, s3: &Rc<S3>, uses: Option<&str>) -> FleetStatus {
    let groups = fleet.groups.iter();
    let mut actions: Vec<_> =
        groups.flat_map(|group| group.actions.iter().map(move |action| Lookup::new(group, action))).collect();
    let mut objects = Objects::new(store, uses.is_some());
    let scripts = actions.iter().filter_map(|action| action.request.clone());
    let locations = actions.iter().filter_map(|action| Some(&action.request.as_ref()?.location));
    let (sources, ()) = futures::join!(Sources::read(s3, locations), objects.read(scripts));

    for action in &mut actions {
        action.look_up(&sources, &objects);
    }
    // Each round reads the helpers of those that the last one has read.
    loop {
        for action in &mut actions {
            action.follow_helpers(&objects);
        }
        let count = objects.count();
        objects.read(actions.iter().flat_map(Lookup::further_requests)).await;
        if objects.count() == count {
            break;
        }
    }

    let (mut rows, mut report) = (Vec::new(), Report::of(fleet.findings));
    for action in &actions {
        if let Some(wanted) = uses
            && !action.uses(wanted, &objects)
        {
            if !action.has_recorded_helpers() {
                let what = format!("whether `{}` fetches {wanted} through another file", action.action.name);
                report.unchecked.push(Unchecked::new(what, "no manifest lists its helpers", &[Family::Bucket]));
            }
            continue;
        }
        let (state, found) = verdict::judge(action, &objects);
        rows.push(Row::new(action, state));
        report.merge(found);
    }
    report.merge(Report::of(sources.into_findings()));
    report.merge(Report { actions: rows.len(), objects: objects.count(), bucket_checked: true, ..Report::default() });
    report.sort_and_dedup();
    FleetStatus { region: fleet.region, clusters: fleet.clusters, groups: fleet.groups.len(), rows, report }
}
