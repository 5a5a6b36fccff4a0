//! One rehearsed node: a container whose first process is `agent.sh`, and the requests that the host makes of it.

mod files;

use std::time::{Duration, Instant};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Split};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::time::{interval, timeout};

use super::Context;
use super::answers::{Answer, Answers};
use super::containers::{Container, Volume};
use super::faults::Fault;
use super::plan::{NodePlan, PlannedAction};
use super::run::{End, Event, Run};
use super::script::{BootScript, safe_name};
use super::values;
use crate::files::write_atomically;
use crate::limits::rehearsal::{JOIN_TIME, LOG_BYTES, LONGEST_WAIT, SET_UP_TIME};
use crate::model::Keyword;
use crate::problem::Problem;
use crate::template::Pseudo;

const PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/// The agent writes this after the last byte of an action's log.
const END_OF_LOG: &str = "\u{1}the end of a rehearsed action\u{1}";

pub struct Node<'a> {
    context: &'a Context<'a>,
    plan: &'a NodePlan,
    /// 1, or 2 for the second node.
    number: u8,
    is_first_boot: bool,
    /// The folder under its group's where `--logs` has this boot.
    label: String,
    pub container: String,
    input: ChildStdin,
    events: Split<BufReader<ChildStdout>>,
    log: ChildStderr,
}

impl<'a> Node<'a> {
    /// Starts a node as the image has it. One that is given the volume of another has that one's shared folders.
    pub async fn start(
        context: &'a Context<'a>,
        plan: &'a NodePlan,
        label: &str,
        volume: Volume<'_>,
    ) -> Result<Self, Problem> {
        let number = if matches!(volume, Volume::Of(_)) { 2 } else { 1 };
        let purpose = format!("{}, {label}", plan.groups[0]);
        let started = context.containers.start(&purpose, &host_name(number), volume, files::START);
        let Container { name, input, output, log } = started?;
        let events = BufReader::new(output).split(b'\n');
        let mut node = Self {
            context,
            plan,
            number,
            is_first_boot: true,
            label: label.into(),
            container: name,
            input,
            events,
            log,
        };

        let mut bytes = files::bundle(&context.options.stand_ins);
        for (presence, file, commands) in files::stand_ins() {
            bytes.extend(request(["stand_in", presence, file].into_iter().chain(commands.split(' '))));
        }
        let deployment = values::located(&context.engine.deployment);
        let place = [Pseudo::Region, Pseudo::Partition, Pseudo::UrlSuffix, Pseudo::AccountId];
        let place = place.map(|pseudo| deployment.pseudo(pseudo).unwrap_or_default());
        let has_network = if context.containers.has_network() { "yes" } else { "no" };
        let tokens = plan.metadata_tokens.as_deref().unwrap_or("unknown");
        bytes.extend(request(["set_up", has_network, &number.to_string()].into_iter().chain(place).chain([tokens])));
        if number == 2 {
            bytes.extend(request(["take_shares_of_first_node"]));
        }
        bytes.extend(node.mount_shared());
        node.call(bytes).await.map_err(|said| cannot_start(context.containers.image(), &said))?;
        Ok(node)
    }

    fn mount_shared(&self) -> Vec<u8> {
        request(["mount_shared"].into_iter().chain(self.context.options.shared.iter().map(String::as_str)))
    }

    /// What `PCS_NODE_ID`, the host name and the instance id call this node.
    pub fn own_names(&self) -> [String; 3] {
        [self.node_id(), host_name(self.number), format!("i-0123456789abcdef{}", self.number)]
    }

    fn node_id(&self) -> String {
        format!("{}-{}", self.plan.group_name, self.number)
    }

    /// Ends the first boot, and changes the modes of what is shared. `watched` are more files to watch at the reboot.
    pub async fn power_off(&mut self, watched: &[String]) -> Result<(), Problem> {
        let words = ["power_off"].into_iter().chain(watched.iter().map(String::as_str));
        self.call(request(words)).await.map(drop).map_err(|said| self.broken(&said))
    }

    /// Boots the node again, up to its first action. It gives the first thing in that which could not be played.
    pub async fn power_on(&mut self, label: &str) -> Result<Option<String>, Problem> {
        (self.is_first_boot, self.label) = (false, label.into());
        let requests = [self.mount_shared(), request(["power_on"])].concat();
        let mut boot = Run::default();
        for event in self.call(requests).await.map_err(|said| self.broken(&said))? {
            boot.record(&event);
        }
        Ok(boot.wants.into_iter().next())
    }

