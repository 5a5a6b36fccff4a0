//! What `publish` and `mirror` share: showing a plan and carrying it out.

use clap::{Args, ValueEnum};

use super::io;
use super::outcome::{self, CommandError, Outcome, Status};
use crate::model::{Finding, Report, Severity};
use crate::publish::{Bundle, Change, Plan, Stopped};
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

pub fn address(text: &str) -> Result<Address, String> {
    Address::parse(text).map_err(|fault| format!("it {fault}"))
}

impl From<Stopped> for CommandError {
    fn from(Stopped { cause, remedy }: Stopped) -> Self {
        Self::cannot_run(cause, remedy)
    }
}

impl Transfer {
    /// `report` is what is known so far. Nothing is written if it fails, with or without the plan's findings.
    pub async fn run(&self, bundle: Bundle<'_>, mut report: Report, fail_on: Option<Severity>) -> Outcome {
        let home = printable(&bundle.home.url(""));
        if self.acl.is_some() && bundle.home.bucket().is_none() {
            return Err(CommandError::cannot_run(
                format!("{home} is a local folder, which has no ACL"),
                "leave out --acl",
            ));
        }
        if Status::of(&report) != Status::Passed {
            return Ok(refuse(report));
        }
        let mut plan = Plan::make(bundle, self.acl.is_some()).await?;
        report.findings.extend(plan.findings.drain(..).map(|finding| Finding { fail_on, ..finding }));
        report.bucket_checked = true;
        if Status::of(&report) != Status::Passed {
            return Ok(refuse(report));
        }
        if !report.findings.is_empty() {
            outcome::show(report);
        }
        io::print(steps(&plan))?;
        if !self.dry_run {
            plan.apply().await?;
        }
        io::print(self.summary(&plan, &home))?;
        Ok(Status::Passed)
    }

    fn summary(&self, plan: &Plan, home: &str) -> String {
        let changes = plan.steps.iter().filter(|step| step.change.is_some() || step.makes_public).count();
        let counts = format!("{changes} changed, {} unchanged", plan.steps.len() - changes);
        match self.dry_run {
            true => format!("Dry run for {home}: {counts}; nothing was written.\n"),
            false => format!("{home} is up to date: {counts}; all were read back.\n"),
        }
    }
}

fn refuse(report: Report) -> Status {
    let status = outcome::show(report);
    io::tell("Nothing was written.");
    status
}

fn steps(plan: &Plan) -> String {
    let mut lines = Vec::new();
    for step in &plan.steps {
        let change = step.change.as_ref().map(|change| match change {
            Change::Create => "create",
            Change::Replace(_) => "replace",
            Change::Restore(_) => "restore",
            Change::Delete => "delete",
        });
        let verbs = change.into_iter().chain(step.makes_public.then_some("share"));
        lines.extend(verbs.map(|verb| format!("{verb:8}{}", step.item.spot.url())));
    }
    if !plan.moved_pins.is_empty() {
        lines.push("These pins move, so node groups that use them drain at their stack's next update:".into());
        lines.extend(plan.moved_pins.iter().map(|line| format!("  {line}")));
    }
    lines.iter().map(|line| printable(line) + "\n").collect()
}
