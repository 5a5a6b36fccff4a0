//! Lays a rule's example over the base project and runs its commands.

use std::path::Path;

use crate::support::cli::{Cli, PROGRAM, Run};
use crate::support::minio::Minio;
use crate::support::project::{EXAMPLE_BUCKET, Project};
use crate::support::stub::{Answer, Stub};
use crate::support::{images, tools};

pub const BASE: &str = "tests/fixtures/rules";
const COMMANDS: &str = "Run:";
const USUAL_COMMAND: &str = "pcs-lifecycle check template.yaml";

#[derive(Clone, Copy, Debug)]
pub enum Side {
    Failing,
    Passing,
}

/// Each `diff` block, under the line before it: "In `FILE`:" or "Run:".
pub struct Example(Vec<(String, String)>);

/// The run of an example's last command, in the text format.
pub struct Outcome(pub Run);

impl Example {
    pub fn parse(page: &str) -> Self {
        let blocks = page.split("\n\n").filter_map(|paragraph| paragraph.split_once("\n```diff\n"));
        let block = |(caption, diff): (&str, &str)| (caption.into(), diff.trim_end().trim_end_matches('`').into());
        Self(blocks.map(block).collect())
    }

    pub fn side(&self, side: Side) -> Vec<String> {
        self.0.iter().map(|(_, diff)| side.of(diff)).collect()
    }

    /// None if a tool that it needs is not installed.
    pub fn run(&self, side: Side) -> Option<Outcome> {
        let project = Project::empty();
        project.copy(BASE, "");
        let mut commands = USUAL_COMMAND.to_owned();
        for (caption, diff) in &self.0 {
            match caption.split('`').nth(1) {
                Some(file) if file.ends_with(".yaml") || file.ends_with(".yml") => {
                    project.write(file, overlay(&project.read(file), diff, side));
                }
                Some(file) => drop(project.write(file, side.of(diff))),
                None if caption == COMMANDS => commands = side.of(diff),
                None => panic!("a block is captioned {caption:?}"),
            }
        }
        run(&project, &commands).map(Outcome)
    }
}

impl Side {
    fn of(self, diff: &str) -> String {
        let other = match self {
            Self::Failing => '+',
            Self::Passing => '-',
        };
        diff.lines().filter(|line| !line.starts_with(other)).map(|line| format!("{}\n", &line[2..])).collect()
    }
}

impl Outcome {
    pub fn found(&self, rule: &str) -> bool {
        ["error", "warning", "note"].into_iter().any(|severity| self.has_line(&format!("{severity}[{rule}")))
    }

    pub fn is_clean(&self) -> bool {
        self.0.code == 0 && !self.has_line("warning[")
    }

    fn has_line(&self, start: &str) -> bool {
        self.0.stdout.lines().chain(self.0.stderr.lines()).any(|line| line.starts_with(start))
    }
}

/// Each outermost key of a YAML text, with its lines.
fn keys(text: &str) -> Vec<(&str, Vec<&str>)> {
    let lines: Vec<_> = text.lines().collect();
    let blocks = lines.chunk_by(|_, next| next.starts_with(' '));
    blocks.map(|block| (block[0].split(':').next().unwrap(), block.to_vec())).collect()
}

/// A key that only the other side has is removed.
fn overlay(base: &str, diff: &str, side: Side) -> String {
    let (own, both) = (side.of(diff), [Side::Failing, Side::Passing].map(|side| side.of(diff)).concat());
    let own = keys(&own);
    let absent = keys(&both).into_iter().filter(|(key, _)| own.iter().all(|(own, _)| own != key));
    let changes = absent.map(|(key, _)| (key, Vec::new())).chain(own.clone());
    changes.fold(base.into(), |text, (key, block)| replace(&text, key, &block))
}

fn replace(text: &str, key: &str, block: &[&str]) -> String {
    let depth = |line: &str| line.len() - line.trim_start().len();
    let mut lines: Vec<_> = text.lines().map(String::from).collect();
    let start = lines.iter().position(|line| line.trim_start().starts_with(&format!("{key}:")));
    let (range, indent) = start.map_or((lines.len()..lines.len(), 0), |start| {
        let indent = depth(&lines[start]);
        (start..start + 1 + lines[start + 1..].iter().take_while(|line| depth(line) > indent).count(), indent)
    });
    lines.splice(range, block.iter().map(|line| format!("{:indent$}{line}", "")));
    lines.join("\n") + "\n"
}

fn run(project: &Project, commands: &str) -> Option<Run> {
    let mut bucket = None;
    if commands.contains("pcs-lifecycle publish") || commands.contains("--online") {
        tools::find("aws")?;
        let minio = Minio::shared()?;
        bucket = Some((minio.versioned().name, Stub::before(minio)));
    }
    let commands = &match commands.contains(images::IN_THE_MANUAL) {
        true => commands.replace(images::IN_THE_MANUAL, images::node()?),
        false => commands.into(),
    };
    let name = bucket.as_ref().map_or(EXAMPLE_BUCKET, |(name, _)| name);
    project.use_bucket(name);
    let stub = bucket.as_ref().map(|(_, stub)| stub);
    let mut last: Option<Run> = None;
    for command in commands.replace(EXAMPLE_BUCKET, name).lines() {
        if last.as_ref().is_some_and(|run| run.code != 0) {
            break;
        }
        match command.strip_prefix("# ") {
            Some(situation) => arrange(situation, stub?),
            None => last = Some(shell(project, command, stub)),
        }
    }
    last
}

fn shell(project: &Project, command: &str, stub: Option<&Stub>) -> Run {
    let cli = Cli::program("bash", "-c").arg(format!("PATH=$BUILT:$PATH; {command}")).folder(project.path(""));
    let cli = cli.env("BUILT", Path::new(PROGRAM).parent().unwrap());
    // MinIO wants an MD5 with a bucket's settings, which the AWS CLI no longer sends unless it must.
    let cli = cli.env("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required");
    stub.into_iter().fold(cli, |cli, stub| cli.endpoint(&stub.endpoint())).run()
}

/// A comment among the commands states what MinIO cannot be told to do.
fn arrange(situation: &str, stub: &Stub) {
    match situation {
        "A policy now denies reading tune.sh." => stub.answer("/tune.sh", Answer::error(403, "AccessDenied")),
        "The bucket is in eu-west-1." => stub.move_to("eu-west-1"),
        _ => panic!("no test can arrange that {situation:?}"),
    }
}
