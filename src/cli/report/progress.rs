//! Runs the emulator for someone who is watching.

use anyhow::Result;
use cwsr::handler::Handler;

use cwsr_emulator::{Model, Options, Program, ProgramError, Report};
use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::output;

/// Decodes a handler, or says that its chip is not emulated and returns `None`.
pub fn decode(handler: &Handler) -> Result<Option<Program>> {
    handler.unknown_errata().into_iter().for_each(output::note);
    match handler.program() {
        Err(error @ ProgramError::NotEmulated(_)) => {
            output::error(&error.into());
            Ok(None)
        }
        other => Ok(Some(other?)),
    }
}

/// Verifies on the current thread pool, with a progress bar if standard error is a terminal.
pub fn verify(program: &Program, model: &Model, options: &Options) -> Result<Report> {
    let style = ProgressStyle::with_template("verifying {wide_bar} {percent:>3}% {elapsed}")?;
    let bar = ProgressBar::no_length().with_style(style);
    let is_shown = !bar.is_hidden();
    let report = cwsr_emulator::verify(program, model, options, &|done, total| {
        if is_shown {
            if bar.length().is_none() {
                bar.set_length(total);
            }
            bar.inc(done);
        }
    });
    bar.finish_and_clear();
    report.map_err(|error| anyhow::anyhow!("--{}: {}", error.key.replace('_', "-"), error.problem))
}
