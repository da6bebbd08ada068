//! What `verify` and `prove` both do: pass or fail each handler of an input.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ValueHint;
use cwsr::input::handler::{ALL_ARRAYS, Handler, Origin};
use cwsr::input::log::Log;
use cwsr::report::array::ArrayRun;
use cwsr::report::cases::Cases;
use cwsr::report::paths::Paths;
use cwsr::report::whole::Report;
use cwsr::review::{Baseline, Handlers, Old, Runner, Settings, Task, Unchecked};
use cwsr::status::Status;
use cwsr_emulator::{Depth, Program, Shard};

use super::args::{HandlerArgs, RunArgs};
use super::output;
use super::report::progress::Bars;
use super::report::{handlers, json};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Dynamic {
    Auto,
    On,
    Off,
}

#[derive(clap::Args)]
#[command(mut_arg("arrays", |arg| arg.action(clap::ArgAction::Append).help(
    "Take only this array of a tree, header or module, by its short, C or LLVM name \
     [default: every array, or those that --patch changes]"
)))]
pub struct GateArgs {
    #[command(flatten)]
    handler: HandlerArgs,

    /// The old code, as a tree, header, module or --json report: fail only on what is new or worse
    #[arg(long, value_name = "OLD", value_hint = ValueHint::AnyPath)]
    baseline: Option<PathBuf>,

    /// Do the Ith of N parts, which together are exactly the whole run
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// Whether waves have dynamic VGPRs; with auto they do if the handler has code for them
    #[arg(long, value_enum, default_value_t = Dynamic::Auto)]
    dynamic: Dynamic,

    /// List the source lines and branch directions that nothing reached
    #[arg(long)]
    coverage: bool,

    #[command(flatten)]
    run: RunArgs,
}

impl GateArgs {
    pub fn settings(&self, depth: Depth) -> Result<Settings> {
        let mut settings = self.run.settings(depth)?;
        settings.options.shard = self.shard.unwrap_or(settings.options.shard);
        settings.options.checks_changes = self.dynamic != Dynamic::Off;
        settings.dynamic = (self.dynamic != Dynamic::Auto).then_some(self.dynamic == Dynamic::On);
        Ok(settings)
    }

    pub fn run(&self, settings: &Settings) -> Result<Status> {
        let paths = Paths::of_kernel(self.handler.kernel.as_deref());
        let mut log = self.run.log.log_in(&paths);
        self.run.ci.around(&mut log, &paths, |log, diagnostics| {
            let (mut report, is_lone) = self.report(settings, log)?;
            let shard = self
                .shard
                .map(|shard| format!("shard-{shard}").replace('/', "-of-"));
            let mut cases = Cases::new(&self.run.out, shard, is_lone);
            cases.save_failures(&mut report, None);
            *diagnostics = report.diagnostics();

            if self.run.json {
                output::json(&json::handlers(&report, is_lone))?;
            } else if self.run.log.is_short() {
                output::print(self.run.log.render(diagnostics, &paths))?;
            } else {
                let view = handlers::View {
                    seed: self.run.seed,
                    shard: self.shard,
                    lists_gaps: self.coverage,
                };
                output::print(view.text(&report))?;
            }
            cases.finish(report.runs.iter().map(|run| &run.array), false)?;
            self.run.log_caveats(&report, log);
            log.enforce()?;
            Ok(report.status())
        })
    }

    /// With whether the input is one array, and not a list that happens to have one.
    fn report(&self, settings: &Settings, log: &mut Log) -> Result<(Report, bool)> {
        let names = &self.handler.options.arrays;
        let origin = self.handler.origin()?;
        let baseline = self
            .baseline
            .as_deref()
            .map(|path| self.read_baseline(path))
            .transpose()?;
        let Handlers {
            mut list,
            mut unchecked,
            left_out,
        } = Handlers::load(&origin, names, log)?;
        let is_lone = names.iter().all(|name| name != ALL_ARRAYS)
            && unchecked.is_empty()
            && list
                .first()
                .is_some_and(|first| list.iter().all(|it| it.array == first.array));
        if let Some(file) = &settings.second_level {
            let lacking = file.attach_to_each(&mut list, log)?.into_iter();
            unchecked.extend(lacking.map(|(name, reason)| Unchecked { name, reason }));
        }
        log.enforce()?;

        let mut report = Report {
            unchecked,
            left_out,
            ..Report::default()
        };
        let runner = Runner::new(settings, self.run.jobs.pool()?);
        let mut tasks = Vec::new();
        for handler in list {
            let name = handler.array.clone();
            if let Some(reason) = why_not_dynamic(&handler, settings, log)? {
                log.error(&anyhow::anyhow!("{reason}; --dynamic off runs the rest"));
                report.unchecked.push(Unchecked::new(name, reason));
                continue;
            }
            let old = baseline
                .as_ref()
                .map_or(Old::Unknown, |all| all.of(&handler));
            if matches!(old, Old::Absent) {
                log.note(format_args!(
                    "the baseline has no {name}, so all of its findings are new"
                ));
            }
            tasks.push(Task { new: handler, old });
        }
        for trial in runner.trials(tasks, &Bars::new(""))? {
            report.runs.push(ArrayRun::new(trial, &self.run.allowances));
        }
        if !report.left_out.is_empty() {
            let why = if names.is_empty() {
                "not changed by the patches"
            } else {
                "not checked"
            };
            log.note(format_args!(
                "{why}: {}; --array all takes every array",
                report.left_out.join(", ")
            ));
        }
        let is_lone = is_lone && report.unchecked.is_empty();
        Ok((report, is_lone))
    }

    fn read_baseline(&self, path: &Path) -> Result<Baseline> {
        let options = &self.handler.options;
        let reads_input = self
            .handler
            .input
            .iter()
            .chain(&self.handler.patches)
            .any(|it| it == path);
        ensure!(
            path != Path::new("-") || !reads_input,
            "only one file can be standard input"
        );
        let origin = Handlers::origin_of(path, options.origin(path));
        // The baseline may be a single handler, of which `all` would be an error.
        let mut names = options.arrays.clone();
        names.retain(|name| name != ALL_ARRAYS);
        Baseline::read(path, &origin, &names)
    }
}

/// Why waves cannot have the dynamic VGPRs that the user asks for. Notes it if they go without unasked.
fn why_not_dynamic(
    handler: &Handler,
    settings: &Settings,
    log: &mut Log,
) -> Result<Option<String>> {
    if !Program::has_dynamic_vgprs(handler.target) {
        let lack = format!("dynamic VGPRs are not modelled on {}", handler.target);
        return Ok((settings.dynamic == Some(true)).then_some(lack));
    }
    let has_choice = settings.dynamic.is_none()
        && settings
            .options
            .scenarios
            .iter()
            .any(|it| it.needs_dynamic_vgprs());
    let is_builtin = matches!(handler.origin, Origin::Builtin { .. });
    if has_choice && !is_builtin && !handler.program()?.serves_dynamic_vgprs() {
        log.note(format_args!(
            "{} has no s_alloc_vgpr, so dynamic VGPRs are skipped; --dynamic on runs them",
            handler.array
        ));
    }
    Ok(None)
}
