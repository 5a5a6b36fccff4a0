//! The command line.

fn main() -> std::process::ExitCode {
    pcs_lifecycle::run_command_line()
}
