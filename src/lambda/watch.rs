//! The watch: verifies published folders, so that their owner hears of a lost script before a node does.

use std::time::Duration;

use futures::future::join_all;
use serde::Serialize;

use super::guard::guarded;
use super::kind::Trigger;
use super::setup::{Setup, WATCH};
use crate::model::{Finding, Folder, Report, Rule, Severity};
use crate::publish::{self, Verified};
use crate::template::Span;

/// The function's reply to a watch event.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Watched {
    /// How many folders were verified: all, or none if the event was about something else.
    pub sources: usize,
    pub objects: usize,
    /// How many objects are missing, changed or could not be read.
    pub broken_objects: usize,
}

/// Verifies every watched folder, if the event concerns any of them.
///
/// All folders share one metric, so the count for one folder alone could clear an alarm about another.
pub async fn run(setup: &Setup, trigger: &Trigger, time: Duration) -> (Watched, Report) {
    let sources = setup.watched();
    let (mut watched, mut report) = (Watched::default(), Report::default());
    if sources.iter().any(|source| concerns(trigger, source)) {
        for verified in join_all(sources.iter().map(|source| watch(setup, source, time))).await {
            watched.sources += 1;
            watched.objects += verified.report.objects;
            watched.broken_objects += verified.broken;
            report.merge(verified.report);
        }
    }
    (watched, report)
}

/// A schedule concerns every source. So does any event if the source is mistyped, so that this is reported.
fn concerns(trigger: &Trigger, source: &str) -> bool {
    match (trigger, Folder::parse(source)) {
        (Trigger::Changed(objects), Ok(folder)) => objects.iter().any(|object| folder.relative(object).is_some()),
        _ => true,
    }
}

/// Verifies one source within `time`. One that could not be verified counts as one broken object.
async fn watch(setup: &Setup, source: &str, time: Duration) -> Verified {
    let failed = |rule, cause: &str, help: String| {
        let finding = Finding::new(rule, Span::whole(source), format!("{source} was not verified: {cause}"), help);
        Verified { report: Report::of(vec![finding]), broken: 1 }
    };
    let folder = match Folder::parse(source) {
        Ok(folder) => folder,
        Err(reason) => return failed(Rule::UnresolvedSource, &format!("it {reason}"), format!("correct {WATCH}")),
    };
    match guarded(time, verify(setup, folder)).await {
        Ok(verified) => verified,
        Err(finding) => {
            let help = format!("run `pcs-lifecycle verify {source}`, and check that the function can reach S3");
            failed(Rule::UnreadableObject, &finding.message, help)
        }
    }
}

async fn verify(setup: &Setup, folder: Folder) -> Verified {
    if let Some(engine) = setup.sample_engine() {
        let report = match engine {
            Ok(engine) => crate::engine::check_manifest(&engine, &[]).await.report,
            Err(report) => report,
        };
        return Verified { broken: report.count(Severity::Error), report };
    }
    let Verified { report, broken } = publish::verify(&setup.object_store(folder)).await;
    // A listing that failed is only a note for `verify`, but the watch must not call such a folder sound.
    let unseen = report.findings.iter().filter(|finding| finding.rule == Rule::UnverifiedScript).count();
    Verified { report, broken: broken + unseen }
}
