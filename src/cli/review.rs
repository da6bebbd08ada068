//! `cwsr review`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueHint;
use cwsr::input::array::ArrayName;
use cwsr::input::destination;
use cwsr::input::log::Log;
use cwsr::report::cases::Cases;
use cwsr::report::change::Instructions;
use cwsr::report::diagnostic::Diagnostic;
use cwsr::report::paths::Paths;
use cwsr::report::series::{Review, Step};
use cwsr::report::whole::Report;
use cwsr::review::{self, Comparison, Purpose, Runner, Series, Settings, Switches, Walk};
use cwsr::status::Status;
use cwsr::style::printable;
use cwsr_emulator::{Depth, Options};

use super::args::{KernelArgs, MAX_CASES, RunArgs};
use super::output;
use super::report::progress::Bars;
use super::report::{self, brief, json, page};

/// Say what a patch does to a tree's handlers: the hex, the instructions and the findings
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cwsr review --kernel ~/linux v2.mbx
  cwsr review --kernel ~/linux 0001-*.patch 0002-*.patch --html review.html
  cwsr review --kernel ~/linux --git origin/master..HEAD --each
  cwsr review --kernel ~/linux v2.mbx --brief > reply.txt
  git diff | cwsr review --kernel ../clean-tree -

The tree is never written to. The status is 1 for a mismatch or a finding that is new or worse,
and 3 if some of the patch could not be checked.")]
pub struct Args {
    #[command(flatten)]
    tree: KernelArgs,
    /// A diff, `git format-patch` output or an mbox series
    #[arg(value_name = "PATCH", required_unless_present = "git", value_hint = ValueHint::FilePath)]
    patches: Vec<PathBuf>,
    /// Take the series from the tree's git repository. The work tree is not read
    #[arg(long, value_name = "A..B", conflicts_with = "patches")]
    git: Option<String>,
    /// Fail if any step of the series is broken, also behind a merge, and not only if its end is
    #[arg(long)]
    each: bool,
    /// Ignore the changes to the header and rebuild it in memory, as for a back-port
    #[arg(long)]
    regen: bool,
    /// Print a reply to mail: each finding under the lines of the patch that cause it
    #[arg(long, conflicts_with_all = ["json", "message_format"])]
    brief: bool,
    /// The cases of each scenario, before and after the patch
    #[arg(long, value_name = "N", default_value_t = Options::DEFAULT_CASES, value_parser = clap::value_parser!(u64).range(1..=MAX_CASES))]
    cases: u64,
    /// Run the cases, but do not prove the changed arrays
    #[arg(long)]
    no_prove: bool,
    /// Also write the review as one web page, with pictures and the source
    #[arg(long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    html: Option<PathBuf>,

    #[command(flatten)]
    run: RunArgs,
}

/// What the steps of a series and the whole of it are judged with.
struct Judge<'a> {
    args: &'a Args,
    runner: Runner<'a>,
    cases: Cases,
}

pub fn run(args: &Args) -> Result<Status> {
    let paths = Paths::of_kernel(Some(&args.tree.kernel));
    let mut log = args.run.log.log_in(&paths);
    args.run.ci.around(&mut log, &paths, |log, diagnostics| {
        review(args, &paths, log, diagnostics)
    })
}

