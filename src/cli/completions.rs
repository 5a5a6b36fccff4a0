//! `completions`: the script that lets a shell complete commands, flags and rule ids.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::outcome::{Outcome, Status};
use super::{Cli, explain, io};

#[derive(Args)]
#[command(after_help = "For bash, add this to ~/.bashrc: source <(pcs-lifecycle completions bash)")]
pub struct Arguments {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let mut command = Cli::command().mut_subcommand("explain", explain::with_rule_ids);
    let name = command.get_name().to_owned();
    // The generator panics if it cannot write, as on a closed pipe, so it writes to a buffer.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, name, &mut script);
    // For bash the generator spells the program's hyphen in two ways. Unless they agree, no flag is completed.
    io::print(String::from_utf8_lossy(&script).replace("pcs__subcmd__lifecycle", "pcs__lifecycle"))?;
    Ok(Status::Passed)
}
