//! `cwsr review`.

mod json;
mod page;
mod text;

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueHint;
use cwsr::review::{Comparison, Review, Trial};
use cwsr::status::Status;
use cwsr_emulator::{Model, Options};

use super::args::{JobArgs, KernelArgs, LogArgs, MAX_CASES, ModelArgs};
use super::html;
use super::report::progress;
use crate::cli::output;

/// Say what a patch does to a tree's handlers: the hex, the instructions and the findings
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cwsr review --kernel ~/linux v2.mbx
  cwsr review --kernel ~/linux 0001-*.patch 0002-*.patch --html review.html
  git diff | cwsr review --kernel ../clean-tree -

The tree is never written to. The status is 1 for a mismatch or a new finding.")]
pub struct Args {
    #[command(flatten)]
    tree: KernelArgs,
    /// A diff, `git format-patch` output or an mbox series
    #[arg(value_name = "PATCH", required = true, value_hint = ValueHint::FilePath)]
    patches: Vec<PathBuf>,
    /// The cases of each scenario, before and after the patch
    #[arg(long, value_name = "N", default_value_t = Options::DEFAULT_CASES, value_parser = clap::value_parser!(u64).range(1..=MAX_CASES))]
    cases: u64,
    /// Decides every case and schedule
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    jobs: JobArgs,
    /// Where to save the case of each finding, in a directory for each array
    #[arg(long, value_name = "DIR", default_value = "cwsr-cases", value_hint = ValueHint::DirPath)]
    out: PathBuf,
    /// Also write the review as one web page, with pictures and the source
    #[arg(long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    html: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    log: LogArgs,
    #[command(flatten)]
    model: ModelArgs,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut log = args.log.log();
    let comparison = Comparison::new(
        &args.tree.kernel,
        &args.tree.arrays,
        &args.patches,
        &mut log,
    )?;
    log.enforce()?;
    html::check_destination(args.html.as_deref(), &args.patches)?;

    let model = args.model.apply(Model::default());
    let mut options = Options::default();
    (options.cases, options.seed) = (args.cases, args.seed);
    let pool = args.jobs.pool()?;
    let mut arrays = Vec::new();
    for change in comparison.changes() {
        let trial =
            pool.install(|| Trial::new(&change, &model, &options, &args.out, &progress::verify))?;
        arrays.push((change, trial));
    }
    let review = Review {
        comparison: &comparison,
        arrays,
        model,
        seed: args.seed,
    };

    // The review is printed even if its cases cannot be saved.
    let saved = review
        .trials()
        .try_for_each(|trial| trial.save_cases(&review.model));
    if args.json {
        output::line(format_args!("{:#}", json::review(&review)))?;
    } else {
        output::print(text::review(&review))?;
    }
    saved?;
    if let Some(path) = &args.html {
        page::review(&review).write(path)?;
    }
    Ok(review.status())
}
