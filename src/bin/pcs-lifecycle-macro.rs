//! The Lambda function.

fn main() -> std::process::ExitCode {
    pcs_lifecycle::run_lambda()
}