fn review(
    args: &Args,
    paths: &Paths,
    log: &mut Log,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Status> {
    if let Some(page) = &args.html {
        destination::check_page(page, &args.patches)?;
    }
    let root = &args.tree.kernel;
    let series = match &args.git {
        Some(range) => Series::from_git(root, range, args.each, args.regen, log)?,
        None => Series::from_patches(root, &args.patches, args.regen, log)?,
    };
    let selection = args.tree.selection();
    let [before, after] = series.ends(&selection, log)?;
    let comparison = Comparison::new(&before, &after, &selection)?;
    let settings = args.settings()?;
    refuse_mistakes(&series, &comparison, &settings, log)?;

    let mut judge = Judge {
        args,
        runner: Runner::new(&settings, args.run.jobs.pool()?),
        cases: Cases::new(&args.run.out, None, false),
    };
    let mut steps = Vec::new();
    if series.steps.len() > 1 {
        judge.runner.purpose = Purpose::Step;
        let mut walk = Walk::new(&series, &selection);
        for step in &series.steps {
            steps.push(judge.step(&series, step, &mut walk, log)?);
        }
    }
    judge.runner.purpose = Purpose::Review;
    let mut whole = judge.report(&series.name, &comparison)?;
    judge.cases.save_failures(&mut whole, None);
    if let [only] = &series.steps[..] {
        steps.push(Step::new(only, &whole));
    }
    let review = Review {
        series: &series,
        whole,
        edits: &comparison.edits,
        instructions: Instructions::of(&comparison.changes()),
        steps,
        counts_each: args.each,
        is_partial: !selection.arrays.is_empty(),
        touches_header: comparison.touches_header(),
        seed: args.run.seed,
    };
    *diagnostics = review.diagnostics();
    args.run.log_caveats(&review.whole, log);
    warn_of_what_passes(&review, log);

    if args.run.json {
        output::json(&json::review(&review))?;
    } else if args.brief {
        output::print(brief::reply(&review))?;
    } else if args.run.log.is_short() {
        output::print(args.run.log.render(diagnostics, paths))?;
    } else {
        output::print(report::review::text(&review))?;
    }
    judge.cases.finish(
        review.whole.changes.iter().map(|change| &change.name),
        false,
    )?;
    log.enforce()?;
    if let Some(path) = &args.html {
        page::review(&review).write(path)?;
    }
    Ok(review.status())
}

impl Args {
    fn settings(&self) -> Result<Settings> {
        let depth = if self.no_prove {
            Depth::Sample
        } else {
            Depth::Prove
        };
        let mut settings = self.run.settings(depth)?;
        settings.options.cases = self.cases;
        settings.switches = match settings.switches {
            Switches::All(_) => Switches::All(Depth::Sample),
            _ => Switches::ForRegressions,
        };
        Ok(settings)
    }
}

/// Any mistake in the input is told before the cases run.
fn refuse_mistakes(
    series: &Series,
    comparison: &Comparison,
    settings: &Settings,
    log: &mut Log,
) -> Result<()> {
    ensure!(
        comparison.unbuilt().is_empty(),
        "there is no review without the code of every array; --array picks the others"
    );
    ensure!(
        !series.drops_hex || comparison.edits.files().next().is_some(),
        "the series changes the header and no source, so --regen leaves nothing to review"
    );
    if let Some(file) = &settings.second_level {
        for mut handler in comparison.changes().iter().flat_map(|it| it.new_handlers()) {
            (file.attach(&mut handler, log))
                .context("each array that changes needs a second level; --array picks some")?;
        }
    }
    log.enforce()
}

/// What the status does not stand for.
fn warn_of_what_passes(review: &Review, log: &mut Log) {
    let last = review
        .steps
        .last()
        .filter(|_| review.whole.status() != Status::Success);
    for step in review.broken_steps().filter(|_| !review.counts_each) {
        if last.is_none_or(|last| last.number != step.number) {
            let noun = review.series.noun;
            log.warn(format_args!(
                "{noun} {} does not pass: {}",
                step.number,
                step.describe_problems()
            ));
        }
    }
    for run in review
        .whole
        .runs
        .iter()
        .filter(|run| run.status() == Status::Success)
    {
        if let Some(gap) = run.proof.as_ref().and_then(|proof| proof.unproved.first()) {
            let place = run.subject().place(gap.at.site);
            log.warn(format_args!(
                "{} is not proved, nor was it before; at {place}, {}",
                run.array, gap.message
            ));
        }
    }
}

impl Judge<'_> {
    fn report(&self, title: &str, comparison: &Comparison) -> Result<Report> {
        let allowances = &self.args.run.allowances;
        Report::of_patch(comparison, &self.runner, allowances, &Bars::new(title))
    }

    /// Judges a step as a bisection would meet it. A merge need be no worse than one of its parents.
    fn step(
        &mut self,
        series: &Series,
        step: &review::Step,
        walk: &mut Walk,
        log: &mut Log,
    ) -> Result<Step> {
        let mut report = Report::default();
        if walk.is_unrelated(step) {
            return Ok(Step::new(step, &report));
        }
        let title = format!("{} {}", series.noun, step.number);
        output::message(format_args!(
            "Judging {title}: {}\n",
            printable(&step.title)
        ));
        let parents = walk.before(step, log)?;
        let after = match walk.after(step, log) {
            Ok(version) => version,
            Err(error) => return Ok(Step::broken(step, format!("{error:#}"))),
        };
        let selection = self.args.tree.selection();
        // The first parent comes last, so that a broken merge is told against that.
        for before in parents.iter().rev() {
            let comparison = Comparison::new(before, &after, &selection)?;
            let unbuilt = Vec::from_iter(comparison.unbuilt().into_iter().map(ArrayName::as_str));
            if !unbuilt.is_empty() {
                return Ok(Step::broken(
                    step,
                    format!("does not assemble for {}", unbuilt.join(", ")),
                ));
            }
            report = self.report(&title, &comparison)?;
            if report.status() == Status::Success {
                break;
            }
        }
        self.cases.save_failures(&mut report, Some(step.number));
        Ok(Step::new(step, &report))
    }
}
