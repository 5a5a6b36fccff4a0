//! Random histories of a team's publishing. Every pin that was ever handed out must go on working.
//!
//! `STEPS` and `SEED` choose a longer run, or repeat one.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::sync::mpsc;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::cli::Run;
use crate::support::evaluate;
use crate::support::minio::{Bucket, Minio};
use crate::support::pcs::Pcs;
use crate::support::project::Project;
use crate::support::publisher::{MANIFEST, sha256};
use crate::support::site::{Site, script};
use crate::support::stub::Answer;

/// A history starts anew after this many steps, since each step fetches all of its pins.
const STEPS_IN_A_HISTORY: usize = 50;
const FOLDER: &str = "boot/";
/// The indices of the buckets.
const HOME: usize = 0;
const MIRROR: usize = 1;
const ELSEWHERE: usize = 2;

/// The files of one commit. `setup` fetches `lib/outer-N.sh`, which fetches `lib/inner-N.sh`.
#[derive(Clone, Default)]
struct Revision {
    /// What makes the bytes of `tune`, `setup` and the outer helper differ.
    edits: [usize; 3],
    outer: usize,
    inner: usize,
    obsolete: BTreeSet<String>,
    /// The release that the published template names.
    in_template: Option<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Pin {
    bucket: usize,
    key: String,
    version_id: Option<String>,
    checksum: String,
}

struct History {
    random: Rng,
    site: Site,
    others: [Bucket<'static>; 2],
    pcs: Pcs,
    revision: Revision,
    commits: Vec<Revision>,
    /// Each version that a publish has tried to release, and whether that publish ended well at home.
    releases: BTreeMap<String, bool>,
    pins: BTreeSet<Pin>,
    /// The keys that the user has had deleted with `--delete-in-use`.
    forced: BTreeSet<String>,
    counter: usize,
    log: Vec<String>,
}

/// What a run has come across, to show that it reached the cases that it is for.
#[derive(Debug, Default)]
struct Tally {
    pins: usize,
    fetches: usize,
    broken_by_force: usize,
    kept_helpers: usize,
    killed: usize,
}

#[test]
fn every_pin_that_was_handed_out_keeps_working() {
    let Some(minio) = Minio::shared() else { return };
    let setting = |name, default| env::var(name).map_or(default, |value: String| value.parse().unwrap());
    let (steps, first_seed) = (setting("STEPS", STEPS_IN_A_HISTORY), setting("SEED", 1));
    let mut tally = Tally::default();
    for (seed, done) in (first_seed..).zip((0..steps).step_by(STEPS_IN_A_HISTORY)) {
        let mut history = History::start(minio, seed);
        for _ in 0..STEPS_IN_A_HISTORY.min(steps - done) {
            history.take_step(&mut tally);
            history.check_pins(&mut tally);
        }
        tally.pins += history.pins.len();
    }
    println!("{steps} steps: {tally:?}");
    assert!(tally.pins > 0, "{tally:?}");
    // A single history that is repeated by its seed need not reach every case.
    let repeats_one_history = env::var_os("SEED").is_some() && steps <= STEPS_IN_A_HISTORY;
    if !repeats_one_history {
        assert!(tally.broken_by_force > 0 && tally.kept_helpers > 0 && tally.killed > 0, "{tally:?}");
    }
}

impl History {
    fn start(minio: &'static Minio, seed: usize) -> Self {
        let mut history = Self {
            random: Rng::with_seed(seed as u64),
            site: Site::versioned().unwrap(),
            others: [minio.unversioned(), minio.versioned()],
            pcs: Pcs::start(),
            revision: Revision::default(),
            commits: Vec::new(),
            releases: BTreeMap::new(),
            pins: BTreeSet::new(),
            forced: BTreeSet::new(),
            counter: 0,
            log: vec![format!("SEED={seed}")],
        };
        history.publish(HOME, None, "", &mut Tally::default());
        history
    }

    fn bucket(&self, index: usize) -> &Bucket<'static> {
        if index == HOME { &self.site.bucket } else { &self.others[index - 1] }
    }

    fn take_step(&mut self, tally: &mut Tally) {
        self.counter += 1;
        self.change_files();
        let destination = if self.random.usize(..4) == 0 { ELSEWHERE } else { HOME };
        let version = format!("1.{}.0", self.counter);
        match self.random.usize(..12) {
            0..=4 => self.publish(destination, None, "", tally),
            5 => self.publish(HOME, Some(version), "", tally),
            6 => {
                self.forced.extend(self.revision.obsolete.iter().cloned());
                self.publish(destination, None, "--delete-in-use", tally);
            }
            7 | 8 => self.mirror(),
            _ => {
                let version = (destination == HOME && self.random.usize(..4) == 0).then_some(version);
                self.kill_a_publisher(destination, version, tally);
            }
        }
    }

