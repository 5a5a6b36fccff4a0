//! Faults that people have met, each seeded in the acceptance project, and the false alarms that must stay silent.

mod acceptance;
mod false_alarms;
mod in_projects;
mod in_templates;

use crate::support::cli::Run;
use crate::support::minio::{Bucket, Minio};
use crate::support::project::Project;
use crate::support::stub::{Answer, Stub};

const SHORTHAND: &str = "shorthand.yaml";
const NATIVE: &str = "native.yaml";
const PARENT: &str = "parent.yaml";
const MANIFEST: &str = "publish-manifest.yml";

const CHECK_ALL: &str = "check";
const CHECK_SHORTHAND: &str = "check shorthand.yaml";
const CHECK_NATIVE: &str = "check native.yaml";
const CHECK_PARENT: &str = "check parent.yaml";

const DIRECTORY_SCRIPT: &str = "scripts/setup-directory.sh";
const GUARD_SCRIPT: &str = "scripts/needrestart-guard.sh";

/// The rule that must fire, or several with `|` between them; the commands that must each say so; the edits.
struct Case(&'static str, &'static [&'static str], &'static [Edit]);

/// In place of a rule: there must be no error and no warning.
const SILENCE: &str = "";

#[derive(Debug)]
enum Edit {
    /// In a file, old text and new.
    In(&'static str, &'static str, &'static str),
    /// The same in both the shorthand and the native template.
    InBoth(&'static str, &'static str),
    Append(&'static str, &'static str),
    /// Appends this many copies, with `#` replaced by the number of each.
    Repeat(&'static str, usize, &'static str),
    Write(&'static str, &'static str),
    Publish,
    /// These three act on each object whose key ends with this name.
    DeleteObjects(&'static str),
    OverwriteObjects(&'static str),
    DenyObjects(&'static str),
}

struct Cloud<'a> {
    bucket: Bucket<'a>,
    stub: Stub,
}

impl Edit {
    fn apply(&self, project: &Project, cloud: Option<&Cloud>) {
        let bucket = || &cloud.unwrap().bucket;
        let objects = |name| bucket().list("").into_iter().filter(move |key| key.ends_with(name));
        match *self {
            Self::In(file, old, new) => drop(project.edit(file, old, new)),
            Self::InBoth(old, new) => drop(project.edit(SHORTHAND, old, new).edit(NATIVE, old, new)),
            Self::Append(file, text) => drop(project.write(file, project.read(file) + text)),
            Self::Repeat(file, count, text) => {
                let copies: String = (0..count).map(|number| text.replace('#', &number.to_string())).collect();
                project.write(file, project.read(file) + &copies);
            }
            Self::Write(file, text) => drop(project.write(file, text)),
            Self::Publish => drop(project.cli("publish").endpoint(&bucket().endpoint()).run().exits(0)),
            Self::DeleteObjects(name) => objects(name).for_each(|key| bucket().delete(&key)),
            Self::OverwriteObjects(name) => objects(name).for_each(|key| drop(bucket().put(&key, "#!/bin/sh\n"))),
            Self::DenyObjects(name) => cloud.unwrap().stub.answer(name, Answer::error(403, "AccessDenied")),
        }
    }
}

impl Case {
    /// Nothing, if it needs MinIO and that is not installed.
    fn runs(&self) -> Vec<Run> {
        let Self(_, commands, edits) = self;
        let project = Project::acceptance();
        let mut cloud = None;
        if commands.iter().any(|command| command.contains("--online") || command.starts_with("publish")) {
            let Some(minio) = Minio::shared() else { return Vec::new() };
            let bucket = minio.versioned();
            project.use_bucket(&bucket.name);
            cloud = Some(Cloud { bucket, stub: Stub::before(minio) });
        }
        edits.iter().for_each(|edit| edit.apply(&project, cloud.as_ref()));
        let run = |command: &&str| match &cloud {
            Some(cloud) => project.cli(command).endpoint(&cloud.stub.endpoint()).run(),
            None => project.run(command),
        };
        commands.iter().map(run).collect()
    }

    fn is_met_by(&self, run: &Run) -> bool {
        let has = |start: &str| run.stdout.lines().chain(run.stderr.lines()).any(|line| line.starts_with(start));
        match self.0 {
            SILENCE => run.code == 0 && !has("warning["),
            rules => rules.split('|').any(|rule| {
                (has(&format!("error[{rule}]")) && run.code == 1) || (has(&format!("warning[{rule}]")) && run.code < 2)
            }),
        }
    }
}

#[test]
fn every_fault_is_caught_and_no_false_alarm_is_raised() {
    let mut wrong = Vec::new();
    for case in [in_templates::CASES, in_projects::CASES, false_alarms::CASES].into_iter().flatten() {
        let misses = case.runs().into_iter().filter(|run| !case.is_met_by(run));
        wrong.extend(misses.map(|run| format!("=== expected {:?} after {:?}\n{run}", case.0, case.2)));
    }
    assert!(wrong.is_empty(), "{} runs went wrong:\n{}", wrong.len(), wrong.join("\n"));
}