    pub async fn snapshot(&mut self) -> Result<Vec<Event>, Problem> {
        self.call(request(["snapshot"])).await.map_err(|said| self.broken(&said))
    }

    /// Ends the node, and waits until its container has gone.
    pub async fn stop(self) {
        let Self { context, container, input, .. } = self;
        drop(input);
        context.containers.wait_for(&container).await;
    }

    fn broken(&self, said: &str) -> Problem {
        let cause =
            format!("the node of `{}` stopped answering in the scenario {}: {said}", self.plan.groups[0], self.label);
        Problem::new(
            cause,
            "run it again with --keep and --logs, and see whether an action has damaged bash or coreutils",
        )
    }

    /// Makes requests, and gives the events that they cause. The error is what the container said instead.
    async fn call(&mut self, mut requests: Vec<u8>) -> Result<Vec<Event>, String> {
        requests.extend(request(["report_done"]));
        let (mut events, mut said) = (Vec::new(), Vec::new());
        let exchange = async {
            // If the container has ended, what it said tells more than the broken pipe.
            self.input.write_all(&requests).await.ok();
            loop {
                tokio::select! {
                    line = self.events.next_segment() => match line {
                        Ok(Some(line)) if line == b"finished" => return true,
                        Ok(Some(line)) if line.starts_with(b"broken\t") => {
                            said = line["broken\t".len()..].into();
                            return false;
                        }
                        Ok(Some(line)) => events.push(Event::parse(&line)),
                        Ok(None) | Err(_) => break,
                    },
                    Ok(1..) = self.log.read_buf(&mut said), if said.len() < LOG_BYTES => {}
                }
            }
            self.log.read_to_end(&mut said).await.ok();
            false
        };
        match timeout(SET_UP_TIME, exchange).await {
            Ok(true) if said.is_empty() => Ok(events),
            Ok(true) => {
                tracing::debug!("{} said: {}", self.container, String::from_utf8_lossy(&said));
                Ok(events)
            }
            Ok(false) => {
                Err(String::from_utf8_lossy(&said).lines().take(3).collect::<Vec<_>>().join(" ").trim().into())
            }
            Err(_) => Err(format!("there was no answer in {} seconds", SET_UP_TIME.as_secs())),
        }
    }

    /// Runs the action at this position of the plan, and then its `assert`.
    pub async fn run(&mut self, index: usize, script: &BootScript, faults: &[Fault]) -> Result<Run, Problem> {
        if script.has_wrong_checksum {
            return Ok(Run::ended(End::WrongChecksum));
        }
        let action = &self.plan.actions[index];
        self.context.progress.set_message(crate::report::printable(&format!("{}, {}", self.label, action.name)));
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
                        ["reboot"] => return Ok(End::Reboots),
                        ["limit", "memory"] => return Ok(End::TooMuchMemory),
                        ["limit", _] => return Ok(End::TooManyProcesses),
                        ["ask", id, kind, name] => self.answer(action, id, kind, name).await?,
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

    async fn answer(&mut self, action: &PlannedAction, id: &str, kind: &str, name: &str) -> std::io::Result<()> {
        let answers = Answers { engine: self.context.engine, own: &self.context.options.stand_ins, action };
        let word = match answers.answer(kind, name).await {
            Answer::Found(bytes) => {
                self.input.write_all(&upload("put", &format!("/.rehearsal/state/answers/{id}.body"), &bytes)).await?;
                "found"
            }
            Answer::Missing => "missing",
            Answer::Unknown => "unknown",
        };
        self.input.write_all(&request(["reply", id, word])).await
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

fn host_name(number: u8) -> String {
    format!("ip-192-0-2-1{number}")
}

/// A call of one of the agent's functions.
fn request<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<u8> {
    let words = Vec::from_iter(words);
    format!("{}\0{}\0", words.len(), words.join("\0")).into()
}

/// A request that is followed by a file's bytes.
fn upload(function: &str, path: &str, bytes: &[u8]) -> Vec<u8> {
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

fn cannot_start(image: &str, said: &str) -> Problem {
    const NEEDS: &str = "use an image of the node's system, with bash 4.2 or later and coreutils";
    if said.contains("bash") && said.contains("not found") {
        return Problem::new(format!("the image `{image}` has no bash"), NEEDS);
    }
    Problem::new(format!("the image `{image}` does not start as a node: {said}"), NEEDS)
}
