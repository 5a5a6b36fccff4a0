//! The built `pcs-lifecycle-macro`, running under AWS's Lambda emulator.

use std::fs;
use std::net::{SocketAddr, TcpStream};

use serde_json::Value;

use super::minio::block_on;
use super::process::{self, LOOPBACK, Server};
use super::tools;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_pcs-lifecycle-macro");

/// The emulator does not say which process it started.
const RECORD_PID: &str = r#"echo $$ >pid; exec "$0""#;

/// One execution environment. It takes one invocation at a time, and starts the function on the first.
pub struct Emulator {
    address: SocketAddr,
    server: Server,
}

impl Emulator {
    /// The function gets the environment of [`process::isolated`] and these variables, such as `AWS_ENDPOINT_URL`.
    /// `AWS_LAMBDA_FUNCTION_TIMEOUT` sets its time limit in seconds.
    pub fn start(environment: &[(&str, &str)]) -> Option<Self> {
        let emulator = tools::find("aws-lambda-rie")?;
        let [address, runtime_api] = process::free_addresses(LOOPBACK);
        let server = Server::start(|command| {
            command.env("AWS_LAMBDA_FUNCTION_TIMEOUT", "100").envs(environment.iter().copied()).arg(emulator);
            command.args(["--runtime-interface-emulator-address", &address.to_string()]);
            command.args(["--runtime-api-address", &runtime_api.to_string()]);
            command.args(["/bin/sh", "-c", RECORD_PID, PROGRAM]);
        });
        server.wait_until(|| TcpStream::connect(address).is_ok());
        Some(Self { address, server })
    }

    /// The function's reply, or Lambda's `{"errorType", "errorMessage"}` if it returned an error.
    #[track_caller]
    pub fn invoke(&self, event: &Value) -> Value {
        let reply = self.invoke_text(&event.to_string());
        match serde_json::from_str(&reply) {
            Ok(value) => value,
            Err(_) => panic!("the reply is not JSON: {reply:?}\n{}", self.logs()),
        }
    }

    pub fn invoke_text(&self, event: &str) -> String {
        let url = format!("http://{}/2015-03-31/functions/function/invocations", self.address);
        // Plain HTTP needs no roots, and loading the system's is slow.
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        block_on(async { client.post(url).body(event.to_owned()).send().await?.text().await }).unwrap()
    }

    /// All that the function and the emulator have printed.
    pub fn logs(&self) -> String {
        self.server.log()
    }

    /// The lines of the log that are JSON objects.
    pub fn records(&self) -> Vec<Value> {
        self.logs().lines().filter_map(|line| serde_json::from_str(line).ok()).filter(Value::is_object).collect()
    }

    /// The function's process, once it has been invoked. It changes if the function crashed and was started again.
    pub fn pid(&self) -> u32 {
        fs::read_to_string(self.server.path("pid")).unwrap().trim().parse().unwrap()
    }
}
