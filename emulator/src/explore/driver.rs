//! Takes a handler through sets of cases, on all threads, with the same result on any number of them.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::claim::{Claim, Way};
use super::collector::{Collector, Part, Route};
use super::examples::Rank;
use super::in_order::InOrder;
use super::runner::Runner;
use super::worker::{Examiner, Worker};
use super::{arrivals, orders, paths};
use crate::case::{Case, Scenario};
use crate::fault::Effort;
use crate::machine::Hostile;
use crate::program::Program;
use crate::space::{Method, Options, Set, Shard, Space};
use crate::value::symbolic::Exploration;
use crate::vocabulary::Model;

/// Is called, from any thread, with the units of work just done and their total so far.
pub(crate) type Progress<'a> = dyn Fn(u64, u64) + Sync + 'a;

/// A set is not given up for what it shows itself before so many batches have run.
const FIRST_BATCHES: u64 = 4;
/// A set of plain runs is cut into at least so many batches, so that its threads end together.
const PLAIN_BATCHES: u64 = 16;
/// A case that runs out of budget takes seconds, and its neighbours would do the same.
const MAX_UNPROVED_IN_BATCH: u64 = 1;
const MAX_UNPROVED: u64 = 4;
/// More than an exploration has.
const MAX_SETS: usize = 64;

pub(crate) struct Driver<'a> {
    pub(super) program: &'a Program,
    pub(super) model: &'a Model,
    pub(super) options: &'a Options,
    pub(super) space: &'a Space<'a>,
    pub(super) examiner: &'a dyn Examiner,
    progress: &'a Progress<'a>,
    /// The units of work so far, with those of any other driver of the same exploration.
    total: Arc<AtomicU64>,
    sets_run: usize,
    pub found: Collector,
    pub parts: Vec<Part>,
    pub claims: Vec<Claim>,
    /// So many runs end early that further cases would show nothing more.
    pub(super) is_hopeless: bool,
}

/// What is done with each case of one set.
struct Job<'j> {
    cases: u64,
    shard: Shard,
    /// The cases that one thread takes at a time. Those with free values share what the solver has found out.
    batch: u64,
    is_free: bool,
    work: &'j (dyn Fn(&mut Worker, &mut Exploration) + Sync),
}

impl<'a> Driver<'a> {
    pub fn new(
        program: &'a Program,
        space: &'a Space,
        options: &'a Options,
        examiner: &'a dyn Examiner,
        progress: &'a Progress,
    ) -> Self {
        Driver {
            program,
            model: space.model,
            options,
            space,
            examiner,
            progress,
            total: Arc::default(),
            sets_run: 0,
            found: Collector::default(),
            parts: Vec::new(),
            claims: Vec::new(),
            is_hopeless: false,
        }
    }

    /// Does two things that take nothing from each other, with the result of one after the other.
    /// A set of a few long cases leaves threads idle at its end, and the other's sets then have them.
    pub(super) fn overlap(
        &mut self,
        first: impl FnOnce(&mut Self) + Send,
        second: impl FnOnce(&mut Self) + Send,
    ) {
        let mut later = Driver {
            total: self.total.clone(),
            sets_run: self.sets_run + MAX_SETS,
            found: Collector::default(),
            parts: Vec::new(),
            claims: Vec::new(),
            ..*self
        };
        rayon::join(|| first(self), || second(&mut later));
        self.sets_run = later.sets_run;
        self.found.merge(later.found);
        self.parts.extend(later.parts);
        self.claims.extend(later.claims);
    }

    /// Draws the cases of each scenario, and runs each in an order of its own.
    pub(super) fn sample(&mut self) {
        let space = self.space;
        let scenarios = Vec::from_iter(self.options.scenarios.iter().filter(|it| space.has(**it)));
        let share = self.options.shard.share(self.options.cases);
        self.expect(share.saturating_mul(scenarios.len() as u64));
        for &scenario in scenarios {
            self.sample_scenario(scenario);
        }
    }

    fn sample_scenario(&mut self, scenario: Scenario) {
        let space = self.space;
        // Only the default run of a suggested edit has a use for them.
        let kept = match self.options.effort == Effort::Suggest && self.options.seed == 0 {
            true => Options::DEFAULT_CASES,
            false => 0,
        };
        let work = |worker: &mut Worker, _: &mut Exploration| {
            let (case, mut random) = space.sample(scenario, worker.rank.case);
            let scheduler = &mut Hostile::new(&mut random, case.wave_count());
            let seen = worker.run(&case, scheduler).seen;
            if worker.rank.case < kept && seen.items.is_empty() && seen.unmodelled.is_none() {
                worker.collector.clean_runs.add(&case, &worker.coverage);
            }
            worker.close(None);
        };
        let job = Job {
            cases: self.options.cases,
            shard: self.options.shard,
            batch: 32,
            is_free: false,
            work: &work,
        };
        self.run(scenario.name(), None, &job);
    }

