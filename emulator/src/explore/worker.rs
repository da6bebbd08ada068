//! Runs cases on one thread, and takes in what they show.

use std::collections::BTreeSet;

use super::collector::{Collector, Route};
use super::examples::{Rank, Symptom};
use super::harms::{Harm, RunId};
use super::runner::Runner;
use crate::case::Case;
use crate::fault::Observation;
use crate::hardware::Coverage;
use crate::machine::{Follower, Scheduler};
use crate::space::FlagAccesses;
use crate::vocabulary::Check;

/// Looks at each run beside the checks, to hold it against another handler.
pub(crate) trait Examiner: Sync {
    /// `runner` has just run `case` on plain numbers. Returns whether it has found something.
    fn examine(&self, _runner: &Runner, _rank: Rank, _case: &Case, _seen: &Observation) -> bool {
        false
    }

    /// Checks a case whose values are free. Returns whether it has found something on this path.
    fn follow(&self, _case: &Case) -> bool {
        false
    }
}

impl Examiner for () {}

pub(super) struct Worker<'a> {
    pub runner: Runner<'a>,
    pub examiner: &'a dyn Examiner,
    pub collector: Collector,
    /// The case of the set that is being worked on, and how many runs it has had.
    pub rank: Rank,
    /// Faults that are taken in under different values of this are traced apart.
    pub variety: u16,
    /// The first faults of the paths that have been given up and then run on plain numbers.
    pub dead_ends: BTreeSet<Symptom>,
    /// What those runs have reached together.
    pub coverage: Coverage,
    flag_accesses: FlagAccesses,
}

/// What came of one run on plain numbers.
#[derive(Default)]
pub(super) struct Outcome {
    pub seen: Observation,
    pub has_examiner_found: bool,
    /// Where every order was tried, the case with a schedule for each symptom.
    pub failing_orders: Vec<Case>,
}

impl<'a> Worker<'a> {
    pub fn new(runner: Runner<'a>, examiner: &'a dyn Examiner) -> Self {
        Worker {
            runner,
            examiner,
            collector: Collector::default(),
            rank: Rank::default(),
            variety: 0,
            dead_ends: BTreeSet::new(),
            coverage: Coverage::default(),
            flag_accesses: FlagAccesses::default(),
        }
    }

    /// Runs a case in the order that it gives.
    pub fn follow(&mut self, case: &Case) -> Outcome {
        self.run(case, &mut Follower(case.schedule.0.iter()))
    }

    pub fn run(&mut self, case: &Case, scheduler: &mut impl Scheduler) -> Outcome {
        let seen = self.runner.run(case, scheduler);
        let has_examiner_found = self.examiner.examine(&self.runner, self.rank, case, &seen);
        self.take(case, &seen);
        Outcome {
            seen,
            has_examiner_found,
            failing_orders: Vec::new(),
        }
    }

    /// Takes in the case that the runner has just run.
    pub fn take(&mut self, case: &Case, seen: &Observation) {
        let collector = &mut self.collector;
        let runner = &self.runner;
        let faults = seen
            .faults
            .iter()
            .map(|fault| (fault, || runner.scheduled(case)));
        collector
            .examples
            .add(self.rank, self.variety, case, faults);
        if !seen.items.is_empty() {
            collector
                .harms
                .add(RunId::new(runner, case), Harm::of(seen));
        }
        for (item, damage) in &seen.items {
            *collector.wrong_bits.entry(*item).or_default() |= damage.bits;
        }
        if let Some(unmodelled) = &seen.unmodelled {
            collector
                .unmodelled
                .get_or_insert_with(|| (unmodelled.clone(), runner.scheduled(case)));
        }
        if let Some(open_loop) = runner.open_loop {
            collector
                .open_loops
                .entry(open_loop)
                .or_insert_with(|| case.clone());
        }
        collector.figures.cases += 1;
        collector.figures.failed += u64::from(!seen.faults.is_empty());
        collector.figures.ended_early += u64::from(seen.has_ended_early);
        collector.endless += u64::from(seen.items.iter().any(|it| it.0.check == Check::Endless));
        for (most, count) in self.flag_accesses.iter_mut().zip(runner.flag_accesses) {
            *most = count.max(*most);
        }
        self.take_coverage(!seen.has_ended_early && seen.unmodelled.is_none());
        self.rank.run += 1;
    }

    /// Takes the counts and the coverage out of the runner.
    pub fn take_coverage(&mut self, has_finished: bool) {
        let recorder = &mut self.runner.recorder;
        self.collector.figures.counts += std::mem::take(&mut recorder.counts);
        self.coverage.merge(&recorder.coverage);
        if has_finished {
            self.collector.finished.merge(&recorder.coverage);
        }
        recorder.clear_coverage();
    }

    /// Ends the work on one case of a set. Its route is kept if the case is given.
    pub fn close(&mut self, case: Option<&Case>) {
        self.collector.coverage.merge(&self.coverage);
        let flag_accesses = std::mem::take(&mut self.flag_accesses);
        if let Some(case) = case {
            self.collector.add_route(Route {
                first: case.clone(),
                last: case.clone(),
                coverage: self.coverage.clone(),
                flag_accesses,
            });
        }
        self.coverage.clear();
    }
}