    fn change_files(&mut self) {
        let (revision, number) = (&mut self.revision, self.counter);
        let retired = match self.random.usize(..8) {
            0 | 1 => Some(outer_key(std::mem::replace(&mut revision.outer, number))),
            2 | 3 => Some(inner_key(std::mem::replace(&mut revision.inner, number))),
            4 => {
                *revision = self.random.choice(&self.commits).unwrap().clone();
                None
            }
            5 => {
                let whole: Vec<_> = self.releases.iter().filter(|(_, is_whole)| **is_whole).collect();
                revision.in_template = self.random.choice(whole).map(|(version, _)| version.clone());
                None
            }
            _ => {
                revision.edits[self.random.usize(..3)] = number;
                None
            }
        };
        if self.random.usize(..4) > 0 {
            revision.obsolete.extend(retired);
        }
    }

    /// Writes the revision's files, and gives the command that publishes them.
    fn check_out(&mut self, destination: usize, version: Option<&str>) -> String {
        let Revision { edits, outer, inner, obsolete, in_template } = &self.revision;
        let (outer, inner) = (outer_key(*outer), inner_key(*inner));
        let fetching =
            |edit: usize, key: &str| format!("{}aws s3 cp \"${{1:?}}{key}\" /opt/\n", script(&edit.to_string()));
        let project = &self.site.project;
        project.write("tune.sh", script(&edits[0].to_string())).write("setup.sh", fetching(edits[1], &outer));
        project.write(&outer, fetching(edits[2], &inner)).write(&inner, script("inner"));
        self.site.write_template("public.yaml", &actions_of(in_template.as_deref()));

        let mut entries =
            Vec::from(["tune.sh", "setup.sh", &outer, &inner].map(|key| json!({"source": key, "key": key})));
        entries.push(json!({"source": "public.yaml", "key": "public.yaml", "expand": true}));
        let bucket = &self.site.bucket.name;
        let manifest = json!({"bucket": bucket, "prefix": FOLDER, "version": version, "obsolete_keys": obsolete, "entries": entries});
        project.write(MANIFEST, manifest.to_string());
        self.commits.push(self.revision.clone());
        self.log.push(format!("files: {edits:?}, {outer}, {inner}, obsolete {obsolete:?}, template on {in_template:?}, version {version:?}"));
        if destination == HOME {
            "publish".into()
        } else {
            format!("publish --to {}", self.bucket(destination).url(FOLDER))
        }
    }

    fn publish(&mut self, destination: usize, version: Option<String>, flags: &str, tally: &mut Tally) {
        let command = format!("{} {flags}", self.check_out(destination, version.as_deref()));
        let run = self.run(&command);
        tally.kept_helpers += usize::from(run.stderr.contains("is obsolete, and is kept"));
        self.releases.extend(version.map(|version| (version, run.code == 0)));
        if run.code != 0 {
            // A release fetches the key, so the user takes it out of the list.
            assert!(
                run.code == 1 && run.stderr.contains("error[obsolete-key-in-use]"),
                "{}\n{run}",
                self.log.join("\n")
            );
            self.revision.obsolete.retain(|key| !run.stderr.contains(&format!("{key} is obsolete, but")));
        }
        self.hand_out_pins(destination);
    }

    /// Kills the process as it makes a write, after some have gone through.
    fn kill_a_publisher(&mut self, destination: usize, version: Option<String>, tally: &mut Tally) {
        let command = self.check_out(destination, version.as_deref());
        let (mut writes_left, (alarm, trigger)) = (self.random.usize(..10), mpsc::channel());
        self.log.push(format!("{command}, killed after {writes_left} writes"));
        self.site.stub.script(move |request| {
            if request.method == "GET" {
                return None;
            }
            if writes_left > 0 {
                writes_left -= 1;
                return None;
            }
            alarm.send(()).ok();
            Some(Answer::Silent)
        });
        tally.killed += usize::from(self.site.cli(&command).kill_when(&trigger));
        self.site.stub.wait_until_idle();
        self.site.stub.reset();
        self.releases.extend(version.map(|version| (version, false)));
        self.hand_out_pins(destination);
    }

    /// A mirror refuses a source that a killed publisher has left half written.
    fn mirror(&mut self) {
        let mut command = format!("mirror {} {}", self.site.source(), self.bucket(MIRROR).url(FOLDER));
        if let Some(version) = self.some_release().filter(|_| self.random.bool()) {
            command += &format!(" --release {version}");
        }
        let run = self.run(&command);
        assert!(run.code < 2, "{run}");
        self.hand_out_pins(MIRROR);
    }

