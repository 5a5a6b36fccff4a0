//! One rehearsed node: a container whose first process is `agent.sh`, and the requests that the host makes of it.

mod action;
mod files;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Split};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::time::timeout;

use super::containers::{Container, Volume};
use super::plan::NodePlan;
use super::run::{Event, Run};
use super::{Context, values};
use crate::limits::rehearsal::{LOG_BYTES, SET_UP_TIME};
use crate::problem::Problem;
use crate::template::Pseudo;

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
        for (path, seed) in &context.options.stand_ins.seeds {
            bytes.extend(action::upload("add_script", &format!("/.rehearsal-disk/seeds/{path}"), seed));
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

    /// Boots the node again, up to its first action. It gives what the stand-ins told meanwhile.
    pub async fn power_on(&mut self, label: &str) -> Result<Run, Problem> {
        (self.is_first_boot, self.label) = (false, label.into());
        let requests = [self.mount_shared(), request(["power_on"])].concat();
        let mut boot = Run::default();
        for event in self.call(requests).await.map_err(|said| self.broken(&said))? {
            boot.record(&event);
        }
        Ok(boot)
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
}

fn host_name(number: u8) -> String {
    format!("ip-192-0-2-1{number}")
}

/// A call of one of the agent's functions.
fn request<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<u8> {
    let words = Vec::from_iter(words);
    format!("{}\0{}\0", words.len(), words.join("\0")).into()
}

fn cannot_start(image: &str, said: &str) -> Problem {
    const NEEDS: &str = "use an image of the node's system, with bash 4.2 or later and coreutils";
    if said.contains("bash") && said.contains("not found") {
        return Problem::new(format!("the image `{image}` has no bash"), NEEDS);
    }
    let remedy = format!("check that the engine can run `bash` in it; {NEEDS}");
    Problem::new(format!("the image `{image}` does not start as a node: {said}"), remedy)
}
