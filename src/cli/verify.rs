//! `cwsr verify`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::ValueHint;
use cwsr::decoded::DecodedHandler;
use cwsr::handler::Origin;
use cwsr::saved::{SavedFailure, UNMODELLED_CASE, case_path, save_cases};
use cwsr::status::Status;
use cwsr::style::{self, BAD, CAUTION, GOOD};
use cwsr_emulator::{Model, Options, Report, Scenario, Shard};

use super::args::{self, Allowance, HandlerArgs, JobArgs, LogArgs, MAX_CASES, ModelArgs};
use super::report::{explain, json, progress, summary};
use crate::cli::output;

/// Run a handler through save and restore, and check that every wave comes back unharmed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cwsr verify                                        The built-in handler
  cwsr verify --kernel ~/linux --patch series.mbx    A tree's gfx12 source, patched in memory
  cwsr verify --kernel ~/linux --array gfx12_1_0
  cwsr verify handler.asm --scenario bypass --cases 100000
  cwsr verify --exhaustive --shard 1/4

A pass is the result of a model. It does not replace a test on hardware.")]
pub struct Args {
    #[command(flatten)]
    handler: HandlerArgs,
    /// Run only this scenario [default: all that apply]
    #[arg(long = "scenario", value_name = "NAME", value_parser = args::one_of(Scenario::ALL, Scenario::name))]
    scenarios: Vec<Scenario>,
    /// The cases of each scenario
    #[arg(long, value_name = "N", default_value_t = Options::DEFAULT_CASES, value_parser = clap::value_parser!(u64).range(1..=MAX_CASES))]
    cases: u64,
    /// Decides every case and schedule
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Enumerate all sizes, all arrivals during a restore, and all orders in small groups
    #[arg(long, conflicts_with_all = ["scenarios", "cases"])]
    exhaustive: bool,
    /// Do the Ith of N parts, which together are exactly the whole run
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    jobs: JobArgs,
    /// Whether to run waves with dynamic VGPRs; auto does if the handler has an s_alloc_vgpr
    #[arg(long, value_enum, default_value_t = Dynamic::Auto)]
    dynamic: Dynamic,
    /// Print this finding, or all of this kind, without failing for it
    #[arg(long = "allow", value_name = "KIND|ID")]
    allowances: Vec<Allowance>,
    /// Where to save the case of each finding
    #[arg(long, value_name = "DIR", default_value = "cwsr-cases", value_hint = ValueHint::DirPath)]
    out: PathBuf,
    /// List the source lines and branch directions that no case reached
    #[arg(long)]
    coverage: bool,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    log: LogArgs,
    #[command(flatten)]
    model: ModelArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Dynamic {
    Auto,
    On,
    Off,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut log = args.log.log();
    let mut origin = args.handler.origin()?;
    let model = args.model.apply(args::model_for(&origin));
    args::fit_builtin(&mut origin, &model);
    let handler = origin.load(&mut log)?;
    log.enforce()?;
    let Some(program) = progress::decode(&handler)? else {
        return Ok(Status::NotModelled);
    };
    let subject = DecodedHandler {
        handler: &handler,
        program: &program,
    };
    let Some(options) = args.options(subject)? else {
        return Ok(Status::NotModelled);
    };
    let report = args
        .jobs
        .pool()?
        .install(|| progress::verify(&program, &model, &options))?;

    let saved: Vec<SavedFailure> = (report.failures.iter())
        .map(|failure| SavedFailure {
            failure,
            path: case_path(&args.out, &failure.finding.id),
            is_allowed: args
                .allowances
                .iter()
                .any(|allowance| allowance.covers(&failure.finding)),
        })
        .collect();
    // A finding is printed even if its case cannot be saved.
    let written = save_cases(&args.out, &handler, &model, &report);
    if args.json {
        output::json(&json::report(subject, &model, &report, &saved))?;
    } else {
        output::print(args.to_text(subject, &model, &report, &saved))?;
    }
    written?;
    for allowance in &args.allowances {
        if !report
            .failures
            .iter()
            .any(|failure| allowance.covers(&failure.finding))
        {
            output::note(format_args!(
                "nothing was found that --allow {} accepts",
                allowance.0
            ));
        }
    }
    Ok(match report.unmodelled {
        Some(_) => Status::NotModelled,
        None if saved.iter().all(|saved| saved.is_allowed) => Status::Success,
        None => Status::Failure,
    })
}

impl Args {
    /// `None` if they ask for something that the model lacks.
    fn options(&self, subject: DecodedHandler) -> Result<Option<Options>> {
        let target = subject.handler.target;
        let named = self
            .scenarios
            .iter()
            .find(|scenario| scenario.needs_dynamic_vgprs());
        let is_wanted = match (self.dynamic, named) {
            (Dynamic::Off, Some(scenario)) => {
                bail!("the scenario {scenario} cannot run with --dynamic off")
            }
            (Dynamic::Off, None) => false,
            (Dynamic::Auto, None) => {
                subject.program.allocates_vgprs()
                    || matches!(subject.handler.origin, Origin::Builtin { .. })
            }
            _ => true,
        };
        if is_wanted && !subject.program.can_be_dynamic() {
            output::error(&anyhow::anyhow!(
                "dynamic VGPRs are not modelled on {target}; --dynamic off runs the rest"
            ));
            return Ok(None);
        }
        let mut options = Options::default();
        if !self.scenarios.is_empty() {
            options
                .scenarios
                .retain(|scenario| self.scenarios.contains(scenario));
        }
        (options.cases, options.seed, options.dynamic) = (self.cases, self.seed, is_wanted);
        (options.exhaustive, options.shard) =
            (self.exhaustive, self.shard.unwrap_or(options.shard));
        let only_static = self.scenarios == [Scenario::Static];
        if !is_wanted && self.dynamic == Dynamic::Auto && !only_static {
            output::note(match subject.program.can_be_dynamic() {
                true => "the handler has no s_alloc_vgpr, so dynamic VGPRs are skipped; --dynamic on runs them".to_owned(),
                false => format!("dynamic VGPRs are not modelled on {target}, so those scenarios are skipped"),
            });
        }
        Ok(Some(options))
    }

