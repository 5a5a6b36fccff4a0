//! Starts programs where they cannot reach an AWS account, and servers that cannot outlive the tests.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use tempfile::TempDir;

use super::tools;

pub const ACCESS_KEY: &str = "testing";
pub const SECRET_KEY: &str = "testing-secret";
pub const REGION: &str = "us-east-1";
pub const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

/// Nothing listens on this port, and it is never handed out as a free one.
pub const DEAD_ENDPOINT: &str = "http://127.0.0.1:1";

/// Runs its arguments until its input closes, which happens however the test process ends.
const KEEPER: &str = r#"folder=$1; shift; "$@" & read -r _; kill $!; wait; rm -rf "$folder""#;

/// A command with none of the caller's environment but `PATH`: dummy credentials and a dead endpoint.
pub fn isolated(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", env::join_paths(tools::search_path()).unwrap()).envs([
        ("AWS_ACCESS_KEY_ID", ACCESS_KEY),
        ("AWS_SECRET_ACCESS_KEY", SECRET_KEY),
        ("AWS_REGION", REGION),
        ("AWS_DEFAULT_REGION", REGION),
        ("AWS_ENDPOINT_URL", DEAD_ENDPOINT),
        ("AWS_CONFIG_FILE", "/dev/null"),
        ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("SAM_CLI_TELEMETRY", "0"),
    ]);
    command
}

/// Addresses on `ip`, all different, that nothing listens on just now.
pub fn free_addresses<const N: usize>(ip: IpAddr) -> [SocketAddr; N] {
    [(); N].map(|()| TcpListener::bind((ip, 0)).unwrap()).map(|listener| listener.local_addr().unwrap())
}

/// A program that runs in a temporary folder until this is dropped or the test process ends.
pub struct Server {
    keeper: Child,
    folder: TempDir,
}

impl Server {
    /// `configure` adds the program, its arguments and its environment.
    pub fn start(configure: impl FnOnce(&mut Command)) -> Self {
        let folder = TempDir::new().unwrap();
        let log = File::create(folder.path().join("log")).unwrap();
        let mut command = isolated("sh");
        command.args(["-c", KEEPER, "keeper"]).arg(folder.path());
        command.current_dir(&folder).env("HOME", folder.path());
        command.stdin(Stdio::piped()).stdout(log.try_clone().unwrap()).stderr(log);
        // Outside the terminal's process group, the keeper survives Ctrl-C and cleans up.
        command.process_group(0);
        configure(&mut command);
        Self { keeper: command.spawn().unwrap(), folder }
    }

    pub fn wait_until(&self, mut is_ready: impl FnMut() -> bool) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !is_ready() {
            assert!(Instant::now() < deadline, "the server did not start:\n{}", self.log());
            thread::sleep(Duration::from_millis(20));
        }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    /// Its standard output and error so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.path("log")).unwrap()).into_owned()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes the keeper's input first.
        let _ = self.keeper.wait();
    }
}
