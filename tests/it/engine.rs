//! The macro, `diff --stack` and `scripts/confirm-on-aws` inside a CloudFormation engine.
//!
//! The tests are in `tests/engine`. They are one test here, since they share one LocalStack.

use tempfile::TempDir;

use crate::support::cli::{self, Cli};
use crate::support::{emulator, repository, tools};

/// The status of `run.sh` where it cannot confine the tests.
const NO_NAMESPACES: i32 = 77;

#[test]
fn the_scenarios_pass_on_localstack() {
    for tool in ["python-engine", "python-boto3", "sam", "aws-lambda-rie", "make", "unshare"] {
        if tools::find(tool).is_none() {
            return;
        }
    }
    let folder = TempDir::new().unwrap();
    let tests = Cli::program(repository("tests/engine/run.sh"), "--basetemp").arg(folder.path());

    let run = tests.env("PCS_LIFECYCLE", cli::PROGRAM).env("LAMBDA_BINARY", emulator::PROGRAM).run();

    if run.code == NO_NAMESPACES {
        tools::skip("it needs a system that lets this user make a network namespace");
        return;
    }
    run.exits(0);
}
