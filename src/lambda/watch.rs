//! The watch: verifies published folders and deployed node groups, so that their owner hears of a lost script before
//! a node does.

use std::collections::HashSet;
use std::time::Duration;

use futures::future::join_all;
use serde::Serialize;

use super::guard::guarded;
use super::kind::Trigger;
use super::setup::{Setup, WATCH};
use crate::model::{Finding, Folder, Report, Rule, Severity};
use crate::problem::Problem;
use crate::template::Span;
use crate::{pcs, publish, status, store};

/// The function's reply to a watch event.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Watched {
    /// How many folders were verified: all, or none if the event was about something else.
    pub sources: usize,
    /// How many node groups were read, if they are watched and the event called for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_groups: Option<usize>,
    pub objects: usize,
    /// How many objects are missing, changed or could not be read. A node group that was not read counts as one.
    pub broken_objects: usize,
}

/// Verifies all that is watched, if the event concerns any of it.
///
/// All of it shares one metric, so the count for one folder alone could clear an alarm about another.
pub async fn run(setup: &Setup, trigger: &Trigger, time: Duration) -> (Watched, Report) {
    let sources = setup.watched();
    let mut report = Report::default();
    // A node group may depend on any object.
    if !setup.watches_node_groups && !sources.iter().any(|source| concerns(trigger, source)) {
        return (Watched::default(), report);
    }
    let folders = join_all(sources.iter().map(|source| watch_source(setup, source, time)));
    let (folders, fleet) = futures::join!(folders, watch_node_groups(setup, time));
    // A listing that failed is only a note for `verify`, but the watch must not call such a folder sound.
    let unlisted =
        folders.iter().flat_map(|folder| &folder.findings).filter(|it| it.rule == Rule::UnverifiedScript).count();
    let (node_groups, fleet) = fleet.unzip();
    for part in folders.into_iter().chain(fleet) {
        report.merge(part);
    }
    let errors = report.findings.iter().filter(|finding| finding.severity == Severity::Error);
    let broken = errors.map(|finding| finding.site.span.file_name()).collect::<HashSet<_>>().len();
    (
        Watched { sources: sources.len(), node_groups, objects: report.objects, broken_objects: broken + unlisted },
        report,
    )
}

/// A schedule concerns every source. So does any event if the source is mistyped, so that this is reported.
fn concerns(trigger: &Trigger, source: &str) -> bool {
    match (trigger, Folder::parse(source)) {
        (Trigger::Changed(objects), Ok(folder)) => objects.iter().any(|object| folder.relative(object).is_some()),
        _ => true,
    }
}

async fn watch_source(setup: &Setup, source: &str, time: Duration) -> Report {
    let folder = match Folder::parse(source) {
        Ok(folder) => folder,
        Err(reason) => {
            return not_verified(Rule::UnresolvedSource, source, &format!("it {reason}"), format!("correct {WATCH}"));
        }
    };
    let verify = async {
        match setup.sample_engine() {
            Some(Ok(engine)) => crate::engine::check_manifest(&engine, &[]).await.report,
            Some(Err(report)) => report,
            None => publish::verify(&setup.object_store(folder)).await,
        }
    };
    guarded(time, verify).await.unwrap_or_else(|finding| {
        let help = format!("run `pcs-lifecycle verify {source}`, and check that the function can reach S3");
        not_verified(Rule::UnreadableObject, source, &finding.message, help)
    })
}

/// How many node groups were read, and what `status` would find. `None` unless they are watched.
async fn watch_node_groups(setup: &Setup, time: Duration) -> Option<(usize, Report)> {
    if !setup.watches_node_groups {
        return None;
    }
    let check = async {
        let fleet = pcs::read(&store::lambda_sdk_config("PCS"), &[]).await?;
        let status = status::check(fleet, &*setup.store, &setup.store, None).await;
        Ok((status.groups, status.report))
    };
    let Problem { cause, remedy } = match guarded(time, check).await {
        Ok(Ok(found)) => return Some(found),
        Ok(Err(problem)) => problem,
        Err(finding) => {
            Problem::new(finding.message, "run `pcs-lifecycle status`, and check that the function can reach PCS")
        }
    };
    Some((0, not_verified(Rule::UnreadableObject, "the fleet", &cause, remedy)))
}

/// A report that counts as one broken object.
fn not_verified(rule: Rule, what: &str, cause: &str, help: String) -> Report {
    Report::of(vec![Finding::new(rule, Span::whole(what), format!("{what} was not verified: {cause}"), help)])
}
