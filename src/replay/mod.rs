//! `cwsr replay`.

mod story;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueHint;
use cwsr_emulator::{Model, Replay};

use crate::case_file::CaseFile;
use crate::handler::{Handler, HandlerArgs, Origin};
use crate::log::{Log, LogArgs};
use crate::output::{self, BAD, GOOD};
use crate::status::Status;
use crate::verify;
use crate::verify::args::{self, ModelArgs};
use crate::verify::explain::Subject;

/// Run one case again, and tell what happens
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cwsr replay cwsr-cases/barrier-1a2b3c4d.toml            On the handler that it came from
  cwsr replay case.toml --kernel ~/linux --patch v2.mbx   On a fix
  cwsr replay case.toml --builtin")]
pub struct Args {
    /// A case that `verify` saved, or one of your own
    #[arg(value_name = "CASE", value_hint = ValueHint::FilePath)]
    case: PathBuf,
    #[command(flatten)]
    handler: HandlerArgs,
    /// Use the built-in handler, which is also the default for a case that names none
    #[arg(long, conflicts_with_all = ["input", "kernel"])]
    builtin: bool,
    #[command(flatten)]
    log: LogArgs,
    #[command(flatten)]
    model: ModelArgs,
}

pub fn run(args: &Args) -> Result<Status> {
    let file = CaseFile::read(&args.case)?;
    let model = args.model.apply(file.model.clone());
    let mut log = args.log.log();
    let handler = args.load_handler(&file, &model, &mut log)?;
    log.enforce()?;
    if file
        .sha256
        .as_ref()
        .is_some_and(|digest| *digest != handler.digest())
    {
        output::note("this handler differs from the one that the case came from");
    }
    let Some(program) = verify::decode(&handler)? else {
        return Ok(Status::NotModelled);
    };
    let subject = Subject {
        handler: &handler,
        program: &program,
    };
    let mut replay =
        Replay::new(&program, &model, &file.case).map_err(|error| file.locate(&error))?;
    replay.finish();

    output::print(output::wrapped(
        "",
        "",
        &output::printable(&format!("{}: {}", handler.origin, file.case)),
    ))?;
    output::line(story::tell(&replay))?;
    let (text, status) = conclusion(subject, &replay);
    output::print(text)?;
    Ok(status)
}

impl Args {
    fn load_handler(&self, file: &CaseFile, model: &Model, log: &mut Log) -> Result<Handler> {
        let options = &self.handler.options;
        let stored = file
            .origin
            .as_ref()
            .filter(|_| !self.builtin && !self.handler.is_given());
        if let Some(origin) = stored {
            let has_options = options.array.is_some()
                || options.target.is_some()
                || !options.defines.defines.is_empty();
            anyhow::ensure!(
                !has_options,
                "--array, --target and -D need a file, --kernel or --builtin to apply to"
            );
            return origin.load(log).with_context(|| {
                format!("cannot load {origin}, which the case came from; give a file, --kernel or --builtin")
            });
        }
        let mut origin = self.handler.origin()?;
        args::fit_builtin(&mut origin, model);
        // Another handler is for the same chip, unless the user says otherwise.
        if let Origin::File {
            array,
            target: None,
            ..
        }
        | Origin::Kernel { array, .. } = &mut origin
        {
            *array = array.take().or_else(|| match file.origin.clone()? {
                Origin::File { array, target, .. } => target.or(array),
                Origin::Kernel { array, .. } => array,
                Origin::Builtin { .. } => None,
            });
        }
        origin.load(log)
    }
}

/// The findings and the verdict of a finished replay.
fn conclusion(subject: Subject, replay: &Replay) -> (String, Status) {
    let (findings, missed) = (replay.findings(), replay.missed_events());
    let mut text: String = findings
        .iter()
        .map(|(_, finding)| subject.finding(finding, false, &[]) + "\n")
        .collect();
    let (status, verdict) = if let Some(unmodelled) = replay.unmodelled() {
        text += &(subject.unmodelled(unmodelled) + "\n");
        (
            Status::NotModelled,
            "No verdict: the model lacks something.".to_owned(),
        )
    } else if !findings.is_empty() {
        (
            Status::Failure,
            format!("{}.", output::counted(findings.len(), "finding")),
        )
    } else if !missed.is_empty() {
        text.extend(
            missed
                .iter()
                .map(|event| format!("never happened: {event}\n")),
        );
        (
            Status::Failure,
            "Not a pass: the case did not play out as written.".to_owned(),
        )
    } else {
        (Status::Success, "No findings.".to_owned())
    };
    let style = if status == Status::Success { GOOD } else { BAD };
    let counts = replay.counts();
    text += &format!(
        "{} Saves: {}, failed allocations: {}, bypasses: {}.\n",
        output::paint(style.bold(), verdict),
        counts.saves,
        counts.failed_allocations,
        counts.bypasses
    );
    (text, status)
}
