//! Starts containers with the `docker` or `podman` command, and makes sure that none is left.

use std::cell::RefCell;
use std::io::ErrorKind;
use std::process::{Output, Stdio};
use std::time::{Duration, Instant, SystemTime};

use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::time::{sleep, timeout};

use crate::limits::rehearsal::{MEMORY_BYTES, PROCESSES, SET_UP_TIME};
use crate::problem::Problem;

const PROGRAMS: [&str; 2] = ["docker", "podman"];
const LABEL: &str = "pcs-lifecycle.rehearsal";
/// Where the first node leaves what is shared for the second.
const VOLUME: &str = "/.rehearsal/volume";
const TIME_TO_END: Duration = Duration::from_secs(15);

pub struct ContainerOptions {
    pub image: String,
    /// The network to join. Without one, a container has only loopback.
    pub network: Option<String>,
    pub keep: bool,
}

pub struct Containers {
    program: &'static str,
    options: ContainerOptions,
    /// Tells this rehearsal's containers from any others.
    id: String,
    started: RefCell<Vec<Started>>,
}

struct Started {
    name: String,
    purpose: String,
    /// The command that is attached to it, until that has been waited for.
    client: Option<Child>,
}

/// The streams of a container's first process, which ends when its input is dropped.
pub struct Container {
    pub name: String,
    pub input: ChildStdin,
    pub output: ChildStdout,
    pub log: ChildStderr,
}

#[derive(Clone, Copy)]
pub enum Volume<'a> {
    None,
    New,
    /// That of the container with this name.
    Of(&'a str),
}

impl Containers {
    /// Finds the command, and makes sure that it answers and has the image and the network.
    pub async fn connect(options: ContainerOptions) -> Result<Self, Problem> {
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let id = format!("{:x}{:05x}", std::process::id(), since_epoch.subsec_micros());
        let mut containers = Self { program: PROGRAMS[0], options, id, started: RefCell::default() };
        for program in PROGRAMS {
            containers.program = program;
            match containers.output(&["image", "inspect", "--format", "{{.Id}}", "--", &containers.options.image]).await
            {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                Err(error) => return Err(containers.no_answer(&error.to_string())),
                Ok(output) if !output.status.success() => return Err(containers.why_no_image(&output).await),
                Ok(_) => return containers.check_network().await.map(|()| containers),
            }
        }
        Err(Problem::new(
            "a rehearsal runs in containers, and neither `docker` nor `podman` is on the PATH",
            "install one of them, or pass --dry-run to see only the command lines",
        ))
    }

    async fn why_no_image(&self, inspection: &Output) -> Problem {
        if !self.output(&["ps", "--quiet"]).await.is_ok_and(|output| output.status.success()) {
            return self.no_answer(String::from_utf8_lossy(&inspection.stderr).trim());
        }
        let (program, image) = (self.program, &self.options.image);
        let remedy = format!("a rehearsal pulls nothing: build it, or get it with `{program} pull {image}`");
        Problem::new(format!("`{program}` has no image `{image}`"), remedy)
    }

    fn no_answer(&self, cause: &str) -> Problem {
        let remedy = format!("start its engine, and check that `{} ps` works for this user", self.program);
        Problem::new(format!("`{}` does not answer: {cause}", self.program), remedy)
    }

    async fn check_network(&self) -> Result<(), Problem> {
        let Some(network) = &self.options.network else { return Ok(()) };
        if self.output(&["network", "inspect", "--", network]).await.is_ok_and(|output| output.status.success()) {
            return Ok(());
        }
        let program = self.program;
        let remedy = format!("name one that `{program} network ls` lists, or leave --network out");
        Err(Problem::new(format!("`{program}` has no network `{network}`"), remedy))
    }

    pub fn image(&self) -> &str {
        &self.options.image
    }

    pub fn has_network(&self) -> bool {
        self.options.network.is_some()
    }

    fn command(&self) -> Command {
        let mut command = Command::new(self.program);
        // In a process group of its own, Ctrl-C does not reach it before this program has cleaned up.
        command.process_group(0).stdin(Stdio::null());
        command
    }

