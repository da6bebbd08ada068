//! What went wrong in each failing run, so that a verdict on later code need not run it again.

use std::collections::BTreeMap;

use super::runner::Runner;
use crate::case::Case;
use crate::fault::{Damage, Item, Observation};
use crate::vocabulary::Digest;

/// Each takes about 200 bytes. A default proof of a faulty handler has a few thousand.
const MAX_RUNS: usize = 16_000;

/// Equal for runs of one case, perhaps on other code, that have the same turns and events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RunId(u128);

impl RunId {
    /// `runner` has just run `case`.
    pub fn new(runner: &Runner, case: &Case) -> RunId {
        RunId(Digest::of((case, &runner.turns, &runner.missed_events)))
    }
}

/// As much of an [`Observation`] as two handlers are compared by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Harm {
    pub items: Box<[(Item, Damage)]>,
    pub is_cut_short: bool,
}

impl Harm {
    pub fn of(seen: &Observation) -> Harm {
        Harm {
            items: seen.items.as_slice().into(),
            is_cut_short: seen.has_ended_early || seen.unmodelled.is_some(),
        }
    }

    pub fn damage(&self, item: Item) -> Option<Damage> {
        let found = self.items.iter().find(|known| known.0 == item);
        found.map(|known| known.1)
    }
}

/// The failing runs of one handler, up to a limit.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Harms(BTreeMap<RunId, Harm>);

impl Harms {
    pub fn add(&mut self, run: RunId, harm: Harm) {
        if self.0.len() < MAX_RUNS {
            self.0.insert(run, harm);
        }
    }

    pub fn merge(&mut self, later: Harms) {
        for (run, harm) in later.0 {
            self.add(run, harm);
        }
    }

    pub fn get(&self, run: RunId) -> Option<&Harm> {
        self.0.get(&run)
    }
}
