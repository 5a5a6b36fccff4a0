//! What `publish` and `mirror` share: showing a plan and carrying it out.

use clap::{Args, ValueEnum};

use super::error::CommandError;
use super::io;
use super::outcome::{self, Outcome, Status};
use crate::model::{Finding, Report, Severity};
use crate::publish::{Bundle, Change, Plan};
use crate::report::printable;
use crate::store::Address;

#[derive(Args)]
pub struct Transfer {
    /// Print what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Let anyone read every object, and read each back without credentials
    #[arg(long, value_enum)]
    acl: Option<Acl>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Acl {
    PublicRead,
}

/// Parses an argument that names a folder.
pub fn address(text: &str) -> Result<Address, String> {
    Address::parse(text).map_err(|reason| format!("it {reason}"))
}

impl Transfer {
    /// Plans the bundle's changes, prints them, and makes them unless this is a dry run.
    ///
    /// `report` holds the findings so far. Nothing is written if one of those fails, or one of the plan's.
    pub async fn run(&self, bundle: Bundle<'_>, mut report: Report, fail_on: Option<Severity>) -> Outcome {
        let destination = printable(&bundle.destination.url(""));
        if self.acl.is_some() && bundle.destination.bucket().is_none() {
            return Err(CommandError::cannot_run(
                format!("{destination} is a local folder, which has no ACL"),
                "leave out --acl",
            ));
        }
        if Status::of(&report) != Status::Passed {
            return Ok(refuse(report));
        }
        let mut plan = Plan::make(bundle, self.acl.is_some()).await?;
        report.findings.extend(plan.findings.drain(..).map(|finding| Finding { fail_on, ..finding }));
        report.unchecked.append(&mut plan.unchecked);
        report.bucket_checked = true;
        if Status::of(&report) != Status::Passed {
            return Ok(refuse(report));
        }
        if !report.findings.is_empty() || !report.unchecked.is_empty() {
            outcome::show(report);
        }
        io::print(describe(&plan))?;
        if !self.dry_run {
            plan.apply().await?;
        }
        io::print(self.summary(&plan, &destination))?;
        Ok(Status::Passed)
    }

    fn summary(&self, plan: &Plan, destination: &str) -> String {
        let changes = plan.steps.iter().filter(|step| step.changes_anything()).count();
        let counts = format!("{changes} changed, {} unchanged", plan.steps.len() - changes);
        if self.dry_run {
            format!("Dry run for {destination}: {counts}; nothing was written.\n")
        } else {
            format!("{destination} is up to date: {counts}; all were read back.\n")
        }
    }
}

fn refuse(report: Report) -> Status {
    let status = outcome::show(report);
    io::tell("Nothing was written.");
    status
}

/// A line for each change, and then for each pin that moves.
fn describe(plan: &Plan) -> String {
    let mut lines = Vec::new();
    for step in &plan.steps {
        let url = step.object.target.url();
        if let Some(change) = &step.change {
            let verb = match change {
                Change::Create => "create",
                Change::Replace(_) => "replace",
                Change::Restore(_) => "restore",
                Change::Delete => "delete",
            };
            lines.push(format!("{verb:8}{url}"));
        }
        if step.makes_public {
            lines.push(format!("{:8}{url}", "share"));
        }
    }
    if !plan.moved_pins.is_empty() {
        lines.push("These pins move, so node groups that use them drain at their stack's next update:".into());
        lines.extend(plan.moved_pins.iter().map(|line| format!("  {line}")));
    }
    lines.iter().map(|line| printable(line) + "\n").collect()
}