    async fn output(&self, arguments: &[&str]) -> std::io::Result<Output> {
        tracing::debug!("running {} {}", self.program, arguments.join(" "));
        timeout(SET_UP_TIME, self.command().args(arguments).kill_on_drop(true).output()).await?
    }

    /// Starts bash on a script. The container gets no folder of this machine, and no privilege beyond the default.
    pub fn start(&self, purpose: &str, host_name: &str, volume: Volume, script: &str) -> Result<Container, Problem> {
        let name = format!("pcs-rehearsal-{}-{}", self.id, self.started.borrow().len() + 1);
        let mut command = self.command();
        command.args(["run", "--interactive", "--pull=never", "--log-driver=none", "--no-healthcheck", "--user=0:0"]);
        command.args([
            format!("--name={name}"),
            format!("--label={LABEL}={}", self.id),
            format!("--hostname={host_name}"),
            format!("--network={}", self.options.network.as_deref().unwrap_or("none")),
            format!("--pids-limit={PROCESSES}"),
            format!("--memory={MEMORY_BYTES}"),
            format!("--memory-swap={MEMORY_BYTES}"),
        ]);
        if !self.options.keep {
            // The engine then removes the container and its volume even if this program is killed.
            command.arg("--rm");
            // The stand-ins start faster from memory, which a container that is kept would lose.
            command.arg("--tmpfs=/.rehearsal:exec,mode=755");
        }
        match volume {
            Volume::None => &mut command,
            Volume::New => command.arg(format!("--volume={VOLUME}")),
            Volume::Of(other) => command.arg(format!("--volumes-from={other}:ro")),
        };
        command.args(["--entrypoint=bash", "--", &self.options.image, "-c", script]);
        tracing::debug!("starting the container {name} for {purpose}");

        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut client = spawned.map_err(|error| self.no_answer(&error.to_string()))?;
        let (Some(input), Some(output), Some(log)) = (client.stdin.take(), client.stdout.take(), client.stderr.take())
        else {
            unreachable!("all three streams are piped");
        };
        self.started.borrow_mut().push(Started { name: name.clone(), purpose: purpose.into(), client: Some(client) });
        Ok(Container { name, input, output, log })
    }

    /// Waits for a container whose input has been dropped. Its client ends once the engine has removed it.
    pub async fn wait_for(&self, name: &str) {
        let client = self
            .started
            .borrow_mut()
            .iter_mut()
            .find(|started| started.name == name)
            .and_then(|started| started.client.take());
        if let Some(mut client) = client
            && timeout(TIME_TO_END, client.wait()).await.is_err()
        {
            client.kill().await.ok();
        }
    }

    /// Waits until every container has gone, and removes any that does not go by itself. Every [`Container`] must have
    /// been dropped. With `keep`, it gives the name and the purpose of each instead.
    pub async fn finish(self) -> Result<Vec<(String, String)>, Problem> {
        let all: Vec<_> =
            self.started.borrow().iter().map(|started| (started.name.clone(), started.purpose.clone())).collect();
        futures::future::join_all(all.iter().map(|(name, _)| self.wait_for(name))).await;
        if self.options.keep {
            return Ok(all);
        }
        let (filter, deadline) = (format!("--filter=label={LABEL}={}", self.id), Instant::now() + SET_UP_TIME);
        while Instant::now() < deadline {
            let listed = self.output(&["ps", "--all", "--quiet", &filter]).await;
            let Some(listed) = listed.ok().filter(|output| output.status.success()) else { break };
            let ids = String::from_utf8_lossy(&listed.stdout);
            if ids.trim().is_empty() {
                return Ok(Vec::new());
            }
            // It fails for a container that the engine is already removing, so the next listing decides.
            self.output(&Vec::from_iter(["rm", "--force", "--volumes"].into_iter().chain(ids.split_whitespace())))
                .await
                .ok();
            sleep(Duration::from_millis(100)).await;
        }
        let remedy = format!("remove what `{} ps --all {filter}` lists", self.program);
        Err(Problem::new("some containers of the rehearsal could not be removed", remedy))
    }
}
