//! The one way from a handler to its findings, for `verify`, `prove` and `review` alike.

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::Result;
use cwsr_emulator::{Comparison, Depth, Effort, Failure};
use rayon::ThreadPool;

use super::explorer::{Explorer, Plan, Progress, Settings, Sides, blame_option};
use super::old::Old;
use super::switches::Switches;
use super::trial::{Age, Decoded, Trial};
use super::turning::Turning;
use crate::input::array::ArrayName;
use crate::input::handler::Handler;
use crate::input::log::Log;
use crate::threads;

/// A comparison of behaviour gets one case in this many.
const SHARE: u64 = 10;

/// What a trial is for, which decides how much it says beside what is new, worse or fixed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It also lists the findings that were already there.
    Gate,
    /// One step of a series. A review of the whole follows.
    Step,
    /// As a gate, and it says how the two sides differ in what they do and cost.
    Review,
}

/// Shows how far each trial has come.
pub trait Watcher: Sync {
    /// Gives what to tell of an array's [`Progress`]. It is dropped when the trial is over.
    fn watch(&self, array: &str) -> Box<dyn Fn(u64, u64) + Sync>;
}

/// A handler, and what to hold it against.
pub struct Task {
    pub new: Handler,
    pub old: Old,
}

pub struct Runner<'a> {
    settings: &'a Settings,
    pool: ThreadPool,
    /// What is remembered of each array that is not being run now.
    explorers: Mutex<BTreeMap<ArrayName, Explorer<'a>>>,
    pub purpose: Purpose,
}

impl<'a> Runner<'a> {
    pub fn new(settings: &'a Settings, pool: ThreadPool) -> Runner<'a> {
        Runner {
            settings,
            pool,
            explorers: Mutex::default(),
            purpose: Purpose::Gate,
        }
    }

    /// Two share the threads at a time, since much of the search for a cause keeps only one busy.
    pub fn trials(&self, tasks: Vec<Task>, watcher: &dyn Watcher) -> Result<Vec<Trial>> {
        let explorers = || self.explorers.lock().expect("no holder panics");
        let run = |task: Task| {
            let array = task.new.array.clone();
            let known = explorers().remove(&array);
            let mut explorer = known.unwrap_or_else(|| Explorer::new(self.settings));
            let progress = watcher.watch(array.as_str());
            let trial = self
                .pool
                .install(|| self.trial(&mut explorer, task, &*progress));
            if self.purpose == Purpose::Step {
                explorers().insert(array, explorer);
            }
            trial
        };
        match self.pool.current_num_threads() {
            1 => tasks.into_iter().map(run).collect(),
            _ => threads::map_in_pairs(tasks, run).into_iter().collect(),
        }
    }

    fn trial(&self, explorer: &mut Explorer, task: Task, progress: Progress) -> Result<Trial> {
        let Task { new, old } = task;
        let settings = self.settings;
        let new = self.decode(new)?;
        let is_unchanged = match &old {
            Old::Code(old) => old.words == new.handler.words,
            Old::Digest(old) => old.sha256.eq_ignore_ascii_case(&new.handler.digest()),
            Old::Unknown | Old::Absent => false,
        };
        let (old_code, old) = match old {
            // Under the new name, so that both run on one chip.
            Old::Code(mut old) => {
                old.array = new.handler.array.clone();
                (Some(self.decode(*old)?), Old::Absent)
            }
            other => (None, other),
        };
        let age_of = |failure: &Failure| match &old {
            _ if is_unchanged => Some(Age::AlreadyThere),
            Old::Unknown => None,
            Old::Digest(old) if old.items.contains(&failure.finding.item) => Some(Age::Undecided),
            _ => Some(Age::New),
        };
        let sides = Sides {
            new: &new,
            old: old_code.as_ref().filter(|_| !is_unchanged),
            age_of: &age_of,
        };
        let mut plan = Plan {
            model: settings.model.clone(),
            options: settings.options.clone(),
            depth: settings.depth,
            old_effort: settings.options.effort.min(Effort::Search),
        };
        let is_step = self.purpose == Purpose::Step;
        explorer.keeps_verdicts = is_step;
        // What a finding depends on is told by the switches under which it is listed.
        plan.options.lists_known = !is_step || matches!(settings.switches, Switches::All(_));
        if is_unchanged {
            plan.options.effort = plan.old_effort;
        }
        plan.options.dynamic = new.program.can_be_dynamic()
            && settings
                .dynamic
                .unwrap_or_else(|| sides.serve_dynamic_vgprs());

        let mut outcome = explorer.run(&sides, &plan, progress)?;
        let mut turning = Turning::new(&settings.model);
        match settings.switches {
            Switches::None => {}
            Switches::All(depth) => {
                turning.all(explorer, &sides, &plan, depth, &mut outcome, progress)?
            }
            Switches::ForRegressions => {
                turning.for_regressions(explorer, &sides, &plan, &mut outcome, progress)?
            }
        }
        if is_unchanged {
            outcome.doubts.clear();
        }
        let behaviour = match sides.old.filter(|_| self.purpose == Purpose::Review) {
            Some(old) => Some(compare(old, &new, &plan)?),
            None => None,
        };
        let before = outcome.before.unwrap_or_else(|| outcome.report.clone());
        Ok(Trial {
            old: old_code.map(|old| (old, before)),
            new,
            model: plan.model,
            report: outcome.report,
            unmodelled_in: turning.unmodelled_in,
            is_dynamic: plan.options.dynamic,
            findings: outcome.findings,
            doubts: outcome.doubts,
            unreached: outcome.unreached,
            switches: turning.turned,
            relies_on: turning.relies_on,
            behaviour,
        })
    }

    fn decode(&self, mut handler: Handler) -> Result<Decoded> {
        if let Some(file) = &self.settings.second_level {
            file.attach(&mut handler, &mut Log::silent())?;
        }
        Ok(Decoded {
            program: handler.program()?,
            handler,
        })
    }
}

fn compare(old: &Decoded, new: &Decoded, plan: &Plan) -> Result<Comparison> {
    let mut options = plan.options.clone();
    options.cases = options.cases.div_ceil(SHARE);
    cwsr_emulator::compare(
        &old.program,
        &new.program,
        &plan.model,
        &options,
        Depth::Sample,
    )
    .map_err(blame_option)
}
