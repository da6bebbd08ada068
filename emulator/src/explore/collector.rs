//! Gathers what runs show. Merging in the order of the cases gives one result on any number of threads.

use std::collections::{BTreeMap, BTreeSet};

use super::clean_runs::CleanRuns;
use super::examples::Examples;
use super::gaps::Unproved;
use super::harms::Harms;
use crate::case::Case;
use crate::fault::{Item, Unmodelled};
use crate::hardware::{Counts, Coverage};
use crate::machine::OpenLoop;
use crate::space::FlagAccesses;
use crate::vocabulary::InputKind;

/// The figures of one scenario, or of one set of cases.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Part {
    /// Its name.
    pub name: &'static str,
    /// Unless its cases are drawn, exactly what it enumerates.
    pub bounds: Option<String>,
    /// The cases that ran.
    pub cases: u64,
    /// Those with a finding.
    pub failed: u64,
    /// Those in which a finding left no way to go on, so that the rest went unchecked.
    pub ended_early: u64,
    /// The cases that were left out, because those before them never ended or ran out of budget.
    pub skipped: u64,
    /// The machine states that were visited, where every order is tried.
    pub states: u64,
    /// The cases that were run with their values free.
    pub shapes: u64,
    /// The paths of those.
    pub paths: u64,
    /// What happened in them.
    #[serde(flatten)]
    pub counts: Counts,
}

impl Part {
    pub(super) fn add(&mut self, more: &Part) {
        self.cases += more.cases;
        self.failed += more.failed;
        self.ended_early += more.ended_early;
        self.skipped += more.skipped;
        self.states += more.states;
        self.shapes += more.shapes;
        self.paths += more.paths;
        self.counts += more.counts;
    }
}

/// The cases of a set that run the same instructions, with each branch going the same ways.
#[derive(Clone)]
pub(super) struct Route {
    pub first: Case,
    pub last: Case,
    pub coverage: Coverage,
    pub flag_accesses: FlagAccesses,
}

#[derive(Default)]
pub(crate) struct Collector {
    pub figures: Part,
    /// The runs that used up their instructions.
    pub(super) endless: u64,
    pub examples: Examples,
    pub harms: Harms,
    pub clean_runs: CleanRuns,
    /// For each item, the bits that were wrong in any of its words.
    pub wrong_bits: BTreeMap<Item, u32>,
    pub coverage: Coverage,
    /// Of the runs that went on to their end.
    pub finished: Coverage,
    /// Of the runs with free values.
    pub(super) proved: Coverage,
    pub unmodelled: Option<(Unmodelled, Case)>,
    pub gaps: Vec<Unproved>,
    pub(super) unproved_shapes: u64,
    pub(super) open_loops: BTreeMap<OpenLoop, Case>,
    pub(super) inputs: BTreeSet<InputKind>,
    /// In the order in which they were first taken.
    pub(super) routes: Vec<Route>,
}

impl Collector {
    /// `later` has the cases that follow those of `self`.
    pub(super) fn merge(&mut self, later: Collector) {
        self.figures.add(&later.figures);
        self.endless += later.endless;
        self.examples.merge(later.examples);
        self.harms.merge(later.harms);
        self.clean_runs.merge(later.clean_runs);
        for (item, bits) in later.wrong_bits {
            *self.wrong_bits.entry(item).or_default() |= bits;
        }
        self.coverage.merge(&later.coverage);
        self.finished.merge(&later.finished);
        self.proved.merge(&later.proved);
        self.unmodelled = self.unmodelled.take().or(later.unmodelled);
        later.gaps.into_iter().for_each(|gap| self.add_gap(gap));
        self.unproved_shapes += later.unproved_shapes;
        for (open_loop, case) in later.open_loops {
            self.open_loops.entry(open_loop).or_insert(case);
        }
        self.inputs.extend(later.inputs);
        later
            .routes
            .into_iter()
            .for_each(|route| self.add_route(route));
    }

    pub(super) fn add_gap(&mut self, gap: Unproved) {
        let is_same = |known: &&mut Unproved| known.site == gap.site && known.reason == gap.reason;
        match self.gaps.iter_mut().find(is_same) {
            Some(known) => known.shapes += gap.shapes,
            None => self.gaps.push(gap),
        }
    }

    pub(super) fn add_route(&mut self, route: Route) {
        let mut known = self.routes.iter_mut();
        match known.find(|known| known.coverage == route.coverage) {
            Some(known) => known.last = route.last,
            None => self.routes.push(route),
        }
    }
}