    /// Runs this shard's part of a set, and returns the routes that its cases take.
    pub(super) fn cover(&mut self, set: Set, method: Method) -> Vec<Route> {
        self.cover_shard(set, method, self.options.shard)
    }

    /// For a set that is made from this shard's own routes.
    pub(super) fn cover_whole(&mut self, set: Set, method: Method) -> Vec<Route> {
        self.cover_shard(set, method, Shard::WHOLE)
    }

    fn cover_shard(&mut self, set: Set, method: Method, shard: Shard) -> Vec<Route> {
        if set.cases.is_empty() {
            return Vec::new();
        }
        let work = |worker: &mut Worker, exploration: &mut Exploration| {
            let case = &set.cases[worker.rank.case as usize];
            match method {
                Method::Plain => _ = worker.follow(case),
                Method::EveryOrder => _ = orders::explore(worker, case),
                Method::EveryInstruction => arrivals::explore(worker, case.clone()),
                _ => paths::explore(worker, exploration, case, method),
            }
            worker.close(Some(case));
        };
        let batch = match method {
            Method::Plain => 32,
            // A few large groups must still keep the threads busy.
            Method::Free | Method::FreeInOneWave => {
                let waves: usize = set.cases.iter().map(Case::wave_count).sum();
                (32 * set.cases.len() / waves).max(4) as u64
            }
            Method::FreeInEveryOrder | Method::EveryOrder | Method::EveryInstruction => 1,
        };
        let job = Job {
            cases: set.cases.len() as u64,
            shard,
            batch,
            is_free: method.is_free(),
            work: &work,
        };
        self.expect(shard.share(job.cases));
        self.run(set.name, Some(set.bounds.clone()), &job);

        let skipped = self.parts.last().map_or(0, |part| part.skipped);
        let way = match method {
            _ if skipped != 0 => Way::Bounded,
            _ if method.is_free() => Way::Enumerated,
            _ => Way::Swept,
        };
        let text = match method {
            _ if skipped != 0 => format!("given up with {skipped} of {} cases to go", job.cases),
            Method::FreeInOneWave => set.bounds + ", with one wave on every path",
            _ => set.bounds,
        };
        self.claims.push(Claim {
            dimension: set.name,
            way,
            text,
        });
        std::mem::take(&mut self.found.routes)
    }

    fn expect(&self, units: u64) {
        self.total
            .update(Relaxed, Relaxed, |total| total.saturating_add(units));
    }

    fn run(&mut self, name: &'static str, bounds: Option<String>, job: &Job) {
        let count = job.shard.share(job.cases);
        let batch = match job.is_free {
            true => job.batch,
            false => count.div_ceil(PLAIN_BATCHES).clamp(1, job.batch),
        };
        let results = Mutex::new(InOrder::default());
        let results_now = || results.lock().expect("no holder panics");
        let gives_up = |done: u64, so_far: &Collector| {
            (done == 0 || done >= FIRST_BATCHES * job.batch) && self.gives_up(job, so_far)
        };
        let starts = (0..count).step_by(batch as usize);
        let wanted = starts.take_while(|_| !results_now().has_stopped(gives_up));
        wanted.par_bridge().for_each(|start| {
            let positions = start..count.min(start + batch);
            let collector = self.run_batch(job, positions.clone());
            results_now().add(positions, collector, gives_up);
        });
        let InOrder {
            mut collector,
            done,
            ..
        } = results.into_inner().expect("no holder panics");
        collector.figures.skipped += count - done;
        self.parts.push(Part {
            name,
            bounds,
            ..collector.figures.clone()
        });
        self.found.merge(collector);
        self.sets_run += 1;
    }

    /// If most of the first cases never end, the rest would take minutes to show the same.
    fn gives_up(&self, job: &Job, so_far: &Collector) -> bool {
        let is_out_of_budget =
            job.is_free && self.found.unproved_shapes + so_far.unproved_shapes >= MAX_UNPROVED;
        self.is_hopeless || is_out_of_budget || 2 * so_far.endless > so_far.figures.cases
    }

    fn run_batch(&self, job: &Job, positions: Range<u64>) -> Collector {
        let mut worker = Worker::new(
            Runner::with_coverage(self.program, self.model),
            self.examiner,
        );
        let mut exploration = Exploration::new(paths::budget(self.program));
        for position in positions.clone() {
            worker.rank = Rank {
                part: self.sets_run,
                case: job.shard.item(position),
                run: 0,
            };
            match worker.collector.unproved_shapes < MAX_UNPROVED_IN_BATCH {
                true => (job.work)(&mut worker, &mut exploration),
                false => worker.collector.figures.skipped += 1,
            }
        }
        (self.progress)(positions.end - positions.start, self.total.load(Relaxed));
        let mut collector = worker.collector;
        if job.is_free {
            collector.proved = collector.coverage.clone();
            collector.inputs = exploration.input_kinds();
        }
        collector
    }
}
