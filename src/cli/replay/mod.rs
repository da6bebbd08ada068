//! `cwsr replay`.

#[cfg(test)]
mod fuzz;
mod names;
mod outcome;
mod prompt;
mod trace;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueHint;
use cwsr::case_file::CaseFile;
use cwsr::decoded::DecodedHandler;
use cwsr::handler::{Handler, Origin};
use cwsr::log::Log;
use cwsr::run::Run;
use cwsr::status::Status;
use cwsr::{files, style};
use cwsr_emulator::{CaseError, Model};
use serde_json::json;

use self::trace::Filter;
use super::args::{self, HandlerArgs, LogArgs, ModelArgs};
use super::html::{self, Page};
use super::report::{json, progress, story};
use crate::cli::output;

/// Run one case again, and tell what happens
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cwsr replay cwsr-cases/barrier-1a2b3c4d.toml            On the handler that it came from
  cwsr replay case.toml --kernel ~/linux --patch v2.mbx   On a fix
  cwsr replay case.toml --builtin --html case.html
  cwsr replay case.toml --trace --wave 1 --register STATE_PRIV
  cwsr replay case.toml --step")]
pub struct Args {
    /// A case that `verify` or `review` saved, or one of your own
    #[arg(value_name = "CASE", value_hint = ValueHint::FilePath)]
    case: PathBuf,
    #[command(flatten)]
    handler: HandlerArgs,
    /// Use the built-in handler, which is also the default for a case that names none
    #[arg(long, conflicts_with_all = ["input", "kernel"])]
    builtin: bool,
    /// Show each instruction with its source line and what it wrote
    #[arg(long)]
    trace: bool,
    /// Show only this wave [default: all]
    #[arg(long = "wave", value_name = "N", value_delimiter = ',')]
    waves: Vec<usize>,
    /// Trace only the instructions that write this: s5, v7, a var, MODE, record+0x80 ...
    #[arg(
        long = "register",
        value_name = "NAME",
        value_delimiter = ',',
        requires = "trace"
    )]
    registers: Vec<String>,
    /// Walk through the run at a prompt, which also takes piped commands
    #[arg(long, conflicts_with = "trace")]
    step: bool,
    /// Also write the run as one web page, with a timeline and the source
    #[arg(long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    html: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long, conflicts_with_all = ["trace", "step"])]
    json: bool,
    #[command(flatten)]
    log: LogArgs,
    #[command(flatten)]
    model: ModelArgs,
}

pub fn run(args: &Args) -> Result<Status> {
    ensure!(
        !args.step || args.case != Path::new("-"),
        "--step reads its commands from standard input, so the case needs a file"
    );
    let file = CaseFile::read(&args.case)?;
    let mut log = args.log.log();
    let (handler, model) = args.load(&file, &mut log)?;
    log.enforce()?;
    html::check_destination(args.html.as_deref(), std::slice::from_ref(&args.case))?;
    html::check_destination(args.html.as_deref(), handler.origin.files())?;
    let differs = file
        .sha256
        .as_ref()
        .map(|digest| !digest.eq_ignore_ascii_case(&handler.digest()));
    if differs == Some(true) {
        output::note("this handler differs from the one that the case came from");
    }
    let Some(program) = progress::decode(&handler)? else {
        return Ok(Status::NotModelled);
    };
    let subject = DecodedHandler {
        handler: &handler,
        program: &program,
    };
    let name = files::display_name(&args.case);
    let run = Run::new(subject, &model, &file.case).map_err(|error| {
        match error.downcast_ref::<CaseError>() {
            Some(error) => file.locate(error),
            None => error.context(name.clone()),
        }
    })?;
    args.waves
        .iter()
        .try_for_each(|&wave| run.check_wave(wave))?;
    let filter = Filter::new(&run, &args.waves, &args.registers)?;

    let heading = [
        ("handler: ", handler.origin.to_string()),
        ("case: ", file.case.to_string()),
    ]
    .map(|(label, text)| style::wrapped(label, "    ", &style::printable(&text)))
    .concat();
    if args.json {
        let more = json!({ "handler_differs": differs });
        output::line(format_args!(
            "{:#}",
            json::extended(outcome::to_json(&run, &name), more)
        ))?;
    } else {
        output::line(&heading)?;
        if args.trace {
            trace::print(&run, &filter)?;
        }
        if !args.step {
            output::line(story::tell(&run, &args.waves))?;
            output::print(outcome::problems(&run) + &outcome::verdict(&run))?;
        }
    }
    if let Some(path) = &args.html {
        page(&run, &args.case, &heading, &args.waves).write(path)?;
    }
    match args.step {
        true => prompt::run(&run, args.waves.first().copied()),
        false => Ok(run.status()),
    }
}

fn page(run: &Run, case: &Path, heading: &str, waves: &[usize]) -> Page {
    let name = case.file_name().unwrap_or_default().to_string_lossy();
    let mut page = Page::new(
        &format!("Replay of {name}"),
        run.status(),
        &outcome::verdict(run),
    );
    page.text(heading);
    page.text(&outcome::problems(run));
    let findings: Vec<_> = run.findings.iter().map(|(_, finding)| finding).collect();
    page.links(run.subject, &findings);
    page.pictures(run, waves);
    page.heading("Story");
    page.text(&story::tell(run, waves));
    page.heading("Source");
    page.source(run.subject, &run.coverage, &findings, &|_, _| false);
    page
}

impl Args {
    /// The handler to run on, and the model to run it in.
    fn load(&self, file: &CaseFile, log: &mut Log) -> Result<(Handler, Model)> {
        let fit = |origin: &mut Origin| {
            let model = self.model.apply(
                file.model
                    .clone()
                    .unwrap_or_else(|| args::model_for(origin)),
            );
            args::fit_builtin(origin, &model);
            model
        };
        let options = &self.handler.options;
        let stored = file
            .origin
            .clone()
            .filter(|_| !self.builtin && !self.handler.is_given());
        if let Some(mut origin) = stored {
            let has_options = options.array.is_some()
                || options.target.is_some()
                || !options.defines.defines.is_empty();
            ensure!(
                !has_options,
                "--array, --target and -D need a file, --kernel or --builtin to apply to"
            );
            let model = fit(&mut origin);
            let handler = origin.load(log).with_context(|| {
                format!("cannot load {origin}, which the case came from; give a file, --kernel or --builtin")
            })?;
            return Ok((handler, model));
        }
        let mut origin = self.handler.origin()?;
        let model = fit(&mut origin);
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
        Ok((origin.load(log)?, model))
    }
}
