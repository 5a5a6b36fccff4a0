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

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Watched {
    /// How many folders were verified: all, or none if the event was about something else.
    pub sources: usize,
    pub objects: usize,
    /// Missing, changed or not read.
    pub broken_objects: usize,
}

/// A change in one folder has all of them verified. A count of one alone could clear an alarm about another.
pub async fn run(setup: &Setup, trigger: &Trigger, time: Duration) -> (Watched, Report) {
    let sources = setup.watched();
    let is_concerned = |source: &&str| match (trigger, Folder::parse(source)) {
        (Trigger::Changed(objects), Ok(folder)) => objects.iter().any(|object| folder.relative(object).is_some()),
        _ => true,
    };
    let (mut watched, mut report) = (Watched::default(), Report::default());
    if sources.iter().any(is_concerned) {
        for verified in join_all(sources.iter().map(|source| watch(setup, source, time))).await {
            watched.sources += 1;
            watched.objects += verified.report.objects;
            watched.broken_objects += verified.broken;
            report.merge(verified.report);
        }
    }
    (watched, report)
}

/// A folder that could not be verified counts as one broken object.
async fn watch(setup: &Setup, source: &str, time: Duration) -> Verified {
    let failed = |rule, cause: &str, help: String| {
        let finding = Finding::new(rule, Span::whole(source), format!("{source} was not verified: {cause}"), help);
        Verified { report: Report::of(vec![finding]), broken: 1 }
    };
    match Folder::parse(source) {
        Ok(folder) => guarded(time, verify(setup, folder)).await.unwrap_or_else(|fault| {
            let help = format!("run `pcs-lifecycle verify {source}`, and check that the function can reach S3");
            failed(Rule::UnreadableObject, &fault.message, help)
        }),
        Err(fault) => failed(Rule::UnresolvedSource, &format!("it {fault}"), format!("correct {WATCH}")),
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
    let Verified { report, broken } = publish::verify(&setup.shelf(folder)).await;
    let unseen = report.findings.iter().filter(|finding| finding.rule == Rule::UnverifiedScript).count();
    Verified { report, broken: broken + unseen }
}
