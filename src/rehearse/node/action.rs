//! Runs one action on a node, within its limits, and answers its stand-ins meanwhile.

use std::time::{Duration, Instant};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::{interval, timeout};

use super::{Node, files, request};
use crate::files::write_atomically;
use crate::limits::rehearsal::{JOIN_TIME, LOG_BYTES, LONGEST_WAIT};
use crate::model::Keyword;
use crate::problem::Problem;
use crate::rehearse::answers::{Answer, Answers};
use crate::rehearse::faults::Fault;
use crate::rehearse::plan::PlannedAction;
use crate::rehearse::run::{End, Event, Run};
use crate::rehearse::script::{BootScript, safe_name};
use crate::report::printable;

const PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/// The agent writes this after the last byte of an action's log.
const END_OF_LOG: &str = "\u{1}the end of a rehearsed action\u{1}";

impl Node<'_> {
    /// Runs the action at this position of the plan, and then its `assert`.
    pub async fn run(&mut self, index: usize, script: &BootScript, faults: &[Fault]) -> Result<Run, Problem> {
        if script.has_wrong_checksum {
            return Ok(Run::ended(End::WrongChecksum));
        }
        let action = &self.plan.actions[index];
        self.context.progress.set_message(printable(&format!("{}, {}", self.label, action.name)));
        let folder = format!("/.rehearsal/actions/{index}");
        let path = format!("{folder}/{}", script.file_name);
        let (mut run, mut log) = (Run::default(), Vec::new());

        let mut command = Vec::new();
        let first_line = script.text().lines().next().unwrap_or_default().to_owned();
        if !first_line.starts_with("#!") || first_line.contains("bash") {
            command.push("BASH_ENV=/.rehearsal/prelude.sh");
        }
        if !first_line.starts_with("#!") {
            run.assume(format!("how PCS starts `{}`", action.name), "it has no shebang, and bash ran it");
            command.push("bash");
        }
        command.push(&path);
        command.extend(action.arguments.iter().map(String::as_str));

        let requests =
            [upload("add_script", &path, &script.bytes), plan_faults(faults), self.launch(action, &folder, &command)];
        let started = Instant::now();
        run.end = self.execute(&requests.concat(), action, &mut run, &mut log).await;
        run.real_time = started.elapsed();
        if let (End::Succeeded, Some(assertion)) = (run.end, &script.assertion) {
            let mut command = vec!["bash", "-e", "-o", "pipefail", "-c", assertion, "assert"];
            command.extend(action.arguments.iter().map(String::as_str));
            let requests = [plan_faults(&[]), self.launch(action, &folder, &command)].concat();
            let mut check = Run::default();
            run.end = match self.execute(&requests, action, &mut check, &mut log).await {
                End::Exited(status) => End::AssertFailed(status),
                end => end,
            };
            run.wants.extend(check.wants);
        }
        self.save_log(action, &log)?;
        run.read_log(&log, &path);
        if script.bytes.starts_with("\u{feff}".as_bytes()) || script.text().contains("\r\n") {
            run.hint = Some("the script has Windows line ends or a byte order mark; save it as UTF-8 with LF".into());
        }
        Ok(run)
    }

    /// The request that starts a command with the environment that PCS gives.
    fn launch(&self, action: &PlannedAction, folder: &str, command: &[&str]) -> Vec<u8> {
        let environment = [
            format!("PATH={PATH}"),
            "PCS_CLUSTER_ID=pcs_0123456789".into(),
            "PCS_CLUSTER_NAME=rehearsal".into(),
            "PCS_COMPUTE_NODE_GROUP_ID=pcs_abcdefghij".into(),
            format!("PCS_COMPUTE_NODE_GROUP_NAME={}", self.plan.group_name),
            format!("PCS_NODE_ID={}", self.node_id()),
            format!("PCS_IS_FIRST_BOOT={}", u8::from(self.is_first_boot)),
        ];
        let words = ["run", END_OF_LOG, action.stage.word(), folder].into_iter();
        request(words.chain(environment.iter().map(String::as_str)).chain(command.iter().copied()))
    }

    /// Sends the requests that start a command, and follows it until it ends or passes a limit.
    async fn execute(&mut self, requests: &[u8], action: &PlannedAction, run: &mut Run, log: &mut Vec<u8>) -> End {
        let limit = self.context.options.timeout;
        let end = timeout(limit, self.follow(requests, action, run, log)).await;
        end.unwrap_or(Ok(End::TimedOut(limit))).unwrap_or(End::ContainerEnded)
    }

    async fn follow(
        &mut self,
        requests: &[u8],
        action: &PlannedAction,
        run: &mut Run,
        log: &mut Vec<u8>,
    ) -> std::io::Result<End> {
        self.input.write_all(requests).await?;
        let (mut status, mut is_log_whole) = (None, false);
        let mut checks = interval(Duration::from_millis(500));
        loop {
            let searched = log.len().saturating_sub(END_OF_LOG.len());
            tokio::select! {
                line = self.events.next_segment(), if status.is_none() => {
                    let Some(line) = line? else { return Ok(End::ContainerEnded) };
                    let event = Event::parse(&line);
                    match event.fields()[..] {
                        ["exit", code] => status = Some(code.parse().unwrap_or(1)),
                        ["lost-mount", point] => {
                            run.hint = Some(format!("{point} is still mounted"));
                            return Ok(End::RemovesMountPoint);
                        }
                        ["reboot"] => return Ok(End::Reboots),
                        ["limit", "memory"] => return Ok(End::TooMuchMemory),
                        ["limit", _] => return Ok(End::TooManyProcesses),
                        ["ask", id, kind, name] => run.has_made_up_secret |= self.answer(action, id, kind, name).await?,
                        _ => run.record(&event),
                    }
                }
                read = self.log.read_buf(log), if !is_log_whole => {
                    if read? == 0 {
                        return Ok(End::ContainerEnded);
                    }
                    if let Some(at) = memchr::memmem::find(&log[searched..], END_OF_LOG.as_bytes()) {
                        log.truncate(searched + at);
                        is_log_whole = true;
                    }
                }
                _ = checks.tick() => self.input.write_all(&request(["check_limits"])).await?,
            }
            // A wait for what will not come needs no following beyond the time that PCS gives a node.
            let longest_wait = if run.faults.is_empty() && run.wants.is_empty() { LONGEST_WAIT } else { JOIN_TIME };
            match status {
                _ if log.len() > LOG_BYTES => return Ok(End::TooMuchOutput),
                _ if run.skipped_time > longest_wait => return Ok(End::WaitsForever),
                Some(0) if is_log_whole => return Ok(End::Succeeded),
                Some(status) if is_log_whole => return Ok(End::Exited(status)),
                _ => {}
            }
        }
    }

    /// Replies to a stand-in, and says whether the answer was made up.
    async fn answer(&mut self, action: &PlannedAction, id: &str, kind: &str, name: &str) -> std::io::Result<bool> {
        let answers = Answers { engine: self.context.engine, own: &self.context.options.stand_ins, action };
        let answer = answers.answer(kind, name).await;
        let word = match &answer {
            Answer::Found(bytes) | Answer::MadeUp(bytes) => {
                self.input.write_all(&upload("put", &format!("/.rehearsal/state/answers/{id}.body"), bytes)).await?;
                "found"
            }
            Answer::Missing => "missing",
            Answer::Unknown => "unknown",
        };
        self.input.write_all(&request(["reply", id, word])).await?;
        Ok(matches!(answer, Answer::MadeUp(_)))
    }

    fn save_log(&self, action: &PlannedAction, log: &[u8]) -> Result<(), Problem> {
        let Some(logs) = &self.context.options.logs else { return Ok(()) };
        let folder = logs.join(safe_name(&self.plan.groups[0])).join(&self.label).join(action.stage.word());
        let path = folder.join(format!("{}.log", safe_name(&action.name)));
        std::fs::create_dir_all(&folder).and_then(|()| write_atomically(&path, log)).map_err(|error| {
            Problem::new(
                format!("cannot write {}: {error}", path.display()),
                "give --logs a folder that can be written",
            )
        })
    }
}

/// A request that is followed by a file's bytes.
pub(super) fn upload(function: &str, path: &str, bytes: &[u8]) -> Vec<u8> {
    let bytes = files::with_played_mount_table(bytes);
    [&request([function, path, &bytes.len().to_string()]), &*bytes].concat()
}

fn plan_faults(faults: &[Fault]) -> Vec<u8> {
    let mut words = vec!["plan_faults".to_owned()];
    for Fault { step, lasts } in faults {
        let duration = if *lasts { "always" } else { "once" };
        words.extend([duration.into(), step.earlier.to_string(), step.kind.clone(), step.target.clone()]);
    }
    request(words.iter().map(String::as_str))
}