    fn some_release(&mut self) -> Option<String> {
        self.random.choice(self.releases.keys()).cloned()
    }

    fn run(&mut self, command: &str) -> Run {
        let run = self.site.project.cli(command).endpoint(&self.site.bucket.endpoint()).run();
        self.log.push(format!("{command}: {}", run.code));
        run
    }

    /// Keeps what a stack would get from a folder now: from the macro, with or without a release, and from the
    /// published template.
    fn hand_out_pins(&mut self, index: usize) {
        let source = self.bucket(index).url(FOLDER);
        let mut expansions = Vec::new();
        // Away from the manifest, as a user of the folder is.
        let user = Project::empty();
        for release in BTreeSet::from([None, self.some_release()]) {
            self.site.write_template("t.yaml", &actions_of(release.as_deref()));
            user.write("t.yaml", self.site.project.read("t.yaml"));
            let expand = user.cli(&format!("expand t.yaml --online --format json --parameter Source={source}"));
            let run = expand.endpoint(&self.site.bucket.endpoint()).run();
            expansions.extend((run.code == 0).then(|| run.json()));
        }
        if let Some(text) = self.bucket(index).get(&format!("{FOLDER}public.yaml")) {
            expansions.push(user.cli("event -").stdin(text).run().exits(0).json()["fragment"].take());
        }
        for action in expansions.iter().flat_map(|expansion| evaluate::actions(expansion, "G", &|_| true)) {
            let text = |key: &str| action["ScriptSource"][key].as_str().map(String::from);
            let location = action["ScriptSource"]["ScriptLocation"].to_string();
            let key = location[location.find("pcs-lifecycle/").unwrap()..].split('"').next().unwrap();
            let (key, checksum) = (format!("{FOLDER}{key}"), text("Checksum").unwrap());
            self.pins.insert(Pin { bucket: index, key, version_id: text("S3VersionId"), checksum });
        }
    }

    /// Boots a node on each pin, and has `status` judge a group on each.
    fn check_pins(&self, tally: &mut Tally) {
        for (number, pin) in self.pins.iter().enumerate() {
            let location = self.bucket(pin.bucket).url(&pin.key);
            let source = json!({"ScriptLocation": location, "S3VersionId": pin.version_id, "Checksum": pin.checksum});
            self.pcs.deploy("ml", &format!("{number:05}"), &[json!({"Name": "a", "ScriptSource": source})]);
        }
        let status = self.site.project.cli("status --format json").endpoint(&self.site.bucket.endpoint());
        let run = status.env("AWS_ENDPOINT_URL_PCS", self.pcs.stub.endpoint()).run();
        let rows: Vec<Value> = serde_json::from_value(run.json()["actions"].take()).unwrap();
        assert_eq!(rows.len(), self.pins.len(), "{run}");

        for (pin, row) in self.pins.iter().zip(rows) {
            let story = || format!("{}\n{row}", self.log.join("\n"));
            tally.fetches += 1;
            match self.boot(pin) {
                Ok(()) => assert!(row["state"] != "broken", "a pin that works is called broken: {}", story()),
                Err(key) => {
                    assert!(self.forced.contains(&key), "{key} is lost: {}", story());
                    assert!(row["state"] == "broken", "{key} is lost, and status does not say so: {}", story());
                    tally.broken_by_force += 1;
                }
            }
        }
    }

    /// Fetches a script and follows its text to its helpers, with no manifest. The error is the key that failed.
    fn boot(&self, pin: &Pin) -> Result<(), String> {
        let bucket = self.bucket(pin.bucket);
        let script = bucket.get_version(&pin.key, pin.version_id.as_deref());
        let mut text = script.filter(|text| sha256(text) == pin.checksum).ok_or(&pin.key)?;
        while let Some((_, rest)) = text.split_once("${1:?}") {
            let key = rest.split('"').next().unwrap();
            text = bucket.get(&format!("{FOLDER}{key}")).ok_or(key)?;
        }
        Ok(())
    }
}

fn outer_key(number: usize) -> String {
    format!("lib/outer-{number}.sh")
}

fn inner_key(number: usize) -> String {
    format!("lib/inner-{number}.sh")
}

fn actions_of(release: Option<&str>) -> String {
    let version = release.map(|version| format!(":{version}")).unwrap_or_default();
    format!("'tune{version}', {{'setup{version}': [!Ref Source]}}")
}
