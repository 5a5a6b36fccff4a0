//! `diff`: which node groups an update would drain, and why.

use std::path::{Path, PathBuf};

use clap::Args;

use super::error::CommandError;
use super::flags::{self, SharedOptions};
use super::outcome::{self, Outcome, Status};
use super::{io, parameters};
use crate::diff::{self, Comparison, Side, Verdict};
use crate::engine::{Engine, Template};
use crate::limits;
use crate::model::{Report, Severity};
use crate::report::printable;
use crate::template::Document;

#[derive(Args)]
pub struct Arguments {
    /// The deployed template, or the output of `aws cloudformation get-template --template-stage Processed`
    old: PathBuf,
    /// The template to deploy. Either one can be - for standard input
    new: PathBuf,
    /// The manifest of OLD; beats --manifest
    #[arg(long, value_name = "FILE")]
    old_manifest: Option<PathBuf>,
    /// The manifest of NEW; beats --manifest
    #[arg(long, value_name = "FILE")]
    new_manifest: Option<PathBuf>,
    /// A parameter's value in OLD; beats the shared options
    #[arg(long, value_name = "KEY=VALUE", value_parser = flags::pair)]
    old_parameter: Vec<(String, String)>,
    /// A parameter's value in NEW; beats the shared options
    #[arg(long, value_name = "KEY=VALUE", value_parser = flags::pair)]
    new_parameter: Vec<(String, String)>,
    /// Parameter values in OLD; beats --parameters
    #[arg(long, value_name = "FILE")]
    old_parameters: Vec<PathBuf>,
    /// Parameter values in NEW; beats --parameters
    #[arg(long, value_name = "FILE")]
    new_parameters: Vec<PathBuf>,
    #[command(flatten)]
    shared: SharedOptions,
}

pub async fn run(arguments: Arguments) -> Outcome {
    match compare(arguments).await {
        Ok(comparison) => show(&comparison),
        // Status 1 would be read as a drain.
        Err(CommandError::Findings(report)) => {
            outcome::show(report);
            Err(CommandError::cannot_run("nothing was compared, since a side does not expand", "fix the errors above"))
        }
        Err(error) => Err(error),
    }
}

async fn compare(arguments: Arguments) -> Result<Comparison, CommandError> {
    let (old, new, shared) = (&arguments.old, &arguments.new, &arguments.shared);
    if io::is_standard_input(old) && io::is_standard_input(new) {
        return Err(CommandError::cannot_run("both sides are standard input", "give one of them as a file"));
    }
    let (old, new) = (Input::read(old)?, Input::read(new)?);
    shared.check_parameters([&old.template, &new.template])?;
    shared.tell_rules_are_unused();
    let is_pinned_anew = shared.online && !Side::is_plain(&old.template);
    let old_engine =
        old.engine(shared, arguments.old_manifest, arguments.old_parameter, arguments.old_parameters).await?;
    let old_side = Side::expand(&old_engine, &old.template).await.map_err(CommandError::Findings)?;
    let new_engine =
        new.engine(shared, arguments.new_manifest, arguments.new_parameter, arguments.new_parameters).await?;
    let new_side = Side::expand(&new_engine, &new.template).await.map_err(CommandError::Findings)?;
    let mut comparison = diff::compare(&old_side, &new_side);

    let mut given = old_engine.deployment;
    given.parameters.extend(new_engine.deployment.parameters);
    let declared = old.template.parameter_names().chain(new.template.parameter_names());
    comparison.notes.extend(parameters::notes_on_unused(&given, declared));
    if is_pinned_anew {
        let note =
            "OLD was pinned to what is published now; to see changed scripts, give the stack's processed template";
        comparison.notes.push(note.into());
    }
    Ok(comparison)
}

/// A template from a file, or from the output of `get-template`.
struct Input<'a> {
    path: &'a Path,
    template: Template,
    /// It came from a stack, so no manifest on this disk is known to be its own.
    is_processed: bool,
}

impl<'a> Input<'a> {
    fn read(path: &'a Path) -> Result<Self, CommandError> {
        let (name, bytes) = (io::name(path), io::read(path, limits::TEMPLATE_BYTES)?);
        let answer = Document::read(&name, &bytes, limits::TEMPLATE_BYTES).ok();
        let body = answer.and_then(|answer| answer.root.get("TemplateBody"));
        let text = body.map(|body| body.as_str().map_or_else(|| body.to_json(), String::from));
        let template = match &text {
            Some(text) => Template::read(&format!("{name}#TemplateBody"), None, text.as_bytes()),
            None => Template::read(&name, Some(path).filter(|path| !io::is_standard_input(path)), &bytes),
        };
        let template = template.map_err(|fault| CommandError::Findings(Report::of(vec![*fault])))?;
        if text.is_some() && !Side::is_plain(&template) {
            let cause = format!("{name} holds the stack's original template, which does not say what was pinned");
            return Err(CommandError::cannot_run(cause, "pass `--template-stage Processed` to get-template"));
        }
        Ok(Self { path, template, is_processed: text.is_some() })
    }

    /// The engine for this side, whose own options beat the shared ones.
    async fn engine(
        &self,
        shared: &SharedOptions,
        manifest: Option<PathBuf>,
        parameter: Vec<(String, String)>,
        parameters: Vec<PathBuf>,
    ) -> Result<Engine, CommandError> {
        let own = SharedOptions { manifest, parameter, parameters, ..SharedOptions::default() };
        own.check_parameters([&self.template])?;
        let flags = SharedOptions {
            manifest: own.manifest.clone().or(shared.manifest.clone()),
            parameter: [&shared.parameter[..], &own.parameter].concat(),
            parameters: [&shared.parameters[..], &own.parameters].concat(),
            ..shared.for_comparing()
        };
        let mut engine = flags.engine(Some(self.path)).await?;
        if self.is_processed && own.manifest.is_none() {
            engine.local = None;
        }
        Ok(engine)
    }
}

impl SharedOptions {
    /// Without the options that judge a template, which have no say in what it expands to.
    pub(super) fn for_comparing(&self) -> Self {
        Self { fail_on: Some(Severity::Error), rules: Vec::new(), ..self.clone() }
    }
}

fn show(comparison: &Comparison) -> Outcome {
    let mut lines = Vec::new();
    for group in &comparison.groups {
        let verdict = match group.verdict {
            Verdict::Stays => "does not drain",
            Verdict::Drains => "drains",
            Verdict::Unknown => "cannot tell",
            Verdict::Added => "is added",
            Verdict::Removed => "is removed",
        };
        lines.push(format!("{}: {verdict}", group.name));
        lines.extend(group.reasons.iter().map(|reason| format!("  - {reason}")));
    }
    io::print(lines.iter().map(|line| printable(line) + "\n").collect::<String>())?;
    for note in &comparison.notes {
        io::tell(format!("note: {}", printable(note)));
    }
    let [drains, unknown, stays] = [Verdict::Drains, Verdict::Unknown, Verdict::Stays].map(|it| comparison.count(it));
    io::tell(format!("{drains} would drain, {unknown} unknown, {stays} would not drain"));
    Ok(if drains + unknown == 0 { Status::Passed } else { Status::Failed })
}
