//! Keeps the runs of an exploration that fail, so that they can be held against any other handler.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::case::Case;
use crate::explore::{Examiner, Harm, Rank, RunId, Runner};
use crate::fault::Observation;

/// Each takes about a kilobyte. A default proof of a faulty handler has a few thousand.
const MAX_RUNS: usize = 16_000;

/// Every run with something wrong, or `None` if there are too many to keep.
pub(super) type FailingRuns = Option<BTreeMap<Rank, FailingRun>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct FailingRun {
    pub id: RunId,
    /// With its schedule.
    pub case: Case,
    pub harm: Harm,
}

impl FailingRun {
    /// `runner` has just run `case`. `None` if it passed.
    pub fn new(runner: &Runner, case: &Case, seen: &Observation) -> Option<FailingRun> {
        (!seen.items.is_empty()).then(|| FailingRun {
            id: RunId::new(runner, case),
            case: runner.scheduled(case),
            harm: Harm::of(seen),
        })
    }
}

pub(super) struct Keeper(Mutex<FailingRuns>);

impl Keeper {
    pub fn new() -> Keeper {
        Keeper(Mutex::new(Some(BTreeMap::new())))
    }

    pub fn add(&self, rank: Rank, run: FailingRun) {
        let mut runs = self.0.lock().expect("no holder panics");
        runs.take_if(|runs| runs.len() == MAX_RUNS);
        if let Some(runs) = &mut *runs {
            runs.insert(rank, run);
        }
    }

    pub fn into_runs(self) -> FailingRuns {
        self.0.into_inner().expect("no holder panics")
    }
}

impl Examiner for Keeper {
    fn examine(&self, runner: &Runner, rank: Rank, case: &Case, seen: &Observation) -> bool {
        if let Some(run) = FailingRun::new(runner, case, seen) {
            self.add(rank, run);
        }
        false
    }
}