    fn to_text(
        &self,
        subject: DecodedHandler,
        model: &Model,
        report: &Report,
        saved: &[SavedFailure],
    ) -> String {
        let mut text: String = saved
            .iter()
            .map(|saved| explain::saved(subject, saved) + "\n")
            .collect();
        if let Some((unmodelled, _)) = &report.unmodelled {
            text += &explain::unmodelled(subject, unmodelled);
            text += &explain::remark(
                "replay",
                &explain::replay_command(&case_path(&self.out, UNMODELLED_CASE)),
            );
            text.push('\n');
        }
        text += &summary::warnings(subject, &report.coverage);

        let handler = subject.handler;
        let mut settings = format!(
            "{}: {}, {} words",
            handler.origin,
            handler.array,
            handler.words.len()
        );
        if report
            .parts
            .iter()
            .any(|part| part.counts.failed_allocations != 0)
        {
            let (block, reserve) = (model.block_size.vgprs(), model.scratch_reserve_bytes());
            settings += &format!("; blocks of {block}, scratch reserve {reserve}");
        }
        settings += &format!("; seed {}", self.seed);
        settings.extend(
            model
                .assume
                .iter()
                .map(|assumption| format!("; assuming {assumption}")),
        );
        settings.extend(self.shard.map(|shard| format!("; shard {shard}")));
        text += &style::wrapped("", "", &style::printable(&settings));
        if summary::cases(report) == 0 {
            let verdict = style::paint(CAUTION.bold(), "Nothing was checked:");
            return text + &format!("{verdict} this shard has no cases.\n");
        }
        text += &format!("{}\n", summary::table(report));
        text += &summary::coverage(subject, &report.coverage, self.coverage);
        text + &verdict(report, saved)
    }
}

fn verdict(report: &Report, saved: &[SavedFailure]) -> String {
    let cases = style::counted(summary::cases(report) as usize, "case");
    let allowed = saved.iter().filter(|saved| saved.is_allowed).count();
    let findings = style::counted(saved.len(), "finding");
    let (style, verdict) = match allowed {
        _ if report.unmodelled.is_some() => (
            BAD,
            format!("No verdict: the model lacks something. {findings} in {cases}."),
        ),
        _ if saved.is_empty() => (GOOD, format!("No findings in {cases}.")),
        _ if allowed == saved.len() => (GOOD, format!("{findings} in {cases}, all allowed.")),
        0 => (BAD, format!("{findings} in {cases}.")),
        _ => (BAD, format!("{findings} in {cases}, {allowed} allowed.")),
    };
    let verdict = style::paint(style.bold(), verdict);
    style::wrapped("", "", &format!("{verdict} This is the result of a model."))
}
